//! The data configuration register: the bus's timing and the FIFOs' thresholds.

/// RFT: how full the 32-byte receive FIFO gets before the chip asks for the bus.
///
/// A byte lasts 0.8 µs, so a lower threshold bears a slower bus, and asks for it more often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum RxThreshold {
    /// 4 bytes.
    Bytes4,
    /// 8 bytes.
    Bytes8,
    /// 16 bytes.
    Bytes16,
    /// 24 bytes.
    Bytes24,
}

/// TFT: how empty the 32-byte transmit FIFO gets before the chip asks for the bus.
///
/// A higher threshold bears a slower bus, and asks for it more often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum TxThreshold {
    /// 8 bytes.
    Bytes8,
    /// 16 bytes.
    Bytes16,
    /// 24 bytes.
    Bytes24,
    /// 28 bytes.
    Bytes28,
}

/// WC: the clocks added to each DMA cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum WaitStates {
    /// None.
    Zero,
    /// One.
    One,
    /// Two.
    Two,
    /// Three.
    Three,
}

/// The settings of DCR. Its width bit is not among them: that follows from the board's
/// [`Layout`](crate::Layout).
///
/// ```
/// use sonic::{Board, RxThreshold, presets::Quadra};
/// let dcr = Quadra::DCR.with_rx_threshold(RxThreshold::Bytes4);
/// assert_eq!(dcr.bits(), 0x8011);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Dcr(u16);

const WIDTH: u16 = 1 << 5;
const RESERVED: u16 = 1 << 14;

macro_rules! fields {
    ($($(#[$doc:meta])* $setter:ident($type:ty) = $mask:literal << $shift:literal;)*) => {$(
        $(#[$doc])*
        pub const fn $setter(self, value: $type) -> Self {
            Self(self.0 & !($mask << $shift) | (value as u16) << $shift)
        }
    )*};
}

impl Dcr {
    /// Every setting off or at its lowest.
    pub const fn new() -> Self {
        Self(0)
    }

    /// The settings in a register's value, such as the one that firmware left.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits & !(WIDTH | RESERVED))
    }

    /// The register's value, without the width bit.
    pub const fn bits(self) -> u16 {
        self.0
    }

    fields! {
        /// EXBUS: the extended bus mode's pins.
        with_extended_bus(bool) = 1 << 15;
        /// LBR: a bus retry holds DMA up until it is acknowledged.
        with_latched_retry(bool) = 1 << 13;
        /// PO1: the level of an output pin.
        with_output_1(bool) = 1 << 12;
        /// PO0: the level of an output pin.
        with_output_0(bool) = 1 << 11;
        /// SBUS: the bus is synchronous.
        with_synchronous_bus(bool) = 1 << 10;
        /// WC.
        with_wait_states(WaitStates) = 3 << 6;
        /// BMS: each tenure of the bus moves one threshold's worth, and does not empty or fill
        /// the FIFO.
        with_block_mode(bool) = 1 << 4;
        /// RFT.
        with_rx_threshold(RxThreshold) = 3 << 2;
        /// TFT.
        with_tx_threshold(TxThreshold) = 3 << 0;
    }

    /// The thresholds that [`Nic::new`](crate::Nic::new) uses on every board: 8 bytes to
    /// receive and 24 to send, which lose the fewest frames on the model's slow buses.
    pub const fn with_default_thresholds(self) -> Self {
        self.with_rx_threshold(RxThreshold::Bytes8).with_tx_threshold(TxThreshold::Bytes24)
    }

    pub(crate) const fn register(self, wide: bool) -> u16 {
        if wide { self.0 | WIDTH } else { self.0 }
    }
}
