//! The size of a driver together with `common`.

use anyhow::Result;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use super::target::Target;
use crate::Chip;
use crate::board::PC;
use crate::chip::RTL8139CP;
use crate::image::Program;

pub(crate) const PACKAGE: &str = "barewire-footprint";

const RTL8139CP_TARGET: Target = Target::AtMost(16.0 * 1024.0);

/// What any program has, with or without a driver.
const RUNTIME: [&str; 5] = ["_start", "memcpy", "memmove", "memset", "memcmp"];

/// Sizes in bytes.
pub(super) struct Footprint {
    pub(super) code: u64,
    pub(super) read_only_data: u64,
    /// For the code, on a chip that has one.
    pub(super) target: Option<Target>,
}

impl Footprint {
    pub(super) fn of(chip: &Chip) -> Result<Self> {
        let binary = chip.footprint;
        let program = Program { binary, profile: "footprint", ..Program::image(PACKAGE) };
        let elf = program.compile(&PC)?;
        let elf = object::File::parse(&*elf)?;
        let total = |kinds: &[SectionKind]| -> u64 {
            let sections = elf.sections().filter(|section| kinds.contains(&section.kind()));
            sections.map(|section| section.size()).sum()
        };
        let is_runtime = |name| RUNTIME.contains(&name);
        let runtime = elf.symbols().filter(|symbol| symbol.name().is_ok_and(is_runtime));
        Ok(Self {
            code: total(&[SectionKind::Text]) - runtime.map(|symbol| symbol.size()).sum::<u64>(),
            read_only_data: total(&[SectionKind::ReadOnlyData, SectionKind::ReadOnlyString]),
            target: (chip.name == RTL8139CP.name).then_some(RTL8139CP_TARGET),
        })
    }
}
