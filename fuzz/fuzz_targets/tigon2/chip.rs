//! A Tigon 2 whose firmware starts at once, whatever was loaded.

use std::ops::Range;

use barewire_fuzz::{Area, Bound, Chip, Input, Memory};

const HOST_CONTROL: usize = 0x040;
const LOCAL_CONTROL: usize = 0x044;
const CPU_STATE: usize = 0x140;
const IN_HANDLER: usize = 0x504;
const COMMAND_PRODUCER: usize = 0x50c;
/// The mailboxes of the send, standard, jumbo and mini ring.
const PRODUCERS: [usize; 4] = [0x514, 0x51c, 0x524, 0x52c];
const INFORMATION: usize = 0x608;
const COMMAND_CONSUMER: usize = 0x62c;
const STATISTICS_TICKS: usize = 0x638;
const LINK_STATES: [usize; 2] = [0x668, 0x66c];

const HOST_RESET: u32 = 0x08;
const CPU_HALT: u32 = 1 << 16;
const CPU_ROM_ENDED: u32 = 1 << 18;
const EEPROM_CLOCK: u32 = 1 << 20;
const EEPROM_DRIVE: u32 = 1 << 21;

const RUNNING: u32 = 0x0100_0000;
const STATISTICS: u32 = 0x0400_0000;
const LINK_UP: u32 = 0x0600_1000;
/// With the link going down and coming up slow, two refusals, and the multicast list.
const EVENTS: [u32; 8] =
    [STATISTICS, LINK_UP, 0x0600_2000, 0x0600_3000, 0x0700_1000, 0x0700_3000, 0x0800_0000, RUNNING];

const SEND: usize = 0;
const END: u32 = 0x0004;

#[derive(Clone, Copy, Default)]
struct Ring {
    start: u64,
    slots: u32,
    entry_bytes: usize,
    /// The card's place in it, and the driver's.
    next: u32,
    producer: u32,
    /// Where the card writes its place.
    index: u64,
}

impl Ring {
    fn entry(&self, slot: u32) -> u64 {
        self.start + u64::from(slot) * self.entry_bytes as u64
    }

    /// Goes past an entry, and returns its address.
    fn step(&mut self) -> u64 {
        let entry = self.entry(self.next);
        self.next = (self.next + 1) % self.slots;
        entry
    }

    fn take(&mut self) -> Option<u64> {
        (self.next != self.producer).then(|| self.step())
    }

    fn put(&mut self, memory: &mut Memory, words: &[u32]) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        memory.write(self.step(), &bytes);
        memory.write(self.index, &self.next.to_ne_bytes());
    }
}

/// What running firmware knows.
struct Rings {
    events: Ring,
    returns: Ring,
    /// In the order of [`PRODUCERS`].
    supplied: [Ring; 4],
    statistics: u64,
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn told<const N: usize>(memory: &Memory, address: u64) -> [u32; N] {
    std::array::from_fn(|n| u32::from_ne_bytes(memory.told(address + 4 * n as u64)))
}

impl Rings {
    fn learn(memory: &Memory, information: u64) -> Self {
        let pointer = |n: u64, len| {
            let [high, low] = told(memory, information + 0x470 + 8 * n);
            memory.check(Area::Descriptors, join(high, low), len);
            join(high, low)
        };
        let ring = |n: u64, slots: Option<u32>, entry_bytes, index| {
            const DISABLED: u32 = 0x200;
            let [high, low, size] = told(memory, information + 0x400 + 16 * n);
            if size & DISABLED != 0 {
                return Ring::default();
            }
            let (start, slots) = (join(high, low), slots.unwrap_or(size >> 16));
            memory.check(Area::Descriptors, start, slots as usize * entry_bytes);
            Ring { start, slots, entry_bytes, index, ..Ring::default() }
        };
        let [standard, jumbo, mini] =
            [(3, 512), (4, 256), (5, 1024)].map(|(n, slots)| ring(n, Some(slots), 32, 0));
        Self {
            events: ring(0, Some(256), 8, pointer(0, 8)),
            returns: ring(6, None, 32, pointer(1, 8)),
            supplied: [ring(2, None, 16, pointer(2, 8)), standard, jumbo, mini],
            statistics: pointer(3, 0x400),
        }
    }

    fn announce(&mut self, memory: &Memory, which: usize, producer: u32) {
        let ring = &mut self.supplied[which];
        assert!(producer < ring.slots, "a producer is outside its ring");
        while ring.producer != producer {
            let [high, low, size] = told(memory, ring.entry(ring.producer));
            let len = if which == SEND { size >> 16 } else { size & 0xffff };
            memory.check(Area::Buffers, join(high, low), len as usize);
            ring.producer = (ring.producer + 1) % ring.slots;
        }
    }
}

pub struct Fake {
    registers: [u32; 0x200],
    rings: Option<Rings>,
    interrupting: bool,
    /// The EEPROM's clocks since the driver last drove its data line.
    released_clocks: u32,
}

impl Fake {
    pub fn new(input: &mut Input) -> Self {
        let mut registers = [0; _];
        // A fibre or a copper card, in any slot.
        registers[0] = input.pick(&[0x0001_12ae, 0x0002_12ae]);
        registers[0x5c / 4] = (input.below(4) as u32) << 19;
        registers[LINK_STATES[0] / 4] = 0x8008_0000;
        Self { registers, rings: None, interrupting: false, released_clocks: 0 }
    }

    fn post(&mut self, memory: &mut Memory, event: u32) {
        if let Some(rings) = &mut self.rings {
            rings.events.put(memory, &[event]);
            self.interrupting = true;
        }
    }
}

impl Chip for Fake {
    /// The longest is eight waits for the firmware, and then a wait for each of 70 commands.
    const BOUND: Bound = Bound { accesses: 1_000_000, delay_ms: 35_000 };
    /// The window onto SRAM, through which each start clears half a megabyte.
    const IGNORED: Range<usize> = 0x800..0x1000;

    fn window(&self) -> usize {
        0x1000
    }

    fn choose_register(&self, input: &mut Input) -> usize {
        let [gigabit, slow] = LINK_STATES;
        let status = [HOST_CONTROL, LOCAL_CONTROL, CPU_STATE, COMMAND_CONSUMER, gigabit, slow];
        input.pick(&[status, [0x000, 0x00c, 0x05c, 0x600, 0x604, HOST_CONTROL]].concat())
    }

    fn pci_id(&self) -> Option<u32> {
        Some(self.registers[0])
    }

    fn read(&mut self, offset: usize, _: usize) -> u32 {
        match offset {
            HOST_CONTROL => 6 << 28 | u32::from(self.interrupting),
            // After its acknowledgement, the EEPROM gives a byte of 2.
            LOCAL_CONTROL => u32::from(self.released_clocks == 8) << 23,
            _ => self.registers[offset / 4],
        }
    }

    fn write(&mut self, memory: &mut Memory, offset: usize, _: usize, value: u32) {
        let old = std::mem::replace(&mut self.registers[offset / 4], value);
        match offset {
            HOST_CONTROL if value & HOST_RESET != 0 => {
                (self.rings, self.registers[CPU_STATE / 4]) = (None, CPU_ROM_ENDED);
            }
            LOCAL_CONTROL if value & EEPROM_DRIVE != 0 => self.released_clocks = 0,
            LOCAL_CONTROL => self.released_clocks += u32::from(value & !old & EEPROM_CLOCK != 0),
            CPU_STATE if value & CPU_HALT == 0 => {
                let [high, low] = [0, 1].map(|n| self.registers[INFORMATION / 4 + n]);
                self.rings = Some(Rings::learn(memory, join(high, low)));
                self.registers[CPU_STATE / 4] = 0;
                self.post(memory, RUNNING);
                self.post(memory, LINK_UP);
            }
            IN_HANDLER => self.interrupting = false,
            COMMAND_PRODUCER => self.registers[COMMAND_CONSUMER / 4] = value,
            _ => {
                if let Some(which) = PRODUCERS.iter().position(|&mailbox| mailbox == offset)
                    && let Some(rings) = &mut self.rings
                {
                    rings.announce(memory, which, value);
                }
            }
        }
    }

    fn receive(&mut self, memory: &mut Memory, mut frame: &[u8], input: &mut Input) {
        let Some(Rings { supplied, returns, .. }) = &mut self.rings else { return };
        let supply = &mut supplied[input.pick(&[1, 1, 2, 3])];
        // Right checksums, a tag, or an error.
        let flags = input.pick(&[0, 0x0003, 0x0200, 0x0400]);
        let errors_and_tag = input.pick(&[0, 0x001, 0x040, 0x080, 0x100]) << 16 | 7;
        let (spoiled, flipped) = (input.below(8), input.bits());
        while let Some(at) = supply.take() {
            let mut words: [u32; 8] =
                std::array::from_fn(|n| u32::from_ne_bytes(memory.read(at + 4 * n as u64)));
            let part = frame.split_off(..frame.len().min(words[2] as usize & 0xffff)).unwrap();
            memory.write(join(words[0], words[1]), part);
            words[2] = words[2] & !0xffff | part.len() as u32;
            words[3] |= flags | if frame.is_empty() { END } else { 0 };
            (words[4], words[5]) = (u32::MAX, errors_and_tag);
            words[spoiled] ^= flipped;
            returns.put(memory, &words);
            self.interrupting = true;
            if frame.is_empty() {
                break;
            }
        }
    }

    fn send(&mut self, memory: &mut Memory, _: &mut Input) -> bool {
        let Some(ring) = self.rings.as_mut().map(|rings| &mut rings.supplied[SEND]) else {
            return false;
        };
        let sent = ring.take().is_some();
        memory.write(ring.index, &ring.next.to_ne_bytes());
        sent
    }

    fn report(&mut self, memory: &mut Memory, input: &mut Input) {
        let Some(statistics) = self.rings.as_ref().map(|rings| rings.statistics) else { return };
        match input.below(8) {
            0..4 => {
                for _ in 0..input.below(4) {
                    let (word, value) = (input.below(150) as u64, input.bits().max(1));
                    memory.write(statistics + 4 * word, &value.to_ne_bytes());
                }
                self.post(memory, STATISTICS);
            }
            4 | 5 => self.post(memory, input.pick(&EVENTS) ^ input.bits()),
            6 => self.registers[input.pick(&LINK_STATES) / 4] = input.any(),
            _ => self.registers[CPU_STATE / 4] = input.bits(),
        }
    }

    fn work(&mut self, memory: &mut Memory) {
        if !self.send(memory, &mut Input::new(&[])) && self.registers[STATISTICS_TICKS / 4] == 1000
        {
            self.post(memory, STATISTICS);
        }
    }
}
