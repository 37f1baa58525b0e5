//! A test that plays the driver, and the frames that it uses.

use std::ops::Deref;
use std::time::Duration;

pub(crate) use barewire_common::platform::{PciConfig, Registers};
pub(crate) use barewire_models::host::{HostRegisters, Options};
pub(crate) use barewire_models::pci::FirmwareState;
pub(crate) use barewire_models::realtek::Revision::*;
pub(crate) use barewire_models::realtek::{Assumptions, Errata, Realtek, Revision};
pub(crate) use barewire_models::{Abilities, Frame, Harness, Rule, Speed, Width};
use etherparse::{NetSlice, PacketBuilder, SlicedPacket, TransportSlice};

pub(crate) const OWN: u32 = 1 << 31;
pub(crate) const EOR: u32 = 1 << 30;
pub(crate) const FS: u32 = 1 << 29;
pub(crate) const LS: u32 = 1 << 28;
pub(crate) const RING: u64 = 8;
pub(crate) const US: [u8; 6] = Realtek::DEFAULT_ADDRESS;
pub(crate) const PEER: [u8; 6] = [2, 0, 0, 0, 0, 1];
const SLOT: u64 = 0x1_0000;

pub(crate) struct Script {
    pub(crate) harness: Harness<Realtek>,
    pub(crate) io: HostRegisters,
    pub(crate) revision: Revision,
    /// The normal, priority and receive rings, each followed by its buffers.
    pub(crate) rings: [u64; 3],
    cursors: [u64; 3],
}

impl Deref for Script {
    type Target = Harness<Realtek>;

    fn deref(&self) -> &Self::Target {
        &self.harness
    }
}

impl Script {
    pub(crate) fn cold(harness: Harness<Realtek>) -> Self {
        harness.leave_as(FirmwareState::Ready);
        let rings = [(); 3].map(|()| harness.allocate(((RING + 1) * SLOT) as usize));
        let revision = harness.card(|card| card.revision());
        Self { io: harness.registers(), harness, revision, rings, cursors: [0; 3] }
    }

    pub(crate) fn up(revision: Revision) -> Self {
        Self::up_on(Harness::new(Realtek::new(revision)))
    }

    pub(crate) fn up_on(harness: Harness<Realtek>) -> Self {
        let mut script = Self::cold(harness);
        script.start();
        script.negotiate();
        script.wait_for_link().unwrap();
        script.io.write16(0x3e, 0xffff);
        script
    }

    pub(crate) fn is_cplus(&self) -> bool {
        self.revision == Rtl8139CPlus
    }

    pub(crate) fn pass(&self, micros: u64) {
        self.advance(Duration::from_micros(micros));
    }

    pub(crate) fn unlocked(&self, write: impl FnOnce(&HostRegisters)) {
        self.io.write8(0x50, 0xc0);
        write(&self.io);
        self.io.write8(0x50, 0);
    }

    pub(crate) fn start(&mut self) {
        let io = self.io.clone();
        io.write8(0x37, 0x10);
        self.pass(1000);
        self.cursors = [0; 3];
        io.write16(0xe0, if self.is_cplus() { 0x6b } else { 0x68 });
        io.write16(0xe2, 0);
        io.write16(0xda, 0x4000);
        for (ring, register) in self.rings.into_iter().zip([0x20, 0x28, 0xe4]) {
            self.write_memory(ring, &[0; 16 * RING as usize]);
            io.write32(register + 4, (ring >> 32) as u32);
            io.write32(register, ring as u32);
        }
        self.arm_all(2048);
        io.write32(0xf0, 0);
        io.write8(0x37, 0x0c);
        io.write32(0x40, 0x0300_0700);
        io.write32(0x44, 0xe70e);
        io.write32(0x4c, 0);
    }

    pub(crate) fn negotiate(&self) {
        if self.is_cplus() {
            self.io.write8(0x58, 0xc0);
            self.io.write16(0x66, 0x05e1);
            return self.unlocked(|io| io.write16(0x62, 0x1200));
        }
        for (register, value) in [(0x1f, 0), (4, 0x05e1), (9, 0x0300), (0, 0x1200)] {
            self.phy(register, Some(value));
        }
    }

    pub(crate) fn phy(&self, register: u32, value: Option<u32>) -> u32 {
        self.io.write32(0x60, register << 16 | value.map_or(0, |value| 1 << 31 | value));
        self.pass(60);
        let answer = self.io.read32(0x60);
        assert_eq!(answer >> 31, value.is_none().into());
        answer & 0xffff
    }

    pub(crate) fn buffer(&self, ring: usize, index: u64) -> u64 {
        self.rings[ring] + (index + 1) * SLOT
    }

    pub(crate) fn describe(&self, ring: usize, index: u64, flags: u32, options: u32) {
        let flags = flags | if index == RING - 1 { EOR } else { 0 };
        let buffer = self.buffer(ring, index).to_le_bytes();
        let bytes = [&flags.to_le_bytes()[..], &options.to_le_bytes(), &buffer].concat();
        self.write_memory(self.rings[ring] + 16 * index, &bytes);
    }

    pub(crate) fn words(&self, ring: usize, index: u64) -> [u32; 2] {
        let bytes = self.read_memory(self.rings[ring] + 16 * index, 8);
        [0, 1].map(|word| u32::from_le_bytes(bytes.as_chunks().0[word]))
    }

    pub(crate) fn arm_all(&self, size: u32) {
        (0..RING).for_each(|index| self.describe(2, index, OWN | size, 0));
    }

    pub(crate) fn queue(&mut self, ring: usize, pieces: &[&[u8]], [flags, options]: [u32; 2]) {
        for (n, piece) in pieces.iter().enumerate() {
            let index = self.cursors[ring];
            let ends = if n == 0 { FS } else { 0 } | if n == pieces.len() - 1 { LS } else { 0 };
            self.write_memory(self.buffer(ring, index), piece);
            self.describe(ring, index, OWN | ends | flags | piece.len() as u32, options);
            self.cursors[ring] = (index + 1) % RING;
        }
    }

    pub(crate) fn ring(&self, bits: u8) {
        self.io.write8(if self.is_cplus() { 0xd9 } else { 0x38 }, bits);
    }

    pub(crate) fn sent(&self) -> Vec<Vec<u8>> {
        self.settle();
        self.take_frames().into_iter().map(|frame| frame.bytes).collect()
    }

    pub(crate) fn transmit(&mut self, frame: &[u8], words: [u32; 2]) -> Vec<Vec<u8>> {
        self.queue(0, &[frame], words);
        self.ring(0x40);
        self.sent()
    }

    /// The next completed receive descriptor, which is then armed again.
    pub(crate) fn take(&mut self) -> Option<Received> {
        let index = self.cursors[2];
        let [flags, options] = self.words(2, index);
        if flags & OWN != 0 {
            return None;
        }
        let shift = u32::from(!self.is_cplus());
        let length = (flags & ((0x2000 << shift) - 1)) as usize;
        let bytes = self.read_memory(self.buffer(2, index), length);
        self.describe(2, index, OWN | 2048, 0);
        self.cursors[2] = (index + 1) % RING;
        Some(Received { flags, status: (flags & 0x0fff_ffff) >> shift & !0x1fff, options, bytes })
    }

    pub(crate) fn hear(&mut self, frame: &[u8]) -> Option<Received> {
        self.deliver(frame);
        self.take()
    }

    pub(crate) fn broken_rules(&self) -> Vec<Rule> {
        self.take_violations().into_iter().map(|violation| violation.rule).collect()
    }
}

pub(crate) struct Received {
    pub(crate) flags: u32,
    /// Bits 27:13, in the places of the 8139C+.
    pub(crate) status: u32,
    pub(crate) options: u32,
    /// With the FCS.
    pub(crate) bytes: Vec<u8>,
}

pub(crate) fn raw(to: [u8; 6], length: usize, mark: u8) -> Vec<u8> {
    let mut frame = [&to[..], &PEER, &[0x88, 0xb5]].concat();
    frame.extend((14..length).map(|n| n as u8 ^ mark));
    frame
}

pub(crate) fn packet(v6: bool, tcp: bool, payload: &[u8]) -> Vec<u8> {
    let ethernet = PacketBuilder::ethernet2(PEER, US);
    let ip = if v6 {
        ethernet.ipv6([0xfd; 16], [0xfc; 16], 64)
    } else {
        ethernet.ipv4([192, 0, 2, 1], [192, 0, 2, 2], 64)
    };
    let mut frame = Vec::new();
    if tcp {
        ip.tcp(1000, 7, u32::MAX - 2000, 512).psh().write(&mut frame, payload).unwrap();
    } else {
        ip.udp(1000, 7).write(&mut frame, payload).unwrap();
    }
    frame
}

/// Clears the IPv4 checksum and leaves the pseudo-header sum for `length` in the other.
pub(crate) fn seeded(frame: &[u8], v6: bool, tcp: bool, length: usize) -> Vec<u8> {
    let mut frame = frame.to_vec();
    let addresses = if v6 { 22..54 } else { 26..34 };
    let sum = etherparse::checksum::Sum16BitWords::new()
        .add_slice(&frame[addresses.clone()])
        .add_2bytes([0, if tcp { 6 } else { 17 }])
        .add_2bytes((length as u16).to_be_bytes());
    frame[addresses.end + if tcp { 16 } else { 6 }..][..2]
        .copy_from_slice(&(!sum.ones_complement()).to_ne_bytes());
    if !v6 {
        frame[24..26].fill(0);
    }
    frame
}

/// A TCP segment's sequence number, PSH flag and data, once etherparse has accepted its sums.
pub(crate) fn checked_segment(frame: &[u8]) -> (u32, bool, Vec<u8>) {
    let sliced = SlicedPacket::from_ethernet(frame).unwrap();
    let Some(TransportSlice::Tcp(tcp)) = sliced.transport else { panic!("not TCP") };
    let expected = match sliced.net.unwrap() {
        NetSlice::Ipv4(ip) => {
            assert_eq!(
                ip.header().header_checksum(),
                ip.header().to_header().calc_header_checksum()
            );
            tcp.calc_checksum_ipv4(ip.header().source(), ip.header().destination())
        }
        NetSlice::Ipv6(ip) => {
            tcp.calc_checksum_ipv6(ip.header().source(), ip.header().destination())
        }
        NetSlice::Arp(_) => panic!("not IP"),
    };
    assert_eq!(tcp.checksum(), expected.unwrap());
    (tcp.sequence_number(), tcp.psh(), tcp.payload().to_vec())
}
