//! Long TCP writes, whether the chip cuts them, the driver does, or the stack.

use barewire_common::{Config, Counter, Error};
use etherparse::TcpHeader;

use crate::frames::{VLAN, noise, outbound};
use crate::network::Tcp;
use crate::packets::{End, Ip, PORT, Protocol, ipv4_of, judge, packet, segment, tcp_of};
use crate::{Chip, Network, Rig};

/// Large send, if the chip has it.
fn asked(chip: &Chip) -> Config {
    Config::new().with_large_send(chip.claims.large_send)
}

/// Writes `len` bytes at once, and checks that they left once, in order, in segments of `mss`.
#[track_caller]
fn write(rig: Rig, how: Tcp, mss: usize, len: usize) -> Network {
    let ip_header = if how.ip == Ip::V4 { 20 } else { 40 };
    let mut net = Network::with_peer_mtu(rig, mss + ip_header + 20);
    let connection = net.connect(how);
    net.sent.clear();
    net.transfer(connection, End::Ours, len);
    let segments: Vec<_> = net.sent.iter().filter_map(|it| tcp_of(it)).collect();
    let full = mss - if how.timestamps { 12 } else { 0 };
    let mut next = segments[0].0.sequence_number;
    for (header, payload) in &segments {
        assert_eq!(header.sequence_number, next, "at an MSS of {mss}");
        assert_eq!(header.options.is_empty(), !how.timestamps);
        next = next.wrapping_add(payload.len() as u32);
    }
    assert_eq!(segments.iter().map(|it| it.1.len()).max(), Some(full));
    assert_eq!((net.rig.losses(), net.rig.count(Counter::Restarts)), (vec![], 0));
    net
}

pub(super) fn a_long_write_leaves_in_segments_of_any_size(chip: &Chip) {
    for (mss, len) in [(48, 8000), (61, 8000), (536, 30_000), (1460, 30_000)] {
        for timestamps in [false, true] {
            let rig = chip.setup().coherent().config(asked(chip)).rig();
            let mut net = write(rig, Tcp { timestamps, ..Tcp::PLAIN }, mss, len);
            if !timestamps {
                assert_eq!(net.rig.count(Counter::TxLargeSends) > 0, chip.claims.large_send);
            }
        }
    }
}

pub(super) fn a_long_write_leaves_in_jumbo_segments(chip: &Chip) {
    let largest = chip.claims.max_mtu - 40;
    for mss in [1460, 2047, 2048, largest].into_iter().filter(|&mss| mss <= largest) {
        for (config, timestamps) in
            [(asked(chip), false), (asked(chip), true), (Config::new(), false)]
        {
            let rig = chip.setup().coherent().config(config).jumbo().rig();
            write(rig, Tcp { timestamps, ..Tcp::PLAIN }, mss, 30_000);
        }
    }
}

pub(super) fn a_long_write_completes_by_default_and_over_ipv6(chip: &Chip) {
    for config in [Config::new(), asked(chip)] {
        for (ip, mss) in [(Ip::V4, 1460), (Ip::V6, 1440)] {
            write(chip.rig_with(config), Tcp { ip, timestamps: true, ..Tcp::PLAIN }, mss, 30_000);
        }
    }
}

pub(super) fn a_long_write_is_tagged_and_batched(chip: &Chip) {
    let mut net = Network::new(chip.rig_with(asked(chip).with_vlan(VLAN)));
    (net.vlan, net.batches) = (Some(VLAN), true);
    let connection = net.connect(Tcp::PLAIN);
    net.transfer(connection, End::Ours, 300_000);
    assert_eq!(net.rig.losses(), []);
}

pub(super) fn large_send_is_advertised_only_when_it_is_on(chip: &Chip) {
    match chip.setup().config(Config::new().with_large_send(true)).bench().start() {
        Ok(mut nic) => assert_eq!(nic.limits().large_send.is_some(), chip.claims.large_send),
        Err(refusal) => {
            assert!(!chip.claims.large_send && matches!(refusal.error, Error::Unsupported(_)));
        }
    }
    let off = [Config::new().with_large_send(false), asked(chip).with_checksum_offload(false)];
    for (config, on) in [(asked(chip), chip.claims.large_send), (off[0], false), (off[1], false)] {
        let segmentation = chip.rig_with(config).nic.capabilities().segmentation;
        assert_eq!((segmentation.tcpv4.is_some(), segmentation.tcpv6), (on, None));
    }
}

pub(super) fn a_last_segment_of_any_size_keeps_the_flags_and_the_sums(chip: &Chip) {
    let mut rig = chip.rig_with(asked(chip));
    let limit = rig.nic.limits().large_send.map_or(0, |frame| frame - 54);
    assert_eq!(limit > 0, chip.claims.large_send);
    let mut header = TcpHeader::new(PORT, PORT, u32::MAX - 1000, 100);
    (header.ack, header.psh, header.fin) = (true, true, true);
    // Some end just past what a chip takes at once.
    let shapes = [(48, 1), (48, 24), (48, 64), (48, 128), (100, 24), (1460, 1), (1460, 3)];
    let lengths = shapes.into_iter().flat_map(|(mss, whole)| {
        [1, 2, 5, 6, 7, 15, 16, 17, mss].map(|tail| (mss, whole * mss + tail))
    });
    let longest = [(36, limit), (1460, limit)];
    for (mss, len) in lengths.chain(longest).filter(|&(_, len)| (1..=limit).contains(&len)) {
        let data = noise(len, len);
        let request = segment(End::Ours, Ip::V4, header.clone(), &data);
        let before = rig.count(Counter::TxFrames);
        rig.nic.stack_send(rig.bench.instant(), &request, Some(mss as u16)).unwrap();
        let sent = rig.sent();
        assert_eq!(sent.len(), len.div_ceil(mss), "{len} bytes at an MSS of {mss}");
        assert_eq!(rig.count(Counter::TxFrames) - before, sent.len() as u64);
        for (n, (frame, expected)) in sent.iter().zip(data.chunks(mss)).enumerate() {
            judge(frame);
            let ((tcp, payload), last) = (tcp_of(frame).unwrap(), n + 1 == sent.len());
            assert_eq!((payload, tcp.psh, tcp.fin), (expected, last, last));
            assert_eq!(tcp.sequence_number, header.sequence_number.wrapping_add((n * mss) as u32));
            assert_eq!(usize::from(ipv4_of(frame).unwrap().identification), n);
        }
    }
}

pub(super) fn a_request_that_was_not_advertised_is_counted_and_never_sent(chip: &Chip) {
    let mut rig = chip.rig_with(asked(chip));
    let limit = rig.nic.limits().large_send.unwrap_or(1514);
    let long = |ip, protocol, len| packet(End::Ours, ip, protocol, &noise(0, len));
    let requests = [
        (outbound(0, 1515), None),
        (outbound(0, 1 << 20), None),
        (vec![0; 13], None),
        (long(Ip::V4, Protocol::Tcp, limit - 53), Some(1460)),
        (long(Ip::V4, Protocol::Tcp, 2000), Some(1461)),
        (long(Ip::V4, Protocol::Tcp, 2000), Some(1)),
        (long(Ip::V4, Protocol::Udp, 2000), Some(1000)),
        (long(Ip::V6, Protocol::Tcp, 2000), Some(1000)),
    ];
    for (frame, mss) in &requests {
        rig.nic.stack_send(rig.bench.instant(), frame, *mss).unwrap();
    }
    // The token that comes with a received frame has room for one frame only.
    rig.deliver(crate::frames::inbound(0, 60));
    let reply = long(Ip::V4, Protocol::Tcp, 2000);
    rig.nic.stack_take(rig.bench.instant(), Some((&reply, Some(1000)))).unwrap();
    assert_eq!(rig.sent().len(), 0);
    assert_eq!(rig.losses(), [(Counter::TxRefused, 9)]);
    rig.assert_traffic_flows(3);
}
