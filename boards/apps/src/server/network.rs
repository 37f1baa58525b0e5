//! The link, the addresses and the DHCP lease, and the `ready` line that they lead to.

use core::net::{Ipv4Addr, Ipv6Addr};

use barewire_common::Link;
use smoltcp::iface::{Interface, SocketSet, SocketStorage};
use smoltcp::socket::{AnySocket, dhcpv4};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::{Ipv4Cidr, Ipv6Cidr};

use super::Console;
use crate::Settings;
use crate::address::{is_host, is_neighbor};

const LINK_LOCAL_PREFIX: u8 = 64;
const DHCP_RETRY: Duration = Duration::from_secs(2);
const FIRST_COMPLAINT: Duration = Duration::from_secs(3);
const NEXT_COMPLAINT: Duration = Duration::from_secs(30);

pub(super) struct Network<'a> {
    /// The DHCP client, unless the address is static.
    pub(super) sockets: SocketSet<'a>,
    pub(super) link: Option<Link>,
    pub(super) ipv4: Option<Ipv4Cidr>,
    pub(super) gateway: Option<Ipv4Addr>,
    pub(super) ipv6: Option<Ipv6Addr>,
    pub(super) ready_at: Option<Instant>,
    chosen_gateway: Option<Ipv4Addr>,
    /// While something is awaited, when to say so.
    complain_at: Option<Instant>,
}

impl<'a> Network<'a> {
    pub(super) fn new(
        settings: &Settings,
        ipv6: Option<Ipv6Addr>,
        storage: &'a mut [SocketStorage<'a>],
        interface: &mut Interface,
    ) -> Self {
        let mut sockets = SocketSet::new(storage);
        if settings.ip.is_none() {
            let mut client = dhcpv4::Socket::new();
            let mut retries = client.get_retry_config();
            retries.discover_timeout = DHCP_RETRY;
            retries.initial_request_timeout = DHCP_RETRY;
            client.set_retry_config(retries);
            sockets.add(client);
        }
        let mut network = Self {
            sockets,
            link: None,
            ipv4: None,
            gateway: None,
            ipv6,
            ready_at: None,
            chosen_gateway: settings.gateway,
            complain_at: None,
        };
        network.configure(interface, settings.ip, None);
        network
    }

    pub(super) fn uses_dhcp(&self) -> bool {
        self.sockets.iter().next().is_some()
    }

    fn dhcp(&mut self) -> Option<&mut dhcpv4::Socket<'a>> {
        self.sockets.iter_mut().find_map(|(_, socket)| dhcpv4::Socket::downcast_mut(socket))
    }

    pub(super) fn update(
        &mut self,
        now: Instant,
        interface: &mut Interface,
        link: Option<Link>,
        console: Console<'_>,
    ) {
        self.follow_link(link, console);
        self.follow_lease(interface, console);

        if let (Some(_), Some(ipv4)) = (self.link, self.ipv4) {
            self.complain_at = None;
            if self.ready_at.is_none() {
                self.ready_at = Some(now);
                console(format_args!("ready {}", ipv4.address()));
            }
        } else if now >= *self.complain_at.get_or_insert(now + FIRST_COMPLAINT) {
            self.complain_at = Some(now + NEXT_COMPLAINT);
            match self.link {
                None => console(format_args!("no link: still waiting; is the cable in?")),
                Some(_) => {
                    console(format_args!("no DHCP answer: still asking; ip= sets an address"));
                    // A lease that was refused is still held, and would never be replaced.
                    self.ask_afresh();
                }
            }
        }
    }

    fn ask_afresh(&mut self) {
        if let Some(client) = self.dhcp() {
            client.reset();
        }
    }

    fn follow_link(&mut self, link: Option<Link>, console: Console<'_>) {
        if link == self.link {
            return;
        }
        self.link = link;
        self.complain_at = None;
        match link {
            Some(link) => console(format_args!("link up: {link}")),
            None => console(format_args!("link down")),
        }
        if self.ipv4.is_none() {
            self.ask_afresh();
        }
    }

    fn follow_lease(&mut self, interface: &mut Interface, console: Console<'_>) {
        let lease = match self.dhcp().and_then(dhcpv4::Socket::poll) {
            None => return,
            Some(dhcpv4::Event::Deconfigured) => None,
            Some(dhcpv4::Event::Configured(lease)) => Some((lease.address, lease.router)),
        };
        match lease {
            Some((address, router)) if is_host(address) => {
                console(format_args!("DHCP lease: {address}"));
                return self.configure(interface, Some(address), router);
            }
            Some((address, _)) => {
                console(format_args!("DHCP lease refused: no host can have {address}"));
            }
            None => {}
        }
        if let Some(address) = self.ipv4 {
            console(format_args!("DHCP lease lost: {address}"));
            self.configure(interface, None, None);
        }
    }

    fn configure(
        &mut self,
        interface: &mut Interface,
        ipv4: Option<Ipv4Cidr>,
        offered_gateway: Option<Ipv4Addr>,
    ) {
        self.ipv4 = ipv4;
        self.gateway = [self.chosen_gateway, offered_gateway]
            .into_iter()
            .flatten()
            .find(|&gateway| ipv4.is_some_and(|own| is_neighbor(own, gateway)));

        interface.update_ip_addrs(|addresses| {
            addresses.clear();
            addresses.extend(ipv4.map(Into::into));
            addresses.extend(self.ipv6.map(|ipv6| Ipv6Cidr::new(ipv6, LINK_LOCAL_PREFIX).into()));
        });
        let routes = interface.routes_mut();
        routes.remove_default_ipv4_route();
        if let Some(gateway) = self.gateway {
            routes.add_default_ipv4_route(gateway).expect("the only route has room");
        }
    }
}
