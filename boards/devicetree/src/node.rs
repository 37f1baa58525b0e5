//! A node that knows its ancestors, and the cells of its properties.

use dtoolkit::Node as _;
use dtoolkit::fdt::{Fdt, FdtNode};

use crate::{BadTree, Result, Span};

/// Deeper nodes are not seen.
const MAX_DEPTH: usize = 8;

#[derive(Clone)]
pub(crate) struct Node<'a> {
    node: FdtNode<'a>,
    ancestors: heapless::Vec<FdtNode<'a>, MAX_DEPTH>,
}

impl<'a> Node<'a> {
    pub(crate) fn root(tree: Fdt<'a>) -> Self {
        Self { node: tree.root(), ancestors: heapless::Vec::new() }
    }

    pub(crate) fn parent(&self) -> Option<Self> {
        let mut ancestors = self.ancestors.clone();
        Some(Self { node: ancestors.pop()?, ancestors })
    }

    fn below(&self, node: FdtNode<'a>) -> Option<Self> {
        let mut ancestors = self.ancestors.clone();
        ancestors.push(self.node).ok()?;
        Some(Self { node, ancestors })
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = Self> {
        self.node.children().map_while(|node| self.below(node))
    }

    pub(crate) fn child(&self, name: &str) -> Option<Self> {
        self.below(self.node.child(name)?)
    }

    /// The first descendant that is `wanted`.
    pub(crate) fn find(&self, wanted: &dyn Fn(&Self) -> bool) -> Option<Self> {
        self.children().find_map(|node| if wanted(&node) { Some(node) } else { node.find(wanted) })
    }

    pub(crate) fn find_device(&self, models: &[&str]) -> Option<Self> {
        self.find(&|node| node.is_one_of(models) && node.is_enabled())
    }

    pub(crate) fn is_one_of(&self, models: &[&str]) -> bool {
        self.strings("compatible")
            .any(|listed| models.iter().any(|model| model.as_bytes() == listed))
    }

    pub(crate) fn is_enabled(&self) -> bool {
        matches!(self.strings("status").next(), None | Some(b"okay" | b"ok"))
    }

    pub(crate) fn bad(&self, name: &'static str, problem: &'static str) -> BadTree<'a> {
        BadTree::Property { node: self.node.name(), name, problem }
    }

    pub(crate) fn bytes(&self, name: &str) -> Option<&'a [u8]> {
        use dtoolkit::Property;
        self.node.property(name)?.value_as().ok()
    }

    pub(crate) fn strings(&self, name: &str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.bytes(name).into_iter().flat_map(|bytes| bytes.split(|&byte| byte == 0))
    }

    pub(crate) fn lists(&self, name: &str, wanted: &str) -> bool {
        self.strings(name).any(|listed| listed == wanted.as_bytes())
    }

    pub(crate) fn cells(&self, name: &'static str) -> Result<'a, Cells<'a>> {
        let rest = self.bytes(name).ok_or(self.bad(name, "is missing"))?;
        Ok(Cells { rest, node: self.node.name(), name })
    }

    /// A property of one cell, if it is there.
    pub(crate) fn number(&self, name: &'static str) -> Result<'a, Option<u32>> {
        let cell = self.bytes(name).map(<[u8; 4]>::try_from).transpose();
        Ok(cell.or(Err(self.bad(name, "is not one cell")))?.map(u32::from_be_bytes))
    }

    /// The cells of an address and of a size among this node's children.
    pub(crate) fn widths(&self) -> Result<'a, (u32, u32)> {
        Ok((self.number("#address-cells")?.unwrap_or(2), self.number("#size-cells")?.unwrap_or(1)))
    }

    /// The same on the bus that this node is on.
    pub(crate) fn own_widths(&self) -> Result<'a, (u32, u32)> {
        match self.parent().map_or(Ok((2, 1)), |bus| bus.widths())? {
            widths @ (1..=2, 0..=2) => Ok(widths),
            _ => Err(self.bad("reg", "is on a bus whose addresses are not one or two cells")),
        }
    }

    /// Calls `each` with every entry of `reg`, untranslated.
    pub(crate) fn for_each_reg(&self, mut each: impl FnMut(Span)) -> Result<'a, ()> {
        let (mut cells, (address, size)) = (self.cells("reg")?, self.own_widths()?);
        while !cells.is_empty() {
            let start = cells.take(address)?;
            each(cells.take_span(start, size)?);
        }
        Ok(())
    }

    /// Entry `index` of `reg`, which must be word-aligned and at least `least` bytes long.
    pub(crate) fn registers(&self, index: usize, least: u64) -> Result<'a, Span> {
        let (mut found, mut seen) = (None, 0);
        self.for_each_reg(|span| {
            found = found.take().or((seen == index).then_some(span));
            seen += 1;
        })?;
        let span = found.filter(|span| span.end - span.start >= least);
        let span = self.translate(span.ok_or(self.bad("reg", "is too small"))?, "ranges")?;
        match span.start != 0 && span.start.is_multiple_of(4) {
            true => Ok(span),
            false => Err(self.bad("reg", "is zero or misaligned")),
        }
    }

    /// Carries `span` from this node's bus to the CPU, through each bus's `ranges` or `dma-ranges`.
    pub(crate) fn translate(&self, mut span: Span, through: &'static str) -> Result<'a, Span> {
        let buses = core::iter::successors(self.parent(), Self::parent);
        for bus in buses.filter(|bus| !bus.ancestors.is_empty()) {
            if through == "ranges" || bus.bytes(through).is_some() {
                span = bus.carry_up(span, through)?;
            }
        }
        Ok(span)
    }

    fn carry_up(&self, span: Span, through: &'static str) -> Result<'a, Span> {
        let mut cells = self.cells(through)?;
        if cells.is_empty() {
            return Ok(span);
        }
        let ((below, size), (above, _)) = (self.widths()?, self.own_widths()?);
        while !cells.is_empty() {
            let (child, parent) = (cells.take(below)?, cells.take(above)?);
            let window = cells.take_span(parent, size)?;
            if child <= span.start && span.end - child <= window.end - parent {
                return Ok(span.start - child + parent..span.end - child + parent);
            }
        }
        Err(self.bad(through, "does not cover a device below it"))
    }
}

/// What is left to read of a property.
pub(crate) struct Cells<'a> {
    rest: &'a [u8],
    node: &'a str,
    name: &'static str,
}

impl<'a> Cells<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub(crate) fn bad(&self, problem: &'static str) -> BadTree<'a> {
        BadTree::Property { node: self.node, name: self.name, problem }
    }

    /// The next `count` cells, to be read on their own.
    pub(crate) fn split(&mut self, count: u32) -> Result<'a, Self> {
        let halves = self.rest.split_at_checked((count as usize).saturating_mul(4));
        let first;
        (first, self.rest) = halves.ok_or(self.bad("is cut short"))?;
        Ok(Self { rest: first, ..*self })
    }

    /// The next `count` cells, as one number.
    pub(crate) fn take(&mut self, count: u32) -> Result<'a, u64> {
        let bytes = self.split(count)?.rest;
        let number =
            bytes.iter().try_fold(0u64, |high, &low| Some(high.checked_mul(256)? | u64::from(low)));
        number.ok_or(self.bad("has a number of over 64 bits"))
    }

    pub(crate) fn cell(&mut self) -> Result<'a, u32> {
        Ok(self.take(1)? as u32)
    }

    /// The span from `start` whose length is the next `count` cells.
    pub(crate) fn take_span(&mut self, start: u64, count: u32) -> Result<'a, Span> {
        let end = start.checked_add(self.take(count)?);
        Ok(start..end.ok_or(self.bad("runs past the last address"))?)
    }
}
