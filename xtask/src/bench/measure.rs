//! What can be measured.

use clap::ValueEnum;

use crate::App;

/// One line of the benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[non_exhaustive]
pub enum Measure {
    /// One TCP stream into the guest's sink.
    TcpReceive,
    /// One TCP stream from the guest's source.
    TcpSend,
    /// 60-byte frames sent per second.
    Frames,
    /// UDP echoes, 20 ms apart.
    RoundTrip,
    /// From QEMU's start to `ready`.
    StartUp,
    /// From the image's entry to `ready`, by the guest's own clock.
    EntryToReady,
    /// The guest's instructions for each full TCP segment that it receives.
    ReceiveCost,
    /// The guest's instructions for each full TCP segment that it sends.
    SendCost,
    /// The driver and `common`, built for size.
    CodeSize,
}

impl Measure {
    pub(super) fn label_and_unit(self) -> (&'static str, &'static str) {
        match self {
            Self::TcpReceive => ("TCP receive", "Mbit/s"),
            Self::TcpSend => ("TCP send", "Mbit/s"),
            Self::Frames => ("60-byte frames sent", "1000/s"),
            Self::RoundTrip => ("UDP round trip", "us"),
            Self::StartUp => ("Start to ready", "ms"),
            Self::EntryToReady => ("Entry to ready", "ms"),
            Self::ReceiveCost => ("Segment received", "instr."),
            Self::SendCost => ("Segment sent", "instr."),
            Self::CodeSize => ("Code size", "bytes"),
        }
    }

    /// The app that has to be running, if any.
    pub(super) fn app(self) -> Option<App> {
        match self {
            Self::Frames => Some(App::Blast),
            Self::CodeSize => None,
            _ => Some(App::Server),
        }
    }

    /// Whether QEMU has to count instructions, which slows it.
    pub(super) fn is_counted(self) -> bool {
        matches!(self, Self::ReceiveCost | Self::SendCost)
    }

    /// How many times better `ours` is than `linux`.
    pub(super) fn ratio(self, ours: f64, linux: f64) -> f64 {
        match self {
            Self::TcpReceive | Self::TcpSend | Self::Frames => ours / linux,
            _ => linux / ours,
        }
    }
}
