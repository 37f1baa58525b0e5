//! Streams over UDP. The client opens each with a short datagram, and waits for an answer.

use smoltcp::time::Instant;
use smoltcp::wire::IpEndpoint;

use super::test::{Phase, Test};
use super::{Iperf3, PORT};
use crate::server::udp_port::{Flow, Next};

/// The answer that clients of every version and byte order accept.
const STREAM_ACCEPTED: [u8; 4] = 987_654_321_u32.to_le_bytes();

impl Test {
    /// The stream that has sent least, so that all get their share of a full ring.
    fn next_to_send(&self) -> Option<usize> {
        let indices = self.request.incoming..self.streams.len();
        indices.min_by_key(|&index| self.streams[index].total.packets)
    }

    fn endpoint(&self, index: usize) -> IpEndpoint {
        IpEndpoint::new(self.client, self.streams[index].port.expect("a UDP stream has a port"))
    }
}

impl Flow for Iperf3 {
    fn port(&self) -> Option<u16> {
        self.test.as_ref()?.request.udp.then_some(PORT)
    }

    fn receive(&mut self, now: Instant, from: IpEndpoint, payload: &[u8]) {
        let is_for_test = |test: &&mut Test| test.request.udp && test.client == from.addr;
        let Some(test) = self.test.as_mut().filter(is_for_test) else { return };
        match test.streams.iter().position(|stream| stream.port == Some(from.port)) {
            None if payload.len() == STREAM_ACCEPTED.len() && from.port != 0 => {
                test.add_stream(Some(from.port));
            }
            Some(index) if test.phase != Phase::Streams && !test.sends(index) => {
                test.streams[index].receive(now, payload, test.request.long_counters);
            }
            _ => {}
        }
    }

    fn next(&mut self, now: Instant, buffer: &mut [u8]) -> Next {
        let Some(test) = &self.test else { return Next::Nothing };
        if test.confirmed < test.streams.len() {
            buffer[..STREAM_ACCEPTED.len()].copy_from_slice(&STREAM_ACCEPTED);
            return Next::Datagram(test.endpoint(test.confirmed), STREAM_ACCEPTED.len());
        }
        let Some(index) = test.next_to_send().filter(|_| test.is_running()) else {
            return Next::Nothing;
        };
        let due = test.due(test.streams[index].total.bytes);
        if now < due {
            return Next::NothingUntil(due);
        }
        test.streams[index].stamp(now, buffer, test.request.long_counters);
        Next::Datagram(test.endpoint(index), test.request.datagram_len)
    }

    fn sent(&mut self, _: Instant) {
        let Some(test) = &mut self.test else { return };
        if test.confirmed < test.streams.len() {
            test.confirmed += 1;
        } else if let Some(index) = test.next_to_send() {
            let total = &mut test.streams[index].total;
            total.packets += 1;
            total.bytes += test.request.datagram_len as u64;
        }
    }
}
