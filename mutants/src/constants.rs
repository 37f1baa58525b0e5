//! Which constants need twins, and which are still read where no twin can stand in.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Visibility};

use crate::cfg::is_compiled;

/// One file's constants. They are known by their bare names, which errs towards not running.
#[derive(Default)]
pub struct Constants {
    /// Each one's name, and the bytes of its expression. Plain literals are left out.
    computed: Vec<(String, Range<usize>)>,
    /// The bare names among generic arguments, where rustc would prefer a twin's type.
    arguments: Vec<String>,
    /// The names of those that other crates can read.
    public: Vec<String>,
    /// The bytes of imports, of unit tests and of the constants' own names.
    not_reads: Vec<Range<usize>>,
    /// Every identifier.
    words: Vec<(String, Range<usize>)>,
}

impl Constants {
    pub fn of(file: &syn::File) -> Self {
        let mut constants = Self::default();
        constants.visit_file(file);
        constants.add_words(file.to_token_stream());
        constants
    }

    fn add_words(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.add_words(group.stream()),
                TokenTree::Ident(it) => self.words.push((it.to_string(), it.span().byte_range())),
                _ => {}
            }
        }
    }

    fn define(&mut self, visibility: &Visibility, name: &Ident, value: &Expr) {
        if matches!(visibility, Visibility::Public(_)) {
            self.public.push(name.to_string());
        }
        self.not_reads.push(name.span().byte_range());
        if !matches!(value, Expr::Lit(_)) && name != "_" {
            self.computed.push((name.to_string(), value.span().byte_range()));
        }
    }

    /// The computed constant whose expression holds this byte.
    pub fn around(&self, byte: usize) -> Option<&str> {
        self.computed.iter().find(|it| it.1.contains(&byte)).map(|it| &*it.0)
    }
}

/// The names of the constants that get twins. A test would go on reading the constant itself.
pub fn twinned<'a>(
    files: impl Iterator<Item = &'a Constants> + Clone,
    words_of_tests: &BTreeSet<String>,
) -> BTreeSet<String> {
    let mut names: BTreeSet<_> =
        files.clone().flat_map(|it| &it.computed).map(|it| &it.0).collect();
    for file in files {
        let read_by_tests = file.public.iter().filter(|&name| words_of_tests.contains(name));
        for name in read_by_tests.chain(&file.arguments) {
            names.remove(name);
        }
    }
    names.into_iter().cloned().collect()
}

/// The names that some code reads without a twin, as in a pattern, a type or a macro, and those
/// from which they are computed. `files` has the ends of the reads that became calls.
pub fn frozen<'a>(
    files: impl Iterator<Item = (&'a Constants, &'a HashSet<usize>)>,
) -> HashSet<&'a str> {
    let (mut waiting, mut parts) = (Vec::new(), HashMap::<_, Vec<&str>>::new());
    for (file, calls) in files {
        for (word, bytes) in &file.words {
            if let Some(constant) = file.around(bytes.start) {
                parts.entry(constant).or_default().push(word);
            }
            let is_read = !file.not_reads.iter().any(|it| it.contains(&bytes.start));
            if is_read && !calls.contains(&bytes.end) {
                waiting.push(&**word);
            }
        }
    }
    let mut frozen = HashSet::new();
    while let Some(name) = waiting.pop() {
        frozen.insert(name);
        waiting.extend(parts.remove(name).unwrap_or_default());
    }
    frozen
}

impl<'ast> Visit<'ast> for Constants {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        if matches!(item, syn::Item::Use(_)) || !is_compiled(item) {
            self.not_reads.push(item.span().byte_range());
        } else {
            visit::visit_item(self, item);
        }
    }

    fn visit_generic_argument(&mut self, argument: &'ast syn::GenericArgument) {
        self.arguments.push(argument.to_token_stream().to_string());
        visit::visit_generic_argument(self, argument);
    }

    fn visit_item_const(&mut self, item: &'ast syn::ItemConst) {
        self.define(&item.vis, &item.ident, &item.expr);
    }

    fn visit_impl_item_const(&mut self, item: &'ast syn::ImplItemConst) {
        self.define(&item.vis, &item.ident, &item.expr);
    }
}
