//! One client for each of the guest's services. Each checks what it gets, byte for byte.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::ops::AddAssign;
use std::time::Duration;

use anyhow::Result;

use super::datagrams::Datagrams;
use super::dice::Dice;
use crate::lab::{compare, connect, echo, fill_sink, read_source};

const LONGEST_TRANSFER: usize = 256 << 10;
/// The host's socket takes this much without anything being read.
const LONGEST_PIECE: usize = 16 << 10;
const LONGEST_BURST: usize = 4;
const ANSWER_WITHIN: Duration = Duration::from_millis(500);

pub(super) enum Client {
    Echo(SocketAddr),
    /// One connection, which has to outlive every disturbance.
    LastingEcho(TcpStream),
    Source(SocketAddr),
    Sink(SocketAddr),
    Datagrams(Datagrams),
}

/// What clients have got through.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// The bytes of TCP that came from the guest.
    pub(super) compared: usize,
    /// The bytes that its sink took.
    pub(super) sunk: usize,
    pub(super) answers: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.compared += other.compared;
        self.sunk += other.sunk;
        self.answers += other.answers;
    }
}

impl Client {
    /// One transfer or burst. Returns whether all of it got through.
    pub(super) fn exchange(&mut self, dice: &mut Dice, tally: &mut Tally) -> Result<bool> {
        match self {
            Self::Echo(server) => {
                let data = dice.payload(LONGEST_TRANSFER);
                echo(&connect(*server)?, data)?;
                tally.compared += data.len();
            }
            Self::LastingEcho(stream) => {
                let data = dice.payload(LONGEST_PIECE);
                let mut echoed = vec![0; data.len()];
                stream.write_all(data)?;
                stream.read_exact(&mut echoed)?;
                compare(&echoed, data)?;
                tally.compared += data.len();
                return Ok(!data.is_empty());
            }
            Self::Source(server) => {
                let len = dice.len(LONGEST_TRANSFER);
                read_source(&connect(*server)?, len)?;
                tally.compared += len;
            }
            Self::Sink(server) => {
                let data = dice.payload(LONGEST_TRANSFER);
                fill_sink(&connect(*server)?, data)?;
                tally.sunk += data.len();
            }
            Self::Datagrams(datagrams) => return burst(datagrams, dice, tally),
        }
        Ok(true)
    }
}

fn burst(datagrams: &mut Datagrams, dice: &mut Dice, tally: &mut Tally) -> Result<bool> {
    let count = dice.0.usize(1..=LONGEST_BURST);
    let mut awaited: Vec<_> = (0..count).map(|_| dice.payload(datagrams.largest)).collect();
    awaited.iter().try_for_each(|payload| datagrams.send(payload))?;
    while !awaited.is_empty()
        && let Some(answered) = datagrams.answer(ANSWER_WITHIN)?
    {
        tally.answers += 1;
        // It may belong to an earlier burst.
        if let Some(index) = awaited.iter().position(|&payload| payload == answered) {
            awaited.swap_remove(index);
        }
    }
    Ok(awaited.is_empty())
}
