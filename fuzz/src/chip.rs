//! What a machine needs of a chip.

use std::ops::Range;

use crate::{Area, Input, Memory};

/// The most that one call may take.
#[derive(Clone, Copy)]
pub struct Bound {
    /// Of registers, configuration space and descriptors, with barriers and cache upkeep.
    pub accesses: u32,
    pub delay_ms: u64,
}

/// Just enough of a chip for its driver to start and move frames. The machine adds the faults.
///
/// It checks each address at the moment that the driver hands it over, and goes by what the driver
/// [stored](Memory::told), not by what the fuzzer has made of that since.
pub trait Chip {
    const BOUND: Bound;
    /// Where writes have no effect that a driver could see. They are not counted.
    const IGNORED: Range<usize> = 0..0;
    const RECEIVES_INTO: Area = Area::Buffers;

    /// The bytes of the register window.
    fn window(&self) -> usize;

    /// The offset of a register that the driver reads.
    fn choose_register(&self, input: &mut Input) -> usize;

    /// The first word of configuration space.
    fn pci_id(&self) -> Option<u32>;

    fn read(&mut self, offset: usize, bytes: usize) -> u32;

    fn write(&mut self, memory: &mut Memory, offset: usize, bytes: usize, value: u32);

    /// The driver has stored to the descriptor field at this bus address.
    fn stored(&mut self, _memory: &Memory, _address: u64) {}

    /// Stores a frame. The input may spoil what is said of it.
    fn receive(&mut self, memory: &mut Memory, frame: &[u8], input: &mut Input);

    /// Finishes the oldest frame that waits to be sent, if any. The input may make it fail.
    fn send(&mut self, memory: &mut Memory, input: &mut Input) -> bool;

    /// Reports something other than a frame.
    fn report(&mut self, memory: &mut Memory, input: &mut Input);

    /// Works while the driver waits.
    fn work(&mut self, memory: &mut Memory) {
        self.send(memory, &mut Input::new(&[]));
    }
}
