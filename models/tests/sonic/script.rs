//! A test that plays a SONIC's driver. The comparison with QEMU's device uses it too.

use std::ops::Deref;
use std::time::Duration;

use barewire_common::platform::Registers;
use barewire_models::host::{HostRegisters, Options};
use barewire_models::sonic::{Builder, ByteOrder, Sonic};
use barewire_models::{Frame, Harness, Rule};

macro_rules! constants {
    ($type:ty: $($name:ident = $value:expr),*) => { $(pub(crate) const $name: $type = $value;)* };
}

constants!(usize: CR = 0, DCR = 1, RCR = 2, TCR = 3, IMR = 4, ISR = 5, UTDA = 6, CTDA = 7,
    URDA = 0x0d, CRDA = 0x0e, EOBC = 0x13, URRA = 0x14, RSA = 0x15, REA = 0x16, RRP = 0x17,
    RWP = 0x18, LLFA = 0x1f, CEP = 0x21, CAP0 = 0x24, CE = 0x25, CDP = 0x26, CDC = 0x27, SR = 0x28,
    WT0 = 0x29, WT1 = 0x2a, RSC = 0x2b, CRCT = 0x2c, FAET = 0x2d, MPT = 0x2e, DCR2 = 0x3f);
// In CR.
constants!(u16: HTX = 1, TXP = 2, RXDIS = 4, RXEN = 8, STP = 0x10, ST = 0x20, RST = 0x80,
    RRRA = 0x100, LCAM = 0x200);
// In ISR.
constants!(u16: RBAE = 0x10, RBE = 0x20, RDE = 0x40, TC = 0x80, TXER = 0x100, TXDN = 0x200,
    PKTRX = 0x400, PINT = 0x800, LCD = 0x1000);
// In RCR.
constants!(u16: AMC = 0x800, PRO = 0x1000, BRD = 0x2000, RNT = 0x4000);
// Bus addresses. The first buffer lies across a 64 KiB boundary.
constants!(u32: BASE = 0x40_0000, CAM = BASE + 0x200, RDA = BASE + 0x400, TDA = BASE + 0x1000,
    FRAGMENTS = BASE + 0x2000, BUFFERS = BASE + 0xffe0, BUFFER_STEP = 0x1100);

pub(crate) const MEMORY_BYTES: usize = 0x2_0000;
pub(crate) const BLANK: u8 = 0xcc;
pub(crate) const RESOURCES: u32 = 8;
pub(crate) const US: [u8; 6] = [0x08, 0x00, 0x07, 0x12, 0x34, 0x56];
pub(crate) const OTHER: [u8; 6] = [2, 0, 0, 0, 0, 9];
pub(crate) const GROUP: [u8; 6] = [1, 0, 0x5e, 0, 0, 1];
pub(crate) const EVERYONE: [u8; 6] = [0xff; 6];

/// A frame from our own address, whose bytes depend on its length.
pub(crate) fn frame(to: [u8; 6], length: usize) -> Vec<u8> {
    let body = (length..).map(|n| (n * 7) as u8);
    to.into_iter().chain(US).chain(body).take(length).collect()
}

/// A chip, [`MEMORY_BYTES`] from [`BASE`] on, and the far end of the wire.
pub(crate) trait Board {
    fn read(&self, register: usize) -> u16;
    fn write(&self, register: usize, value: u16);
    fn load(&self, address: u32, length: usize) -> Vec<u8>;
    fn store(&self, address: u32, bytes: &[u8]);
    /// Returns once the chip has dealt with `frame`, which is not padded.
    fn arrive(&self, frame: &[u8]);
    fn sent(&self) -> Vec<Vec<u8>>;
    /// Returns once the chip has done what it was told.
    fn finish(&self);
    fn pass(&self, span: Duration);
    /// The script has broken exactly these rules since the last call, and meant to.
    fn broke(&self, rules: &[Rule]);
}

pub(crate) struct Model {
    pub(crate) harness: Harness<Sonic>,
    pub(crate) io: HostRegisters,
}

impl Model {
    /// The registers are where the builder puts them by default.
    pub(crate) fn new(card: Builder, options: Options) -> Self {
        let harness = options.bus_base(BASE.into()).attach(card.build());
        assert_eq!(harness.allocate(MEMORY_BYTES), BASE.into());
        Self { io: harness.registers(), harness }
    }
}

impl Board for Model {
    fn read(&self, register: usize) -> u16 {
        self.io.read16(4 * register)
    }

    fn write(&self, register: usize, value: u16) {
        self.io.write16(4 * register, value);
    }

    fn load(&self, address: u32, length: usize) -> Vec<u8> {
        self.harness.read_memory(address.into(), length)
    }

    fn store(&self, address: u32, bytes: &[u8]) {
        self.harness.write_memory(address.into(), bytes);
    }

    fn arrive(&self, frame: &[u8]) {
        self.harness.send_frame(Frame::unpadded(frame));
        self.finish();
    }

    fn sent(&self) -> Vec<Vec<u8>> {
        self.harness.take_frames().into_iter().map(|frame| frame.bytes).collect()
    }

    fn finish(&self) {
        self.harness.settle();
    }

    fn pass(&self, span: Duration) {
        self.harness.advance(span);
    }

    #[track_caller]
    fn broke(&self, rules: &[Rule]) {
        let violations = self.harness.take_violations();
        let mut broken: Vec<_> = violations.iter().map(|violation| violation.rule).collect();
        broken.dedup();
        assert_eq!(broken, rules, "{violations:#?}");
    }
}

/// How a script sets the chip up.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub(crate) buffers: u32,
    pub(crate) words: u16,
    pub(crate) eobc: u16,
    pub(crate) descriptors: u32,
    /// Without DW.
    pub(crate) dcr: u16,
    pub(crate) dcr2: u16,
}

/// One frame in each buffer.
pub(crate) const SINGLE: Plan =
    Plan { buffers: 6, words: 762, eobc: 760, descriptors: 12, dcr: 0x0019, dcr2: 0 };
pub(crate) const PACKED: Plan = Plan { words: 2048, ..SINGLE };

pub(crate) struct Script<B> {
    pub(crate) board: B,
    /// The bytes of a descriptor field.
    pub(crate) slot: u32,
    pub(crate) order: ByteOrder,
}

impl<B> Deref for Script<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.board
    }
}

pub(crate) fn buffer(n: u32) -> u32 {
    BUFFERS + n % RESOURCES * BUFFER_STEP
}

pub(crate) fn tda(n: u32) -> u32 {
    TDA + n % 16 * 0x80
}

impl<B: Board> Script<B> {
    pub(crate) fn put(&self, address: u32, fields: &[u16]) {
        // The chip has to ignore the upper halves.
        let slots = fields.iter().flat_map(|&field| {
            let [high, low] = field.to_be_bytes();
            match (self.order, self.slot) {
                (ByteOrder::Little, 2) => vec![low, high],
                (ByteOrder::Big, 2) => vec![high, low],
                (ByteOrder::Little, _) => vec![low, high, 0xad, 0xde],
                (ByteOrder::Big, _) => vec![0xde, 0xad, high, low],
            }
        });
        self.store(address, &slots.collect::<Vec<_>>());
    }

    pub(crate) fn field(&self, address: u32, number: u32) -> u16 {
        let slot = self.load(address + number * self.slot, self.slot as usize);
        match (self.order, &slot[..]) {
            (ByteOrder::Little, &[low, high, ..]) | (ByteOrder::Big, &[.., high, low]) => {
                u16::from_be_bytes([high, low])
            }
            _ => unreachable!("a slot has two bytes or four"),
        }
    }

    pub(crate) fn command(&self, bits: u16) {
        self.write(CR, bits);
        self.finish();
    }

    /// Reads ISR, and acknowledges all but RBE.
    pub(crate) fn events(&self) -> u16 {
        let events = self.read(ISR);
        self.write(ISR, events & !RBE);
        events
    }

    pub(crate) fn rda(&self, n: u32) -> u32 {
        RDA + n * 7 * self.slot
    }

    pub(crate) fn resource(&self, n: u32) -> u32 {
        BASE + n % RESOURCES * 4 * self.slot
    }

    pub(crate) fn is_released(&self, n: u32) -> bool {
        self.field(self.rda(n), 6) == 0
    }

    /// Where descriptor `n` says that its frame is.
    pub(crate) fn address(&self, n: u32) -> u32 {
        u32::from(self.field(self.rda(n), 3)) << 16 | u32::from(self.field(self.rda(n), 2))
    }

    /// Makes descriptor `n` the end of a circle of `count`.
    pub(crate) fn recycle(&self, n: u32, count: u32) {
        self.put(self.rda(n), &[0, 0, 0, 0, 0, self.rda((n + 1) % count) as u16 | 1, 1]);
        self.put(self.rda((n + count - 1) % count) + 5 * self.slot, &[self.rda(n) as u16]);
    }

    /// Adds buffer `n` to the resource ring.
    pub(crate) fn supply(&self, n: u32, words: u16) {
        self.put(self.resource(n), &[buffer(n) as u16, (buffer(n) >> 16) as u16, words, 0]);
        self.write(RWP, self.resource(n + 1) as u16);
    }

    /// Gets a CAM load ready.
    pub(crate) fn describe_cam(&self, entries: &[(u16, [u8; 6])], mask: u16) {
        let records = entries.iter().flat_map(|&(entry, [a, b, c, d, e, f])| {
            let [first, second, third] = [[a, b], [c, d], [e, f]].map(u16::from_le_bytes);
            [entry, first, second, third]
        });
        self.put(CAM, &records.chain([mask]).collect::<Vec<_>>());
        self.write(CDP, CAM as u16);
        self.write(CDC, entries.len() as u16);
    }

    /// Only while in reset.
    pub(crate) fn cam_entry(&self, entry: u16) -> Vec<u8> {
        self.write(CEP, entry);
        (0..3).flat_map(|port| self.read(CAP0 - port).to_le_bytes()).collect()
    }

    /// Makes transmit descriptor `n` the end of the list. Fragments start on odd addresses.
    pub(crate) fn append(&self, n: u32, config: u16, fragments: &[&[u8]]) {
        let size = fragments.concat().len() as u16;
        let mut fields = vec![0, config, size, fragments.len() as u16];
        let mut at = FRAGMENTS + n % 16 * 0x800 + 1;
        for fragment in fragments {
            self.store(at, fragment);
            fields.extend([at as u16, (at >> 16) as u16, fragment.len() as u16]);
            at += (fragment.len() as u32 + 2) & !1;
        }
        fields.push(tda(n + 1) as u16 | 1);
        self.put(tda(n), &fields);
        if n > 0 {
            let link = 4 + 3 * u32::from(self.field(tda(n - 1), 3));
            self.put(tda(n - 1) + link * self.slot, &[tda(n) as u16]);
        }
    }

    /// Appends a frame and waits for the list's end. Returns the frame's status.
    pub(crate) fn transmit(&self, n: u32, frame: &[u8]) -> u16 {
        self.append(n, 0, &[frame]);
        self.command(TXP);
        self.field(tda(n), 0)
    }

    /// Stops the chip in whatever state it is, and starts it with [`US`] in the CAM.
    pub(crate) fn start(&self, plan: Plan) {
        self.write(IMR, 0);
        self.command(RXDIS);
        self.command(RXDIS);
        self.command(RST);
        self.write(DCR, plan.dcr | if self.slot == 4 { 0x20 } else { 0 });
        for (register, value) in [(DCR2, plan.dcr2), (CE, 0), (ISR, 0x7fff), (CR, 0)] {
            self.write(register, value);
        }
        self.command(RXDIS | STP);

        self.store(BASE, &vec![BLANK; MEMORY_BYTES]);
        (0..plan.descriptors).chain([plan.descriptors - 1]).for_each(|n| {
            self.recycle(n, plan.descriptors);
        });
        for register in [URRA, URDA, UTDA] {
            self.write(register, (BASE >> 16) as u16);
        }
        let end = BASE + RESOURCES * 4 * self.slot;
        for (register, at) in [(RSA, BASE), (REA, end), (RRP, BASE), (CRDA, RDA), (CTDA, TDA)] {
            self.write(register, at as u16);
        }
        for (register, value) in [(EOBC, plan.eobc), (RSC, 0), (CRCT, !0), (FAET, !0), (MPT, !0)] {
            self.write(register, value);
        }
        (0..plan.buffers).for_each(|n| self.supply(n, plan.words));
        // QEMU's device fetches a resource when RBE is cleared in reset, which can set it again.
        if self.read(ISR) & RBE != 0 {
            self.write(ISR, RBE);
            self.write(RRP, BASE as u16);
        }
        self.command(RRRA);
        self.describe_cam(&[(0, US)], 1);
        self.command(LCAM);
        self.write(RCR, BRD);
        self.write(ISR, LCD | TC);
        self.command(RXEN);
    }
}
