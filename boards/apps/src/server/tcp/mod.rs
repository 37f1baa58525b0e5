//! The TCP services. Each has its own pool of sockets, so that none can crowd out another.

mod connection;
mod pool;

pub(super) use connection::Context;
pub(super) use pool::{Pool, Usage, new_socket};

/// The most sockets that one service can have.
pub(super) const MAX_SOCKETS: usize = 33;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    Http,
    Sink,
    Echo,
    Source,
    Iperf3,
}

impl Service {
    /// In the order that they get to send: those that send least go first.
    pub(super) const ALL: [Self; 5] =
        [Self::Http, Self::Sink, Self::Echo, Self::Source, Self::Iperf3];

    pub(super) const fn port(self) -> u16 {
        match self {
            Self::Http => 80,
            Self::Sink => 5001,
            Self::Echo => 7,
            Self::Source => 19,
            Self::Iperf3 => super::iperf3::PORT,
        }
    }

    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Sink => "sink",
            Self::Echo => "echo",
            Self::Source => "source",
            Self::Iperf3 => "iperf3",
        }
    }
}
