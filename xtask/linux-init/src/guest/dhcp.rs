//! A DHCP client, since Debian's kernel has none built in.

use core::net::Ipv4Addr;
use core::time::Duration;

use linux_raw_sys::net::{SO_BINDTODEVICE, SO_BROADCAST, SO_RCVTIMEO_NEW, SOCK_DGRAM};
use smoltcp::wire::{
    DHCP_CLIENT_PORT, DHCP_SERVER_PORT, DhcpMessageType, DhcpPacket, DhcpRepr, Ipv4Cidr,
};

use super::console::OrFail;
use super::interface::Interface;
use super::socket::Address;
use super::system::{self, File, Result};

/// A `timeval` of one second.
const ANSWER_LIMIT: [[u8; 8]; 2] = [1_u64.to_ne_bytes(), [0; 8]];
/// The options for the subnet mask and the router.
const WANTED_OPTIONS: &[u8] = &[1, 3];
/// Some servers ignore a message that is shorter than BOOTP's.
const MESSAGE_LENGTH: usize = 300;

struct Lease {
    cidr: Ipv4Cidr,
    router: Option<Ipv4Addr>,
    server: Option<Ipv4Addr>,
    time: Duration,
}

/// Gets an address, and leaves a process behind that asks again half way through each lease.
pub(super) fn keep_configured(interface: &Interface) -> Ipv4Addr {
    let mut lease = obtain(interface, None);
    let address = lease.cidr.address();
    system::spawn(|| {
        loop {
            system::sleep(lease.time / 2);
            lease = obtain(interface, Some(lease.cidr.address()));
        }
    })
    .or_fail("cannot start the DHCP client");
    address
}

fn obtain(interface: &Interface, held: Option<Ipv4Addr>) -> Lease {
    let socket = open(interface).or_fail("cannot open the DHCP port");
    loop {
        if let Some(lease) = negotiate(&socket, interface, held) {
            interface.set_address(lease.cidr, lease.router);
            return lease;
        }
    }
}

fn open(interface: &Interface) -> Result<File> {
    let socket = File::bound(SOCK_DGRAM, Address::v4(Ipv4Addr::UNSPECIFIED, DHCP_CLIENT_PORT))?;
    socket.set_option(SO_BINDTODEVICE, interface.name.as_bytes())?;
    socket.set_option(SO_BROADCAST, &1_u32.to_ne_bytes())?;
    socket.set_option(SO_RCVTIMEO_NEW, ANSWER_LIMIT.as_flattened())?;
    Ok(socket)
}

fn negotiate(socket: &File, interface: &Interface, held: Option<Ipv4Addr>) -> Option<Lease> {
    let discover = DhcpRepr {
        message_type: DhcpMessageType::Discover,
        transaction_id: system::uptime().subsec_nanos(),
        secs: 0,
        client_hardware_address: interface.mac(),
        client_ip: Ipv4Addr::UNSPECIFIED,
        your_ip: Ipv4Addr::UNSPECIFIED,
        server_ip: Ipv4Addr::UNSPECIFIED,
        relay_agent_ip: Ipv4Addr::UNSPECIFIED,
        router: None,
        subnet_mask: None,
        // Without an address, the kernel delivers only broadcasts.
        broadcast: true,
        requested_ip: held,
        client_identifier: None,
        server_identifier: None,
        parameter_request_list: Some(WANTED_OPTIONS),
        dns_servers: None,
        max_size: None,
        lease_duration: None,
        renew_duration: None,
        rebind_duration: None,
        additional_options: &[],
    };
    let offer = exchange(socket, &discover, DhcpMessageType::Offer)?;
    let request = DhcpRepr {
        message_type: DhcpMessageType::Request,
        requested_ip: Some(offer.cidr.address()),
        server_identifier: offer.server,
        ..discover
    };
    exchange(socket, &request, DhcpMessageType::Ack)
}

/// Gives nothing if no answer of the `expected` type comes in time.
fn exchange(socket: &File, message: &DhcpRepr<'_>, expected: DhcpMessageType) -> Option<Lease> {
    let mut buffer = [0; 1500];
    message.emit(&mut DhcpPacket::new_unchecked(&mut buffer[..])).expect("the message fits");
    // If this fails, no answer comes and the caller tries again.
    let _ = socket
        .send_to(&buffer[..MESSAGE_LENGTH], Address::v4(Ipv4Addr::BROADCAST, DHCP_SERVER_PORT));
    loop {
        let length = socket.read(&mut buffer).ok()?;
        if let Ok(packet) = DhcpPacket::new_checked(&buffer[..length])
            && let Ok(answer) = DhcpRepr::parse(&packet)
            && (answer.transaction_id, answer.message_type) == (message.transaction_id, expected)
            && let Some(Ok(cidr)) =
                answer.subnet_mask.map(|mask| Ipv4Cidr::from_netmask(answer.your_ip, mask))
        {
            return Some(Lease {
                cidr,
                router: answer.router,
                server: answer.server_identifier,
                time: Duration::from_secs(answer.lease_duration.unwrap_or(u32::MAX).into()),
            });
        }
    }
}
