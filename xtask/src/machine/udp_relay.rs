//! Carries a UDP service's answers out of the user network.
//!
//! When restricted, that network forwards datagrams to the guest but drops every answer. So we
//! own the public port, pass each datagram on from a socket that stands for its client, and pick
//! the answers out of a copy of the guest's frames. The guest can still reach only those clients.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::net::{SocketAddr, UdpSocket};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use etherparse::defrag::IpDefragPool;
use etherparse::{IpNumber, SlicedPacket, TransportSlice, UdpSlice};

/// Beyond this many, the client that has been silent for longest is forgotten.
const MOST_CLIENTS: usize = 64;
/// How soon the public port is free again after a drop.
const STOP_CHECK: Duration = Duration::from_millis(100);

/// Relays until it is dropped.
pub(super) struct UdpRelay {
    _shared: Arc<Shared>,
}

struct Shared {
    public: UdpSocket,
    /// Each client and the socket that stands for it.
    clients: Mutex<VecDeque<(SocketAddr, UdpSocket)>>,
}

impl UdpRelay {
    /// `inward` is forwarded to `guest_port`, and `mirror` carries the guest's frames.
    pub(super) fn start(
        public: UdpSocket,
        inward: SocketAddr,
        guest_port: u16,
        mirror: UnixStream,
    ) -> io::Result<Self> {
        public.set_read_timeout(Some(STOP_CHECK))?;
        let shared = Arc::new(Shared { public, clients: Mutex::default() });
        let (for_requests, for_answers) = (Arc::downgrade(&shared), Arc::downgrade(&shared));
        thread::spawn(move || {
            let mut datagram = vec![0; usize::from(u16::MAX)];
            while let Some(shared) = for_requests.upgrade() {
                // A datagram that cannot be passed on is lost, as on any network.
                let _ = shared.pass_request(&mut datagram, inward);
            }
        });
        thread::spawn(move || pass_answers(&for_answers, guest_port, mirror));
        Ok(Self { _shared: shared })
    }
}

impl Shared {
    fn clients(&self) -> MutexGuard<'_, VecDeque<(SocketAddr, UdpSocket)>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pass_request(&self, datagram: &mut [u8], inward: SocketAddr) -> io::Result<()> {
        let (length, client) = self.public.recv_from(datagram)?;
        let mut clients = self.clients();
        let known = clients.iter().position(|(address, _)| *address == client);
        let entry = match known.and_then(|index| clients.remove(index)) {
            Some(entry) => entry,
            None => (client, UdpSocket::bind((inward.ip(), 0))?),
        };
        clients.truncate(MOST_CLIENTS - 1);
        clients.push_front(entry);
        clients[0].1.send_to(&datagram[..length], inward).map(drop)
    }

    fn pass_answer(&self, answer: &UdpSlice<'_>) {
        // The user network keeps a datagram's source port.
        let port = answer.destination_port();
        let is_addressed =
            |socket: &UdpSocket| socket.local_addr().is_ok_and(|own| own.port() == port);
        if let Some((client, _)) = self.clients().iter().find(|(_, socket)| is_addressed(socket)) {
            let _ = self.public.send_to(answer.payload(), client);
        }
    }
}

/// Ends when QEMU does.
fn pass_answers(shared: &Weak<Shared>, guest_port: u16, mirror: UnixStream) -> io::Result<()> {
    let mut mirror = BufReader::new(mirror);
    let mut fragments = IpDefragPool::<(), ()>::new();
    let (mut length, mut frame) = ([0; 4], Vec::new());
    loop {
        mirror.read_exact(&mut length)?;
        frame.resize(u32::from_be_bytes(length) as usize, 0);
        mirror.read_exact(&mut frame)?;
        let Ok(packet) = SlicedPacket::from_ethernet(&frame) else {
            continue;
        };
        let whole = fragments.process_sliced_packet(&packet, (), ());
        let answer = match (&packet.transport, &whole) {
            (Some(TransportSlice::Udp(udp)), _) => Some(udp.clone()),
            (_, Ok(Some(whole))) if whole.ip_number == IpNumber::UDP => {
                UdpSlice::from_slice(&whole.payload).ok()
            }
            _ => None,
        };
        if let Some(answer) = answer.filter(|udp| udp.source_port() == guest_port)
            && let Some(shared) = shared.upgrade()
        {
            shared.pass_answer(&answer);
        }
    }
}
