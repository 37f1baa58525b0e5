//! Which of our items a user can name, without passing through anything hidden.

use std::collections::HashSet;

use rustdoc_types::{Attribute, Crate, Id, Item, ItemEnum};

/// Items go by the path of their definition, which is the same in every crate's JSON.
#[derive(Default)]
pub(super) struct Exports {
    crates: HashSet<String>,
    paths: HashSet<Vec<String>>,
}

impl Exports {
    pub(super) fn add(&mut self, docs: &Crate) {
        self.crates.extend(docs.index[&docs.root].name.clone());
        let (mut waiting, mut seen) = (vec![docs.root], HashSet::new());
        while let Some(id) = waiting.pop() {
            let Some(item) = docs.index.get(&id).filter(|&it| !is_hidden(it) && seen.insert(id))
            else {
                continue;
            };
            self.paths.extend(docs.paths.get(&id).map(|summary| summary.path.clone()));
            match &item.inner {
                ItemEnum::Module(module) => waiting.extend(&module.items),
                ItemEnum::Enum(it) => waiting.extend(&it.variants),
                ItemEnum::Use(it) => waiting.extend(it.id),
                _ => {}
            }
        }
    }

    /// Whether `id` is ours, but private or hidden.
    pub(super) fn is_internal(&self, docs: &Crate, id: Id) -> bool {
        docs.paths
            .get(&id)
            .is_none_or(|it| self.is_ours(&it.path) && !self.paths.contains(&it.path))
    }

    pub(super) fn is_ours(&self, path: &[String]) -> bool {
        path.first().is_some_and(|name| self.crates.contains(name))
    }
}

pub(super) fn is_hidden(item: &Item) -> bool {
    let hides = |text: &str| text.starts_with("#[doc(") && text.contains("hidden)");
    item.attrs.iter().any(|attribute| matches!(attribute, Attribute::Other(text) if hides(text)))
}
