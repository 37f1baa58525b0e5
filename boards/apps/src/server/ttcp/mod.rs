//! The `ttcp` app: one transfer, in place of the sink.

mod tcp;
mod udp;

use smoltcp::iface::{Interface, SocketSet, SocketStorage};
use smoltcp::time::{Duration, Instant};

use super::udp_port::{Flow, longest_payload};
use super::{Console, Identity};
use crate::ttcp::{CONNECT_SECONDS, Failure, Options};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(CONNECT_SECONDS);
/// More would gain nothing, and take time to fill.
const SEND_BUFFER: usize = 256 * 1024;
/// The ports that a transmitter sends from.
const EPHEMERAL_PORTS: u16 = 0xc000;

/// How the transfer ended, once it has.
pub(crate) type Ending = Option<Result<(), Failure>>;

pub(super) struct Ttcp<'a> {
    options: Options,
    transfer: Transfer<'a>,
    has_begun: bool,
    pub(super) ending: Ending,
}

enum Transfer<'a> {
    Tcp(tcp::Transfer<'a>),
    Udp(udp::Transfer),
}

impl<'a> Ttcp<'a> {
    /// `window` is the most that a TCP receiver may offer.
    pub(super) fn new(
        mut options: Options,
        identity: &Identity,
        window: usize,
        storage: &'a mut [SocketStorage<'a>],
        bytes: &'a mut [u8],
    ) -> Result<Self, Failure> {
        let port = match options.transmit {
            Some(_) => EPHEMERAL_PORTS | identity.seed as u16,
            None => options.port,
        };
        let transfer = if options.udp {
            let most = options.transmit.map(|host| longest_payload(host.into(), identity.mtu));
            if let Some(most) = most.filter(|&most| options.buflen > most) {
                return Err(Failure::DatagramTooLong(most));
            }
            // No datagram waits in a buffer.
            options.sockbufsize = None;
            Transfer::Udp(udp::Transfer::new(options, port))
        } else {
            let most =
                if options.transmit.is_some() { bytes.len().min(SEND_BUFFER) } else { window };
            options.sockbufsize = options.sockbufsize.map(|size| size.min(most));
            let buffer = &mut bytes[..options.sockbufsize.unwrap_or(most)];
            Transfer::Tcp(tcp::Transfer::new(options, port, storage, buffer))
        };
        Ok(Self { options, transfer, has_begun: false, ending: None })
    }

    /// The TCP port and its socket.
    #[inline]
    pub(super) fn tcp(&mut self) -> Option<(u16, &mut SocketSet<'a>)> {
        match &mut self.transfer {
            Transfer::Tcp(transfer) => Some((transfer.port, &mut transfer.sockets)),
            Transfer::Udp(_) => None,
        }
    }

    pub(super) fn udp(&mut self) -> Option<&mut dyn Flow> {
        match &mut self.transfer {
            Transfer::Tcp(_) => None,
            Transfer::Udp(transfer) => Some(transfer),
        }
    }

    /// For use once the network is ready. A TCP transmitter queues at most `limit` bytes.
    pub(super) fn serve(
        &mut self,
        now: Instant,
        interface: &mut Interface,
        limit: Option<usize>,
        console: Console<'_>,
    ) {
        if !core::mem::replace(&mut self.has_begun, true) {
            console(format_args!("{}", self.options));
        }
        if self.ending.is_none() {
            self.ending = match &mut self.transfer {
                Transfer::Tcp(transfer) => transfer.serve(now, interface, limit, console),
                Transfer::Udp(transfer) => transfer.serve(now, console),
            };
        }
    }
}
