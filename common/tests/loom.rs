//! Every interleaving of a driver, its interrupt handler on another core, and a card.

use loom::hint::spin_loop;
use loom::sync::atomic::{AtomicBool, AtomicU32, Ordering, fence};
use loom::sync::{Arc, Mutex};
use loom::thread;

#[path = "../src/interrupt/latch.rs"]
mod latch;

use latch::Latch;

const TICKET: u32 = 3;

/// Register accesses take effect one at a time.
#[derive(Default)]
struct Card {
    unmasked: bool,
    pending: bool,
}

#[derive(Default)]
struct Machine {
    latch: Latch,
    card: Mutex<Card>,
    /// Not behind the card's lock, which would order what only the latch may.
    driver_has_gone: AtomicBool,
}

impl Machine {
    fn card<T>(&self, access: impl FnOnce(&mut Card) -> T) -> T {
        access(&mut self.card.lock().unwrap())
    }

    fn is_raised(&self) -> bool {
        self.card(|card| card.unmasked && card.pending)
    }

    fn handler(&self) -> Option<bool> {
        self.latch.enter(TICKET, || {
            let raised = self.is_raised();
            if raised {
                self.card(|card| card.unmasked = false);
            }
            raised
        })
    }

    fn arm(&self) {
        self.latch.forget();
        self.latch.open(TICKET);
        self.card(|card| card.unmasked = true);
    }

    fn disarm(&self) {
        self.card(|card| card.unmasked = false);
        self.latch.close();
    }
}

fn beside<T: 'static>(
    machine: &Arc<Machine>,
    work: impl FnOnce(&Machine) -> T + 'static,
) -> thread::JoinHandle<T> {
    let machine = machine.clone();
    thread::spawn(move || work(&machine))
}

#[test]
fn a_handler_touches_nothing_once_the_latch_has_closed() {
    loom::model(|| {
        let machine = Arc::new(Machine::default());
        machine.latch.forget();
        machine.latch.open(TICKET);
        let handler = beside(&machine, |machine| {
            machine.latch.enter(TICKET, || {
                assert!(!machine.driver_has_gone.load(Ordering::Relaxed));
                true
            })
        });
        machine.latch.close();
        machine.driver_has_gone.store(true, Ordering::Relaxed);
        handler.join().unwrap();
    });
}

#[test]
fn an_interrupt_in_the_middle_of_arming_is_claimed() {
    loom::model(|| {
        let machine = Arc::new(Machine::default());
        // Left over from the sleep before.
        machine.latch.fired.store(true, Ordering::Relaxed);
        let card = beside(&machine, |machine| {
            machine.card(|card| card.pending = true);
            machine.is_raised().then(|| machine.handler())
        });
        machine.arm();
        match card.join().unwrap() {
            Some(outcome) => assert!(outcome == Some(true) && machine.latch.has_fired()),
            None => assert!(machine.is_raised() && !machine.latch.has_fired()),
        }
    });
}

#[test]
fn a_slow_handler_never_masks_a_later_sleep_without_ending_it() {
    loom::model(|| {
        let machine = Arc::new(Machine::default());
        machine.card(|card| card.pending = true);
        machine.arm();
        let handler = beside(&machine, Machine::handler);
        machine.disarm();
        machine.arm();
        handler.join().unwrap();
        assert_eq!(machine.card(|card| !card.unmasked), machine.latch.has_fired());
    });
}
