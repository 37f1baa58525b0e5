//! Raw transmission, as users see it.

use super::lane::{Need, Route};
use super::{Priority, TxQueue, TxRing, Work, checksums};
use crate::ethernet::{HEADER_LEN, MIN_FRAME_LEN, TAG_LEN};
use crate::packet::Packet;
use crate::{Counter, Driver, SendError, Vlan};

/// A driver's transmit half.
pub struct Transmitter<'a, D: Driver> {
    pub(crate) queue: &'a mut TxQueue<D::TxRing>,
    /// A [`Batch`](crate::Batch) will ring the doorbell. It is not the queue's state, so that a
    /// forgotten guard cannot leave the driver silent.
    pub(crate) batched: bool,
}

impl<D: Driver> Transmitter<'_, D> {
    /// Finds room for a frame of `len` bytes, from its destination address to just before its FCS.
    ///
    /// A frame that carries its own VLAN tag may be four bytes longer than the MTU allows.
    ///
    /// # Errors
    /// [`SendError::Full`] until the chip has sent something; otherwise the frame can never go.
    #[cfg_attr(for_speed, inline(always))]
    pub fn reserve(&mut self, len: usize) -> Result<TxFrame<'_, D>, SendError> {
        self.reserve_on(Route::Normal, len)
    }

    /// Like [`reserve`](Self::reserve), on the high-priority ring. It has memory of its own, so
    /// a full normal ring does not hold it up, and it does not wait for the end of a batch.
    ///
    /// # Errors
    /// Also [`SendError::NoPriorityRing`].
    pub fn reserve_priority(&mut self, len: usize) -> Result<TxFrame<'_, D>, SendError> {
        self.check_priority_ring()?;
        self.reserve_on(Route::Urgent, len)
    }

    /// Chooses which of a stack's frames take the high-priority ring from now on.
    ///
    /// # Errors
    /// [`SendError::NoPriorityRing`].
    pub fn set_priority_rule(&mut self, rule: Priority) -> Result<(), SendError> {
        self.check_priority_ring()?;
        self.queue.rule = rule;
        Ok(())
    }

    /// What the chip does to frames under the present settings. Software does the rest.
    pub fn offloads(&self) -> super::Offloads {
        self.queue.offloads
    }

    /// Whether the chip inserts VLAN tags. If not, software does.
    pub const fn offloads_tags(&self) -> bool {
        D::TxRing::HEADROOM == 0
    }

    /// Whether the chip is done with every frame so far.
    pub fn is_idle(&mut self) -> bool {
        self.queue.is_idle()
    }

    fn check_priority_ring(&self) -> Result<(), SendError> {
        match self.queue.lanes[Route::Urgent as usize].ring.capacity() {
            0 => Err(SendError::NoPriorityRing),
            _ => Ok(()),
        }
    }

    #[cfg_attr(for_speed, inline(always))]
    fn reserve_on(&mut self, route: Route, len: usize) -> Result<TxFrame<'_, D>, SendError> {
        let queue = &mut *self.queue;
        if len < HEADER_LEN || exceeds(len, queue.max_frame + TAG_LEN) {
            queue.counters.add(Counter::TxRefused, 1);
            return Err(SendError::Length { len, max: queue.max_frame });
        }
        if !queue.reserve(route, Need::frame(len)) {
            return Err(if queue.running { SendError::Full } else { SendError::Stopped });
        }
        let vlan = queue.vlan;
        Ok(TxFrame { queue, batched: self.batched, route, len, vlan, checksums: false })
    }
}

/// The shortest frames suit every MTU, so a constant short length costs no test.
const fn exceeds(len: usize, limit: usize) -> bool {
    len > MIN_FRAME_LEN && len > limit
}

/// Room for one frame, in the memory that the chip reads. Dropped unused, it costs nothing.
#[must_use = "nothing is sent until `send` is called"]
pub struct TxFrame<'a, D: Driver> {
    queue: &'a mut TxQueue<D::TxRing>,
    batched: bool,
    route: Route,
    len: usize,
    vlan: Option<Vlan>,
    checksums: bool,
}

impl<D: Driver> TxFrame<'_, D> {
    /// Has the chip insert this tag, or none, in place of the interface's.
    pub fn with_vlan(self, vlan: Option<Vlan>) -> Self {
        Self { vlan, ..self }
    }

    /// Fills in the IPv4 header's checksum and the TCP or UDP checksum, by the chip where it can
    /// and in software otherwise. A fragment gets only its header's.
    pub fn with_checksums(self) -> Self {
        Self { checksums: true, ..self }
    }

    /// Lends the buffer to `fill`, which must write all of it, and sends it.
    ///
    /// A frame that turns out too long, because it has no tag after all, is counted as
    /// [`Counter::TxRefused`] and not sent.
    #[cfg_attr(for_speed, inline(always))]
    pub fn send<R>(self, fill: impl FnOnce(&mut [u8]) -> R) -> R {
        let Self { queue, route, len, .. } = self;
        let (offloads, max_frame) = (queue.offloads, queue.max_frame);
        let frame = queue.lane(route).frame(len);
        let result = fill(frame);
        if exceeds(len, max_frame) && (Vlan::inside(frame).is_none() || self.vlan.is_some()) {
            queue.counters.add(Counter::TxRefused, 1);
            return result;
        }

        let mut work = Work::None;
        let (frame, offloads) = checksums::behind_tag(frame, &offloads);
        if self.checksums
            && let Ok(Some(packet)) = Packet::parse(frame)
        {
            if !packet.ipv6 {
                packet.fill_ipv4_checksum(frame);
            }
            work = checksums::fill_transport(frame, &packet, offloads);
        }
        if len < MIN_FRAME_LEN
            && let Some(padding) = queue.lane(route).frame(MIN_FRAME_LEN).get_mut(len..)
        {
            padding.fill(0);
        }
        queue.send_one([route; 2], len, self.vlan, work);
        queue.announce(route, self.batched);
        result
    }
}
