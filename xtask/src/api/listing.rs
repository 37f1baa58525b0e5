//! One crate's listing: its text, and what it has that another lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result};

const HEADING: &str = "// Written by `cargo xtask api --update`. See docs/compatibility.md.";
const EVERYWHERE: &str = "[everywhere]";
const ONLY: &str = "[only: ";

/// One promise: an item, or something that is part of it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Line {
    pub(super) item: String,
    pub(super) member: Option<String>,
}

/// The features and targets with which a line holds, each by its name. None means all of them.
type Views = BTreeSet<String>;

#[derive(Default)]
pub(super) struct Listing {
    /// Also each line's place in the text, which keeps a type and its methods together.
    lines: BTreeMap<Line, (usize, Views)>,
    views: Views,
}

impl Listing {
    /// Notes that `lines` hold in `view`.
    pub(super) fn add(&mut self, view: &str, lines: Vec<Line>) {
        self.views.insert(view.into());
        lines.into_iter().for_each(|line| _ = self.entry(line).insert(view.into()));
    }

    pub(super) fn add_everywhere(&mut self, lines: Vec<Line>) {
        lines.into_iter().for_each(|line| self.entry(line).clear());
    }

    fn entry(&mut self, line: Line) -> &mut Views {
        let place = self.lines.len();
        &mut self.lines.entry(line).or_insert((place, Views::new())).1
    }

    /// Where `line` holds, unless that is everywhere.
    fn limit(&self, line: &Line) -> Option<&Views> {
        let (_, views) = &self.lines[line];
        (!views.is_empty() && *views != self.views).then_some(views)
    }

    fn in_order(&self) -> Vec<&Line> {
        let mut lines: Vec<_> = self.lines.keys().collect();
        lines.sort_by_key(|&line| (self.limit(line), self.lines[line].0));
        lines
    }

    /// What holds here, but in `other` does not, or not with all the same features and targets.
    pub(super) fn beyond(&self, other: &Self) -> Vec<String> {
        let holds_there = |line| {
            let covers = |theirs| self.limit(line).is_some_and(|ours| ours.is_subset(theirs));
            other.lines.contains_key(line) && other.limit(line).is_none_or(covers)
        };
        let describe = |line: &Line| {
            let member = line.member.as_ref().map(|member| format!(" {{ {member} }}"));
            let limit = self.limit(line).map(|views| format!("  {}", section(Some(views))));
            [Some(line.item.clone()), member, limit].into_iter().flatten().collect()
        };
        self.in_order().into_iter().filter(|line| !holds_there(line)).map(describe).collect()
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        let (mut listing, mut views, mut item) = (Self::default(), Views::new(), None);
        for (number, row) in (1..).zip(text.lines()) {
            let trimmed = row.trim();
            if trimmed.is_empty() || trimmed.starts_with("//") {
                continue;
            }
            if trimmed == EVERYWHERE {
                (views, item) = (Views::new(), None);
            } else if let Some(names) = trimmed.strip_prefix(ONLY) {
                let names = names.trim_end_matches(']').split(", ");
                (views, item) = (names.map(String::from).collect(), None);
            } else if row.starts_with(char::is_whitespace) {
                let item = item.with_context(|| format!("line {number} is part of no item"))?;
                let line = Line { item: String::from(item), member: Some(trimmed.into()) };
                *listing.entry(line) = views.clone();
            } else if let Some(elsewhere) = trimmed.strip_prefix("in ") {
                item = Some(elsewhere);
            } else {
                item = Some(trimmed);
                *listing.entry(Line { item: trimmed.into(), member: None }) = views.clone();
            }
        }
        Ok(listing)
    }
}

fn section(limit: Option<&Views>) -> String {
    limit.map_or(EVERYWHERE.into(), |views| {
        format!("{ONLY}{}]", Vec::from_iter(views.iter().map(String::as_str)).join(", "))
    })
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}")?;
        let (mut last_limit, mut last_item) = (None, None);
        for line in self.in_order() {
            let limit = self.limit(line);
            if last_limit.replace(limit) != Some(limit) {
                writeln!(f, "\n{}", section(limit))?;
                last_item = None;
            }
            let follows_its_item = last_item.replace(&line.item) == Some(&line.item);
            match &line.member {
                None => writeln!(f, "{}", line.item)?,
                Some(member) if follows_its_item => writeln!(f, "    {member}")?,
                Some(member) => writeln!(f, "in {}\n    {member}", line.item)?,
            }
        }
        Ok(())
    }
}
