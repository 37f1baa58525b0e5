//! The PVH entry point and the command line.

use core::arch::global_asm;
use core::ffi::CStr;

use super::paging;

global_asm!(
    include_str!("entry.s"),
    start = sym super::start,
    top_table = sym paging::TOP_TABLE,
    gigabytes = sym paging::GIGABYTES,
    large_pages = sym paging::LARGE_PAGES,
    identity_gigabytes = const paging::IDENTITY_GIGABYTES,
    options(att_syntax),
);

/// The first fields of the `hvm_start_info` that a PVH loader passes.
#[repr(C)]
pub(super) struct StartInfo {
    magic: u32,
    _version: u32,
    _flags: u32,
    _module_count: u32,
    _modules: u64,
    command_line: u64,
}

impl StartInfo {
    const MAGIC: u32 = 0x336e_c578;

    pub(super) fn command_line(&self) -> &[u8] {
        if self.magic != Self::MAGIC || self.command_line == 0 {
            return &[];
        }
        let text = core::ptr::with_exposed_provenance(self.command_line as usize);
        // SAFETY: the loader left a terminated string there, outside the image and below 4 GiB,
        // where addresses map to themselves. Nothing writes outside the image.
        unsafe { CStr::from_ptr(text) }.to_bytes()
    }
}
