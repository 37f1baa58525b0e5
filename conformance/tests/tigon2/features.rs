//! Loading, tuning, batching and statistics.

use std::time::Duration;

use barewire_common::platform::{PciConfig, Registers};
use barewire_common::{Config, Driver, MacAddress};
use barewire_conformance::Size;
use barewire_conformance::chips::tigon::{Tigon, driver, model};
use barewire_conformance::frames::{OURS, inbound, outbound};
use barewire_models::host::Access;
use embedded_hal::i2c::{ErrorKind, I2c, NoAcknowledgeSource};
use tigon2::{Burst, Coalescing, Firmware, JumboStorage, Statistic, Storage};

use crate::files::{linux, openbsd, words};

#[test]
fn both_forms_load_word_for_word_over_zeros() {
    // Neither starts nor ends where the window does.
    let (image, more) = (words(1, 1500), words(9000, 700));
    let sections = [(0x4404, &image[..]), (0x7_f510, &more[..]), (0x9000, &more[..3])];
    for file in [linux([12, 4, 0], 0x4410, 0x4404, &image), openbsd(0x4410, sections)] {
        let mut subject = Tigon::fibre();
        subject.firmware = file.leak();
        let mut expected = vec![0; 0x7_c000 / 4];
        for (address, word) in Firmware::parse(subject.firmware).unwrap().words() {
            expected[(address as usize - 0x4000) / 4] = word;
        }
        let mut rig = subject.chip().rig();
        assert!(model(&rig, |card| card.sram(0x4000..0x8_0000)) == expected);
        assert_eq!(model(&rig, |card| card.entry_point()), Some(0x4410));
        assert_eq!(driver(&mut rig).advice().unwrap().warning, None);
    }
}

#[test]
fn a_driver_with_the_placeholder_says_so() {
    let advice = driver(&mut Tigon::fibre().chip().rig()).advice().unwrap();
    assert!(advice.warning.unwrap().contains("placeholder"));
}

#[test]
fn the_eeprom_is_an_i2c_device() {
    let mut rig = Tigon::fibre().chip().rig();
    let (mut eeprom, mut bytes) = (driver(&mut rig).eeprom().unwrap(), [0xff; 8]);
    eeprom.write_read(0x50, &[0, 0x8c], &mut bytes).unwrap();
    assert_eq!(bytes[..], [&[0, 0][..], &OURS].concat());
    let absent = Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address));
    assert_eq!(eeprom.read(0x51, &mut bytes), absent);
    rig.nic.restart().unwrap();
    rig.await_link();
    rig.assert_traffic_flows(2);
}

#[test]
fn the_settings_of_1999_reach_the_card() {
    let chip = Tigon::fibre().tuned(|tuning| {
        tuning
            .with_read_burst(Burst::Bytes1024)
            .with_write_burst(Burst::Bytes32)
            .with_minimum_dma(255)
            .with_write_and_invalidate(true)
            .with_cache_line(Some(32))
            .with_latency_timer(Some(32))
            .with_rx_coalescing(Some(Coalescing::new(64, 170)))
            .with_tx_coalescing(Some(Coalescing::new(32, 2000)))
            .with_one_dma(true)
            .with_send_pause(false)
    });
    let mut rig = chip.chip().rig_with(Config::new().with_checksum_offload(false));
    let read = |offset| rig.registers().read32(offset);
    assert_eq!([read(0x5c) & !0x18_0000, read(0x618)], [0x7602_ff7c, 0x4000_025c]);
    assert_eq!([0x630, 0x640, 0x634, 0x63c, 0x624].map(read), [170, 64, 2000, 32, 21]);
    assert_eq!([rig.pci().read(0x04) & 0x16, rig.pci().read(0x0c) & 0xffff], [0x16, 0x2008]);
    rig.assert_traffic_flows(3);
}

#[test]
fn by_default_bursts_are_unlimited_and_nothing_is_invalidated() {
    let bench = Tigon::fibre().chip().setup().bench();
    bench.pci().write(0x04, 0x16);
    let rig = bench.rig();
    assert_eq!(rig.registers().read32(0x5c) & !0x18_0000, 0x7602_0000);
    assert_eq!(rig.pci().read(0x04) & 0x10, 0);
    assert!(rig.pci().read(0x0c) >> 8 & 0xff >= 64);
}

#[test]
fn a_polling_user_sees_a_lone_frame_within_the_coalescing_period() {
    let mut rig = Tigon::fibre().chip().rig();
    let choices = [Some(Coalescing::new(16, 50)), Some(Coalescing::new(1, 0)), None];
    for (period, receive) in [50, 0, 0].into_iter().zip(choices) {
        driver(&mut rig).set_coalescing(receive, receive).unwrap();
        for n in 0..60 {
            rig.advance(Duration::from_micros(1001));
            rig.send(inbound(n, 60));
            rig.advance(Duration::from_micros(period + 4));
            assert!(rig.nic.take().is_some(), "frame {n} with a period of {period}");
        }
    }
}

#[test]
fn coalescing_follows_the_load_with_few_writes_and_no_reads_unless_the_user_has_set_it() {
    for (chosen, batches, writes) in
        [(None, [1, 16, 1], 2), (Some(Coalescing::new(64, 170)), [64; 3], 0)]
    {
        let mut rig = Tigon::fibre().tuned(|it| it.with_rx_coalescing(chosen)).chip().rig();
        let (mut seen, mut accesses) = (Vec::new(), Vec::new());
        for frames in [0, 200, 0] {
            (0..frames).for_each(|n| rig.send(inbound(n, 1514)));
            accesses.extend(rig.bench.trace(|| {
                for _ in 0..400 {
                    rig.bench.advance(Duration::from_micros(5));
                    rig.nic.stack_take(rig.bench.instant(), None);
                }
            }));
            seen.push(rig.registers().read32(0x640));
            // The next stretch is quiet from its start.
            rig.received();
        }
        let is_setting = |it: &&Access| matches!(it, Access::RegisterWrite(0x630..=0x640, _));
        assert_eq!((&seen[..], accesses.iter().filter(is_setting).count()), (&batches[..], writes));
        assert!(!accesses.iter().any(|it| matches!(it, Access::RegisterRead(_))));
    }
}

#[test]
fn buffers_go_back_in_batches_and_no_register_is_read() {
    let mut rig = Tigon::fibre().chip().rig();
    rig.take_counts();
    (0..1280).for_each(|n| assert!(rig.hears(&inbound(n, 60))));
    let counts = rig.take_counts();
    assert_eq!((counts.register_reads, counts.register_writes), (0, 40));
}

#[test]
fn statistics_are_the_cards_words_by_name() {
    let mut rig = Tigon::fibre().chip().setup().size(Size::Smallest).rig();
    rig.nic.set_mac_address(MacAddress([2, 1, 2, 3, 4, 5])).unwrap();
    rig.nic.send(&outbound(0, 96)).unwrap();
    rig.deliver(inbound(0, 60));
    let statistics = driver(&mut rig).refresh_statistics().unwrap().clone();
    assert_eq!(statistics.address(), MacAddress([2, 1, 2, 3, 4, 5]));
    assert!(statistics.description().starts_with(b"Tigon 2 model\0"));
    for wanted in [
        ("ifType", 6),
        ("ifMtu", 1518),
        ("ifHighSpeed", 1000),
        ("ifHCOutOctets", 100),
        ("ifHCOutUcastPkts", 1),
        ("nicCmdsSetMACAddr", 1),
        ("nicEventsNICFirmwareOperational", 1),
        ("nicRecvBDs", 4),
        ("nicMacRxDropUla", 1),
    ] {
        assert!(statistics.iter().any(|it| it == wanted), "{wanted:?} in {statistics:?}");
    }
    // With the address, the description, a pad, the histogram, the profile and 8 second words.
    assert_eq!(Statistic::ALL.len() + 2 + 8 + 1 + 15 + 32 + 8, 181);

    rig.nic.restart().unwrap();
    let later = driver(&mut rig).refresh_statistics().unwrap();
    assert_eq!(later.since(&statistics, Statistic::EventsNICFirmwareOperational), 1);
}

#[test]
fn storage_has_the_documented_sizes() {
    macro_rules! kib {
        ($($storage:ty),*) => {
            [$((<$storage>::DESCRIPTOR_BYTES + <$storage>::BUFFER_BYTES).div_ceil(1024)),*]
        };
    }
    type Smallest = Storage<2, 128, 1536>;
    type SmallestJumbo = Storage<2, 128, 9088, 1>;
    type WithMini = Storage<256, 256, 262_144, 0, 256>;
    assert_eq!(
        kib!(Smallest, tigon2::SmallStorage, SmallestJumbo, Storage, JumboStorage, WithMini),
        [59, 63, 83, 696, 1272, 792]
    );
    assert!(size_of::<Storage>() < 697 * 1024);
    let driver = size_of::<tigon2::Nic<(tigon2::Mmio, tigon2::Coherent, tigon2::SpinDelay)>>();
    assert!(driver < 9 * 1024, "the driver itself takes {driver} bytes");
}

#[test]
fn the_least_storage_carries_full_frames_both_ways() {
    let mut subject = Tigon::fibre();
    subject.least = true;
    let setup = || subject.clone().chip().setup();
    for (setup, len) in [(setup().size(Size::Smallest), 1514), (setup().jumbo(), 9014)] {
        let mut rig = setup.rig();
        let frames = |make: fn(usize, usize) -> Vec<u8>| {
            Vec::from_iter((0..20).map(|n| make(n, [len, len, 60][n % 3])))
        };
        frames(inbound).into_iter().for_each(|frame| rig.send(frame));
        frames(outbound).iter().for_each(|frame| rig.send_when_room(frame));
        assert!(rig.received() == frames(inbound) && rig.sent() == frames(outbound));
    }
}
