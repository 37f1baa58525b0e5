//! How the Realtek drivers join the suite.

use barewire_common::{Config, Duplex, Speed};
use barewire_models::realtek::{Assumptions, Builder, Errata, Faults, Mishap, Realtek, Revision};
use rtl8139cp::{buffer_size, older};

use crate::{Allocator, Claims, Fault, Platform, Reach, Refusal, Size, Subject};

/// The RTL8139C+ driver on a card.
pub struct CPlus(pub Builder);

/// The older 8139's driver on a card.
pub struct Older(pub Builder);

/// The RTL8169 driver on a card.
pub struct Gigabit(pub Builder);

/// The RTL8169 driver on a card of this revision.
pub fn gigabit(revision: Revision) -> Gigabit {
    // A user who asks an 8168B for 64-bit addresses knows that this one has them.
    Gigabit(Realtek::builder(revision).assume(Assumptions::EARLY_EXPRESS_HAS_64_BITS, true))
}

/// Memory for the RTL8139C+ driver.
pub fn cplus_memory(memory: &Allocator, size: Size) -> rtl8139cp::Memory {
    use rtl8139cp::Storage;
    match size {
        Size::Smallest => place!(memory, rtl8139cp::SmallStorage),
        Size::Usual => place!(memory, Storage),
        Size::Jumbo => place!(memory, rtl8139cp::JumboStorage),
        Size::TwoRings => place!(memory, Storage<64, 64, 98304, 1536, 8>),
        Size::Short => place!(memory, Storage<6, 6, 9216>),
        Size::Long => place!(memory, Storage<60, 60, 92160>),
    }
}

/// Memory for the older 8139's driver. Each size has another way of wrapping.
pub fn older_memory(memory: &Allocator, size: Size) -> older::Memory {
    use older::{LEAST_SPILL, Storage};
    match size {
        Size::Smallest => place!(memory, older::SmallStorage),
        Size::Usual | Size::TwoRings => place!(memory, Storage),
        Size::Jumbo => place!(memory, Storage<65536, 9216, LEAST_SPILL>),
        Size::Short => place!(memory, Storage<8192, 6400, LEAST_SPILL>),
        Size::Long => place!(memory, Storage<65536, 64000, LEAST_SPILL>),
    }
}

/// Memory for the RTL8169 driver.
pub fn gigabit_memory(memory: &Allocator, size: Size) -> rtl8169::Memory {
    use rtl8169::Storage;
    match size {
        Size::Smallest => place!(memory, rtl8169::SmallStorage),
        Size::Usual | Size::TwoRings => place!(memory, Storage),
        Size::Jumbo => place!(memory, Storage<64, 256, 262144, { buffer_size(9194) }>),
        Size::Short => place!(memory, Storage<25, 25, 25600>),
        Size::Long => place!(memory, Storage<250, 250, 256000>),
    }
}

fn shared_claims(speed: Speed) -> Claims {
    let mut claims = Claims::plain(speed);
    claims.pci = true;
    claims.senses_link = true;
    claims.negotiates = true;
    claims.forced_modes = &[
        (Speed::Mbps10, Duplex::Half),
        (Speed::Mbps10, Duplex::Full),
        (Speed::Mbps100, Duplex::Half),
        (Speed::Mbps100, Duplex::Full),
    ];
    claims.pause = true;
    claims.verifies_checksums = true;
    claims.large_send = true;
    claims.priority_ring = true;
    claims.loopback = true;
    claims
}

macro_rules! realtek_card {
    () => {
        type Card = Realtek;

        fn card(&self, address: [u8; 6], seed: u64) -> Realtek {
            self.0.clone().address(address).seed(seed).build()
        }

        fn inject(card: &mut Realtek, fault: Fault) {
            inject(card, fault);
        }

        fn is_running(card: &Realtek) -> bool {
            card.is_running()
        }
    };
}

fn inject(card: &mut Realtek, fault: Fault) {
    use Mishap::*;
    let faults = &mut card.faults;
    match fault {
        Fault::Cured => *faults = Faults::default(),
        Fault::Gone => faults.gone = true,
        Fault::Stuck("the chip to reset") => faults.reset_stuck = true,
        Fault::Stuck("the PHY to answer") => faults.phy_stuck = true,
        Fault::Stuck("the PHY to reset") => faults.phy_reset_stuck = true,
        Fault::Stuck("the tally") => faults.tally_stuck = true,
        Fault::Stuck(step) => panic!("the model cannot hold up {step}"),
        Fault::HungTransmitter => faults.transmitter_hung = true,
        Fault::WillNotStop => faults.will_not_stop = true,
        Fault::Garbage(word) => faults.receive_status.push_back(word),
        Fault::Underrun => faults.mishaps.push_back(Underrun),
        Fault::Mishap(n) => {
            match [Underrun, LateCollision, LinkFailure, ExcessCollisions].get(usize::from(n % 5)) {
                Some(&error) => faults.mishaps.push_back(error),
                None => faults.no_transmit_interrupts = true,
            }
        }
        Fault::BusError => faults.bus_error = true,
        Fault::Missed(frames) => card.count_missed(frames),
    }
}

impl Subject for CPlus {
    type Driver = rtl8139cp::Nic<Platform>;
    realtek_card!();

    fn claims(&self) -> Claims {
        let mut claims = shared_claims(Speed::Mbps100);
        (claims.max_mtu, claims.missed_bits) = (4096, 24);
        claims.reach = Reach::WideOnRequest;
        claims.awaited = &["the chip to reset"];
        claims.exceptions.blind_above = Some(8187);
        claims
    }

    fn start(
        &self,
        platform: Platform,
        memory: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<Self::Driver, Refusal> {
        Ok(rtl8139cp::Nic::new(platform, cplus_memory(memory, size), config)?)
    }
}

impl Subject for Older {
    type Driver = older::Nic<Platform>;
    realtek_card!();

    fn claims(&self) -> Claims {
        let mut claims = shared_claims(Speed::Mbps100);
        (claims.max_mtu, claims.missed_bits) = (1770, 24);
        (claims.verifies_checksums, claims.large_send, claims.priority_ring) =
            (false, false, false);
        claims.awaited = &["the chip to reset"];
        claims.exceptions.reads_per_frame = 2;
        claims.exceptions.register_slots = Some(4);
        claims.exceptions.byte_ring = true;
        claims.exceptions.loses_its_place = true;
        let has_no_timer = self.0.clone().build().revision() == Revision::Rtl8139A;
        claims.exceptions.longest_moderation_us = has_no_timer.then_some(0);
        claims.exceptions.blind_without_link = true;
        claims
    }

    fn start(
        &self,
        platform: Platform,
        memory: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<Self::Driver, Refusal> {
        Ok(older::Nic::new(platform, older_memory(memory, size), config)?)
    }
}

impl Subject for Gigabit {
    type Driver = rtl8169::Nic<Platform>;
    realtek_card!();

    fn claims(&self) -> Claims {
        use Revision::*;
        let chip = self.0.clone().build().revision();
        let errata = chip.errata();
        let mut claims =
            shared_claims(if chip.is_gigabit() { Speed::Mbps1000 } else { Speed::Mbps100 });
        // Where Linux and FreeBSD differ, the driver takes the lower limit.
        (claims.max_mtu, claims.reach) = match chip {
            Rtl8169S | Rtl8169Sb | Rtl8169Sc => (7146, Reach::Narrow),
            Rtl8168BEarly | Rtl8168B => (4074, Reach::WideOnRequest),
            Rtl8102E => (1500, Reach::WideOnRequest),
            _ => (chip.max_mtu(), Reach::Wide),
        };
        claims.large_send = !errata.contains(Errata::LARGE_SEND_HANGS);
        claims.awaited =
            &["the chip to reset", "the PHY to answer", "the PHY to reset", "the tally"];
        claims.exceptions.garbles_long_frames = errata.contains(Errata::GARBAGE_ABOVE_RMS);
        claims.exceptions.blind_above = (!chip.is_express()).then_some(16379);
        claims.exceptions.longest_moderation_us = chip.is_express().then_some(65);
        claims.exceptions.loses_doorbells = errata.contains(Errata::LOST_DOORBELL);
        claims.exceptions.restarts_after_overflow = errata.contains(Errata::OVERFLOW_NEEDS_RESET);
        claims
    }

    fn start(
        &self,
        platform: Platform,
        memory: &Allocator,
        size: Size,
        config: Config,
    ) -> Result<Self::Driver, Refusal> {
        Ok(rtl8169::Nic::new(platform, gigabit_memory(memory, size), config)?)
    }
}
