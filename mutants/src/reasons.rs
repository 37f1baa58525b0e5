//! The file that says why each survivor survives.
//!
//! It has paragraphs: a reason, and then the keys of its mutants, indented.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

/// The keys that have a reason.
pub fn keys(file: &str) -> Result<BTreeSet<&str>> {
    let (mut keys, mut has_reason) = (BTreeSet::new(), false);
    for line in file.lines().filter(|line| !line.starts_with('#')) {
        match line.strip_prefix("    ") {
            Some(key) => {
                ensure!(has_reason, "no reason stands above `{key}`");
                ensure!(keys.insert(key), "`{key}` has two reasons");
            }
            None => has_reason = !line.is_empty(),
        }
    }
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use super::keys;

    #[test]
    fn each_key_has_exactly_one_reason() {
        let file = "# Head\n\nSame bits.\n    a\n    b #2\n\nNo test\nyet.\n    c\n";
        assert_eq!(Vec::from_iter(keys(file).unwrap()), ["a", "b #2", "c"]);
        let error = |file| keys(file).unwrap_err().to_string();
        assert_eq!(error("Why.\n    a\n\n    b\n"), "no reason stands above `b`");
        assert_eq!(error("Why.\n    a\n    a\n"), "`a` has two reasons");
    }
}
