//! BAR 0. Every access is 32 bits wide.

use barewire_common::internal::Register;

pub(crate) type Word = Register<u32>;

/// The BAR has 16 KiB, of which the driver uses this much.
pub(crate) const WINDOW_SIZE: usize = 0x1000;

// The start of the BAR mirrors configuration space.
pub(crate) const PCI_ID: Word = Register::at(0x000);
pub(crate) const PCI_COMMAND: Word = Register::at(0x004);
pub(crate) const PCI_COMMAND_MWI: u32 = 1 << 4;
/// The cache line size in words, and above it the latency timer.
pub(crate) const PCI_TIMING: Word = Register::at(0x00c);

pub(crate) const HOST_CONTROL: Word = Register::at(0x040);
pub(crate) const HOST_INTERRUPTING: u32 = 0x01;
pub(crate) const HOST_CLEAR_INTERRUPT: u32 = 0x02;
pub(crate) const HOST_RESET: u32 = 0x08;
pub(crate) const HOST_WORD_SWAP: u32 = 0x20;
pub(crate) const HOST_MASK_PIN: u32 = 0x40;
pub(crate) const HOST_REVISION_SHIFT: u32 = 28;

pub(crate) const LOCAL_CONTROL: Word = Register::at(0x044);
pub(crate) const LOCAL_BANK_SIZE: u32 = 0x300;
pub(crate) const LOCAL_BANKS_OF_512K: u32 = 0x200;
pub(crate) const EEPROM_CLOCK: u32 = 1 << 20;
pub(crate) const EEPROM_DRIVE: u32 = 1 << 21;
pub(crate) const EEPROM_DATA_OUT: u32 = 1 << 22;
pub(crate) const EEPROM_DATA_IN: u32 = 1 << 23;

pub(crate) const MISC_CONFIG: Word = Register::at(0x050);
pub(crate) const MISC_SYNCHRONOUS_SRAM: u32 = 1 << 20;

pub(crate) const PCI_STATE: Word = Register::at(0x05c);
pub(crate) const PCI_READ_BURST_SHIFT: u32 = 2;
pub(crate) const PCI_WRITE_BURST_SHIFT: u32 = 5;
pub(crate) const PCI_MINIMUM_DMA_SHIFT: u32 = 8;
pub(crate) const PCI_READ_MULTIPLE: u32 = 1 << 17;
pub(crate) const PCI_66_MHZ: u32 = 1 << 19;
pub(crate) const PCI_32_BIT: u32 = 1 << 20;
/// The bus commands for DMA: Memory Read and Memory Write.
pub(crate) const PCI_BUS_COMMANDS: u32 = 0x7600_0000;

/// Selects the SRAM that is seen at [`SRAM_WINDOW`].
pub(crate) const WINDOW_BASE: Word = Register::at(0x068);
pub(crate) const SRAM_WINDOW: usize = 0x800;
pub(crate) const SRAM_WINDOW_BYTES: u32 = 0x800;

pub(crate) const CPU_A_STATE: Word = Register::at(0x140);
pub(crate) const CPU_A_PC: Word = Register::at(0x144);
pub(crate) const CPU_B_STATE: Word = Register::at(0x240);
pub(crate) const CPU_SINGLE_STEP: u32 = 0x02;
pub(crate) const CPU_SELF_TEST_FAILED: u32 = 0x10;
pub(crate) const CPU_HALT: u32 = 1 << 16;
pub(crate) const CPU_HALT_EXECUTED: u32 = 1 << 18;
/// Each of these bits is a reason why the CPU has stopped.
pub(crate) const CPU_STOPPED: u32 = 0xffff_0000;

/// Any write drops the interrupt, and 1 also suppresses new ones.
pub(crate) const IN_HANDLER: Word = mailbox(0);
pub(crate) const COMMAND_PRODUCER: Word = mailbox(1);
pub(crate) const SEND_PRODUCER: Word = mailbox(2);
pub(crate) const STANDARD_PRODUCER: Word = mailbox(3);
pub(crate) const JUMBO_PRODUCER: Word = mailbox(4);
pub(crate) const MINI_PRODUCER: Word = mailbox(5);

/// The low half of a 64-bit mailbox.
const fn mailbox(number: usize) -> Word {
    Register::at(0x504 + 8 * number)
}

/// The general communications area: plain SRAM with no reset values, which the firmware reads.
pub(crate) const COMMUNICATIONS: core::ops::Range<usize> = 0x600..0x800;
pub(crate) const STATION_ADDRESS: [Word; 2] = [Register::at(0x600), Register::at(0x604)];
pub(crate) const INFORMATION_BLOCK: [Word; 2] = [Register::at(0x608), Register::at(0x60c)];

pub(crate) const MODE: Word = Register::at(0x618);
pub(crate) const MODE_BIG_ENDIAN: u32 = 0x02;
pub(crate) const MODE_ONE_DMA: u32 = 0x40;
/// A jumbo frame waits for a jumbo buffer, and is not spread over standard ones.
pub(crate) const MODE_NO_JUMBO_SPILL: u32 = 0x200;
/// Word-swapped descriptors, frames in byte order, warnings and fatal errors.
pub(crate) const MODE_BASE: u32 = 0x4000_001c;

pub(crate) const DMA_CONFIG: [Word; 2] = [Register::at(0x61c), Register::at(0x620)];
pub(crate) const DMA_THRESHOLD_8_WORDS: u32 = 0x80;
pub(crate) const SEND_SHARE: Word = Register::at(0x624);
pub(crate) const EVENT_CONSUMER: Word = Register::at(0x628);
pub(crate) const COMMAND_CONSUMER: Word = Register::at(0x62c);
pub(crate) const RECEIVE_TICKS: Word = Register::at(0x630);
pub(crate) const SEND_TICKS: Word = Register::at(0x634);
pub(crate) const STATISTICS_TICKS: Word = Register::at(0x638);
pub(crate) const SEND_MAX_COALESCED: Word = Register::at(0x63c);
pub(crate) const RECEIVE_MAX_COALESCED: Word = Register::at(0x640);
pub(crate) const GIGABIT_REQUEST: Word = Register::at(0x648);
pub(crate) const SLOW_REQUEST: Word = Register::at(0x64c);
/// With any tag, and without the FCS.
pub(crate) const LARGEST_FRAME: Word = Register::at(0x660);
pub(crate) const GIGABIT_STATE: Word = Register::at(0x668);
pub(crate) const SLOW_STATE: Word = Register::at(0x66c);
pub(crate) const COMMAND_RING: usize = 0x700;
