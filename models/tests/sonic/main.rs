//! The SONIC model, driven by register scripts.

mod bus;
mod control;
mod receive;
mod rules;
mod script;
mod transmit;

use barewire_models::host::Options;
use barewire_models::sonic::{Assumptions, Builder, ByteOrder, Revision, Sonic};

use self::script::{Board, Model, Plan, Script};

const MODES: [(u32, ByteOrder); 4] =
    [(2, ByteOrder::Little), (2, ByteOrder::Big), (4, ByteOrder::Little), (4, ByteOrder::Big)];

type Rig = Script<Model>;

impl Rig {
    fn cold((slot, order): (u32, ByteOrder), choose: impl Fn(Builder) -> Builder) -> Self {
        let card = choose(Sonic::builder(Revision::Dp83932C, order));
        Self { board: Model::new(card, Options::new()), slot, order }
    }

    /// A started chip, 32-bit and big-endian.
    fn up(plan: Plan) -> Self {
        Self::up_with(plan, |card| card)
    }

    fn up_with(plan: Plan, choose: impl Fn(Builder) -> Builder) -> Self {
        let rig = Self::cold(MODES[3], choose);
        rig.start(plan);
        rig
    }

    fn in_every_mode(plan: Plan) -> impl Iterator<Item = Self> {
        MODES.into_iter().map(move |mode| Self::cold(mode, |card| card)).inspect(move |rig| {
            rig.start(plan);
        })
    }

    /// A started chip without `assumption`, and one with it.
    fn either_way(plan: Plan, assumption: Assumptions) -> [Self; 2] {
        [false, true].map(|holds| Self::up_with(plan, |card| card.assume(assumption, holds)))
    }

    fn card<T>(&self, act: impl FnOnce(&mut Sonic) -> T) -> T {
        self.harness.card(act)
    }

    /// The frame that descriptor `n` names, without its FCS.
    fn received(&self, n: u32) -> Vec<u8> {
        assert!(self.is_released(n), "descriptor {n} is still the chip's");
        self.load(self.address(n), usize::from(self.field(self.rda(n), 1)) - 4)
    }

    /// Whether a frame for `to` raises PKTRX.
    fn hears(&self, to: [u8; 6]) -> bool {
        self.arrive(&script::frame(to, 60));
        self.events() & script::PKTRX != 0
    }
}
