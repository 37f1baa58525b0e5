//! The test that a client asks for.

use smoltcp::time::Duration;

use super::message::{Refusal, Value, walk};
use super::stream::LONG_HEADER_LEN;

/// iperf3's own limit on `--time`.
const MAX_SECONDS: u64 = 86_400;
/// What iperf3 takes when it knows no better.
const DEFAULT_DATAGRAM: u64 = 1460;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Request {
    pub(super) udp: bool,
    /// The streams that the client sends. It opens these first.
    pub(super) incoming: usize,
    pub(super) outgoing: usize,
    pub(super) omit: Duration,
    /// Zero if the client ends the test by a count.
    pub(super) time: Duration,
    pub(super) datagram_len: usize,
    /// The bits per second of each stream, or 0 for no limit.
    pub(super) rate: u64,
    pub(super) nodelay: bool,
    pub(super) long_counters: bool,
    pub(super) wants_output: bool,
}

/// The client's words, unchecked.
#[derive(Default)]
struct Parameters {
    tcp: u64,
    udp: u64,
    parallel: u64,
    reverse: u64,
    bidirectional: u64,
    omit: u64,
    time: u64,
    len: u64,
    bandwidth: u64,
    fqrate: u64,
    nodelay: u64,
    udp_counters_64bit: u64,
    get_server_output: u64,
    is_malformed: bool,
    unsupported: Option<&'static str>,
    /// An option that only the sending side acts on.
    unsupported_for_sending: Option<&'static str>,
}

impl Parameters {
    fn take(&mut self, key: &str, value: Value) {
        let field = match key {
            "tcp" => &mut self.tcp,
            "udp" => &mut self.udp,
            "parallel" => &mut self.parallel,
            "reverse" => &mut self.reverse,
            "bidirectional" => &mut self.bidirectional,
            "omit" => &mut self.omit,
            "time" => &mut self.time,
            "len" => &mut self.len,
            "bandwidth" => &mut self.bandwidth,
            "fqrate" => &mut self.fqrate,
            "nodelay" => &mut self.nodelay,
            "udp_counters_64bit" => &mut self.udp_counters_64bit,
            "get_server_output" => &mut self.get_server_output,
            _ => return self.take_other(key),
        };
        match value {
            Value::Count(count) => *field = count,
            Value::Other => self.is_malformed = true,
        }
    }

    /// Like iperf3's own server, this passes over keys that it does not know.
    fn take_other(&mut self, key: &str) {
        match key {
            "sctp" => self.unsupported = Some("--sctp"),
            "authtoken" => self.unsupported = Some("--username"),
            "server_affinity" => self.unsupported = Some("--affinity"),
            "congestion" => self.unsupported_for_sending = Some("sending with --congestion"),
            "TOS" => self.unsupported_for_sending = Some("sending with --tos"),
            "burst" => self.unsupported_for_sending = Some("sending in bursts"),
            _ => {}
        }
    }
}

impl Request {
    pub(super) fn parse(
        text: &[u8],
        most_streams: usize,
        longest_datagram: usize,
    ) -> Result<Self, Refusal> {
        let mut asked = Parameters { parallel: 1, len: DEFAULT_DATAGRAM, ..Parameters::default() };
        let visit = &mut |depth, key: &str, value| {
            if depth == 1 {
                asked.take(key, value);
            }
        };
        walk(text, visit).ok_or(Refusal::Parameters)?;

        let udp = asked.udp != 0;
        let sends = asked.reverse != 0 || asked.bidirectional != 0;
        let receives = asked.reverse == 0 || asked.bidirectional != 0;
        if let Some(option) = asked.unsupported.or(asked.unsupported_for_sending.filter(|_| sends))
        {
            return Err(Refusal::Unsupported(option));
        }
        let is_too_long = asked.time.max(asked.omit) > MAX_SECONDS;
        if asked.is_malformed || udp == (asked.tcp != 0) || asked.parallel == 0 || is_too_long {
            return Err(Refusal::Parameters);
        }
        if asked.parallel > most_streams as u64 / (u64::from(sends) + u64::from(receives)) {
            return Err(Refusal::Streams(most_streams));
        }
        if udp && !(LONG_HEADER_LEN as u64..=longest_datagram as u64).contains(&asked.len) {
            return Err(Refusal::DatagramLength(longest_datagram));
        }
        let rates = [asked.bandwidth, asked.fqrate].into_iter().filter(|&rate| rate > 0);
        Ok(Self {
            udp,
            incoming: if receives { asked.parallel as usize } else { 0 },
            outgoing: if sends { asked.parallel as usize } else { 0 },
            omit: Duration::from_secs(asked.omit),
            time: Duration::from_secs(asked.time),
            datagram_len: if udp { asked.len as usize } else { 0 },
            rate: rates.min().unwrap_or(0),
            nodelay: asked.nodelay != 0,
            long_counters: asked.udp_counters_64bit != 0,
            wants_output: asked.get_server_output != 0,
        })
    }

    pub(super) const fn streams(&self) -> usize {
        self.incoming + self.outgoing
    }
}
