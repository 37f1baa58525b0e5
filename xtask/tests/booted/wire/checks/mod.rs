//! The checks, each written once for every target.

pub(super) mod checksums;
pub(super) mod datagrams;
pub(super) mod dhcp;
pub(super) mod embassy;
pub(super) mod http;
pub(super) mod junk;
pub(super) mod link;
pub(super) mod multicast;
pub(super) mod page;
pub(super) mod recovery;
pub(super) mod segments;
pub(super) mod tcp;
pub(super) mod vlan;
