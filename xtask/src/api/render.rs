//! Turns rustdoc's JSON into the lines of a listing. `public-api` words each item.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use public_api::PublicItem;
use public_api::tokens::Token;
use rustdoc_types::{Crate, Id, Impl, Item, ItemEnum, Type};

use super::exports::Exports;
use super::facts::facts;
use super::listing::Line;
use super::promised::{promised_part, short_path};

/// The lines of `docs`. Adds the other crates that they name to `named`.
pub(super) fn lines(
    docs: &Crate,
    exports: &Exports,
    named: &mut BTreeSet<String>,
) -> Result<Vec<Line>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, serde_json::to_vec(&promised_part(docs, exports))?)?;
    let items: Vec<_> =
        public_api::Builder::from_rustdoc_json(file.path()).build()?.into_items().collect();

    // An item with several paths has its members listed under the shortest.
    let mut shortest = HashMap::<Id, String>::new();
    for item in &items {
        let text = item.to_string();
        let best = shortest.entry(item.id()).or_insert_with(|| text.clone());
        if text.matches("::").count() < best.matches("::").count() {
            *best = text;
        }
    }

    let (mut lines, mut owner, mut under_shortest) = (Vec::new(), String::new(), true);
    for public in &items {
        let item = &docs.index[&public.id()];
        let parent = public.parent_id().map(|id| &docs.index[&id].inner);
        let (text, first_new) = (public.to_string(), lines.len());
        let in_module = matches!(parent, None | Some(ItemEnum::Module(_)));
        if in_module {
            under_shortest = shortest[&item.id] == text;
        } else if !under_shortest || is_implied(item, parent, docs, exports) {
            continue;
        }
        if in_module || matches!(item.inner, ItemEnum::Impl(_)) {
            owner = text + &source(item, docs, exports)?;
            lines.push(Line { item: owner.clone(), member: None });
        } else {
            let variant =
                public.parent_id().filter(|_| matches!(parent, Some(ItemEnum::Variant(_))));
            let member = without_owner(public, item, variant.map(|id| &docs.index[&id]));
            lines.push(Line { item: owner.clone(), member: Some(member) });
        }
        if under_shortest {
            let facts = facts(item, docs, exports).into_iter();
            lines.extend(facts.map(|fact| Line { item: owner.clone(), member: Some(fact) }));
        }
        for line in &lines[first_new..] {
            let text = line.member.as_ref().unwrap_or(&line.item);
            let words = text.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
            named.extend(words.filter_map(|word| Some(word.split_once("::")?.0.to_owned())));
        }
    }
    Ok(lines)
}

/// The members of a trait's `impl` follow from the trait, but for the types that it chooses.
fn is_implied(item: &Item, parent: Option<&ItemEnum>, docs: &Crate, exports: &Exports) -> bool {
    let Some(ItemEnum::Impl(Impl { trait_: Some(path), .. })) = parent else { return false };
    !matches!(item.inner, ItemEnum::AssocType { .. }) || exports.hides_member(docs, path.id, item)
}

/// Where a re-export leads. That, or an alias, must not hand out a type whose methods are unlisted.
fn source(item: &Item, docs: &Crate, exports: &Exports) -> Result<String> {
    let (id, name) = match &item.inner {
        ItemEnum::Use(it) => (it.id, &it.source),
        ItemEnum::TypeAlias(rustdoc_types::TypeAlias {
            type_: Type::ResolvedPath(path), ..
        }) => (Some(path.id), &path.path),
        _ => return Ok(String::new()),
    };
    let Some(id) = id else { return Ok(String::new()) };
    ensure!(
        !exports.is_internal(docs, id),
        "{} hands out `{name}`, which the crate that defines it hides, so it cannot be listed; make it visible there",
        docs.index[&docs.root].name.as_deref().unwrap_or_default(),
    );
    let is_use = matches!(item.inner, ItemEnum::Use(_));
    Ok(if is_use {
        format!(" = {}", short_path(id, docs, exports).join("::"))
    } else {
        String::new()
    })
}

/// A member's text, without the path of what it is listed under.
fn without_owner(public: &PublicItem, item: &Item, variant: Option<&Item>) -> String {
    let tokens: Vec<_> = public.tokens().collect();
    let is_prefix = |token: &&&Token| {
        matches!(
            token,
            Token::Annotation(_) | Token::Qualifier(_) | Token::Kind(_) | Token::Whitespace
        )
    };
    let path_start = tokens.iter().take_while(is_prefix).count();
    let name = variant.unwrap_or(item).name.as_deref().unwrap_or_default();
    let is_name = |pair: &[&Token]| {
        pair[0].text() == "::"
            && matches!(pair[1], Token::Function(it) | Token::Identifier(it) if it == name)
    };
    let name_at = tokens.windows(2).position(is_name).map_or(path_start, |at| at + 1);
    tokens[..path_start].iter().chain(&tokens[name_at..]).map(|token| token.text()).collect()
}
