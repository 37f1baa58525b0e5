//! Takes out of rustdoc's JSON what may change without harm, or differs between compilers.

use rustdoc_types::{
    Crate, GenericArg, GenericArgs, Id, Impl, ItemEnum, StructKind, Type, WherePredicate,
};

use super::exports::{Exports, is_hidden};

const STANDARD_CRATES: [&str; 3] = ["core", "alloc", "std"];
const PROMISED_AUTO_TRAITS: [&str; 3] = ["Send", "Sync", "Unpin"];
/// Derives bring these, in some compilers.
const UNSTABLE_TRAITS: [&str; 2] = ["StructuralPartialEq", "TrivialClone"];
/// Stands for the name of a private or hidden item.
const INTERNAL: &str = "_";

pub(super) fn promised_part(docs: &Crate, exports: &Exports) -> Crate {
    let mut part = docs.clone();
    part.index.retain(|_, item| match &item.inner {
        _ if is_hidden(item) => false,
        ItemEnum::Impl(it) => is_promised(it, docs, exports),
        ItemEnum::Use(it) => !it.id.and_then(|id| docs.index.get(&id)).is_some_and(is_hidden),
        _ => true,
    });
    part.index.values_mut().for_each(|item| blur(&mut item.inner));
    for (&id, summary) in &mut part.paths {
        summary.path = short_path(id, docs, exports);
    }
    part
}

fn is_promised(it: &Impl, docs: &Crate, exports: &Exports) -> bool {
    let is_internal =
        |it: &Type| matches!(it, Type::ResolvedPath(path) if exports.is_internal(docs, path.id));
    if is_internal(&it.for_) || it.is_negative || it.blanket_impl.is_some() {
        return false;
    }
    let Some(path) = &it.trait_ else {
        return it.items.iter().filter_map(|id| docs.index.get(id)).any(|item| !is_hidden(item));
    };
    if let Some(GenericArgs::AngleBracketed { args, .. }) = path.args.as_deref()
        && args.iter().any(|arg| matches!(arg, GenericArg::Type(it) if is_internal(it)))
    {
        return false;
    }
    let name = path.path.rsplit("::").next().unwrap_or_default();
    let is_other_auto_trait = it.is_synthetic && !PROMISED_AUTO_TRAITS.contains(&name);
    !UNSTABLE_TRAITS.contains(&name) && !is_other_auto_trait && !exports.is_internal(docs, path.id)
}

/// Removes the traces of private fields and of tuning.
fn blur(item: &mut ItemEnum) {
    match item {
        // Auto traits and derives get a bound from each field, in the fields' order.
        ItemEnum::Impl(it) if it.trait_.is_some() => {
            it.generics.where_predicates.retain(|predicate| parameter_of(predicate).is_some());
            it.generics.where_predicates.sort_by_key(parameter_of);
        }
        ItemEnum::Struct(it) => {
            if matches!(&it.kind, StructKind::Tuple(fields) if fields.iter().all(Option::is_none)) {
                it.kind = StructKind::Plain { fields: Vec::new(), has_stripped_fields: true };
            }
        }
        ItemEnum::TypeAlias(it) => {
            if let Type::ResolvedPath(path) = &mut it.type_
                && let Some(GenericArgs::AngleBracketed { args, .. }) = path.args.as_deref_mut()
            {
                let sizes = args.iter_mut().filter(|it| matches!(it, GenericArg::Const(_)));
                sizes.for_each(|size| *size = GenericArg::Infer);
            }
        }
        _ => {}
    }
}

/// The parameter or associated type that `predicate` is about.
fn parameter_of(predicate: &WherePredicate) -> Option<String> {
    match predicate {
        WherePredicate::BoundPredicate {
            type_: Type::Generic(name) | Type::QualifiedPath { name, .. },
            ..
        }
        | WherePredicate::LifetimePredicate { lifetime: name, .. } => Some(name.clone()),
        _ => None,
    }
}

/// Another crate's item goes by crate and name, since the modules between are often private.
pub(super) fn short_path(id: Id, docs: &Crate, exports: &Exports) -> Vec<String> {
    match docs.paths.get(&id).filter(|_| !exports.is_internal(docs, id)).map(|it| &it.path[..]) {
        None => vec![INTERNAL.into()],
        Some([first, .., name]) if STANDARD_CRATES.contains(&first.as_str()) => vec![name.clone()],
        Some([first, .., name]) => vec![first.clone(), name.clone()],
        Some(path) => path.to_vec(),
    }
}
