//! The programs in `examples`, and the machines that they need.

use std::net::SocketAddr;

use anyhow::Result;
use clap::ValueEnum;

use crate::options::name_of;
use crate::{Image, Machine, Options, Service, Source};

/// QEMU's own card, on a second user network.
const SECOND_CARD: [&str; 4] = [
    "-netdev",
    "user,id=second,restrict=on,net=10.0.3.0/24",
    "-device",
    "rtl8139,netdev=second,addr=5,romfile=",
];

/// A program in `examples`.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Example {
    /// TCP echo on smoltcp, with DMA memory from an allocator
    Kernel,
    /// The same on QEMU's RTL8139C+ and on our model of the RTL8168 at once
    TwoCards,
    /// ARP in raw frames, without smoltcp
    RawFrames,
    /// TCP echo on embassy-net, with interrupts
    AsyncServer,
}

impl Example {
    /// Builds it, with its drivers taken from `source`.
    pub fn image(self, source: Source) -> Result<Image> {
        Image::example(&name_of(self), source)
    }

    /// Its machine, without a second card.
    pub fn options(self) -> Result<Options> {
        // The app only decides which ports are forwarded.
        Options::from_words(match self {
            Self::Kernel | Self::AsyncServer => "--app embassy",
            Self::TwoCards => "--app embassy --chip rtl8168",
            Self::RawFrames => "--app blast",
        })
    }

    /// Boots it on the user network. Also returns where each card's TCP echo can be reached.
    pub fn boot(self, source: Source) -> Result<(Machine, Vec<SocketAddr>)> {
        let second_card: &[_] = if self == Self::TwoCards { &SECOND_CARD } else { &[] };
        let image = self.image(source)?;
        let mut machine = Machine::start_image_with(&self.options()?, image, second_card)?;
        let mut echoes = Vec::from_iter(machine.forwarded(Service::TcpEcho));
        if self == Self::TwoCards {
            echoes.push(machine.forward_tcp("second", Service::TcpEcho)?);
        }
        Ok((machine, echoes))
    }
}
