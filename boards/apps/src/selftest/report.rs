//! The table and the verdict.

use core::fmt::{self, Write};

use barewire_common::SendError;

use super::card::Card;
use crate::Error;

/// What became of a step. Only a failure spoils the verdict, and only a pass is evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grade {
    Pass,
    Fail,
    /// The chip lacks it, or the driver does not use it.
    Absent,
    /// It could not be judged here.
    Untested,
}

/// A step's grade, and what it saw.
pub(super) struct Finding {
    pub(super) grade: Grade,
    detail: heapless::String<120, u8>,
}

/// An error ends a step early, so that `?` works.
pub(super) type Outcome = Result<Finding, Finding>;

impl Finding {
    #[inline(never)]
    pub(super) fn new(grade: Grade, detail: fmt::Arguments<'_>) -> Self {
        let mut finding = Self { grade, detail: heapless::String::new() };
        // An error says only that the detail is full.
        let _ = finding.detail.write_fmt(detail);
        finding
    }

    /// Says what was being tried.
    pub(super) fn of(self, subject: impl fmt::Display) -> Self {
        Self::new(self.grade, format_args!("{subject}: {}", self.detail))
    }
}

/// `finding!(Grade, "format", ...)`
macro_rules! finding {
    ($grade:ident, $($detail:tt)*) => {{
        use $crate::selftest::report::{Finding, Grade};
        Finding::new(Grade::$grade, format_args!($($detail)*))
    }};
}
pub(super) use finding;

impl From<barewire_common::Error> for Finding {
    fn from(error: barewire_common::Error) -> Self {
        finding!(Fail, "{error}")
    }
}

impl From<SendError> for Finding {
    fn from(error: SendError) -> Self {
        finding!(Fail, "{error}")
    }
}

/// How many steps have had each grade.
pub(super) struct Report([usize; 4]);

impl Report {
    pub(super) fn begin(card: &mut dyn Card) -> Self {
        card.print(format_args!("selftest {}", env!("CARGO_PKG_VERSION")));
        Self([0; _])
    }

    pub(super) fn row(&mut self, card: &mut dyn Card, name: &str, outcome: Outcome) {
        let (Ok(Finding { grade, detail }) | Err(Finding { grade, detail })) = outcome;
        self.0[grade as usize] += 1;
        let grade = match grade {
            Grade::Pass => "pass",
            Grade::Fail => "FAIL",
            Grade::Absent => "absent",
            Grade::Untested => "untested",
        };
        card.print(format_args!("{name:<15} {grade:<9}{detail}"));
    }

    pub(super) fn end(self, card: &mut dyn Card) -> Result<(), Error> {
        let counters = card.counters();
        card.print(format_args!("counters: {counters:?}"));
        let [passed, failed, absent, untested] = self.0;
        let verdict = if failed == 0 { "PASS" } else { "FAIL" };
        card.print(format_args!(
            "verdict: {verdict} ({passed} passed, {failed} failed, {absent} absent, {untested} untested)"
        ));
        if failed == 0 { Ok(()) } else { Err(Error::Selftest(failed)) }
    }
}
