//! Turns each word-level node into gates.

use coresweep_ir::{BinaryOp, Bits, Table};
use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Fabric, Flop, Place, Substitute};
use super::graph::{Bit, Graph, Origin, Role};
use super::sums::{Columns, Factors};
use crate::netlist::{Net, Netlist, Node};
use crate::unit::TooLarge;

/// Each pass can show more flip-flops to be constants or copies, one stage further on.
const MOST_PASSES: usize = 4;

const MOST_GATES: usize = 4_000_000;
/// Wiring and gates that fold away take time too.
const MOST_WORK: usize = 10 * MOST_GATES;
/// Synthesis balances a chain of this many XORs only in part.
const LONG_CHAIN: usize = 8;

struct Blaster<'a> {
    netlist: &'a Netlist,
    graph: Graph,
    /// The bits of each net, the least significant first.
    words: Vec<Vec<Bit>>,
    /// The net is one term of a larger sum or chain, and has no other reader.
    is_merged: Vec<bool>,
    /// What goes into the carry chains, if the fabric has them.
    chains: Option<Vec<Bit>>,
}

fn blast(
    netlist: &Netlist,
    fabric: Fabric,
    substitutes: &FxHashMap<Place, Substitute>,
) -> Result<Circuit, TooLarge> {
    let (is_merged, chains) = (merged_nets(netlist), (fabric == Fabric::Fpga).then(Vec::new));
    Blaster { netlist, graph: Graph::new(), words: Vec::new(), is_merged, chains }
        .circuit(substitutes)
}

fn merged_nets(netlist: &Netlist) -> Vec<bool> {
    use BinaryOp::*;
    let readers = netlist.readers();
    let mut is_merged = vec![false; readers.len()];
    for (_, definition) in netlist.nets() {
        if let Node::Select(_, a, b) = definition.node
            && [a, b].iter().all(|it| readers[it.index()] == 1)
            && common_term(netlist, &is_merged, [a, b]).is_some()
        {
            (is_merged[a.index()], is_merged[b.index()]) = (true, true);
        }
        let Node::Binary(outer, a, b) = definition.node else { continue };
        for operand in [a, b].into_iter().filter(|it| readers[it.index()] == 1) {
            is_merged[operand.index()] = match (outer, &netlist[operand].node) {
                (Add | Sub, Node::Binary(Add | Sub | Mul, ..)) => true,
                (And | Or | Xor, Node::Binary(inner, ..)) => *inner == outer,
                _ => false,
            };
        }
    }
    is_merged
}

/// If two sums of two terms have one in common: that, and the others with whether they are taken away.
fn common_term(
    netlist: &Netlist,
    is_merged: &[bool],
    sums: [Net; 2],
) -> Option<(Net, [(Net, bool); 2])> {
    let [first, second] = sums.map(|sum| match netlist[sum].node {
        Node::Binary(_, a, b) if is_merged[a.index()] || is_merged[b.index()] => Vec::new(),
        Node::Binary(BinaryOp::Add, a, b) => vec![(a, (b, false)), (b, (a, false))],
        Node::Binary(BinaryOp::Sub, a, b) => vec![(a, (b, true))],
        _ => Vec::new(),
    });
    first.iter().find_map(|a| second.iter().find(|b| b.0 == a.0).map(|b| (a.0, [a.1, b.1])))
}

fn constant(bits: &Bits) -> Vec<Bit> {
    (0..bits.width()).map(|at| Bit::ZERO.inverted_if(bits.bit(at))).collect()
}

impl Blaster<'_> {
    fn circuit(mut self, substitutes: &FxHashMap<Place, Substitute>) -> Result<Circuit, TooLarge> {
        let (netlist, mut sources) = (self.netlist, FxHashMap::default());
        let mut inputs = Vec::new();
        for input in &netlist.inputs {
            self.spend(netlist.width(input.net) as usize)?;
            inputs.push(Vec::from_iter((0..netlist.width(input.net)).map(|_| self.graph.source())));
        }
        for (net, definition) in netlist.nets() {
            self.graph.origin = Origin { part: definition.part, role: Role::Logic };
            self.spend(definition.width as usize)?;
            let word = match definition.node {
                _ if self.is_merged[net.index()] => Vec::new(),
                Node::Input(number) => std::mem::take(&mut inputs[number]),
                Node::Register(number) => {
                    let bit = |mut place| loop {
                        match substitutes.get(&place) {
                            Some(Substitute::Constant(bit)) => break *bit,
                            Some(Substitute::Twin(twin)) => place = *twin,
                            None => {
                                break *sources.entry(place).or_insert_with(|| self.graph.source());
                            }
                        }
                    };
                    (0..definition.width as usize).map(|at| (number, at)).map(bit).collect()
                }
                _ => self.node(net)?,
            };
            self.words.push(word);
        }
        let mut flops = Vec::new();
        for (number, register) in netlist.registers.iter().enumerate() {
            let part = netlist[register.net].part;
            self.graph.origin = Origin { part, role: Role::Logic };
            self.spend(0)?;
            for at in 0..netlist.width(register.net) as usize {
                let Some(&output) = sources.get(&(number, at)) else { continue };
                let bit = |net: Net, at: usize| self.words[net.index()][at];
                let (data, enable) = (bit(register.next, at), bit(register.enable, 0));
                let reset = register.reset.map(|(input, value)| (bit(input, 0), bit(value, at)));
                let mut input = self.graph.select(enable, data, output);
                if let Some((resets, value)) = reset {
                    input = self.graph.select(resets, value, input);
                }
                flops.push(Flop { output, input, data, enable, reset, part, place: (number, at) });
            }
        }
        let outputs = netlist.all_outputs().flat_map(|it| &self.words[it.net.index()]);
        let outputs = outputs.copied().chain(self.chains.unwrap_or_default()).collect();
        Ok(Circuit { graph: self.graph, flops, outputs })
    }

    /// Refuses before work that would pass the limits.
    fn spend(&mut self, gates: usize) -> Result<(), TooLarge> {
        self.graph.work += gates;
        let fits = self.graph.gates.len() + gates <= MOST_GATES && self.graph.work <= MOST_WORK;
        if fits { Ok(()) } else { Err(TooLarge) }
    }

    fn word(&self, net: Net) -> Vec<Bit> {
        self.words[net.index()].clone()
    }

    fn node(&mut self, net: Net) -> Result<Vec<Bit>, TooLarge> {
        let width = self.netlist.width(net) as usize;
        Ok(match &self.netlist[net].node {
            Node::Const(bits) => constant(bits),
            Node::Input(_) | Node::Register(_) | Node::Wire(_) => unreachable!("it is no logic"),
            Node::Not(a) => self.words[a.index()].iter().map(|&bit| !bit).collect(),
            &Node::Binary(op, a, b) => self.binary(net, op, a, b)?,
            &Node::Select(condition, a, b) if self.is_merged[a.index()] => {
                self.shared_adder(self.words[condition.index()][0], [a, b])
            }
            &Node::Select(condition, a, b) => {
                self.select(self.words[condition.index()][0], &self.word(a), &self.word(b))
            }
            Node::OneOf(options) => {
                self.spend(2 * width * options.len())?;
                (0..width).map(|at| self.one_of(options, at)).collect()
            }
            Node::Slice(a, low) => self.words[a.index()][*low as usize..][..width].to_vec(),
            Node::Concat(parts) => {
                parts.iter().flat_map(|it| &self.words[it.index()]).copied().collect()
            }
            Node::SignExtend(a) => {
                let mut word = self.word(*a);
                word.resize(width, word[word.len() - 1]);
                word
            }
            Node::Lookup(table, index) => self.lookup(table, &self.word(*index), width)?,
        })
    }

    fn select(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        a.iter().zip(b).map(|(&a, &b)| self.graph.select(condition, a, b)).collect()
    }

    /// Options that agree in this bit share one AND gate.
    fn one_of(&mut self, options: &[(Net, Net)], at: usize) -> Bit {
        let bits = |&(when, value): &(Net, Net)| {
            (self.words[value.index()][at], self.words[when.index()][0])
        };
        let mut options: Vec<_> = options.iter().map(bits).filter(|it| it.0 != Bit::ZERO).collect();
        options.sort_unstable();
        let terms = options.chunk_by(|a, b| a.0 == b.0).map(|alike| {
            let when = self.balanced(alike.iter().map(|it| it.1).collect(), Graph::or);
            self.graph.and(when, alike[0].0)
        });
        let terms = terms.collect();
        self.balanced(terms, Graph::or)
    }

    /// Combines neighbours, so that like trees share their parts.
    fn balanced(&mut self, mut bits: Vec<Bit>, combine: fn(&mut Graph, Bit, Bit) -> Bit) -> Bit {
        while bits.len() > 1 {
            let pair =
                |it: &[Bit]| it.get(1).map_or(it[0], |&b| combine(&mut self.graph, it[0], b));
            bits = bits.chunks(2).map(pair).collect();
        }
        bits.pop().unwrap_or(Bit::ZERO)
    }

    /// The terms of the tree of merged nets under `root`, each with whether it is taken away.
    fn terms(&self, root: Net) -> Vec<(Net, bool)> {
        let (mut terms, mut open) = (Vec::new(), vec![(root, false)]);
        while let Some((net, is_negative)) = open.pop() {
            match self.netlist[net].node {
                Node::Binary(op, a, b)
                    if op != BinaryOp::Mul && (net == root || self.is_merged[net.index()]) =>
                {
                    open.extend([(b, is_negative != (op == BinaryOp::Sub)), (a, is_negative)]);
                }
                _ => terms.push((net, is_negative)),
            }
        }
        terms
    }

    fn binary(&mut self, net: Net, op: BinaryOp, a: Net, b: Net) -> Result<Vec<Bit>, TooLarge> {
        let combine = match op {
            BinaryOp::And => Graph::and,
            BinaryOp::Or => Graph::or,
            BinaryOp::Xor => Graph::xor,
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => return self.sum(net),
            _ if op.takes_amount() => return Ok(self.shift(op, self.word(a), &self.word(b))),
            _ => return Ok(vec![self.compare(op, self.word(a), self.word(b))]),
        };
        let (terms, width) = (self.terms(net), self.netlist.width(net) as usize);
        self.spend(terms.len() * width)?;
        if op == BinaryOp::Xor && terms.len() >= LONG_CHAIN {
            self.graph.origin.role = Role::Parity;
        }
        let column = |at: usize| match terms.len() {
            2 => combine(&mut self.graph, self.words[a.index()][at], self.words[b.index()][at]),
            _ => self.graph.tree(terms.iter().map(|(it, _)| self.words[it.index()][at]), combine),
        };
        Ok((0..width).map(column).collect())
    }

    fn sum(&mut self, root: Net) -> Result<Vec<Bit>, TooLarge> {
        /// The gates of a full adder.
        const ADDER: usize = 5;
        let width = self.netlist.width(root) as usize;
        let (mut columns, mut bits) = (Columns::new(width), 0);
        for (net, is_negative) in self.terms(root) {
            match self.netlist[net].node {
                Node::Binary(_, a, b) if net == root || self.is_merged[net.index()] => {
                    let (a, b) = (self.word(a), self.word(b));
                    let factors = Factors::new(&a, &b);
                    bits += factors.rows() * width / 2;
                    self.spend(ADDER * bits)?;
                    let Some(narrow) = factors.own_width(width) else {
                        columns.add_product(&mut self.graph, &factors, is_negative);
                        continue;
                    };
                    let mut alone = Columns::new(narrow);
                    alone.add_product(&mut self.graph, &factors, false);
                    let mut word = alone.total(&mut self.graph, self.chains.as_mut());
                    self.graph.origin.role = Role::Logic;
                    word.resize(width, word[narrow - 1]);
                    columns.add_word(&word, is_negative);
                }
                _ => {
                    let word = &self.words[net.index()];
                    bits += word.iter().filter(|&&bit| bit != Bit::ZERO).count();
                    columns.add_word(word, is_negative);
                }
            }
        }
        self.spend(ADDER * bits)?;
        Ok(columns.total(&mut self.graph, self.chains.as_mut()))
    }

    /// Synthesis makes one adder of two that are chosen between, so the choice has to come first.
    fn shared_adder(&mut self, condition: Bit, sums: [Net; 2]) -> Vec<Bit> {
        let (common, others) =
            common_term(self.netlist, &self.is_merged, sums).expect("it was merged");
        let [a, b] = others.map(|(net, is_negative)| {
            let bits = self.words[net.index()].iter().chain([&Bit::ZERO]);
            Vec::from_iter(bits.map(|bit| bit.inverted_if(is_negative)))
        });
        let chosen = self.select(condition, &a, &b);
        let (word, carry) = chosen.split_at(chosen.len() - 1);
        let mut columns = Columns::new(word.len());
        [&self.word(common), word, carry].iter().for_each(|it| columns.add_word(it, false));
        columns.total(&mut self.graph, self.chains.as_mut())
    }

    /// One stage for each bit of the amount, the least significant first.
    fn shift(&mut self, op: BinaryOp, mut word: Vec<Bit>, amount: &[Bit]) -> Vec<Bit> {
        let width = word.len();
        let fill = if op == BinaryOp::ShiftRightSigned { word[width - 1] } else { Bit::ZERO };
        let stages = (width.next_power_of_two().ilog2() as usize).min(amount.len());
        for (stage, &is_set) in amount[..stages].iter().enumerate() {
            let from = |at: usize| match op {
                BinaryOp::ShiftLeft => at.checked_sub(1 << stage),
                _ => Some(at + (1 << stage)),
            };
            let moved = (0..width).map(|at| *from(at).and_then(|it| word.get(it)).unwrap_or(&fill));
            word = self.select(is_set, &moved.collect::<Vec<_>>(), &word);
        }
        let is_oversized = self.balanced(amount[stages..].to_vec(), Graph::or);
        self.select(is_oversized, &vec![fill; width], &word)
    }

    fn compare(&mut self, op: BinaryOp, mut a: Vec<Bit>, mut b: Vec<Bit>) -> Bit {
        if op == BinaryOp::Equal {
            let differences = a.iter().zip(&b).map(|(&a, &b)| self.graph.xor(a, b)).collect();
            return !self.balanced(differences, Graph::or);
        }
        if op == BinaryOp::LessSigned {
            let top = a.len() - 1;
            std::mem::swap(&mut a[top], &mut b[top]);
        }
        self.graph.origin.role = Role::Comparison;
        self.order(&a, &b).0
    }

    /// Whether `a` is less than `b`; and, if not, whether they are equal.
    fn order(&mut self, a: &[Bit], b: &[Bit]) -> (Bit, Bit) {
        if let ([a], [b]) = (a, b) {
            return (self.graph.and(!*a, *b), self.graph.or(!*a, *b));
        }
        let half = a.len() / 2;
        let (low, high) = (self.order(&a[..half], &b[..half]), self.order(&a[half..], &b[half..]));
        let is_decided_below = self.graph.and(high.1, low.0);
        (self.graph.or(high.0, is_decided_below), self.graph.and(high.1, low.1))
    }

    /// A tree of multiplexers over the address, which hashing shrinks.
    fn lookup(&mut self, table: &Table, index: &[Bit], width: usize) -> Result<Vec<Bit>, TooLarge> {
        self.spend(table.entries.len() * width)?;
        let levels = (table.entries.len().next_power_of_two().ilog2() as usize).min(index.len());
        let is_past_end = self.balanced(index[levels..].to_vec(), Graph::or);
        self.graph.origin.role = Role::Table;
        let zero = vec![Bit::ZERO; width];
        let mut rows: Vec<Vec<Bit>> = table.entries.iter().map(constant).collect();
        for &is_odd in &index[..levels] {
            let pair = |it: &[Vec<Bit>]| self.select(is_odd, it.get(1).unwrap_or(&zero), &it[0]);
            rows = rows.chunks(2).map(pair).collect();
        }
        Ok(self.select(is_past_end, &zero, rows.first().unwrap_or(&zero)))
    }
}

impl Circuit {
    pub fn new(netlist: &Netlist, fabric: Fabric) -> Result<Circuit, TooLarge> {
        let (mut substitutes, mut passes) = (FxHashMap::default(), 1..);
        loop {
            let circuit = blast(netlist, fabric, &substitutes)?.pruned();
            let needless = circuit.needless_flops();
            if needless.is_empty() || passes.next() == Some(MOST_PASSES) {
                return Ok(circuit);
            }
            substitutes.extend(needless);
        }
    }
}
