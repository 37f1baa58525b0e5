//! The sizes and the bus settings that the docs give.

use barewire_common::platform::Registers;
use sonic::presets::Quadra;
use sonic::{
    Coherent, Config, Dcr, Error, Mmio, Nic, STAGING_BYTES, SmallStorage, SpinDelay, Station,
    Storage,
};

#[test]
fn a_registers_value_loses_its_width_and_its_reserved_bit() {
    assert_eq!([0xffff, 0x8019].map(|bits| Dcr::from_bits(bits).bits()), [0xbfdf, 0x8019]);
}

#[test]
fn storage_holds_its_lists_in_slots_of_32_bits() {
    // Six buffers are listed twice, and have a descriptor more. So has the transmit list, and the
    // CAM's 16 records have their mask behind them.
    let slots = 2 * 6 * 4 + 7 * 7 + 5 * 8 + 17 * 4;
    assert_eq!(SmallStorage::LEAST_DESCRIPTOR_BYTES, 4 * (slots + 1));
    assert_eq!(<Storage>::BUFFER_BYTES, 128 + 34 * 1536 + 32 * 1024);
    assert_eq!(STAGING_BYTES, 2 * 1536);
}

#[test]
fn the_window_holds_64_registers_at_a_stride_of_4() {
    let mut registers = [0u32; 64];
    // SAFETY: plain memory stands in for the chip, and is not accessed.
    assert_eq!(unsafe { Mmio::new(registers.as_mut_ptr().cast()) }.size(), 256);
}

#[test]
fn a_window_must_reach_the_end_of_the_last_register() {
    static STORAGE: SmallStorage = SmallStorage::new();
    let mut registers = [0u32; 64];
    // SAFETY: plain memory stands in for the chip, and the driver refuses it untouched.
    let (window, dma) = unsafe {
        (
            barewire_common::platform::Mmio::<255>::new(registers.as_mut_ptr().cast()),
            Coherent::identity(),
        )
    };
    let (platform, memory) = ((window, dma, SpinDelay::new(0)), STORAGE.take().unwrap());
    let started = Nic::<_, Quadra>::new(platform, memory, Config::new(), Station::LeftByFirmware);
    assert_eq!(started.unwrap_err().error, Error::WindowTooSmall(256));
}
