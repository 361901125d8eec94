//! Covers a circuit with the cells of a standard library, for the least area.
//!
//! Areas are those of the Nangate 45 nm Open Cell Library, in units of its two-input NAND.

use coresweep_machine::core::MULTIPLEXER_GE;
use enum_map::EnumMap;
use smallvec::{SmallVec, smallvec};

use super::Circuit;
use super::graph::{Bit, Gate, Role};
use crate::netlist::Part;

pub(super) const INVERTER_GE: f32 = 2.0 / 3.0;
const XOR_GE: f32 = 2.0;
const FLOP_GE: f64 = 17.0 / 3.0;
/// Synthesis shrinks a table further than hashing does. Calibrated on the AES S-box.
const TABLE_FACTOR: f64 = 0.86;
/// The same for rows that are all copies of one factor. Calibrated on products by constants.
const SCALING_FACTOR: f64 = 0.85;

const PASSES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Cost {
    pub ge: EnumMap<Part, f64>,
    /// The longest path between flip-flops and ports.
    pub delay_ps: f64,
    /// Each comes after its inputs.
    pub(super) cells: Vec<Placed>,
}

/// A cell, or a source. An inverter gives the other polarity.
#[derive(Clone, Debug)]
pub(super) struct Placed {
    pub output: Bit,
    pub inputs: Inputs,
    pub ge: f32,
    /// How many read its own polarity, and how many the other.
    pub loads: [u32; 2],
}

/// The inverting cell with this many two-input terms and this many single inputs, in thirds.
fn inverting_cell(pairs: usize, singles: usize) -> Option<f32> {
    let thirds = match (pairs, singles) {
        (0, 2) => 3.0,
        (0, 3) | (1, 1) => 4.0,
        (0, 4) | (2, 0) | (1, 2) => 5.0,
        (2, 1) => 6.0,
        (3, 0) => 8.0,
        _ => return None,
    };
    Some(thirds / 3.0)
}

type Inputs = SmallVec<[Bit; 6]>;

/// The best way found to make one polarity of a gate.
#[derive(Clone, Default)]
struct Cell {
    area: f32,
    /// With all that only it needs.
    cost: f32,
    /// None for an inverter after the other polarity.
    inputs: Inputs,
}

struct Cover<'a> {
    circuit: &'a Circuit,
    roots: Vec<Bit>,
    readers: Vec<u32>,
    cells: Vec<[Cell; 2]>,
    /// What a reader pays for each polarity.
    prices: Vec<[f32; 2]>,
    /// How many cells of the last cover read each polarity.
    loads: Vec<[u32; 2]>,
}

impl Cost {
    pub fn of(circuit: &Circuit) -> Cost {
        let gates = &circuit.graph.gates;
        let roots = circuit.roots();
        let readers = circuit.graph.readers(&roots);
        let (cells, prices) = (vec![Default::default(); gates.len()], vec![[0.0; 2]; gates.len()]);
        let loads = vec![[0; 2]; gates.len()];
        let mut cover = Cover { circuit, roots, readers, cells, prices, loads };
        let costs = (0..PASSES).map(|_| cover.pass());
        let mut best =
            costs.min_by(|a, b| a.total_ge().total_cmp(&b.total_ge())).unwrap_or_default();
        circuit.flops.iter().for_each(|flop| best.ge[flop.part] += FLOP_GE);
        best.delay_ps = best.longest_path(circuit, None, &cover.roots).unwrap_or(0.0);
        best
    }

    pub fn total_ge(&self) -> f64 {
        self.ge.values().sum()
    }
}

/// The share of such gates that synthesis leaves.
pub(super) fn shrinkage(role: Role) -> f64 {
    match role {
        Role::Table => TABLE_FACTOR,
        Role::Scaling => SCALING_FACTOR,
        _ => 1.0,
    }
}

fn side(bit: Bit) -> usize {
    bit.is_inverted().into()
}

impl Cover<'_> {
    fn pass(&mut self) -> Cost {
        for at in 1..self.readers.len() {
            if self.readers[at] > 0 {
                self.choose(at);
            }
        }
        let ge = self.collect();
        let cells = (1..self.loads.len()).filter_map(|at| self.placed(at)).collect();
        Cost { ge, delay_ps: 0.0, cells }
    }

    fn price(&self, bit: Bit) -> f32 {
        self.prices[bit.gate()][side(bit)]
    }

    /// The operands of an AND gate that a cell may swallow, as nothing else reads it.
    fn private(&self, bit: Bit) -> Option<[Bit; 2]> {
        match self.circuit.graph.gates[bit.gate()] {
            Gate::And(a, b) if self.readers[bit.gate()] == 1 => Some([a, b]),
            _ => None,
        }
    }

    fn offer(&self, best: &mut Cell, area: f32, inputs: impl Iterator<Item = Bit> + Clone) {
        let cost = area + inputs.clone().map(|bit| self.price(bit)).sum::<f32>();
        if cost < best.cost {
            *best = Cell { area, cost, inputs: inputs.collect() };
        }
    }

    fn choose(&mut self, at: usize) {
        let none = Cell { cost: f32::INFINITY, ..Cell::default() };
        let mut best = [none.clone(), none];
        match self.circuit.graph.gates[at] {
            Gate::Source => best[0].cost = 0.0,
            Gate::Xor(a, b) => {
                // XOR and XNOR are of one size, so any polarity will do.
                let cheaper = |bit: Bit| bit.inverted_if(self.price(!bit) < self.price(bit));
                best.iter_mut()
                    .for_each(|it| self.offer(it, XOR_GE, [a, b].map(cheaper).into_iter()));
            }
            Gate::And(a, b) => self.match_terms(&mut best, smallvec![a, b], &[], &[]),
        }
        let cheaper = usize::from(best[1].cost < best[0].cost);
        let least = best[cheaper].cost;
        if least + INVERTER_GE <= best[1 - cheaper].cost {
            let (area, cost) = (INVERTER_GE, least + INVERTER_GE);
            best[1 - cheaper] = Cell { area, cost, inputs: Inputs::new() };
        }
        // A gate with several readers is built anyway. They share what the dearer polarity adds.
        let (loads, readers) = (self.loads[at], self.readers[at]);
        self.prices[at] = [0, 1].map(|side| match loads {
            _ if readers == 1 => best[side].cost,
            [0, 0] => (best[side].cost - least) / readers as f32,
            _ if loads[side] == 0 => INVERTER_GE / (readers as f32).sqrt(),
            _ if loads[1 - side] == 0 => (best[side].cost - least) / loads[side] as f32,
            _ if side == cheaper => 0.0,
            _ => INVERTER_GE / loads[side] as f32,
        });
        self.cells[at] = best;
    }

    /// Tries each cell for the AND of `singles`, of the NANDs of `pairs`, and of what is `open`.
    fn match_terms(&self, best: &mut [Cell; 2], mut open: Inputs, pairs: &[Bit], singles: &[Bit]) {
        if open.len() + pairs.len() / 2 + singles.len() > 4 {
            return;
        }
        let Some(term) = open.pop() else {
            return self.match_cells(best, pairs, singles);
        };
        let with =
            |bits: &[Bit], more: &[Bit]| bits.iter().chain(more).copied().collect::<Inputs>();
        match self.private(term) {
            Some(both) if term.is_inverted() => {
                self.match_terms(best, open.clone(), &with(pairs, &both), singles);
            }
            Some(both) => self.match_terms(best, with(&open, &both), pairs, singles),
            None => {}
        }
        self.match_terms(best, open, pairs, &with(singles, &[term]));
    }

    fn match_cells(&self, [plain, inverted]: &mut [Cell; 2], pairs: &[Bit], singles: &[Bit]) {
        let Some(area) = inverting_cell(pairs.len() / 2, singles.len()) else { return };
        // NOR or AOI, and their duals NAND or OAI.
        let inputs = pairs.iter().copied().chain(singles.iter().map(|&bit| !bit));
        let duals = inputs.clone().map(|bit| !bit);
        self.offer(plain, area, inputs.clone());
        self.offer(inverted, area, duals.clone());
        if pairs.is_empty() {
            // AND and OR.
            self.offer(plain, area + 1.0 / 3.0, duals);
            self.offer(inverted, area + 1.0 / 3.0, inputs);
        } else if let ([a, b, c, d], []) = (pairs, singles) {
            let orders = [[a, b, c, d], [b, a, c, d], [a, b, d, c], [b, a, d, c]];
            for [&when, &x, _, &y] in orders.into_iter().filter(|it| *it[0] == !*it[2]) {
                let when = when.inverted_if(self.price(!when) < self.price(when));
                self.offer(inverted, MULTIPLEXER_GE as f32, [when, x, y].into_iter());
                self.offer(plain, MULTIPLEXER_GE as f32, [when, !x, !y].into_iter());
            }
        }
    }

    /// The polarity that a cell of its own makes. The other, if read, takes an inverter.
    fn built(&self, at: usize) -> Option<usize> {
        let cells = &self.cells[at];
        match self.loads[at] {
            [0, 0] => None,
            [_, 0] if !cells[0].inputs.is_empty() => Some(0),
            [0, _] if !cells[1].inputs.is_empty() => Some(1),
            _ => Some(usize::from(cells[1].cost < cells[0].cost)),
        }
    }

    fn collect(&mut self) -> EnumMap<Part, f64> {
        let mut ge = EnumMap::default();
        self.loads.fill([0, 0]);
        self.roots.iter().for_each(|&root| self.loads[root.gate()][side(root)] += 1);
        for at in (1..self.loads.len()).rev() {
            let Some(built) = self.built(at) else { continue };
            let (cell, origin) = (&self.cells[at][built], self.circuit.graph.origins[at]);
            let inverter = if self.loads[at][1 - built] > 0 { INVERTER_GE } else { 0.0 };
            ge[origin.part] += f64::from(cell.area + inverter) * shrinkage(origin.role);
            cell.inputs.iter().for_each(|&input| self.loads[input.gate()][side(input)] += 1);
        }
        ge
    }

    fn placed(&self, at: usize) -> Option<Placed> {
        let built = self.built(at)?;
        let (Cell { area, inputs, .. }, loads) = (&self.cells[at][built], self.loads[at]);
        let (output, loads) =
            (Bit::of(at).inverted_if(built == 1), [loads[built], loads[1 - built]]);
        Some(Placed { output, inputs: inputs.clone(), ge: *area, loads })
    }
}
