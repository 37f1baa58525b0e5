//! From the bytes of a request to what is owed for it.

use super::MAX_REQUEST;

const MAX_HEADERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Page,
    Stats,
    Refusal(Refusal),
}

/// Both texts are fixed, so nothing that a client sent can come back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Refusal {
    pub(super) status: &'static str,
    pub(super) reason: &'static str,
}

const fn refusal(status: &'static str, reason: &'static str) -> Answer {
    Answer::Refusal(Refusal { status, reason })
}

const MALFORMED: Answer = refusal("400 Bad Request", "This is not an HTTP/1 request.\n");
pub(super) const CUT_SHORT: Answer =
    refusal("400 Bad Request", "The request ended before its blank line.\n");
const NOT_FOUND: Answer = refusal("404 Not Found", "This server has / and /stats.json.\n");
const BAD_METHOD: Answer = refusal("405 Method Not Allowed", "Only GET and HEAD are allowed.\n");
pub(super) const TOO_SLOW: Answer =
    refusal("408 Request Timeout", "A request must arrive within 10 seconds.\n");
const LONG_TARGET: Answer = refusal("414 URI Too Long", "A request has at most 4096 bytes.\n");
const LONG_HEADERS: Answer = refusal(
    "431 Request Header Fields Too Large",
    "A request has at most 4096 bytes and 64 headers.\n",
);
pub(super) const LONG_STATS: Answer =
    refusal("500 Internal Server Error", "The statistics do not fit their buffer.\n");

/// `None` while the request is incomplete and within the limit.
pub(super) fn answer(received: &[u8]) -> Option<Answer> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    Some(match request.parse(received) {
        Ok(httparse::Status::Complete(_)) => route(request.method?, request.path?),
        Ok(httparse::Status::Partial) if received.len() < MAX_REQUEST => return None,
        Ok(httparse::Status::Partial) if request.version.is_none() => LONG_TARGET,
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => LONG_HEADERS,
        Err(_) => MALFORMED,
    })
}

fn route(method: &str, target: &str) -> Answer {
    if !matches!(method, "GET" | "HEAD") {
        return BAD_METHOD;
    }
    let target = target.split_once('?').map_or(target, |(path, _query)| path);
    // A server must also take the form that is meant for proxies.
    let path = match target.strip_prefix("http://") {
        Some(rest) => rest.find('/').map_or("/", |start| &rest[start..]),
        None => target,
    };
    match path {
        "/" | "/index.html" => Answer::Page,
        "/stats.json" => Answer::Stats,
        _ => NOT_FOUND,
    }
}
