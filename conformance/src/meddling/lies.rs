//! What a card says in place of the truth, whichever chip it is.
//!
//! Only the driver is deceived. A card that reads its own garbage back gets what it meant to write,
//! since one that follows a false address writes where it likes, whatever the driver does.

use barewire_models::Width;
use barewire_models::internals::{Content, DmaFault, Memory, Report};
use fastrand::Rng;

use crate::dice::{pick, scattered};

/// What a lie concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Receive,
    Send,
    Events,
    Counts,
    /// Any register by which no ring is steered.
    Register,
}

impl Topic {
    fn of(report: Report) -> Self {
        match report {
            Report::Receiving | Report::Received => Self::Receive,
            Report::Sent => Self::Send,
            Report::Counts => Self::Counts,
            _ => Self::Events,
        }
    }
}

/// A way to spoil the reports that a card writes to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Garbage,
    StuckBit,
    Lost,
    Repeated,
    Overtaken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lie {
    InMemory(Flaw, Topic),
    RegisterGarbage,
    RegisterBit,
}

/// One bit of one register, or of every report of one length.
#[derive(Clone, Copy)]
struct StuckBit {
    place: usize,
    bit: usize,
    high: bool,
}

struct Telling {
    lie: Lie,
    left: usize,
    /// One chance in this many is taken.
    odds: usize,
    stuck: Option<StuckBit>,
}

/// A write that lands after `wait` more reports.
struct Held {
    address: u64,
    bytes: Vec<u8>,
    wait: usize,
}

struct Forgery {
    address: u64,
    shown: Vec<u8>,
    meant: Vec<u8>,
}

pub(crate) struct Liar {
    rng: Rng,
    telling: Option<Telling>,
    held: Vec<Held>,
    forgeries: Vec<Forgery>,
    /// The lies of each topic since the last [`forget`](Self::forget).
    told: [u64; 5],
    /// How many of them the card told by itself.
    confessed: u64,
    /// Some of them were in a register, whatever their topic.
    pub(crate) misread: bool,
}

impl Liar {
    pub(crate) fn new(rng: Rng) -> Self {
        Self {
            rng,
            telling: None,
            held: Vec::new(),
            forgeries: Vec::new(),
            told: [0; 5],
            confessed: 0,
            misread: false,
        }
    }

    pub(crate) fn begin(&mut self, lie: Lie) {
        let stuck = matches!(lie, Lie::RegisterBit | Lie::InMemory(Flaw::StuckBit, _));
        let left = if stuck { usize::MAX } else { scattered(&mut self.rng, 16) };
        self.telling = Some(Telling { lie, left, odds: scattered(&mut self.rng, 8), stuck: None });
    }

    /// Writes that are still held are lost.
    pub(crate) fn end(&mut self) {
        self.telling = None;
        self.drop_held();
    }

    /// A card that has stopped writes nothing more.
    pub(crate) fn drop_held(&mut self) {
        self.held.clear();
    }

    pub(crate) fn forget_forgeries(&mut self) {
        self.forgeries.clear();
    }

    pub(crate) fn forget(&mut self) {
        self.forget_forgeries();
        (self.told, self.confessed, self.misread) = ([0; 5], 0, false);
    }

    /// Counts a lie that the card tells by itself.
    pub(crate) fn confess(&mut self, topic: Topic) {
        self.told[topic as usize] += 1;
        self.confessed += 1;
    }

    /// The lies that are this liar's own.
    pub(crate) fn made_up(&self) -> u64 {
        self.all_told() - self.confessed
    }

    pub(crate) fn told(&self, topic: Topic) -> u64 {
        self.told[topic as usize]
    }

    pub(crate) fn all_told(&self) -> u64 {
        self.told.iter().sum()
    }

    /// Whether to lie now. A bit that has stuck stays stuck.
    fn strikes(&mut self) -> bool {
        let Some(telling) = self.telling.as_mut().filter(|it| it.left != 0) else { return false };
        let strikes = telling.stuck.is_some() || self.rng.usize(..telling.odds) == 0;
        telling.left -= usize::from(strikes);
        strikes
    }

    fn stick(&mut self, place: usize, bytes: &mut [u8]) {
        let Some(telling) = &mut self.telling else { return };
        let fresh =
            StuckBit { place, bit: self.rng.usize(..8 * bytes.len()), high: self.rng.bool() };
        let StuckBit { place: stuck_at, bit, high } = *telling.stuck.get_or_insert(fresh);
        if let Some(byte) = bytes.get_mut(bit / 8).filter(|_| place == stuck_at) {
            *byte = *byte & !(1 << (bit % 8)) | u8::from(high) << (bit % 8);
        }
    }

    /// Spoils a field of 1, 2 or 4 bytes, or everything. Near misses get past more checks than noise.
    fn garble(&mut self, bytes: &mut [u8]) {
        let rng = &mut self.rng;
        let len = pick(rng, &[1, 2, 2, 4, 4, bytes.len()]).min(bytes.len());
        let field = &mut bytes.chunks_exact_mut(len).collect::<Vec<_>>();
        let field = rng.choice(field).expect("a report is not empty");
        let at = rng.usize(..len);
        match rng.u8(..8) {
            0 => field.fill(0),
            1 => field.fill(0xff),
            2 | 3 => field[at] ^= 1 << rng.u8(..8),
            4 | 5 => field[at] = field[at].wrapping_add_signed(rng.i8(-4..=4)),
            _ => rng.fill(field),
        }
    }

    pub(crate) fn read_register(
        &mut self,
        offset: usize,
        width: Width,
        truth: u32,
        about: impl FnOnce() -> Option<Report>,
    ) -> u32 {
        let Some(lie) = self.telling.as_ref().map(|telling| telling.lie) else { return truth };
        let mut bytes = truth.to_le_bytes();
        match lie {
            Lie::RegisterGarbage if self.strikes() => self.garble(&mut bytes[..width.bytes()]),
            Lie::RegisterBit if self.strikes() => self.stick(offset, &mut bytes[..width.bytes()]),
            _ => {}
        }
        let shown = u32::from_le_bytes(bytes);
        self.told[about().map_or(Topic::Register, Topic::of) as usize] += u64::from(shown != truth);
        self.misread |= shown != truth;
        shown
    }

    pub(crate) fn report(
        &mut self,
        memory: &mut dyn Memory,
        address: u64,
        truth: &[u8],
        about: Report,
    ) -> Result<(), DmaFault> {
        self.forgeries.retain(|forgery| forgery.address != address);
        let topic = Topic::of(about);
        let flaw = match self.telling.as_ref().map(|telling| telling.lie) {
            Some(Lie::InMemory(flaw, of)) if of == topic => flaw,
            _ => return memory.report(address, truth, about),
        };
        let mut before = truth.to_vec();
        // This also refuses a lost write to memory that the card has not been granted.
        memory.read(address, &mut before, Content::Control)?;
        let (mut shown, earlier) = (truth.to_vec(), self.held.len());
        let mut lands = true;
        if self.strikes() {
            let wait = scattered(&mut self.rng, if flaw == Flaw::Repeated { 64 } else { 4 });
            match flaw {
                Flaw::Garbage => self.garble(&mut shown),
                Flaw::StuckBit => self.stick(truth.len(), &mut shown),
                Flaw::Lost => {}
                _ => self.held.push(Held { address, bytes: shown.clone(), wait }),
            }
            lands = !matches!(flaw, Flaw::Lost | Flaw::Overtaken);
            self.told[topic as usize] += u64::from(!lands || shown != truth);
        }
        if lands {
            memory.report(address, &shown, about)?;
        }
        // What the driver wrote itself is safe to follow, and it may write the same again.
        if shown != truth && shown != before {
            self.forgeries.push(Forgery { address, shown, meant: truth.to_vec() });
        }
        self.held[..earlier].iter_mut().for_each(|held| held.wait -= 1);
        for held in self.held.extract_if(.., |held| held.wait == 0) {
            self.told[topic as usize] += 1;
            memory.report(held.address, &held.bytes, about)?;
        }
        Ok(())
    }

    /// Puts the truth into what the card has just read, where its garbage still stands.
    pub(crate) fn undeceive(&mut self, address: u64, read: &mut [u8]) {
        self.forgeries.retain(|forgery| {
            let start = forgery.address.checked_sub(address).map(|start| start as usize);
            let Some(field) = start.and_then(|at| read.get_mut(at..at + forgery.shown.len()))
            else {
                return true;
            };
            let stands = *field == *forgery.shown;
            if stands {
                field.copy_from_slice(&forgery.meant);
            }
            stands
        });
    }
}
