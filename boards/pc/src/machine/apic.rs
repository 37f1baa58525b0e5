//! This CPU's local APIC: a one-shot timer, and the way in for every interrupt.

use x86_64::registers::model_specific::Msr;

use super::paging;

const BASE: u32 = 0x1b;
const BASE_ENABLED: u64 = 1 << 11;
const BASE_USES_MSRS: u64 = 1 << 10;
const FIRST_MSR: u32 = 0x800;
const MESSAGE_ADDRESS: u32 = 0xfee0_0000;

const ID: u32 = 0x02;
const TASK_PRIORITY: u32 = 0x08;
const END_OF_INTERRUPT: u32 = 0x0b;
const SPURIOUS: u32 = 0x0f;
const ENABLED_WITH_LAST_VECTOR: u32 = 0x1ff;
const TIMER: u32 = 0x32;
const FIRST_PIN: u32 = 0x35;
const FROM_THE_8259: u32 = 0x700;
const INITIAL_COUNT: u32 = 0x38;
const CURRENT_COUNT: u32 = 0x39;
const DIVIDER: u32 = 0x3e;
const BY_ONE: u32 = 0b1011;

/// Above any vector that firmware may have left in service.
const TIMER_VECTOR: u8 = 0xf0;
pub(super) const MESSAGE_VECTOR: u8 = 0xf1;

#[derive(Clone, Copy)]
pub(super) enum Apic {
    Memory(*mut u32),
    /// Some firmware locks it in x2APIC mode.
    Msrs,
}

impl Apic {
    pub(super) fn enable() -> Option<Self> {
        let mut register = Msr::new(BASE);
        // SAFETY: every x86-64 CPU has a local APIC, and interrupts are off.
        let base = unsafe {
            let base = register.read() | BASE_ENABLED;
            register.write(base);
            base
        };
        let apic = match base & BASE_USES_MSRS {
            0 => Self::Memory(paging::map(base & !0xfff, 4096, paging::UNCACHED)?.cast()),
            _ => Self::Msrs,
        };
        apic.write(SPURIOUS, ENABLED_WITH_LAST_VECTOR);
        apic.write(TASK_PRIORITY, 0);
        apic.write(FIRST_PIN, FROM_THE_8259);
        apic.write(DIVIDER, BY_ONE);
        apic.write(TIMER, TIMER_VECTOR.into());
        Some(apic)
    }

    fn read(self, register: u32) -> u32 {
        // SAFETY: only registers that every APIC has are named, and they touch no memory.
        unsafe {
            match self {
                Self::Memory(base) => base.add(4 * register as usize).read_volatile(),
                Self::Msrs => Msr::new(FIRST_MSR + register).read() as u32,
            }
        }
    }

    fn write(self, register: u32, value: u32) {
        // SAFETY: as in `read`.
        unsafe {
            match self {
                Self::Memory(base) => base.add(4 * register as usize).write_volatile(value),
                Self::Msrs => Msr::new(FIRST_MSR + register).write(value.into()),
            }
        }
    }

    /// Interrupts after `ticks`. With 0 it stops.
    pub(super) fn start_timer(self, ticks: u32) {
        self.write(INITIAL_COUNT, ticks);
    }

    pub(super) fn ticks_left(self) -> u32 {
        self.read(CURRENT_COUNT)
    }

    pub(super) fn end_interrupt(self) {
        self.write(END_OF_INTERRUPT, 0);
    }

    /// Where a card writes to interrupt this CPU, if its id fits into a message.
    pub(super) fn message_address(self) -> Option<u32> {
        let id = self.read(ID) >> if let Self::Msrs = self { 0 } else { 24 };
        (id < 0xff).then_some(MESSAGE_ADDRESS | id << 12)
    }
}
