//! A test that can be run with some of the driver's calls left out.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe, Location};
use std::rc::Rc;

use barewire_conformance::Chip;
use barewire_conformance::chips::named;

use crate::sources::{Kind, Site};

pub(crate) type Test = fn(&Chip);
pub(crate) type Call = (Kind, &'static Location<'static>);

thread_local! {
    /// While a trial runs, its panics.
    static FAILURES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Collects the panics of trials in place of printing them.
pub(crate) fn install_panic_hook() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let words = info.payload_as_str().unwrap_or_default().split_whitespace();
        let words = Vec::from_iter(words.take(16)).join(" ");
        let place = info.location().map(Location::to_string).unwrap_or_default();
        let failure = format!("{}: {words}", place.rsplit('/').next().unwrap_or_default());
        FAILURES.with_borrow_mut(|failures| match failures {
            Some(failures) => failures.push(failure),
            None => usual(info),
        });
    }));
}

pub(crate) struct Trial {
    card: &'static str,
    name: String,
    test: Box<dyn Fn(&Chip)>,
    calls: OnceCell<HashSet<Call>>,
}

impl Trial {
    pub(crate) fn new(card: &'static str, name: String, test: impl Fn(&Chip) + 'static) -> Self {
        Self { card, name, test: Box::new(test), calls: OnceCell::new() }
    }

    /// Why it failed, if it did.
    fn run(&self, omits: Rc<dyn Fn(Call) -> bool>) -> Option<String> {
        let chip = named(self.card).on(move |setup| {
            let omits = omits.clone();
            setup.omitting(move |access, place| omits((Kind::of(access), place)))
        });
        FAILURES.set(Some(Vec::new()));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| (self.test)(&chip)));
        let first = FAILURES.take().unwrap().into_iter().next();
        outcome.err().and(first).map(|why| format!("{}, {}, {why}", self.card, self.name))
    }

    /// What the driver calls with nothing left out. That run has to pass.
    pub(crate) fn calls(&self) -> &HashSet<Call> {
        self.calls.get_or_init(|| {
            let calls = Rc::new(RefCell::new(HashSet::new()));
            let log = calls.clone();
            let failure = self.run(Rc::new(move |call| {
                log.borrow_mut().insert(call);
                false
            }));
            assert_eq!(failure, None, "with nothing left out");
            calls.take()
        })
    }

    pub(crate) fn calls_so_far(&self) -> impl Iterator<Item = Call> {
        self.calls.get().into_iter().flatten().copied()
    }

    pub(crate) fn reaches(&self, site: &Site) -> bool {
        self.calls().iter().any(|&call| site.makes(call))
    }

    pub(crate) fn failure_without(&self, site: &Site) -> Option<String> {
        let site = site.clone();
        self.run(Rc::new(move |call| site.makes(call)))
    }
}
