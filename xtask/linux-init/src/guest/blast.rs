//! Small frames from pktgen, the kernel's own packet generator.

use core::net::Ipv4Addr;
use core::time::Duration;

use super::console::OrFail;
use super::interface::Interface;
use super::system::{self, control};

const CONTROL: &str = "/proc/net/pktgen/pgctrl";

/// pktgen at its fastest: one buffer sent again and again, in bursts that share a doorbell where
/// the driver can. The frames are addressed to nobody, so the host drops them at once.
const STREAM: [&str; 7] = [
    "count 0",
    "delay 0",
    "pkt_size 60",
    "clone_skb 1000000",
    "burst 32",
    "dst_mac 02:00:00:00:00:00",
    "dst 192.0.2.254",
];

pub(super) fn run(interface: &Interface, address: Ipv4Addr, seconds: u64) -> ! {
    control("/proc/net/pktgen/kpktgend_0", &text!("add_device {}", interface.name));
    let stream = text!("/proc/net/pktgen/{}", interface.name);
    for setting in STREAM {
        // A VLAN interface cannot send one buffer twice.
        let shares_buffers = setting.starts_with("clone_skb") || setting.starts_with("burst");
        if !(shares_buffers && interface.name.contains('.')) {
            control(&stream, setting);
        }
    }
    say!("ready {address}");
    system::spawn(|| {
        system::sleep(Duration::from_secs(seconds));
        control(CONTROL, "stop");
    })
    .or_fail("cannot start the timer");
    // This returns when the stream has stopped.
    control(CONTROL, "start");

    let mut state = [0; 4096];
    let state = system::read_text(&stream, &mut state).or_fail("cannot read pktgen's result");
    let Some((_, result)) = state.split_once("Result: OK: ") else {
        fail!("pktgen sent nothing");
    };
    for line in result.lines() {
        say!("pktgen: {}", line.trim());
    }
    system::end_guest(true)
}
