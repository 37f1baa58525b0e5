//! The machines, the driver's settings and the load of one run.

use std::time::Duration;

use barewire_models::internals::Master;
use barewire_models::pci::Bus;
use barewire_models::tigon2::Timing;
use tigon2::{Coalescing, Config, JumboStorage, Memory, Region, Storage, Tuning};

use crate::traffic::Datagram;

/// How often the sender looks for room.
pub(crate) const STEP: Duration = Duration::from_micros(20);

/// The one fitted parameter: the share of a write burst's data clocks in which the host bridge
/// takes a word. It is set so that [`Scenario::of_1999`] loses about 30%.
pub const FITTED_WRITE_EFFICIENCY: f64 = 0.575;

const PAGE: usize = 4096;

/// The 32-bit, 33 MHz bus of the report.
pub fn bus_of_1999() -> Bus {
    same_bridge(32, Bus::MHZ_33)
}

/// A bus whose bridge takes writes as badly as that of 1999. Memory Write and Invalidate is no
/// better, since the author of Linux's driver measured no gain from it.
pub fn same_bridge(bits: u32, hertz: u64) -> Bus {
    Bus::new(bits, hertz).write_efficiency(FITTED_WRITE_EFFICIENCY, FITTED_WRITE_EFFICIENCY)
}

/// How many buffers back the receive rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Buffers {
    /// 16 standard and 8 jumbo buffers.
    Few,
    /// The driver's default: 256 and 64.
    Usual,
    /// Full rings, as FreeBSD keeps them: 511 and 255.
    Most,
}

impl Buffers {
    pub(crate) fn allocate(self) -> Memory {
        macro_rules! place {
            ($storage:ty) => {
                <$storage>::place(
                    pages(<$storage>::DESCRIPTOR_BYTES),
                    pages(<$storage>::BUFFER_BYTES),
                )
            };
        }
        match self {
            Self::Few => place!(Storage<16, 256, { 256 << 10 }, 8>),
            Self::Usual => place!(JumboStorage),
            Self::Most => place!(Storage<511, 512, { 256 << 10 }, 255>),
        }
    }
}

/// Alignment decides where bursts end, so every run gets the same. The memory is never freed.
fn pages(length: usize) -> Region {
    let memory = vec![0_u8; length + PAGE].leak();
    let start = memory.as_ptr().addr().wrapping_neg() % PAGE;
    Region::from(&mut memory[start..][..length])
}

/// One run. Both machines are alike.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Scenario {
    /// The bus of each machine.
    pub bus: Bus,
    /// The settings that every driver takes.
    pub config: Config,
    /// The Tigon's own settings.
    pub tuning: Tuning,
    /// The receive buffers.
    pub buffers: Buffers,
    /// The sender's rate in Mb/s of UDP payload, or `None` for as fast as it can.
    pub offered: Option<f64>,
    /// How often the receiving host empties its rings. Its CPU takes no time.
    pub receiver_period: Duration,
}

impl Scenario {
    /// The driver's defaults, with a sender that goes as fast as it can.
    pub fn with_defaults(bus: Bus, mtu: usize) -> Self {
        Self {
            bus,
            config: Config::new().with_mtu(mtu),
            tuning: Tuning::new(),
            buffers: Buffers::Usual,
            offered: None,
            receiver_period: STEP,
        }
    }

    /// The report's bus, rate and jumbo frames, without checksum offload, and with FreeBSD's
    /// other settings.
    pub fn of_1999() -> Self {
        let tuning = Tuning::new()
            .with_rx_checksums(false)
            .with_tx_checksums(false)
            .with_one_dma(true)
            .with_write_and_invalidate(true)
            .with_cache_line(Some(32))
            .with_minimum_dma(255)
            .with_rx_coalescing(Some(Coalescing::new(64, 170)))
            .with_tx_coalescing(Some(Coalescing::new(32, 2000)))
            .with_send_pause(false);
        let usual = Self::with_defaults(bus_of_1999(), 9000);
        Self { tuning, buffers: Buffers::Most, offered: Some(840.0), ..usual }
    }

    /// The same at MTU 1500, at the rate that the report gives for that.
    pub fn of_1999_without_jumbo_frames() -> Self {
        Self { config: Config::new(), offered: Some(630.0), ..Self::of_1999() }
    }

    /// Changes the Tigon's settings.
    pub fn tune(self, change: impl FnOnce(Tuning) -> Tuning) -> Self {
        Self { tuning: change(self.tuning), ..self }
    }

    /// Changes the bus.
    pub fn on(self, bus: Bus) -> Self {
        Self { bus, ..self }
    }

    /// The payload in Mb/s that a full gigabit wire carries.
    pub fn line_rate(&self) -> f64 {
        /// Preamble, FCS and gap.
        const FRAMING: usize = 24;
        self.rate_if_each_frame_takes(|bytes| Duration::from_nanos(8 * (bytes + FRAMING) as u64))
    }

    /// The payload in Mb/s that the bus could write if it did nothing but write frames, without a
    /// descriptor or a pause between them.
    pub fn bus_write_rate(&self) -> f64 {
        self.rate_if_each_frame_takes(|bytes| self.bus.write_time(Default::default(), 0, bytes))
    }

    /// The payload in Mb/s that the bus can carry from this chip, whatever its driver does. For
    /// each frame the chip reads a descriptor, and sets up two writes: the frame and a descriptor.
    pub fn bus_capacity(&self) -> f64 {
        const DESCRIPTOR: usize = 32;
        let mut master = Master::default();
        master.read_multiple = true;
        // Descriptors are read many to a burst.
        let read = self.bus.read_time(master, 0, 32 * DESCRIPTOR) / 32;
        let write = |bytes| Timing::default().dma_setup + self.bus.write_time(master, 0, bytes);
        self.rate_if_each_frame_takes(|bytes| read + write(bytes) + write(DESCRIPTOR))
    }

    fn rate_if_each_frame_takes(&self, time: impl Fn(usize) -> Duration) -> f64 {
        let datagram = Datagram::new(self.config.mtu);
        Datagram::megabits_per_second(
            1,
            datagram.frames().iter().map(|frame| time(frame.len())).sum(),
        )
    }
}
