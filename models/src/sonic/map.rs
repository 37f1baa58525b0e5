//! The registers and their bits.

use std::ops::{Index, IndexMut};

pub(super) const COUNT: usize = 64;

pub(super) const CR: usize = 0x00;
pub(super) const DCR: usize = 0x01;
pub(super) const RCR: usize = 0x02;
pub(super) const TCR: usize = 0x03;
pub(super) const IMR: usize = 0x04;
pub(super) const ISR: usize = 0x05;
pub(super) const UTDA: usize = 0x06;
pub(super) const CTDA: usize = 0x07;
pub(super) const TPS: usize = 0x08;
pub(super) const TFC: usize = 0x09;
pub(super) const TSA: usize = 0x0a;
pub(super) const TFS: usize = 0x0c;
pub(super) const URDA: usize = 0x0d;
pub(super) const CRDA: usize = 0x0e;
pub(super) const CRBA: usize = 0x0f;
pub(super) const RBWC: usize = 0x11;
pub(super) const EOBC: usize = 0x13;
pub(super) const URRA: usize = 0x14;
pub(super) const RSA: usize = 0x15;
pub(super) const REA: usize = 0x16;
pub(super) const RRP: usize = 0x17;
pub(super) const RWP: usize = 0x18;
pub(super) const TRBA: usize = 0x19;
pub(super) const TBWC: usize = 0x1b;
pub(super) const LLFA: usize = 0x1f;
pub(super) const TTDA: usize = 0x20;
pub(super) const CEP: usize = 0x21;
pub(super) const CAP2: usize = 0x22;
pub(super) const CAP0: usize = 0x24;
pub(super) const CE: usize = 0x25;
pub(super) const CDP: usize = 0x26;
pub(super) const CDC: usize = 0x27;
pub(super) const SR: usize = 0x28;
pub(super) const WT0: usize = 0x29;
pub(super) const RSC: usize = 0x2b;
pub(super) const CRCT: usize = 0x2c;
pub(super) const FAET: usize = 0x2d;
pub(super) const MPT: usize = 0x2e;
pub(super) const DCR2: usize = 0x3f;

/// Bit 0 of a link field, of CTDA and of CRDA.
pub(super) const EOL: u16 = 1;

/// The bits that a driver may write, unless the register is read-only, internal or reserved.
pub(super) fn writable(index: usize) -> Option<u16> {
    Some(match index {
        CR => 0x03bf,
        DCR => 0xbfff,
        RCR => 0xfe00,
        TCR => 0xf000,
        IMR | ISR => 0x7fff,
        RSA..=RWP | CDP => 0xfffe,
        CEP => 0x000f,
        CDC => 0x001f,
        DCR2 => 0xf017,
        UTDA | CTDA | URDA | CRDA | EOBC | URRA | CE | WT0..=MPT => 0xffff,
        _ => return None,
    })
}

pub(super) fn is_reserved(index: usize) -> bool {
    (0x30..DCR2).contains(&index)
}

pub(super) mod cr {
    pub(crate) const HTX: u16 = 1 << 0;
    pub(crate) const TXP: u16 = 1 << 1;
    pub(crate) const RXDIS: u16 = 1 << 2;
    pub(crate) const RXEN: u16 = 1 << 3;
    pub(crate) const STP: u16 = 1 << 4;
    pub(crate) const ST: u16 = 1 << 5;
    pub(crate) const RST: u16 = 1 << 7;
    pub(crate) const RRRA: u16 = 1 << 8;
    pub(crate) const LCAM: u16 = 1 << 9;
    /// The commands that lead to DMA.
    pub(crate) const ACTIVE: u16 = TXP | RXEN | RRRA | LCAM;
}

pub(super) mod dcr {
    pub(crate) const TFT_SHIFT: u16 = 0;
    pub(crate) const RFT_SHIFT: u16 = 2;
    pub(crate) const BMS: u16 = 1 << 4;
    pub(crate) const DW: u16 = 1 << 5;
    pub(crate) const WC_SHIFT: u16 = 6;
    pub(crate) const LBR: u16 = 1 << 13;
    pub(crate) const EXBUS: u16 = 1 << 15;
}

pub(super) mod dcr2 {
    pub(crate) const RJCM: u16 = 1 << 0;
    pub(crate) const OUTPUT_PINS: u16 = 0xf000;
}

pub(super) mod rcr {
    pub(crate) const PRX: u16 = 1 << 0;
    pub(crate) const LBK: u16 = 1 << 1;
    pub(crate) const FAER: u16 = 1 << 2;
    pub(crate) const CRCR: u16 = 1 << 3;
    pub(crate) const LPKT: u16 = 1 << 6;
    pub(crate) const BC: u16 = 1 << 7;
    pub(crate) const MC: u16 = 1 << 8;
    pub(crate) const LB_SHIFT: u16 = 9;
    pub(crate) const AMC: u16 = 1 << 11;
    pub(crate) const PRO: u16 = 1 << 12;
    pub(crate) const BRD: u16 = 1 << 13;
    pub(crate) const RNT: u16 = 1 << 14;
    pub(crate) const ERR: u16 = 1 << 15;
    pub(crate) const STATUS: u16 = 0x01ff;
}

pub(super) mod tcr {
    pub(crate) const PTX: u16 = 1 << 0;
    pub(crate) const BCM: u16 = 1 << 1;
    pub(crate) const FU: u16 = 1 << 2;
    pub(crate) const PMB: u16 = 1 << 3;
    pub(crate) const OWC: u16 = 1 << 5;
    pub(crate) const EXC: u16 = 1 << 6;
    pub(crate) const CRSL: u16 = 1 << 7;
    pub(crate) const NCRS: u16 = 1 << 8;
    pub(crate) const DEF: u16 = 1 << 9;
    pub(crate) const EXD: u16 = 1 << 10;
    pub(crate) const EXDIS: u16 = 1 << 12;
    pub(crate) const CRCI: u16 = 1 << 13;
    pub(crate) const PINT: u16 = 1 << 15;
    pub(crate) const CONFIG: u16 = 0xf000;
    pub(crate) const ABORTS: u16 = BCM | FU | EXC | EXD;
}

pub(super) mod isr {
    pub(crate) const RFO: u16 = 1 << 0;
    pub(crate) const MP: u16 = 1 << 1;
    pub(crate) const FAE: u16 = 1 << 2;
    pub(crate) const CRC: u16 = 1 << 3;
    pub(crate) const RBAE: u16 = 1 << 4;
    pub(crate) const RBE: u16 = 1 << 5;
    pub(crate) const RDE: u16 = 1 << 6;
    pub(crate) const TC: u16 = 1 << 7;
    pub(crate) const TXER: u16 = 1 << 8;
    pub(crate) const TXDN: u16 = 1 << 9;
    pub(crate) const PKTRX: u16 = 1 << 10;
    pub(crate) const PINT: u16 = 1 << 11;
    pub(crate) const LCD: u16 = 1 << 12;
    pub(crate) const HBL: u16 = 1 << 13;
    pub(crate) const BR: u16 = 1 << 14;
}

pub(super) struct RegisterFile(pub(super) [u16; COUNT]);

impl RegisterFile {
    pub(super) fn any(&self, index: usize, bits: u16) -> bool {
        self[index] & bits != 0
    }

    pub(super) fn two_bits(&self, index: usize, shift: u16) -> usize {
        usize::from(self[index] >> shift & 3)
    }

    pub(super) fn change(&mut self, index: usize, clear: u16, set: u16) {
        self[index] = self[index] & !clear | set;
    }

    /// The register at `low` and the next.
    pub(super) fn pair(&self, low: usize) -> u32 {
        join(self[low], self[low + 1])
    }

    pub(super) fn set_pair(&mut self, low: usize, value: u32) {
        [self[low], self[low + 1]] = halves(value);
    }
}

pub(super) fn join(low: u16, high: u16) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}

/// Low half first.
pub(super) fn halves(value: u32) -> [u16; 2] {
    [value as u16, (value >> 16) as u16]
}

impl Index<usize> for RegisterFile {
    type Output = u16;

    fn index(&self, index: usize) -> &u16 {
        &self.0[index]
    }
}

impl IndexMut<usize> for RegisterFile {
    fn index_mut(&mut self, index: usize) -> &mut u16 {
        &mut self.0[index]
    }
}
