//! The four parts of a driver's platform, on a modelled machine.

use std::cell::{RefCell, RefMut};
use std::panic::Location;
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::Duration;

use barewire_common::platform::{
    DelayNs, Direction, Dma, Field, MapError, Mapping, PciConfig, Registers,
};

use super::grant::addresses;
use super::posted::Write;
use super::transit::Span;
use super::views::{Breach, Views};
use super::{Access, World};
use crate::time::earliest;
use crate::{Rule, Width};

/// A platform without configuration space.
pub type HostPlatform = (HostRegisters, HostDma, HostDelay);
/// A platform with configuration space.
pub type HostPciPlatform = (HostRegisters, HostDma, HostDelay, HostPci);

const NOT_MAPPED: Breach = (Rule::NotMapped, "names memory that is not mapped");

/// One machine of a world.
#[derive(Clone)]
pub(super) struct Seat {
    pub(super) world: Rc<RefCell<World>>,
    pub(super) index: usize,
}

impl Seat {
    /// [`begin`](Self::begin), unless this call is to be left out.
    #[track_caller]
    fn unless_omitted(&self, access: Access) -> Option<RefMut<'_, World>> {
        let (omits, place) =
            (self.world.borrow().omissions[self.index].clone(), Location::caller());
        omits.is_none_or(|omits| !omits(access, place)).then(|| self.begin(access))
    }

    /// Runs the hook, counts the access and lets its time pass.
    fn begin(&self, access: Access) -> RefMut<'_, World> {
        let mut world = self.world.borrow_mut();
        if !world.in_hook
            && let Some(mut hook) = world.hooks[self.index].take()
        {
            world.in_hook = true;
            drop(world);
            hook(access);
            world = self.world.borrow_mut();
            world.in_hook = false;
            world.hooks[self.index].get_or_insert(hook);
        }
        world.machines[self.index].counts.count(access);
        world.jitter();
        let costs = world.options.costs;
        world.advance(match access {
            Access::RegisterRead(_) | Access::Config => costs.register_read,
            Access::RegisterWrite(..) => costs.register_write,
            Access::DescriptorLoad | Access::DescriptorStore => costs.descriptor,
            Access::Delay(span) => span,
            _ => Duration::ZERO,
        });
        if matches!(access, Access::RegisterRead(_) | Access::Config) {
            world.flush_posted(self.index);
        }
        let now = world.now;
        world.machines[self.index].memory.views.catch_up(now);
        world
    }
}

/// The window of one of the card's BARs.
#[derive(Clone)]
pub struct HostRegisters {
    pub(super) seat: Seat,
    pub(super) bar: usize,
    pub(super) size: usize,
}

impl HostRegisters {
    #[track_caller]
    fn read(&self, offset: usize, width: Width) -> u32 {
        let Some(mut world) = self.seat.unless_omitted(Access::RegisterRead(offset)) else {
            return 0;
        };
        world.with_card(self.seat.index, |card, cx| card.read(cx, self.bar, offset, width))
    }

    fn write(&self, offset: usize, width: Width, value: u32) {
        let mut world = self.seat.begin(Access::RegisterWrite(offset, value));
        let now = world.now;
        let machine = &mut world.machines[self.seat.index];
        machine.counts.doorbells += u64::from(machine.card.is_doorbell(offset, value));
        machine.posted.push(now, Write { bar: self.bar, offset, width, value });
        match machine.posted.next_due() {
            Some(due) if due <= now => world.step(),
            due => world.next_event = earliest([due, world.next_event]),
        }
    }
}

impl Registers for HostRegisters {
    fn size(&self) -> usize {
        self.size
    }

    #[track_caller]
    fn read8(&self, offset: usize) -> u8 {
        self.read(offset, Width::Byte) as u8
    }

    #[track_caller]
    fn read16(&self, offset: usize) -> u16 {
        self.read(offset, Width::Word) as u16
    }

    #[track_caller]
    fn read32(&self, offset: usize) -> u32 {
        self.read(offset, Width::Dword)
    }

    fn write8(&self, offset: usize, value: u8) {
        self.write(offset, Width::Byte, value.into());
    }

    fn write16(&self, offset: usize, value: u16) {
        self.write(offset, Width::Word, value.into());
    }

    fn write32(&self, offset: usize, value: u32) {
        self.write(offset, Width::Dword, value);
    }
}

/// Grants memory to the card, at bus addresses unlike its pointers.
#[derive(Clone)]
pub struct HostDma(pub(super) Seat);

impl HostDma {
    fn views<'a>(&self, world: &'a mut World) -> &'a mut Views {
        &mut world.machines[self.0.index].memory.views
    }

    /// Where a field is mapped, on a machine that hides or reorders stores.
    fn watched<T: Copy>(&self, world: &World, field: &Field<T>) -> Option<Span> {
        let (start, memory) =
            (std::ptr::from_ref(field).addr(), &world.machines[self.0.index].memory);
        (world.options.buffers_stores || memory.views.reorders())
            .then(|| memory.holding(start..start + size_of::<T>()))?
    }

    fn load<T: Copy + Into<u32>>(&self, field: &Field<T>) -> u32 {
        let mut world = self.0.begin(Access::DescriptorLoad);
        if let Some(span) = self.watched(&world, field) {
            let machine = &mut world.machines[self.0.index];
            if let Some(pending) = machine.stores.forward(machine.memory.bus_address(&span)) {
                return pending;
            }
            machine.memory.views.before_load(span);
        }
        field.read().into()
    }

    fn store<T: Copy + Into<u32>>(&self, field: &Field<T>, width: Width, value: T) {
        let world = &mut *self.0.begin(Access::DescriptorStore);
        // SAFETY: a descriptor field is plain memory.
        let store = || unsafe { field.write(value) };
        let (span, machine) = (self.watched(world, field), &mut world.machines[self.0.index]);
        match span {
            None => store(),
            Some(span) if machine.memory.views.reorders() => {
                machine.memory.views.store(span, store)
            }
            Some(span) => {
                let address = machine.memory.bus_address(&span);
                machine.stores.push(world.now, address, width, value.into());
                world.next_event = earliest([machine.stores.drains_at, world.next_event]);
                return;
            }
        }
        world.memory_changed(self.0.index);
    }

    fn commit(&self, world: &mut World) {
        let machine = &mut world.machines[self.0.index];
        let changes = machine.stores.drains_at.or(machine.memory.views.next_store()).is_some();
        machine.memory.views.write_barrier();
        if changes {
            machine.commit_stores(world.now);
            world.memory_changed(self.0.index);
        }
    }

    fn complain(&self, world: &mut World, call: &str, memory: NonNull<[u8]>, (rule, how): Breach) {
        let machine = &mut world.machines[self.0.index];
        // Host addresses differ from run to run, so they are the last resort.
        let span = machine.memory.holding(addresses(memory));
        let at = span.map_or(memory.addr().get() as u64, |span| machine.memory.bus_address(&span));
        let detail = format_args!("{call} of {} bytes at {at:#x} {how}", memory.len());
        machine.violations.record(rule, world.now, detail);
    }

    #[track_caller]
    fn sync(
        &self,
        access: Access,
        memory: NonNull<[u8]>,
        upkeep: impl FnOnce(&mut Views, Span) -> Option<Breach>,
    ) {
        let Some(mut world) = self.0.unless_omitted(access) else { return };
        let breach = match world.machines[self.0.index].memory.holding(addresses(memory)) {
            _ if memory.is_empty() => None,
            Some(span) => upkeep(self.views(&mut world), span),
            None => Some(NOT_MAPPED),
        };
        if let Some(breach) = breach {
            self.complain(&mut world, "cache upkeep", memory, breach);
        }
    }
}

// SAFETY: the card reaches exactly the mapped bytes, and only during calls to this platform or its
// harness, on this thread. Memory with a modelled cache is reported as cached.
unsafe impl Dma for HostDma {
    unsafe fn map(&self, memory: NonNull<[u8]>) -> Result<Mapping, MapError> {
        self.0.begin(Access::Map).machines[self.0.index].memory.map(memory)
    }

    unsafe fn unmap(&self, memory: NonNull<[u8]>) {
        let mut world = self.0.begin(Access::Unmap);
        self.commit(&mut world);
        if world.machines[self.0.index].memory.unmap(memory).is_none() {
            self.complain(&mut world, "unmap", memory, NOT_MAPPED);
        }
    }

    #[track_caller]
    fn write_barrier(&self) {
        if let Some(mut world) = self.0.unless_omitted(Access::WriteBarrier) {
            self.commit(&mut world);
        }
    }

    #[track_caller]
    fn read_barrier(&self) {
        if let Some(mut world) = self.0.unless_omitted(Access::ReadBarrier) {
            self.views(&mut world).read_barrier();
        }
    }

    #[track_caller]
    unsafe fn sync_for_device(&self, memory: NonNull<[u8]>, direction: Direction) {
        let access = Access::SyncForDevice(memory.len());
        self.sync(access, memory, |views, span| views.sync_for_device(span, direction));
    }

    #[track_caller]
    unsafe fn sync_for_cpu(&self, memory: NonNull<[u8]>, direction: Direction) {
        let access = Access::SyncForCpu(memory.len());
        self.sync(access, memory, |views, span| views.sync_for_cpu(span, direction));
    }

    fn load32(&self, field: &Field<u32>) -> u32 {
        self.load(field)
    }

    unsafe fn store32(&self, field: &Field<u32>, value: u32) {
        self.store(field, Width::Dword, value);
    }

    fn load16(&self, field: &Field<u16>) -> u16 {
        self.load(field) as u16
    }

    unsafe fn store16(&self, field: &Field<u16>, value: u16) {
        self.store(field, Width::Word, value);
    }
}

/// A delay that advances the virtual clock.
#[derive(Clone)]
pub struct HostDelay(pub(super) Seat);

impl DelayNs for HostDelay {
    fn delay_ns(&mut self, ns: u32) {
        self.0.begin(Access::Delay(Duration::from_nanos(ns.into())));
    }
}

/// The card's configuration space.
#[derive(Clone)]
pub struct HostPci(pub(super) Seat);

impl PciConfig for HostPci {
    fn read(&mut self, offset: u16) -> u32 {
        self.0.begin(Access::Config).machines[self.0.index]
            .card
            .read_config(offset.into(), Width::Dword)
    }

    fn write(&mut self, offset: u16, value: u32) {
        let mut world = self.0.begin(Access::Config);
        world.with_card(self.0.index, |card, cx| {
            card.write_config(cx, offset.into(), Width::Dword, value)
        });
    }
}
