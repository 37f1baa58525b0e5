//! The program behind `cargo xtask soak`.

use std::process::Command;

use barewire_conformance::soak;

/// The exit code, and what it printed on standard output.
fn run(arguments: &str) -> (i32, String) {
    let mut program = Command::new(env!("CARGO_BIN_EXE_soak"));
    let output = program.args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn an_episode_alone_repeats_its_part_of_a_soak() {
    let first = soak::episodes(7).next().unwrap();
    let (code, table) = run("--chip sonic --seed 7 --frames 1");
    assert!(code == 0 && table.ends_with("no check broke\n"), "{table}");
    assert_eq!(run(&format!("--chip sonic --episode {first}")), (0, table.clone()));
    assert_ne!(run("--chip sonic --seed 8 --frames 1").1, table);
}

#[test]
fn options_that_cannot_work_are_refused() {
    for arguments in ["--chip ne2000", "--episode 1", "--seconds 0", "--scaling --frames 1"] {
        assert_eq!(run(arguments), (2, String::new()), "{arguments}");
    }
}
