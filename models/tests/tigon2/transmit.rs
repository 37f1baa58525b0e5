//! The send ring and the send offloads.

use crate::script::*;

fn sending(flags: u32) -> Script {
    Script::up(Setup { send_flags: flags, ..Setup::default() })
}

/// A datagram with no IP checksum, and `seed` for its UDP checksum.
fn unsummed(payload: usize, seed: u16) -> Vec<u8> {
    let mut bytes = datagram(payload);
    bytes[24..26].fill(0);
    bytes[40..42].copy_from_slice(&seed.to_be_bytes());
    bytes
}

#[test]
fn pieces_are_joined_tagged_by_the_first_and_padded() {
    let mut script = sending(0x50);
    let whole = frame(9014);
    let pieces = [(&whole[..1], 0x200, 0xa005), (&whole[1..4000], 0, 1), (&whole[4000..], END, 2)];
    assert_eq!(script.transmit(&pieces), [tagged(&whole, 0xa005)]);
    assert_eq!(script.transmit(&[(&frame(20), END, 0)]), [Frame::new(frame(20)).bytes]);
    assert_eq!(script.index(SEND_CONSUMER), 4);
}

#[test]
fn the_ring_may_be_in_sram() {
    let mut script = sending(0);
    let [high, low] = script.buffer(99);
    script.write_memory(address(&[high, low]), &frame(99));
    script.write_sram(0x3000, [high, low, 99 << 16 | END, 0]);
    script.io.write32(0x514, 1);
    assert_eq!(script.sent(), [frame(99)]);
}

#[test]
fn sums_need_the_ring_flag_the_last_descriptors_flag_and_the_right_seed() {
    let seeded = unsummed(333, pseudo_sum(333));
    let mut script = sending(0x4b);
    assert_eq!(
        script.transmit(&[(&seeded[..50], 0, 0), (&seeded[50..], END | 3, 0)]),
        [datagram(333)]
    );
    assert_eq!(script.transmit(&[(&seeded[..50], 3, 0), (&seeded[50..], END, 0)])[0], seeded);
    assert_ne!(script.transmit(&[(&unsummed(333, 0), END | 3, 0)])[0], datagram(333));
    assert_ne!(script.transmit(&[(&seeded, END | 1, 0)])[0][40..], datagram(333)[40..]);
    assert_eq!(script.transmit(&[(&tagged(&seeded, 1), END | 3, 0)]), [tagged(&seeded, 1)]);
    assert_eq!(sending(0x43).transmit(&[(&unsummed(333, 0), END | 3, 0)]), [datagram(333)]);
    assert_eq!(sending(0x40).transmit(&[(&seeded, END | 3, 0)])[0], seeded);
}

#[test]
fn sums_reach_into_snap_if_the_ring_asks() {
    let snap =
        |frame: Vec<u8>| [&frame[..12], &[0, 136, 0xaa, 0xaa, 3, 0, 0, 0], &frame[12..]].concat();
    let plain = snap(unsummed(100, 0));
    assert_eq!(sending(0xc3).transmit(&[(&plain, END | 3, 0)]), [snap(datagram(100))]);
    assert_eq!(sending(0x43).transmit(&[(&plain, END | 3, 0)])[0], plain);
}

#[test]
fn fragments_wait_for_the_last_and_share_one_sum() {
    let mut script = sending(0x4b);
    let whole = unsummed(500, pseudo_sum(500));
    let second = [&whole[..34], &whole[234..]].concat();
    assert!(script.transmit(&[(&whole[..234], END | 0x83, 0)]).is_empty());
    let sent = script.transmit(&[(&second, END | 0x103, 0)]);
    assert_eq!((sent.len(), &sent[0][34..]), (2, &datagram(500)[34..234]));
}

#[test]
fn the_consumer_means_copied_and_a_pause_frame_holds_the_wire() {
    let mut script = sending(0x40);
    script.deliver(barewire_models::pause_frame(PEER, 20_000));
    assert!(script.transmit(&[(&frame(60), END, 0)]).is_empty());
    assert_eq!((script.index(SEND_CONSUMER), script.counter(118)), (1, 1));
    script.pass(10_240);
    assert_eq!(script.sent(), [frame(60)]);
}

#[test]
fn mistakes_in_the_ring_are_named() {
    let mut script = sending(0x40);
    script.transmit(&[(&frame(60), 0, 0)]);
    script.assert_broke(Rule::BrokenChain, "inside a frame");
    script.transmit(&[(&[], END, 0)]);
    script.assert_broke(Rule::BadBuffer, "empty");
    script.io.write32(0x514, 256);
    script.assert_broke(Rule::RingOverflow, "send");
}

#[test]
fn a_dma_error_halts_cpu_a_without_an_event() {
    for (address, rule) in
        [([0, 0x1000], Rule::DmaOutsideGrant), ([0, u32::MAX - 9], Rule::BadBuffer)]
    {
        let script = sending(0);
        script.write_sram(0x3000, [address[0], address[1], 60 << 16 | END, 0]);
        script.io.write32(0x514, 1);
        assert!(script.sent().is_empty() && script.events().is_empty());
        assert_ne!(script.io.read32(0x140) >> 16, 0);
        script.assert_broke(rule, "60 bytes");
    }
}
