//! `/stats.json`. Every string in it is the program's own or an address, so none needs escaping.

use core::fmt::{self, Display, Write};

use barewire_common::interrupt::Counts;
use barewire_common::{Advice, Counters, Duplex};
use smoltcp::time::Instant;

use super::Identity;
use super::network::Network;
use super::tcp::Usage;
use crate::settings::mode_name;

pub(super) struct Stats<'a, 'sockets> {
    pub(super) now: Instant,
    pub(super) identity: &'a Identity,
    pub(super) network: &'a Network<'sockets>,
    pub(super) services: &'a [Usage],
    pub(super) udp_received: u64,
    pub(super) counters: &'a Counters,
    pub(super) interrupts: &'a Counts,
    pub(super) advice: Option<&'a Advice>,
}

impl Stats<'_, '_> {
    pub(super) fn write(&self, out: &mut dyn Write) -> fmt::Result {
        let Identity { board, chip, mac, mtu, mode, .. } = self.identity;
        write!(out, r#"{{"board":"{board}","chip":"{chip}","mode":"{}","#, mode_name(*mode))?;
        write!(out, r#""uptime_ms":{},"mac":"{mac}","mtu":{mtu},"#, self.now.total_millis())?;

        let network = self.network;
        write!(out, r#""ipv4":{},"dhcp":{},"#, Text(network.ipv4), network.uses_dhcp())?;
        write!(out, r#""gateway":{},"ipv6":{},"#, Text(network.gateway), Text(network.ipv6))?;
        match network.ready_at {
            None => out.write_str(r#""ready_ms":null,"#)?,
            Some(at) => write!(out, r#""ready_ms":{},"#, at.total_millis())?,
        }
        match network.link {
            None => out.write_str(r#""link":null"#)?,
            Some(link) => {
                let duplex = if link.duplex == Duplex::Full { "full" } else { "half" };
                let (mbps, pause) = (link.speed.mbps(), link.pause);
                write!(out, r#""link":{{"mbps":{mbps},"duplex":"{duplex}","pause":{pause}}}"#)?;
            }
        }

        out.write_str(r#","diagnosis":"#)?;
        match self.advice {
            None => out.write_str("null")?,
            Some(advice) => write_advice(out, advice)?,
        }

        out.write_str(r#","services":{"#)?;
        for (comma, usage) in commas().zip(self.services) {
            let Usage { service, open, limit, accepted, evicted, deferred } = usage;
            write!(out, r#"{comma}"{}":{{"port":{},"#, service.name(), service.port())?;
            write!(out, r#""open":{open},"limit":{limit},"accepted":{accepted},"#)?;
            write!(out, r#""evicted":{evicted},"deferred":{deferred}}}"#)?;
        }
        write!(out, r#"}},"udp_received":{},"interrupts":{{"#, self.udp_received)?;
        for (comma, (name, value)) in commas().zip(self.interrupts.iter()) {
            write!(out, r#"{comma}"{name}":{value}"#)?;
        }
        out.write_str(r#"},"counters":{"#)?;
        for (comma, (name, value)) in commas().zip(self.counters.iter()) {
            write!(out, r#"{comma}"{name}":{value}"#)?;
        }
        out.write_str("}}\n")
    }
}

fn write_advice(out: &mut dyn Write, advice: &Advice) -> fmt::Result {
    let Advice { limit, finding, at, warning, .. } = advice;
    write!(out, r#"{{"limit":"{limit}","finding":"{finding}","warning":{},"#, Text(*warning))?;
    match at {
        None => out.write_str(r#""at_ms":null,"remedies":["#)?,
        Some(at) => write!(out, r#""at_ms":{},"remedies":["#, at.micros() / 1000)?,
    }
    for (comma, remedy) in commas().zip(advice.remedies()) {
        write!(out, r#"{comma}"{remedy}""#)?;
    }
    out.write_str("]}")
}

fn commas() -> impl Iterator<Item = &'static str> {
    core::iter::once("").chain(core::iter::repeat(","))
}

/// A JSON string, or null.
struct Text<T>(Option<T>);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => write!(f, "\"{value}\""),
            None => f.write_str("null"),
        }
    }
}
