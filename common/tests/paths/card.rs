//! A driver with no chip behind it.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::{ptr, slice};

use barewire_common::internal::{
    Arrival, DriverParts, Gate, Grant, Line, Mark, Outgoing, Part, RxQueue, RxRing, Slot,
    Transport, TxQueue, TxRing, impl_device, new_limits, new_link,
};
use barewire_common::interrupt::{Handle, Signal};
use barewire_common::memory::Region;
use barewire_common::platform::Coherent;
use barewire_common::{
    Config, Counter, Counters, Driver, Duplex, Error, Filter, Halves, Inspection, Instant,
    LargeSendLimits, Limits, Link, LinkMode, MacAddress, Offloads, SendError, Speed, State, Vlan,
};
use smoltcp::phy::{Device, PacketMeta, RxToken, TxToken};

pub(crate) const NORMAL: usize = 0;
pub(crate) const URGENT: usize = 1;
const RX_FRAMES: usize = 16;
const SERVICE_US: u64 = 100_000;

#[derive(Default)]
pub(crate) struct Inbox {
    slots: VecDeque<(Arrival, Vec<u8>)>,
    /// Blank frames that arrive at the next look, for a test that has given the driver away.
    pub(crate) wire: Rc<Cell<usize>>,
}

impl RxRing for Inbox {
    fn capacity(&self) -> usize {
        RX_FRAMES
    }

    fn oldest(&mut self) -> Option<Slot> {
        self.slots.extend(vec![(Arrival::new(60), vec![0; 60]); self.wire.take()]);
        self.slots.front().map(|it| Slot::Frame(it.0))
    }

    fn bytes(&mut self, len: usize) -> &mut [u8] {
        &mut self.slots[0].1[..len]
    }

    fn recycle(&mut self, _: usize) {
        self.slots.pop_front();
    }
}

#[derive(Default)]
pub(crate) struct Outbox<const HEADROOM: usize> {
    capacity: usize,
    marks: VecDeque<Mark>,
    /// The pieces that the next look finds finished.
    pub(crate) done: usize,
    pub(crate) pushed: Vec<(Outgoing, Vec<u8>)>,
    pub(crate) doorbells: usize,
}

impl<const HEADROOM: usize> TxRing for Outbox<HEADROOM> {
    type Dma = Coherent;
    const HEADROOM: usize = HEADROOM;

    fn capacity(&self) -> usize {
        self.capacity
    }

    fn in_flight(&self) -> usize {
        self.marks.len()
    }

    fn oldest_mark(&self) -> Option<Mark> {
        self.marks.front().copied()
    }

    fn reclaim(&mut self, _: &mut Counters) {
        self.marks.drain(..std::mem::take(&mut self.done).min(self.marks.len()));
    }

    fn push(&mut self, frame: &Outgoing) {
        let mut bytes = Vec::new();
        for piece in [frame.head].into_iter().chain(frame.rest) {
            let start = ptr::with_exposed_provenance::<u8>(piece.bus_address as usize);
            // SAFETY: the piece lies in the arena, whose bus addresses are its pointers.
            bytes.extend(unsafe { slice::from_raw_parts(start, piece.len) });
            self.marks.push_back(frame.mark);
        }
        assert!(self.marks.len() <= self.capacity, "the ring has overflowed");
        self.pushed.push((*frame, bytes));
    }

    fn ring_doorbell(&mut self) {
        self.doorbells += 1;
    }

    fn clear(&mut self) -> usize {
        self.marks.drain(..).count()
    }
}

pub(crate) struct Card<const HEADROOM: usize = 0> {
    pub(crate) rx: RxQueue<Inbox>,
    pub(crate) tx: TxQueue<Outbox<HEADROOM>>,
    address: MacAddress,
    pub(crate) gate: Gate,
    pub(crate) is_armed: bool,
    /// What disarming says of the interrupt line.
    pub(crate) has_raised: bool,
    pub(crate) times_armed: usize,
    pub(crate) link_reads: usize,
}

impl Card {
    pub(crate) fn new() -> Self {
        Self::sized([8, 8], [16384; 2], None)
    }
}

impl<const HEADROOM: usize> Card<HEADROOM> {
    /// With the pieces and the arena's bytes of each transmit ring.
    pub(crate) fn sized(
        pieces: [usize; 2],
        arenas: [usize; 2],
        large_send: Option<LargeSendLimits>,
    ) -> Self {
        // SAFETY: no chip ever sees this memory.
        let dma = unsafe { Coherent::identity() };
        let mut offloads = Offloads::default();
        (offloads.ipv4_checksum, offloads.large_send) = (large_send.is_some(), large_send);
        let [normal, urgent] = pieces.map(|capacity| Outbox { capacity, ..Outbox::default() });
        let mut tx = TxQueue::new(normal, urgent, &dma, offloads, &Config::new());
        let regions = [8, arenas[0] + arenas[1] + 16].map(|len| Region::from(vec![0; len].leak()));
        let parts = arenas.map(|len| Part::buffers(1, len, 8));
        let blocks = &mut tx.lanes().map(|lane| lane.1.block());
        Grant::new(dma, regions).map(u64::MAX, &parts, blocks).unwrap();
        tx.start(RX_FRAMES);
        let mut rx = RxQueue::new(Inbox::default(), &Config::new());
        rx.start();
        let (gate, is_armed, has_raised, times_armed, link_reads) = Default::default();
        let address = MacAddress([2; 6]);
        Self { rx, tx, address, gate, is_armed, has_raised, times_armed, link_reads }
    }

    pub(crate) fn ring(&mut self, lane: usize) -> &mut Outbox<HEADROOM> {
        self.tx.lanes().into_iter().nth(lane).unwrap().0
    }

    /// Sends a raw frame, and returns its bus address.
    pub(crate) fn send(&mut self, lane: usize, len: usize) -> Result<u64, SendError> {
        let mut half = self.transmitter();
        let room = if lane == URGENT { half.reserve_priority(len) } else { half.reserve(len) };
        room?.send(|frame| frame.fill(1));
        Ok(self.ring(lane).pushed.last().unwrap().0.head.bus_address)
    }

    /// Returns how many frames that took.
    pub(crate) fn fill(&mut self, lane: usize) -> usize {
        std::iter::from_fn(|| self.send(lane, 60).ok()).count()
    }
}

impl Card {
    /// A frame arrives, perhaps with the chip's word for this protocol's checksum.
    pub(crate) fn deliver(&mut self, frame: &[u8], verified: Option<Transport>) {
        let mut arrival = Arrival::new(frame.len());
        arrival.verified = verified;
        self.rx.ring_mut().slots.push_back((arrival, frame.into()));
    }

    /// Whether a stack gets this frame.
    pub(crate) fn passes(&mut self, frame: &[u8]) -> bool {
        self.deliver(frame, None);
        self.receive(Instant::ZERO.into()).map(|tokens| tokens.0.consume(|_| ())).is_some()
    }

    /// Sends as a stack does. Returns whether there was a token.
    pub(crate) fn stack_send(&mut self, frame: &[u8], mss: Option<u16>) -> bool {
        let Some(mut token) = self.transmit(Instant::ZERO.into()) else { return false };
        let mut meta = PacketMeta::default();
        meta.segmentation_offload_size = mss.and_then(std::num::NonZero::new);
        token.set_meta(meta);
        token.consume(frame.len(), |room| room.copy_from_slice(frame));
        true
    }

    pub(crate) fn count(&mut self, counter: Counter) -> u64 {
        self.counters()[counter]
    }
}

pub(crate) struct Pin;

impl Line for Pin {
    fn is_raised(&self) -> bool {
        true
    }

    fn mask(&self) {}
}

macro_rules! refused {
    ($($method:ident($($type:ty)?) -> $result:ty,)*) => {$(
        fn $method(&mut self $(, _: $type)?) -> Result<$result, Error> {
            Err(Error::Unsupported(stringify!($method)))
        }
    )*};
}

impl<const HEADROOM: usize> DriverParts for Card<HEADROOM> {
    type RxRing = Inbox;
    type TxRing = Outbox<HEADROOM>;
    type Line = Pin;
}

impl<const HEADROOM: usize> Driver for Card<HEADROOM> {
    type Memory = ();

    fn release(self) -> Result<(), Error> {
        Ok(())
    }

    fn split(&mut self) -> Halves<'_, Self> {
        (self.rx.receiver(), self.tx.transmitter())
    }

    fn chip(&self) -> &'static str {
        "none"
    }

    fn limits(&self) -> Limits {
        new_limits(1500, RX_FRAMES, self.tx.max_large_send())
    }

    fn state(&self) -> State {
        State::Running
    }

    fn service(&mut self, now: Instant) -> Instant {
        now.plus_micros(SERVICE_US)
    }

    fn mac_address(&self) -> MacAddress {
        self.address
    }

    fn set_mac_address(&mut self, address: MacAddress) -> Result<(), Error> {
        self.address = address;
        Ok(())
    }

    fn link(&mut self) -> Result<Option<Link>, Error> {
        self.link_reads += 1;
        Ok(Some(new_link(Speed::Mbps100, Duplex::Full, false)))
    }

    fn filter(&self) -> &Filter {
        const { &Filter::new() }
    }

    fn counters(&mut self) -> Counters {
        self.rx.counters().plus(self.tx.counters())
    }

    fn interrupt_handle(&mut self, signal: &'static Signal) -> Handle<Self> {
        self.gate.handle(Pin, signal)
    }

    fn arm_interrupts(&mut self) -> bool {
        self.gate.forget();
        self.gate.open();
        (self.is_armed, self.times_armed) = (true, self.times_armed + 1);
        true
    }

    fn disarm_interrupts(&mut self) -> bool {
        self.gate.close();
        std::mem::take(&mut self.is_armed) && self.has_raised
    }

    refused! {
        set_link_mode(LinkMode) -> (),
        set_filter(Filter) -> (),
        set_vlan(Option<Vlan>) -> (),
        set_loopback(bool) -> (),
        stop() -> (),
        restart() -> (),
        inspection() -> Inspection,
    }
}

impl_device!([] Card);

pub(crate) fn signal() -> &'static Signal {
    Box::leak(Box::default())
}
