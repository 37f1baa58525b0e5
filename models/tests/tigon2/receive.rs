//! The receive rings, the filter and the receive offloads.

use crate::script::*;

fn stocked(setup: Setup) -> Script {
    let mut script = Script::up(setup);
    script.post(STANDARD, 16, 1518);
    script
}

fn rings(returned: &[Returned]) -> Vec<usize> {
    returned.iter().map(|one| one.words[7] as usize).collect()
}

#[test]
fn frames_go_to_the_ring_for_their_length_in_both_byte_orders() {
    for mode in [0x4000_021c, 0x4000_021e] {
        let harness = Options::new().bus_base(5 << 32).attach(Tigon2::new());
        let mut script = Script::up_on(harness, Setup { mode, ..Setup::default() });
        for (ring, length) in [(STANDARD, 1518), (JUMBO, 9018), (MINI, 100)] {
            script.post(ring, 2, length);
        }
        script.settle();
        let cases = [
            (100, MINI, 0x1000),
            (101, STANDARD, 0),
            (1519, JUMBO, 0x10),
            (60, MINI, 0x1000),
            (60, STANDARD, 0),
        ];
        for (length, ring, flag) in cases {
            let got = script.hear(&frame(length));
            assert_eq!((rings(&got), got[0].words[3]), (vec![ring], flag | END));
            assert_eq!(got[0].bytes, frame(length));
        }
    }
}

#[test]
fn the_rings_wrap() {
    let mut script = Script::up(Setup::default());
    for round in 0..30 {
        script.post(STANDARD, 100, 256);
        (0..100).for_each(|n| script.send(frame(60 + round + n)));
        script.settle();
        let got = script.returned().into_iter().map(|one| one.bytes);
        assert!(got.eq((0..100).map(|n| frame(60 + round + n))));
    }
}

#[test]
fn a_long_frame_is_chained_until_the_jumbo_mailbox_is_written() {
    let mut script = stocked(Setup::receiving(0x10));
    let got = script.hear(&tagged(&frame(4000), 5));
    assert_eq!(got.iter().map(|one| one.words[3]).collect::<Vec<_>>(), [0x200, 0, END]);
    assert!(got.into_iter().flat_map(|one| one.bytes).eq(frame(4000)));
}

#[test]
fn an_empty_jumbo_ring_holds_up_every_frame_unless_it_may_spill() {
    let mut script = stocked(Setup::default());
    script.post(JUMBO, 0, 0);
    assert!(script.hear(&frame(2000)).is_empty() && script.hear(&frame(200)).is_empty());
    assert_eq!((script.counter(100), script.counter(99), script.counter(93)), (2, 2, 0));
    script.post(JUMBO, 1, 9018);
    script.settle();
    assert_eq!(rings(&script.returned()), [JUMBO, STANDARD]);

    let mut script = stocked(Setup { mode: 0x4000_001c, ..Setup::default() });
    script.post(JUMBO, 0, 0);
    assert_eq!((rings(&script.hear(&frame(2000))), script.counter(108)), (vec![STANDARD; 2], 1));
}

#[test]
fn the_jumbo_ring_can_be_taken_back() {
    let mut script = stocked(Setup::default());
    script.post(JUMBO, 5, 9018);
    script.command(0x05, 0);
    assert_eq!((script.events(), script.io.read32(0x524)), (vec![0x0900_0000], 0));
    assert!(script.hear(&frame(2000)).is_empty());
    script.io.write32(0x524, 1);
    script.settle();
    assert_eq!(script.returned()[0].words[2], 2000);
}

#[test]
fn an_extended_descriptor_fills_its_four_buffers_in_order() {
    let mut script = stocked(Setup { receive_flags: [0, 0x100, 0], ..Setup::default() });
    let [zero, one, two, three] = [(); 4].map(|()| script.buffer(1000));
    let lengths = [600 << 16 | 700, 800 << 16];
    script
        .put(RINGS[JUMBO], &[one, two, three, lengths, zero, [500, 0x10], [0, 0], [0, 9]].concat());
    script.io.write32(0x524, 1);
    let got = script.hear(&frame(2000));
    assert_eq!((got.len(), got[0].words[2], got[0].words[7]), (1, 2000, 9));
    let parts = [(zero, 500), (one, 600), (two, 700), (three, 200)];
    assert_eq!(
        parts.map(|(at, length)| script.read_memory(address(&at), length)).concat(),
        frame(2000)
    );
}

#[test]
fn bad_frames_are_dropped_unless_the_mode_keeps_them() {
    for (mode, kept) in [(0x4000_021c, &[0x40][..]), (0x4000_0a1c, &[1, 0x100, 0x40])] {
        let mut script = stocked(Setup { mode, ..Setup::with(&[(0x660, 1000)]) });
        script.send_frame(Frame::new(frame(100)).damaged());
        script.send(frame(1001));
        script.send_frame(Frame::unpadded(frame(40)));
        script.settle();
        let got = script.returned();
        assert!(got.iter().all(|one| one.words[3] == 0x400 | END));
        assert_eq!(got.iter().map(|one| one.words[5] >> 16).collect::<Vec<_>>(), kept);
        assert_eq!([script.counter(1), script.counter(10), script.io.read32(0x4c8)], [1; 3]);
    }
}

#[test]
fn the_mode_adds_the_fcs_and_a_command_cuts_frames_short() {
    let mut script = stocked(Setup { mode: 0x4000_061c, ..Setup::default() });
    assert_eq!(crc32fast::hash(&script.hear(&frame(99))[0].bytes), 0x2144_df1c);
    script.publish(&[0x0600_0020]);
    script.settle();
    assert_eq!(script.hear(&frame(99))[0].bytes, frame(99)[..32]);
}

#[test]
fn sums_are_reported_and_not_judged() {
    let mut script = stocked(Setup::receiving(0x13));
    let got = &script.hear(&tagged(&datagram(333), 0xe123))[0];
    assert_eq!((&got.words[3..6], &got.bytes), (&[0x207, u32::MAX, 0xe123][..], &datagram(333)));
    let mut wrong_header = datagram(333);
    wrong_header[22] += 1;
    assert_eq!(script.hear(&wrong_header)[0].words[3..5], [7, 0x0100_0100]);
    assert_eq!(script.hear(&frame(99))[0].words[3], END);

    let mut script = stocked(Setup::receiving(0x09));
    let got = &script.hear(&datagram(333))[0];
    assert_eq!((got.words[3], got.words[4] as u16), (5, !pseudo_sum(333)));
    assert_eq!(script.hear(&tagged(&datagram(333), 1))[0].words[3], END, "a tag hides the packet");
}

#[test]
fn with_sums_on_the_ip_length_is_believed() {
    let mut script = stocked(Setup::receiving(0x01));
    assert_eq!(script.hear(&datagram(4))[0].bytes, datagram(4));
    let got = script.hear(&datagram(2000)[..60]);
    assert_eq!(
        got.iter().map(|one| (one.bytes.len(), one.words[3])).collect::<Vec<_>>(),
        [(1518, 1), (524, END)]
    );
}

#[test]
fn the_filter_follows_its_commands() {
    let mut script = stocked(Setup::default());
    let group = |n: u8| [1, 0, 0x5e, 0, 0, n];
    let passes = |script: &mut Script, to| !script.hear(&frame_to(to, 60)).is_empty();
    assert_eq!(
        [US, [0xff; 6], PEER, group(0)].map(|to| passes(&mut script, to)),
        [true, true, false, false]
    );
    assert_eq!([script.counter(116), script.counter(117)], [1, 1]);
    for n in (0..128).chain([5]) {
        script.publish(&[0x1200_0000, 0x0100, 0x5e00_0000 | n]);
        script.settle();
        assert_eq!(script.events(), [0x0800_1000]);
    }
    script.publish(&[0x1300_0000, 0x0100, 0x5e00_0005]);
    script.settle();
    assert_eq!([126, 127, 5].map(|n| passes(&mut script, group(n))), [true, false, false]);
    script.command(0x0e, 1);
    assert_eq!([group(5), PEER].map(|to| passes(&mut script, to)), [true, false]);
    script.command(0x0a, 1);
    assert!(passes(&mut script, PEER));
    script.command(0x0a, 2);
    script.io.write32(0x600, 0x0200);
    script.io.write32(0x604, 1);
    script.command(0x0c, 0);
    assert_eq!([US, PEER].map(|to| passes(&mut script, to)), [false, true]);
    script.command(0x01, 2);
    assert_eq!((passes(&mut script, PEER), script.counter(19)), (false, 1));
}

#[test]
fn posted_descriptors_are_the_cards() {
    let mut script = stocked(Setup::default());
    script.settle();
    script.put(RINGS[STANDARD] + 28, &[77]);
    assert_eq!(rings(&script.hear(&frame(60))), [STANDARD]);
    script.assert_broke(Rule::DescriptorChanged, "receive descriptor");
    script.io.write32(0x51c, 1);
    script.assert_broke(Rule::RingOverflow, "standard");
}
