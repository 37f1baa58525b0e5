//! The network cards that a guest can be given.

use std::ops::RangeInclusive;

/// A card: who drives it, and how it gets into QEMU.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chip {
    /// The value of `--chip`.
    pub name: &'static str,
    /// Its binary in `barewire-footprint`.
    pub footprint: &'static str,
    /// What our image has to be told to drive the card this way.
    pub settings: &'static [&'static str],
    /// How the card gets onto the guest's bus.
    pub attachment: Attachment,
    /// Our models of it, by the bridge's names.
    pub models: &'static [&'static str],
    /// Linux's modules for the card, in the order of loading.
    pub linux_modules: &'static [&'static str],
    /// The files that those modules ask for: each one's path below `/lib/firmware`, and a stand-in.
    pub linux_firmware: &'static [(&'static str, &'static [u8])],
    /// The MTUs that it can be set to.
    pub mtu: RangeInclusive<u16>,
}

/// How a card gets onto the guest's bus.
#[derive(Debug)]
#[non_exhaustive]
pub enum Attachment {
    /// One of QEMU's own PCI devices, by name.
    QemuPci(&'static str),
    /// The same, but Linux's driver cannot use that device, and gets the first of the models.
    QemuPciUnlessLinux(&'static str),
    /// The device that QEMU's machine has built in, by name.
    Onboard(&'static str),
    /// The first of its models, through the bridge.
    Model,
}

/// Realtek's RTL8139C+ in descriptor mode.
pub(crate) static RTL8139CP: Chip = Chip {
    name: "rtl8139cp",
    footprint: "rtl8139cp",
    settings: &[],
    attachment: Attachment::QemuPci("rtl8139"),
    models: &["rtl8139cp"],
    linux_modules: &["mii", "8139cp"],
    linux_firmware: &[],
    mtu: 576..=4096,
};

/// Realtek's older RTL8139. QEMU's card is an 8139C+, which also works without descriptors
/// but which `8139too` declines.
pub(crate) static RTL8139: Chip = Chip {
    name: "rtl8139",
    footprint: "rtl8139",
    settings: &["descriptors=off"],
    attachment: Attachment::QemuPciUnlessLinux("rtl8139"),
    models: &["rtl8139d", "rtl8139c", "rtl8139a"],
    linux_modules: &["mii", "8139too"],
    linux_firmware: &[],
    mtu: 576..=1770,
};

/// Realtek's PCI gigabit chips.
pub(crate) static RTL8169: Chip = Chip {
    name: "rtl8169",
    footprint: "rtl8169",
    settings: &[],
    attachment: Attachment::Model,
    models: &["rtl8169s", "rtl8169sb", "rtl8169sc"],
    linux_modules: R8169_MODULES,
    linux_firmware: &[],
    mtu: 576..=7146,
};

/// Realtek's PCI Express chips. Older ones refuse an MTU above their own limit when they start.
pub(crate) static RTL8168: Chip = Chip {
    name: "rtl8168",
    footprint: "rtl8169",
    settings: &[],
    attachment: Attachment::Model,
    models: &[
        "rtl8168h",
        "rtl8168g",
        "rtl8168evl",
        "rtl8168e",
        "rtl8168d",
        "rtl8168c",
        "rtl8168b",
        "rtl8168b-early",
        "rtl8102e",
    ],
    linux_modules: R8169_MODULES,
    linux_firmware: &[],
    mtu: 576..=9194,
};

/// Alteon's Tigon 2. Its model executes no firmware, so a placeholder will do.
pub(crate) static TIGON2: Chip = Chip {
    name: "tigon2",
    footprint: "tigon2",
    settings: &[],
    attachment: Attachment::Model,
    models: &["tigon2", "tigon2-copper"],
    linux_modules: &["acenic"],
    linux_firmware: &[("acenic/tg2.bin", tigon2::Firmware::PLACEHOLDER)],
    mtu: 576..=9000,
};

const R8169_MODULES: &[&str] = &["libphy", "mdio_devres", "realtek", "r8169"];

/// National's SONIC, on the boards that come with it.
pub(crate) static SONIC: Chip = Chip {
    name: "sonic",
    footprint: "sonic",
    settings: &[],
    attachment: Attachment::Onboard("dp83932"),
    models: &[],
    linux_modules: &[],
    linux_firmware: &[],
    mtu: 576..=1500,
};

/// Intel's 82559ER, which only Linux drives: the older 8139 is measured against it.
pub(crate) static I82559ER: Chip = Chip {
    name: "i82559er",
    footprint: "",
    settings: &[],
    attachment: Attachment::QemuPci("i82559er"),
    models: &[],
    linux_modules: &["mii", "e100"],
    linux_firmware: &[],
    mtu: 576..=1500,
};

/// Every chip that we drive. A board's own is the first that fits it.
pub static CHIPS: &[&Chip] = &[&RTL8139CP, &RTL8139, &RTL8169, &RTL8168, &TIGON2, &SONIC];
