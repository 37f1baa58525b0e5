//! The `blast` app: the smallest frames, as fast as the card takes them.

use barewire_common::ethernet::{HEADER_LEN, MIN_FRAME_LEN};
use barewire_common::{Driver, MacAddress, SendError};

use crate::host::Host;
use crate::{Board, Error};

/// IEEE 802's first EtherType for local experiments.
const ETHER_TYPE: u16 = 0x88b5;
/// Frames for each reading of the clock and round of the server, and at most for each doorbell.
const BATCH: u64 = 256;

pub(crate) fn run<D: Driver, B: Board>(
    host: &mut Host<'_, '_, D, B>,
    seconds: u32,
) -> Result<(), Error> {
    let start = host.board.now();
    let end = start.plus_micros(u64::from(seconds) * 1_000_000);
    let (header, mut sent) = (header(host.driver.mac_address()), 0);
    while host.poll()? < end {
        sent = send_batch(host.driver, &header, sent)?;
    }

    // Only what has left counts.
    host.drain()?;
    let millis = (host.board.now().micros() - start.micros()) / 1000;
    host.board.print(format_args!(
        "blast: {sent} frames of {MIN_FRAME_LEN} bytes in {}.{:03} seconds = {} frames/s",
        millis / 1000,
        millis % 1000,
        sent * 1000 / millis,
    ));
    Ok(())
}

/// Addressed to its own sender, so a switch passes it to nobody.
fn header(MacAddress(own): MacAddress) -> [u8; HEADER_LEN] {
    let mut header = [0; HEADER_LEN];
    header[..6].copy_from_slice(&own);
    header[6..12].copy_from_slice(&own);
    header[12..].copy_from_slice(&ETHER_TYPE.to_be_bytes());
    header
}

#[inline]
fn write_frame(frame: &mut [u8; MIN_FRAME_LEN], header: &[u8; HEADER_LEN], number: u64) {
    frame[..HEADER_LEN].copy_from_slice(header);
    frame[HEADER_LEN..][..8].copy_from_slice(&number.to_be_bytes());
    frame[HEADER_LEN + 8..].fill(0);
}

/// Numbers the frames from `first`, and returns the next number.
#[inline(never)]
fn send_batch(
    driver: &mut impl Driver,
    header: &[u8; HEADER_LEN],
    first: u64,
) -> Result<u64, Error> {
    let mut batch = driver.batch();
    let mut transmitter = batch.transmitter();
    for number in first..first + BATCH {
        match transmitter.reserve(MIN_FRAME_LEN) {
            Ok(room) => room.send(|buffer| {
                if let Some(buffer) = buffer.first_chunk_mut() {
                    write_frame(buffer, header, number);
                }
            }),
            // The next round restarts a card that has failed.
            Err(SendError::Full | SendError::Stopped) => return Ok(number),
            Err(error) => return Err(Error::Blast(error)),
        }
    }
    Ok(first + BATCH)
}
