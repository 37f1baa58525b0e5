//! Where a PCI function's pin leads.

use crate::node::{Cells, Node};
use crate::{BadTree, PciHost, Result, Span, Tree};

const PLIC: [&str; 2] = ["riscv,plic0", "sifive,plic-1.0.0"];
const GIC_V2: [&str; 3] = ["arm,cortex-a15-gic", "arm,cortex-a7-gic", "arm,gic-400"];
const GIC_V3: [&str; 1] = ["arm,gic-v3"];

const SUPERVISOR_EXTERNAL: u32 = 9;
const PLIC_SOURCES: core::ops::Range<u32> = 1..1024;
const PLIC_CONTEXTS: u64 = 0x20_0000;
const PLIC_CONTEXT_BYTES: u64 = 0x1000;

const GIC_SHARED: u32 = 0;
const GIC_PRIVATE: u32 = 1;
const GIC_SHARED_COUNT: u32 = 988;
const GIC_PRIVATE_COUNT: u32 = 16;
/// Among the timer's interrupts.
const VIRTUAL_TIMER: u32 = 2;

/// One input of an interrupt controller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interrupt {
    /// The controller.
    pub controller: Controller,
    /// A PLIC's source, or the index of a GIC's shared interrupt.
    pub number: u32,
}

/// An interrupt controller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Controller {
    /// RISC-V's.
    Plic {
        /// They include those of `context`.
        registers: Span,
        /// The context that is this CPU's supervisor mode.
        context: u32,
    },
    /// Arm's.
    Gic(Gic),
}

/// Arm's interrupt controller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gic {
    /// Whether it is of version 3 or 4, and not 2.
    pub is_v3: bool,
    /// The registers that all CPUs share.
    pub distributor: Span,
    /// The CPU interface of version 2, or the redistributors of version 3.
    pub per_cpu: Span,
    /// The index of the virtual timer's private interrupt.
    pub timer: u32,
}

impl<'a> Tree<'a> {
    /// Where `pin`, from 1 for INTA, of a function on the root bus leads.
    ///
    /// `hart` is the id of the RISC-V CPU that is to be interrupted.
    pub fn pci_interrupt(
        &self,
        host: &PciHost<'a>,
        (device, function): (u8, u8),
        pin: u8,
        hart: u64,
    ) -> Result<'a, Interrupt> {
        let address = u32::from_be_bytes([0, *host.buses.start(), device << 3 | function, 0]);
        let mut wanted = [address, 0, 0, pin.into()];
        if let Ok(mut mask) = host.node.cells("interrupt-map-mask") {
            for cell in &mut wanted {
                *cell &= mask.cell()?;
            }
        }
        let mut map = host.node.cells("interrupt-map")?;
        let mut known: Option<(u32, Node<'a>)> = None;
        while !map.is_empty() {
            let entry = [map.cell()?, map.cell()?, map.cell()?, map.cell()?];
            let handle = map.cell()?;
            // Finding a node walks the whole tree, and the entries mostly name the same one.
            let parent = known.take().filter(|known| known.0 == handle).map(|known| known.1);
            let parent = parent.or_else(|| self.root().find(&|node| has_handle(node, handle)));
            let parent = parent.ok_or(map.bad("names a controller that is not there"))?;
            map.split(parent.number("#address-cells")?.unwrap_or(0))?;
            let specifier = map.split(interrupt_cells(&parent)?)?;
            if entry == wanted {
                return self.interrupt(&parent, specifier, hart);
            }
            known = Some((handle, parent));
        }
        Err(map.bad("has no entry for the card"))
    }

    fn interrupt(&self, node: &Node<'a>, mut input: Cells<'a>, hart: u64) -> Result<'a, Interrupt> {
        if node.is_one_of(&PLIC) {
            let number = Some(input.cell()?).filter(|number| PLIC_SOURCES.contains(number));
            let number = number.ok_or(input.bad("names an input that the controller lacks"))?;
            let context = self.plic_context(node, hart)?;
            let len = PLIC_CONTEXTS + PLIC_CONTEXT_BYTES * (u64::from(context) + 1);
            let controller = Controller::Plic { registers: node.registers(0, len)?, context };
            return Ok(Interrupt { controller, number });
        }
        let is_v3 = node.is_one_of(&GIC_V3);
        if !is_v3 && !node.is_one_of(&GIC_V2) {
            return Err(node.bad("compatible", "is neither a PLIC nor a GIC of version 2 or 3"));
        }
        let number = gic_input(input, GIC_SHARED, GIC_SHARED_COUNT)?;
        let timer = self.root().find_device(&["arm,armv8-timer"]);
        let mut inputs =
            timer.ok_or(BadTree::Missing("arm,armv8-timer node"))?.cells("interrupts")?;
        inputs.split(interrupt_cells(node)?.saturating_mul(VIRTUAL_TIMER))?;
        let (shared_len, per_cpu_len) = if is_v3 { (0x1_0000, 0x2_0000) } else { (0x1000, 0x100) };
        let gic = Gic {
            is_v3,
            distributor: node.registers(0, shared_len)?,
            per_cpu: node.registers(1, per_cpu_len)?,
            timer: gic_input(inputs, GIC_PRIVATE, GIC_PRIVATE_COUNT)?,
        };
        Ok(Interrupt { controller: Controller::Gic(gic), number })
    }

    /// A PLIC lists its contexts as pairs of a CPU's own controller and an input of that.
    fn plic_context(&self, plic: &Node<'a>, hart: u64) -> Result<'a, u32> {
        let cpus = self.root().child("cpus").ok_or(BadTree::Missing("/cpus"))?;
        let id = |cpu: &Node<'a>| cpu.cells("reg")?.take(cpus.widths()?.0);
        let cpu = cpus.children().find(|cpu| id(cpu) == Ok(hart));
        let own = cpu.and_then(|cpu| cpu.child("interrupt-controller"));
        let own = own.ok_or(BadTree::Missing("interrupt controller for this CPU"))?;
        let (mut pairs, mut context) = (plic.cells("interrupts-extended")?, 0);
        while !pairs.is_empty() {
            let (handle, input) = (pairs.cell()?, pairs.cell()?);
            if input == SUPERVISOR_EXTERNAL && has_handle(&own, handle) {
                return Ok(context);
            }
            context += 1;
        }
        Err(pairs.bad("does not lead to this CPU's supervisor mode"))
    }
}

fn has_handle(node: &Node<'_>, handle: u32) -> bool {
    node.number("phandle") == Ok(Some(handle))
}

fn interrupt_cells<'a>(controller: &Node<'a>) -> Result<'a, u32> {
    controller.cells("#interrupt-cells")?.cell()
}

fn gic_input(mut input: Cells<'_>, kind: u32, count: u32) -> Result<'_, u32> {
    match (input.cell()?, input.cell()?) {
        (given, number) if given == kind && number < count => Ok(number),
        _ => Err(input.bad("names an input that the controller lacks")),
    }
}
