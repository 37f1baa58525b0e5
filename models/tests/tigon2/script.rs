//! A test that plays the driver, and the frames that it uses.

use std::ops::Deref;
use std::time::Duration;

pub(crate) use barewire_common::platform::Registers;
pub(crate) use barewire_models::host::{HostRegisters, Options};
pub(crate) use barewire_models::pci::Bus;
use barewire_models::pci::FirmwareState;
pub(crate) use barewire_models::tigon2::{Errata, Medium, Revision, Sram, Tigon2};
pub(crate) use barewire_models::{Abilities, Frame, Harness, Rule, Speed};
use etherparse::PacketBuilder;

pub(crate) const US: [u8; 6] = Tigon2::DEFAULT_ADDRESS;
pub(crate) const PEER: [u8; 6] = [2, 0, 0, 0, 0, 1];
pub(crate) const IMAGE: [u32; 3] = [0, 0x1000_0003, 0x1234_5678];
pub(crate) const RUNNING: u32 = 0x0100_0000;
pub(crate) const GIGABIT_UP: u32 = 0x0600_1000;
pub(crate) const END: u32 = 0x0004;

pub(crate) const STANDARD: usize = 0;
pub(crate) const JUMBO: usize = 1;
pub(crate) const MINI: usize = 2;
const RING_ENTRIES: [u32; 3] = [512, 256, 1024];

/// Places in the script's memory. The information block is at its start.
pub(crate) const EVENT_PRODUCER: u64 = 0x500;
pub(crate) const RETURN_PRODUCER: u64 = 0x508;
pub(crate) const SEND_CONSUMER: u64 = 0x510;
const EVENTS: u64 = 0x1000;
const SENDS: u64 = 0x2000;
pub(crate) const RINGS: [u64; 3] = [0x4000, 0x8000, 0xc000];
const RETURNS: u64 = 0x2_0000;
const BUFFERS: u64 = 0x4_0000;
const SIZE: u64 = 0x80_0000;

/// What the script tells the firmware at its start.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) mode: u32,
    pub(crate) send_flags: u32,
    pub(crate) receive_flags: [u32; 3],
    pub(crate) return_entries: u32,
    /// Written last, to the communications area or any register.
    pub(crate) registers: Vec<(usize, u32)>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            mode: 0x4000_021c,
            send_flags: 0x40,
            receive_flags: [0; 3],
            return_entries: 2048,
            registers: Vec::new(),
        }
    }
}

impl Setup {
    pub(crate) fn with(registers: &[(usize, u32)]) -> Self {
        Self { registers: registers.to_vec(), ..Self::default() }
    }

    pub(crate) fn receiving(flags: u32) -> Self {
        Self { receive_flags: [flags; 3], ..Self::default() }
    }
}

pub(crate) struct Script {
    harness: Harness<Tigon2>,
    pub(crate) io: HostRegisters,
    pub(crate) base: u64,
    big_endian: bool,
    next_buffer: u64,
    posted: [u32; 3],
    sends: u32,
    returns: u32,
}

impl Deref for Script {
    type Target = Harness<Tigon2>;

    fn deref(&self) -> &Self::Target {
        &self.harness
    }
}

pub(crate) struct Returned {
    pub(crate) words: Vec<u32>,
    pub(crate) bytes: Vec<u8>,
}

impl Script {
    pub(crate) fn cold(harness: Harness<Tigon2>) -> Self {
        harness.leave_as(FirmwareState::Ready);
        let (io, base) = (harness.registers(), harness.allocate(SIZE as usize));
        let next_buffer = BUFFERS;
        Self {
            harness,
            io,
            base,
            big_endian: false,
            next_buffer,
            posted: [0; 3],
            sends: 0,
            returns: 0,
        }
    }

    pub(crate) fn up(setup: Setup) -> Self {
        Self::up_on(Harness::new(Tigon2::new()), setup)
    }

    pub(crate) fn up_on(harness: Harness<Tigon2>, setup: Setup) -> Self {
        let mut script = Self::cold(harness);
        script.boot(&setup);
        script.wait_for_link().unwrap();
        script.settle();
        assert_eq!(script.events()[0], RUNNING);
        script.io.write32(0x504, 0);
        script
    }

    pub(crate) fn boot(&mut self, setup: &Setup) {
        self.reset();
        self.halt();
        self.load();
        self.configure(setup);
        self.release();
    }

    pub(crate) fn pass(&self, micros: u64) {
        self.advance(Duration::from_micros(micros));
    }

    pub(crate) fn reset(&self) {
        self.io.write32(0x40, 0x0800_0008);
        self.pass(25_000);
    }

    pub(crate) fn halt(&self) {
        self.io.write32(0x40, 0x2200_0022);
        for cpu in [0x140, 0x240] {
            self.io.write32(cpu, self.io.read32(cpu) | 0x1_0000);
        }
        self.io.write32(0x44, 0x200);
        self.io.write32(0x50, 0x10_0000);
        self.io.write32(0x5c, 0x7602_0000 | self.io.read32(0x5c) & 0x18_0000);
    }

    pub(crate) fn write_sram(&self, start: u32, words: impl IntoIterator<Item = u32>) {
        for (address, word) in (start..).step_by(4).zip(words) {
            if address == start || address % 0x800 == 0 {
                self.io.write32(0x68, address);
            }
            self.io.write32(0x800 + address as usize % 0x800, word);
        }
    }

    pub(crate) fn load(&self) {
        self.write_sram(0x2000, std::iter::repeat_n(0, 0x7_e000 / 4));
        self.write_sram(0x4000, IMAGE);
    }

    pub(crate) fn configure(&mut self, setup: &Setup) {
        self.big_endian = setup.mode & 2 != 0;
        (self.posted, self.sends, self.returns) = ([0; 3], 0, 0);
        (0x500..0x800).step_by(4).for_each(|offset| self.io.write32(offset, 0));
        let area = [
            (0x600, 0x5254),
            (0x604, 0x0012_3456),
            (0x608, (self.base >> 32) as u32),
            (0x60c, self.base as u32),
            (0x618, setup.mode),
            (0x61c, 0x80),
            (0x620, 0x80),
            (0x624, 21),
            (0x648, 0x70af_0000),
            (0x64c, 0x70af_0000),
            (0x660, 9018),
            (0x144, 0x4000),
        ];
        area.iter().chain(&setup.registers).for_each(|&(at, value)| self.io.write32(at, value));

        let pointer = |place: u64| [((self.base + place) >> 32) as u32, (self.base + place) as u32];
        let block =
            |place, max_len: u32, flags| [pointer(place), [max_len << 16 | flags, 0]].concat();
        let mut send = block(SENDS, 256, setup.send_flags);
        if setup.send_flags & 0x40 == 0 {
            (send[0], send[1]) = (0, 0x3000);
        }
        let info = [
            block(EVENTS, 0, 0),
            vec![0; 4],
            send,
            block(RINGS[STANDARD], 1518, setup.receive_flags[STANDARD]),
            block(RINGS[JUMBO], 0, setup.receive_flags[JUMBO]),
            block(RINGS[MINI], 100, setup.receive_flags[MINI]),
            block(RETURNS, setup.return_entries, 0),
            [EVENT_PRODUCER, RETURN_PRODUCER, SEND_CONSUMER, 0].map(pointer).concat(),
        ];
        self.put(0x400, &info.concat());
        self.put(EVENT_PRODUCER, &[0; 6]);
    }

    pub(crate) fn release(&self) {
        self.io.write32(0x140, self.io.read32(0x140) & !0x1_0002);
        self.pass(3000);
    }

    pub(crate) fn put(&self, place: u64, words: &[u32]) {
        let order = if self.big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        self.write_memory(
            self.base + place,
            &words.iter().copied().flat_map(order).collect::<Vec<_>>(),
        );
    }

    pub(crate) fn get(&self, place: u64, words: usize) -> Vec<u32> {
        let order = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        self.read_memory(self.base + place, 4 * words)
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(order)
            .collect()
    }

    pub(crate) fn index(&self, place: u64) -> u32 {
        self.get(place, 1)[0]
    }

    pub(crate) fn counter(&self, word: usize) -> u32 {
        self.card(|card| card.statistics().words()[word])
    }

    pub(crate) fn events(&self) -> Vec<u32> {
        let (from, to) = (self.io.read32(0x628), self.index(EVENT_PRODUCER));
        self.io.write32(0x628, to);
        let places = (0..(to + 256 - from) % 256).map(|n| EVENTS + u64::from((from + n) % 256) * 8);
        places.map(|place| self.index(place)).collect()
    }

    pub(crate) fn publish(&self, slots: &[u32]) {
        let mut producer = self.io.read32(0x50c);
        for &slot in slots {
            self.io.write32(0x700 + 4 * producer as usize, slot);
            producer = (producer + 1) % 64;
        }
        self.io.write32(0x50c, producer);
    }

    pub(crate) fn command(&self, kind: u32, code: u32) {
        self.publish(&[kind << 24 | code << 12]);
        self.pass(20);
    }

    /// The two words of a new buffer's address, which is odd in its low bits as drivers' are.
    pub(crate) fn buffer(&mut self, length: usize) -> [u32; 2] {
        if self.next_buffer + length as u64 + 2 > SIZE {
            self.next_buffer = BUFFERS;
        }
        let address = self.base + self.next_buffer + 2;
        self.next_buffer += (length as u64 + 2).next_multiple_of(64);
        [(address >> 32) as u32, address as u32]
    }

    /// Posts buffers whose opaque word is their ring.
    pub(crate) fn post(&mut self, ring: usize, count: u32, length: u32) {
        for _ in 0..count {
            let ([high, low], at) = (self.buffer(length as usize), self.posted[ring]);
            let words =
                [high, low, at << 16 | length, [0, 0x10, 0x1000][ring], 0, 0, 0, ring as u32];
            self.put(RINGS[ring] + 32 * u64::from(at), &words);
            self.posted[ring] = (at + 1) % RING_ENTRIES[ring];
        }
        self.io.write32(0x51c + 8 * ring, self.posted[ring]);
    }

    pub(crate) fn returned(&mut self) -> Vec<Returned> {
        let mut all = Vec::new();
        while self.returns != self.index(RETURN_PRODUCER) {
            let words = self.get(RETURNS + 32 * u64::from(self.returns), 8);
            let bytes = self.read_memory(address(&words), words[2] as usize & 0xffff);
            all.push(Returned { words, bytes });
            self.returns = (self.returns + 1) % 2048;
        }
        all
    }

    pub(crate) fn hear(&mut self, frame: &[u8]) -> Vec<Returned> {
        self.deliver(frame);
        self.returned()
    }

    /// Describes each piece with its flags and tag, and then writes the mailbox.
    pub(crate) fn queue(&mut self, pieces: &[(&[u8], u32, u32)]) {
        for &(bytes, flags, tag) in pieces {
            let [high, low] = self.buffer(bytes.len());
            self.write_memory(address(&[high, low]), bytes);
            let words = [high, low, (bytes.len() as u32) << 16 | flags, tag];
            self.put(SENDS + 16 * u64::from(self.sends), &words);
            self.sends = (self.sends + 1) % 256;
        }
        self.io.write32(0x514, self.sends);
    }

    pub(crate) fn transmit(&mut self, pieces: &[(&[u8], u32, u32)]) -> Vec<Vec<u8>> {
        self.queue(pieces);
        self.sent()
    }

    pub(crate) fn sent(&self) -> Vec<Vec<u8>> {
        self.settle();
        self.take_frames().into_iter().map(|frame| frame.bytes).collect()
    }

    /// Takes the violations, which must be just one: of `rule`, and mentioning `words`.
    #[track_caller]
    pub(crate) fn assert_broke(&self, rule: Rule, words: &str) {
        let violations = self.take_violations();
        let fits =
            matches!(&violations[..], [one] if one.rule == rule && one.detail.contains(words));
        assert!(fits, "expected {rule:?} about {words:?}, not {violations:?}");
    }
}

pub(crate) fn address(words: &[u32]) -> u64 {
    u64::from(words[0]) << 32 | u64::from(words[1])
}

pub(crate) fn frame_to(to: [u8; 6], length: usize) -> Vec<u8> {
    let body = (14..length).map(|at| (at * 7 + length) as u8);
    to.into_iter().chain(PEER).chain([0x88, 0xb5]).chain(body).collect()
}

pub(crate) fn frame(length: usize) -> Vec<u8> {
    frame_to(US, length)
}

/// With checksums that etherparse worked out.
pub(crate) fn datagram(payload: usize) -> Vec<u8> {
    let headers =
        PacketBuilder::ethernet2(PEER, US).ipv4([10, 0, 0, 1], [10, 0, 0, 2], 9).udp(5, 7);
    let mut bytes = Vec::new();
    headers.write(&mut bytes, &frame(payload + 14)[14..]).unwrap();
    bytes
}

pub(crate) fn tagged(frame: &[u8], tag: u16) -> Vec<u8> {
    [&frame[..12], &[0x81, 0], &tag.to_be_bytes(), &frame[12..]].concat()
}

/// The folded, uninverted sum of [`datagram`]'s pseudo-header.
pub(crate) fn pseudo_sum(payload: u16) -> u16 {
    0x0a00 + 1 + 0x0a00 + 2 + 17 + 8 + payload
}
