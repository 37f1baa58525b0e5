//! The libraries as somebody outside the workspace meets them.

use std::collections::BTreeSet;
use std::process::Command;

use xtask::Library;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The features that `package` has in a `tree`.
fn features_of(package: &str, tree: &str) -> Option<BTreeSet<String>> {
    let line = tree.lines().find(|line| line.starts_with(&format!("{package} v")))?;
    let (_, features) = line.split_once('|')?;
    Some(features.trim_end_matches(" (*)").split_terminator(',').map(String::from).collect())
}

/// What a program gets whose one dependency is `library`, with `feature` alone.
fn tree(library: &Library, feature: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ROOT).args(["tree", "--edges=normal", "--prefix=none", "--format={p}|{f}"]);
    cargo.args(["--package", &library.name, "--no-default-features", "--features", feature]);
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The lints build all libraries at once, where one could lean on a feature that another passes on.
#[test]
fn each_feature_reaches_common_and_turns_on_only_what_smoltcp_needs() {
    // smoltcp's own `socket` and `_proto-…` follow from these.
    let least = ["medium-ethernet", "proto-ipv4", "socket-udp"];
    let large_send = [&least[..], &["proto-ipv6", "segmentation-offload", "socket-tcp"]].concat();
    let libraries = Library::all().unwrap();
    assert_eq!(libraries.len(), 6, "{libraries:?}");
    for library in &libraries {
        for feature in library.features.iter().map(String::as_str).chain([""]) {
            let (tree, case) = (tree(library, feature), format!("{} {feature}", library.name));
            let common = features_of("barewire-common", &tree).unwrap();
            assert!(common.contains(feature) || common.is_empty() && feature.is_empty(), "{case}");

            let mut found = features_of("smoltcp", &tree).unwrap_or_default();
            found.retain(|name| name != "socket" && !name.starts_with('_'));
            let wanted = match feature {
                "smoltcp" => &least[..],
                "large-send" => &large_send,
                _ => &[],
            };
            assert_eq!(found, wanted.iter().map(|&name| name.into()).collect(), "{case}");
        }
    }
}

#[test]
fn the_guide_quotes_the_example_kernel() {
    let read = |file| std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap();
    let (guide, kernel) = (read("docs/guides/embed.md"), read("examples/kernel/src/main.rs"));
    let (quote, _) = guide.split_once("```rust\n").unwrap().1.split_once("```").unwrap();
    for line in quote.lines() {
        assert!(kernel.lines().any(|it| it.trim() == line.trim()), "not in the kernel: {line}");
    }
}
