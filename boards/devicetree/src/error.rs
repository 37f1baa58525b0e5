//! What can be wrong with a tree.

use core::fmt;

use dtoolkit::error::FdtParseError;

/// Why a device tree cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadTree<'a> {
    /// Something about the tree as a whole.
    Whole(&'static str),
    /// Its structure.
    Malformed(FdtParseError),
    /// It lacks this node.
    Missing(&'static str),
    /// A property is absent, wrong or not supported.
    Property {
        /// The node's name.
        node: &'a str,
        /// The property's name.
        name: &'static str,
        /// The rest of a sentence that starts with that name.
        problem: &'static str,
    },
}

impl fmt::Display for BadTree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bad device tree: ")?;
        match self {
            Self::Whole(problem) => f.write_str(problem),
            Self::Malformed(error) => error.fmt(f),
            Self::Missing(node) => write!(f, "it has no {node}"),
            Self::Property { node: "", name, problem } => write!(f, "/: {name} {problem}"),
            Self::Property { node, name, problem } => write!(f, "{node}: {name} {problem}"),
        }
    }
}

impl core::error::Error for BadTree<'_> {}
