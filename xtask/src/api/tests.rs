//! The check, on a small crate that is changed in every way that matters.

use std::fs;

use tempfile::TempDir;

use super::*;

const MANIFEST: &str = r#"
[package]
name = "sample"
version = "0.1.0"
edition = "2024"
rust-version = "1.91"
[workspace]
[features]
default = ["kept"]
kept = []
dropped = []
"#;

/// Each case is a module's name, and its contents before and after.
type Case = (&'static str, &'static str, &'static str);

const BREAKING: &[Case] = &[
    ("removed", "pub fn f() {}", ""),
    ("argument", "pub fn f(_: u8) {}", "pub fn f(_: u16) {}"),
    ("no_longer_const", "pub const fn f() {}", "pub fn f() {}"),
    ("hidden", "pub fn f() {}", "#[doc(hidden)] pub fn f() {}"),
    ("behind_a_feature", "pub fn f() {}", r#"#[cfg(feature = "kept")] pub fn f() {}"#),
    ("method", "pub struct S; impl S { pub fn f() {} }", "pub struct S; impl S { pub fn g() {} }"),
    (
        "method_bound",
        "pub struct S<T>(T); impl<T> S<T> { pub fn f() {} pub fn g() {} }",
        "pub struct S<T>(T); impl<T> S<T> { pub fn f() {} } impl<T: Copy> S<T> { pub fn g() {} }",
    ),
    (
        "required_method",
        "pub trait T { fn f(&self); }",
        "pub trait T { fn f(&self); fn g(&self); }",
    ),
    ("hidden_duty", "pub trait T {}", "pub trait T { #[doc(hidden)] fn f(&self); }"),
    ("lost_body", "pub trait T { fn f(&self) {} }", "pub trait T { fn f(&self); }"),
    ("lost_dyn", "pub trait T {}", "pub trait T { fn f<U>(&self) {} }"),
    ("newly_sealed", "pub trait T {}", "mod m { pub trait S {} } pub trait T: m::S {}"),
    (
        "chosen_type",
        "pub trait T { type A; } pub struct S; impl T for S { type A = u8; }",
        "pub trait T { type A; } pub struct S; impl T for S { type A = i8; }",
    ),
    ("variant", "pub enum E { A }", "pub enum E { A, B }"),
    ("hidden_variant", "pub enum E { A }", "pub enum E { A, #[doc(hidden)] B }"),
    ("variant_field", "pub enum E { A { a: u8 } }", "pub enum E { A { a: u8, b: u8 } }"),
    ("field", "pub struct S { pub a: u8 }", "pub struct S { pub a: u8, pub b: u8 }"),
    ("field_type", "pub struct S { pub a: u8 }", "pub struct S { pub a: i8 }"),
    ("private_field", "pub struct S { pub a: u8 }", "pub struct S { pub a: u8, b: u8 }"),
    ("tuple_field", "pub struct S(pub u8);", "pub struct S(pub u8, u8);"),
    ("unit", "pub struct S;", "pub struct S { a: u8 }"),
    ("non_exhaustive", "pub enum E { A }", "#[non_exhaustive] pub enum E { A }"),
    ("lost_send", "pub struct S(u8);", "pub struct S(*mut u8);"),
    ("lost_derive", "#[derive(Clone)] pub struct S;", "pub struct S;"),
    ("lost_default", "pub struct S<const N: u8 = 1>;", "pub struct S<const N: u8>;"),
    ("other_source", "pub use core::fmt::Error as E;", "pub use core::cell::Cell as E;"),
];

const HARMLESS: &[Case] = &[
    ("new_function", "", "pub fn f() {}"),
    ("parameter_name", "pub fn f(_a: u8) {}", "pub fn f(_b: u8) {}"),
    ("moved", "mod a { pub struct S; } pub use a::S;", "mod b { pub struct S; } pub use b::S;"),
    ("was_hidden", "#[doc(hidden)] pub mod m { pub fn f() {} }", ""),
    ("hidden_export", "mod m { #[doc(hidden)] pub struct S; } pub use m::S;", ""),
    ("out_of_a_feature", r#"#[cfg(feature = "kept")] pub fn f() {}"#, "pub fn f() {}"),
    ("provided_method", "pub trait T {}", "pub trait T { fn f(&self) {} }"),
    (
        "sealed",
        "mod m { pub trait S {} } pub trait T: m::S {}",
        "mod m { pub trait S {} } pub trait T: m::S { fn f(&self); }",
    ),
    (
        "hidden_type",
        "pub trait T { #[doc(hidden)] type A; } impl T for u8 { type A = u8; }",
        "pub trait T { #[doc(hidden)] type A; } impl T for u8 { type A = i8; }",
    ),
    ("open_enum", "#[non_exhaustive] pub enum E { A }", "#[non_exhaustive] pub enum E { A, B }"),
    ("open_struct", "pub struct S { a: u8 }", "pub struct S { a: u8, pub b: u8, c: u8 }"),
    ("named_fields", "pub struct S<A, B>(A, B);", "pub struct S<A, B> { b: B, a: A }"),
    (
        "alias_size",
        "pub struct S<const N: u8>; pub type A = S<1>;",
        "pub struct S<const N: u8>; pub type A = S<2>;",
    ),
    ("gained_send", "pub struct S(*mut u8);", "pub struct S(u8);"),
    ("tuned", "pub struct S<const N: u8 = 1>;", "pub struct S<const N: u8 = 2>;"),
];

/// A workspace of one crate, with its listing.
struct Sample(TempDir);

impl Sample {
    fn list(&self, manifest: &str, source: &str) -> Result<BTreeMap<String, Listing>> {
        fs::create_dir_all(self.0.path().join("src"))?;
        fs::write(self.0.path().join("Cargo.toml"), manifest)?;
        fs::write(self.0.path().join("src/lib.rs"), source)?;
        list(self.0.path(), &self.0.path().join("target"))
    }

    /// The error if there is one, and the lines that were reported.
    fn settle(&self, listings: &BTreeMap<String, Listing>, flags: &str) -> (String, String) {
        let options =
            Options { update: flags.contains("update"), breaking: flags.contains("breaking") };
        let mut report = Vec::new();
        let outcome = settle(&self.0.path().join(FOLDER), listings, options, &mut report);
        (
            outcome.err().map_or(String::new(), |it| format!("{it:#}")),
            String::from_utf8(report).unwrap(),
        )
    }

    fn file(&self) -> std::path::PathBuf {
        self.0.path().join("api/sample.txt")
    }
}

fn source(cases: &[Case], after: bool) -> String {
    let module = |&(name, old, new): &Case| {
        format!("pub mod {name} {{ {} }}\n", if after { new } else { old })
    };
    cases.iter().map(module).collect()
}

#[test]
fn what_can_break_a_user_fails_and_is_not_recorded_unasked() -> Result<()> {
    let sample = Sample(TempDir::new()?);
    let before = sample.list(MANIFEST, &source(BREAKING, false))?;
    assert_eq!(sample.settle(&before, "update").0, "");
    assert_eq!(sample.settle(&before, ""), (String::new(), String::new()));
    let recorded = fs::read_to_string(sample.file())?;

    let manifest =
        MANIFEST.replace("dropped = []", "").replace(r#"["kept"]"#, "[]").replace("1.91", "1.90");
    let after = sample.list(&manifest, &source(BREAKING, true))?;
    for flags in ["", "update"] {
        let (error, report) = sample.settle(&after, flags);
        assert!(error.contains("no longer hold") && error.contains("--breaking"), "{error}");
        let modules = BREAKING.iter().map(|(name, ..)| format!("sample::{name}::"));
        let manifest = ["feature dropped", "feature default { turns on kept }", "Rust 1.91"];
        for wanted in modules.chain(manifest.map(String::from)) {
            let is_named = report.lines().any(|it| it.starts_with("- ") && it.contains(&wanted));
            assert!(is_named, "{wanted} went unnoticed in:\n{report}");
        }
        assert_eq!(fs::read_to_string(sample.file())?, recorded);
    }

    assert!(sample.settle(&BTreeMap::new(), "").1.contains("- pub mod sample\n"));
    assert_eq!(sample.settle(&after, "update breaking").0, "");
    assert_eq!(sample.settle(&after, ""), (String::new(), String::new()));
    Ok(())
}

#[test]
fn an_addition_breaks_nothing_but_must_be_recorded() -> Result<()> {
    let sample = Sample(TempDir::new()?);
    sample.settle(&sample.list(MANIFEST, &source(HARMLESS, false))?, "update");
    let after = sample.list(&format!("{MANIFEST}new = []"), &source(HARMLESS, true))?;

    let (error, report) = sample.settle(&after, "");
    assert!(error.contains("has grown") && error.contains("api --update"), "{error}\n{report}");
    assert!(report.contains("+ pub fn sample::new_function::f()\n"), "{report}");
    assert!(report.contains("+ feature new\n"), "{report}");
    assert_eq!(sample.settle(&after, "update").0, "");

    // As a checkout on Windows has it.
    fs::write(sample.file(), fs::read_to_string(sample.file())?.replace('\n', "\r\n"))?;
    assert_eq!(sample.settle(&after, ""), (String::new(), String::new()));
    Ok(())
}

#[test]
fn an_alias_of_a_hidden_type_is_refused() -> Result<()> {
    let source = "#[doc(hidden)] pub mod m { pub struct S; } pub type A = m::S;";
    let error = Sample(TempDir::new()?).list(MANIFEST, source).err().context("it was listed")?;
    assert!(error.to_string().contains("hands out `m::S`"), "{error}");
    Ok(())
}

#[test]
fn a_format_that_is_not_understood_names_a_compiler_that_works() {
    let error = rustdoc::parse(r#"{"root":"changed","format_version":999}"#).unwrap_err();
    assert!(error.to_string().contains("cargo +1.95.0 xtask api"), "{error}");
}
