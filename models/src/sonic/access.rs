//! Reads and writes of registers.

use super::map::*;
use super::{ByteOrder, Revision, Sonic};
use crate::{Context, Rule, Width};

/// What an access reaches.
enum Target {
    /// A register, in the bits from this one up.
    Register(usize, u32),
    /// The data lines beside a register.
    Beside(usize),
}

impl Sonic {
    fn target(&self, offset: usize, width: Width) -> Result<Target, Rule> {
        let (index, within) = (offset / self.wiring.stride, offset % self.wiring.stride);
        if index >= COUNT || is_reserved(index) {
            return Err(Rule::NoSuchRegister);
        }
        if width == Width::Byte
            || !offset.is_multiple_of(width.bytes())
            || within + width.bytes() > self.wiring.stride
        {
            return Err(Rule::AccessWidth);
        }
        let big = self.wiring.order == ByteOrder::Big;
        Ok(match (width, self.wiring.lane.wrapping_sub(within)) {
            (Width::Word, 0) => Target::Register(index, 0),
            (Width::Dword, lane @ (0 | 2)) => {
                Target::Register(index, if (lane == 0) == big { 16 } else { 0 })
            }
            _ => Target::Beside(index),
        })
    }

    pub(super) fn reaches_command_register(&self, offset: usize) -> bool {
        offset < self.wiring.stride
    }

    pub(super) fn read_at(&mut self, cx: &mut Context<'_>, offset: usize, width: Width) -> u32 {
        self.run_timer(cx.now);
        let word = match self.target(offset, width) {
            Ok(Target::Register(index, shift)) => {
                let value = self.read_register(index);
                join(value, self.junk_beside(value)).rotate_left(shift)
            }
            // No violation: drivers probe for the lane by reading.
            Ok(Target::Beside(index)) => self.junk_beside(self.registers[index]).into(),
            Err(rule) => {
                cx.violate(rule, format_args!("{width:?} read at {offset:#x}"));
                u32::MAX
            }
        };
        word & width.all_ones()
    }

    pub(super) fn write_at(&mut self, cx: &mut Context<'_>, at: usize, width: Width, value: u32) {
        self.run_timer(cx.now);
        let rule = match self.target(at, width) {
            Ok(Target::Register(index, shift)) => {
                return self.write_register(cx, index, (value >> shift) as u16);
            }
            Ok(Target::Beside(_)) => Rule::NoSuchRegister,
            Err(rule) => rule,
        };
        cx.violate(rule, format_args!("{width:?} write at {at:#x}"));
    }

    fn read_register(&mut self, index: usize) -> u16 {
        match index {
            CAP2..=CAP0 if self.in_reset() => {
                let entry = self.cam[usize::from(self.registers[CEP])];
                u16::from_le_bytes([0, 1].map(|byte| entry[2 * (CAP0 - index) + byte]))
            }
            CAP2..=CAP0 => self.noise.u16(..),
            EOBC => self.end_of_buffer_words(),
            _ => self.registers[index],
        }
    }

    /// The commands during which the chip uses a register as its own.
    fn users(index: usize) -> u16 {
        match index {
            UTDA | CTDA => cr::TXP,
            URDA | CRDA => cr::RXEN,
            RSA | REA | RRP => cr::RXEN | cr::RRRA,
            URRA => cr::RXEN | cr::RRRA | cr::LCAM,
            CDP | CDC => cr::LCAM,
            _ => 0,
        }
    }

    fn write_register(&mut self, cx: &mut Context<'_>, index: usize, value: u16) {
        let Some(mask) = writable(index) else {
            let detail = format_args!("register {index:#04x} is internal or read-only");
            return cx.violate(Rule::WriteWhileLocked, detail);
        };
        let (old, value) = (self.registers[index], value & mask);
        if matches!(index, DCR | DCR2 | CE) && !self.in_reset() {
            let detail = format_args!("register {index:#04x} takes writes only in reset");
            return cx.violate(Rule::WriteWhileLocked, detail);
        }
        if value != old && !self.in_reset() && self.registers.any(CR, Self::users(index)) {
            let detail = format_args!("register {index:#04x}, with CR {:#06x}", self.registers[CR]);
            cx.violate(Rule::WriteWhileRunning, detail);
        }
        self.written |= 1 << index;
        match index {
            CR => self.command(cx, value),
            ISR => self.registers[ISR] &= !value,
            CRCT | FAET | MPT => self.registers[index] = !value,
            _ => self.registers.change(index, mask, value),
        }
        match index {
            ISR if old & value & isr::RBE != 0 => self.resume_fetching(cx.now),
            DCR if value & dcr::DW != 0 && self.wiring.narrow => {
                let owner = if self.revision == Revision::Dp83916 { "chip" } else { "board" };
                cx.violate(Rule::BadStart, format_args!("DCR.DW on a 16-bit {owner}"));
            }
            CTDA if value | EOL != old | EOL => self.transmitter.last_link = None,
            RRP => self.resources.forget_ring(),
            RWP if value != old => self.supply_resources(cx, old),
            _ => {}
        }
    }
}
