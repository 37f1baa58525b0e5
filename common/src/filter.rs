//! Which destinations a card listens to.

use crate::{Error, MacAddress};

/// Which frames a card accepts besides its own address and broadcast.
///
/// The default takes all multicast, because smoltcp cannot tell a driver which groups it has
/// joined, and IPv6 finds its neighbours by multicast. Chips with a hash filter also pass a few
/// groups that are not listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    groups: heapless::Vec<MacAddress, { Self::MAX_GROUPS }, u8>,
    all_multicast: bool,
    promiscuous: bool,
}

impl Filter {
    /// The most groups that can be listed.
    pub const MAX_GROUPS: usize = 32;

    /// Own address, broadcast and all multicast.
    pub const fn new() -> Self {
        Self { groups: heapless::Vec::new(), all_multicast: true, promiscuous: false }
    }

    /// Takes all multicast, or only the listed groups.
    pub const fn set_all_multicast(&mut self, on: bool) {
        self.all_multicast = on;
    }

    /// Takes every frame, whatever its destination.
    pub const fn set_promiscuous(&mut self, on: bool) {
        self.promiscuous = on;
    }

    /// Lists a group. Listing it again changes nothing.
    ///
    /// # Errors
    /// [`Error::NotMulticast`], or [`Error::TooManyGroups`].
    pub fn join(&mut self, group: MacAddress) -> Result<(), Error> {
        if !group.is_multicast() {
            return Err(Error::NotMulticast(group));
        }
        if self.groups.contains(&group) {
            return Ok(());
        }
        self.groups.push(group).map_err(|_| Error::TooManyGroups(Self::MAX_GROUPS))
    }

    /// Takes a group off the list, if it is there.
    pub fn leave(&mut self, group: MacAddress) {
        self.groups.retain(|&listed| listed != group);
    }

    /// The listed groups.
    pub fn groups(&self) -> &[MacAddress] {
        &self.groups
    }

    /// Whether every group is taken, listed or not. Promiscuous mode implies it.
    pub const fn takes_all_multicast(&self) -> bool {
        self.all_multicast || self.promiscuous
    }

    /// Whether every frame is taken.
    pub const fn is_promiscuous(&self) -> bool {
        self.promiscuous
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Filter {
    fn format(&self, f: defmt::Formatter<'_>) {
        let Self { all_multicast, promiscuous, .. } = self;
        defmt::write!(
            f,
            "Filter {{ groups: {}, all_multicast: {}, promiscuous: {} }}",
            self.groups(),
            all_multicast,
            promiscuous
        );
    }
}
