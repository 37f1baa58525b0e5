//! What the rewritten crates ask at run time. Only the copy of the tree depends on this.
//!
//! `MUTANTS` holds the numbers of the mutants to turn on. `MUTANTS_REACHED` names a file that gets,
//! at exit, the numbers of those that could have made a difference.

#![feature(const_eval_select, core_intrinsics)]
#![allow(internal_features)]

use std::intrinsics::const_eval_select;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

static ACTIVE: [AtomicBool; 1 << 15] = [const { AtomicBool::new(false) }; _];
static REACHED: [AtomicBool; 1 << 15] = [const { AtomicBool::new(false) }; _];

/// Whether this mutant is on, and if so notes that it was reached. None is at compile time.
#[inline(always)]
pub const fn is(mutant: usize) -> bool {
    #[inline(always)]
    fn at_run_time(mutant: usize) -> bool {
        ACTIVE[mutant].load(Relaxed) && on(mutant)
    }
    const_eval_select((mutant,), at_compile_time, at_run_time)
}

/// The same, but notes it either way.
#[inline(always)]
pub const fn on(mutant: usize) -> bool {
    #[inline(always)]
    fn at_run_time(mutant: usize) -> bool {
        REACHED[mutant].store(true, Relaxed);
        ACTIVE[mutant].load(Relaxed)
    }
    const_eval_select((mutant,), at_compile_time, at_run_time)
}

const fn at_compile_time(_: usize) -> bool {
    false
}

pub const fn is_compile_time() -> bool {
    const fn yes() -> bool {
        true
    }
    const_eval_select((), yes, bool::default)
}

/// Gives a value the lifetime that it would have in a constant. Only at run time.
pub const fn keep<T>(value: T) -> &'static T {
    const fn at_compile_time<T: 'static>(_value: T) -> &'static T {
        panic!("there is no heap at compile time")
    }
    fn at_run_time<T>(value: T) -> &'static T {
        Box::leak(Box::new(value))
    }
    const_eval_select((value,), at_compile_time, at_run_time)
}

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start;

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

extern "C" fn start() {
    for mutant in env::var("MUTANTS").unwrap_or_default().split_whitespace() {
        ACTIVE[mutant.parse::<usize>().expect("MUTANTS should be numbers")].store(true, Relaxed);
    }
    atexit(finish);
}

extern "C" fn finish() {
    if let Some(path) = env::var_os("MUTANTS_REACHED") {
        let reached = (0..REACHED.len()).filter(|&mutant| REACHED[mutant].load(Relaxed));
        let lines: String = reached.map(|mutant| format!("{mutant}\n")).collect();
        fs::write(path, lines).expect("MUTANTS_REACHED should be writable");
    }
}
