//! A driver's life: any calls in any order, with the hardware's mischief in between.

use std::fmt::{Debug, Display};
use std::hint::black_box;

use barewire_common::adapter::poll_within_budget;
use barewire_common::interrupt::{Handle, Mode, Pacer, Signal};
use barewire_common::{Driver, Error, Instant, MacAddress, SetupError, State};
use smoltcp::iface::{self, Interface, SocketSet};
use smoltcp::phy::Device;
use smoltcp::wire::{IpAddress, IpCidr};

use crate::data_path::DataPath;
use crate::{Bound, Chip, Input, Machine, frames, settings};

const STEPS_PER_INPUT: u32 = 600;
const NOTHING: Bound = Bound { accesses: 0, delay_ms: 0 };
/// smoltcp adds to the time without a check.
const STACKS_LAST_MOMENT: Instant = Instant::from_micros(1 << 60);

/// Runs the rest of the input against a driver, if it has started. `special` makes one of the calls
/// that only this chip has.
pub fn exercise<C: Chip, D: Driver + Device + Debug, M>(
    machine: &Machine<C>,
    input: &mut Input,
    started: Result<D, SetupError<M>>,
    special: fn(&mut D, &mut Input),
) {
    let check_mapping = |returned: bool| {
        let mapped = machine.world().memory.is_mapped();
        assert!(!(returned && mapped), "memory is given back while it is mapped");
    };
    let mut driver = match started {
        Ok(driver) => driver,
        Err(failure) => {
            show(failure.error);
            return check_mapping(failure.memory.is_some());
        }
    };
    let (ending, mode) = (input.below(3), input.pick(&[Mode::Adaptive, Mode::Irq, Mode::Poll]));
    let fresh = Signal::new();
    // SAFETY: all that holds it is dropped or forgotten before `fresh` is. A static would carry its
    // state from one input to the next.
    let signal = unsafe { &*std::ptr::from_ref(&fresh) };
    let mut life = Life {
        path: DataPath { machine, limits: driver.limits() },
        handle: (!input.rarely()).then(|| driver.interrupt_handle(signal)),
        driver,
        special,
        signal,
        pacer: Pacer::new(mode, signal).with_linger_us(input.byte().into()),
        stack: None,
        now: Instant::ZERO,
        steps: 0,
    };
    life.run(input, false);
    let Life { driver, handle, .. } = life;
    machine.allow(C::BOUND);
    match ending {
        0 => check_mapping(driver.release().is_ok()),
        1 => drop(driver),
        _ => return std::mem::forget(driver),
    }
    machine.allow(NOTHING);
    assert!(!handle.is_some_and(|it| it.on_level()), "a handle outlives its driver");
}

/// Formatting is part of the interface too.
pub fn show(value: impl Display) {
    black_box(value.to_string());
}

struct Life<'a, C, D: Driver> {
    driver: D,
    path: DataPath<'a, C>,
    special: fn(&mut D, &mut Input),
    signal: &'static Signal,
    pacer: Pacer,
    handle: Option<Handle<D>>,
    stack: Option<Interface>,
    now: Instant,
    steps: u32,
}

impl<C: Chip, D: Driver + Device + Debug> Life<'_, C, D> {
    fn run(&mut self, input: &mut Input, repeating: bool) {
        let machine = self.path.machine;
        while !input.is_empty() && self.steps < STEPS_PER_INPUT && !machine.is_tired() {
            self.steps += 1;
            machine.allow(C::BOUND);
            match input.below(32) {
                0..9 => machine.world().meddle(input),
                9..14 => self.path.raw::<D>(self.driver.split(), input),
                14..18 => self.path.stack(&mut self.driver, self.now, input),
                18 => self.batch(input),
                19..23 => self.service(input),
                23..25 => self.interrupts(input),
                25 => self.poll_stack(),
                26 => (self.special)(&mut self.driver, input),
                27..30 => _ = self.control(input).map_err(show),
                // Rings wrap and watchdogs expire only after many of the same.
                _ if !repeating => {
                    let (times, steps) = (input.pick(&[2, 3, 5, 11, 45, 140]), input.bytes(64));
                    (0..times).for_each(|_| self.run(&mut Input::new(steps), true));
                }
                _ => {}
            }
            assert_eq!(self.driver.limits(), self.path.limits, "the limits have changed");
            if self.driver.state() != State::Running {
                let (mut receiver, mut transmitter) = self.driver.split();
                let flows = receiver.receive().is_some() || transmitter.reserve(60).is_ok();
                assert!(!flows, "frames flow through a driver that is not running");
            }
        }
    }

    fn batch(&mut self, input: &mut Input) {
        let mut batch = self.driver.batch();
        for _ in 0..input.below(6) {
            match input.below(8) {
                0..3 => self.path.raw::<D>(batch.split(), input),
                3..6 => self.path.stack(&mut batch, self.now, input),
                6 => self.path.machine.world().meddle(input),
                _ => batch.flush(),
            }
        }
        if input.rarely() {
            std::mem::forget(batch);
        }
    }

    fn service(&mut self, input: &mut Input) {
        self.now = match input.pick(&[0, 60, 500, 2_500, 100_000, 100_000, 4_000_000, 1]) {
            1 if input.rarely() => Instant::from_micros(input.any()),
            1 if input.rarely() => Instant::from_micros(u64::MAX - u64::from(input.bits())),
            1 => self.now.plus_micros(input.bits().into()),
            step => self.now.plus_micros(step),
        };
        self.driver.service(self.now);
    }

    fn interrupts(&mut self, input: &mut Input) {
        let Self { driver, handle, signal, .. } = self;
        let interrupt = |edge: bool| match handle.as_ref() {
            Some(handle) if edge => handle.on_edge(),
            Some(handle) => _ = handle.on_level() || signal.nobody_claimed(),
            None => {}
        };
        match input.below(8) {
            0 => *handle = Some(driver.interrupt_handle(signal)),
            1 | 2 => _ = driver.arm_interrupts(),
            3 => _ = driver.disarm_interrupts(),
            4 | 5 => interrupt(input.any()),
            _ => {
                let (now, due) = (self.now, self.now.plus_micros(input.bits().into()));
                self.pacer.wait(driver, now, due, |deadline| {
                    self.path.machine.world().meddle(input);
                    interrupt(input.any());
                    self.now = deadline.min(now.plus_micros(input.bits().into()));
                    self.now
                });
            }
        }
    }

    /// smoltcp has no sockets here. It answers pings, and refuses the rest.
    fn poll_stack(&mut self) {
        let now = self.now.min(STACKS_LAST_MOMENT);
        let stack = self.stack.get_or_insert_with(|| {
            let config = iface::Config::new(MacAddress(frames::STATION).into());
            let mut stack = Interface::new(config, &mut self.driver, now.into());
            let address = IpCidr::new(IpAddress::Ipv4(frames::OUR_IPV4.into()), 24);
            stack.update_ip_addrs(|addresses| addresses.push(address).unwrap());
            stack
        });
        poll_within_budget(stack, now, &mut self.driver, &mut SocketSet::new(&mut [][..]));
    }

    fn control(&mut self, input: &mut Input) -> Result<(), Error> {
        let driver = &mut self.driver;
        match input.below(17) {
            0 => driver.set_mac_address(settings::address(input))?,
            1 => driver.link()?.into_iter().for_each(show),
            2 => driver.set_link_mode(settings::link_mode(input))?,
            3 => driver.join_multicast(settings::address(input))?,
            4 => driver.leave_multicast(settings::address(input))?,
            5 => {
                let mut filter = driver.filter().clone();
                let (first, count) = (input.byte(), input.byte() % 34);
                (0..count).try_for_each(|n| filter.join([1, 0, 0, 0, first, n].into()))?;
                driver.set_filter(filter)?;
            }
            6 => driver.set_all_multicast(input.any())?,
            7 => driver.set_promiscuous(input.any())?,
            8 => driver.set_vlan(settings::vlan(input))?,
            9 => driver.set_loopback(input.any())?,
            10 => _ = black_box(driver.counters().iter().count()),
            11 => driver.stop()?,
            12 => driver.restart()?,
            13 => driver.inspection()?.bad_register.into_iter().for_each(show),
            14 => {
                _ = driver.transmitter().set_priority_rule(settings::priority(input)).map_err(show)
            }
            15 => driver.receiver().set_all_vlans(input.any()),
            _ => {
                let remedies = driver.advice().map(|advice| advice.remedies().count());
                black_box((remedies, driver.transmitter().is_idle(), driver.receive_window()));
                black_box(driver.send_window());
                black_box((driver.mtu(), driver.capabilities(), driver.transmitter().offloads()));
                show(format_args!("{driver:?}"));
            }
        }
        Ok(())
    }
}
