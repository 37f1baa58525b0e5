//! The address filter.

use crate::ethernet::{Address, BROADCAST};

const LIST_ROOM: usize = 127;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cast {
    Unicast,
    Multicast,
    Broadcast,
}

impl Cast {
    pub(super) fn of(destination: &[u8]) -> Self {
        match destination {
            _ if destination.starts_with(&BROADCAST) => Self::Broadcast,
            [first, ..] if first & 1 != 0 => Self::Multicast,
            _ => Self::Unicast,
        }
    }
}

#[derive(Default)]
pub(super) struct Filter {
    pub(super) station: Address,
    pub(super) promiscuous: bool,
    pub(super) all_multicast: bool,
    groups: Vec<Address>,
}

impl Filter {
    /// The list has no reference counts, and takes no more when it is full.
    pub(super) fn list(&mut self, group: Address, add: bool) {
        self.groups.retain(|listed| *listed != group);
        if add && self.groups.len() < LIST_ROOM {
            self.groups.push(group);
        }
    }

    pub(super) fn passes(&self, destination: &Address) -> bool {
        self.promiscuous
            || match Cast::of(destination) {
                Cast::Unicast => *destination == self.station,
                Cast::Multicast => self.all_multicast || self.groups.contains(destination),
                Cast::Broadcast => true,
            }
    }
}
