//! Frames that are well formed, or nearly so. Random bytes would never pass a checksum.

use std::sync::LazyLock;

use etherparse::IpNumber;

use crate::{Input, reference, settings};

pub const STATION: [u8; 6] = [2; 6];
pub(crate) const OUR_IPV4: [u8; 4] = [192, 0, 2, 2];
pub const MORE_FRAGMENTS: u16 = 0x2000;

/// Any frame, without its FCS.
pub fn any(input: &mut Input) -> Vec<u8> {
    let mut frame = match input.below(8) {
        0..4 => {
            let (protocol, segment) = segment(input);
            let options = options(input);
            let fragment =
                input.maybe(|input| input.pick(&[MORE_FRAGMENTS, 0]) ^ input.bits() as u16);
            ipv4(protocol, [input.below(2) as u16, fragment.unwrap_or(0)], &options, &segment)
        }
        4..7 => ipv6(input),
        _ => ethernet(input.any(), &[input.bytes(64), payload(input)]),
    };
    reference::seal(&mut frame);
    if input.rarely() {
        damage(&mut frame, input);
    }
    while frame.len() >= 12 && input.rarely() {
        let [high, low] = settings::tag(input).tci().to_be_bytes();
        frame.splice(12..12, [0x81, 0x00, high, low]);
    }
    frame
}

/// What a stack hands over for a large send, and its segment size.
pub fn long_write(input: &mut Input) -> (Vec<u8>, u16) {
    if input.rarely() {
        return (any(input), input.any());
    }
    let mss = match input.pick(&[1460, 1448, 536, 36, 37, 100, 2048, 0]) {
        0 => input.any(),
        usual => usual,
    };
    let len = usize::from(mss) * input.pick(&[2, 1, 3, 5, 24, 25, 64, 65, 130]) + input.below(80);
    let segment = [&tcp_header(input), noise(len % 0x10000, input)].concat();
    let mut frame = ipv4(IpNumber::TCP, [input.any(), 0], &[], &segment);
    reference::seal(&mut frame);
    (frame, mss)
}

/// Its checksums are left as zeros.
pub fn ipv4(protocol: IpNumber, [id, fragment]: [u16; 2], options: &[u8], data: &[u8]) -> Vec<u8> {
    let header_len = 20 + options.len();
    let version = (0x40 + header_len as u16 / 4) << 8;
    let words = [version, (header_len + data.len()) as u16, id, fragment];
    let rest = [64, protocol.0, 0, 0, 192, 0, 2, 1];
    ethernet(0x0800, &[words.map(u16::to_be_bytes).as_flattened(), &rest, &OUR_IPV4, options, data])
}

fn ethernet(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    [&[&STATION[..], &[4; 6], &kind.to_be_bytes()], parts].concat().concat()
}

fn ipv6(input: &mut Input) -> Vec<u8> {
    let (IpNumber(mut next), mut data) = segment(input);
    for _ in 0..input.pick(&[0, 0, 0, 1, 1, 2, 5]) {
        let units = input.pick(&[0, 0, 1, 3, 255]);
        data = [&[next, units], noise(6 + 8 * usize::from(units), input), &data].concat();
        // Hop-by-hop and destination options, routing, and a fragment.
        next = input.pick(&[0, 60, 0, 60, 43, 44]);
    }
    let [high, low] = (data.len() as u16).to_be_bytes();
    ethernet(
        0x86dd,
        &[&[0x60 | input.byte() >> 4, 0, 0, 0, high, low, next, 64], noise(32, input), &data],
    )
}

fn segment(input: &mut Input) -> (IpNumber, Vec<u8>) {
    let data = payload(input);
    let (protocol, header) = match input.below(8) {
        0..3 => (IpNumber::TCP, tcp_header(input)),
        3..5 => {
            let [high, low] = ((8 + data.len()) as u16).to_be_bytes();
            (IpNumber::UDP, vec![0, 7, input.byte(), input.byte(), high, low, 0, 0])
        }
        5 => (IpNumber::ICMP, vec![8, 0, 0, 0]),
        6 => (IpNumber::IPV6_ICMP, vec![128, 0, 0, 0]),
        _ => (IpNumber(input.byte()), Vec::new()),
    };
    (protocol, [&header, data].concat())
}

/// The ports are few, and the same in both directions, so that segments make connections.
pub fn tcp_header(input: &mut Input) -> Vec<u8> {
    let options = match input.below(4) {
        3 => vec![2, 4, input.byte(), 0xb4, 1, 3, 3, input.byte()],
        _ => options(input),
    };
    let (port, sequence) = (1 + input.below(20) as u8, input.bits().to_be_bytes());
    let [flags, window] = [input.byte() ^ 0x10, !input.byte()];
    let rest = [(5 + options.len() as u8 / 4) << 4, flags, window, 0xff, 0, 0, 0, 0];
    [&[0, port, 0, port][..], &sequence, &[0; 4], &rest, &options].concat()
}

/// Often none.
pub fn options(input: &mut Input) -> Vec<u8> {
    let mut options = input.maybe(|input| input.bytes(41)).unwrap_or_default().to_vec();
    options.resize(options.len().next_multiple_of(4), 0);
    options
}

/// Short, or about as long as an MTU.
fn payload(input: &mut Input) -> &'static [u8] {
    let len = match input.byte() {
        len @ 0..0xb0 => usize::from(len),
        0xb0..0xf0 => 1400 + input.below(128),
        0xf0..0xf8 => input.pick(&[500, 1700, 4000, 7050, 8900, 9100]) + input.below(128),
        0xf8.. => usize::from(input.any::<u16>()) % 20_000,
    };
    noise(len, input)
}

/// Bytes that differ from place to place, so that one that is misplaced shows. `len` is at most 64 Ki.
pub fn noise(len: usize, input: &mut Input) -> &'static [u8] {
    const LEN: usize = 0x10100;
    static ONES: [u8; LEN] = [0xff; _];
    static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        (0..LEN as u32).map(|n| (n.wrapping_mul(n).wrapping_mul(0x9e37_79b9) >> 24) as u8).collect()
    });
    match input.byte() {
        // Every addition then carries.
        0xff => &ONES[..len],
        start => &NOISE[start.into()..][..len],
    }
}

/// Changes bytes or the length, and may then mend the checksums.
fn damage(frame: &mut Vec<u8>, input: &mut Input) {
    for _ in 0..=input.below(3) {
        match input.below(8) {
            0 => frame.truncate(input.below(128)),
            1 => _ = frame.pop(),
            2 => frame.extend(input.bytes(32)),
            how => {
                let at = 12 + input.below(96);
                let new =
                    if how == 3 { input.pick(&[&[0, 0], &[0xff, 0xff]]) } else { input.bytes(4) };
                frame.iter_mut().skip(at).zip(new).for_each(|(byte, new)| *byte = *new);
            }
        }
    }
    if input.any() {
        reference::seal(frame);
    }
}
