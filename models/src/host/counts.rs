//! What a driver has done to its platform.

use std::collections::BTreeMap;
use std::time::Duration;

/// Counts of a driver's calls to its platform.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Register reads.
    pub register_reads: u64,
    /// Register writes, doorbells included.
    pub register_writes: u64,
    /// Register reads, by offset.
    pub reads_at: BTreeMap<usize, u64>,
    /// Register writes, by offset.
    pub writes_at: BTreeMap<usize, u64>,
    /// Register writes that announced frames to send.
    pub doorbells: u64,
    /// Configuration reads and writes.
    pub config_accesses: u64,
    /// Descriptor loads.
    pub descriptor_loads: u64,
    /// Descriptor stores.
    pub descriptor_stores: u64,
    /// Write barriers.
    pub write_barriers: u64,
    /// Read barriers.
    pub read_barriers: u64,
    /// Calls of `sync_for_device`.
    pub syncs_for_device: u64,
    /// Calls of `sync_for_cpu`.
    pub syncs_for_cpu: u64,
    /// The bytes named in both kinds of call.
    pub bytes_synced: u64,
    /// Calls of `map`, failed ones included.
    pub maps: u64,
    /// Calls of `unmap`.
    pub unmaps: u64,
    /// The time spent in the delay.
    pub delayed: Duration,
    /// Rises of the card's interrupt: the messages that MSI would have sent.
    pub interrupt_edges: u64,
}

/// A call that a driver is about to make to its platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// A read of the register at this offset.
    RegisterRead(usize),
    /// A write to the register at this offset, of this value.
    RegisterWrite(usize, u32),
    /// A configuration read or write.
    Config,
    /// A descriptor load.
    DescriptorLoad,
    /// A descriptor store.
    DescriptorStore,
    /// A write barrier.
    WriteBarrier,
    /// A read barrier.
    ReadBarrier,
    /// Cache upkeep before the card gets this many bytes.
    SyncForDevice(usize),
    /// Cache upkeep before the CPU gets this many bytes.
    SyncForCpu(usize),
    /// A call of `map`.
    Map,
    /// A call of `unmap`.
    Unmap,
    /// A delay.
    Delay(Duration),
}

impl Counts {
    pub(super) fn count(&mut self, access: Access) {
        match access {
            Access::RegisterRead(offset) => {
                self.register_reads += 1;
                *self.reads_at.entry(offset).or_default() += 1;
            }
            Access::RegisterWrite(offset, _) => {
                self.register_writes += 1;
                *self.writes_at.entry(offset).or_default() += 1;
            }
            Access::Config => self.config_accesses += 1,
            Access::DescriptorLoad => self.descriptor_loads += 1,
            Access::DescriptorStore => self.descriptor_stores += 1,
            Access::WriteBarrier => self.write_barriers += 1,
            Access::ReadBarrier => self.read_barriers += 1,
            Access::SyncForDevice(bytes) => {
                self.syncs_for_device += 1;
                self.bytes_synced += bytes as u64;
            }
            Access::SyncForCpu(bytes) => {
                self.syncs_for_cpu += 1;
                self.bytes_synced += bytes as u64;
            }
            Access::Map => self.maps += 1,
            Access::Unmap => self.unmaps += 1,
            Access::Delay(span) => self.delayed += span,
        }
    }
}
