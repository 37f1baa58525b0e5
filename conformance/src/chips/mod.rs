//! Every driver as a [`Subject`], and a list of the cards that they drive.

/// Memory for a `Storage` of these sizes.
macro_rules! place {
    ($memory:expr, $storage:ty) => {
        <$storage>::place(
            $memory.descriptors(<$storage>::DESCRIPTOR_BYTES),
            $memory.buffers(<$storage>::BUFFER_BYTES),
        )
    };
}

pub mod realtek;
pub mod sonic;
pub mod tigon;

use ::sonic::presets::{AppleLc, Jazz, NecPc98, Quadra};
use barewire_models::realtek::Realtek;
use barewire_models::realtek::Revision::*;

use self::realtek::{CPlus, Older, gigabit};
use self::sonic::On;
use self::tigon::Tigon;
use crate::meddling::{Meddled, Meddling};
use crate::{Chip, Subject};

/// One revision of a chip, or one way to wire it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Variant {
    /// One of [`FAMILIES`].
    pub family: &'static str,
    /// Its own name.
    pub name: &'static str,
    make: fn(Option<&Meddling>) -> Chip,
}

impl Variant {
    /// The driver on such a card.
    pub fn chip(&self) -> Chip {
        (self.make)(None)
    }

    pub(crate) fn meddled(&self, meddling: &Meddling) -> Chip {
        (self.make)(Some(meddling))
    }
}

fn chip(subject: impl Subject, meddling: Option<&Meddling>) -> Chip {
    match meddling {
        Some(meddling) => Chip::new(Meddled(subject, meddling.clone())),
        None => Chip::new(subject),
    }
}

macro_rules! variants {
    ($($family:literal { $($name:literal: $subject:expr,)+ })+) => {
        /// The chips, by the names that `cargo xtask` gives them.
        pub const FAMILIES: &[&str] = &[$($family),+];

        /// Every modelled card.
        pub static VARIANTS: &[Variant] = &[
            $($(Variant { family: $family, name: $name, make: |meddling| chip($subject, meddling) },)+)+
        ];
    };
}

variants! {
    "rtl8139" {
        "rtl8139a": Older(Realtek::builder(Rtl8139A)),
        "rtl8139c": Older(Realtek::builder(Rtl8139C)),
        "rtl8139d": Older(Realtek::builder(Rtl8139D)),
    }
    "rtl8139cp" {
        "rtl8139cp": CPlus(Realtek::builder(Rtl8139CPlus)),
    }
    "rtl8169" {
        "rtl8169s": gigabit(Rtl8169S),
        "rtl8169sb": gigabit(Rtl8169Sb),
        "rtl8169sc": gigabit(Rtl8169Sc),
    }
    "rtl8168" {
        "rtl8168b-early": gigabit(Rtl8168BEarly),
        "rtl8168b": gigabit(Rtl8168B),
        "rtl8168c": gigabit(Rtl8168C),
        "rtl8168d": gigabit(Rtl8168D),
        "rtl8168e": gigabit(Rtl8168E),
        "rtl8168evl": gigabit(Rtl8168EVl),
        "rtl8168g": gigabit(Rtl8168G),
        "rtl8168h": gigabit(Rtl8168H),
        "rtl8102e": gigabit(Rtl8102E),
    }
    "tigon2" {
        "tigon2": Tigon::fibre(),
        "tigon2-big-endian": Tigon::fibre().on_a_big_endian_host(),
        "tigon2-copper": Tigon::copper(),
        "tigon2-copper-big-endian": Tigon::copper().on_a_big_endian_host(),
    }
    "sonic" {
        "sonic-little-16": On::<NecPc98>::new(),
        "sonic-big-16": On::<AppleLc>::new(),
        "sonic-little-32": On::<Jazz>::new(),
        "sonic-big-32": On::<Quadra>::new(),
        "sonic-big-32-copying": On::<Quadra, true>::new(),
    }
}

/// The card of this name.
///
/// # Panics
/// If there is none.
pub fn named(name: &str) -> Chip {
    VARIANTS.iter().find(|variant| variant.name == name).expect("there is no such card").chip()
}

/// The variants of one of [`FAMILIES`].
pub fn variants_of(family: &str) -> Vec<&'static Variant> {
    VARIANTS.iter().filter(|variant| variant.family == family).collect()
}
