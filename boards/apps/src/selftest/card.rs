//! A driver on a board, without their types.

use core::fmt;
use core::num::NonZero;

use barewire_common::interrupt::Handle;
use barewire_common::{
    Checksums, Counters, Driver, Error, Filter, Inspection, Instant, Limits, Link, MacAddress,
    Offloads, SendError, State, Vlan,
};
use smoltcp::phy::{Device, PacketMeta, TxToken};

use crate::Board;

/// How a frame is to be sent. Only [`Tagged`](Self::Tagged) adds a tag.
#[derive(Clone, Copy)]
pub(super) enum How {
    Plain,
    WithChecksums,
    Tagged(Vlan),
    Urgent,
    /// As a long TCP write, with this segment size.
    Segmented(u16),
}

/// A received frame, and what the driver says about it.
pub(super) struct Arrival<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) vlan: Option<Vlan>,
    pub(super) checksums: Checksums,
}

/// Declares [`Card`], with these methods of [`Driver`] besides its own.
macro_rules! card {
    ($($method:ident($($argument:ident: $type:ty)?) -> $result:ty;)*) => {
        pub(super) trait Card: Station {
            $(fn $method(&mut self $(, $argument: $type)?) -> $result;)*
        }

        impl<D: Driver, B: Board> Card for OnBoard<'_, D, B> {
            $(fn $method(&mut self $(, $argument: $type)?) -> $result {
                self.driver.$method($($argument)?)
            })*
        }
    };
}

card! {
    chip() -> &'static str;
    limits() -> Limits;
    state() -> State;
    inspection() -> Result<Inspection, Error>;
    link() -> Result<Option<Link>, Error>;
    counters() -> Counters;
    mac_address() -> MacAddress;
    set_mac_address(address: MacAddress) -> Result<(), Error>;
    set_filter(filter: Filter) -> Result<(), Error>;
    set_vlan(vlan: Option<Vlan>) -> Result<(), Error>;
    set_loopback(on: bool) -> Result<(), Error>;
    arm_interrupts() -> bool;
    disarm_interrupts() -> bool;
    stop() -> Result<(), Error>;
    restart() -> Result<(), Error>;
}

/// The board, and the card's frames.
pub(super) trait Station {
    fn print(&mut self, line: fmt::Arguments<'_>);
    /// Lets the driver do what is due, and returns the time.
    fn tick(&mut self) -> Instant;
    /// Returns the time of waking.
    fn sleep_until(&mut self, deadline: Instant) -> Instant;
    fn offloads(&mut self) -> Offloads;
    /// Whether tags are the chip's work, and not software's.
    fn handles_tags(&mut self) -> bool;
    /// Sends up to `copies` of `frame`, and returns how many. It is an error if none could go.
    fn send(&mut self, frame: &[u8], how: How, copies: usize) -> Result<usize, SendError>;
    fn is_idle(&mut self) -> bool;
    /// Shows the oldest frame to `look`, whatever its VLAN. Returns whether there was one.
    fn receive(&mut self, look: &mut dyn FnMut(Arrival<'_>)) -> bool;
}

pub(super) struct OnBoard<'a, D: Driver, B> {
    pub(super) board: &'a mut B,
    pub(super) driver: &'a mut D,
    pub(super) handle: Handle<D>,
}

impl<D: Driver, B: Board> Station for OnBoard<'_, D, B> {
    fn print(&mut self, line: fmt::Arguments<'_>) {
        self.board.print(line);
    }

    fn tick(&mut self) -> Instant {
        let now = self.board.now();
        self.driver.service(now);
        now
    }

    fn sleep_until(&mut self, deadline: Instant) -> Instant {
        self.board.sleep_until(deadline, &self.handle);
        self.board.now()
    }

    fn offloads(&mut self) -> Offloads {
        self.driver.transmitter().offloads()
    }

    fn handles_tags(&mut self) -> bool {
        self.driver.transmitter().offloads_tags()
    }

    fn send(&mut self, frame: &[u8], how: How, copies: usize) -> Result<usize, SendError> {
        let mut batch = self.driver.batch();
        if let How::Segmented(size) = how {
            let mut token = batch.transmit(self.board.now().into()).ok_or(SendError::Full)?;
            let mut meta = PacketMeta::default();
            meta.segmentation_offload_size = NonZero::new(size);
            token.set_meta(meta);
            token.consume(frame.len(), |buffer| buffer.copy_from_slice(frame));
            return Ok(1);
        }
        let mut transmitter = batch.transmitter();
        for sent in 0..copies {
            let room = match how {
                How::Urgent => transmitter.reserve_priority(frame.len()),
                _ => transmitter.reserve(frame.len()),
            };
            let room = match (room, how) {
                (Err(error), _) => return if sent == 0 { Err(error) } else { Ok(sent) },
                (Ok(room), How::Tagged(vlan)) => room.with_vlan(Some(vlan)),
                (Ok(room), How::WithChecksums) => room.with_vlan(None).with_checksums(),
                (Ok(room), _) => room.with_vlan(None),
            };
            room.send(|buffer| buffer.copy_from_slice(frame));
        }
        Ok(copies)
    }

    fn is_idle(&mut self) -> bool {
        self.driver.transmitter().is_idle()
    }

    fn receive(&mut self, look: &mut dyn FnMut(Arrival<'_>)) -> bool {
        let mut receiver = self.driver.receiver();
        receiver.set_all_vlans(true);
        let Some(mut frame) = receiver.receive() else { return false };
        let (vlan, checksums) = (frame.vlan(), frame.checksums());
        frame.consume(|bytes| look(Arrival { bytes, vlan, checksums }));
        true
    }
}
