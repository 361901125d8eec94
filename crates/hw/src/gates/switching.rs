//! Simulates the cells of a cover event by event, glitches included, and adds up their energy.
//!
//! A cell has the delay that it is timed with, and drops a pulse that is shorter than that.

use super::cover::{INVERTER_GE, Placed, shrinkage};
use super::delay::INVERTER_PS;
use super::graph::{Bit, Gate, Graph};
use super::{Circuit, Cost};

/// A flip-flop's clock pin, in each cycle.
pub const CLOCK_FJ: f64 = 8.1;
/// What a flip-flop takes beyond that to change.
const FLOP_FJ: f32 = 9.0;
/// A transition costs these: for each GE of its driver, and for each input and port that it drives.
/// An XOR cell's own energy is in its inputs'. All are calibrated: see `docs/validation/energy.md`.
const DRIVER_FJ: f32 = 1.25;
const INPUT_FJ: f32 = 1.48;
const XOR_INPUT_FJ: f32 = 3.85;
const PORT_FJ: f32 = 3.2;

const PS_IN_STEP: f32 = 3.0;
/// More steps than any cell takes.
const WHEEL: usize = 64;

/// The output of a cell, an inverter, a flip-flop or an input. The first two are 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire(u32);

#[derive(Clone, Copy, Default)]
struct Node {
    /// Its value for each value of its inputs.
    truth: u64,
    fj: f32,
    steps: u8,
    /// Where its readers end among all; they begin where those of the node before it end.
    readers_end: u32,
}

#[derive(Clone, Copy, Default)]
struct Level {
    inputs: u8,
    now: bool,
    /// If it differs, a change is under way that ends in the step `due`.
    next: bool,
    due: u8,
}

pub struct Cells {
    nodes: Vec<Node>,
    /// Each is a node, times eight, and the number of its input.
    readers: Vec<u32>,
    /// With every source at zero.
    at_rest: Vec<Level>,
    /// The input and the output of each flip-flop.
    flops: Vec<[Wire; 2]>,
    /// By gate and polarity.
    wires: Vec<[Wire; 2]>,
}

/// The cells with their present levels.
pub struct Switching<'a> {
    cells: &'a Cells,
    levels: Vec<Level>,
    wheel: [Vec<u32>; WHEEL],
    waiting: usize,
    pub fj: f64,
    /// The work that simulating has taken so far.
    pub events: u64,
}

/// The value of a bit for each value of a cell's inputs.
fn truth(graph: &Graph, inputs: &[Bit], bit: Bit) -> u64 {
    const COLUMNS: [u64; 6] = [
        0xaaaa_aaaa_aaaa_aaaa,
        0xcccc_cccc_cccc_cccc,
        0xf0f0_f0f0_f0f0_f0f0,
        0xff00_ff00_ff00_ff00,
        0xffff_0000_ffff_0000,
        0xffff_ffff_0000_0000,
    ];
    let flipped = |is_so: bool| u64::from(is_so).wrapping_neg();
    if let Some(pin) = inputs.iter().position(|input| input.gate() == bit.gate()) {
        return COLUMNS[pin] ^ flipped(inputs[pin] != bit);
    }
    flipped(bit.is_inverted())
        ^ match graph.gates[bit.gate()] {
            Gate::And(a, b) => truth(graph, inputs, a) & truth(graph, inputs, b),
            Gate::Xor(a, b) => truth(graph, inputs, a) ^ truth(graph, inputs, b),
            Gate::Source => unreachable!("a cell's inputs cut off all else"),
        }
}

impl Cells {
    pub fn new(circuit: &Circuit, cost: &Cost) -> Cells {
        let high = Level { now: true, next: true, ..Level::default() };
        let mut cells = Cells {
            nodes: vec![Node::default(); 2],
            readers: Vec::new(),
            at_rest: vec![Level::default(), high],
            flops: Vec::new(),
            wires: vec![[Wire(0), Wire(1)]; circuit.graph.gates.len()],
        };
        let mut links = Vec::new();
        for cell @ Placed { output, inputs, ge, loads: [_, inverted] } in &cost.cells {
            let (driver_fj, input_fj) = match circuit.graph.gates[output.gate()] {
                Gate::Xor(..) => (0.0, XOR_INPUT_FJ),
                _ => (DRIVER_FJ * ge, INPUT_FJ),
            };
            let share = shrinkage(circuit.graph.origins[output.gate()].role) as f32;
            let table = if inputs.is_empty() { 0 } else { truth(&circuit.graph, inputs, *output) };
            let read = Vec::from_iter(inputs.iter().map(|&bit| cells.wire(bit)));
            read.iter().for_each(|&wire| cells.load(wire, share * input_fj));
            let wire =
                cells.add(table, share * driver_fj, cell.delay_ps(circuit), &read, &mut links);
            let mut wires = [wire, wire];
            if *inverted > 0 {
                cells.load(wire, INPUT_FJ);
                wires[usize::from(!output.is_inverted())] =
                    cells.add(1, DRIVER_FJ * INVERTER_GE, INVERTER_PS, &[wire], &mut links);
            }
            cells.wires[output.gate()] = wires;
        }
        for flop in &circuit.flops {
            let [input, output] = [flop.input, flop.output].map(|bit| cells.wire(bit));
            cells.load(output, FLOP_FJ);
            cells.load(input, INPUT_FJ);
            cells.flops.push([input, output]);
        }
        circuit.outputs.iter().for_each(|&bit| cells.load(cells.wire(bit), PORT_FJ));

        links
            .iter()
            .for_each(|&(driver, _): &(u32, u32)| cells.nodes[driver as usize].readers_end += 1);
        let mut first = 0;
        for node in &mut cells.nodes {
            first += std::mem::replace(&mut node.readers_end, first);
        }
        cells.readers = vec![0; links.len()];
        for (driver, reader) in links {
            let end = &mut cells.nodes[driver as usize].readers_end;
            cells.readers[*end as usize] = reader;
            *end += 1;
        }
        cells
    }

    fn load(&mut self, wire: Wire, fj: f32) {
        self.nodes[wire.0 as usize].fj += fj;
    }

    fn add(
        &mut self,
        truth: u64,
        fj: f32,
        ps: f32,
        read: &[Wire],
        links: &mut Vec<(u32, u32)>,
    ) -> Wire {
        let (number, mut inputs) = (self.nodes.len() as u32, 0);
        for (pin, wire) in (0..).zip(read) {
            inputs |= u8::from(self.at_rest[wire.0 as usize].now) << pin;
            links.push((wire.0, 8 * number + pin));
        }
        let now = truth >> inputs & 1 == 1;
        let steps = ((ps / PS_IN_STEP).round() as u8).clamp(1, WHEEL as u8 - 1);
        self.nodes.push(Node { truth, fj, steps, readers_end: 0 });
        self.at_rest.push(Level { inputs, now, next: now, due: 0 });
        Wire(number)
    }

    /// That of a source which nothing reads is a constant, and cannot be driven.
    pub fn wire(&self, bit: Bit) -> Wire {
        self.wires[bit.gate()][usize::from(bit.is_inverted())]
    }

    pub fn flop_count(&self) -> usize {
        self.flops.len()
    }

    /// The same cells, of which only those move that `wires` depend on, now or in a later cycle.
    pub fn cone(&self, wires: impl IntoIterator<Item = Wire>) -> Cells {
        let mut is_in = vec![false; self.nodes.len()];
        let readers = |node: usize| {
            let start = node.checked_sub(1).map_or(0, |it| self.nodes[it].readers_end);
            self.readers[start as usize..self.nodes[node].readers_end as usize].iter()
        };
        let mut added = Vec::from_iter(wires);
        while !added.is_empty() {
            added.iter().for_each(|wire| is_in[wire.0 as usize] = true);
            for node in (0..is_in.len()).rev() {
                is_in[node] = is_in[node] || readers(node).any(|link| is_in[*link as usize / 8]);
            }
            let is_new =
                |[input, output]: &&[Wire; 2]| is_in[output.0 as usize] && !is_in[input.0 as usize];
            added = self.flops.iter().filter(is_new).map(|[input, _]| *input).collect();
        }
        let (mut nodes, mut kept) = (self.nodes.clone(), Vec::new());
        for (number, node) in nodes.iter_mut().enumerate() {
            kept.extend(readers(number).filter(|&link| is_in[*link as usize / 8]));
            node.readers_end = kept.len() as u32;
        }
        let flops = self.flops.iter().copied().filter(|[_, output]| is_in[output.0 as usize]);
        Cells {
            nodes,
            readers: kept,
            flops: flops.collect(),
            at_rest: Vec::new(),
            wires: Vec::new(),
        }
    }

    pub fn at_rest(&self) -> Switching<'_> {
        let wheel = std::array::from_fn(|_| Vec::new());
        Switching {
            cells: self,
            levels: self.at_rest.clone(),
            wheel,
            waiting: 0,
            fj: 0.0,
            events: 0,
        }
    }
}

impl Switching<'_> {
    /// A copy in which only a [cone](Cells::cone) of its cells moves.
    pub fn fork<'a>(&self, cone: &'a Cells) -> Switching<'a> {
        let (levels, wheel) = (self.levels.clone(), self.wheel.clone());
        Switching { cells: cone, levels, wheel, waiting: self.waiting, fj: 0.0, events: 0 }
    }

    /// Takes over the flip-flops of a fork.
    pub fn join(&mut self, fork: &Switching) {
        fork.cells.flops.iter().for_each(|&[_, output]| self.drive(output, fork.get(output)));
        self.events += fork.events;
    }

    /// Of a source, what it is being driven to.
    pub fn get(&self, wire: Wire) -> bool {
        self.levels[wire.0 as usize].next
    }

    /// Has a source change once time passes.
    pub fn drive(&mut self, Wire(node): Wire, value: bool) {
        let level = &mut self.levels[node as usize];
        if node > 1 && level.next != value {
            (level.next, level.due) = (value, 0);
            self.wheel[0].push(node);
            self.waiting += 1;
        }
    }

    /// A clock edge. Says whether any flip-flop changes.
    pub fn clock(&mut self) -> bool {
        let waiting = self.waiting;
        for &[input, output] in &self.cells.flops {
            self.drive(output, self.levels[input.0 as usize].now);
        }
        self.events += 32 + self.cells.flops.len() as u64 / 8;
        self.waiting > waiting
    }

    /// Lets time pass until nothing moves.
    pub fn settle(&mut self) {
        let Cells { nodes, readers, .. } = self.cells;
        let (mut step, mut fj) = (0, 0.0);
        while self.waiting > 0 {
            let mut due = std::mem::take(&mut self.wheel[step]);
            self.waiting -= due.len();
            self.events += due.len() as u64;
            for node in due.drain(..).map(|it| it as usize) {
                let level = &mut self.levels[node];
                if level.now == level.next || usize::from(level.due) != step {
                    continue;
                }
                level.now = level.next;
                fj += f64::from(nodes[node].fj);
                for &link in
                    &readers[nodes[node - 1].readers_end as usize..nodes[node].readers_end as usize]
                {
                    let (reader, level) =
                        (&nodes[link as usize / 8], &mut self.levels[link as usize / 8]);
                    level.inputs ^= 1 << (link % 8);
                    let next = reader.truth >> level.inputs & 1 == 1;
                    if std::mem::replace(&mut level.next, next) != next && next != level.now {
                        level.due = ((step + usize::from(reader.steps)) % WHEEL) as u8;
                        self.wheel[usize::from(level.due)].push(link / 8);
                        self.waiting += 1;
                    }
                }
            }
            self.wheel[step] = due;
            step = (step + 1) % WHEEL;
        }
        self.fj += fj;
    }
}
