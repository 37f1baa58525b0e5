//! The entry points, and what each kind of loader has to say.

use core::arch::global_asm;
use core::ffi::CStr;
use core::ptr::with_exposed_provenance as at;

use barewire_pc::acpi::{RSDP_LEN, find_rsdp};
use barewire_pc::handover::{self, Handover};
use barewire_pc::screen::Framebuffer;
use multiboot2::{BootInformation, FramebufferTag};
use static_cell::StaticCell;

use super::console::Display;
use super::paging;

global_asm!(
    include_str!("entry.s"),
    start = sym super::start,
    top_table = sym paging::TOP_TABLE,
    gigabytes = sym paging::GIGABYTES,
    large_pages = sym paging::LARGE_PAGES,
    identity_gigabytes = const paging::IDENTITY_GIGABYTES,
    handover = const handover::ADDRESS,
    options(att_syntax),
);

const FROM_UEFI: u32 = 0;
const FROM_MULTIBOOT: u32 = 0x2bad_b002;
const TAG_HEADER_LEN: usize = 8;

pub(super) struct Boot {
    /// As `--board` spells it.
    pub(super) board: &'static str,
    pub(super) display: Option<Display>,
    pub(super) rsdp: &'static [u8],
    pub(super) settings_file: &'static [u8],
    pub(super) command_line: &'static [u8],
}

/// The first fields of Multiboot 1's information.
#[repr(C)]
struct Multiboot {
    flags: u32,
    _memory_and_device: [u32; 3],
    command_line: u32,
    module_count: u32,
    modules: u32,
}

impl Multiboot {
    const HAS_COMMAND_LINE: u32 = 1 << 2;
    const HAS_MODULES: u32 = 1 << 3;
}

impl Boot {
    /// # Safety
    /// Called once, with what the entry code passed.
    pub(super) unsafe fn read(protocol: u32, address: u32) -> Result<Self, &'static str> {
        let address = address as usize;
        // SAFETY: each loader leaves its structure, and all that it points to, below 4 GiB and
        // outside what the image writes.
        unsafe {
            match protocol {
                FROM_UEFI => Ok(Self::uefi(&*at(address))),
                FROM_MULTIBOOT => Ok(Self::multiboot(&*at(address))),
                multiboot2::MAGIC => {
                    static INFORMATION: StaticCell<BootInformation> = StaticCell::new();
                    let information = BootInformation::load(at(address))
                        .or(Err("the loader's Multiboot 2 information is malformed"))?;
                    Self::multiboot2(INFORMATION.init(information))
                }
                _ => Err("the loader speaks neither Multiboot 1 nor 2"),
            }
        }
    }

    fn uefi(handover: &'static Handover) -> Self {
        let screen = Some(handover.framebuffer).filter(|screen| screen.address != 0);
        Self {
            board: "uefi",
            display: screen.map(Display::Pixels),
            rsdp: &handover.rsdp,
            settings_file: &handover.file[..handover.file_len],
            command_line: handover::arguments(&handover.command_line),
        }
    }

    fn bios() -> Self {
        const AREA: (u32, u32) = (0xe_0000, 0x10_0000);
        const EXTENDED_AREA_SEGMENT: usize = 0x40e;
        // SAFETY: the first MiB is the BIOS's, and it maps to itself under a Multiboot loader.
        let areas = unsafe {
            let extended = u32::from(at::<u16>(EXTENDED_AREA_SEGMENT).read()) << 4;
            [between(extended, extended + 1024), between(AREA.0, AREA.1)]
        };
        Self {
            board: "pc",
            display: Some(Display::Vga),
            rsdp: areas.into_iter().find_map(find_rsdp).unwrap_or_default(),
            settings_file: &[],
            command_line: &[],
        }
    }

    /// # Safety
    /// The addresses in `information` are valid.
    unsafe fn multiboot(information: &Multiboot) -> Self {
        let mut boot = Self::bios();
        if information.flags & Multiboot::HAS_COMMAND_LINE != 0 {
            // SAFETY: the flag says that a terminated string is there.
            let line = unsafe { CStr::from_ptr(at(information.command_line as usize)) };
            boot.command_line = handover::arguments(line.to_bytes());
        }
        if information.flags & Multiboot::HAS_MODULES != 0 && information.module_count > 0 {
            // SAFETY: a module's entry starts with the bounds of its bytes.
            boot.settings_file = unsafe {
                let [start, end] = at::<[u32; 2]>(information.modules as usize).read_unaligned();
                between(start, end)
            };
        }
        boot
    }

    /// # Safety
    /// The addresses in `information` are valid.
    unsafe fn multiboot2(information: &'static BootInformation) -> Result<Self, &'static str> {
        let mut boot = Self::bios();
        if let Some(tag) = information.command_line_tag() {
            boot.command_line = tag.cmdline().or(Err("the command line is not UTF-8"))?.as_bytes();
        }
        if let Some(module) = information.module_tags().next() {
            // SAFETY: the caller vouches for it.
            boot.settings_file = unsafe { between(module.start_address(), module.end_address()) };
        }
        // GRUB on UEFI has neither a root pointer in the first MiB nor a text mode.
        if let Some(tag) = information.rsdp_v2_tag() {
            let rsdp = core::ptr::from_ref(tag).cast::<u8>().wrapping_add(TAG_HEADER_LEN);
            // SAFETY: the tag holds a copy of the root pointer.
            boot.rsdp = unsafe { core::slice::from_raw_parts(rsdp, RSDP_LEN) };
        }
        if let Some(screen) = information.framebuffer_tag().and_then(Result::ok).and_then(pixels) {
            boot.display = Some(Display::Pixels(screen));
        }
        Ok(boot)
    }
}

fn pixels(tag: &FramebufferTag) -> Option<Framebuffer> {
    let (address, width, height) = (tag.address(), tag.width(), tag.height());
    (tag.bpp() == 32).then(|| Framebuffer { address, width, height, stride: tag.pitch() / 4 })
}

/// # Safety
/// Those addresses are mapped, and nothing writes to them.
unsafe fn between(start: u32, end: u32) -> &'static [u8] {
    if start == 0 {
        return &[];
    }
    // SAFETY: the caller vouches for it.
    unsafe { core::slice::from_raw_parts(at(start as usize), end.saturating_sub(start) as usize) }
}
