//! Gives a unit's gates the operations that a program gave it, and says what they took.

mod core_side;
mod phases;
mod pins;

use std::sync::OnceLock;

use coresweep_ir::RegisterSet;
use coresweep_machine::Interface;
use coresweep_machine::core::Ram;
use coresweep_spec::{Isa, Loan, ModuleId, OperationId};

pub use self::core_side::Replay;
use self::pins::Pins;
use crate::gates::{CLOCK_FJ, Cells, Circuit, Cost};
use crate::plug::Plug;
use crate::unit::Unit;

/// The cells of one extension.
pub struct UnitGates {
    pub module: ModuleId,
    cells: Cells,
    /// Those of them that decide how an operation goes on.
    control: OnceLock<Cells>,
    pins: Pins,
    is_gated: bool,
    /// Between its instructions its operands are zero, and not what they last were.
    clears_operands: bool,
    /// The core always leaves a cycle between two instructions.
    always_pauses: bool,
}

/// One operation, with all that it reads.
#[derive(Clone, Copy)]
pub struct Stimulus<'a> {
    pub operation: OperationId,
    /// An instruction's word; the address and value of an access; or a trap's first arguments.
    pub inputs: [u64; 2],
    pub access_bits: u32,
    pub pc: u32,
    pub next_pc: u32,
    /// The machine's state before it.
    pub slots: &'a [u64],
    pub loaded: &'a [u32],
    /// How long it took, or 0 if that is not known.
    pub cycles: u64,
    /// The next cycle has another.
    pub is_followed: bool,
}

/// What an operation took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub cycles: f64,
    /// In its gates and flip-flops, but for a clock that never stops.
    pub gates_pj: f64,
    pub sram_pj: f64,
    pub loads: f64,
    pub stores: f64,
    /// How often it borrowed what the core's instructions of each of [`Spent::LOANS`] use.
    pub loans: [f64; 3],
}

impl Spent {
    pub const LOANS: [Loan; 3] = [Loan::Add, Loan::LowProduct, Loan::HighSigned];

    pub fn add(&mut self, more: Spent, times: f64) {
        self.cycles += times * more.cycles;
        self.gates_pj += times * more.gates_pj;
        self.sram_pj += times * more.sram_pj;
        self.loads += times * more.loads;
        self.stores += times * more.stores;
        self.loans.iter_mut().zip(more.loans).for_each(|(sum, more)| *sum += times * more);
    }
}

impl UnitGates {
    pub(crate) fn new(
        isa: &Isa,
        unit: &Unit,
        circuit: &Circuit,
        cost: &Cost,
        plug: Option<&Plug>,
    ) -> UnitGates {
        let cells = Cells::new(circuit, cost);
        let pins = Pins::new(isa, unit, circuit, &cells);
        UnitGates {
            module: unit.module.id,
            cells,
            control: OnceLock::new(),
            pins,
            is_gated: unit.module.is_gated,
            clears_operands: plug.is_some_and(Plug::clears_operands),
            always_pauses: plug.is_some_and(|it| it.interface == Interface::Pcpi),
        }
    }

    /// What it takes in every cycle, idle or not. A clock gate is about as much as a flip-flop.
    pub fn idle_pj(&self) -> f64 {
        let flops = self.cells.flop_count();
        CLOCK_FJ / 1000.0 * if self.is_gated { flops.min(1) } else { flops } as f64
    }

    /// What it takes beyond that in a cycle of an operation.
    fn woken_pj(&self) -> f64 {
        CLOCK_FJ / 1000.0 * f64::from(self.is_gated) * self.cells.flop_count() as f64
    }

    /// The core's registers that are wired to it, so that it switches when they are written.
    pub fn watched_registers(&self) -> RegisterSet {
        self.pins.reads.iter().fold(RegisterSet::default(), |all, read| all | read.watched())
    }

    /// Whether an operation's length may depend on its operands or on the state.
    pub fn may_repeat(&self, operation: OperationId) -> bool {
        self.pins.offers.get(&operation).is_some_and(|it| it.may_repeat)
    }

    fn control(&self) -> &Cells {
        self.control.get_or_init(|| self.cells.cone(self.pins.control.iter().copied()))
    }

    pub fn srams(&self) -> impl Iterator<Item = Ram> {
        self.pins.srams.iter().map(|it| it.sram.ram())
    }

    pub fn replay(&self) -> Replay<'_> {
        Replay::new(self)
    }
}
