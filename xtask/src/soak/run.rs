//! One guest's soak: a disturbance, the wait for traffic to resume, a calm, and the next.

use std::net::{SocketAddr, SocketAddrV6};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::RESTART_EVERY;
use super::clients::Client;
use super::datagrams::Datagrams;
use super::dice::Dice;
use super::report::{Console, Survived, check_counters};
use super::traffic::Traffic;
use crate::lab::{self, Audit, Mac, PATIENCE, Tap, connect};
use crate::{Event, Machine, Options, PrivateNetwork, Service};

/// TCP doubles its timeout, from a second, for each loss in a row.
const RESUME_LIMIT: Duration = Duration::from_secs(30);
const GLANCE: Duration = Duration::from_millis(20);
/// Twice the guests' MTU, so that some junk is too long for them.
const LONGEST_JUNK: usize = 3000;

#[derive(Clone, Copy, Debug)]
enum Disturbance {
    /// Datagrams for the echo, as fast as the host can send them.
    Flood,
    /// The same while the machine stands still, so that they all come at once.
    Burst,
    /// A flood of frames that are no IP packets.
    Junk,
    LinkFlap,
}

pub(super) struct Run<'a> {
    network: &'a PrivateNetwork,
    machine: &'a mut Machine,
    audit: &'a Audit,
    chip: &'static str,
    mac: Mac,
    dice: Dice,
    traffic: Traffic,
    flood: Datagrams,
    console: Console,
    survived: Survived,
}

fn ipv4(port: u16) -> SocketAddr {
    (PrivateNetwork::GUEST.address(), port).into()
}

impl Run<'_> {
    pub(super) fn soak(
        network: &PrivateNetwork,
        options: &Options,
        length: Duration,
        seed: u64,
    ) -> Result<Survived> {
        let audit = Audit::start(network, options.hardware.mtu as usize)?;
        let mut machine = Machine::start(&network.attach(options))?;
        let mac = lab::station_address(&machine.wait_for_line("barewire on ", PATIENCE)?)?;
        machine.wait_until_ready()?;
        network.wait_for_carrier()?;
        prepare_host(network, mac, options.hardware.mtu)?;

        let started = Instant::now();
        let run = Run {
            network,
            machine: &mut machine,
            audit: &audit,
            chip: options.hardware.chip().name,
            mac,
            dice: Dice::new(seed),
            traffic: Traffic::default(),
            flood: Datagrams::udp(ipv4(Service::UdpEcho.port()))?,
            console: Console::default(),
            survived: Survived::default(),
        };
        let outcome = run.go_on(started + length);
        let outcome = outcome.with_context(|| format!("after {} s", started.elapsed().as_secs()));
        // A broken rule or a bad frame is the likelier cause of any other failure.
        machine.stop()?;
        let audited = audit.finish()?;
        Ok(Survived { audited, ..outcome? })
    }

    /// Even the shortest run has every kind of disturbance, and a restart.
    fn go_on(mut self, end: Instant) -> Result<Survived> {
        self.start_clients()?;
        self.await_traffic().context("at the start")?;
        let mut kinds =
            [Disturbance::Flood, Disturbance::Burst, Disturbance::Junk, Disturbance::LinkFlap];
        for turn in 0.. {
            if turn % kinds.len() == 0 {
                self.dice.0.shuffle(&mut kinds);
            }
            if turn >= kinds.len() && self.console.restarts > 0 && Instant::now() >= end {
                break;
            }
            let kind = kinds[turn % kinds.len()];
            self.survive(kind).with_context(|| format!("disturbance {}, {kind:?}", turn + 1))?;
            let is_early = self.network.frames_from_guest()? < 10 * RESTART_EVERY;
            ensure!(self.console.restarts > 0 || is_early, "the guest never restarts its card");
        }
        self.finish()
    }

    fn start_clients(&mut self) -> Result<()> {
        let scope = self.network.tap_index()?;
        let ipv6 = |port| SocketAddrV6::new(lab::link_local(self.mac), port, 0, scope).into();
        let mut add = |name: String, client| self.traffic.add(name, client, self.dice.fork());
        let echo = Service::TcpEcho.port();
        add("the lasting echo".into(), Client::LastingEcho(connect(ipv4(echo))?));
        for (version, at) in [("IPv4", &ipv4 as &dyn Fn(u16) -> SocketAddr), ("IPv6", &ipv6)] {
            for (name, client) in [
                ("TCP echo", Client::Echo(at(echo))),
                ("the source", Client::Source(at(Service::Source.port()))),
                ("the sink", Client::Sink(at(Service::Sink.port()))),
                ("UDP echo", Client::Datagrams(Datagrams::udp(at(Service::UdpEcho.port()))?)),
                ("ping", Client::Datagrams(Datagrams::pings(at(0))?)),
            ] {
                add(format!("{name} over {version}"), client);
            }
        }
        Ok(())
    }

    fn survive(&mut self, kind: Disturbance) -> Result<()> {
        let (calm, lead) = (self.dice.millis(0..1500), self.dice.millis(0..20));
        self.watch(calm)?;
        // So that it meets transfers that are under way.
        self.traffic.rouse();
        self.watch(lead)?;
        self.disturb(kind)?;
        let took = self.await_traffic()?;
        self.survived.slowest_resumption = self.survived.slowest_resumption.max(took);
        Ok(())
    }

    fn disturb(&mut self, kind: Disturbance) -> Result<()> {
        let frames = self.dice.0.usize(300..1500);
        match kind {
            Disturbance::Flood => self.send_flood(frames)?,
            Disturbance::Burst => {
                self.machine.qmp("stop", json!({}))?;
                self.send_flood(frames)?;
                self.machine.qmp("cont", json!({}))?;
            }
            Disturbance::Junk => {
                let tap = Tap::open(self.network)?;
                for _ in 0..frames {
                    tap.send(&lab::experiment(self.mac, self.dice.payload(LONGEST_JUNK)))?;
                }
            }
            Disturbance::LinkFlap => {
                let outage = self.dice.millis(0..1000);
                self.machine.set_link(false)?;
                self.watch(outage)?;
                self.survived.flaps += 1;
                return self.machine.set_link(true);
            }
        }
        self.survived.floods += 1;
        while self.flood.answer(5 * GLANCE).context("a flood's echo")?.is_some() {}
        Ok(())
    }

    fn send_flood(&mut self, datagrams: usize) -> Result<()> {
        let largest = self.dice.len(self.flood.largest);
        (0..datagrams).try_for_each(|_| self.flood.send(self.dice.payload(largest)))
    }

    /// Returns how long it took every client to get a fresh exchange through.
    fn await_traffic(&mut self) -> Result<Duration> {
        let started = Instant::now();
        self.traffic.rouse();
        while let Err(late) = self.traffic.has_resumed() {
            if started.elapsed() > RESUME_LIMIT {
                return Err(late.context(format!("a stall of {} s", RESUME_LIMIT.as_secs())));
            }
            self.watch(GLANCE)?;
        }
        Ok(started.elapsed())
    }

    /// Lets `time` pass, unless the guest, a client or the audit fails.
    fn watch(&mut self, time: Duration) -> Result<()> {
        let end = Instant::now() + time;
        loop {
            let left = end.saturating_duration_since(Instant::now());
            match self.machine.next_event(left)? {
                Event::Line(line) => self.console.note(&line)?,
                Event::Quiet => break,
                Event::Finished => bail!("the server ended"),
            }
        }
        ensure!(!self.audit.has_failed(), "the audit has ended");
        self.traffic.check()
    }

    fn finish(mut self) -> Result<Survived> {
        let tally = self.traffic.finish()?;
        let stats = lab::stats(ipv4(Service::Page.port())).context("reading the counters")?;
        let end = Instant::now() + RESUME_LIMIT;
        self.watch(GLANCE)?;
        while self.console.sunk < tally.sunk && Instant::now() < end {
            self.watch(GLANCE)?;
        }
        let (sent, reported) = (tally.sunk, self.console.sunk);
        ensure!(sent == reported, "the sink was sent {sent} bytes, and reported {reported}");
        let frames = check_counters(self.chip, &stats["counters"], self.console.restarts)?;
        Ok(Survived { tally, frames, restarts: self.console.restarts, ..self.survived })
    }
}

fn prepare_host(network: &PrivateNetwork, mac: Mac, mtu: u32) -> Result<()> {
    let tap = PrivateNetwork::TAP;
    let octets = mac.map(|octet| format!("{octet:02x}")).join(":");
    let addresses = [PrivateNetwork::GUEST.address().to_string(), lab::link_local(mac).to_string()];
    // Only junk may pass the guest's MTU.
    network.ip(&format!("link set {tap} mtu {LONGEST_JUNK}"))?;
    for address in addresses {
        network.ip(&format!("route add {address} dev {tap} mtu {mtu}"))?;
        // Else the host would refuse to connect after a few seconds without a link.
        network.ip(&format!("neighbour replace {address} lladdr {octets} dev {tap}"))?;
    }
    Ok(())
}
