//! The `server` app, over any smoltcp device.
//!
//! A round is [`receive`](Server::receive) and then, if [`is_due`](Server::is_due),
//! [`serve`](Server::serve) and [`transmit`](Server::transmit). Each step is bounded, so no flood
//! can starve the others.

mod bulk;
mod chargen;
mod datagrams;
mod download;
mod echo;
mod frame;
mod http;
mod ingress;
mod iperf3;
mod memory;
mod merger;
mod network;
mod one_frame;
mod ping;
mod reflex;
mod sink;
mod stats;
mod tcp;
#[cfg(test)]
mod tests;
mod ttcp;
mod udp_port;
mod window;

use core::fmt;

use barewire_common::interrupt::Counts;
use barewire_common::{Advice, Counters, Link, MacAddress};
use smoltcp::iface::{Config, Interface, PollResult};
use smoltcp::phy::{Device, DeviceCapabilities};
use smoltcp::time::{Duration, Instant};
use smoltcp::wire::{EthernetAddress, IPV6_MIN_MTU};

use crate::address::link_local;
use crate::{App, Error, Mode, Settings};
use datagrams::{Datagrams, Sender};
use download::Download;
use frame::Sorter;
use iperf3::Iperf3;
use memory::Plan;
pub(crate) use memory::Tables;
pub use memory::{FULL_MEMORY, LEAST_MEMORY};
use merger::Merger;
use network::Network;
use stats::Stats;
use tcp::{Context, Pool, Service};
use ttcp::{Ending, Ttcp};
use udp_port::Flow;
use window::Outlet;

/// The turns that each socket gets to send in one round.
const TRANSMIT_BUDGET: usize = 32;
/// The longest time between rounds, and so the precision of the server's own timeouts.
const TICK: Duration = Duration::from_millis(100);
/// The time between rounds while iperf3 sends TCP at a set rate.
const PACING_STEP: Duration = Duration::from_millis(1);
/// A datagram that lacks a fragment holds one of only four buffers for this long.
const REASSEMBLY_TIMEOUT: Duration = Duration::from_secs(1);

/// Prints a line.
type Console<'a> = &'a mut dyn FnMut(fmt::Arguments<'_>);

/// What does not change while the server runs.
pub(crate) struct Identity {
    pub(crate) board: &'static str,
    pub(crate) chip: &'static str,
    pub(crate) mac: MacAddress,
    pub(crate) mtu: usize,
    pub(crate) mode: Mode,
    /// The bytes of TCP that the receive ring can take at once.
    pub(crate) ring_window: usize,
    /// The bytes of TCP whose acknowledgements it can take at once.
    pub(crate) send_window: usize,
    pub(crate) seed: u64,
}

pub(crate) struct Server<'a> {
    identity: Identity,
    capabilities: DeviceCapabilities,
    interface: Interface,
    sorter: Sorter,
    merger: Merger<'a>,
    network: Network<'a>,
    datagrams: Datagrams<'a>,
    pools: [Pool<'a>; Service::ALL.len()],
    ttcp: Option<Ttcp<'a>>,
    iperf3: Iperf3,
    download: Option<Download>,
    has_received: bool,
    /// Bytes, as if every frame since the last `transmit` were full.
    unanswered: usize,
    /// The bytes at which they are acknowledged at once.
    answer_after: usize,
    is_backlogged: bool,
    next_round: Instant,
}

impl<'a> Server<'a> {
    pub(crate) fn new(
        now: Instant,
        device: &mut impl Device,
        identity: Identity,
        settings: &Settings,
        tables: &'a mut Tables<'a>,
        mut bytes: &'a mut [u8],
    ) -> Result<Self, Error> {
        let plan = Plan::fit(bytes.len(), identity.ring_window);
        let mut plan =
            plan.ok_or(Error::MemoryTooSmall { given: bytes.len(), enough: LEAST_MEMORY })?;
        plan.is_for_ttcp = settings.app == App::Ttcp;
        let window = plan.buffers(Service::Sink).0;
        let ttcp = plan.is_for_ttcp.then(|| {
            let bytes = memory::take(&mut bytes, plan.ttcp_bytes());
            Ttcp::new(settings.ttcp, &identity, window, &mut tables.ttcp, bytes)
        });
        let ttcp = ttcp.transpose().map_err(Error::Ttcp)?;

        let mut config = Config::new(EthernetAddress(identity.mac.0).into());
        config.random_seed = identity.seed;
        let mut interface = Interface::new(config, device, now);
        interface.set_reassembly_timeout(REASSEMBLY_TIMEOUT);
        let ipv6 = (identity.mtu >= IPV6_MIN_MTU).then(|| link_local(identity.mac));

        let mut storage = tables.tcp.iter_mut();
        let pools = Service::ALL.map(|service| {
            Pool::new(service, &plan, storage.next().expect("each service has a table"), &mut bytes)
        });
        let capabilities = device.capabilities();
        Ok(Self {
            iperf3: Iperf3::new(plan.iperf3_streams(), identity.mtu),
            download: settings.download.filter(|_| settings.app == App::Server).map(Download::new),
            identity,
            merger: Merger::new(memory::take(&mut bytes, plan.merger_bytes()), &capabilities),
            capabilities,
            sorter: Sorter::new(ipv6.is_some()),
            network: Network::new(settings, ipv6, &mut tables.dhcp, &mut interface),
            interface,
            datagrams: Datagrams::new(&mut tables.datagrams, plan.datagram_queue, &mut bytes),
            pools,
            ttcp,
            has_received: false,
            unanswered: 0,
            answer_after: window * 2 / 3,
            is_backlogged: false,
            next_round: now,
        })
    }

    /// Whether the main loop may end.
    #[inline]
    pub(crate) fn has_done_its_part(&self, app: App) -> bool {
        match app {
            App::Server | App::Selftest => false,
            App::Blast => self.network.ready_at.is_some(),
            App::Ttcp => self.ttcp_ending().is_some(),
        }
    }

    pub(crate) fn ttcp_ending(&self) -> Ending {
        self.ttcp.as_ref()?.ending
    }

    /// Whether this round has brought a frame.
    pub(crate) const fn has_received(&self) -> bool {
        self.unanswered != 0
    }

    /// When there will be work even if no frame comes.
    pub(crate) const fn next_round(&self) -> Instant {
        self.next_round
    }

    #[inline]
    pub(crate) fn is_due(&self, now: Instant) -> bool {
        self.has_received || self.is_backlogged || now >= self.next_round
    }

    /// Runs the services. `report` is called only for a client that asks for the figures.
    pub(crate) fn serve(
        &mut self,
        now: Instant,
        link: Option<Link>,
        report: &mut dyn FnMut() -> (Counters, Counts, Option<Advice>),
        console: Console<'_>,
    ) {
        self.network.update(now, &mut self.interface, link, console);
        if let Some(ttcp) = self.ttcp.as_mut().filter(|_| self.network.ready_at.is_some()) {
            let limit = (!self.is_backlogged).then_some(self.identity.send_window);
            ttcp.serve(now, &mut self.interface, limit, console);
        }
        if let Some(server) = self.download.as_ref().and_then(Download::wanted_server)
            && self.network.ready_at.is_some()
        {
            self.pools[Service::Sink as usize].dial(now, &mut self.interface, server.into());
        }
        if self.pools.iter().all(Pool::is_unused) {
            return;
        }

        let services = &self.pools.each_ref().map(|pool| pool.usage);
        let (identity, network) = (&self.identity, &self.network);
        let stats = &mut |out: &mut dyn fmt::Write| {
            let (counters, interrupts, advice) = &report();
            Stats {
                now,
                identity,
                network,
                services,
                udp_received: self.datagrams.udp_received,
                counters,
                interrupts,
                advice: advice.as_ref(),
            }
            .write(out)
        };
        let busy = |service: Service| self.pools[service as usize].busy_clients(now);
        let (incoming, outgoing) = self.iperf3.tcp_streams();
        // An echo client also sends acknowledgements, which take room in the ring.
        let senders =
            busy(Service::Sink) + 2 * busy(Service::Echo) + incoming + incoming.min(outgoing);
        let source_limit = identity.send_window / (busy(Service::Source) + outgoing).max(1);
        let source_limit = (!self.is_backlogged).then_some(source_limit);

        let (iperf3, download) = (&mut self.iperf3, self.download.as_mut());
        let mut context = Context { now, console, stats, iperf3, download, source_limit };
        for pool in self.pools.iter_mut().filter(|pool| !pool.is_unused()) {
            pool.window_limit =
                window::share(&self.capabilities, identity.ring_window, pool.window, senders);
            pool.serve(&mut context);
        }
    }

    pub(crate) fn transmit(&mut self, now: Instant, device: &mut impl Device) {
        let mut is_busy = core::mem::take(&mut self.unanswered) != 0;
        self.has_received = false;
        self.next_round = now + TICK;
        if self.network.link.is_none() {
            return;
        }
        let retry_at = self.datagrams.transmit(now, &mut self.interface, device);

        let mut outlet = Outlet { device, limit: None, was_full: false };
        let mut next_round = retry_at.map_or(self.next_round, |at| at.min(self.next_round));
        let pools = self.pools.iter_mut().filter(|pool| !pool.is_unused());
        let dhcp = self.network.uses_dhcp().then_some(&mut self.network.sockets);
        let ttcp = self.ttcp.as_mut().and_then(Ttcp::tcp).map(|(_, sockets)| sockets);
        let pools = pools.map(|pool| (&mut pool.sockets, pool.window_limit));
        let unlimited = |sockets| (sockets, None);
        for (sockets, limit) in
            dhcp.map(unlimited).into_iter().chain(pools).chain(ttcp.map(unlimited))
        {
            outlet.limit = limit;
            for _ in 0..TRANSMIT_BUDGET {
                if self.interface.poll_egress(now, &mut outlet, sockets) == PollResult::None {
                    break;
                }
                is_busy = true;
            }
            // A busy round is followed by another, so only a quiet one need look at the timers.
            // A socket that waits for room is always due, and the card will tell when there is some.
            if !is_busy
                && !outlet.was_full
                && let Some(due) = self.interface.poll_at(now, sockets)
            {
                next_round = next_round.min(due);
            }
        }
        self.is_backlogged = outlet.was_full;
        // Last, since a UDP sender takes all the room that there is.
        let flow = udp_flow(&mut self.ttcp, &mut self.iperf3);
        let Datagrams { measured, sockets, .. } = &mut self.datagrams;
        measured.follow(sockets, flow);
        let due = measured.transmit(Sender { now, interface: &mut self.interface, device }, flow);
        let due = due.or(self.iperf3.is_pacing().then_some(now + PACING_STEP));
        let next_round = due.map_or(next_round, |due| due.min(next_round));
        self.next_round = if is_busy { now } else { next_round };
    }
}

/// Whose datagrams the measured port carries.
#[inline]
fn udp_flow<'f>(ttcp: &'f mut Option<Ttcp<'_>>, iperf3: &'f mut Iperf3) -> &'f mut dyn Flow {
    ttcp.as_mut().and_then(Ttcp::udp).unwrap_or(iperf3)
}
