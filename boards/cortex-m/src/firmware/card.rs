//! The SONIC, and the SRAM that it shares with the CPU. It cannot reach the CPU's own RAM.

use core::ptr::{self, NonNull};

use barewire_common::interrupt::Handle;
use barewire_common::platform::NonCoherent;
use barewire_common::platform::cache::CortexM;
use cortex_m::interrupt::{self, InterruptNumber};
use cortex_m::peripheral::{MPU, NVIC};
use sonic::{
    Board, Config, Dcr, Driver, Error, Le16, Mmio, Nic, Region, SpinDelay, Station, Storage,
    WaitStates,
};

use super::clock::CPU_MHZ;

/// In the architecture's region for external devices, which is never cached.
const REGISTERS: usize = 0xa000_0000;
/// In its region for external RAM, which is cached. The chip sees it at address 0.
const SRAM: usize = 0x6000_0000;
const SRAM_LEN: usize = 32 * 1024;
/// The start of the SRAM, which the MPU keeps out of the cache.
const DESCRIPTORS_LEN: usize = 2048;
const STATION: [u8; 6] = [0x02, 0, 0, 0, 0, 1];

type Sizes = Storage<12, 8, 8192>;

const _: () = assert!(Sizes::LEAST_DESCRIPTOR_BYTES <= DESCRIPTORS_LEN);
const _: () = assert!(Sizes::BUFFER_BYTES <= SRAM_LEN - DESCRIPTORS_LEN);

struct Wiring;

impl Board for Wiring {
    type Layout = Le16;
    const STRIDE: usize = 2;
    const DCR: Dcr = Dcr::new().with_wait_states(WaitStates::One);
    const SONIC_16: bool = true;
}

#[derive(Clone, Copy)]
struct CardLine;

// SAFETY: every core has line 0.
unsafe impl InterruptNumber for CardLine {
    fn number(self) -> u16 {
        0
    }
}

/// For use before the data cache is turned on.
pub(super) fn uncache_descriptors(mpu: &mut MPU) {
    const NEVER_EXECUTE: u32 = 1 << 28;
    const FULL_ACCESS: u32 = 0b011 << 24;
    const NORMAL_UNCACHED: u32 = 0b001 << 19;
    const SIZE: u32 = (DESCRIPTORS_LEN.ilog2() - 1) << 1;
    const ENABLE: u32 = 1;
    const DEFAULT_MAP_ELSEWHERE: u32 = 1 << 2;
    // SAFETY: this changes only how memory that nothing uses yet is cached.
    unsafe {
        mpu.rnr.write(0);
        mpu.rbar.write(SRAM as u32);
        mpu.rasr.write(NEVER_EXECUTE | FULL_ACCESS | NORMAL_UNCACHED | SIZE | ENABLE);
        mpu.ctrl.write(DEFAULT_MAP_ELSEWHERE | ENABLE);
    }
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
}

/// # Safety
/// At most one call, after [`uncache_descriptors`].
pub(super) unsafe fn start() -> Result<impl Driver, Error> {
    // SAFETY: the board has the chip and the SRAM at these addresses, and nothing else uses either.
    let (registers, dma, sram) = unsafe {
        let sram = NonNull::new_unchecked(ptr::with_exposed_provenance_mut(SRAM));
        (
            Mmio::new(ptr::with_exposed_provenance_mut(REGISTERS)),
            NonCoherent::new(CortexM::new(), SRAM..SRAM + DESCRIPTORS_LEN, SRAM, 0),
            Region::from_raw_parts(sram, SRAM_LEN),
        )
    };
    let (descriptors, buffers) = sram.split_at(DESCRIPTORS_LEN);
    let platform = (registers, dma, SpinDelay::new(CPU_MHZ));
    let memory = Sizes::place(descriptors, buffers);
    Ok(Nic::<_, Wiring>::new(platform, memory, Config::new(), Station::plain(STATION)?)?)
}

/// Sleeps until any interrupt. The card's is served here, and so needs no vector.
pub(super) fn sleep(card: &Handle<impl Driver>) {
    interrupt::free(|_| {
        // The line's level makes it pending again if the card still holds it.
        NVIC::unpend(CardLine);
        if !card.signal().is_stuck() {
            // SAFETY: it is masked again before interrupts are taken.
            unsafe { NVIC::unmask(CardLine) };
        }
        cortex_m::asm::dsb();
        cortex_m::asm::wfi();
        NVIC::mask(CardLine);
        cortex_m::asm::dsb();
        cortex_m::asm::isb();
        if NVIC::is_pending(CardLine) && !card.on_level() {
            card.signal().nobody_claimed();
        }
    });
}
