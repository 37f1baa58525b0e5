//! The `embassy` app: ping, and TCP and UDP echo, on embassy's executor and embassy-net.
//!
//! A board makes a driver and calls `run_app`. It also supplies the critical section.
#![no_std]
#![cfg(target_os = "none")]

mod echo;
mod executor;

use core::pin::pin;

use barewire_apps::{App, Board, Settings};
use barewire_common::embassy::{Adapter, Control};
use barewire_common::interrupt::{Pacer, Signal};
use barewire_common::{Driver, Error};
use barewire_runtime::{fail, print};
use embassy_net::{Config, Ipv4Cidr, Stack, StackResources, StaticConfigV4};
use static_cell::StaticCell;

/// UDP echo and DHCP have one each.
const SOCKETS: usize = echo::TCP_CLIENTS + 2;

static SIGNAL: Signal = Signal::new();

/// Serves until the machine is switched off.
pub fn run_app<B: Board>(board: &mut B, nic: Result<impl Driver, Error>, settings: &Settings) -> ! {
    static RESOURCES: StaticCell<StackResources<SOCKETS>> = StaticCell::new();

    if settings.app != App::Server {
        fail("this image has only the embassy server: leave app= out");
    }
    let config = addressing(settings);
    let mut nic = nic.unwrap_or_else(|error| fail(error));
    let (chip, mac, mtu) = (nic.chip(), nic.mac_address(), nic.mtu());
    let name = board.name();
    print(format_args!("barewire on {name} with embassy: {chip}, {mac}, MTU {mtu}"));
    if let Some(warning) = nic.advice().and_then(|advice| advice.warning) {
        print(format_args!("warning: {warning}"));
    }

    let handle = nic.interrupt_handle(&SIGNAL);
    let mut adapter = Adapter::new(nic, Pacer::new(settings.mode, &SIGNAL));
    let (device, mut card, control) = adapter.split();
    let resources = RESOURCES.init(StackResources::new());
    let (stack, mut net) = embassy_net::new(device, config, resources, board.seed());

    let tasks: [executor::Borrowed<'_>; _] = [
        pin!(async { card.run().await }),
        pin!(async { net.run().await }),
        pin!(report_link(stack, control)),
        pin!(report_ready(stack)),
    ];
    executor::run(board, &handle, tasks, |spawner| echo::spawn(spawner, stack))
}

fn addressing(settings: &Settings) -> Config {
    match (settings.ip, settings.gateway) {
        (None, None) => Config::dhcpv4(Default::default()),
        (None, Some(_)) => fail("the embassy server takes gateway= only with a static ip="),
        (Some(ip), gateway) => Config::ipv4_static(StaticConfigV4 {
            address: Ipv4Cidr::new(ip.address(), ip.prefix_len()),
            gateway,
            dns_servers: Default::default(),
        }),
    }
}

async fn report_link(stack: Stack<'_>, control: Control<'_, impl Driver>) {
    loop {
        stack.wait_link_up().await;
        if let Ok(Some(link)) = control.with(Driver::link) {
            print(format_args!("link up: {link}"));
        }
        stack.wait_link_down().await;
        print(format_args!("link down"));
    }
}

async fn report_ready(stack: Stack<'_>) {
    stack.wait_link_up().await;
    stack.wait_config_up().await;
    if let Some(config) = stack.config_v4() {
        print(format_args!("ready {}", config.address.address()));
    }
}
