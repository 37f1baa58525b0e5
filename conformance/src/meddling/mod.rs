//! A card around any other, which watches it, makes it lie, and resets it behind the driver's back.

pub(crate) mod lies;
pub(crate) mod trail;

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use barewire_common::Config;
use barewire_models::internals::{Content, Context, DmaFault, Memory, Model, Report};
use barewire_models::{Abilities, Time, Width, forward_queries};
use fastrand::Rng;

use self::lies::Liar;
use self::trail::{HEARD, RACED, SPILLED, Trail};
use crate::{Allocator, Claims, Fault, Platform, Refusal, Size, Subject};

/// The words of configuration space that an operating system puts back after a reset: the first
/// BARs, and then the command.
const RESTORED: [usize; 4] = [0x10, 0x14, 0x18, 0x04];

/// What becomes of configuration space in a reset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aftermath {
    Bare,
    Restored,
}

pub(crate) struct Shared {
    pub(crate) liar: Liar,
    pub(crate) trail: Trail,
    /// Comes before the next thing that the card does.
    pub(crate) reset: Option<Aftermath>,
}

/// What a soak shares with its card. Never hold it while using the bench.
#[derive(Clone)]
pub(crate) struct Meddling(Rc<RefCell<Shared>>);

impl Meddling {
    pub(crate) fn new(rng: Rng) -> Self {
        let shared = Shared { liar: Liar::new(rng), trail: Trail::default(), reset: None };
        Self(Rc::new(RefCell::new(shared)))
    }

    pub(crate) fn get(&self) -> RefMut<'_, Shared> {
        self.0.borrow_mut()
    }
}

/// Memory as the card inside reaches it.
struct Tap<'a> {
    memory: &'a mut dyn Memory,
    shared: &'a mut Shared,
    linked: bool,
}

impl Memory for Tap<'_> {
    fn read(&mut self, address: u64, into: &mut [u8], content: Content) -> Result<(), DmaFault> {
        self.shared.trail.transfers += 1;
        self.memory.read(address, into, content)?;
        match content {
            Content::Control => self.shared.liar.undeceive(address, into),
            Content::Frame => self.shared.trail.fetch(into, self.linked),
        }
        Ok(())
    }

    fn write(&mut self, address: u64, from: &[u8], content: Content) -> Result<(), DmaFault> {
        self.shared.trail.transfers += 1;
        self.shared.trail.store(from);
        self.memory.write(address, from, content)
    }

    fn report(&mut self, address: u64, from: &[u8], about: Report) -> Result<(), DmaFault> {
        self.shared.trail.transfers += 1;
        if about == Report::Received {
            self.shared.trail.hand_over();
        }
        self.shared.liar.report(self.memory, address, from, about)
    }
}

pub(crate) struct Meddler<C> {
    card: C,
    meddling: Meddling,
    is_running: fn(&C) -> bool,
    was_running: bool,
    last_write: Time,
}

impl<C: Model> Meddler<C> {
    fn with<T>(
        &mut self,
        cx: &mut Context<'_>,
        act: impl FnOnce(&mut C, &mut Context<'_>) -> T,
    ) -> T {
        let (shared, now) = (&mut *self.meddling.get(), cx.now);
        if let Some(reset) = shared.reset.take() {
            self::reset(&mut self.card, cx, reset);
            shared.trail.resets += 1;
        }
        let (memory, port, violations) = cx.parts();
        let mut tap = Tap { memory, shared, linked: self.card.link().is_some() };
        let result = act(&mut self.card, &mut Context::new(now, &mut tap, port, violations));
        let running = (self.is_running)(&self.card);
        if std::mem::replace(&mut self.was_running, running) != running {
            shared.trail.switches += 1;
            shared.liar.drop_held();
        }
        result
    }
}

#[cold]
fn reset(card: &mut dyn Model, cx: &mut Context<'_>, reset: Aftermath) {
    let saved = RESTORED.map(|offset| (offset, card.read_config(offset, Width::Dword)));
    card.reset(cx);
    for (offset, value) in saved.into_iter().filter(|_| reset == Aftermath::Restored) {
        card.write_config(cx, offset, Width::Dword, value);
    }
}

impl<C: Model> Model for Meddler<C> {
    forward_queries!();

    fn interrupt(&self) -> bool {
        self.card.interrupt()
    }

    fn write_config(&mut self, cx: &mut Context<'_>, offset: usize, width: Width, value: u32) {
        self.with(cx, |card, cx| card.write_config(cx, offset, width, value));
    }

    fn read(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width) -> u32 {
        let truth = self.with(cx, |card, cx| card.read(cx, bar, offset, width));
        let about = || self.card.reports_at(offset);
        self.meddling.get().liar.read_register(offset, width, truth, about)
    }

    fn write(&mut self, cx: &mut Context<'_>, bar: usize, offset: usize, width: Width, value: u32) {
        self.last_write = cx.now;
        self.with(cx, |card, cx| card.write(cx, bar, offset, width, value));
    }

    fn reset(&mut self, cx: &mut Context<'_>) {
        self.with(cx, C::reset);
    }

    fn run(&mut self, cx: &mut Context<'_>) {
        self.with(cx, C::run);
    }

    fn receive(&mut self, cx: &mut Context<'_>, frame: &[u8], intact: bool) {
        let heard = if self.was_running && self.link().is_some() { HEARD } else { 0 };
        let spilled = if self.has_room(frame.len()) { 0 } else { SPILLED };
        let raced = if cx.now == self.last_write { RACED } else { 0 };
        self.meddling.get().trail.arrive(frame, heard | spilled | raced);
        self.with(cx, |card, cx| card.receive(cx, frame, intact));
    }

    fn set_partner(&mut self, cx: &mut Context<'_>, partner: Option<Abilities>) {
        self.with(cx, |card, cx| card.set_partner(cx, partner));
    }
}

/// A subject whose card is inside a [`Meddler`].
pub(crate) struct Meddled<S>(pub(crate) S, pub(crate) Meddling);

impl<S: Subject> Subject for Meddled<S> {
    type Card = Meddler<S::Card>;
    type Driver = S::Driver;

    fn claims(&self) -> Claims {
        self.0.claims()
    }

    fn card(&self, address: [u8; 6], seed: u64) -> Self::Card {
        let (card, meddling) = (self.0.card(address, seed), self.1.clone());
        Meddler {
            card,
            meddling,
            is_running: S::is_running,
            was_running: false,
            last_write: Time::ZERO,
        }
    }

    fn start(
        &self,
        platform: Platform,
        memory: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<S::Driver, Refusal> {
        self.0.start(platform, memory, size, config)
    }

    fn inject(card: &mut Self::Card, fault: Fault) {
        S::inject(&mut card.card, fault);
    }

    fn is_running(card: &Self::Card) -> bool {
        S::is_running(&card.card)
    }
}
