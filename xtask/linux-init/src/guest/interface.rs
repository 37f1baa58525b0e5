//! Setting up the network interface.

use core::net::Ipv4Addr;
use core::time::Duration;

use linux_raw_sys::ioctl::{
    SIOCADDRT, SIOCGIFFLAGS, SIOCGIFHWADDR, SIOCSIFADDR, SIOCSIFFLAGS, SIOCSIFHWADDR, SIOCSIFMTU,
    SIOCSIFNETMASK,
};
use linux_raw_sys::net::{SOCK_DGRAM, net_device_flags};
use smoltcp::wire::{EthernetAddress, Ipv4Cidr};
use syscalls::{Errno, Sysno, syscall};

use super::console::{OrFail, Text};
use super::settings::Settings;
use super::socket::Address;
use super::system::{self, File, Result};

const SIOCSIFVLAN: u32 = 0x8983;
const CARD: &str = "eth0";
const SMALLEST_IPV6_MTU: u32 = 1280;
const RECHECK: Duration = Duration::from_millis(2);
/// `ARPHRD_ETHER`, the family of a station address.
const ETHERNET: [u8; 2] = 1_u16.to_ne_bytes();

pub(super) struct Interface {
    pub(super) name: Text,
}

impl Interface {
    /// Returns once the link is up and the IPv6 address can be used.
    pub(super) fn bring_up(settings: &Settings) -> Self {
        // Detecting duplicate addresses would add a second of waiting to the start-up time.
        system::control("/proc/sys/net/ipv6/conf/default/accept_dad", "0");
        let card = Self { name: text!("{CARD}") };
        card.request(SIOCGIFFLAGS, &[]).or_fail("Linux's driver found no card");
        system::control(&text!("/proc/sys/net/ipv6/conf/{CARD}/accept_dad"), "0");
        if let Some(mac) = settings.mac {
            let mut address = [0; 8];
            address[..2].copy_from_slice(&ETHERNET);
            address[2..].copy_from_slice(mac.as_bytes());
            card.request(SIOCSIFHWADDR, &address).or_fail("cannot set the station address");
        }
        card.request(SIOCSIFMTU, &settings.mtu.to_ne_bytes()).or_fail("cannot set the MTU");
        card.start();
        let interface = settings.vlan.map_or(card, Self::vlan);
        while settings.mtu >= SMALLEST_IPV6_MTU && !interface.has_ipv6_address() {
            system::sleep(RECHECK);
        }
        interface
    }

    pub(super) fn mac(&self) -> EthernetAddress {
        let address = self.request(SIOCGIFHWADDR, &[]).or_fail("cannot read the station address");
        EthernetAddress::from_bytes(&address[2..8])
    }

    pub(super) fn set_address(&self, cidr: Ipv4Cidr, gateway: Option<Ipv4Addr>) {
        for (request, address) in [(SIOCSIFADDR, cidr.address()), (SIOCSIFNETMASK, cidr.netmask())]
        {
            self.request(request, &Address::v4(address, 0).plain())
                .or_fail("cannot set the address");
        }
        if let Some(gateway) = gateway {
            add_default_route(gateway).or_fail("cannot set the gateway");
        }
    }

    fn vlan(id: u16) -> Self {
        // A `vlan_ioctl_args`: command 0 adds; then come the parent's name and the id.
        let mut arguments = [0; 56];
        arguments[4..][..CARD.len()].copy_from_slice(CARD.as_bytes());
        arguments[28..32].copy_from_slice(&u32::from(id).to_ne_bytes());
        // SAFETY: the array has the size of that structure, which holds no pointer.
        unsafe { ioctl(SIOCSIFVLAN, &mut arguments) }.or_fail("cannot add the VLAN");
        let vlan = Self { name: text!("{CARD}.{id}") };
        vlan.start();
        vlan
    }

    fn start(&self) {
        let flags = || {
            let value = self.request(SIOCGIFFLAGS, &[]).or_fail("cannot read the link's state");
            u16::from_ne_bytes([value[0], value[1]])
        };
        let up = flags() | net_device_flags::IFF_UP as u16;
        self.request(SIOCSIFFLAGS, &up.to_ne_bytes()).or_fail("cannot start the card");
        while flags() & net_device_flags::IFF_RUNNING as u16 == 0 {
            system::sleep(RECHECK);
        }
    }

    fn has_ipv6_address(&self) -> bool {
        /// The flags of an address that is no longer tentative.
        const PERMANENT: &str = "80";
        let mut table = [0; 1024];
        let table =
            system::read_text("/proc/net/if_inet6", &mut table).or_fail("cannot list addresses");
        table.lines().any(|row| row.split_whitespace().skip(4).eq([PERMANENT, &self.name]))
    }

    /// Makes a request that takes an `ifreq`, and returns the value that it leaves there.
    fn request(&self, request: u32, value: &[u8]) -> Result<[u8; 24]> {
        let mut ifreq = [0; 40];
        ifreq[..self.name.len()].copy_from_slice(self.name.as_bytes());
        ifreq[16..][..value.len()].copy_from_slice(value);
        // SAFETY: the array has an `ifreq`'s size, and none of this module's requests reads a
        // pointer from it.
        unsafe { ioctl(request, &mut ifreq) }?;
        Ok(*ifreq.last_chunk().expect("40 bytes hold 24"))
    }
}

fn add_default_route(gateway: Ipv4Addr) -> Result<()> {
    const UP_THROUGH_GATEWAY: u16 = 3;
    // An `rtentry`: destination, gateway and mask, then the flags.
    let mut route = [0; 120];
    for (offset, address) in
        [(8, Ipv4Addr::UNSPECIFIED), (24, gateway), (40, Ipv4Addr::UNSPECIFIED)]
    {
        route[offset..][..16].copy_from_slice(&Address::v4(address, 0).plain());
    }
    route[56..58].copy_from_slice(&UP_THROUGH_GATEWAY.to_ne_bytes());
    // SAFETY: the array has the size of that structure, and its pointers are null.
    match unsafe { ioctl(SIOCADDRT, &mut route) } {
        Err(Errno::EEXIST) => Ok(()),
        outcome => outcome,
    }
}

/// # Safety
///
/// `argument` must be what `request` expects.
unsafe fn ioctl(request: u32, argument: &mut [u8]) -> Result<()> {
    let socket = File::bound(SOCK_DGRAM, Address::v4(Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: the caller vouches for the argument.
    unsafe { syscall!(Sysno::ioctl, socket.0, request, argument.as_mut_ptr()) }.map(drop)
}
