//! TCP through the host's own stack, compared byte for byte.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::LazyLock;
use std::thread;

use anyhow::{Context, Result, ensure};
use socket2::{Domain, Socket, Type};

use super::PATIENCE;

/// Bytes without a period, so that no piece can stand in for another.
pub fn noise(seed: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed as u64).fill(&mut bytes);
    bytes
}

/// A connection that waits for nothing longer than [`PATIENCE`].
pub fn connect(server: SocketAddr) -> Result<TcpStream> {
    connect_with_mss(server, None)
}

/// The same, with a limit on the size of segments.
pub fn connect_with_mss(server: SocketAddr, mss: Option<u32>) -> Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(server), Type::STREAM, None)?;
    if let Some(mss) = mss {
        socket.set_tcp_mss(mss)?;
    }
    socket.connect_timeout(&server.into(), PATIENCE).with_context(|| format!("to {server}"))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.set_write_timeout(Some(PATIENCE))?;
    socket.set_tcp_nodelay(true)?;
    Ok(socket.into())
}

/// Sends `data` and half-closes, and expects all of it back before the server closes too.
pub fn echo(stream: &TcpStream, data: &[u8]) -> Result<()> {
    let mut echoed = Vec::new();
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (&*stream).write_all(data)?;
            stream.shutdown(Shutdown::Write)
        });
        let read = stream.take(data.len() as u64 + 1).read_to_end(&mut echoed);
        read.and(writer.join().unwrap())
    })
    .with_context(|| format!("after {} of {} bytes were echoed", echoed.len(), data.len()))?;
    compare(&echoed, data)
}

/// The first `len` bytes of the pattern of RFC 864.
pub fn chargen(len: usize) -> Vec<u8> {
    static PERIOD: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let line = |first| (b' '..=b'~').cycle().skip(first).take(72).chain(*b"\r\n");
        (0..95).flat_map(line).collect()
    });
    let mut bytes = PERIOD.repeat(len.div_ceil(PERIOD.len()));
    bytes.truncate(len);
    bytes
}

/// Expects the first `len` bytes of the source's pattern.
pub fn read_source(mut stream: &TcpStream, len: usize) -> Result<()> {
    let mut received = vec![0; len];
    stream.read_exact(&mut received).context("reading from the source")?;
    compare(&received, &chargen(len))
}

/// Returns once the sink has taken everything and closed.
pub fn fill_sink(mut stream: &TcpStream, data: &[u8]) -> Result<()> {
    stream.write_all(data)?;
    stream.shutdown(Shutdown::Write)?;
    ensure!(stream.read(&mut [0])? == 0, "the sink sent something");
    Ok(())
}

/// Names the first difference, where `assert_eq!` would print megabytes.
pub fn compare(got: &[u8], expected: &[u8]) -> Result<()> {
    let common = || got.iter().zip(expected).take_while(|(got, expected)| got == expected).count();
    let (got_len, expected_len) = (got.len(), expected.len());
    ensure!(got == expected, "got {got_len} bytes for {expected_len}; they differ at {}", common());
    Ok(())
}
