//! One mapped range, as the CPU sees it and as the card does.

use std::ops::Range;
use std::ptr::{self, NonNull};

/// What the chip reads from cached memory that was never written back.
const STALE: u8 = 0xa5;

/// A mapped range. Whoever took the platform vouched that it is valid while `live`.
///
/// The host's own memory is the CPU's view. Ranges are offsets into it.
pub(super) struct Grant {
    pub(super) memory: NonNull<[u8]>,
    pub(super) bus: u64,
    pub(super) live: bool,
    /// The card's view: of every byte behind a cache, and otherwise of those with a store on its
    /// way. Empty if the views never differ.
    pub(super) ram: Vec<u8>,
    pub(super) cache_line: Option<usize>,
    /// Each cache line as it was when last filled or written back, to tell the dirty ones.
    clean: Vec<u8>,
}

pub(super) fn addresses(memory: NonNull<[u8]>) -> Range<usize> {
    memory.addr().get()..memory.addr().get() + memory.len()
}

impl Grant {
    /// Every cache line starts dirty, since nobody knows what the CPU did before.
    pub(super) fn new(
        memory: NonNull<[u8]>,
        bus: u64,
        cache_line: Option<usize>,
        reorders: bool,
    ) -> Self {
        let mut grant = Self { memory, bus, live: true, ram: vec![], cache_line, clean: vec![] };
        let whole = 0..memory.len();
        if cache_line.is_some() {
            grant.clean = grant.cpu(whole).iter().map(|byte| !byte).collect();
            grant.ram = vec![STALE; memory.len()];
        } else if reorders {
            grant.ram = grant.cpu(whole).to_vec();
        }
        grant
    }

    pub(super) fn revoke(&mut self) {
        (self.live, self.ram, self.clean) = (false, vec![], vec![]);
    }

    pub(super) fn start(&self) -> usize {
        self.memory.addr().get()
    }

    fn pointer(&self, range: &Range<usize>) -> *mut u8 {
        assert!(self.live && range.start <= range.end && range.end <= self.memory.len());
        self.memory.cast::<u8>().as_ptr().wrapping_add(range.start)
    }

    pub(super) fn cpu(&self, range: Range<usize>) -> &[u8] {
        // SAFETY: the range is inside a live grant, and the driver does not run while we look.
        unsafe { std::slice::from_raw_parts(self.pointer(&range), range.len()) }
    }

    pub(super) fn write_cpu(&self, offset: usize, from: &[u8]) {
        let to = self.pointer(&(offset..offset + from.len()));
        // SAFETY: the range is inside a live grant, which no slice of ours overlaps.
        unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to, from.len()) }
    }

    /// The card's stores reach the CPU.
    pub(super) fn show_cpu(&mut self, range: Range<usize>) {
        self.write_cpu(range.start, &self.ram[range.clone()]);
        if self.cache_line.is_some() {
            self.clean[range.clone()].copy_from_slice(&self.ram[range]);
        }
    }

    /// The CPU's stores reach the card. Behind a cache, those are the lines last
    /// [cleaned](Self::mark_clean).
    pub(super) fn show_card(&mut self, range: Range<usize>) {
        let mut ram = std::mem::take(&mut self.ram);
        ram[range.clone()].copy_from_slice(match self.cache_line {
            Some(_) => &self.clean[range],
            None => self.cpu(range),
        });
        self.ram = ram;
    }
}

/// The cache.
impl Grant {
    /// The lines that `range` touches, as far as they are granted. None without a cache.
    pub(super) fn lines(&self, range: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (line, len) = (self.cache_line.unwrap_or(1), self.memory.len());
        let skew = self.start() % line;
        let end = if self.cache_line.is_none() || range.is_empty() { 0 } else { skew + range.end };
        let starts = ((skew + range.start) / line * line..end).step_by(line);
        starts.map(move |start| start.saturating_sub(skew)..(start + line - skew).min(len))
    }

    /// Whether a line of `range` also holds memory that is not this grant's.
    pub(super) fn shares_a_line(&self, range: &Range<usize>) -> bool {
        self.lines(range).any(|line| Some(line.len()) != self.cache_line)
    }

    pub(super) fn is_dirty(&self, line: &Range<usize>) -> bool {
        *self.cpu(line.clone()) != self.clean[line.clone()]
    }

    /// A line sets out for memory.
    pub(super) fn mark_clean(&mut self, line: Range<usize>) {
        let mut clean = std::mem::take(&mut self.clean);
        clean[line.clone()].copy_from_slice(self.cpu(line));
        self.clean = clean;
    }

    /// Writes a line back at once, if it is dirty.
    pub(super) fn evict(&mut self, line: Range<usize>) {
        if self.is_dirty(&line) {
            self.mark_clean(line.clone());
            self.show_card(line);
        }
    }
}
