//! What to build and how to boot it.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};

use crate::board::{PC, Slot};
use crate::chip::I82559ER;
use crate::{Attachment, BOARDS, Board, CHIPS, Chip, Ip, firmware};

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

/// How our guest waits for frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Poll while frames flow, and sleep once they have stopped.
    #[default]
    Adaptive,
    /// Watch the rings without pause.
    Poll,
    /// Sleep until an interrupt.
    Irq,
}

/// What our guest's serial port carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Log {
    /// Plain lines.
    Text,
    /// defmt frames, which `run` decodes.
    Defmt,
}

/// The options that `bench` shares with `run` and `build`.
#[derive(Clone, Debug, Args)]
#[non_exhaustive]
pub struct Hardware {
    /// The machine
    #[arg(long, default_value = BOARDS[0].name, value_parser = row_of(BOARDS, |board| board.name))]
    pub board: &'static Board,
    /// The network card [default: the board's own]
    #[arg(long, value_parser = row_of(CHIPS, |chip| chip.name))]
    pub chip: Option<&'static Chip>,
    /// Make the card this one of our models, such as rtl8168b [default: the chip's first, unless QEMU has the chip]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The largest IP packet, in bytes; there is no IPv6 below 1280
    #[arg(long, value_name = "N", default_value_t = 1500)]
    pub mtu: u32,
    /// How our guest waits for frames [default: adaptive]
    #[arg(long)]
    pub mode: Option<Mode>,
}

impl Hardware {
    /// The chip that was asked for, or else the board's own.
    pub fn chip(&self) -> &'static Chip {
        self.chip.unwrap_or_else(|| self.board.chips()[0])
    }

    /// The model that plays the card, unless one of QEMU's own devices does.
    pub fn model(&self) -> Option<&str> {
        let chip = self.chip();
        let first = chip.models.first().filter(|_| matches!(chip.attachment, Attachment::Model));
        self.model.as_deref().or(first.copied())
    }

    /// Takes a model where Linux cannot drive QEMU's own card.
    pub(crate) fn suit_linux(&mut self) {
        let chip = self.chip();
        if matches!(chip.attachment, Attachment::QemuPciUnlessLinux(_)) && self.model.is_none() {
            self.model = chip.models.first().map(|&model| model.to_owned());
        }
    }

    /// Refuses a board that has no Linux.
    pub(crate) fn check_peer(&self) -> Result<()> {
        let with_peer = BOARDS.iter().filter(|board| board.peer.is_some());
        ensure!(
            self.board.peer.is_some(),
            "board {} has no Linux guest; {} have one",
            self.board.name,
            with_peer.map(|board| board.name).collect::<Vec<_>>().join(", ")
        );
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Chip { name, mtu, models, .. } = self.chip();
        let carried: Vec<_> = self.board.chips().iter().map(|chip| chip.name).collect();
        ensure!(
            carried.contains(name) || *name == I82559ER.name,
            "board {} cannot carry {name}; it takes {}",
            self.board.name,
            carried.join(", ")
        );
        if let Some(model) = &self.model {
            ensure!(
                self.board.slot != Slot::QemusPci,
                "board {} takes only QEMU's own card; leave --model out",
                self.board.name
            );
            ensure!(
                !models.is_empty(),
                "{name} has no model that QEMU can carry; leave --model out"
            );
            ensure!(
                models.contains(&model.as_str()),
                "{name} has no model {model:?}; it has {}",
                models.join(", ")
            );
        }
        ensure!(
            u16::try_from(self.mtu).is_ok_and(|asked| mtu.contains(&asked)),
            "an MTU of {} is impossible on {name}; it takes {} to {}",
            self.mtu,
            mtu.start(),
            mtu.end()
        );
        Ok(())
    }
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
    /// A further setting for the guest: seconds=, gateway=, vlan=, mac=, restart-every=, or one of ttcp's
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

/// A value as the command line spells it.
pub(crate) fn name_of(value: impl ValueEnum) -> String {
    let value = value.to_possible_value().expect("no value is hidden");
    value.get_name().to_owned()
}

/// Parses a name into its row of a table.
pub(crate) fn row_of<T: Sync>(
    table: &'static [&'static T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = &'static T> {
    PossibleValuesParser::new(table.iter().map(|row| name(row))).map(move |given| {
        let row = table.iter().find(|row| name(row) == given);
        *row.expect("the parser admits only the table's names")
    })
}
