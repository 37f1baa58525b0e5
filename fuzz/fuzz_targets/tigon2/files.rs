//! Firmware files.

use std::hint::black_box;

use barewire_fuzz::{Input, show};
use tigon2::Firmware;

const SRAM: std::ops::Range<u32> = 0x4000..0x8_0000;
/// What the parser looks for at the start of a file, or in its code.
const MARKS: [&[u8]; 8] = [
    b"",
    b"/nic/fw/",
    b"nic/fw2/",
    b"\x1f\x8b",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\xfe\xff\0",
    b":10",
];

/// Any bytes, or a header of either form whose words may be wrong.
pub fn any(input: &mut Input) -> Vec<u8> {
    let code = [input.pick(&MARKS), input.bytes(128), input.pick(&MARKS)].concat();
    let start = SRAM.start;
    let (header, to_bytes): (&[u32], fn(_) -> _) = match input.below(3) {
        0 => return code,
        1 => (&[input.pick(&[0x0c04_0d00, 0x0c04_0b00]), start, start], u32::to_be_bytes),
        _ => (
            &[12, 4, 13, start, start, 8, 0x5000, 4, 0x6000, 4, 0x7000, 4, 0x7_fff0, 16, 0, 8, 12],
            u32::to_le_bytes,
        ),
    };
    let mut header = header.to_vec();
    for _ in 0..input.below(4) {
        let word = input.below(header.len());
        header[word] ^= input.bits();
    }
    let mut file: Vec<u8> = header.into_iter().flat_map(to_bytes).chain(code).collect();
    // The two long ones are the lengths of Linux's files.
    let whole = file.len().next_multiple_of(4);
    file.resize(input.maybe(|it| it.pick(&[3, 11, 41, 73_116, 77_452])).unwrap_or(whole), 0);
    file
}

/// Checks that a file which is accepted stays inside SRAM, and starts in what it loads.
pub fn parse(file: &[u8]) -> Option<Firmware<'_>> {
    let firmware = Firmware::require(Some(file)).map_err(show).ok()?;
    let mut starts_inside = false;
    for (address, _) in firmware.words() {
        assert!(SRAM.contains(&address) && address % 4 == 0, "a word goes to {address:#x}");
        starts_inside |= address == firmware.start();
    }
    assert!(starts_inside, "it starts outside what is loaded");
    black_box((firmware.form(), firmware.version()));
    Some(firmware)
}
