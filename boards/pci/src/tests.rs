//! Against a model of configuration space, for what QEMU's card cannot show.

use std::cell::RefCell;
use std::collections::BTreeMap;

use barewire_common::platform::DelayNs;
use barewire_models::Width::Dword;
use barewire_models::internals::{Bar, ConfigSpace};

use crate::{Card, ConfigRegionAccess, PciAddress, Window, network_cards};

const COMMAND: u16 = 0x04;
const MEMORY_AND_MASTER: u32 = 0b110;
const BAR_2: u16 = 0x18;
const POWER_CONTROL: u16 = 0x44;
const EXPRESS: u16 = 0x70;
const LINK_CONTROL: u16 = 0x80;
const MSI: u16 = 0xa0;
const MSI_ENABLED: u32 = 1 << 16;
const MSI_X: u16 = 0xb0;
const MSI_X_ENABLED: u32 = 1 << 31;

/// A function of the models' crate, with plain words laid over some of its registers.
struct Function {
    space: ConfigSpace,
    words: BTreeMap<u16, u32>,
}

#[derive(Default)]
struct Buses {
    functions: RefCell<BTreeMap<PciAddress, Function>>,
    /// The buses whose function had its Link Control written, in order.
    link_writes: RefCell<Vec<u8>>,
}

impl ConfigRegionAccess for Buses {
    unsafe fn read(&self, address: PciAddress, offset: u16) -> u32 {
        let functions = self.functions.borrow();
        let Some(Function { space, words }) = functions.get(&address) else { return u32::MAX };
        words.get(&offset).copied().unwrap_or_else(|| space.read(offset.into(), Dword))
    }

    unsafe fn write(&self, address: PciAddress, offset: u16, value: u32) {
        let mut functions = self.functions.borrow_mut();
        let Function { space, words } = functions.get_mut(&address).unwrap();
        let sizes_a_bar = offset == BAR_2 && value == u32::MAX;
        assert!(!(sizes_a_bar && space.decodes(2)), "a BAR moved while it answered");
        self.link_writes.borrow_mut().extend((offset == LINK_CONTROL).then_some(address.bus()));
        match words.get_mut(&offset) {
            // The header type is read-only.
            Some(_) if offset == 0x0c => {}
            Some(word) => *word = value,
            None => _ = space.write(offset.into(), Dword, value),
        }
    }
}

impl Buses {
    fn add(&self, bus: u8, function: u8, space: ConfigSpace, words: &[(u16, u32)]) -> PciAddress {
        let (address, words) = (PciAddress::new(0, bus, 0, function), words.iter().copied());
        self.functions.borrow_mut().insert(address, Function { space, words: words.collect() });
        address
    }

    /// A PCI Express port that is shut, and saves power.
    fn add_bridge(&self, bus: u8, secondary: u8) -> PciAddress {
        let buses = u32::from_le_bytes([bus, secondary, 0xff, 0]);
        let words = [(0x08, 0x0604_0000), (0x0c, 0x0001_0000), (0x18, buses)];
        let bridge = self.add(bus, 0, ConfigSpace::new(0x8086, 0x1234, 0).with_express(), &words);
        self.set(bridge, LINK_CONTROL, 0b11);
        bridge
    }

    /// An 8168 as a driver that has gone may leave it: mastering, with MSI and MSI-X on.
    fn add_8168(&self, bus: u8) -> PciAddress {
        let space = ConfigSpace::new(0x10ec, 0x8168, 0).with_bar(2, Bar::Memory64(4096));
        let words = [
            (EXPRESS, 0x0001_0010 | u32::from(MSI) << 8),
            (MSI, 0x0080_0005 | MSI_ENABLED | u32::from(MSI_X) << 8),
            (MSI + 4, 0xdead_0000),
            (MSI + 8, 0xdead),
            (MSI + 12, 0xdead),
            (MSI_X, 0x0003_0011 | MSI_X_ENABLED),
        ];
        let card = self.add(bus, 0, space.with_express(), &words);
        self.set(card, COMMAND, MEMORY_AND_MASTER);
        card
    }

    fn get(&self, address: PciAddress, offset: u16) -> u32 {
        // SAFETY: it is a model.
        unsafe { self.read(address, offset) }
    }

    fn set(&self, address: PciAddress, offset: u16, value: u32) {
        // SAFETY: it is a model.
        unsafe { self.write(address, offset, value) }
    }

    fn card(&self) -> Card<&Self> {
        network_cards(self, 0..=u8::MAX)[0]
    }
}

#[derive(Default)]
struct Waited(u64);

impl DelayNs for Waited {
    fn delay_ns(&mut self, ns: u32) {
        self.0 += u64::from(ns);
    }
}

#[test]
fn cards_are_found_in_later_functions_and_under_other_host_bridges() {
    let buses = Buses::default();
    let several = [(0x08, 0x0700_0000), (0x0c, 0x0080_0000)];
    buses.add(0, 0, ConfigSpace::new(0x10ec, 0x816a, 0), &several);
    buses.add(0, 5, ConfigSpace::new(0x10ec, 0x8168, 0), &[]);
    // A card with one function may answer for all eight.
    (0..8).for_each(|function| _ = buses.add(0x80, function, ConfigSpace::new(0x8086, 1, 0), &[]));
    assert_eq!(
        network_cards(&buses, 0..=u8::MAX).to_string(),
        "the network cards are 10ec:8168 at 00:00.5, 8086:0001 at 80:00.0"
    );
}

#[test]
fn bridges_are_opened_and_give_up_aspm_after_the_card() {
    let buses = Buses::default();
    let (upper, lower, card) = (buses.add_bridge(0, 2), buses.add_bridge(2, 7), buses.add_8168(7));
    buses.set(card, LINK_CONTROL, 0x103);
    buses.link_writes.take();

    buses.card().take_over(&mut Waited::default());
    assert_eq!(buses.link_writes.take(), [7, 2, 0]);
    assert_eq!([upper, lower, card].map(|at| buses.get(at, LINK_CONTROL) & 0x103), [0; 3]);
    for bridge in [upper, lower] {
        assert_eq!(buses.get(bridge, COMMAND) & MEMORY_AND_MASTER, MEMORY_AND_MASTER);
    }
}

#[test]
fn a_card_in_d3_wakes_with_its_bar_above_4_gib() {
    let buses = Buses::default();
    // Conventional PCI forgets its BARs on the way out of D3.
    let space = ConfigSpace::new(0x10ec, 0x8169, 0).with_bar(2, Bar::Memory64(4096));
    let card = buses.add(0, 0, space.with_bar(0, Bar::Io(256)), &[]);
    assert_eq!(buses.card().window(), None);
    for (offset, value) in [(BAR_2, 0x8000_1000), (BAR_2 + 4, 0x38), (POWER_CONTROL, 3)] {
        buses.set(card, offset, value);
    }

    let mut waited = Waited::default();
    buses.card().take_over(&mut waited);
    assert_eq!(buses.card().window(), Some(Window { address: 0x38_8000_1000, size: 4096 }));
    assert!(buses.functions.borrow()[&card].space.decodes(2));
    assert_eq!(waited.0, 10_000_000);
}

#[test]
fn another_drivers_dma_and_messages_end_and_ours_begin() {
    let buses = Buses::default();
    let card = buses.add_8168(0);
    buses.card().take_over(&mut Waited::default());
    assert!(!buses.functions.borrow()[&card].space.masters_bus());
    assert_eq!(buses.get(card, MSI) & MSI_ENABLED, 0);
    assert_eq!(buses.get(card, MSI_X) & MSI_X_ENABLED, 0);

    assert!(buses.card().enable_msi(0xfee0_1000, 0xf1));
    assert_eq!([4, 8, 12].map(|field| buses.get(card, MSI + field)), [0xfee0_1000, 0, 0xf1]);
    assert_eq!(buses.get(card, MSI) >> 16, 0x81);
}

#[test]
fn a_capability_list_that_loops_has_no_msi() {
    let buses = Buses::default();
    buses.add(0, 0, ConfigSpace::new(0x10ec, 0x8168, 0), &[(0x40, 0x0003_4001)]);
    buses.card().take_over(&mut Waited::default());
    assert!(!buses.card().enable_msi(0xfee0_0000, 0xf1));
}

#[test]
fn the_early_realtek_chips_keep_to_their_pin() {
    let on_pin = rtl8169::Revision::ALL.iter().filter(|revision| !revision.is_safe_with_msi());
    assert_eq!(
        format!("{:?}", on_pin.collect::<Vec<_>>()),
        "[Rtl8169, Rtl8169S, Rtl8110S, Rtl8169Sb, Rtl8169ScD, Rtl8169ScE, Rtl8168BEarly, Rtl8168B, \
         Rtl8100E, Rtl8101E, Rtl8401, Rtl8102E]"
    );
}
