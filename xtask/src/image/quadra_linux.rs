//! The peer on the Quadra: a small kernel, and a RAM disk that holds only init.

use std::net::Ipv4Addr;

use anyhow::{Context, Result, bail, ensure};

use super::kernel::Kernel;
use super::{Image, linux};
use crate::options::name_of;
use crate::setup::quadra;
use crate::{App, Ip, Options};

/// Init turns IPv6 on, once it has turned duplicate address detection off.
const COMMAND_LINE: &str = "console=ttyS0 quiet panic=-1 ipv6.disable_ipv6=1";

pub(super) fn build(options: &Options) -> Result<Image> {
    let command_line = command_line(options)?;
    let kernel = Kernel::provide_for(options.hardware.board)?;
    linux::assemble(options, &kernel, &command_line, vec![("init".into(), quadra::linux_init()?)])
}

/// The kernel sets the address, and passes the other words on to init.
fn command_line(options: &Options) -> Result<String> {
    ensure!(
        matches!(options.app, App::Server | App::Blast),
        "Linux on the Quadra has no {}; it has server and blast",
        name_of(options.app)
    );
    let mut line =
        format!("{COMMAND_LINE} app={} mtu={}", name_of(options.app), options.hardware.mtu);
    let mut gateway = String::new();
    for word in &options.settings {
        match word.split_once('=') {
            Some(("seconds", value)) => {
                let seconds: u32 = value.parse().with_context(|| format!("bad setting {word}"))?;
                line += &format!(" seconds={seconds}");
            }
            Some(("gateway", value)) => {
                let address: Ipv4Addr =
                    value.parse().with_context(|| format!("bad setting {word}"))?;
                gateway = address.to_string();
            }
            _ => {
                bail!("Linux on the Quadra cannot be given {word}; it takes seconds= and gateway=")
            }
        }
    }
    Ok(match options.ip {
        Ip::Dhcp => format!("{line} ip=::{gateway}:::eth0:dhcp"),
        Ip::Static(cidr) => {
            format!("{line} ip={}::{gateway}:{}::eth0:off", cidr.address(), cidr.mask())
        }
    })
}
