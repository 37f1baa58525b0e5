//! A card in its machine, and the choices that go into one.

use std::any::Any;
use std::cell::Cell;
use std::ops::Deref;
use std::panic::Location;
use std::rc::Rc;

use barewire_common::{Config, Instant};
use barewire_models::host::{Access, Handle, Hazards, Options};
use barewire_models::pci::FirmwareState;
use barewire_models::{Card, Harness};

use crate::frames::OURS;
use crate::nic::Direct;
use crate::{Allocator, Claims, Fault, ForgetfulDma, Nic, Platform, Refusal, Size, Subject};

/// A [`Subject`] without its types.
trait Erased {
    fn attach(&self, options: Options, seed: u64) -> (Rc<dyn Any>, Handle<()>);
    fn start(&self, platform: Platform, bench: &Bench) -> Result<Box<dyn Nic>, Refusal>;
    fn inject(&self, harness: &dyn Any, fault: Fault);
    fn is_running(&self, harness: &dyn Any) -> bool;
}

fn with_card<C: Card, T>(harness: &dyn Any, act: impl FnOnce(&mut C) -> T) -> T {
    harness.downcast_ref::<Harness<C>>().expect("the card is of another type").card(act)
}

impl<S: Subject> Erased for S {
    fn attach(&self, options: Options, seed: u64) -> (Rc<dyn Any>, Handle<()>) {
        let harness = options.attach(self.card(OURS, seed));
        let machine = harness.untyped();
        (Rc::new(harness), machine)
    }

    fn start(&self, platform: Platform, bench: &Bench) -> Result<Box<dyn Nic>, Refusal> {
        let Setup { size, config, .. } = bench.setup;
        Ok(Box::new(Direct(Subject::start(self, platform, &bench.memory, size, config)?)))
    }

    fn inject(&self, harness: &dyn Any, fault: Fault) {
        with_card(harness, |card| S::inject(card, fault));
    }

    fn is_running(&self, harness: &dyn Any) -> bool {
        with_card(harness, |card| S::is_running(card))
    }
}

/// The chip that a case is to test.
#[derive(Clone)]
pub struct Chip {
    subject: Rc<dyn Erased>,
    machine: Rc<dyn Fn(Setup) -> Setup>,
    /// What it can do.
    pub claims: Claims,
}

impl Chip {
    /// The chip of `subject`.
    pub fn new(subject: impl Subject) -> Self {
        Self {
            claims: subject.claims(),
            subject: Rc::new(subject),
            machine: Rc::new(|setup| setup),
        }
    }

    /// The same chip, with `machine` applied to the default choices.
    pub fn on(&self, machine: impl Fn(Setup) -> Setup + 'static) -> Self {
        Self { machine: Rc::new(machine), ..self.clone() }
    }

    /// The default choices, to change.
    pub fn setup(&self) -> Setup {
        (self.machine)(Setup {
            chip: self.clone(),
            size: Size::Usual,
            config: Config::new(),
            options: Options::new(),
            seed: 1,
            offset: 0,
            hides_stores: true,
            hazards: None,
            cache_lines: [None, Some(64)],
            omits: None,
        })
    }
}

/// The choices for a [`Bench`].
#[derive(Clone)]
#[must_use]
pub struct Setup {
    chip: Chip,
    size: Size,
    config: Config,
    options: Options,
    seed: u64,
    offset: usize,
    hides_stores: bool,
    hazards: Option<(Hazards, u64)>,
    cache_lines: [Option<usize>; 2],
    omits: Option<Rc<Omits>>,
}

type Omits = dyn Fn(Access, &'static Location<'static>) -> bool;

impl Setup {
    /// The storage.
    pub fn size(self, size: Size) -> Self {
        Self { size, ..self }
    }

    /// The driver's settings.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The chip's largest MTU, and storage for it.
    pub fn jumbo(self) -> Self {
        Self { size: Size::Jumbo, config: self.config.with_mtu(self.chip.claims.max_mtu), ..self }
    }

    /// The machine and its wire.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The seed of the card's noise.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How far into a page DMA memory starts.
    pub fn offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The cache lines of the descriptors and of the buffers. `None` is coherent memory.
    pub fn cache_lines(self, descriptors: Option<usize>, buffers: Option<usize>) -> Self {
        Self { cache_lines: [descriptors, buffers], ..self }
    }

    /// A machine that neither hides stores nor needs cache upkeep. It is quicker to simulate.
    pub fn coherent(self) -> Self {
        Self { hides_stores: false, ..self.cache_lines(None, None) }
    }

    /// Lets the machine take these liberties, as `seed` decides.
    pub fn hazards(self, hazards: Hazards, seed: u64) -> Self {
        Self { hazards: Some((hazards, seed)), ..self }
    }

    /// A machine with every hazard. `seed` also picks the card's noise and where memory starts.
    /// Of each six seeds in a row, two give coherent buffers, and the others cache lines of 16, 32,
    /// 64 and 128 bytes.
    pub fn hostile(self, seed: u64) -> Self {
        let line = [None, Some(64), Some(16), None, Some(128), Some(32)][(seed % 6) as usize];
        let offset = fastrand::Rng::with_seed(seed).u16(..4096).into();
        self.hazards(Hazards::all(), seed).seed(seed).offset(offset).cache_lines(None, line)
    }

    /// Leaves calls out from the start, as [`Handle::omit_calls`] does.
    pub fn omitting(
        self,
        omits: impl Fn(Access, &'static Location<'static>) -> bool + 'static,
    ) -> Self {
        Self { omits: Some(Rc::new(omits)), ..self }
    }

    /// Powers the card up.
    pub fn bench(self) -> Bench {
        let mut options = self.options.clone();
        if self.hides_stores {
            options = options.buffered_stores();
        }
        if let Some((hazards, seed)) = self.hazards {
            options = options.hazards(hazards, seed);
        }
        if !self.chip.claims.pci {
            options = options.firmware(FirmwareState::Ready);
        }
        let (harness, machine) = self.chip.subject.attach(options, self.seed);
        if let Some(omits) = self.omits.clone() {
            machine.omit_calls(move |access, place| omits(access, place));
        }
        let memory = Rc::new(Allocator::new(machine.clone(), self.offset, self.cache_lines));
        let claims = self.chip.claims;
        Bench { harness, machine, setup: self, claims, memory }
    }
}

/// A card in its machine. Its other methods are those of the models' [`Handle`].
pub struct Bench {
    harness: Rc<dyn Any>,
    machine: Handle<()>,
    setup: Setup,
    /// What the chip can do.
    pub claims: Claims,
    /// Where DMA memory comes from.
    pub memory: Rc<Allocator>,
}

impl Bench {
    /// The platform, for a test that calls a constructor itself.
    pub fn platform(&self) -> Platform {
        // SAFETY: the `Dma` keeps the allocator's memory alive, and so does this bench.
        let (registers, host, delay, pci) = unsafe { self.machine.platform_with_pci() };
        (registers, ForgetfulDma { host, _memory: self.memory.clone() }, delay, pci)
    }

    /// Calls the driver's constructor.
    ///
    /// # Errors
    /// The constructor's.
    pub fn start(&self) -> Result<Box<dyn Nic>, Refusal> {
        self.setup.chip.subject.start(self.platform(), self)
    }

    /// Calls the driver's constructor, which has to fail.
    #[track_caller]
    pub fn refusal(&self) -> Refusal {
        self.start().err().expect("the driver should have refused to start")
    }

    /// Dice for a case's own choices, from the seed of the card's noise.
    pub fn dice(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.setup.seed).fork()
    }

    /// The virtual time, as drivers take it.
    pub fn instant(&self) -> Instant {
        Instant::from_micros(self.now().as_micros())
    }

    /// Looks at the card or changes it, for a test that knows its type.
    pub fn card<C: Card, T>(&self, act: impl FnOnce(&mut C) -> T) -> T {
        with_card(&*self.harness, act)
    }

    /// Gives the card a fault.
    pub fn inject(&self, fault: Fault) {
        self.injector()(fault);
    }

    /// [`inject`](Self::inject), for a hook to keep.
    pub fn injector(&self) -> impl Fn(Fault) + use<> {
        let (subject, harness) = (self.setup.chip.subject.clone(), Rc::downgrade(&self.harness));
        move |fault| subject.inject(&*harness.upgrade().expect("the bench has gone"), fault)
    }

    /// Whether the card could still do DMA.
    pub fn is_running(&self) -> bool {
        self.setup.chip.subject.is_running(&*self.harness)
    }

    /// Runs `act` just before the driver's access number `n`, counted from 0 and without delays.
    /// The flag says whether that has happened.
    pub fn at_access(&self, n: usize, act: impl Fn(&Handle<()>) + 'static) -> Rc<Cell<bool>> {
        let fired = Rc::new(Cell::new(false));
        let (flag, machine, mut seen) = (fired.clone(), self.machine.clone(), 0);
        self.before_each_access(move |access| {
            if !matches!(access, Access::Delay(_)) {
                if seen == n {
                    act(&machine);
                    flag.set(true);
                }
                seen += 1;
            }
        });
        fired
    }

    /// The accesses that the driver makes during `work`.
    pub fn trace(&self, work: impl FnOnce()) -> Vec<Access> {
        let (log, accesses) = std::sync::mpsc::channel();
        self.before_each_access(move |access| log.send(access).expect("the trace is still open"));
        work();
        self.clear_hook();
        accesses.try_iter().collect()
    }
}

impl Deref for Bench {
    type Target = Handle<()>;

    fn deref(&self) -> &Handle<()> {
        &self.machine
    }
}
