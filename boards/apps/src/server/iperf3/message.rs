//! What passes over the control connection: states of one byte, and JSON after its length.

use core::fmt;

use picojson::{Event, PullParser, SliceParser};
use smoltcp::socket::tcp::Socket;

pub(super) const TEST_START: i8 = 1;
pub(super) const TEST_RUNNING: i8 = 2;
pub(super) const TEST_END: i8 = 4;
pub(super) const PARAM_EXCHANGE: i8 = 9;
pub(super) const CREATE_STREAMS: i8 = 10;
pub(super) const CLIENT_TERMINATE: i8 = 12;
pub(super) const EXCHANGE_RESULTS: i8 = 13;
pub(super) const DISPLAY_RESULTS: i8 = 14;
const ACCESS_DENIED: i8 = -1;
const SERVER_ERROR: i8 = -2;

/// The longest JSON text, in either direction.
pub(super) const MAX_JSON: usize = 4096;
const MAX_DEPTH: usize = 16;
const LENGTH_LEN: usize = 4;

/// Why a client is sent away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    Busy,
    Cookie,
    Parameters,
    /// Holds the limit.
    Streams(usize),
    /// Holds the longest.
    DatagramLength(usize),
    Unsupported(&'static str),
    State,
    Results,
    TooSlow,
}

impl Refusal {
    pub(super) fn send(self, socket: &mut Socket<'_>) {
        // iperf3's own error numbers, for which the client has texts.
        let error: u32 = match self {
            Self::Busy => return send_state(socket, ACCESS_DENIED),
            Self::Streams(_) => 6,
            Self::Unsupported(_) => 13,
            Self::DatagramLength(_) => 20,
            Self::Cookie => 106,
            Self::State => 110,
            Self::TooSlow => 112,
            Self::Parameters => 114,
            Self::Results => 117,
        };
        send_state(socket, SERVER_ERROR);
        // The second number is an `errno`.
        let _ = socket.send_slice([error.to_be_bytes(), [0; 4]].as_flattened());
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Busy => f.write_str("another test is running"),
            Self::Cookie => f.write_str("no cookie"),
            Self::Parameters => f.write_str("malformed parameters"),
            Self::Streams(limit) => write!(f, "a test can have {limit} streams"),
            Self::DatagramLength(most) => write!(f, "a datagram can have 16 to {most} bytes"),
            Self::Unsupported(option) => write!(f, "{option} is not supported"),
            Self::State => f.write_str("an unexpected control message"),
            Self::Results => f.write_str("malformed results"),
            Self::TooSlow => f.write_str("the next control message is overdue"),
        }
    }
}

/// All that a control connection ever sends fits its buffer at once.
pub(super) fn send_state(socket: &mut Socket<'_>, state: i8) {
    let _ = socket.send_slice(&state.to_be_bytes());
}

pub(super) fn send_json(socket: &mut Socket<'_>, text: &str) {
    let _ = socket.send_slice(&(text.len() as u32).to_be_bytes());
    let _ = socket.send_slice(text.as_bytes());
}

pub(super) fn receive_state(socket: &mut Socket<'_>) -> Option<i8> {
    let mut state = [0];
    (socket.recv_slice(&mut state) == Ok(1)).then(|| i8::from_be_bytes(state))
}

/// Has `parse` read a message, once all of it has come. One that cannot come is `malformed`.
#[inline(never)]
pub(super) fn receive_json<T>(
    socket: &mut Socket<'_>,
    malformed: Refusal,
    parse: impl FnOnce(&[u8]) -> Result<T, Refusal>,
) -> Result<Option<T>, Refusal> {
    let mut len = [0; LENGTH_LEN];
    if socket.peek_slice(&mut len) != Ok(LENGTH_LEN) {
        return Ok(None);
    }
    let len = u32::from_be_bytes(len) as usize;
    if len > MAX_JSON.min(socket.recv_capacity() - LENGTH_LEN) {
        return Err(malformed);
    }
    if socket.recv_queue() < LENGTH_LEN + len {
        return Ok(None);
    }
    let message = &mut [0; LENGTH_LEN + MAX_JSON][..LENGTH_LEN + len];
    socket.recv_slice(message).or(Err(malformed))?;
    parse(&message[LENGTH_LEN..]).map(Some)
}

/// The value of a member of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Value {
    /// A whole number that is not negative, or a boolean as 0 or 1.
    Count(u64),
    Other,
}

/// Shows `visit` the depth, key and value of every member in a JSON object, whose own members have
/// depth 1. Returns nothing if the text is not such an object.
pub(super) fn walk(text: &[u8], visit: &mut dyn FnMut(usize, &str, Value)) -> Option<()> {
    let mut unescaped = [0; MAX_JSON];
    let mut parser = SliceParser::with_buffer_from_slice(text, &mut unescaped);
    matches!(parser.next_event(), Ok(Event::StartObject)).then_some(())?;
    let mut key: Option<heapless::String<32>> = None;
    // Whether each open bracket is an object's. The parser lets `]` close one after a number.
    let mut open = heapless::Vec::<bool, MAX_DEPTH>::from_array([true]);
    loop {
        let (event, depth) = (parser.next_event().ok()?, open.len());
        let value = match event {
            Event::EndDocument => return (depth == 0).then_some(()),
            _ if depth == 0 => return None,
            // A longer key is none that we know.
            Event::Key(name) => {
                key = name.as_str().try_into().ok();
                continue;
            }
            Event::EndObject | Event::EndArray => {
                (open.pop()? == matches!(event, Event::EndObject)).then_some(())?;
                continue;
            }
            Event::StartObject | Event::StartArray => {
                open.push(matches!(event, Event::StartObject)).ok()?;
                Value::Other
            }
            Event::Bool(is_set) => Value::Count(is_set.into()),
            Event::Number(number) => number.as_str().parse().map_or(Value::Other, Value::Count),
            Event::String(_) | Event::Null => Value::Other,
        };
        if let Some(key) = key.take() {
            visit(depth, &key, value);
        }
    }
}
