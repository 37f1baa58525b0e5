//! Asking a guest's HTTP server.

use std::io::{Read, Write};
use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::connect;

/// A whole HTTP response.
#[non_exhaustive]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// The status line and the headers.
    pub head: String,
    /// All that follows the blank line.
    pub body: String,
}

impl Response {
    /// Sends `request` on a connection of its own.
    pub fn to(server: SocketAddr, request: &[u8]) -> Result<Self> {
        let mut stream = connect(server)?;
        stream.write_all(request)?;
        Self::read(stream)
    }

    /// Reads until the server closes.
    pub fn read(stream: impl Read) -> Result<Self> {
        let mut text = String::new();
        stream.take(1 << 20).read_to_string(&mut text).context("reading a response")?;
        let (head, body) = text.split_once("\r\n\r\n").context("a response without an end")?;
        let status = head.strip_prefix("HTTP/1.1 ").and_then(|rest| rest.get(..3)?.parse().ok());
        Ok(Self { status: status.context("no status")?, head: head.into(), body: body.into() })
    }

    /// The value of the header `name`.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

/// The server's `/stats.json`.
pub fn stats(server: SocketAddr) -> Result<Value> {
    let response = Response::to(server, b"GET /stats.json HTTP/1.1\r\n\r\n")?;
    ensure!(response.status == 200, "{}", response.head);
    Ok(serde_json::from_str(&response.body)?)
}
