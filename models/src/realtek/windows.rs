//! The indirect windows: PHYAR, PHY and MAC OCP, ERI, EPHY, CSI and the fuses.
//!
//! A command sets bit 31 to write and clears it to read. The chip flips that bit when it is done.

use std::collections::BTreeMap;

use super::Realtek;
use super::map::Register;
use super::revision::Era;
use crate::ethernet::Address;
use crate::{Context, Rule, Time};

const FLAG: u32 = 1 << 31;
const PAGE_SELECT: u32 = 0x1f;
const STANDARD_REGISTERS: u32 = 16;
/// In PHY OCP space: the standard registers, and the resolved speed and duplex.
const OCP_STANDARD: u32 = 0xa400;
const OCP_RESOLVED: u32 = 0xa434;
/// In MAC OCP space. A write rebuilds the chip's list of FIFO buffers.
const OCP_LINK_LIST: u32 = 0xe8de;
const ERI_ADDRESS: [u32; 2] = [0xe0, 0xe4];

/// The tuning registers behind the windows only remember what was written.
pub(super) struct Windows {
    stored: BTreeMap<(u8, u32), u32>,
    commands: Vec<(Register, Time)>,
    page: u32,
    phy_rested_at: Time,
    pub(super) link_list_ready_at: Time,
}

impl Windows {
    pub(super) fn new(address: Address, on_other_page: bool) -> Self {
        let words = super::filter::address_words(address);
        let keys = ERI_ADDRESS.map(|at| (Register::EriAccess as u8, at));
        Self {
            stored: keys.into_iter().zip(words).collect(),
            commands: Vec::new(),
            page: if on_other_page { 5 } else { 0 },
            phy_rested_at: Time::ZERO,
            link_list_ready_at: Time::ZERO,
        }
    }

    fn get(&self, window: Register, address: u32) -> u32 {
        self.stored.get(&(window as u8, address)).copied().unwrap_or(0)
    }

    /// Writes the bits of `mask` if there is a value, and returns what is there.
    fn exchange(&mut self, window: Register, address: u32, value: Option<u32>, mask: u32) -> u32 {
        let stored = self.stored.entry((window as u8, address)).or_default();
        *stored = value.map_or(*stored, |value| *stored & !mask | value & mask);
        *stored
    }

    pub(super) fn eri_station_address(&self) -> [u32; 2] {
        let [low, high] = ERI_ADDRESS.map(|at| self.get(Register::EriAccess, at));
        [low, high & 0xffff]
    }
}

impl Realtek {
    /// The 32 bits at `address` in ERI space.
    #[doc(hidden)]
    pub fn eri(&self, address: u16) -> u32 {
        self.windows.get(Register::EriAccess, address.into())
    }

    fn is_stuck(&self, window: Register) -> bool {
        self.faults.phy_stuck && matches!(window, Register::PhyAccess | Register::PhyOcp)
    }

    pub(super) fn start_command(&mut self, cx: &mut Context<'_>, window: Register, command: u32) {
        let busy = self.windows.commands.iter().any(|pending| pending.0 == window);
        let resting = window == Register::PhyAccess && cx.now < self.windows.phy_rested_at;
        if (busy || resting) && !self.is_stuck(window) {
            let why =
                if busy { "before the last had finished" } else { "without a rest after the last" };
            cx.violate(Rule::CommandWhileBusy, format_args!("{command:#010x} to {window:?} {why}"));
        }
        self.registers[window] = command;
        self.windows.commands.retain(|pending| pending.0 != window);
        // A stuck PHY loses the command, so that none is in the way once it recovers.
        if !self.is_stuck(window) {
            self.windows.commands.push((window, cx.now + self.timing.indirect));
        }
    }

    pub(super) fn windows_deadline(&self) -> Option<Time> {
        self.windows.commands.first().map(|pending| pending.1)
    }

    pub(super) fn run_windows(&mut self, now: Time) {
        while self.windows_deadline().is_some_and(|due| due <= now) {
            let (window, _) = self.windows.commands.remove(0);
            self.finish_command(now, window);
        }
    }

    fn finish_command(&mut self, now: Time, window: Register) {
        let command = self.registers[window];
        let writing = command & FLAG != 0;
        let inline = writing.then_some(command & 0xffff);
        let data = match window {
            Register::PhyAccess => {
                self.windows.phy_rested_at = now + self.timing.phy_rest;
                self.access_paged_phy(now, command >> 16 & 0x1f, inline)
            }
            Register::PhyOcp => self.access_phy_ocp(now, ocp_address(command), inline),
            Register::EphyAccess => {
                self.windows.exchange(window, command >> 16 & 0x7f, inline, 0xffff)
            }
            Register::EriAccess | Register::CsiAccess => {
                let data = if window == Register::EriAccess {
                    Register::EriData
                } else {
                    Register::CsiData
                };
                let enabled = u32::from_le_bytes(
                    [12, 13, 14, 15].map(|bit| 0xff * (command >> bit & 1) as u8),
                );
                let value = writing.then_some(self.registers[data]);
                self.registers[data] =
                    self.windows.exchange(window, command & 0x3_0ffc, value, enabled);
                command & 0xffff
            }
            _ => 0,
        };
        self.registers[window] = (command ^ FLAG) & !0xffff | data;
    }

    fn access_paged_phy(&mut self, now: Time, number: u32, value: Option<u32>) -> u32 {
        let page = self.windows.page;
        match (number, page) {
            (PAGE_SELECT, _) => {
                self.windows.page = value.unwrap_or(page);
                page
            }
            (..STANDARD_REGISTERS, 0) => self.access_standard_phy(now, number, value),
            (_, 0) if self.traits.era >= Era::G => {
                self.access_phy_ocp(now, OCP_STANDARD + 2 * number, value)
            }
            (STANDARD_REGISTERS.., _) if self.traits.era >= Era::G => {
                self.access_phy_ocp(now, (page << 4) + 2 * (number - STANDARD_REGISTERS), value)
            }
            _ => self.windows.exchange(Register::PhyAccess, page << 5 | number, value, 0xffff),
        }
    }

    fn access_phy_ocp(&mut self, now: Time, address: u32, value: Option<u32>) -> u32 {
        match address.wrapping_sub(OCP_STANDARD) / 2 {
            number @ ..STANDARD_REGISTERS => self.access_standard_phy(now, number, value),
            _ if address == OCP_RESOLVED => self.phy.link().map_or(0, |link| {
                (link.speed as u32) << 4 | u32::from(link.full_duplex) << 3 | 1 << 2
            }),
            _ => self.windows.exchange(Register::PhyOcp, address, value, 0xffff),
        }
    }

    fn access_standard_phy(&mut self, now: Time, number: u32, value: Option<u32>) -> u32 {
        let Some(value) = value else { return self.phy.read(number as u8).into() };
        self.phy.write(now, number as u8, value as u16);
        value
    }

    /// This window alone answers at once.
    pub(super) fn access_mac_ocp(&mut self, now: Time, command: u32) {
        let (address, value) = (ocp_address(command), (command & FLAG != 0).then_some(command));
        self.registers[Register::MacOcp] =
            self.windows.exchange(Register::MacOcp, address, value, 0xffff);
        if address == OCP_LINK_LIST && value.is_some() {
            self.windows.link_list_ready_at = now + self.timing.indirect;
        }
    }
}

fn ocp_address(command: u32) -> u32 {
    command >> 15 & 0xfffe
}
