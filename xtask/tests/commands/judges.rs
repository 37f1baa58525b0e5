//! Drivers that we did not write, on our models. Where they and a model disagree, it is the model
//! that is wrong.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use anyhow::{Context, Result, ensure};
use xtask::{Image, Machine, Options, PrivateNetwork};

use crate::running::{PATIENCE, wait_for};

/// Bytes with no period that a misplaced segment could hide in.
fn noise(length: usize) -> Vec<u8> {
    (0..length as u64)
        .map(|index| (index.wrapping_mul(index).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
        .collect()
}

/// Both stacks check every segment's checksum, and we check every byte.
fn check_echo(address: SocketAddr) -> Result<()> {
    let sent = noise(1 << 20);
    let stream = TcpStream::connect_timeout(&address, PATIENCE)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut echoed = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| (&stream).write_all(&sent).and_then(|()| stream.shutdown(Shutdown::Write)));
        (&stream).read_to_end(&mut echoed)
    })?;
    ensure!(echoed == sent, "{} bytes came back, and they differ", echoed.len());
    Ok(())
}

/// Linux keeps its default offloads, and must break none of the model's rules.
fn linux_moves_checked_data(words: &str) {
    PrivateNetwork::run(|network| {
        let machine = network.boot(&Options::from_words(&format!("--guest linux {words}"))?)?;
        check_echo((PrivateNetwork::GUEST.address(), 7).into())?;
        machine.stop()
    })
    .context(words.to_owned())
    .unwrap();
}

#[test]
fn linux_8139cp_drives_our_8139cp() {
    linux_moves_checked_data("--chip rtl8139cp --model rtl8139cp");
}

/// Without `--model`, Linux gets the first.
#[test]
fn linux_8139too_drives_our_older_8139() {
    linux_moves_checked_data("--chip rtl8139");
}

#[test]
fn linux_r8169_drives_our_8169_and_8168() {
    linux_moves_checked_data("--chip rtl8169");
    linux_moves_checked_data("--chip rtl8168");
}

#[test]
#[ignore = "`cargo xtask test extra` runs it"]
fn linux_drives_each_other_realtek_revision() {
    for chip in ["rtl8139", "rtl8169", "rtl8168"] {
        let options = Options::from_words(&format!("--chip {chip}")).unwrap();
        for model in &options.hardware.chip().models[1..] {
            linux_moves_checked_data(&format!("--chip {chip} --model {model}"));
        }
    }
}

#[test]
fn linux_r8169_moves_jumbo_frames() {
    linux_moves_checked_data("--chip rtl8168 --mtu 9000");
}

#[test]
fn linux_acenic_drives_our_tigon2() {
    linux_moves_checked_data("--chip tigon2");
}

#[test]
fn linux_acenic_moves_jumbo_frames_over_copper() {
    linux_moves_checked_data("--chip tigon2 --model tigon2-copper --mtu 9000");
}

/// Answers one HTTP request with `body`, and returns its path.
fn serve_once(listener: &TcpListener, body: &str) -> Result<String> {
    let (stream, _) = wait_for("a request from iPXE", || listener.accept().ok());
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let head: Vec<_> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    write!(&stream, "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    Ok(head.first().and_then(|line| line.split(' ').nth(1)).context("no request")?.to_owned())
}

#[test]
fn ipxe_fetches_a_file_over_our_8169() {
    let (host, guest) = (PrivateNetwork::HOST.address(), PrivateNetwork::GUEST.address());
    // The file is a script that compares its own text, so iPXE itself says whether it came whole.
    let checks: String = noise(128 << 10)
        .chunks(256)
        .map(|bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
        .map(|text| format!("iseq {text} {text} || goto damaged\n"))
        .collect();
    let file = format!("#!ipxe\n{checks}imgfetch /whole\n:damaged\nimgfetch /damaged\n");
    let image = Image::ipxe(&format!(
        "#!ipxe\nset net0/ip {guest}\nset net0/netmask 255.255.255.0\nifopen net0\n\
         :again\nchain http://{host}/file || goto again\n"
    ))
    .unwrap();

    PrivateNetwork::run(|network| {
        let listener = TcpListener::bind((host, 80))?;
        listener.set_nonblocking(true)?;
        let machine =
            Machine::start_image(&network.attach(&Options::from_words("--chip rtl8169")?), image)?;
        assert_eq!(serve_once(&listener, &file)?, "/file");
        assert_eq!(serve_once(&listener, "")?, "/whole");
        machine.stop()
    })
    .unwrap();
}
