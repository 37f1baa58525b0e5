//! What to build and how to boot it.

mod hardware;
mod names;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Parser, ValueEnum};

pub use self::hardware::{Hardware, Mode};
pub(crate) use self::names::{name_of, row_of};
use crate::board::PC;
use crate::{Ip, firmware};

/// What the guest does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum App {
    /// Echo, a source, a sink, an iperf3 server and the status page.
    Server,
    /// 60-byte frames as fast as it can, for ten seconds.
    Blast,
    /// One transfer, received or, with --set transmit=HOST, sent.
    Ttcp,
    /// Ping and echo on embassy's executor and embassy-net.
    Embassy,
    /// Tests the card, and prints a table and a verdict.
    Selftest,
}

/// Whose driver runs the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Guest {
    /// Our image.
    Barewire,
    /// Debian's kernel with its own driver.
    Linux,
}

/// What our guest's serial port carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Log {
    /// Plain lines.
    Text,
    /// defmt frames, which `run` decodes.
    Defmt,
}

/// The options of `run` and `build`.
#[derive(Clone, Debug, Parser)]
#[non_exhaustive]
pub struct Options {
    /// The board and its card.
    #[command(flatten)]
    pub hardware: Hardware,
    /// What the guest does
    #[arg(long, default_value = "server")]
    pub app: App,
    /// Whose driver runs the card
    #[arg(long, default_value = "barewire")]
    pub guest: Guest,
    /// The page's port on 127.0.0.1; 0 takes free ports for every service
    #[arg(long, value_name = "N", default_value_t = 8080, conflicts_with = "tap")]
    pub port: u16,
    /// Use this existing tap device in place of QEMU's user network
    #[arg(long, value_name = "NAME")]
    pub tap: Option<String>,
    /// dhcp, or an address such as 192.0.2.2/24
    #[arg(long, default_value = "dhcp")]
    pub ip: Ip,
    /// What our guest's serial port carries
    #[arg(long, default_value = "text")]
    pub log: Log,
    /// Capture the wire, up to 256 MiB
    #[arg(long, value_name = "FILE")]
    pub pcap: Option<PathBuf>,
    /// Put this Tigon 2 firmware into the image: Linux's acenic/tg2.bin or OpenBSD's tigon2
    #[arg(long, value_name = "FILE")]
    pub firmware: Option<PathBuf>,
    /// A further setting for the guest: seconds=, gateway=, vlan=, mac=, restart-every=, download=, or one of ttcp's
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    /// Give up if the guest is not ready after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub ready_timeout: u32,
    /// Has QEMU count the guest's instructions, and run its clock by them.
    #[arg(skip)]
    pub counts_instructions: bool,
}

impl Options {
    /// Reads options as they would follow `cargo xtask run`, split at white space.
    ///
    /// Unless `--port` is among them, every service gets a free port.
    pub fn from_words(words: &str) -> Result<Self> {
        let mut options =
            Self::try_parse_from(["run"].into_iter().chain(words.split_whitespace()))?;
        if !words.contains("--port") {
            options.port = 0;
        }
        Ok(options.with_a_card_for_the_guest())
    }

    pub(crate) fn with_a_card_for_the_guest(mut self) -> Self {
        if self.guest == Guest::Linux {
            self.hardware.suit_linux();
        }
        self
    }

    /// Refuses combinations that cannot work.
    pub(crate) fn check(&self) -> Result<()> {
        self.hardware.check()?;
        ensure!(
            self.app != App::Embassy
                || (self.hardware.board.name == PC.name && self.guest == Guest::Barewire),
            "--app embassy takes only --board pc and --guest barewire"
        );
        if self.guest == Guest::Linux {
            self.hardware.check_peer()?;
            ensure!(
                self.app != App::Selftest,
                "--guest linux has no selftest; --guest barewire has it"
            );
            ensure!(
                self.log == Log::Text,
                "--guest linux takes only --log text; --guest barewire takes text or defmt"
            );
            ensure!(
                matches!(self.hardware.mode, None | Some(Mode::Irq)),
                "--guest linux takes only --mode irq; --guest barewire takes adaptive, poll or irq"
            );
            ensure!(
                self.firmware.is_none(),
                "--guest linux takes no --firmware, since the model executes none"
            );
        }
        self.firmware_file()?;
        for setting in &self.settings {
            let is_word = setting.bytes().all(|byte| byte.is_ascii_graphic());
            match setting.split_once('=') {
                Some((key @ ("app" | "ip" | "mtu" | "mode"), _)) => {
                    bail!("{key} has an option of its own: use --{key}")
                }
                Some((key, value)) if is_word && !key.is_empty() && !value.is_empty() => {}
                _ => bail!("--set takes one word of the form KEY=VALUE, not {setting:?}"),
            }
        }
        Ok(())
    }

    /// The firmware that our image is to hold.
    pub(crate) fn firmware_file(&self) -> Result<Vec<u8>> {
        firmware::for_image(self.firmware.as_deref(), self.hardware.chip())
    }

    /// The words that tell the guest what to do.
    pub(crate) fn guest_settings(&self) -> String {
        // Embassy's is an image of its own, with one app.
        let app = if self.app == App::Embassy { App::Server } else { self.app };
        let mut words = vec![
            format!("app={}", name_of(app)),
            format!("ip={}", self.ip),
            format!("mtu={}", self.hardware.mtu),
        ];
        if self.guest == Guest::Barewire {
            words.push(format!("mode={}", name_of(self.hardware.mode.unwrap_or_default())));
            // A model is the very chip, which the image has to recognise by itself.
            if self.hardware.model().is_none() {
                words.extend(self.hardware.chip().settings.iter().map(|&word| word.to_owned()));
            }
        }
        words.extend_from_slice(&self.settings);
        words.join(" ")
    }
}
