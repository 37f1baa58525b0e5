//! What an addition can break. Each such thing is a line of its own, which the addition changes.

use std::collections::BTreeSet;

use rustdoc_types::{
    Attribute, Crate, GenericBound, GenericParamDefKind, Generics, Id, Item, ItemEnum, StructKind,
    Trait, VariantKind,
};

use super::exports::{Exports, is_hidden};

/// What users' code relies on besides the signature.
pub(super) fn facts(item: &Item, docs: &Crate, exports: &Exports) -> Vec<String> {
    let closed = |ids: &[Id], has_private: bool| {
        let members: Vec<_> = ids.iter().filter_map(|id| docs.index.get(id)).collect();
        let is_open = has_private
            || item.attrs.contains(&Attribute::NonExhaustive)
            || members.iter().any(|&member| is_hidden(member));
        let name = item.name.as_deref().unwrap_or_default();
        Vec::from_iter((!is_open).then(|| format!("{name} has exactly {}", names(&members))))
    };
    match &item.inner {
        ItemEnum::Enum(it) => {
            [closed(&it.variants, it.has_stripped_variants), defaults(&it.generics)].concat()
        }
        ItemEnum::Struct(it) => {
            let fields = match &it.kind {
                StructKind::Plain { fields, has_stripped_fields } => {
                    closed(fields, *has_stripped_fields)
                }
                StructKind::Unit => closed(&[], false),
                // Its fields are in its signature.
                StructKind::Tuple(_) => Vec::new(),
            };
            [fields, defaults(&it.generics)].concat()
        }
        ItemEnum::Variant(it) => match &it.kind {
            VariantKind::Struct { fields, has_stripped_fields } => {
                closed(fields, *has_stripped_fields)
            }
            _ => Vec::new(),
        },
        ItemEnum::TypeAlias(it) => defaults(&it.generics),
        ItemEnum::Trait(it) => {
            let as_object = it.is_dyn_compatible.then(|| "can be dyn".into());
            [duties(it, docs, exports)].into_iter().chain(as_object).collect()
        }
        _ => Vec::new(),
    }
}

fn names(members: &[&Item]) -> String {
    let names: BTreeSet<_> = members.iter().filter_map(|member| member.name.as_deref()).collect();
    format!("[{}]", Vec::from_iter(names).join(", "))
}

/// The parameters that may be left out. The default of a size is tuning, and not promised.
fn defaults(generics: &Generics) -> Vec<String> {
    let optional = generics.params.iter().filter(|parameter| match &parameter.kind {
        GenericParamDefKind::Const { default, .. } => default.is_some(),
        GenericParamDefKind::Type { default, .. } => default.is_some(),
        GenericParamDefKind::Lifetime { .. } => false,
    });
    optional.map(|parameter| format!("{} has a default", parameter.name)).collect()
}

/// What somebody who implements the trait has to write, unless only we can.
fn duties(it: &Trait, docs: &Crate, exports: &Exports) -> String {
    let mut required: Vec<_> = it.items.iter().filter_map(|id| docs.index.get(id)).collect();
    required.retain(|member| match &member.inner {
        ItemEnum::Function(function) => !function.has_body,
        ItemEnum::AssocConst { value, .. } => value.is_none(),
        _ => true,
    });
    let is_sealed = it.bounds.iter().any(|bound| {
        matches!(bound, GenericBound::TraitBound { trait_, .. } if exports.is_internal(docs, trait_.id))
    });
    if is_sealed { "is sealed".into() } else { format!("requires exactly {}", names(&required)) }
}
