//! Both parsers, on good files, on the wrong files that people come with, and on noise.

mod files;

use files::{linux, openbsd, words};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tigon2::FirmwareError::{self, *};
use tigon2::{Error, Firmware, Form};

const SHIPPED: [u8; 3] = [12, 4, 11];
const OTHER: [u8; 3] = [12, 3, 0];

/// As long as Linux's own file.
fn shipped() -> Vec<u8> {
    linux(SHIPPED, 0x4000, 0x4000, &words(1, 77_440 / 4))
}

fn three_sections() -> Vec<u8> {
    openbsd(0x4000, [(0x4000, &words(1, 40)), (0x5000, &words(2, 9)), (0x6000, &words(3, 5))])
}

fn with_word(mut file: Vec<u8>, index: usize, word: u32) -> Vec<u8> {
    file[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
    file
}

#[track_caller]
fn refusal(file: &[u8]) -> FirmwareError {
    Firmware::parse(file).unwrap_err()
}

#[test]
fn a_file_like_linuxs_is_described() {
    let file = shipped();
    let firmware = Firmware::parse(&file).unwrap();
    assert_eq!((firmware.form(), firmware.version()), (Form::Linux, SHIPPED));
    assert_eq!(firmware.words().last().unwrap().0, 0x4000 + 77_436);
    assert_eq!(firmware.to_string(), "12.4.11, in Linux's form");
}

#[test]
fn the_placeholder_says_what_it_is() {
    let firmware = Firmware::parse(Firmware::PLACEHOLDER).unwrap();
    assert!(firmware.is_placeholder() && firmware.to_string().contains("placeholder"));
}

#[test]
fn missing_and_empty_files_are_told_apart() {
    assert_eq!(Firmware::require(None).unwrap_err(), Missing);
    assert_eq!(Firmware::require(Some(&[])).unwrap_err(), Empty);
    assert_eq!(Error::from(Empty).to_string(), "the firmware is empty");
}

#[test]
fn a_file_cut_short_anywhere_says_so() {
    let (flat, sectioned) = (shipped(), three_sections());
    let cuts = (1..200).chain([4096, 65_536, 77_448, 77_451]).map(|len| &flat[..len]);
    for file in cuts.chain((1..sectioned.len()).map(|len| &sectioned[..len])) {
        let error = refusal(file);
        assert!(
            matches!(error, CutShort { len, needed } if len == file.len() && needed > len),
            "{error} at {}",
            file.len()
        );
    }
}

#[test]
fn a_compressed_file_names_its_compressor() {
    for (start, name) in [
        (&b"\x1f\x8b\x08\x00"[..], "gzip"),
        (b"\xfd7zXZ\x00", "xz"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
        (b"BZh91AY&SY", "bzip2"),
        (b"\x04\x22\x4d\x18", "lz4"),
        (b"PK\x03\x04", "zip"),
    ] {
        assert_eq!(refusal(start), Compressed(name));
    }
}

#[test]
fn hex_text_is_recognised_however_it_was_saved() {
    let header = format!("/* Generated */\nint text[] = {{\n{}", "0x10000003, 0xd,\n".repeat(50));
    for text in [":100000000C040B0000004000000040000000000055\n", "0c 04 0b 00\n", &header] {
        let wide = |unit: fn(u16) -> [u8; 2]| {
            [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(unit).collect::<Vec<_>>()
        };
        for file in [
            text.into(),
            text.replace('\n', "\r\n").into(),
            format!("\u{feff}{text}").into(),
            wide(u16::to_le_bytes),
            wide(u16::to_be_bytes),
        ] {
            assert_eq!(refusal(&file), HexText, "{file:?}");
        }
    }
}

#[test]
fn other_files_are_neither_form() {
    for file in [&b"<!doctype html><title>Not found</title>"[..], b"\x7fELF\x01\x02", &[0; 64]] {
        assert_eq!(refusal(file), Unrecognised);
    }
    assert_eq!(refusal(&linux([11, 3, 14], 0x4000, 0x4000, &[1])), Version(11));
}

#[test]
fn firmware_for_the_tigon_1_is_refused_by_its_length_or_its_sources() {
    assert_eq!(refusal(&shipped()[..73_116]), Tigon1);
    let path = |text: &[u8; 20]| {
        Vec::from_iter(text.as_chunks().0.iter().map(|&it| u32::from_be_bytes(it)))
    };
    let file = |text| openbsd(0x4000, [(0x4000, &[1]), (0x5000, &path(text)), (0x6000, &[])]);
    assert_eq!(refusal(&file(b"./nic/fw/common/x.c\0")), Tigon1);
    assert!(Firmware::parse(&file(b"./nic/fw2/common/x.c")).is_ok());
}

#[test]
fn firmware_aimed_outside_sram_is_refused() {
    for (load, count) in [(0, 4), (0x3ffc, 4), (0x7_fff8, 3), (0x8_0000, 1), (0xffff_fffc, 2)] {
        let file = linux(OTHER, 0x4000, load, &words(1, count));
        assert_eq!(refusal(&file), OutsideSram { address: load, len: 4 * count });
    }
    assert!(Firmware::parse(&linux(OTHER, 0x7_fff8, 0x7_fff8, &[1, 2])).is_ok());
    // The start, each of the five addresses, and each of the five lengths.
    for index in 3..14 {
        let error = refusal(&with_word(three_sections(), index, 0xffff_fff0));
        assert!(matches!(error, OutsideSram { .. }), "word {index}: {error}");
    }
}

#[test]
fn a_start_that_cannot_be_is_refused() {
    assert_eq!(refusal(&linux(OTHER, 0x4002, 0x4000, &[1, 2])), Misaligned(0x4002));
    assert_eq!(refusal(&linux(OTHER, 0x4000, 0x5000, &[1])), StartOutsideCode(0x4000));
    assert_eq!(refusal(&with_word(three_sections(), 3, 0x5000)), StartOutsideCode(0x5000));
}

fn check_whatever_is_accepted(file: &[u8]) -> Result<(), TestCaseError> {
    match Firmware::parse(file) {
        Ok(firmware) => {
            prop_assert!(
                firmware.words().all(|(at, _)| (0x4000..0x8_0000).contains(&at) && at % 4 == 0)
            );
            prop_assert!(firmware.words().any(|(at, _)| at == firmware.start()));
        }
        Err(CutShort { len, needed }) => prop_assert!(len == file.len() && needed > len),
        Err(error) => prop_assert!(error.to_string().starts_with("the firmware ")),
    }
    Ok(())
}

/// Uniform words would nearly all be refused by the first check.
fn header_word() -> impl Strategy<Value = u32> {
    prop_oneof![0..200u32, 0x3ff8..0x4100u32, 0x7_ff00..0x8_0008u32, 0xffff_ff00u32.., any::<u32>()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1999),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn both_forms_give_back_their_words(at in 0x1000..0x1_f000u32, seed: u16, count in 3..60usize) {
        let (at, image) = (4 * at, words(seed.into(), count));
        let sections = [(at, &image[..1]), (at + 4, &image[1..2]), (at + 8, &image[2..])];
        for file in [linux(OTHER, at, at, &image), openbsd(at, sections)] {
            let firmware = Firmware::parse(&file).unwrap();
            prop_assert!(firmware.words().eq((at..).step_by(4).zip(image.iter().copied())));
            prop_assert!(!firmware.is_placeholder());
        }
    }

    #[test]
    fn a_damaged_header_never_aims_outside_sram(
        sectioned: bool,
        edits in prop::collection::vec((0..68usize, prop_oneof![Just(0), Just(0xff), any::<u8>()]), 1..4),
    ) {
        let mut file =
            if sectioned { three_sections() } else { linux(OTHER, 0x4000, 0x4000, &words(1, 40)) };
        for (at, byte) in edits {
            file[if sectioned { at } else { at % 12 }] = byte;
        }
        check_whatever_is_accepted(&file)?;
    }

    #[test]
    fn noise_after_either_signature_or_none_is_judged_without_a_panic(
        signature in prop::sample::select(vec![&[][..], &[12, 3, 0, 0], &[12, 0, 0, 0, 4, 0, 0, 0]]),
        noise in prop::collection::vec(any::<u8>(), 0..300),
    ) {
        check_whatever_is_accepted(&[signature, &noise].concat())?;
    }

    #[test]
    fn extreme_addresses_lengths_and_offsets_never_aim_outside_sram(
        edits in prop::collection::vec((3..17usize, header_word()), 1..4),
        (start, load) in (header_word(), header_word()),
        cut in 0..40usize,
    ) {
        let sectioned = edits.iter().fold(three_sections(), |it, &(at, to)| with_word(it, at, to));
        for file in [sectioned, linux(OTHER, start, load, &words(1, 40))] {
            check_whatever_is_accepted(&file)?;
            check_whatever_is_accepted(&file[..file.len() - cut])?;
        }
    }
}

#[test]
fn a_refusal_gives_its_numbers() {
    let outside = OutsideSram { address: 0x10, len: 8 };
    for (error, ending) in [
        (refusal(&[12, 4, 0]), "short: 3 bytes of at least 16"),
        (refusal(&linux(OTHER, 0x4008, 0x4000, &[1, 2])), "short: 20 bytes of at least 24"),
        (refusal(&[12, 4, 0, 1]), "nor OpenBSD's tigon2"),
        (refusal(b"ab xy"), "nor OpenBSD's tigon2"),
        (Compressed("xz"), "with xz: unpack it first"),
        (Version(11), "12 but of version 11"),
        (outside, "8 bytes at 0x10 leave 0x4000 to 0x80000"),
        (Misaligned(0x4002), "of 4: 0x4002"),
    ] {
        assert!(error.to_string().ends_with(ending), "{error}");
    }
}

#[test]
fn the_start_may_be_the_codes_last_word() {
    let file = with_word(three_sections(), 3, 0x4000 + 4 * 39);
    let shown = format!("{:?}", Firmware::parse(&file).unwrap());
    assert_eq!(shown, "Firmware(12.4.13, in OpenBSD's form)");
}
