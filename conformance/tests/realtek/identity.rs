//! Telling chips apart, refusing those that must be left alone, and finding the station address.

use barewire_common::platform::{PciConfig, PciId};
use barewire_common::{Config, Driver, Error, MacAddress};
use barewire_conformance::chips::realtek::{
    CPlus, Gigabit, cplus_memory, gigabit_memory, older_memory,
};
use barewire_conformance::frames::{OURS, inbound, outbound};
use barewire_conformance::network::Tcp;
use barewire_conformance::packets::End;
use barewire_conformance::{Bench, Chip, Network, Size, Window};
use barewire_models::Width;
use barewire_models::host::{HostPci, Options};
use barewire_models::pci::FirmwareState;
use barewire_models::realtek::Revision::*;
use barewire_models::realtek::{Eeprom, Errata, Realtek, Revision};
use rtl8169::Revision as Known;

use crate::cards::{card, chip, chip_of, every_chip, rtl8169};

/// The nearest model, reporting another XID.
pub(crate) fn posing(model: Revision, xid: u16) -> Chip {
    let own_errata = Errata::ADDRESS_ALSO_IN_ERI | Errata::LARGE_SEND_HANGS;
    chip_of(Realtek::builder(model).xid(xid).without_errata(own_errata))
}

#[track_caller]
pub(crate) fn refused_untouched(bench: &Bench) -> Error {
    let refusal = bench.refusal();
    assert!(refusal.memory_returned);
    let counts = bench.take_counts();
    assert_eq!((counts.register_writes, counts.maps), (0, 0));
    refusal.error
}

#[track_caller]
pub(crate) fn assert_moves_a_frame(bench: &Bench, nic: &mut impl Driver) {
    bench.wait_for_link().unwrap();
    bench.deliver(inbound(0, 100));
    assert_eq!(nic.receiver().receive().unwrap().consume(|it| it.to_vec()), inbound(0, 100));
    nic.transmitter().reserve(100).unwrap().send(|it| it.copy_from_slice(&outbound(0, 100)));
    bench.settle();
    assert_eq!(bench.take_frames()[0].bytes, outbound(0, 100));
}

#[test]
fn every_known_xid_is_named_and_moves_tcp_on_the_nearest_model() {
    let chips = [
        (0x000, Rtl8169S, Known::Rtl8169),
        (0x008, Rtl8169S, Known::Rtl8169S),
        (0x040, Rtl8169S, Known::Rtl8110S),
        (0x100, Rtl8169Sb, Known::Rtl8169Sb),
        (0x7cc, Rtl8169Sb, Known::Rtl8169Sb),
        (0x180, Rtl8169Sc, Known::Rtl8169ScD),
        (0x980, Rtl8169Sc, Known::Rtl8169ScE),
        (0x300, Rtl8168BEarly, Known::Rtl8168BEarly),
        (0x380, Rtl8168B, Known::Rtl8168B),
        (0x308, Rtl8168B, Known::Rtl8100E),
        (0x340, Rtl8168B, Known::Rtl8101E),
        (0x240, Rtl8168B, Known::Rtl8401),
        (0x248, Rtl8102E, Known::Rtl8102E),
        (0x34a, Rtl8102E, Known::Rtl8102E),
        (0x409, Rtl8102E, Known::Rtl8105E),
        (0x449, Rtl8102E, Known::Rtl8106E),
        (0x3c4, Rtl8168C, Known::Rtl8168C),
        (0x3c9, Rtl8168C, Known::Rtl8168Cp),
        (0x281, Rtl8168D, Known::Rtl8168D),
        (0x2c1, Rtl8168E, Known::Rtl8168E),
        (0x2c8, Rtl8168EVl, Known::Rtl8168EVl),
        (0x440, Rtl8168EVl, Known::Rtl8402),
        (0x480, Rtl8168EVl, Known::Rtl8168FEarly),
        (0x481, Rtl8168EVl, Known::Rtl8168F),
        (0x488, Rtl8168EVl, Known::Rtl8411),
        (0x4c0, Rtl8168G, Known::Rtl8168G),
        (0x509, Rtl8168G, Known::Rtl8168Gu),
        (0x5c8, Rtl8168G, Known::Rtl8411B),
        (0x541, Rtl8168H, Known::Rtl8168H),
        (0x6c0, Rtl8168H, Known::Rtl8168H),
    ];
    for (xid, model, expected) in chips {
        let mut rig = posing(model, xid).rig();
        assert_eq!((rtl8169(&mut rig).revision(), rig.nic.chip()), (expected, expected.name()));
        let mut net = Network::new(rig);
        let connection = net.connect(Tcp::PLAIN);
        for from in [End::Peer, End::Ours] {
            net.transfer(connection, from, 20_000);
        }
    }
}

/// Configuration space with the device id of a 10/100 card.
struct FastEthernetCard(HostPci);

impl PciConfig for FastEthernetCard {
    fn read(&mut self, offset: u16) -> u32 {
        if offset == 0 { 0x8136_10ec } else { self.0.read(offset) }
    }

    fn write(&mut self, offset: u16, value: u32) {
        self.0.write(offset, value);
    }
}

#[test]
fn the_pci_id_tells_a_10_100_chip_from_the_gigabit_one_with_its_xid() {
    for (xid, expected) in [(0x509, Known::Rtl8106Eus), (0x541, Known::Rtl8107E)] {
        let bench = posing(Rtl8168H, xid).setup().bench();
        let (registers, dma, delay, pci) = bench.platform();
        let memory = gigabit_memory(&bench.memory, Size::Smallest);
        let platform = (registers, dma, delay, FastEthernetCard(pci));
        let mut nic = rtl8169::Nic::new(platform, memory, Config::new()).unwrap();
        assert_eq!((nic.revision(), expected.max_mtu()), (expected, 1500));
        assert_moves_a_frame(&bench, &mut nic);
    }
}

#[test]
fn chips_that_must_be_left_alone_are_refused_by_name() {
    let refused = [
        (0x28a, "RTL8168DP"),
        (0x28b, "RTL8168DP"),
        (0x502, "RTL8168EP"),
        (0x54a, "RTL8168FP"),
        (0x54b, "RTL8117"),
        (0x641, "RTL8125"),
        (0x649, "RTL8126"),
        (0x748, "RTL8139C+"),
    ];
    for (xid, name) in refused {
        let bench = posing(Rtl8168H, xid).setup().size(Size::Smallest).bench();
        let error = refused_untouched(&bench);
        assert!(matches!(error, Error::RefusedChip(text) if text.contains(name)), "{error}");
        let memory = gigabit_memory(&bench.memory, Size::Smallest);
        let insisted = rtl8169::Nic::new_treating_unknown_as(
            bench.platform(),
            memory,
            Config::new(),
            Known::Rtl8168H,
        );
        assert_eq!(insisted.unwrap_err().error, error);
    }
    for xid in [0x740, 0x744] {
        let error = refused_untouched(&posing(Rtl8139CPlus, xid).setup().bench());
        assert!(error.to_string().contains("no descriptor mode"), "{error}");
    }
}

#[test]
fn an_unknown_chip_is_refused_unless_the_user_names_its_like() {
    let bench = posing(Rtl8139CPlus, 0x103).setup().bench();
    assert_eq!(refused_untouched(&bench), Error::UnknownChip(0x103));
    for (xid, assumed, expected) in
        [(0x6cf, Known::Rtl8168H, Known::Rtl8168H), (0x4c0, Known::Rtl8169S, Known::Rtl8168G)]
    {
        let bench = posing(Rtl8168H, xid).setup().bench();
        if assumed == expected {
            assert_eq!(refused_untouched(&bench), Error::UnknownChip(xid.into()));
        }
        let memory = gigabit_memory(&bench.memory, Size::Smallest);
        let mut nic =
            rtl8169::Nic::new_treating_unknown_as(bench.platform(), memory, Config::new(), assumed)
                .unwrap();
        assert_eq!(nic.revision(), expected);
        assert_moves_a_frame(&bench, &mut nic);
    }
}

#[test]
fn each_driver_refuses_the_others_card() {
    let cplus_on_8168 = Chip::new(CPlus(Realtek::builder(Rtl8168H))).setup().bench();
    assert_eq!(refused_untouched(&cplus_on_8168), Error::WrongCard(PciId::new(0x10ec, 0x8168)));
    let gigabit_on_8139 = Chip::new(Gigabit(Realtek::builder(Rtl8139CPlus))).setup().bench();
    assert_eq!(refused_untouched(&gigabit_on_8139), Error::WrongCard(PciId::new(0x10ec, 0x8139)));
}

/// Starts the card's driver on `window`, and moves a frame.
fn start_on(bench: &Bench, window: Window) -> Result<(), Error> {
    let (_, dma, delay, pci) = bench.platform();
    let (platform, config) = ((window, dma, delay, pci), Config::new());
    let (memory, size) = (&bench.memory, Size::Smallest);
    macro_rules! start {
        ($nic:ty, $memory:ident) => {
            <$nic>::new(platform, $memory(memory, size), config)
                .map(|mut nic| assert_moves_a_frame(bench, &mut nic))
                .map_err(|failure| failure.error)
        };
    }
    match card(bench, |card| card.revision()) {
        Rtl8139CPlus => start!(rtl8139cp::Nic<_>, cplus_memory),
        revision if revision.has_descriptors() => start!(rtl8169::Nic<_>, gigabit_memory),
        _ => start!(rtl8139cp::older::Nic<_>, older_memory),
    }
}

#[test]
fn the_least_window_is_enough_and_a_byte_less_is_refused_untouched() {
    for (revision, least) in
        [(Rtl8139A, 128), (Rtl8139D, 128), (Rtl8139CPlus, 256), (Rtl8169S, 256), (Rtl8168H, 256)]
    {
        let bench = chip(revision).setup().bench();
        let start = |size| start_on(&bench, Window::new(bench.registers(), size));
        assert_eq!(start(least - 1), Err(Error::WindowTooSmall(least)), "{revision}");
        assert_eq!(bench.take_counts().register_writes, 0, "{revision}");
        assert_eq!(start(least), Ok(()), "{revision}");
    }
}

#[test]
fn a_fibre_port_is_refused_on_the_pci_chips_which_alone_can_have_one() {
    const PHY_STATUS: usize = 0x6c;
    let refused = Err(Error::Unsupported("driving a fibre port"));
    for (revision, expected) in [(Rtl8169S, refused), (Rtl8169Sc, refused), (Rtl8168H, Ok(()))] {
        let bench = chip(revision).setup().bench();
        let window = Window::new(bench.registers(), 256).forcing(PHY_STATUS, 0x80);
        assert_eq!(start_on(&bench, window), expected, "{revision}");
        assert!(!bench.is_running() && bench.mapped().is_empty(), "{revision}");
    }
}

#[test]
fn the_drivers_work_without_configuration_space() {
    for (revision, chip) in every_chip() {
        let bench = chip.setup().options(Options::new().firmware(FirmwareState::Ready)).bench();
        let (registers, dma, delay, _) = bench.platform();
        let platform = (registers, dma, delay);
        if revision == Rtl8139CPlus {
            let memory = cplus_memory(&bench.memory, Size::Smallest);
            assert_moves_a_frame(
                &bench,
                &mut rtl8139cp::Nic::new(platform, memory, Config::new()).unwrap(),
            );
        } else {
            let memory = gigabit_memory(&bench.memory, Size::Smallest);
            let mut nic = rtl8169::Nic::new(platform, memory, Config::new()).unwrap();
            assert_moves_a_frame(&bench, &mut nic);
            let needs_its_receiver = matches!(revision, Rtl8168BEarly | Rtl8168B);
            assert_eq!(nic.wake_on_lan().is_err(), needs_its_receiver, "{revision}");
        }
        assert!(!bench.is_running(), "{revision}");
        assert_eq!(bench.take_counts().config_accesses, 0);
    }
}

/// The address that a driver finds after an earlier one has changed the registers.
fn address_found(chip: &Chip, prepare: impl FnOnce(&mut Realtek)) -> Result<MacAddress, Error> {
    let bench = chip.setup().size(Size::Smallest).bench();
    card(&bench, |card| {
        card.preset(0, Width::Dword, 0x0403_0206);
        card.preset(4, Width::Dword, 0x0605);
        prepare(card);
    });
    bench.start().map(|mut nic| nic.mac_address()).map_err(|refusal| refusal.error)
}

const IN_REGISTERS: MacAddress = MacAddress([6, 2, 3, 4, 5, 6]);

#[test]
fn the_8139_takes_its_address_from_either_size_of_eeprom() {
    for eeprom in [Eeprom::C46, Eeprom::C56] {
        let chip = chip_of(Realtek::builder(Rtl8139CPlus).eeprom(eeprom));
        assert_eq!(address_found(&chip, |_| {}), Ok(MacAddress(OURS)));
        assert_eq!(address_found(&chip, |card| card.eeprom_words().fill(0xffff)), Ok(IN_REGISTERS));
        assert_eq!(address_found(&chip, |card| card.eeprom_words()[7] |= 1), Ok(IN_REGISTERS));
    }
}

#[test]
fn the_8139_without_an_eeprom_takes_its_address_from_the_registers() {
    let chip = chip_of(Realtek::builder(Rtl8139CPlus).eeprom(Eeprom::None));
    assert_eq!(address_found(&chip, |_| {}), Ok(IN_REGISTERS));
}

#[test]
fn gigabit_chips_never_read_an_eeprom() {
    for eeprom in [Eeprom::None, Eeprom::C46] {
        let chip = chip_of(Realtek::builder(Rtl8169Sc).eeprom(eeprom));
        assert_eq!(address_found(&chip, |_| {}), Ok(IN_REGISTERS));
    }
}

#[test]
fn a_card_without_a_usable_address_is_refused() {
    let found = address_found(&chip(Rtl8168H), |card| card.preset(0, Width::Dword, 0x0403_0207));
    assert_eq!(found, Err(Error::BadStationAddress(MacAddress([7, 2, 3, 4, 5, 6]))));
}

#[test]
fn storage_has_the_sizes_that_the_chips_pages_give() {
    macro_rules! kib {
        ($($storage:ty),*) => {
            [$((<$storage>::DESCRIPTOR_BYTES + <$storage>::BUFFER_BYTES + 512) / 1024),*]
        };
    }
    let sizes = kib![
        rtl8139cp::Storage,
        rtl8139cp::JumboStorage,
        rtl8139cp::SmallStorage,
        rtl8169::Storage,
        rtl8169::JumboStorage,
        rtl8169::SmallStorage
    ];
    assert_eq!(sizes, [195, 363, 11, 661, 3409, 11]);
}
