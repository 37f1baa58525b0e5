//! The control connection, which leads a test through its phases.

use smoltcp::socket::tcp::{Socket, State};
use smoltcp::time::{Duration, Instant};

use super::message::{self, Refusal, receive_json, receive_state, send_state};
use super::request::Request;
use super::stream::Stream;
use super::test::{Phase, Test};
use super::{Limits, STEP_TIMEOUT, results};
use crate::server::Console;
use crate::server::udp_port::longest_payload;

/// How long the results wait for data that the client had written but not yet sent.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns whether the test goes on.
pub(super) fn serve(
    test: &mut Test,
    socket: &mut Socket<'_>,
    now: Instant,
    limits: Limits,
    console: Console<'_>,
) -> Result<bool, Refusal> {
    let is_overdue = test.deadline.is_some_and(|deadline| now >= deadline);
    // Half a message would keep `may_recv` true.
    let mut has_left = socket.state() != State::Established;
    match test.phase {
        Phase::Parameters => {
            let longest = longest_payload(test.client, limits.mtu);
            let parse = |text: &[u8]| Request::parse(text, limits.streams, longest);
            if let Some(request) = receive_json(socket, Refusal::Parameters, parse)? {
                test.request = request;
                send_state(socket, message::CREATE_STREAMS);
                (test.phase, test.deadline) = (Phase::Streams, Some(now + STEP_TIMEOUT));
            }
        }
        Phase::Streams | Phase::Omitting | Phase::Running => match receive_state(socket) {
            None => keep_time(test, socket, now),
            Some(message::TEST_END) if test.is_running() => {
                send_state(socket, message::EXCHANGE_RESULTS);
                (test.phase, test.deadline) = (Phase::Results, Some(now + STEP_TIMEOUT));
                test.ended = now;
            }
            Some(message::CLIENT_TERMINATE) => has_left = true,
            Some(_) => return Err(Refusal::State),
        },
        Phase::Results => {
            let parse = |text: &[u8]| results::bytes_written(text, &test.request);
            if let Some(written) = receive_json(socket, Refusal::Results, parse)? {
                // Datagrams that have not come by now are lost, and each side omits by its own clock.
                let is_exact = !test.request.udp && test.request.omit == Duration::ZERO;
                let awaited = if is_exact { written } else { 0 };
                (test.phase, test.deadline) = (Phase::Draining(awaited), Some(now + DRAIN_TIMEOUT));
            }
        }
        Phase::Draining(awaited) => {
            let received: u64 = test.directions().0.iter().map(Stream::counted_bytes).sum();
            if received >= awaited || is_overdue {
                results::send(test, socket, console);
                send_state(socket, message::DISPLAY_RESULTS);
                return Ok(false);
            }
        }
    }
    if has_left {
        console(format_args!("iperf3: {} left before the results", test.client));
        return Ok(false);
    }
    if is_overdue { Err(Refusal::TooSlow) } else { Ok(true) }
}

/// Starts the test once its streams are open, and ends the part that is omitted.
fn keep_time(test: &mut Test, socket: &mut Socket<'_>, now: Instant) {
    let Request { omit, time, .. } = test.request;
    match test.phase {
        Phase::Streams if test.confirmed == test.request.streams() => {
            send_state(socket, message::TEST_START);
            send_state(socket, message::TEST_RUNNING);
            test.phase = if omit == Duration::ZERO { Phase::Running } else { Phase::Omitting };
            test.started = now;
            test.deadline = (time != Duration::ZERO).then(|| now + omit + time + STEP_TIMEOUT);
        }
        Phase::Omitting if now >= test.started + omit => {
            test.streams.iter_mut().for_each(Stream::omit_all_so_far);
            test.phase = Phase::Running;
        }
        _ => {}
    }
}
