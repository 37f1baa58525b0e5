//! The receive ring: one run of bytes, which the chip fills with headers and frames.
//!
//! Only CBR says how far the chip has written, and only CAPR tells it how far we have read. To
//! touch them seldom, we read CBR once for all the frames that are waiting, and only when the
//! word where the next header belongs suggests that there are some.

use barewire_common::Counter;
use barewire_common::ethernet::{FCS_LEN, HEADER_LEN, MIN_FRAME_LEN, TAG_LEN};
use barewire_common::internal::{Arrival, RxRing, Slot, Stream};
use barewire_common::platform::{Dma, Platform};
use barewire_realtek::internal::Intake;
use barewire_realtek::internal::registers::{Accept, CR, CR_RE, CR_RST, CR_TE, Events, ISR, RCR};

use super::header::Header;
use super::registers::{CAPR, CAPR_LAG, CBR, RBSTART, RCR_SIZE_SHIFT, RCR_WRAP};
use super::storage::{LEAST_RING, LONGEST_FRAME};

/// While frames keep coming, CAPR is written when this share of the ring has been read.
const RELEASE_SHARE: usize = 16;
/// A ring with less room than this may have refused a frame.
const ROOM_FOR_A_FRAME: usize = 2048;
/// A copy takes microseconds. One that this many ticks have seen will never end.
const HUNG_TICKS: u8 = 2;

/// The older 8139's receive ring.
pub struct ByteRing<P: Platform> {
    registers: P::Registers,
    pub(super) memory: Stream<P::Dma>,
    /// A power of two.
    size: usize,
    /// The chip may write past the end, so that no frame is split.
    spills: bool,
    frames: usize,
    /// RCR without the ring's own bits, while the chip receives.
    rcr: Option<u32>,
    /// Where the next header lies, counted as the chip's registers count.
    next: u16,
    /// The bytes from `next` on that the chip is known to have written.
    stored: usize,
    /// What lay behind those bytes when that became known.
    leftover: Header,
    /// How far to go on from the frame at `next`. `None` if reception must start afresh.
    stride: Option<usize>,
    /// The bytes read since CAPR was written.
    unreleased: usize,
    /// The bytes read since the ring was last seen empty.
    streak: usize,
    /// The chip was asked just before it stopped, so `stored` and `leftover` are recent.
    is_final: bool,
    ticks_unfinished: u8,
    may_have_overflowed: bool,
}

impl<P: Platform> ByteRing<P> {
    pub(super) fn new(
        registers: P::Registers,
        dma: P::Dma,
        size: usize,
        spills: bool,
        mtu: usize,
    ) -> Self {
        let frame = Header(((mtu + HEADER_LEN + TAG_LEN + FCS_LEN) as u32) << 16).stride();
        Self {
            registers,
            memory: Stream::new(dma),
            size,
            spills,
            frames: (size - size / RELEASE_SHARE - usize::from(CAPR_LAG)) / frame,
            rcr: None,
            next: 0,
            stored: 0,
            leftover: Header(0),
            stride: None,
            unreleased: 0,
            streak: 0,
            is_final: false,
            ticks_unfinished: 0,
            may_have_overflowed: false,
        }
    }

    /// The value of RCR that the chip is receiving with.
    pub(super) const fn rcr(&self) -> Option<u32> {
        self.rcr
    }

    pub(super) fn write_address(&self) {
        RBSTART.write(&self.registers, self.memory.bus_address() as u32);
    }

    fn write_rcr(&self, rcr: u32) {
        let size = (self.size / LEAST_RING).trailing_zeros() << RCR_SIZE_SHIFT;
        RCR.write(&self.registers, rcr | size | if self.spills { RCR_WRAP } else { 0 });
    }

    /// If not, the chip was reset behind our back. Turning it on would hide that from housekeeping.
    pub(super) fn is_receiving(&self) -> bool {
        CR.read(&self.registers) & (CR_RST | CR_RE) == CR_RE
    }

    /// Turns the receiver off. The transmitter goes on.
    pub(super) fn close(&self, rcr: u32) {
        self.write_rcr(rcr & !Accept::all().bits());
        CR.write(&self.registers, CR_TE);
        CR.read(&self.registers);
        self.memory.dma().read_barrier();
    }

    /// Turns a closed receiver on, with an empty ring.
    pub(super) fn open(&mut self, rcr: u32) {
        CR.write(&self.registers, CR_RE | CR_TE);
        self.write_address();
        // Chips are expected to start from the front again, but no source promises it.
        self.next = CBR.read(&self.registers) & !3;
        (self.rcr, self.stored, self.leftover) = (Some(rcr), 0, Header(0));
        self.memory.store(self.offset(0), 0);
        // Its barrier also serves the whole ring: no frame is accepted before RCR says so.
        self.acknowledge_overflow();
        self.write_rcr(rcr);
    }

    /// Where the byte that is `ahead` of the next header lies.
    fn offset(&self, ahead: usize) -> usize {
        (usize::from(self.next) + ahead) & (self.size - 1)
    }

    fn header(&self, ahead: usize) -> Header {
        Header(u32::from_le(self.memory.load(self.offset(ahead))))
    }

    fn frame_start(&self) -> usize {
        if self.spills { self.offset(0) + Header::BYTES } else { self.offset(Header::BYTES) }
    }

    fn ask_chip(&mut self) {
        let written = CBR.read(&self.registers);
        // All ones is a card that has gone, and zero may be one that was reset.
        if written != u16::MAX && (written != 0 || self.is_receiving()) {
            self.stored = usize::from(written.wrapping_sub(self.next) & !3) & (self.size - 1);
        }
        self.memory.dma().read_barrier();
        self.leftover = self.header(self.stored);
    }

    /// Wipes the header at `next`, so that no later lap takes it for news, and goes past its frame.
    fn step(&mut self, stride: usize) {
        self.memory.store(self.offset(0), 0);
        self.next = self.next.wrapping_add(stride as u16);
    }

    /// The one place where read bytes become the chip's again.
    fn release(&mut self) {
        self.unreleased = 0;
        self.memory.dma().write_barrier();
        CAPR.write(&self.registers, self.next.wrapping_sub(CAPR_LAG));
    }

    /// The chip receives nothing more until an overflow is acknowledged, and a driver that polls
    /// never reads the status. The ring can have been full only if a ring's worth of bytes came
    /// without a gap, so one blind write then is enough.
    #[cold]
    fn acknowledge_overflow(&mut self) {
        (self.streak, self.may_have_overflowed) = (0, true);
        self.release();
        let events = Events::RX_OK | Events::RX_NO_DESCRIPTOR | Events::RX_FIFO_OVERFLOW;
        ISR.write(&self.registers, events.bits());
        // A posted write could land later, and wipe out the announcement of a newer frame.
        CR.read(&self.registers);
    }

    fn examine(&mut self, header: Header) -> Option<Slot> {
        if header.is_unfinished() && self.ticks_unfinished < HUNG_TICKS {
            return None;
        }
        if header.stride() > self.stored {
            // CBR may have been read while this frame was on its way.
            self.ask_chip();
        }
        if !header.is_sound(self.stored) {
            self.stride = None;
            return self.is_receiving().then(|| Slot::Lost(header.cause_of_restart(self.stored)));
        }
        self.stride = Some(header.stride());
        if let Some(cause) = header.damage() {
            return Some(Slot::Lost(cause));
        }
        if header.len() > LONGEST_FRAME {
            return Some(Slot::Lost(Counter::RxOversize));
        }
        let len = header.len() - FCS_LEN;
        let at_front = (self.frame_start() + len).saturating_sub(self.size);
        if at_front != 0 && !self.spills {
            self.memory.copy_front_to(self.size, at_front);
        }
        Some(Slot::Frame(Arrival::new(len)))
    }
}

impl<P: Platform> RxRing for ByteRing<P> {
    /// Frames of the MTU. It holds more that are shorter.
    fn capacity(&self) -> usize {
        self.frames
    }

    fn oldest(&mut self) -> Option<Slot> {
        self.rcr?;
        if self.stored == 0 {
            let word = self.header(0);
            if word != self.leftover || word.is_credible() {
                self.ask_chip();
            }
        }
        if self.stored != 0 {
            return self.examine(self.header(0));
        }
        self.streak = 0;
        if self.unreleased != 0 {
            self.release();
        }
        None
    }

    fn bytes(&mut self, len: usize) -> &mut [u8] {
        self.memory.bytes(self.frame_start(), len)
    }

    fn recycle(&mut self, _: usize) {
        let Some(rcr) = self.rcr else { return };
        self.ticks_unfinished = 0;
        let Some(stride) = self.stride.take() else {
            self.close(rcr);
            return self.open(rcr);
        };
        self.step(stride);
        self.stored = self.stored.saturating_sub(stride);
        self.unreleased += stride;
        self.streak += stride;
        if self.streak >= self.size - ROOM_FOR_A_FRAME {
            self.acknowledge_overflow();
        } else if self.unreleased >= self.size / RELEASE_SHARE {
            self.release();
        }
    }
}

impl<P: Platform> Intake for ByteRing<P> {
    /// The ring is opened when RCR is written.
    fn fill(&mut self) {
        self.rcr = None;
    }

    fn shortest_frames(&self) -> usize {
        self.size / Header(((MIN_FRAME_LEN + FCS_LEN) as u32) << 16).stride()
    }

    fn may_have_overflowed(&mut self) -> &mut bool {
        &mut self.may_have_overflowed
    }

    /// Finds what memory cannot show: a corrupt header that looks like the word before it, and a
    /// copy that never ends. The ring mends both by itself.
    fn inspect(&mut self) -> bool {
        if self.stored == 0 {
            self.ask_chip();
        }
        if self.stored != 0 && self.header(0).is_unfinished() {
            self.ticks_unfinished = self.ticks_unfinished.saturating_add(1);
        }
        false
    }

    fn prepare_to_stop(&mut self) {
        // A frame could come between CBR and the word behind it, so both must be seen to rest.
        self.ask_chip();
        let first = (self.stored, self.leftover);
        self.ask_chip();
        self.is_final = first == (self.stored, self.leftover) && self.is_receiving();
    }

    /// If the chip could not be asked, or has written more since, this goes by the headers alone,
    /// and old payload can look like one.
    fn abandon(&mut self) -> u64 {
        let is_final = core::mem::take(&mut self.is_final);
        if self.rcr.take().is_none() {
            return 0;
        }
        let is_final = is_final && self.header(self.stored) == self.leftover;
        let (mut frames, mut left) = (0, if is_final { self.stored + 1 } else { self.size });
        while let header = self.header(0)
            && header.is_credible()
            && header.stride() < left
        {
            self.step(header.stride());
            (frames, left) = (frames + 1, left - header.stride());
        }
        frames
    }
}
