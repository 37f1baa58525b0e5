//! Configuration space that a broken or hostile card shows.

use barewire_common::Error;
use barewire_common::internal::Function;
use barewire_common::platform::{PciConfig, PciId, SpinDelay};

const COMMAND: usize = 0x04;
const CAPABILITIES: usize = 0x34;
const HAS_CAPABILITIES: u32 = 1 << 20;

/// Plain memory, which fails the test on an access outside it or on one too many.
struct Space {
    words: [u32; 64],
    reads: usize,
    writes: Vec<(usize, u32)>,
}

impl Space {
    fn new(contents: &[(usize, u32)]) -> Self {
        let mut words = [0; 64];
        words[COMMAND / 4] = HAS_CAPABILITIES;
        contents.iter().for_each(|&(offset, value)| words[offset / 4] = value);
        Self { words, reads: 0, writes: Vec::new() }
    }
}

impl PciConfig for &mut Space {
    fn read(&mut self, offset: u16) -> u32 {
        self.reads += 1;
        assert!(self.reads < 1000 && offset.is_multiple_of(4));
        self.words[usize::from(offset) / 4]
    }

    fn write(&mut self, offset: u16, value: u32) {
        assert!(offset < 256 && offset.is_multiple_of(4));
        self.writes.push((offset.into(), value));
    }
}

#[test]
fn a_capability_list_that_loops_or_strays_ends_and_is_not_written_to() {
    let lists: [&[(usize, u32)]; 7] = [
        &[(CAPABILITIES, 0x40), (0x40, 0x4005)],
        &[(CAPABILITIES, 0x43), (0x40, 0x5305), (0x50, 0x4011)],
        &[(CAPABILITIES, 0x10), (0x10, 0x0001)],
        &[(CAPABILITIES, 0xfc), (0xfc, 0x0010)],
        &[(CAPABILITIES, 0xf0), (0xf0, 0x0010)],
        &[(CAPABILITIES, 0xfc), (0xfc, 0x0001)],
        &[(COMMAND, 0), (CAPABILITIES, 0x40), (0x40, 0x0001)],
    ];
    for list in lists {
        let mut space = Space::new(list);
        let mut function = Function::new(&mut space);
        function.wake(&mut SpinDelay::new(0));
        function.set_read_request_size(512);
        assert!(!function.can_sleep());
        assert!(matches!(function.sleep_until_woken(), Err(Error::Unsupported(_))));
        assert_eq!(space.writes, [(COMMAND, 0x0002)], "{list:x?}");
    }
}

#[test]
fn a_function_that_reads_as_all_ones_is_gone_and_its_list_ends() {
    let mut space = Space { words: [u32::MAX; 64], ..Space::new(&[]) };
    let mut function = Function::new(&mut space);
    assert!(matches!(function.identify(&[PciId::new(0xffff, 0xffff)]), Err(Error::Gone)));
    assert!(function.sleep_until_woken().is_err());
    assert_eq!(space.writes, []);
}

#[test]
fn status_bits_are_not_cleared_by_writing_the_command_beside_them() {
    let mut space = Space::new(&[(COMMAND, 0xf900_0402), (0x0c, 0x0000_f810)]);
    Function::new(&mut space).enable_dma();
    assert_eq!(space.writes, [(COMMAND, 0x0006)]);
}

#[test]
fn the_read_request_size_is_kept_within_what_pci_express_has() {
    for (bytes, code) in [(0, 0), (512, 2), (4096, 5), (u16::MAX, 5)] {
        let mut space = Space::new(&[(CAPABILITIES, 0x70), (0x70, 0x0010), (0x78, 0x000f_701f)]);
        Function::new(&mut space).set_read_request_size(bytes);
        assert_eq!(space.writes, [(0x78, code << 12 | 0x1f)]);
    }
}

#[test]
fn waking_restores_what_has_to_match_the_other_end_of_the_link() {
    let kept = [(0x0c, 0x10), (0x18, 0xe000_000c), (0x3c, 0x010b), (0x78, 0x2030), (0x80, 0x0040)];
    let list = [(CAPABILITIES, 0x70), (0x70, 0xf810), (0xf8, 0x0001), (0xfc, 0x0003)];
    let mut space = Space::new(&[&kept[..], &list].concat());
    Function::new(&mut space).wake(&mut SpinDelay::new(0));
    assert_eq!(space.writes[0], (0xfc, 0x8000));
    assert!(kept.iter().all(|word| space.writes[1..16].contains(word)), "{:x?}", space.writes);
}

#[test]
fn ports_are_decoded_only_behind_an_io_bar_that_has_an_address() {
    for (bar, command) in [(0xc001, 3), (0x0001, 2), (0x0003, 2), (0xe000_0000, 2)] {
        let mut space = Space::new(&[(0x10, bar)]);
        Function::new(&mut space).wake(&mut SpinDelay::new(0));
        assert_eq!(space.writes, [(COMMAND, command)], "{bar:#x}");
    }
}

#[test]
fn a_latency_timer_below_64_is_raised_and_the_cache_line_kept() {
    for (latency, raised) in [(0, true), (63, true), (64, false), (248, false)] {
        let mut space = Space::new(&[(0x0c, 0x0080_0010 | latency << 8)]);
        Function::new(&mut space).enable_dma();
        assert_eq!(space.writes[0], if raised { (0x0c, 0x4010) } else { (COMMAND, 4) });
    }
}

#[test]
fn a_card_sleeps_without_mastering_and_with_pme_until_it_is_woken() {
    let list = [(COMMAND, HAS_CAPABILITIES | 6), (CAPABILITIES, 0x40), (0x40, 0x0001)];
    let mut space = Space::new(&list);
    let mut function = Function::new(&mut space);
    function.disable_dma();
    assert!(function.can_sleep() && function.sleep_until_woken().is_ok());
    assert_eq!(space.writes, [(COMMAND, 2), (0x44, 0x8103)]);

    let mut space = Space::new(&[&list[..], &[(0x44, 0x0103)]].concat());
    Function::new(&mut space).wake(&mut SpinDelay::new(0));
    assert_eq!(space.writes[0], (0x44, 0x8000));
}
