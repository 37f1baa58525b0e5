//! What the head of a reply says about its body.

use super::Failure;

const MAX_HEADERS: usize = 64;

/// The status line and headers of a reply that brings the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// Its own bytes, with the blank line.
    pub len: usize,
    /// Without one, the body ends when the server closes.
    body_len: Option<u64>,
}

impl Head {
    /// The most bytes that a head may have.
    pub const MAX_LEN: usize = 4096;

    /// Reads the start of a reply. `None` while the head is incomplete and within the limit.
    ///
    /// # Errors
    /// If the reply is malformed, or does not bring the file as it is.
    pub fn parse(received: &[u8]) -> Result<Option<Self>, Failure> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut reply = httparse::Response::new(&mut headers);
        let len = match reply.parse(&received[..received.len().min(Self::MAX_LEN)]) {
            Ok(httparse::Status::Complete(len)) => len,
            Ok(httparse::Status::Partial) if received.len() < Self::MAX_LEN => return Ok(None),
            Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
                return Err(Failure::LongHead);
            }
            Err(_) => return Err(Failure::NotHttp),
        };
        if let Some(status) = reply.code.filter(|&status| status != 200) {
            return Err(Failure::Status(status));
        }
        let mut body_len = None;
        for header in reply.headers {
            if header.name.eq_ignore_ascii_case("transfer-encoding") {
                return Err(Failure::Encoded);
            }
            if header.name.eq_ignore_ascii_case("content-length") {
                let stated = str::from_utf8(header.value).ok().and_then(|text| text.parse().ok());
                let agreed = stated.filter(|&stated| body_len.is_none_or(|len| len == stated));
                body_len = Some(agreed.ok_or(Failure::BadLength)?);
            }
        }
        Ok(Some(Self { len, body_len }))
    }

    /// The body's length, if the `received` bytes after the head complete it.
    pub fn whole_body(&self, received: u64, has_closed: bool) -> Option<u64> {
        match self.body_len {
            Some(len) => (received >= len).then_some(len),
            None => has_closed.then_some(received),
        }
    }
}
