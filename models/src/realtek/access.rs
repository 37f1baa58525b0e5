//! Register reads and writes: the rules on them, and what each sets off.

use super::map::{self, Placed, Register, accept, command, cplus};
use super::revision::Era;
use super::ring::Queue;
use super::{Assumptions, Eeprom, Errata, Realtek, Revision, slots};
use crate::{Context, Rule, Speed, Time, Width, mii};

/// In RCR, read-only.
const LARGE_EEPROM: u32 = 1 << 6;
/// In register D3, read-only.
const TX_FIFO_EMPTY: u32 = 1 << 5;
const RX_FIFO_EMPTY: u32 = 1 << 4;
const LINK_LIST_READY: u32 = 1 << 1;
/// In the 8139C+'s media status.
pub(super) const OBEY_PAUSE: u32 = 1 << 6;
pub(super) const SEND_PAUSE: u32 = 1 << 7;

impl Placed {
    /// The bits of the register that an access covers, and how far up they are.
    fn lanes(self, offset: usize, width: Width) -> (u32, usize) {
        let shift = 8 * offset.saturating_sub(self.offset);
        (width.all_ones() << shift, shift)
    }

    fn allows(self, offset: usize, width: Width, writing: bool) -> bool {
        (offset, width) == (self.offset, self.width)
            || match self.register {
                Register::StationLow | Register::StationHigh => !writing,
                // Its third byte is a register of its own as well.
                Register::Misc => width == Width::Byte,
                _ => false,
            }
    }
}

impl Realtek {
    /// What was last stored in the register at `offset`, without a read's side effects.
    ///
    /// # Panics
    /// If the access lies beyond the 256 bytes of registers.
    #[doc(hidden)]
    pub fn peek(&self, offset: usize, width: Width) -> u32 {
        let Some(placed) = self.registers.find(offset, width) else {
            return width.load(&self.registers.unnamed, offset);
        };
        let (lanes, shift) = placed.lanes(offset, width);
        (self.registers[placed.register] & lanes) >> shift
    }

    /// Stores a value with no rule and no side effect, as if an earlier system had left it.
    ///
    /// # Panics
    /// If the access lies beyond the 256 bytes of registers.
    #[doc(hidden)]
    pub fn preset(&mut self, offset: usize, width: Width, value: u32) {
        let Some(placed) = self.registers.find(offset, width) else {
            return width.store(&mut self.registers.unnamed, offset, value);
        };
        let (lanes, shift) = placed.lanes(offset, width);
        let stored = &mut self.registers[placed.register];
        *stored = *stored & !lanes | value << shift & lanes;
    }

    /// `None` for a forbidden access, `Some(None)` for one to plain storage.
    fn check(
        &self,
        cx: &mut Context<'_>,
        offset: usize,
        width: Width,
        writing: bool,
    ) -> Option<Option<Placed>> {
        let (bits, verb) = (8 * width.bytes(), if writing { "write" } else { "read" });
        if offset > self.traits.registers - width.bytes() {
            cx.violate(Rule::NoSuchRegister, format_args!("{bits}-bit {verb} at {offset:#04x}"));
            return None;
        }
        let placed = self.registers.find(offset, width);
        if !offset.is_multiple_of(width.bytes()) {
            cx.violate(
                Rule::AccessWidth,
                format_args!("misaligned {bits}-bit {verb} at {offset:#04x}"),
            );
        } else if let Some(Placed { register, offset: at, width: own }) =
            placed.filter(|p| !p.allows(offset, width, writing))
        {
            let own = 8 * own.bytes();
            cx.violate(Rule::AccessWidth, format_args!("{bits}-bit {verb} at {offset:#04x}, but {register:?} is {own} bits at {at:#04x}"));
        } else {
            return Some(placed);
        }
        None
    }

    pub(super) fn read_at(
        &mut self,
        cx: &mut Context<'_>,
        offset: usize,
        width: Width,
    ) -> Option<u32> {
        self.eeprom.flush();
        let Some(placed) = self.check(cx, offset, width, false)? else {
            return Some(self.peek(offset, width));
        };
        let (lanes, shift) = placed.lanes(offset, width);
        Some((self.read_register(cx.now, placed.register) & lanes) >> shift)
    }

    fn read_register(&mut self, now: Time, register: Register) -> u32 {
        let stored = self.registers[register];
        let when = |condition, bits| if condition { bits } else { 0 };
        let drains = !self.faults.will_not_stop;
        let sent_all = drains && !self.transmitter.is_busy();
        match register {
            Register::TransmitConfig => {
                stored & !(map::XID_BITS | map::QUEUE_EMPTY)
                    | u32::from(self.xid) << 20 & map::XID_BITS
                    | when(self.traits.era >= Era::EVl && sent_all, map::QUEUE_EMPTY)
            }
            Register::ReceiveConfig => {
                stored & !LARGE_EEPROM | when(self.eeprom.kind == Eeprom::C56, LARGE_EEPROM)
            }
            Register::Mcu => {
                stored & !(TX_FIFO_EMPTY | RX_FIFO_EMPTY | LINK_LIST_READY)
                    | when(sent_all, TX_FIFO_EMPTY)
                    | when(drains && self.receiver.is_empty(), RX_FIFO_EMPTY)
                    | when(now >= self.windows.link_list_ready_at, LINK_LIST_READY)
            }
            Register::Command if self.traits.era == Era::Older => {
                stored | when(self.ring_is_empty(), map::RING_EMPTY)
            }
            Register::SlotSummary => self.slots.summary(),
            Register::ReadPointer => self.byte_ring.read_pointer(),
            Register::WritePointer => self.byte_ring.write_pointer(),
            Register::LinkCheck => {
                self.registers[register] = 0;
                stored | when(self.phy.link().is_some(), map::LINK_UP)
            }
            Register::TimerCount => self.timer_count(now),
            Register::EepromCommand => self.read_eeprom_command(),
            Register::MediaStatus => {
                let link = self.phy.link();
                stored & (OBEY_PAUSE | SEND_PAUSE)
                    | when(link.is_none(), 1 << 2)
                    | when(link.is_none_or(|link| link.speed == Speed::Mbps10), 1 << 3)
                    | when(now < self.transmitter.paused_until, 1 << 0)
                    | when(self.receiver.pause_renewal.is_some(), 1 << 1)
            }
            Register::LinkStatus => self.phy.link().map_or(0, |link| {
                1 << 1
                    | 1 << 2 << link.speed as u32
                    | when(link.full_duplex, 1)
                    | when(link.obeys_pause, 1 << 5)
                    | when(link.sends_pause, 1 << 6)
            }),
            _ => match register.slot_in(Register::SLOT_STATUSES) {
                Some(slot) => self.slots.status(slot),
                None => mapped_phy_register(register)
                    .map_or(stored, |number| self.phy.read(number).into()),
            },
        }
    }

    pub(super) fn write_at(
        &mut self,
        cx: &mut Context<'_>,
        offset: usize,
        width: Width,
        value: u32,
    ) {
        let Some(placed) = self.check(cx, offset, width, true) else { return };
        // A driver that has given up on a reset may do what it likes.
        if self.reset_deadline().is_some()
            && placed.is_none_or(|p| p.register != Register::Command || value & command::RESET == 0)
        {
            return cx.violate(Rule::WriteDuringReset, format_args!("{value:#x} to {offset:#04x}"));
        }
        match placed {
            Some(Placed { register, .. }) if self.is_protected(register) && !self.unlocked() => {
                cx.violate(
                    Rule::WriteWhileLocked,
                    format_args!("{value:#x} to {register:?} at {offset:#04x}"),
                );
            }
            Some(placed) if placed.width == width => {
                self.write_register(cx, placed.register, value)
            }
            _ => self.preset(offset, width, value),
        }
    }

    fn is_protected(&self, register: Register) -> bool {
        use Register::*;
        // Linux wakes the first chips without unlocking them.
        if register == Config1 && self.revision == Revision::Rtl8139A {
            return false;
        }
        matches!(
            register,
            StationLow | StationHigh | Config0 | Config1 | Config2 | Config3 | Config4 | PhyControl
        ) || (register == Config5 && self.traits.era > Era::CPlus)
    }

    fn write_register(&mut self, cx: &mut Context<'_>, register: Register, value: u32) {
        use Register::*;
        if let Some(slot) = register.slot_in(Register::SLOT_STATUSES) {
            return self.write_slot_status(cx, slot, value);
        } else if let Some(slot) = register.slot_in(Register::SLOT_ADDRESSES) {
            return self.write_slot_address(cx, slot, value);
        }
        let engines = self.registers[Command];
        let loses_writes = self.errata.contains(Errata::CONFIG_WRITES_LOST);
        match register {
            Command => self.write_command(cx, value),
            Poll => self.ring_doorbell(cx, value),
            Status => self.registers[Status] &= !value,
            Missed => self.registers[Missed] = 0,
            ReceiveConfig | CPlusCommand | Misc if self.faults.will_not_stop => {}
            TransmitConfig if loses_writes && engines & command::TRANSMIT == 0 => {}
            ReceiveConfig if loses_writes && engines & command::RECEIVE == 0 => {
                // The parts that wake through the filter must be able to open it while stopped.
                let kept = if self.traits.era >= Era::D { accept::ALL } else { 0 };
                self.registers[register] = self.registers[register] & !kept | value & kept;
            }
            TransmitConfig if self.traits.era == Era::Older => {
                self.slots.aborted &= value & slots::CLEAR_ABORT == 0;
                self.registers[register] = value & !slots::CLEAR_ABORT;
            }
            ReceiveConfig if self.assumes(Assumptions::CONFIG_WRITE_REWINDS) => {
                (self.registers[register], self.byte_ring) = (value, Default::default());
            }
            ReadPointer => self.write_read_pointer(cx, value),
            CPlusCommand => self.write_cplus_command(value),
            TimerCount | TimerLimit => self.write_timer(cx.now, register, value),
            TallyLow => self.write_tally_command(cx, value),
            EepromCommand => self.write_eeprom_command(cx, value),
            PhyAccess | PhyOcp | EriAccess | EphyAccess | CsiAccess | FuseAccess => {
                self.start_command(cx, register, value)
            }
            MacOcp => self.access_mac_ocp(cx.now, value),
            _ => {
                self.registers[register] = value;
                if let Some(number) = mapped_phy_register(register) {
                    self.phy.write(cx.now, number, value as u16);
                } else if let Some((queue, half)) = Queue::addressed_by(register) {
                    let rewinds = self.assumes(Assumptions::ADDRESS_WRITE_REWINDS);
                    let ring = &mut self.rings[queue as usize];
                    ring.halves_written[half] = true;
                    if rewinds {
                        ring.rewind();
                    }
                }
            }
        }
    }

    fn write_command(&mut self, cx: &mut Context<'_>, value: u32) {
        let before = self.registers[Register::Command];
        if self.faults.will_not_stop {
            self.registers[Register::Command] |= value & !command::STOP_REQUEST;
            return;
        }
        if value & command::RESET != 0 {
            return self.begin_reset(cx.now);
        }
        if self.reset_ends.is_some() {
            return;
        }
        let stop = if self.traits.era > Era::CPlus { command::STOP_REQUEST } else { 0 };
        self.registers[Register::Command] = value & (command::RECEIVE | command::TRANSMIT | stop);
        if self.traits.era == Era::Older && before & !value & command::RECEIVE != 0 {
            self.stop_byte_ring();
        }
        for (engine, queue) in
            [(command::RECEIVE, Queue::Receive), (command::TRANSMIT, Queue::Normal)]
        {
            let fetches = self.errata.contains(Errata::FETCHES_WHEN_ENABLED) && self.can_master();
            if fetches && value & !before & engine != 0 && self.fetch(cx, queue).is_none() {
                self.errata_met |= Errata::FETCHES_WHEN_ENABLED;
                self.halt();
            }
        }
    }

    fn write_cplus_command(&mut self, value: u32) {
        let before = std::mem::replace(&mut self.registers[Register::CPlusCommand], value);
        if self.traits.era > Era::CPlus {
            return;
        }
        // Linux restarts the 8139C+ without a reset, so leaving descriptor mode must rewind it.
        if before & !value & cplus::RECEIVE_RING != 0 {
            self.rings[Queue::Receive as usize].rewind();
            self.receiver = Default::default();
        }
        if before & !value & cplus::TRANSMIT_RINGS != 0 {
            self.rings[..Queue::Receive as usize].iter_mut().for_each(super::Ring::rewind);
            self.registers[Register::Poll] = 0;
        }
        if value & !before & cplus::TRANSMIT_RINGS != 0
            && self.errata.contains(Errata::CPLUS_TRASHES_RING)
        {
            self.registers[Register::NormalLow] = self.noise.u32(..);
            self.registers[Register::NormalHigh] = self.noise.u32(..);
            self.rings[Queue::Normal as usize].halves_written = [false; 2];
        }
    }
}

/// The 8139C+ shows its PHY's registers among its own.
fn mapped_phy_register(register: Register) -> Option<u8> {
    match register {
        Register::PhyControl => Some(mii::CONTROL),
        Register::PhyStatus => Some(mii::STATUS),
        Register::PhyAdvertise => Some(mii::ADVERTISE),
        Register::PhyPartner => Some(mii::PARTNER),
        Register::PhyExpansion => Some(mii::EXPANSION),
        _ => None,
    }
}
