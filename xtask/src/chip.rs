//! The network cards that a guest can be given.

use std::ops::RangeInclusive;

use crate::bench::Measure;

/// A card: who drives it, how it gets into QEMU and what is expected of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chip {
    /// The value of `--chip`.
    pub name: &'static str,
    /// Our driver's package, and its binary in `barewire-footprint`.
    pub driver: &'static str,
    /// How the card gets onto the guest's bus.
    pub attachment: Attachment,
    /// Linux's modules for the card, in the order of loading.
    pub linux_modules: &'static [&'static str],
    /// The MTUs that it can be set to.
    pub mtu: RangeInclusive<u16>,
    /// How many times better than Linux our guest is meant to be.
    pub targets: &'static [(Measure, f64)],
}

/// How a card gets onto the guest's bus.
#[derive(Debug)]
#[non_exhaustive]
pub enum Attachment {
    /// One of QEMU's own PCI devices, by name.
    QemuPci(&'static str),
}

/// Realtek's RTL8139C+ in descriptor mode.
pub(crate) static RTL8139CP: Chip = Chip {
    name: "rtl8139cp",
    driver: "rtl8139cp",
    attachment: Attachment::QemuPci("rtl8139"),
    linux_modules: &["mii", "8139cp"],
    mtu: 576..=4096,
    targets: &[
        (Measure::TcpReceive, 3.0),
        (Measure::TcpSend, 2.0),
        (Measure::Frames, 5.0),
        (Measure::RoundTrip, 2.0),
        (Measure::StartUp, 10.0),
    ],
};

/// Every chip.
pub static CHIPS: &[&Chip] = &[&RTL8139CP];
