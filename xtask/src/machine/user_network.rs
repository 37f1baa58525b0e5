//! QEMU's restricted user network, and the ports that lead into it.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};

use anyhow::{Context, Result, bail, ensure};

use super::monitor::Monitor;
use super::qemu::{NETDEV, Qemu};
use super::udp_relay::UdpRelay;
use crate::{App, Cidr, Guest, Ip, Options};

const HOST: Ipv4Addr = Ipv4Addr::LOCALHOST;
/// The shortest prefix that QEMU accepts.
const SHORTEST_PREFIX: u8 = 4;

/// A service of the `server` app.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Service {
    /// The status page, which Linux's guest lacks.
    Page,
    /// Echo over TCP.
    TcpEcho,
    /// Echo over UDP.
    UdpEcho,
    /// An endless stream.
    Source,
    /// Takes a stream and reports on it.
    Sink,
    /// The iperf3 server, which Linux's guest lacks. Only its TCP is forwarded.
    Iperf3,
}

impl Service {
    /// Its port in the guest.
    pub fn port(self) -> u16 {
        match self {
            Self::Page => 80,
            Self::TcpEcho | Self::UdpEcho => 7,
            Self::Source => 19,
            Self::Sink => 5001,
            Self::Iperf3 => 5201,
        }
    }

    /// Those that the guest of `options` offers.
    pub(crate) fn offered(options: &Options) -> &'static [Self] {
        const ALL: &[Service] = &[
            Service::Page,
            Service::TcpEcho,
            Service::UdpEcho,
            Service::Source,
            Service::Sink,
            Service::Iperf3,
        ];
        match (options.app, options.guest) {
            (App::Ttcp, _) if is_plain_ttcp_receiver(options) => &[Self::Sink],
            (App::Embassy, _) => &[Self::TcpEcho, Self::UdpEcho],
            (App::Blast | App::Ttcp | App::Selftest, _) => &[],
            (App::Server, Guest::Barewire) => ALL,
            (App::Server, Guest::Linux) => &ALL[1..ALL.len() - 1],
        }
    }

    /// The host's port to try first. These keep clear of 8081 and up, which a second run may want.
    fn preferred_port(self, page: u16) -> u16 {
        match self {
            _ if page == 0 => 0,
            Self::Page => page,
            Self::TcpEcho | Self::UdpEcho => 8007,
            Self::Source => 8019,
            Self::Sink => 8501,
            Self::Iperf3 => 8201,
        }
    }
}

fn is_plain_ttcp_receiver(options: &Options) -> bool {
    options.settings.iter().all(|word| match word.split_once('=') {
        Some(("transmit", _)) => false,
        Some(("protocol", protocol)) => protocol != "udp",
        Some(("port", port)) => port.parse() == Ok(Service::Sink.port()),
        _ => true,
    })
}

/// Refuses what the user network cannot do.
pub(super) fn check(options: &Options) -> Result<()> {
    ensure!(
        options.app != App::Ttcp || is_plain_ttcp_receiver(options),
        "on the user network ttcp can only receive TCP on port 5001; use --tap"
    );
    if let Ip::Static(cidr) = options.ip {
        ensure!(
            cidr.prefix() <= Cidr::LONGEST_BROADCAST_PREFIX,
            "{cidr} leaves the user network no address; use a prefix of at most {}, or --tap",
            Cidr::LONGEST_BROADCAST_PREFIX
        );
    }
    if Service::offered(options).contains(&Service::Page) {
        match TcpListener::bind((HOST, options.port)) {
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::AddrInUse => bail!(in_use(options.port)),
            Err(error) => bail!("cannot listen on port {}: {error}", options.port),
        }
    }
    Ok(())
}

fn in_use(port: u16) -> String {
    format!("port {port} is in use; choose another with --port")
}

/// The backend's options that move it to a static address's network.
pub(super) fn addresses(ip: Ip) -> String {
    let Ip::Static(cidr) = ip else {
        return String::new();
    };
    let (guest, prefix) = (cidr.address(), cidr.prefix().max(SHORTEST_PREFIX));
    let network = Cidr::new(guest, prefix).network();
    let nth = |index| Ipv4Addr::from_bits(network.to_bits() + index);
    let host = if guest == nth(1) { nth(2) } else { nth(1) };
    // Forwards lead to the first DHCP address. The name server is unused, but needs an address.
    format!(",net={network}/{prefix},host={host},dns={network},dhcpstart={guest}")
}

pub(super) struct UserNetwork {
    pub(super) forwards: Vec<(Service, SocketAddr)>,
    _relay: Option<UdpRelay>,
}

impl UserNetwork {
    /// QEMU itself picks the free ports, so no other process can take one in between.
    pub(super) fn forward(options: &Options, qemu: &mut Qemu) -> Result<Self> {
        let (mut forwards, mut relay) = (Vec::new(), None);
        for &service in Service::offered(options) {
            let preferred = service.preferred_port(options.port);
            let address = if service == Service::UdpEcho {
                let public =
                    UdpSocket::bind((HOST, preferred)).or_else(|_| UdpSocket::bind((HOST, 0)))?;
                let address = public.local_addr()?;
                let inward = listen_anywhere(&mut qemu.monitor, NETDEV, "udp", service)?;
                let mirror = qemu.mirror.take().context("the guest's frames are not mirrored")?;
                relay = Some(UdpRelay::start(public, inward, service.port(), mirror)?);
                address
            } else if let Some(address) =
                listen(&mut qemu.monitor, NETDEV, "tcp", preferred, service)?
            {
                address
            } else if service == Service::Page {
                bail!(in_use(preferred));
            } else {
                listen_anywhere(&mut qemu.monitor, NETDEV, "tcp", service)?
            };
            forwards.push((service, address));
        }
        Ok(Self { forwards, _relay: relay })
    }
}

pub(super) fn listen_anywhere(
    monitor: &mut Monitor,
    netdev: &str,
    protocol: &str,
    service: Service,
) -> Result<SocketAddr> {
    listen(monitor, netdev, protocol, 0, service)?.context("QEMU found no free port to forward")
}

/// Returns nothing if `port` is taken.
fn listen(
    monitor: &mut Monitor,
    netdev: &str,
    protocol: &str,
    port: u16,
    service: Service,
) -> Result<Option<SocketAddr>> {
    let rule = format!("hostfwd_add {netdev} {protocol}:{HOST}:{port}-:{}", service.port());
    if !monitor.human(&rule)?.is_empty() {
        return Ok(None);
    }
    let kind = format!("{}[HOST_FORWARD]", protocol.to_uppercase());
    let table = monitor.human("info usernet")?;
    let mut rows = table.lines().skip_while(|row| !row.contains(&format!("({netdev})")));
    let port = rows.find_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [listed, _, _, host_port, _, guest_port, ..]
            if listed == kind && guest_port.parse() == Ok(service.port()) =>
        {
            host_port.parse::<u16>().ok()
        }
        _ => None,
    });
    // It lists none while it shuts down, which is as good as a broken connection.
    let port = port.ok_or(std::io::Error::other("QEMU does not list a port that it forwards"))?;
    Ok(Some((HOST, port).into()))
}
