//! Changes to a file's text, and whom to blame for an error in the result.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A file, and a byte of its original text.
pub type Place = (String, usize);

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Blame {
    /// The switches of these.
    Mutants(Vec<usize>),
    /// A probe, a twin or a call of one.
    Aid(Place),
}

enum Mark {
    Open(Blame),
    Close,
}

/// Edits at one place apply in the order in which they were made.
#[derive(Default)]
pub struct Edits {
    list: Vec<(Range<usize>, String, Option<Mark>)>,
    /// The ends of the constants' names that have become calls of twins.
    pub calls: HashSet<usize>,
}

impl Edits {
    pub fn replace(&mut self, bytes: Range<usize>, text: impl Into<String>) {
        self.list.push((bytes, text.into(), None));
    }

    pub fn insert(&mut self, at: usize, text: &str) {
        self.replace(at..at, text);
    }

    /// Starts a stretch that `blame` answers for.
    pub fn open(&mut self, at: usize, text: impl Into<String>, blame: Blame) {
        self.list.push((at..at, text.into(), Some(Mark::Open(blame))));
    }

    pub fn close(&mut self, at: usize, text: impl Into<String>) {
        self.list.push((at..at, text.into(), Some(Mark::Close)));
    }

    pub fn whole(&mut self, at: usize, text: String, blame: Blame) {
        self.open(at, text, blame);
        self.close(at, "");
    }

    pub fn apply(&mut self, source: &str) -> Rewritten {
        self.list.sort_by_key(|edit| edit.0.start);
        let (mut result, mut open, mut done) = (Rewritten::default(), Vec::new(), 0);
        for (bytes, text, mark) in self.list.drain(..) {
            result.text += &source[done..bytes.start];
            let start = result.text.len();
            result.text += &text;
            done = bytes.end;
            match mark {
                Some(Mark::Open(blame)) => open.push((start, blame)),
                Some(Mark::Close) => {
                    let (start, blame) = open.pop().expect("stretches should nest");
                    result.stretches.push((start..result.text.len(), blame));
                }
                None => {}
            }
        }
        result.text += &source[done..];
        result
    }
}

#[derive(Default)]
pub struct Rewritten {
    pub text: String,
    /// Inner ones come first.
    stretches: Vec<(Range<usize>, Blame)>,
}

impl Rewritten {
    /// The innermost edit that holds all of `error`, or else the first that lies within it.
    pub fn blame(&self, error: &Range<usize>) -> Option<&Blame> {
        let holds = |a: &Range<usize>, b: &Range<usize>| a.start <= b.start && b.end <= a.end;
        let around = self.stretches.iter().find(|it| holds(&it.0, error));
        around.or_else(|| self.stretches.iter().find(|it| holds(error, &it.0))).map(|it| &it.1)
    }
}
