//! A 93C46 or 93C56 serial EEPROM in 16-bit organisation, at its pins.

const READ: u32 = 0b10;
const WRITE: u32 = 0b01;
const ERASE: u32 = 0b11;

#[derive(Clone, Copy, Debug)]
enum State {
    AwaitingStart,
    /// Collecting the opcode and the address.
    Command {
        bits: u32,
        count: u32,
    },
    Reading {
        address: usize,
        sent: u32,
    },
    Writing {
        address: usize,
        bits: u32,
        count: u32,
    },
    Finished,
}

#[derive(Debug)]
pub(crate) struct Microwire {
    pub(crate) words: Vec<u16>,
    address_bits: u32,
    state: State,
    selected: bool,
    clock: bool,
    writable: bool,
    output: bool,
}

impl Microwire {
    pub(crate) fn new(words: Vec<u16>, address_bits: u32) -> Self {
        Self {
            words,
            address_bits,
            state: State::AwaitingStart,
            selected: false,
            clock: false,
            writable: false,
            output: true,
        }
    }

    pub(crate) fn output(&self) -> bool {
        self.output
    }

    pub(crate) fn select(&mut self, selected: bool) {
        self.selected = selected;
        if !selected {
            (self.state, self.output) = (State::AwaitingStart, true);
        }
    }

    pub(crate) fn drive(&mut self, clock: bool, data: bool) {
        let rose = !std::mem::replace(&mut self.clock, clock) && clock;
        if !(rose && self.selected) {
            return;
        }
        let shifted = |bits: u32| bits << 1 | u32::from(data);
        self.state = match self.state {
            State::AwaitingStart if data => State::Command { bits: 0, count: 0 },
            State::Command { bits, count } if count == self.address_bits + 1 => {
                self.obey(shifted(bits))
            }
            State::Command { bits, count } => {
                State::Command { bits: shifted(bits), count: count + 1 }
            }
            State::Reading { address, sent } => {
                let word = self.words[(address + sent as usize / 16) % self.words.len()];
                self.output = word << (sent % 16) & 0x8000 != 0;
                State::Reading { address, sent: sent.wrapping_add(1) }
            }
            State::Writing { address, bits, count: 15 } => {
                self.program(address, shifted(bits) as u16)
            }
            State::Writing { address, bits, count } => {
                State::Writing { address, bits: shifted(bits), count: count + 1 }
            }
            idle => idle,
        };
    }

    fn obey(&mut self, command: u32) -> State {
        let address = command as usize % self.words.len();
        match command >> self.address_bits {
            READ => {
                self.output = false;
                State::Reading { address, sent: 0 }
            }
            WRITE => State::Writing { address, bits: 0, count: 0 },
            ERASE => self.program(address, u16::MAX),
            _ => {
                match command >> (self.address_bits - 2) {
                    0b11 => self.writable = true,
                    0b00 => self.writable = false,
                    _ => {}
                }
                State::Finished
            }
        }
    }

    fn program(&mut self, address: usize, word: u16) -> State {
        if self.writable {
            self.words[address] = word;
        }
        State::Finished
    }
}
