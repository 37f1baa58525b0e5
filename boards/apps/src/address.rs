//! Which addresses a host may have. smoltcp panics on some of the others.

use core::net::{Ipv4Addr, Ipv6Addr};

use barewire_common::MacAddress;
use smoltcp::wire::Ipv4Cidr;

/// Whether a host may have this address in this subnet.
#[inline(always)]
pub(crate) fn is_host(cidr: Ipv4Cidr) -> bool {
    let address = cidr.address();
    let special = address.octets()[0] == 0
        || address.is_loopback()
        || address.is_multicast()
        || address.is_broadcast();
    // Subnets of one or two addresses set none aside.
    let set_aside = cidr
        .broadcast()
        .is_some_and(|broadcast| address == broadcast || address == cidr.network().address());
    !special && !set_aside
}

/// Whether `other` is another host in the subnet of `own`.
#[inline(always)]
pub(crate) fn is_neighbor(own: Ipv4Cidr, other: Ipv4Addr) -> bool {
    own.contains_addr(&other)
        && other != own.address()
        && is_host(Ipv4Cidr::new(other, own.prefix_len()))
}

/// The link-local address in modified EUI-64 form (RFC 4291, appendix A).
pub(crate) const fn link_local(MacAddress([a, b, c, d, e, f]): MacAddress) -> Ipv6Addr {
    Ipv6Addr::from_octets([0xfe, 0x80, 0, 0, 0, 0, 0, 0, a ^ 2, b, c, 0xff, 0xfe, d, e, f])
}
