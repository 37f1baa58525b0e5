//! The size of a driver together with `common`.

use anyhow::Result;
use object::{Object, ObjectSection, SectionKind};

use crate::Chip;
use crate::board::PC;
use crate::setup::toolchain::Program;

pub(crate) const PACKAGE: &str = "barewire-footprint";

/// Sizes in bytes.
pub(super) struct Footprint {
    pub(super) code: u64,
    pub(super) read_only_data: u64,
}

impl Footprint {
    pub(super) const CODE_LIMIT: u64 = 16 * 1024;

    pub(super) fn of(chip: &Chip) -> Result<Self> {
        let program =
            Program { binary: chip.driver, profile: "footprint", ..Program::image(PACKAGE) };
        let elf = program.compile(&PC)?;
        let elf = object::File::parse(&*elf)?;
        let total = |kinds: &[SectionKind]| {
            let sections = elf.sections().filter(|section| kinds.contains(&section.kind()));
            sections.map(|section| section.size()).sum()
        };
        Ok(Self {
            code: total(&[SectionKind::Text]),
            read_only_data: total(&[SectionKind::ReadOnlyData, SectionKind::ReadOnlyString]),
        })
    }

    pub(super) fn fits(&self) -> bool {
        self.code <= Self::CODE_LIMIT
    }
}
