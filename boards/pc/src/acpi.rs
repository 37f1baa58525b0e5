//! As much of ACPI's static tables as it takes to find a timer and the IOMMUs.

/// The length of the root pointer, from revision 2 on.
pub const RSDP_LEN: usize = 36;
const FIRST_RSDP_LEN: usize = 20;
const HEADER_LEN: usize = 36;
const MAX_TABLE_LEN: usize = 1 << 20;

/// Gives the bytes at a physical address, of a length.
pub trait Memory<'a>: Fn(u64, usize) -> Option<&'a [u8]> {}
impl<'a, F: Fn(u64, usize) -> Option<&'a [u8]>> Memory<'a> for F {}

/// A little-endian number of `len` bytes, at most 8.
pub(crate) fn field(bytes: &[u8], offset: usize, len: usize) -> Option<u64> {
    let bytes = bytes.get(offset..offset + len)?;
    Some(bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn is_rsdp(bytes: &[u8]) -> bool {
    let sum = |bytes: &[u8]| bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
    bytes.starts_with(b"RSD PTR ") && bytes.get(..FIRST_RSDP_LEN).map(sum) == Some(0)
}

/// Looks for the root pointer in an area of a BIOS's memory.
pub fn find_rsdp(area: &[u8]) -> Option<&[u8]> {
    (0..area.len()).step_by(16).map(|at| &area[at..]).find(|rest| is_rsdp(rest))
}

/// The firmware's tables. One that is malformed counts as absent.
pub struct Tables<'a, M> {
    memory: M,
    entries: &'a [u8],
    entry_len: usize,
}

impl<'a, M: Memory<'a>> Tables<'a, M> {
    /// Follows the root pointer.
    pub fn new(rsdp: &[u8], memory: M) -> Self {
        let root = || {
            let revision = *rsdp.get(15).filter(|_| is_rsdp(rsdp))?;
            let extended = field(rsdp, 24, 8).filter(|_| revision >= 2);
            let extended = extended.and_then(|address| table(&memory, address, b"XSDT"));
            let short = || Some((table(&memory, field(rsdp, 16, 4)?, b"RSDT")?, 4));
            extended.map(|table| (table, 8)).or_else(short)
        };
        let (entries, entry_len) = root().map_or((&[][..], 4), |(t, len)| (&t[HEADER_LEN..], len));
        Self { memory, entries, entry_len }
    }

    /// A table, with its header.
    pub fn find(&self, signature: &[u8; 4]) -> Option<&'a [u8]> {
        let mut entries = self.entries.chunks_exact(self.entry_len);
        entries.find_map(|entry| table(&self.memory, field(entry, 0, entry.len())?, signature))
    }

    /// The I/O port of the power management timer.
    pub fn timer_port(&self) -> Option<u16> {
        const IO_SPACE: u64 = 1;
        let fadt = self.find(b"FACP")?;
        let extended = field(fadt, 212, 8).filter(|_| field(fadt, 208, 1) == Some(IO_SPACE));
        let port = [extended, field(fadt, 76, 4)].into_iter().flatten().find(|&port| port != 0)?;
        port.try_into().ok()
    }
}

fn table<'a>(memory: &impl Memory<'a>, address: u64, signature: &[u8; 4]) -> Option<&'a [u8]> {
    let header = memory(address, HEADER_LEN).filter(|header| header.starts_with(signature))?;
    let len = field(header, 4, 4)? as usize;
    (HEADER_LEN..=MAX_TABLE_LEN).contains(&len).then(|| memory(address, len))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::iommu::{self, Unit};

    /// A root pointer at 16, and tables at multiples of 256.
    fn firmware(revision: u8) -> Vec<u8> {
        let mut memory = vec![0; 2048];
        let mut put = |at: usize, bytes: &[u8]| memory[at..][..bytes.len()].copy_from_slice(bytes);
        put(16, b"RSD PTR ");
        put(16 + 15, &[revision, 0, 1, 0, 0, 36, 0, 0, 0, 0, 2]);
        put(0x100, b"RSDT\x28");
        put(0x100 + 36, &[0, 3]);
        put(0x200, b"XSDT\x3c");
        put(0x200 + 36, &[0x400u64, 0x500, 0x600].map(u64::to_le_bytes).concat());
        put(0x300, b"FACP\x74");
        put(0x300 + 76, &[0x08, 0x06]);
        put(0x400, b"FACP\xf4");
        put(0x400 + 208, &[1, 32, 0, 0, 0x08, 0x18]);
        put(0x500, b"DMAR\x68");
        put(0x500 + 48, &[0, 0, 16, 0, 0, 0, 0, 0, 0, 0x00, 0xd9, 0xfe]);
        put(0x500 + 64, &[1, 0, 24, 0, 0, 0, 0, 0, 0, 0x10, 0x20, 0x30]);
        put(0x500 + 88, &[0, 0, 16, 0, 1, 0, 0, 0, 0, 0x10, 0xd9, 0xfe]);
        put(0x600, b"IVRS\x48");
        put(0x600 + 48, &[0x11, 0xb0, 24, 0, 2, 0, 0x40, 0, 0, 0, 0xb8, 0xfe]);
        memory[16 + 8] = memory[16..36].iter().fold(0u8, |sum, &byte| sum.wrapping_sub(byte));
        memory
    }

    fn read(memory: &[u8]) -> (Option<u16>, Vec<Unit>) {
        let at = |address: u64, len| memory.get(usize::try_from(address).ok()?..)?.get(..len);
        let tables = Tables::new(find_rsdp(memory).unwrap_or_default(), at);
        (tables.timer_port(), iommu::units(&tables).collect())
    }

    #[test]
    fn either_root_table_is_followed() {
        assert_eq!(read(&firmware(0)), (Some(0x608), vec![]));
        let units = [Unit::Intel(0xfed9_0000), Unit::Intel(0xfed9_1000), Unit::Amd(0xfeb8_0000)];
        assert_eq!(read(&firmware(2)), (Some(0x1808), units.to_vec()));
    }

    #[test]
    fn a_root_pointer_with_a_wrong_sum_is_passed_over() {
        let mut memory = firmware(2);
        memory[16 + 9] ^= 1;
        assert_eq!(read(&memory), (None, vec![]));
    }

    #[test]
    fn mangled_tables_end_the_search() {
        let (mut random, good) = (fastrand::Rng::with_seed(1), firmware(2));
        for _ in 0..20_000 {
            let mut memory = good.clone();
            for _ in 0..8 {
                let at = 0x100 * random.usize(..7) + random.usize(..96);
                memory[at] = [0, 0xff, random.u8(..)][random.usize(..3)];
            }
            assert!(read(&memory).1.len() <= memory.len() / 16);
        }
    }
}
