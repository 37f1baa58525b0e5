//! Where a file is, and the request for it.

use core::fmt;
use core::net::{Ipv4Addr, SocketAddrV4};

use smoltcp::wire::Ipv4Cidr;

use crate::address::is_host;

const SCHEME: &str = "http://";
const DEFAULT_PORT: u16 = 80;
/// More than fits in a setting.
const MAX_PATH: usize = 48;

/// An `http://` URL whose host is an IPv4 address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Url {
    /// The server.
    pub server: SocketAddrV4,
    /// Without its first slash, and padded with spaces.
    path: [u8; MAX_PATH],
}

impl Url {
    /// The most bytes that a [`request`](Self::request) has.
    pub const MAX_REQUEST: usize = 128;

    /// Reads the value of `download=`.
    ///
    /// # Errors
    /// What was expected instead.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let parts = text.split_at_checked(SCHEME.len());
        let parts = parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(SCHEME));
        let (_, rest) = parts.ok_or("a URL such as http://192.0.2.1:8000/file")?;
        let (server, given) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) = match server.split_once(':') {
            Some((host, port)) => (host, port.parse().ok().filter(|&port| port != 0)),
            None => (server, Some(DEFAULT_PORT)),
        };
        let host = host.parse::<Ipv4Addr>().ok().filter(|&host| is_host(Ipv4Cidr::new(host, 32)));
        let host = host.ok_or("a host's IPv4 address after http://, since there is no DNS")?;
        let server = SocketAddrV4::new(host, port.ok_or("a port from 1 to 65535")?);

        if !given.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a path in printable ASCII, with %XX for other bytes");
        }
        let mut path = [b' '; MAX_PATH];
        path.get_mut(..given.len()).ok_or("a shorter path")?.copy_from_slice(given.as_bytes());
        Ok(Self { server, path })
    }

    /// It is HTTP/1.0, so that the body comes as it is and the server closes after it.
    pub fn request(&self) -> impl fmt::Display {
        Request(self)
    }
}

struct Request<'a>(&'a Url);

impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = str::from_utf8(self.0.path.trim_ascii_end()).unwrap_or_default();
        write!(f, "GET /{path} HTTP/1.0\r\nHost: {}\r\n\r\n", self.0.server)
    }
}
