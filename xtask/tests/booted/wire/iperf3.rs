//! The iperf3 server, judged by iperf3's own client.

use std::io::{Read, Write};

use anyhow::{Context, Result};
use serde_json::Value;
use xtask::lab::{PATIENCE, connect};
use xtask::setup::IPERF3;
use xtask::{Image, Machine, Options, PrivateNetwork};

use super::lab::Peer;

const IPV4: &str = "-c 192.0.2.2";
const IPV6: &str = "-c fe80::ff:fe00:2%tap0";

fn with_server(options: &str, work: impl FnOnce(&mut Machine) -> Result<()> + Send) -> Result<()> {
    let options = Options::from_words(&format!("--set mac=02:00:00:00:00:02 {options}"))?;
    Image::build(&options)?;
    PrivateNetwork::run(|network| work(&mut network.boot(&options)?))
}

/// One test, as the client reports it and as the guest's console does.
struct Run {
    report: Value,
    line: String,
}

impl Run {
    fn new(guest: &mut Machine, server: &str, options: &str) -> Result<Self> {
        let printed = Peer::start(&IPERF3, &format!("{server} --json {options}"))?.finish()?;
        // Warnings may come first.
        let json = &printed[printed.find('{').unwrap_or(0)..];
        let report: Value = serde_json::from_str(json).with_context(|| printed.clone())?;
        assert_eq!(report["error"], Value::Null, "{options}");
        let line = guest.wait_for_line(": received ", PATIENCE)?;
        eprintln!("{options}: {line}");
        Ok(Self { report, line })
    }

    fn figure(&self, sum: &str, name: &str) -> f64 {
        self.report["end"][sum][name].as_f64().unwrap_or_else(|| panic!("{:#}", self.report))
    }

    fn streams(&self) -> &[Value] {
        self.report["end"]["streams"].as_array().unwrap()
    }

    /// Each stream's bytes, as its sender and its receiver count them.
    fn tcp_bytes(&self) -> impl Iterator<Item = [u64; 2]> {
        let bytes =
            |stream: &Value| ["sender", "receiver"].map(|end| stream[end]["bytes"].as_u64());
        self.streams().iter().map(move |stream| bytes(stream).map(Option::unwrap))
    }

    fn assert_guest_says(&self, words: &str) {
        assert!(self.line.contains(words), "no {words:?} in {:?}", self.line);
    }
}

#[test]
fn tcp_figures_agree() -> Result<()> {
    with_server("", |guest| {
        for (server, options, streams) in [(IPV4, "-t 1", 1), (IPV6, "-n 8M -P 8", 8)] {
            let run = Run::new(guest, server, options)?;
            assert_eq!(run.streams().len(), streams);
            assert!(run.tcp_bytes().all(|[sent, received]| sent == received), "{:#}", run.report);
            run.assert_guest_says(&format!("received {} bytes", run.figure("sum_sent", "bytes")));
        }
        for (server, options) in [(IPV6, "-R -n 8M"), (IPV4, "-R -n 8M -P 4")] {
            let run = Run::new(guest, server, options)?;
            // The client stops reading when it has enough, and a send buffer and its own hold the rest.
            assert!(run.tcp_bytes().all(|[sent, received]| 0 < received && received <= sent));
            assert!(run.figure("sum_received", "bytes") >= f64::from(8 << 20));
            run.assert_guest_says(&format!("sent {} in", run.figure("sum_sent", "bytes")));
        }
        let run = Run::new(guest, IPV4, "--bidir -P 2 -t 1 --get-server-output")?;
        assert_eq!(run.tcp_bytes().filter(|&[sent, got]| 0 < got && got <= sent).count(), 4);
        run.assert_guest_says(run.report["server_output_text"].as_str().unwrap().trim());
        Ok(())
    })
}

#[test]
fn udp_figures_agree() -> Result<()> {
    with_server("--mode irq", |guest| {
        // So few that the receive ring holds them all, however busy the host is.
        let few = [(IPV4, "-k 8 -l 8000"), (IPV6, "-k 40 -P 2 --udp-counters-64bit")];
        for (server, options) in few {
            let run = Run::new(guest, server, &format!("-u -b 4M {options}"))?;
            let sent = run.figure("sum_sent", "bytes");
            run.assert_guest_says(&format!("received {sent} bytes"));
            assert_eq!(run.figure("sum", "packets"), run.figure("sum_sent", "packets"));
            assert_eq!(run.figure("sum", "lost_packets"), 0.0);
            let micros: f64 = run.line.rsplit(' ').nth(1).unwrap().parse()?;
            assert!(micros > 0.0 && (run.figure("sum", "jitter_ms") * 1000.0 - micros).abs() < 1.0);
        }

        // Whatever a flood loses, every datagram up to the last that came is accounted for.
        let run = Run::new(guest, IPV4, "-u -b 0 -l 1000 -k 20000")?;
        let [packets, lost] =
            ["packets", "lost_packets"].map(|name| run.figure("sum_received", name));
        run.assert_guest_says(&format!("received {} bytes", (packets - lost) * 1000.0));
        run.assert_guest_says(&format!(" {lost} datagrams lost"));

        for (server, options) in
            [(IPV4, "-l 4000 -k 20"), (IPV6, "-P 2 -k 40 --udp-counters-64bit")]
        {
            let run = Run::new(guest, server, &format!("-u -R -b 4M {options}"))?;
            assert_eq!(run.figure("sum", "lost_packets"), 0.0);
            assert!(run.streams().iter().all(|stream| stream["udp"]["out_of_order"] == 0));
            run.assert_guest_says(&format!("sent {} in", run.figure("sum_sent", "bytes")));
        }
        Ok(())
    })
}

#[test]
fn the_client_understands_each_refusal_and_the_next_is_served() -> Result<()> {
    let refused = |server: &str, options: &str, text: &str| {
        let (succeeded, printed) =
            Peer::start(&IPERF3, &format!("{server} {options}"))?.outcome()?;
        assert!(!succeeded && printed.contains(text), "{options}: {printed}");
        anyhow::Ok(())
    };
    with_server("", |guest| {
        refused(IPV4, "-P 9", "number of parallel streams too large")?;
        refused(IPV4, "-R -C reno", "not implemented")?;
        refused(IPV6, "-u -l 2000", "block size invalid")?;

        let mut first = connect((PrivateNetwork::GUEST.address(), 5201).into())?;
        first.write_all(b"abcdefghijklmnopqrstuvwxyz0123456789\0")?;
        first.read_exact(&mut [0])?;
        refused(IPV4, "", "the server is busy")?;
        first.write_all(b"\0\0\0\x03{]}")?;
        guest.wait_for_line("iperf3: refused 192.0.2.1: malformed parameters", PATIENCE)?;

        Run::new(guest, IPV4, "-n 1M").map(drop)
    })
}
