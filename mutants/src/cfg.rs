//! Which code the host's tests compile.

use std::env::consts::ARCH;

use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

/// Whether every `cfg` in front of `node` holds outside unit tests.
pub fn is_compiled(node: &impl ToTokens) -> bool {
    let leading = |input: ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<proc_macro2::TokenStream>()?;
        Ok(attributes)
    };
    let attributes = leading.parse2(node.to_token_stream()).unwrap_or_default();
    attributes.iter().filter(|it| it.path().is_ident("cfg")).all(|it| holds(&it.meta))
}

fn holds(condition: &Meta) -> bool {
    let name = condition.path().to_token_stream().to_string();
    match condition {
        Meta::List(list) => {
            let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
            let parts = parts.unwrap_or_default();
            match &*name {
                "any" => parts.iter().any(holds),
                "not" => !parts.iter().all(holds),
                _ => parts.iter().all(holds),
            }
        }
        Meta::NameValue(pair) => {
            let value = pair.value.to_token_stream().to_string();
            match (&*name, value.trim_matches('"')) {
                ("feature", feature) => feature != "defmt",
                ("target_arch", arch) => arch == ARCH,
                (name, _) => name == "target_has_atomic",
            }
        }
        Meta::Path(_) => name == "debug_assertions",
    }
}
