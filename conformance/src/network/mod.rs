//! smoltcp on the driver, another smoltcp across the wire, and a judge between them.

mod peer;
mod sockets;

use std::time::Duration;

use barewire_common::Vlan;
use barewire_models::Time;
use smoltcp::iface::{Config, Interface, SocketSet, SocketStorage};
use smoltcp::wire::{EthernetAddress, IpCidr};

use self::peer::Queues;
pub use self::sockets::{Connection, Tcp};
use crate::Rig;
use crate::frames::{PEERS, tagged, untagged};
use crate::packets::{End, Ip, judge};

/// Virtual time after which a wait has failed.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_SOCKETS: usize = 24;

/// What becomes of an untagged frame on its way.
pub type Middlebox = Box<dyn FnMut(Vec<u8>) -> Vec<Vec<u8>>>;

struct Stack {
    iface: Interface,
    sockets: SocketSet<'static>,
}

impl Stack {
    fn new(mut iface: Interface, end: End) -> Self {
        iface.update_ip_addrs(|addresses| {
            addresses.extend([Ip::V4, Ip::V6].map(|ip| IpCidr::new(end.address(ip), 24)));
        });
        let storage = Box::leak(Box::new([SocketStorage::EMPTY; MAX_SOCKETS]));
        Self { iface, sockets: SocketSet::new(&mut storage[..]) }
    }

    fn deadline(&mut self, now: smoltcp::time::Instant) -> Option<Time> {
        let deadline = self.iface.poll_at(now, &self.sockets)?;
        Some(Time::from_nanos(deadline.total_micros().cast_unsigned() * 1000))
    }
}

/// Two stacks and a wire. Every frame that leaves the card is [judged](judge).
pub struct Network {
    /// The driver and its card.
    pub rig: Rig,
    /// The VLAN that the peer is on, and that every frame from the card must be on.
    pub vlan: Option<Vlan>,
    /// The frames that have left the card, untagged.
    pub sent: Vec<Vec<u8>>,
    /// Acts on the peer's frames.
    pub to_card: Middlebox,
    /// Acts on the card's frames, once they are judged.
    pub to_peer: Middlebox,
    /// How long our end is busy elsewhere between two polls.
    pub poll_period: Duration,
    /// Whether our end polls under the batching guard.
    pub batches: bool,
    next_poll: Time,
    stacks: [Stack; 2],
    queues: Queues,
}

impl Network {
    /// A peer with the same MTU as the driver.
    pub fn new(mut rig: Rig) -> Self {
        let mtu = rig.nic.limits().mtu;
        Self::with_peer_mtu(rig, mtu)
    }

    /// A peer whose MTU, and so whose MSS, is its own.
    pub fn with_peer_mtu(mut rig: Rig, mtu: usize) -> Self {
        let now = rig.instant();
        let mut queues = Queues { max_frame: mtu + 14, ..Queues::default() };
        let mut config = Config::new(EthernetAddress(PEERS).into());
        config.random_seed = 1;
        let peer = Stack::new(Interface::new(config, &mut queues, now.into()), End::Peer);
        Self {
            stacks: [Stack::new(rig.nic.interface(now), End::Ours), peer],
            rig,
            vlan: None,
            sent: Vec::new(),
            to_card: Box::new(|frame| vec![frame]),
            to_peer: Box::new(|frame| vec![frame]),
            poll_period: Duration::ZERO,
            batches: false,
            next_poll: Time::ZERO,
            queues,
        }
    }

    /// Runs both ends until `done` says so.
    #[track_caller]
    pub fn run_until(&mut self, awaited: &str, mut done: impl FnMut(&mut Self) -> bool) {
        let end = self.rig.now() + PATIENCE;
        loop {
            self.poll();
            if done(self) {
                return;
            }
            let timely = self.rig.now() < end;
            assert!(timely, "waited in vain for {awaited}: {:?}", self.rig.nic.counters());
            self.sleep(end);
        }
    }

    /// Runs both ends for `span`.
    pub fn run_for(&mut self, span: Duration) {
        let end = self.rig.now() + span;
        while self.rig.now() < end {
            self.poll();
            self.sleep(end);
        }
    }

    fn poll(&mut self) {
        let now = self.rig.instant();
        let [Stack { iface, sockets }, peer] = &mut self.stacks;
        if self.rig.now() >= self.next_poll {
            match self.batches {
                true => self.rig.nic.batch(false, &mut |path| path.poll(now, iface, sockets)),
                false => self.rig.nic.poll(now, iface, sockets),
            }
            self.next_poll = self.rig.now() + self.poll_period;
        }
        for frame in self.rig.take_frames() {
            assert!(frame.intact, "a frame left with a wrong FCS");
            judge(&frame.bytes);
            let (frame, vlan) = untagged(&frame.bytes);
            assert_eq!(vlan, self.vlan, "a frame left on the wrong VLAN");
            self.sent.push(frame.clone());
            self.queues.incoming.extend((self.to_peer)(frame));
        }
        peer.iface.poll(now.into(), &mut self.queues, &mut peer.sockets);
        for frame in self.queues.outgoing.drain(..).flat_map(&mut self.to_card) {
            self.rig.send(tagged(&frame, self.vlan));
        }
    }

    /// Until something is due, and for at least a few short frames' time: a stack that has no
    /// room to send always wants polling at once.
    fn sleep(&mut self, end: Time) {
        let now = self.rig.instant().into();
        let service = self.rig.service();
        let ours = self.stacks[0].deadline(now).map_or(service, |at| at.min(service));
        let ours = if self.poll_period.is_zero() { ours } else { self.next_poll };
        let due = [self.rig.next_event(), self.stacks[1].deadline(now), Some(ours)];
        let least = Duration::from_micros(4000 / u64::from(self.rig.claims.speed.mbps()));
        let wake = due.into_iter().flatten().fold(end, Time::min);
        self.rig.advance_to(wake.max(self.rig.now() + least));
    }
}
