//! Each offload, compared byte for byte with what software makes.

use barewire_common::ethernet::{MIN_FRAME_LEN, TAG_LEN};
use barewire_common::internal::Transport::{Tcp, Udp};
use barewire_common::{Checksums, Vlan};

use super::card::How;
use super::frames::{IPV4_CHECKSUM, IPV4_ID, Packet};
use super::report::{Finding, Outcome, finding};
use super::rig::{Rig, compare};

/// Two that a peer may well choose, and one that leaves every other segment at an odd address.
const SEGMENT_SIZES: [usize; 3] = [1460, 536, 1001];
/// Between them, each bit of the id and the priority is both set and clear.
const TAGS: [Vlan; 2] = [Vlan::from_tci(0xa5c3), Vlan::from_tci(0x4a3c)];
const TAG_OFFSET: usize = 12;

/// TCP and UDP: empty, tiny, around the end of padding, odd and even, and the two longest.
fn packets(rig: &mut Rig<'_>, ipv6: bool) -> impl Iterator<Item = Packet> + use<> {
    let longest = rig.card.limits().max_frame();
    [Tcp, Udp].into_iter().flat_map(move |transport| {
        let most = longest - Packet::new(ipv6, transport, 0).headers();
        let payloads = (0..20).chain([255, 256, most - 1, most]);
        payloads.map(move |payload| Packet::new(ipv6, transport, payload))
    })
}

/// Software that stands in for a chip is checked too, but is no pass for the chip.
fn graded(by_chip: bool, count: usize, things: &str) -> Outcome {
    Ok(match by_chip {
        true => finding!(Pass, "{count} {things}, as software makes them"),
        false => finding!(Absent, "the driver does it, and {count} {things} are right"),
    })
}

pub(super) fn send_sums_ipv4(rig: &mut Rig<'_>) -> Outcome {
    graded(rig.card.offloads().ipv4_checksum, send_sums(rig, false)?, "packets")
}

pub(super) fn send_sums_ipv6(rig: &mut Rig<'_>) -> Outcome {
    graded(rig.card.offloads().ipv6_checksum, send_sums(rig, true)?, "packets")
}

fn send_sums(rig: &mut Rig<'_>, ipv6: bool) -> Result<usize, Finding> {
    let mut count = 0;
    for packet in packets(rig, ipv6) {
        let len = packet.write(rig.scratch, rig.own);
        rig.scratch[packet.checksum_field()] ^= 0x5a;
        rig.send(len, How::WithChecksums)?;
        rig.scratch[packet.checksum_field()] ^= 0x5a;
        rig.expect(len).map_err(|finding| finding.of(packet))?;
        count += 1;
    }
    Ok(count)
}

pub(super) fn receive_sums(rig: &mut Rig<'_>) -> Outcome {
    let (mut good, mut by_chip, mut bad) = (0, 0, 0);
    for ipv6 in [false, true] {
        for packet in packets(rig, ipv6) {
            let len = packet.write(rig.scratch, rig.own);
            match verdict(rig, len).map_err(|finding| finding.of(packet))? {
                Checksums::GoodByChip => by_chip += 1,
                Checksums::Good => {}
                _ => return Err(finding!(Fail, "{packet}: a good one was refused")),
            }
            good += 1;

            let places = [packet.checksum_field(), IPV4_CHECKSUM];
            for &place in &places[..if ipv6 { 1 } else { 2 }] {
                rig.scratch[place] ^= 0x10;
                if verdict(rig, len).map_err(|finding| finding.of(packet))? != Checksums::Bad {
                    return Err(finding!(Fail, "{packet}: a wrong sum at byte {place} passed"));
                }
                rig.scratch[place] ^= 0x10;
                bad += 1;
            }
        }
    }
    Ok(match by_chip {
        0 => finding!(Absent, "no verdict from the chip; the driver's are right"),
        _ => finding!(Pass, "it vouched for {by_chip} of {good} good, and 0 of {bad} bad"),
    })
}

fn verdict(rig: &mut Rig<'_>, len: usize) -> Result<Checksums, Finding> {
    rig.send(len, How::Plain)?;
    Ok(rig.expect(len)?.checksums)
}

pub(super) fn large_send(rig: &mut Rig<'_>) -> Outcome {
    let (limits, own) = (rig.card.limits(), rig.own);
    let whole = Packet::new(false, Tcp, 0);
    let absent = || finding!(Absent, "the driver does not use it on this chip");
    let longest = limits.large_send.ok_or_else(absent)?.min(rig.scratch.len()) - whole.headers();
    let mut segments = 0;
    for size in SEGMENT_SIZES.map(|size| size.min(limits.max_frame() - whole.headers())) {
        let most = longest.min(size * (limits.rx_frames / 2).max(2));
        for payload in [size + 1, 2 * size, most].map(|payload| payload.min(most)) {
            let len = Packet { payload, ..whole }.write(rig.scratch, own);
            rig.send(len, How::Segmented(size as u16))?;
            for offset in (0..payload).step_by(size) {
                let judged = rig.next(&mut |frame, scratch| {
                    // Chips number their segments in more than one way.
                    let id = frame.get(IPV4_ID..).and_then(<[u8]>::first_chunk);
                    let id = id.copied().map_or(0, u16::from_be_bytes);
                    let segment =
                        Packet { payload: size.min(payload - offset), offset, id, ..whole };
                    let len = segment.write(scratch, own);
                    compare(frame, &scratch[..len])
                });
                judged.map_err(|it| it.of(format_args!("at {offset} of {payload}, MSS {size}")))?;
                segments += 1;
            }
        }
    }
    graded(true, segments, "segments")
}

/// The interface is on no VLAN here, so most chips leave the tag in for the driver to read.
pub(super) fn tag_insertion(rig: &mut Rig<'_>) -> Outcome {
    let (lengths, is_8139) = (tagged_lengths(rig), rig.card.chip() == "RTL8139C+");
    let mut cut_short = 0;
    for (tag, len) in TAGS.into_iter().zip(lengths) {
        rig.prepare(rig.own, len, len);
        rig.send(len, How::Tagged(tag))?;
        let verdicts = rig.next(&mut |frame, sent| {
            let is_cut = is_8139 && frame.len() == len - TAG_LEN;
            cut_short += usize::from(is_cut);
            compare(frame, &sent[..if is_cut { frame.len() } else { len }])
        })?;
        check_tag(verdicts.vlan, tag)?;
    }
    if cut_short != 0 {
        return Ok(finding!(Untested, "tags are right, but 4 bytes are cut, as QEMU does"));
    }
    graded(rig.card.handles_tags(), TAGS.len(), "frames")
}

pub(super) fn tag_stripping(rig: &mut Rig<'_>) -> Outcome {
    for (tag, len) in TAGS.into_iter().zip(tagged_lengths(rig)) {
        rig.card.set_vlan(Some(tag))?;
        rig.prepare(rig.own, len, len);
        rig.scratch.copy_within(TAG_OFFSET..len, TAG_OFFSET + TAG_LEN);
        let [high, low] = tag.tci().to_be_bytes();
        rig.scratch[TAG_OFFSET..][..TAG_LEN].copy_from_slice(&[0x81, 0x00, high, low]);
        rig.send(len + TAG_LEN, How::Plain)?;
        rig.prepare(rig.own, len, len);
        check_tag(rig.expect(len)?.vlan, tag)?;
    }
    graded(rig.card.handles_tags(), TAGS.len(), "frames")
}

fn tagged_lengths(rig: &mut Rig<'_>) -> [usize; 2] {
    [MIN_FRAME_LEN + 2 * TAG_LEN, rig.card.limits().max_frame()]
}

fn check_tag(found: Option<Vlan>, wanted: Vlan) -> Result<(), Finding> {
    match (found.map(Vlan::tci), wanted.tci()) {
        (None, wanted) => Err(finding!(Fail, "tag {wanted:#06x} is missing")),
        (Some(tag), wanted) if tag != wanted => {
            Err(finding!(Fail, "tag {wanted:#06x} came back as {tag:#06x}"))
        }
        _ => Ok(()),
    }
}
