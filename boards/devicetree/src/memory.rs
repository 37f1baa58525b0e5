//! RAM, and the parts of it that are taken.

use crate::{BadTree, Result, Span, Tree};

const PAGE: u64 = 4096;
const MAX_SPANS: usize = 64;

type Spans = heapless::Vec<Span, MAX_SPANS>;

const TOO_MANY: BadTree<'_> = BadTree::Whole("its memory is in more than 64 pieces");

impl<'a> Tree<'a> {
    /// The longest run of whole pages of RAM that is not reserved, and holds neither `image` nor
    /// the `tree` itself. It may be empty.
    ///
    /// It is an error if `image` is not all in RAM that was free for it.
    pub fn free_memory(&self, image: Span, tree: Span) -> Result<'a, Span> {
        let (mut free, mut fits) = (Spans::new(), true);
        let root = self.root();
        for node in root.children().filter(|node| node.lists("device_type", "memory")) {
            if node.is_enabled() {
                node.for_each_reg(|span| fits &= free.push(span).is_ok())?;
            }
        }
        if free.is_empty() {
            return Err(BadTree::Missing("memory node"));
        }
        let holds_image = |free: &Spans| {
            free.iter().any(|span| span.start <= image.start && image.end <= span.end)
        };
        if !holds_image(&free) {
            return Err(BadTree::Whole("its memory does not hold the image"));
        }

        for entry in self.0.memory_reservations() {
            fits &=
                remove(&mut free, entry.address()..entry.address().saturating_add(entry.size()));
        }
        // A child without `reg` only asks an operating system to set some memory aside.
        for node in root.child("reserved-memory").iter().flat_map(|node| node.children()) {
            if node.bytes("reg").is_some() && node.is_enabled() {
                node.for_each_reg(|span| fits &= remove(&mut free, span))?;
            }
        }
        if fits && !holds_image(&free) {
            return Err(BadTree::Whole("it reserves memory that the image is in"));
        }
        if !(fits && remove(&mut free, image) && remove(&mut free, tree)) {
            return Err(TOO_MANY);
        }
        let pages = free.iter().filter_map(|span| {
            Some(span.start.checked_next_multiple_of(PAGE)?..span.end / PAGE * PAGE)
        });
        let longest =
            pages.filter(|span| !span.is_empty()).max_by_key(|span| span.end - span.start);
        Ok(longest.unwrap_or(0..0))
    }
}

/// Returns whether the pieces that are left fit the list.
fn remove(free: &mut Spans, taken: Span) -> bool {
    taken.is_empty()
        || core::mem::take(free)
            .into_iter()
            .flat_map(|span| {
                [span.start..span.end.min(taken.start), span.start.max(taken.end)..span.end]
            })
            .filter(|piece| !piece.is_empty())
            .all(|piece| free.push(piece).is_ok())
}
