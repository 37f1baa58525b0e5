//! Compiling a program for a board.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use crate::board::Boot;
use crate::setup::quadra;
use crate::setup::toolchain::{Target, cargo_for};
use crate::workspace::{self, Cache};
use crate::{Board, step};

/// One binary of a package, compiled for `board`.
pub(crate) struct Program<'a> {
    pub(crate) package: &'a str,
    pub(crate) binary: &'a str,
    pub(crate) features: &'a str,
    pub(crate) profile: &'a str,
}

impl<'a> Program<'a> {
    /// The binary that has its package's name, built as an image.
    pub(crate) fn image(package: &'a str) -> Self {
        Self { package, binary: package, features: "", profile: "image" }
    }

    /// Returns the linked file's contents.
    pub(crate) fn compile(&self, board: &Board) -> Result<Vec<u8>> {
        let mut cargo = cargo_for(board, "build", self.profile)?;
        // defmt's strings lie at address 0, and RISC-V code beyond 2 GiB reaches that only in the
        // large model. `core` is built for another, so the two cannot be optimised together.
        if board.target.starts_with("riscv64") && self.features.contains("defmt") {
            let large = Target { rustflags: &["-Ccode-model=large"], ..board.into() };
            cargo = cargo_for(large, "build", self.profile)?;
            cargo.env("CARGO_PROFILE_IMAGE_LTO", "off");
        }
        cargo.args(["--package", self.package, "--bin", self.binary, "--features", self.features]);
        // Builds with other features leave their result at the same path.
        let _turn = Cache::lock("compiling")?;
        step::shown(&mut cargo).with_context(|| format!("cannot build {}", self.package))?;
        let dir = workspace::target_dir().join(board.target).join(self.profile);
        let extension = match board.boot {
            Boot::Translated => "wasm",
            Boot::Uefi => "efi",
            _ => "",
        };
        workspace::read(&dir.join(self.binary).with_extension(extension))
    }
}

/// Asks Cargo only once per process, however many guests it boots.
pub(super) fn compile_once(program: &Program<'_>, board: &Board) -> Result<Arc<[u8]>> {
    static COMPILED: Mutex<BTreeMap<String, Arc<[u8]>>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = format!("{} {} {}", board.name, program.binary, program.features);
    if !compiled.contains_key(&key) {
        let mut file = program.compile(board)?;
        if board.boot == Boot::Translated {
            file = quadra::link(&file)?;
        }
        compiled.insert(key.clone(), file.into());
    }
    Ok(compiled[&key].clone())
}
