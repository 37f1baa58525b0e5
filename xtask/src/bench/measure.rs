//! What can be measured.

use clap::ValueEnum;

use crate::App;

/// The headers of IPv4 and TCP.
const SEGMENT_HEADERS: u32 = 40;

/// One line of the benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Measure {
    /// One TCP stream into the guest's sink.
    TcpReceive,
    /// One TCP stream from the guest's source.
    TcpSend,
    /// 60-byte frames sent per second.
    Frames,
    /// UDP echoes, 20 ms apart.
    RoundTrip,
    /// A file that the guest fetches by HTTP, also beside iPXE.
    Download,
    /// From QEMU's start to `ready`.
    StartUp,
    /// From the image's entry to `ready`, by the guest's own clock.
    EntryToReady,
    /// Instructions, register accesses and interrupts for each 60-byte frame sent.
    FrameCost,
    /// The same for each full TCP segment received.
    ReceiveCost,
    /// The same for each full TCP segment sent.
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
            Self::RoundTrip => ("UDP round trip", "µs"),
            Self::Download => ("HTTP download", "Mbit/s"),
            Self::StartUp => ("Start to ready", "ms"),
            Self::EntryToReady => ("Entry to ready", "ms"),
            Self::FrameCost => ("60-byte frame sent", "instructions"),
            Self::ReceiveCost => ("Full segment received", "instructions"),
            Self::SendCost => ("Full segment sent", "instructions"),
            Self::CodeSize => ("Code size", "bytes"),
        }
    }

    /// The app that has to be running, if any.
    pub(super) fn app(self) -> Option<App> {
        match self {
            Self::Frames | Self::FrameCost => Some(App::Blast),
            Self::CodeSize => None,
            _ => Some(App::Server),
        }
    }

    /// Whether QEMU has to count instructions, which slows it.
    pub(super) fn is_counted(self) -> bool {
        matches!(self, Self::FrameCost | Self::ReceiveCost | Self::SendCost)
    }

    pub(super) fn is_rate(self) -> bool {
        matches!(self, Self::TcpReceive | Self::TcpSend | Self::Frames | Self::Download)
    }

    /// How many times better `one` is than `other`.
    pub(super) fn ratio(self, one: f64, other: f64) -> f64 {
        if self.is_rate() { one / other } else { other / one }
    }
}

/// The data in a full TCP segment.
pub(super) fn segment_bytes(mtu: u32) -> f64 {
    f64::from(mtu - SEGMENT_HEADERS)
}

pub(super) fn megabits(bytes: f64) -> f64 {
    bytes * 8e-6
}
