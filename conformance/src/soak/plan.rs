//! What an episode runs on, drawn from its seed.

use std::fmt;

use barewire_common::Config;
use barewire_models::host::Options;
use fastrand::Rng;

use crate::chips::{Variant, variants_of};
use crate::dice::pick;
use crate::frames::VLAN;
use crate::meddling::Meddling;
use crate::{Bench, Reach, Size};

#[derive(Clone, Copy, Debug)]
enum Machine {
    Coherent,
    Hostile,
}

#[derive(Clone)]
pub(super) struct Plan {
    pub(super) seed: u64,
    pub(super) variant: &'static Variant,
    size: Size,
    pub(super) config: Config,
    machine: Machine,
    above_4_gib: bool,
    pub(super) interrupts: bool,
    /// The dice for all that follows.
    pub(super) rng: Rng,
}

impl Plan {
    pub(super) fn draw(family: &str, seed: u64) -> Self {
        use Size::*;
        let mut rng = Rng::with_seed(seed).fork();
        let variant = rng.choice(variants_of(family)).expect("there is no such chip");
        let claims = variant.chip().claims;
        let size =
            pick(&mut rng, &[Smallest, Smallest, Short, Short, Usual, TwoRings, Long, Jumbo]);
        let largest = if size == Jumbo { claims.max_mtu } else { 1500 };
        let mtu = if rng.u8(..4) == 0 { rng.usize(Config::MIN_MTU..=largest) } else { largest };
        let above_4_gib = claims.reach != Reach::Narrow && rng.u8(..4) == 0;
        let mut config = Config::new()
            .with_mtu(mtu)
            .with_pause(rng.bool())
            .with_checksum_offload(rng.u8(..4) != 0)
            .with_wide_addresses(above_4_gib)
            .with_moderation_us(pick(&mut rng, &[0, 20, 200]));
        config.vlan = (rng.u8(..4) == 0).then_some(VLAN);
        config.large_send = (claims.large_send && rng.bool()).then_some(true);
        let machine = if rng.bool() { Machine::Hostile } else { Machine::Coherent };
        Self { seed, variant, size, config, machine, above_4_gib, interrupts: rng.bool(), rng }
    }

    pub(super) fn bench(&self, meddling: &Meddling) -> Bench {
        let mut setup = self.variant.meddled(meddling).setup().size(self.size).config(self.config);
        if self.above_4_gib {
            setup = setup.options(Options::new().bus_base(5 << 30));
        }
        match self.machine {
            Machine::Coherent => setup.coherent().seed(self.seed).bench(),
            Machine::Hostile => setup.hostile(self.seed).bench(),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { variant, size, config, machine, .. } = self;
        write!(f, "{}, {size:?} storage, {machine:?} machine, MTU {}", variant.name, config.mtu)?;
        let extras = [
            (config.vlan.is_some(), "a VLAN"),
            (!config.checksum_offload, "no offloads"),
            (self.above_4_gib, "memory above 4 GiB"),
            (self.interrupts, "interrupts"),
        ];
        extras.iter().filter(|extra| extra.0).try_for_each(|extra| write!(f, ", {}", extra.1))
    }
}
