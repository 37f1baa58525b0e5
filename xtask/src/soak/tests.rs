//! Each of the soak's checks can fail. Servers on loopback play a guest with one fault.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::thread;

use serde_json::json;

use super::clients::{Client, Tally};
use super::datagrams::Datagrams;
use super::dice::Dice;
use super::report::{Console, check_counters};
use super::traffic::Traffic;
use crate::lab::{chargen, connect, wait_until};

const EXCHANGES: usize = 8;

fn tcp_server(serve: impl Fn(TcpStream) + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || listener.incoming().flatten().take(EXCHANGES).for_each(serve));
    address
}

/// The last byte of each piece has the bits of `wrong` turned.
fn tcp_echo(wrong: u8) -> SocketAddr {
    tcp_server(move |mut stream| {
        let mut piece = vec![0; 1 << 16];
        while let Ok(len @ 1..) = stream.read(&mut piece) {
            piece[len - 1] ^= wrong;
            let _ = stream.write_all(&piece[..len]);
        }
    })
}

fn source(wrong: u8) -> SocketAddr {
    let mut pattern = chargen(1 << 20);
    pattern[20_000] ^= wrong;
    tcp_server(move |mut stream| drop(stream.write_all(&pattern)))
}

fn udp_echo(wrong: u8, copies: usize) -> Client {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let datagrams = Datagrams::udp(socket.local_addr().unwrap()).unwrap();
    thread::spawn(move || {
        let mut datagram = vec![0; 1 << 16];
        while let Ok((len, client)) = socket.recv_from(&mut datagram) {
            datagram[len / 2] ^= wrong;
            (0..copies).for_each(|_| drop(socket.send_to(&datagram[..len], client)));
        }
    });
    Client::Datagrams(datagrams)
}

fn exchanges(mut client: Client) -> Result<(), String> {
    let (mut dice, mut tally) = (Dice::new(1), Tally::default());
    let outcome = (0..EXCHANGES).try_for_each(|_| client.exchange(&mut dice, &mut tally).map(drop));
    outcome.map_err(|error| error.to_string())
}

#[test]
fn one_wrong_bit_fails_each_client() {
    let clients = |wrong| {
        [
            (Client::Echo(tcp_echo(wrong)), "they differ at"),
            (Client::LastingEcho(connect(tcp_echo(wrong)).unwrap()), "they differ at"),
            (Client::Source(source(wrong)), "they differ at 20000"),
            (udp_echo(wrong, 1), "is wrong"),
        ]
    };
    for ((sound, _), (faulty, cause)) in clients(0).into_iter().zip(clients(1)) {
        assert_eq!(exchanges(sound), Ok(()));
        let error = exchanges(faulty).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_second_answer_fails() {
    assert!(exchanges(udp_echo(0, 2)).unwrap_err().contains("came twice"));
}

#[test]
fn a_silent_service_is_named_and_a_wrong_one_fails_the_traffic() {
    let traffic = Traffic::default();
    traffic.add("sound".into(), udp_echo(0, 1), Dice::new(1));
    traffic.add("silent".into(), udp_echo(0, 0), Dice::new(1));
    let late = || traffic.has_resumed().unwrap_err().to_string();
    wait_until("the sound one", || Ok(late() == "nothing got through for silent")).unwrap();
    traffic.check().unwrap();

    traffic.add("wrong".into(), udp_echo(1, 1), Dice::new(1));
    assert_eq!(
        wait_until("", || traffic.check().map(|()| false)).unwrap_err().to_string(),
        "wrong"
    );
}

#[test]
fn a_fault_that_the_guest_got_over_still_fails() {
    assert!(Console::default().note("restarting the card: the card has gone").is_err());
    let sound = json!({
        "rx_frames": 1, "tx_frames": 2, "restarts": 3, "rx_bad_checksum": 0, "rx_malformed": 0,
        "rx_bad_descriptor": 0, "rx_bad_fragment": 0, "tx_refused": 0, "tx_timeouts": 0, "bus_errors": 0,
    });
    assert_eq!(check_counters("sonic", &sound, 3).unwrap(), 3);
    for name in ["restarts", "rx_bad_checksum", "rx_bad_descriptor", "tx_timeouts"] {
        let mut counters = sound.clone();
        counters[name] = 4.into();
        assert!(check_counters("sonic", &counters, 3).is_err(), "{name}");
    }
}
