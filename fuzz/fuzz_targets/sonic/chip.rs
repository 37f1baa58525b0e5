//! A SONIC that puts one frame in each buffer.

use barewire_fuzz::{Area, Bound, Chip, Input, Memory};

const CR: usize = 0x00;
const IMR: usize = 0x04;
const ISR: usize = 0x05;
const UTDA: usize = 0x06;
const CTDA: usize = 0x07;
const URDA: usize = 0x0d;
const CRDA: usize = 0x0e;
const URRA: usize = 0x14;
const RSA: usize = 0x15;
const REA: usize = 0x16;
const RRP: usize = 0x17;
const RWP: usize = 0x18;
const CAP: usize = 0x22;
const CDP: usize = 0x26;
const CDC: usize = 0x27;
const SR: usize = 0x28;

// Commands.
const HTX: u16 = 1 << 0;
const TXP: u16 = 1 << 1;
const RXDIS: u16 = 1 << 2;
const RXEN: u16 = 1 << 3;
const RST: u16 = 1 << 7;
const RRRA: u16 = 1 << 8;
const LCAM: u16 = 1 << 9;

// Events.
const RFO: u16 = 1 << 0;
const RBAE: u16 = 1 << 4;
const RBE: u16 = 1 << 5;
const TXER: u16 = 1 << 8;
const TXDN: u16 = 1 << 9;
const PKTRX: u16 = 1 << 10;

const EOL: u16 = 1;
const RX_LINK: u64 = 5;
const TX_FRAGMENT_BYTES: u64 = 6;
const TX_LINK: u64 = 7;

#[derive(Clone, Copy)]
pub struct Wiring {
    pub stride: usize,
    pub offset: usize,
    /// The bytes that a descriptor's field takes.
    pub slot: u64,
    pub big_endian: bool,
}

impl Wiring {
    /// Where the 16 bits of field `n` of a descriptor are.
    fn field(self, descriptor: u64, n: u64) -> u64 {
        descriptor + n * self.slot + if self.big_endian { self.slot - 2 } else { 0 }
    }

    fn decode(self, bytes: [u8; 2]) -> u16 {
        if self.big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
    }

    fn get(self, memory: &Memory, descriptor: u64, n: u64) -> u16 {
        self.decode(memory.read(self.field(descriptor, n)))
    }

    fn told(self, memory: &Memory, descriptor: u64, n: u64) -> u16 {
        self.decode(memory.told(self.field(descriptor, n)))
    }

    fn set(self, memory: &mut Memory, descriptor: u64, n: u64, value: u16) {
        let bytes = if self.big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
        memory.write(self.field(descriptor, n), &bytes);
    }
}

fn join(high: u16, low: u16) -> u64 {
    u64::from(high) << 16 | u64::from(low)
}

pub struct Fake {
    wiring: Wiring,
    registers: [u16; 64],
    /// The receive buffer that has been fetched, and its size.
    buffer: Option<(u64, usize)>,
    /// Each list's descriptors, as the driver linked them after the last reset.
    rx_list: Vec<u64>,
    tx_list: Vec<u64>,
}

impl Fake {
    pub fn new(wiring: Wiring, input: &mut Input) -> Self {
        let mut registers = [0; 64];
        registers[CAP..][..3].fill(0x0202);
        registers[SR] = input.pick(&[6, 4, 0x101, 9]);
        Self { wiring, registers, buffer: None, rx_list: Vec::new(), tx_list: Vec::new() }
    }

    fn address(&self, page: usize, pointer: usize) -> u64 {
        join(self.registers[page], self.registers[pointer] & !EOL)
    }

    /// Follows a list round, and so checks its links.
    fn walk(&self, memory: &Memory, [page, first]: [usize; 2], link: u64) -> Vec<u64> {
        let (mut list, mut at) = (Vec::new(), self.address(page, first));
        while !list.contains(&at) {
            list.push(at);
            at = join(self.registers[page], self.wiring.told(memory, at, link) & !EOL);
        }
        list
    }

    fn check_resources(&self, memory: &Memory) {
        let ring = self.address(URRA, RSA)..self.address(URRA, REA);
        for at in ring.step_by(4 * self.wiring.slot as usize) {
            let [low, high, words, more] = [0, 1, 2, 3].map(|n| self.wiring.told(memory, at, n));
            memory.check(Area::Buffers, join(high, low), 2 * join(more, words) as usize);
        }
    }

    fn fetch(&mut self, memory: &Memory) {
        let at = self.address(URRA, RRP);
        let [low, high, words] = [0, 1, 2].map(|n| self.wiring.get(memory, at, n));
        self.buffer = Some((join(high, low), 2 * usize::from(words)));
        let registers = &mut self.registers;
        let next = registers[RRP].wrapping_add(4 * self.wiring.slot as u16);
        registers[RRP] = if next == registers[REA] { registers[RSA] } else { next };
        if registers[RRP] == registers[RWP] {
            registers[ISR] |= RBE;
        }
    }

    fn command(&mut self, memory: &Memory, command: u16) {
        if command & RST != 0 {
            (self.buffer, self.rx_list, self.tx_list) = (None, Vec::new(), Vec::new());
        }
        if (command | self.registers[CR]) & RST != 0 {
            self.registers[CR] = command & RST;
            return;
        }
        if command & RRRA != 0 {
            self.check_resources(memory);
            self.fetch(memory);
        }
        if command & LCAM != 0 {
            let fields = 4 * usize::from(self.registers[CDC]) + 1;
            let len = fields * self.wiring.slot as usize;
            memory.check(Area::Descriptors, self.address(URRA, CDP), len);
        }
        let ended = (command & (HTX | RXDIS)) << 1;
        self.registers[CR] = (self.registers[CR] | command & (TXP | RXEN)) & !ended;
    }
}

impl Chip for Fake {
    /// The longest is half a second of looking at a full transmit list, and then a restart.
    const BOUND: Bound = Bound { accesses: 500_000, delay_ms: 1_000 };

    fn window(&self) -> usize {
        64 * self.wiring.stride
    }

    fn choose_register(&self, input: &mut Input) -> usize {
        let index = input.pick(&[CR, CR, ISR, ISR, RRP, RRP, IMR, UTDA, CAP + 2, 0x2a, 0x2c, 0x2e]);
        index * self.wiring.stride + self.wiring.offset
    }

    fn pci_id(&self) -> Option<u32> {
        None
    }

    fn read(&mut self, offset: usize, _: usize) -> u32 {
        self.registers[offset / self.wiring.stride].into()
    }

    fn write(&mut self, memory: &mut Memory, offset: usize, _: usize, value: u32) {
        assert_eq!(offset % self.wiring.stride, self.wiring.offset, "no register is there");
        let (index, value) = (offset / self.wiring.stride, value as u16);
        let old = std::mem::replace(&mut self.registers[index], value);
        match index {
            CR => {
                self.registers[CR] = old;
                self.command(memory, value);
            }
            ISR => {
                self.registers[ISR] = old & !value;
                if old & value & RBE != 0 {
                    self.fetch(memory);
                }
            }
            CRDA => self.rx_list = self.walk(memory, [URDA, CRDA], RX_LINK),
            CTDA if self.tx_list.is_empty() => {
                self.tx_list = self.walk(memory, [UTDA, CTDA], TX_LINK);
            }
            CTDA => assert!(self.tx_list.contains(&self.address(UTDA, CTDA)), "CTDA is astray"),
            RWP if !self.rx_list.is_empty() => {
                let ring = self.registers[RSA]..self.registers[REA];
                assert!(ring.contains(&value), "RWP is outside the resources");
            }
            _ => {}
        }
    }

    fn stored(&mut self, memory: &Memory, address: u64) {
        let wiring = self.wiring;
        let owner = |list: &[u64], field: u64| {
            address.checked_sub(field * wiring.slot).filter(|start| list.contains(start))
        };
        if let Some(at) = owner(&self.tx_list, TX_FRAGMENT_BYTES) {
            let [low, high, len] = [4, 5, 6].map(|n| wiring.told(memory, at, n));
            memory.check(Area::Buffers, join(high, low), len.into());
        }
        for (list, link) in [(&self.rx_list, RX_LINK), (&self.tx_list, TX_LINK)] {
            if let Some(at) = owner(list, link) {
                let next = join((at >> 16) as u16, wiring.told(memory, at, link) & !EOL);
                assert!(list.contains(&next), "a link leaves its list");
            }
        }
    }

    fn receive(&mut self, memory: &mut Memory, frame: &[u8], input: &mut Input) {
        let Some((buffer, size)) = self.buffer.take_if(|_| self.registers[CR] & RXEN != 0) else {
            return;
        };
        let (at, len) = (self.address(URDA, CRDA), frame.len().max(60) + 4);
        if input.rarely() {
            self.registers[ISR] |= input.pick(&[RFO, RBAE, 0]);
        } else if len > size {
            self.registers[ISR] |= RBAE;
        } else {
            memory.write(buffer, frame);
            let (flipped, named) = (input.bits(), buffer ^ u64::from(input.bits()));
            let [status, len] = [1 ^ flipped, len as u32 ^ flipped >> 16].map(|it| it as u16);
            for (n, value) in [(0, status), (1, len), (2, named as u16), (3, (named >> 16) as u16)]
            {
                self.wiring.set(memory, at, n, value);
            }
            self.registers[CRDA] = self.wiring.get(memory, at, RX_LINK);
            self.wiring.set(memory, at, 6, 0);
            self.registers[ISR] |= PKTRX;
        }
        if self.registers[ISR] & RBE == 0 {
            self.fetch(memory);
        }
    }

    fn send(&mut self, memory: &mut Memory, input: &mut Input) -> bool {
        if self.registers[CR] & TXP == 0 {
            return false;
        }
        let at = self.address(UTDA, CTDA);
        let status = input.pick(&[1, 1, 1, 0x0004, 0x0040, 0x0002, 0x0101]);
        self.wiring.set(memory, at, 0, status);
        if status & 1 != 0 {
            self.registers[CTDA] = self.wiring.get(memory, at, TX_LINK);
        }
        if status & 1 == 0 || self.registers[CTDA] & EOL != 0 {
            self.registers[CR] &= !TXP;
            self.registers[ISR] |= if status & 1 == 0 { TXER } else { TXDN };
        }
        true
    }

    /// Any event, a transmitter or receiver that stops, or a reset by another.
    fn report(&mut self, _: &mut Memory, input: &mut Input) {
        match input.rarely() {
            true => self.registers[CR] = input.pick(&[RXEN, TXP, 0, RST]),
            false => self.registers[ISR] |= 1 << input.below(15),
        }
    }
}
