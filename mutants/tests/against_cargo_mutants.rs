//! The tool's verdicts on a small crate, beside those of cargo-mutants itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const FILES: [(&str, &str); 6] = [
    (".gitignore", "target\nmutants.out\n"),
    ("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"part\"]\n"),
    ("mutants/survivors.txt", ""),
    ("part/Cargo.toml", "[package]\nname = \"part\"\nedition = \"2024\"\n[lib]\ntest = false\n"),
    ("part/src/lib.rs", include_str!("sample/part/src/lib.rs")),
    ("part/tests/some.rs", include_str!("sample/part/tests/some.rs")),
];

fn run(root: &Path, program: &str, arguments: &str) -> Output {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(root).env_remove("CARGO_TARGET_DIR");
    command.output().unwrap()
}

/// Returns whether it succeeded, and its complaints.
fn tool(root: &Path) -> (bool, String) {
    let output = run(root, env!("CARGO_BIN_EXE_barewire-mutants"), "--also-test part");
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_verdicts_are_the_same_and_reasons_must_match_the_survivors() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path();
    for (path, text) in FILES {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
    assert!(run(root, "git", "init").status.success());
    let (succeeded, complaints) = tool(root);
    let unexplained = "survives without a reason: part/src/lib.rs: replace << with >> in LOW";
    assert!(!succeeded && complaints.contains(unexplained), "{complaints}");

    let outcomes = fs::read_to_string(root.join("target/mutants/outcomes.tsv")).unwrap();
    let column = |verdict: &str, column: usize| -> BTreeSet<_> {
        let rows = outcomes.lines().filter(|row| row.starts_with(verdict));
        rows.map(|row| row.split('\t').nth(column).unwrap()).collect()
    };
    let not_run = column("not run", 2).into_iter().map(|key| key.split_once(": ").unwrap().1);
    let expected = ["replace + with * in SPARE", "replace elsewhere -> bool with false"];
    assert_eq!(Vec::from_iter(not_run), expected);

    run(root, "cargo", "mutants --workspace --in-place --timeout 3 --cargo-arg=--tests");
    for (ours, theirs) in [
        ("unviable", "unviable"),
        ("caught", "caught"),
        ("timed out", "timeout"),
        ("survived", "missed"),
    ] {
        let theirs = fs::read_to_string(root.join(format!("mutants.out/{theirs}.txt"))).unwrap();
        let theirs = &theirs.lines().collect::<BTreeSet<_>>() - &column("not run", 1);
        assert!(!theirs.is_empty(), "the sample should have a mutant that is {ours}");
        assert_eq!(column(ours, 1), theirs, "{ours}");
    }

    let uncaught = &column("survived", 2) | &column("not run", 2);
    let keys: String = uncaught.iter().map(|key| format!("    {key}\n")).collect();
    fs::write(root.join("mutants/survivors.txt"), format!("Why.\n{keys}")).unwrap();
    assert!(tool(root).0);
    fs::write(root.join("mutants/survivors.txt"), format!("Why.\n{keys}    stale\n")).unwrap();
    assert!(tool(root).1.contains("has a reason, but does not survive: stale"));
}
