//! Wake-on-LAN by magic packet.

use super::Realtek;
use super::map::{Register, command};
use super::revision::Era;
use crate::ethernet::is_magic_packet;

const CONFIG1_POWER_MANAGEMENT: u32 = 1 << 0;
const CONFIG2_PME_SIGNAL: u32 = 1 << 5;
const CONFIG3_MAGIC: u32 = 1 << 5;
const ERI_MAGIC: (u16, u32) = (0xdc, 1 << 16);

impl Realtek {
    pub(super) fn watch_for_wake(&mut self, frame: &[u8]) {
        if self.wake_armed()
            && is_magic_packet(frame, self.station_address())
            && (self.traits.era < Era::D || self.filter(frame).is_some())
        {
            self.config.raise_wake();
        }
    }

    /// Where Linux and the BSDs use different switches, either will do.
    fn wake_armed(&self) -> bool {
        let (era, registers) = (self.traits.era, &self.registers);
        let managed = registers.any(Register::Config1, CONFIG1_POWER_MANAGEMENT);
        let powered = match era {
            Era::Older | Era::CPlus | Era::Pci => managed,
            Era::B => registers.any(Register::Command, command::RECEIVE),
            Era::C | Era::D => true,
            Era::EVl | Era::G => managed || registers.any(Register::Config2, CONFIG2_PME_SIGNAL),
        };
        // A running receiver sees a great many frames, and the machine is awake for all of them.
        (self.config.asleep() || !registers.any(Register::Command, command::TRANSMIT))
            && powered
            && !self.gate_closed()
            && (registers.any(Register::Config3, CONFIG3_MAGIC)
                || (era >= Era::EVl && self.eri(ERI_MAGIC.0) & ERI_MAGIC.1 != 0))
    }
}
