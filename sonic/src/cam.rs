//! The address filter: sixteen exact addresses, and no hash.

use barewire_common::platform::{Dma, Registers};
use barewire_common::{Filter, MacAddress};

use crate::Board;
use crate::bus::Bus;
use crate::descriptors::Area;
use crate::registers::{
    CAP, CDC, CDP, CEP, RCR_ALL_MULTICAST, RCR_ALL_UNICAST, RCR_BROADCAST, RCR_KEEP_DAMAGED,
    RCR_KEEP_RUNTS,
};

const ENTRIES: usize = 16;
/// Where Mac OS leaves the station's address.
pub(crate) const MAC_OS_ENTRY: u8 = 15;
/// An entry's number and its three words.
pub(crate) const FIELDS: usize = 4;
/// The mask of enabled entries follows the last record, as if it began another.
pub(crate) const RECORDS: usize = ENTRIES + 1;

pub(crate) type Records<M, L> = Area<M, L, FIELDS>;

/// Readies a load of the station's address and as many groups as fit, from entry `first` on.
pub(crate) fn prepare<B: Board>(
    bus: &Bus<impl Registers, B>,
    records: &Records<impl Dma, B::Layout>,
    first: u8,
    station: MacAddress,
    filter: &Filter,
) {
    let mut count = 0;
    for &MacAddress([a, b, c, d, e, f]) in [&station].into_iter().chain(filter.groups()) {
        let Some(record) = records.at(count).filter(|_| count < ENTRIES) else { break };
        record.set::<0>(((usize::from(first) + count) % ENTRIES) as u16);
        record.set::<1>(u16::from_le_bytes([a, b]));
        record.set::<2>(u16::from_le_bytes([c, d]));
        record.set::<3>(u16::from_le_bytes([e, f]));
        count += 1;
    }
    if let Some(mask) = records.at(count) {
        mask.set::<0>((((1u32 << count) - 1) as u16).rotate_left(first.into()));
    }
    records.dma().write_barrier();
    bus.write(CDP, records.pointer(0));
    bus.write(CDC, count as u16);
}

/// The bits of RCR that go with that load. Damaged frames are taken too, so that each can be
/// counted under its cause.
pub(crate) fn accept(filter: &Filter) -> u16 {
    let mut rcr = RCR_BROADCAST | RCR_KEEP_DAMAGED | RCR_KEEP_RUNTS;
    if filter.takes_all_multicast() || filter.groups().len() >= ENTRIES {
        rcr |= RCR_ALL_MULTICAST;
    }
    if filter.is_promiscuous() {
        rcr |= RCR_ALL_UNICAST;
    }
    rcr
}

/// The address in an entry. The chip must be in reset.
pub(crate) fn read(bus: &Bus<impl Registers, impl Board>, entry: u8) -> MacAddress {
    bus.write(CEP, entry.into());
    let [[a, b], [c, d], [e, f]] = CAP.map(|port| bus.read(port).to_le_bytes());
    MacAddress([a, b, c, d, e, f])
}
