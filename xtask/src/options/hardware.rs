//! The board and its card.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::names::row_of;
use crate::board::Slot;
use crate::chip::I82559ER;
use crate::{Attachment, BOARDS, Board, CHIPS, Chip};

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
