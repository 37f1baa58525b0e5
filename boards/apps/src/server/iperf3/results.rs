//! The figures that the two sides exchange at the end.

use core::fmt::{self, Display, Write};

use smoltcp::socket::tcp::Socket;

use super::Seconds;
use super::message::{MAX_JSON, Refusal, Value, send_json, walk};
use super::request::Request;
use super::stream::Stream;
use super::test::Test;
use crate::server::Console;

/// A member of an object in the array `streams`.
const STREAM_DEPTH: usize = 3;

/// Reads the client's results, for the bytes that it wrote to its streams.
pub(super) fn bytes_written(text: &[u8], request: &Request) -> Result<u64, Refusal> {
    let (mut streams, mut written) = (0, 0_u64);
    let visit = &mut |depth, key: &str, value| {
        if let (STREAM_DEPTH, "bytes", Value::Count(bytes)) = (depth, key, value) {
            if streams < request.incoming {
                written = written.saturating_add(bytes);
            }
            streams += 1;
        }
    };
    walk(text, visit).filter(|()| streams == request.streams()).ok_or(Refusal::Results)?;
    Ok(written)
}

#[inline(never)]
pub(super) fn send(test: &Test, socket: &mut Socket<'_>, console: Console<'_>) {
    console(format_args!("iperf3: {}", Summary(test)));
    let mut text = heapless::String::<MAX_JSON>::new();
    write_json(test, &mut text).expect("the longest figures of the most streams fit");
    send_json(socket, &text);
}

fn write_json(test: &Test, out: &mut dyn Write) -> fmt::Result {
    // The client insists on these. We measure neither processor time nor retransmissions.
    out.write_str(r#"{"cpu_util_total":0,"cpu_util_user":0,"cpu_util_system":0,"#)?;
    out.write_str(r#""sender_has_retransmits":0,"streams":["#)?;
    let time = Seconds(test.counted_time().total_micros());
    for (index, stream) in test.streams.iter().enumerate() {
        // iperf3 numbers streams 1, 3, 4 and so on.
        let (comma, id) = if index == 0 { ("", 1) } else { (",", index + 2) };
        let Stream { total, omitted, .. } = stream;
        let (bytes, jitter) = (stream.counted_bytes(), Seconds(stream.jitter_micros()));
        write!(out, r#"{comma}{{"id":{id},"bytes":{bytes},"retransmits":-1,"jitter":{jitter},"#)?;
        write!(out, r#""errors":{},"omitted_errors":{},"#, total.lost, omitted.lost)?;
        write!(out, r#""packets":{},"omitted_packets":{},"#, total.packets, omitted.packets)?;
        write!(out, r#""start_time":0,"end_time":{time}}}"#)?;
    }
    out.write_str("]")?;
    if test.request.wants_output {
        write!(out, r#","server_output_text":"{}\n""#, Summary(test))?;
    }
    out.write_str("}")
}

struct Summary<'a>(&'a Test);

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let test = self.0;
        let (incoming, outgoing) = test.directions();
        let bytes = |streams: &[Stream]| streams.iter().map(Stream::counted_bytes).sum::<u64>();
        let protocol = if test.request.udp { "UDP" } else { "TCP" };
        let time = Seconds(test.counted_time().total_micros());
        write!(f, "{protocol} with {}: received {} bytes ", test.client, bytes(incoming))?;
        write!(f, "and sent {} in {time} seconds", bytes(outgoing))?;
        if test.request.udp && !incoming.is_empty() {
            let lost = incoming.iter().map(|one| one.total.lost.saturating_sub(one.omitted.lost));
            let jitter = incoming.iter().map(Stream::jitter_micros).sum::<u64>();
            let (lost, jitter) =
                (lost.fold(0, u64::saturating_add), jitter / incoming.len() as u64);
            write!(f, ", {lost} datagrams lost, jitter {jitter} us")?;
        }
        Ok(())
    }
}
