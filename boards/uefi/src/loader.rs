//! Puts the image below 4 GiB, where every card reaches it, and leaves the firmware behind.

use core::arch::asm;
use core::convert::Infallible;
use core::time::Duration;

use barewire_pc::handover::{self, ALIGNMENT, Handover, Header};
use barewire_pc::screen::Framebuffer;
use uefi::boot::{self, AllocateType, MemoryType, OpenProtocolAttributes, OpenProtocolParams};
use uefi::proto::console::gop::{GraphicsOutput, PixelFormat};
use uefi::table::cfg::ConfigTableEntry;
use uefi::{Handle, Status, println, system};

use crate::settings;

const FIVE_LEVEL_PAGING: u64 = 1 << 12;
/// The firmware's menu is about to cover the message.
const TIME_TO_READ: Duration = Duration::from_secs(20);

/// The PC image's bytes, from its header on. Tools overwrite it in the file.
#[unsafe(link_section = ".pc")]
static IMAGE: [u8; 1536 * 1024] = [0; _];

#[uefi::entry]
fn main() -> Status {
    // The image only draws on a blank screen, and its first line must start a line.
    let _ = system::with_stdout(|screen| screen.enable_cursor(false));
    let _ = system::with_stdout(|screen| screen.clear());
    println!();
    let Err(error) = start();
    println!("error: {error}");
    boot::stall(TIME_TO_READ);
    Status::LOAD_ERROR
}

fn start() -> Result<Infallible, &'static str> {
    static SECTION: &[u8] = &IMAGE;
    // SAFETY: a static is valid to read. Volatile, or the compiler would use the zeros above.
    let image = unsafe { (&raw const SECTION).read_volatile() };
    // SAFETY: the section is longer than a header, which holds only integers.
    let header = unsafe { image.as_ptr().cast::<Header>().read_unaligned() };
    if header.uefi_entry == 0 {
        return Err("this file holds no image: make it with `cargo xtask build --board uefi`");
    }
    if control_register_4() & FIVE_LEVEL_PAGING != 0 {
        return Err("the firmware uses five-level paging: turn that off in its set-up");
    }

    let memory = allocate(header.end as usize)?;
    let loaded = &mut memory[header.start as usize..header.loaded_end as usize];
    loaded.copy_from_slice(&image[..loaded.len()]);
    let room = &mut memory[handover::ADDRESS..][..size_of::<Handover>()];
    // SAFETY: the bytes are aligned and all zero, which is a value.
    let handover = unsafe { &mut *room.as_mut_ptr().cast::<Handover>() };
    handover.file_len = settings::read_file(&mut handover.file)?;
    settings::read_command_line(&mut handover.command_line)?;
    copy_rsdp(&mut handover.rsdp);
    if let Some(screen) = framebuffer() {
        handover.framebuffer = screen;
    }

    let base = memory.as_mut_ptr();
    // SAFETY: no protocol is open any longer. The firmware's drivers stop here, and the state is
    // then what `Header::uefi_entry` asks for.
    unsafe {
        core::mem::forget(boot::exit_boot_services(None));
        let entry: extern "sysv64" fn(u32) -> ! =
            core::mem::transmute(base.add(header.uefi_entry as usize));
        entry(base.expose_provenance() as u32)
    }
}

fn control_register_4() -> u64 {
    let value;
    // SAFETY: reading it changes nothing, and an application runs in ring 0.
    unsafe { asm!("mov {}, cr4", out(reg) value, options(nomem, nostack)) };
    value
}

/// Zeroed memory that can be executed, and lies at least its own length above address 0.
fn allocate(len: usize) -> Result<&'static mut [u8], &'static str> {
    const TOO_LITTLE: &str = "the firmware has too little free memory below 4 GiB";
    let below = AllocateType::MaxAddress(u32::MAX.into());
    let pages = (len + ALIGNMENT) / boot::PAGE_SIZE;
    let start = boot::allocate_pages(below, MemoryType::LOADER_CODE, pages).or(Err(TOO_LITTLE))?;
    let start = start.as_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT));
    if start.addr() < len {
        return Err(TOO_LITTLE);
    }
    // SAFETY: the bytes lie inside the allocation, which is never freed.
    unsafe {
        start.write_bytes(0, len);
        Ok(core::slice::from_raw_parts_mut(start, len))
    }
}

fn copy_rsdp<const LEN: usize>(rsdp: &mut [u8; LEN]) {
    let address = system::with_config_table(|tables| {
        let find = |guid| Some(tables.iter().find(|table| table.guid == guid)?.address);
        find(ConfigTableEntry::ACPI2_GUID).or_else(|| find(ConfigTableEntry::ACPI_GUID))
    });
    if let Some(address) = address {
        // SAFETY: firmware maps all memory. What follows a shorter root pointer is not looked at.
        *rsdp = unsafe { address.cast::<[u8; LEN]>().read() };
    }
}

/// The first screen whose pixels can be written without the firmware.
fn framebuffer() -> Option<Framebuffer> {
    let screens = boot::locate_handle_buffer(boot::SearchType::from_proto::<GraphicsOutput>());
    screens.ok()?.iter().find_map(|&handle: &Handle| {
        let parameters =
            OpenProtocolParams { handle, agent: boot::image_handle(), controller: None };
        // Opening it exclusively would take it from the console, which errors still need.
        // SAFETY: nothing removes the protocol while this function runs.
        let mut output = unsafe {
            boot::open_protocol::<GraphicsOutput>(parameters, OpenProtocolAttributes::GetProtocol)
        }
        .ok()?;
        let mode = output.current_mode_info();
        let (width, height) = mode.resolution();
        matches!(mode.pixel_format(), PixelFormat::Rgb | PixelFormat::Bgr).then(|| Framebuffer {
            address: output.frame_buffer().as_mut_ptr().addr() as u64,
            width: width as u32,
            height: height as u32,
            stride: mode.stride() as u32,
        })
    })
}
