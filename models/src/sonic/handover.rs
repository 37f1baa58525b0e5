//! The links whose EOL hands a descriptor over, for a host that reorders stores.

use super::dma::Place;
use super::map::*;
use super::{Sonic, receive, transmit};
use crate::{Content, Handover, Memory};

/// A page holds no more descriptors than this, so a longer list has no end.
const LONGEST_LIST: usize = (1 << 16) / 14;

impl Sonic {
    fn peek_slot(&self, memory: &mut dyn Memory, place: Place) -> Option<u16> {
        let bytes = &mut [0; 4][..self.slot()];
        memory.read(place.address().into(), bytes, Content::Control).ok()?;
        Some(self.decode(bytes))
    }

    /// Follows a list from `link` to its end. Either half of a 32-bit slot may take the store.
    fn end_of_list(
        &self,
        memory: &mut dyn Memory,
        mut link: Place,
        least_fields: usize,
        link_of: impl Fn(&mut dyn Memory, Place) -> Option<Place>,
    ) -> Option<Vec<Handover>> {
        for _ in 0..LONGEST_LIST {
            let value = self.peek_slot(memory, link)?;
            let next = link.follow(value);
            if value & EOL != 0 {
                let (flag, start) = (u64::from(link.address()), u64::from(next.address()));
                let fields = start..start + (least_fields * self.slot()) as u64;
                let flags = (flag..flag + self.slot() as u64).step_by(2);
                return Some(flags.map(|flag| Handover { flag, fields: fields.clone() }).collect());
            }
            link = link_of(memory, next)?;
        }
        None
    }

    /// A driver cannot tell whether the last link has been read, so that counts after a stop too.
    pub(super) fn transmit_handovers(&self, memory: &mut dyn Memory) -> Option<Vec<Handover>> {
        let link_of = |memory: &mut dyn Memory, descriptor: Place| {
            let fragments = self.peek_slot(memory, descriptor.field(transmit::FRAGMENT_COUNT))?;
            Some(descriptor.field(transmit::link_field(fragments)))
        };
        let link = match self.registers.any(CR, cr::TXP) {
            true => link_of(memory, self.place(UTDA, CTDA))?,
            false => self.transmitter.last_link?,
        };
        self.end_of_list(memory, link, transmit::link_field(1) + 1, link_of)
    }

    pub(super) fn receive_handovers(&self, memory: &mut dyn Memory) -> Option<Vec<Handover>> {
        if self.registers[CR] & (cr::RXEN | cr::RST) != cr::RXEN {
            return None;
        }
        let link = match self.registers.any(CRDA, EOL) {
            true => self.place(URDA, LLFA),
            false => self.place(URDA, CRDA).field(receive::LINK),
        };
        self.end_of_list(memory, link, receive::DESCRIPTOR_FIELDS, |_, descriptor| {
            Some(descriptor.field(receive::LINK))
        })
    }
}
