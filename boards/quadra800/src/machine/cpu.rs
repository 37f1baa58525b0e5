//! What WebAssembly cannot say. `native/cpu.h` defines each of these, and GCC inlines them.
//!
//! A pointer is a physical address. Rust's own loads and stores are little-endian and never
//! volatile; the ones here are the 68040's, big-endian, and exactly one access each.

// SAFETY: `native/cpu.h` has the same signatures, and those marked safe change no memory.
#[link(wasm_import_module = "cpu")]
unsafe extern "C" {
    pub(super) fn load8(address: usize) -> u8;
    pub(super) fn load16(address: usize) -> u16;
    pub(super) fn load32(address: usize) -> u32;
    pub(super) fn store8(address: usize, value: u8);
    pub(super) fn store16(address: usize, value: u16);
    pub(super) fn store32(address: usize, value: u32);

    /// Completes every earlier load and store.
    pub(super) safe fn barrier();
    /// Writes back and drops the data cache's line at `address`.
    pub(super) safe fn flush_line(address: usize);
    /// Writes back and drops the data cache's lines of the 4 KiB page at `address`.
    pub(super) safe fn flush_page(address: usize);

    /// Lets the timer interrupt. An interrupt does nothing but mask all others and leave a mark.
    pub(super) safe fn allow_timer();
    /// Whether there has been an interrupt since `allow_timer`.
    pub(super) safe fn was_interrupted() -> bool;
    /// Masks all interrupts.
    pub(super) safe fn mask_interrupts();
    /// Halts until the timer interrupts, or with `for_card` the card. Returns whether the card did.
    pub(super) safe fn sleep(for_card: bool) -> bool;
    /// Lets interrupts in for a moment, and returns whether the card's came.
    pub(super) safe fn card_is_waiting() -> bool;
    pub(super) safe fn halt() -> !;

    /// A byte of the image's `.settings` section, which is outside the module.
    pub(super) safe fn settings_byte(index: u8) -> u8;
}

/// The C side calls this for a CPU exception, on fresh stacks.
#[unsafe(no_mangle)]
extern "C" fn report_exception(vector: u32, instruction: u32) -> ! {
    barewire_runtime::crash(format_args!("CPU exception {vector} at {instruction:#x}"))
}
