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
                ItemEnum::Trait(it) => {
                    let members = it.items.iter().filter_map(|id| docs.index.get(id));
                    let visible = members.filter(|&member| !is_hidden(member));
                    self.paths.extend(visible.filter_map(|member| member_path(docs, id, member)));
                }
                _ => {}
            }
        }
    }

    /// Whether `id` is ours, but private or hidden.
    pub(super) fn is_internal(&self, docs: &Crate, id: Id) -> bool {
        docs.paths.get(&id).is_none_or(|it| self.hides(&it.path))
    }

    /// Whether the trait `owner` is ours, and hides the member that `item` implements.
    pub(super) fn hides_member(&self, docs: &Crate, owner: Id, item: &Item) -> bool {
        member_path(docs, owner, item).is_none_or(|path| self.hides(&path))
    }

    fn hides(&self, path: &[String]) -> bool {
        path.first().is_some_and(|name| self.crates.contains(name)) && !self.paths.contains(path)
    }
}

fn member_path(docs: &Crate, owner: Id, member: &Item) -> Option<Vec<String>> {
    Some([&docs.paths.get(&owner)?.path[..], &[member.name.clone()?]].concat())
}

pub(super) fn is_hidden(item: &Item) -> bool {
    let hides = |text: &str| text.starts_with("#[doc(") && text.contains("hidden)");
    item.attrs.iter().any(|attribute| matches!(attribute, Attribute::Other(text) if hides(text)))
}
