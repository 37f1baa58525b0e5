//! Firmware files that hold no firmware.

/// `count` words that are neither zero nor alike.
pub(crate) fn words(seed: u32, count: usize) -> Vec<u32> {
    (seed..).take(count).map(|n| n.wrapping_mul(0x9e37_79b9) | 1).collect()
}

/// A file in Linux's form.
pub(crate) fn linux(version: [u8; 3], start: u32, load: u32, image: &[u32]) -> Vec<u8> {
    let [major, minor, fix] = version;
    let header = [u32::from_be_bytes([major, minor, fix, 0]), start, load];
    header.iter().chain(image).flat_map(|word| word.to_be_bytes()).collect()
}

/// A file in OpenBSD's form, of text, rodata and data at their addresses. It has a small bss.
pub(crate) fn openbsd(start: u32, sections: [(u32, &[u32]); 3]) -> Vec<u8> {
    let mut file = vec![12, 4, 13, start];
    let sizes = sections.map(|(_, words)| 4 * words.len() as u32);
    file.extend(sections.iter().zip(sizes).flat_map(|(&(address, _), size)| [address, size]));
    file.extend([0x7_0000, 0xcc, 0x7_00d0, 0x20c0, 0, sizes[0], sizes[0] + sizes[1]]);
    file.extend(sections.iter().flat_map(|(_, words)| *words));
    file.into_iter().flat_map(u32::to_le_bytes).collect()
}
