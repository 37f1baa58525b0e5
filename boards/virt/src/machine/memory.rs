//! What lies where in RAM: the image, the device tree and the sockets' buffers.

use core::slice;

use barewire_apps::FULL_MEMORY;
use barewire_devicetree::{BadTree, Span, Tree};
use barewire_runtime::fail;

use super::paging::{Kind, Tables};
use super::{console, cpu};

const TREE_ALIGN: usize = 8;

// `image.ld` places these.
unsafe extern "C" {
    static image_start: u8;
    static code_end: u8;
    static data_start: u8;
    static bss_end: u8;
    static stack_start: u8;
    static image_end: u8;
}

/// The parts of the image. A guard page lies between the data and the stack.
pub(super) struct Layout {
    code: Span,
    constants: Span,
    data: Span,
    stack: Span,
}

impl Layout {
    pub(super) fn new() -> Self {
        let span = |start: *const u8, end: *const u8| start.addr() as u64..end.addr() as u64;
        Self {
            code: span(&raw const image_start, &raw const code_end),
            constants: span(&raw const code_end, &raw const data_start),
            data: span(&raw const data_start, &raw const bss_end),
            stack: span(&raw const stack_start, &raw const image_end),
        }
    }

    pub(super) fn whole(&self) -> Span {
        self.code.start..self.stack.end
    }

    /// Maps the image and the first console, and turns the MMU and the caches on.
    ///
    /// # Safety
    /// At most one call, with the MMU off.
    pub(super) unsafe fn start_paging(&self) -> Tables {
        // SAFETY: the caller makes only one call.
        let mut tables = unsafe { Tables::take() };
        for (span, kind) in [
            (&self.code, Kind::Code),
            (&self.constants, Kind::Constants),
            (&self.data, Kind::Data),
            (&self.stack, Kind::Data),
            (&console::registers(cpu::FIRST_CONSOLE), Kind::Device),
        ] {
            tables.map(span.clone(), kind).unwrap_or_else(|error| fail(error));
        }
        // SAFETY: all that the program uses maps to itself, and it has written nowhere else.
        unsafe { cpu::start_mmu(tables.root(), self.data.start..self.stack.end) };
        tables
    }
}

pub(super) fn span_of(bytes: &[u8]) -> Span {
    let start = bytes.as_ptr().addr() as u64;
    start..start + bytes.len() as u64
}

/// # Safety
/// Unless `address` is 0, it is in RAM that nothing will write to.
pub(super) unsafe fn map_tree(
    tables: &mut Tables,
    address: usize,
) -> Result<&'static [u8], BadTree<'static>> {
    if address == 0 || !address.is_multiple_of(TREE_ALIGN) {
        return Err(BadTree::Whole(
            "the loader passed none; boot the .bin file as Linux is booted",
        ));
    }
    let (start, image) = (address as u64, Layout::new().whole());
    let mut map = |len: usize| {
        let end = start.saturating_add(len as u64);
        if start < image.end && image.start < end {
            return Err(BadTree::Whole("the loader put it where the image's memory is"));
        }
        tables.map(start..end, Kind::Constants)
    };
    let head = map(size_of::<u64>())?;
    // SAFETY: these bytes were just mapped.
    let len = Tree::len_from(unsafe { head.cast::<[u8; 8]>().read() })?;
    // SAFETY: so were these, and the caller says that they stay as they are.
    Ok(unsafe { slice::from_raw_parts(map(len)?, len) })
}

/// As much of `free` as the sockets can use.
///
/// # Safety
/// `free` is RAM that nothing else uses.
pub(super) unsafe fn for_sockets(
    tables: &mut Tables,
    free: Span,
) -> Result<&'static mut [u8], BadTree<'static>> {
    let len = FULL_MEMORY.min((free.end - free.start) as usize);
    if len == 0 {
        return Ok(&mut []);
    }
    let start = tables.map(free.start..free.start + len as u64, Kind::Data)?;
    // SAFETY: it is mapped and ours. Zeroed, so that nothing the loader left can reach the wire.
    unsafe {
        start.write_bytes(0, len);
        Ok(slice::from_raw_parts_mut(start, len))
    }
}
