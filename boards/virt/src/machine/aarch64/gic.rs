//! The generic interrupt controller, of version 2 or 3, with the card and the timer in use.

use core::ptr::NonNull;

use arm_gic::gicv2::GicV2;
use arm_gic::gicv2::registers::Gicd;
use arm_gic::gicv3::{GicCpuInterface, GicV3};
use arm_gic::{IntId, InterruptGroup, Trigger, UniqueMmioPointer};
use barewire_devicetree::{self as tree, BadTree, Interrupt};

use crate::machine::paging::{Kind, Tables};

const PRIORITY: u8 = 0x80;
const REFUSED: BadTree<'_> =
    BadTree::Whole("its GIC does not take the card's or the timer's interrupt");

pub(in crate::machine) struct Controller {
    gic: Gic,
    card: IntId,
}

enum Gic {
    V2(GicV2<'static>),
    /// The CPU that boots has the first redistributor.
    V3(GicV3<'static>),
}

impl Controller {
    /// # Safety
    /// `interrupt` is true of this machine, and nothing else uses its controller.
    pub(in crate::machine) unsafe fn new(
        interrupt: Interrupt,
        tables: &mut Tables,
    ) -> Result<Self, BadTree<'static>> {
        let tree::Controller::Gic(found) = interrupt.controller else {
            return Err(BadTree::Whole("the card's interrupt does not lead to a GIC"));
        };
        let mut map = |span| NonNull::new(tables.map(span, Kind::Device)?).ok_or(REFUSED);
        let (shared, per_cpu) = (map(found.distributor)?, map(found.per_cpu)?);
        let (card, timer) = (IntId::spi(interrupt.number), IntId::ppi(found.timer));
        // SAFETY: both were just mapped, and the caller vouches for what is there.
        let gic = unsafe {
            match found.is_v3 {
                true => start_v3(shared, per_cpu, card, timer).map(Gic::V3),
                false => start_v2(shared.cast(), per_cpu, card, timer).map(Gic::V2),
            }
        };
        Ok(Self { gic: gic.ok_or(REFUSED)?, card })
    }

    pub(in crate::machine) fn let_card_in(&mut self, is_open: bool) {
        // It was shown at the start that neither fails for this line.
        match &mut self.gic {
            Gic::V2(gic) => _ = gic.enable_interrupt(self.card, is_open),
            Gic::V3(gic) => _ = gic.enable_interrupt(self.card, None, is_open),
        }
    }

    /// Runs `handler` if the card's line is pending.
    pub(in crate::machine) fn serve(&mut self, handler: impl FnOnce()) {
        let card = self.card;
        let handler = |line| {
            if line == card {
                handler();
            }
        };
        // The registers of version 2's group 0 serve whichever group the CPU's own state has.
        match &mut self.gic {
            Gic::V2(gic) => gic.handle_interrupt(InterruptGroup::Group0, handler),
            Gic::V3(_) => GicCpuInterface::handle_interrupt(InterruptGroup::Group1, handler),
        };
    }
}

/// # Safety
/// These are a GICv2's mapped registers, which nothing else uses.
unsafe fn start_v2(
    shared: NonNull<Gicd>,
    per_cpu: NonNull<u8>,
    card: IntId,
    timer: IntId,
) -> Option<GicV2<'static>> {
    // SAFETY: the caller vouches for the registers. Each line has a byte among the targets, and
    // that of line 0 reads as this CPU's own bit.
    let mut gic = unsafe {
        let targets = (&raw mut (*shared.as_ptr()).itargetsr).cast::<u8>();
        targets.add(card.raw_value() as usize).write_volatile(targets.read_volatile());
        GicV2::new(shared.as_ptr(), per_cpu.as_ptr().cast())
    };
    gic.enable_all_interrupts(false);
    gic.setup();
    // Outside the secure state this bit enables group 1, and the one that `setup` sets does nothing.
    gic.enable_group0(true);
    gic.set_trigger(card, Trigger::Level);
    for line in [card, timer] {
        gic.set_interrupt_priority(line, PRIORITY);
        gic.enable_interrupt(line, true).ok()?;
    }
    Some(gic)
}

/// # Safety
/// These are a GICv3's mapped registers, which nothing else uses.
unsafe fn start_v3(
    shared: NonNull<u8>,
    per_cpu: NonNull<u8>,
    card: IntId,
    timer: IntId,
) -> Option<GicV3<'static>> {
    // SAFETY: the caller vouches for the registers.
    let gic = unsafe { GicV3::new(UniqueMmioPointer::new(shared.cast()), per_cpu.cast(), 1) };
    let mut gic = gic.ok()?;
    gic.setup(0);
    gic.enable_all_interrupts(false);
    GicCpuInterface::set_priority_mask(u8::MAX);
    gic.distributor().set_routing(card, Some(0)).ok()?;
    gic.set_trigger(card, None, Trigger::Level).ok()?;
    for line in [card, timer] {
        gic.set_interrupt_priority(line, Some(0), PRIORITY).ok()?;
        gic.enable_interrupt(line, Some(0), true).ok()?;
    }
    Some(gic)
}
