//! Interprets plain instructions in a tight loop, for runs that are too short to repay compiling.
//!
//! Like compiled code, it remembers where each instruction leads and what that costs, and leaves
//! whatever is unusual to the reference engine *before* the instruction has changed anything.

use coresweep_ir::{Access, Counter, Effects, Flat, Hold, Layout, Message, Op, Operand, TrapId};
use coresweep_machine::timing::Outcome;
use coresweep_sim::{Hart, Position, Sim, SiteId, StepId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A return may go to very many places.
const MOST_EDGES: usize = 8;

#[derive(Default)]
pub struct WarmUp {
    epoch: u64,
    nodes: Vec<Node>,
    /// None for an instruction that is not plain.
    numbers: FxHashMap<Position, Option<u32>>,
}

struct Node {
    site: SiteId,
    edges: SmallVec<[Edge; 2]>,
}

#[derive(Clone, Copy)]
struct Edge {
    jumped: bool,
    step: StepId,
    to: Position,
    node: Option<u32>,
}

impl WarmUp {
    /// Runs about `most` operations at most, and begins no instruction at or after `deadline`.
    /// Gives the number that it ran.
    pub fn run(&mut self, sim: &mut Sim, deadline: u64, most: u64) -> u64 {
        if self.epoch != sim.code.epoch() {
            *self = WarmUp { epoch: sim.code.epoch(), ..WarmUp::default() };
        }
        let (mut next, mut done) = (self.node_at(sim, sim.hart.position), 0);
        while let Some(number) = next.filter(|_| sim.ledger.cycles() < deadline && done < most) {
            let node = &self.nodes[number as usize];
            let decoded = &sim.code[node.site];
            let mut plain = Plain { hart: &mut sim.hart, target: None, context: decoded.context };
            if decoded.flat.run(&mut plain).is_err() {
                break;
            }
            done += decoded.flat.ops.len().max(1) as u64;
            let (jumped, pc) = (plain.target.is_some(), plain.target.unwrap_or(decoded.next_pc));
            let context = plain.context;
            let is_it = |it: &&Edge| (it.jumped, it.to.pc, it.to.context) == (jumped, pc, context);
            let edge = match node.edges.iter().find(is_it) {
                Some(&edge) => edge,
                None => self.add_edge(sim, number, jumped, pc, context),
            };
            sim.ledger.count(edge.step, 1);
            (sim.hart.position, next) = (edge.to, edge.node);
        }
        done
    }

    #[cold]
    fn add_edge(&mut self, sim: &mut Sim, from: u32, jumped: bool, pc: u32, context: u64) -> Edge {
        let decoded = &sim.code[self.nodes[from as usize].site];
        let outcome = Outcome { jumped, ..Outcome::default() };
        let step = sim.ledger.step_for(decoded, sim.hart.position.pipeline, outcome);
        let to = Position { pc, context, pipeline: sim.ledger[step].next };
        let edge = Edge { jumped, step, to, node: self.node_at(sim, to) };
        // What is not decoded yet may turn out to be plain.
        if sim.code.find(pc, context).is_some() {
            let edges = &mut self.nodes[from as usize].edges;
            edges.truncate(MOST_EDGES - 1);
            edges.push(edge);
        }
        edge
    }

    fn node_at(&mut self, sim: &Sim, position: Position) -> Option<u32> {
        let site = sim.code.find(position.pc, position.context)?;
        *self.numbers.entry(position).or_insert_with(|| {
            let is_plain = is_plain(&sim.code[site].flat, sim.isa().layout());
            (is_plain && !sim.is_breakpoint(position.pc)).then(|| {
                self.nodes.push(Node { site, edges: SmallVec::new() });
                self.nodes.len() as u32 - 1
            })
        })
    }
}

/// Whether it takes no time of its own, and changes nothing until it is certain to finish.
fn is_plain(flat: &Flat, layout: &Layout) -> bool {
    let mut has_changed = false;
    flat.ops.iter().all(|op| {
        let is_fine = match op {
            Op::Load { guard, access, .. } | Op::Store { guard, access, .. } => {
                !has_changed && *guard == Operand::TRUE && layout[access.space].unit_bits == 8
            }
            Op::Raise { .. } | Op::Stop { .. } => !has_changed,
            Op::Jump { .. } | Op::SetContext { .. } => true,
            Op::Counter { .. } | Op::Host { .. } => false,
            _ => op.destination().is_some(),
        };
        let writes_state = op.destination().is_some_and(|slot| slot.0 < layout.slot_count());
        has_changed |= writes_state || matches!(op, Op::Store { .. });
        is_fine
    })
}

struct Plain<'a> {
    hart: &'a mut Hart,
    target: Option<u32>,
    context: u64,
}

/// The instruction is left to the reference engine.
struct Unusual;

impl Plain<'_> {
    /// The bytes of an aligned access to plain RAM, and whether the first is the highest.
    #[inline]
    fn bytes(&mut self, access: Access, address: u32) -> Result<(&mut [u8], bool), Unusual> {
        let (length, big_endian) =
            (access.width / 8, self.hart.isa.layout()[access.space].big_endian);
        let window = self.hart.window(access.space, address, access.is_store);
        let window = window.filter(|_| address & (length - 1) == 0).ok_or(Unusual)?;
        let from_there = &mut window.bytes[(u64::from(address) - window.start) as usize..];
        Ok((from_there.get_mut(..length as usize).ok_or(Unusual)?, big_endian))
    }
}

impl Effects for Plain<'_> {
    type Interruption = Unusual;

    #[inline]
    fn slots(&mut self) -> &mut [u64] {
        &mut self.hart.slots
    }

    fn load(&mut self, access: Access, address: u32) -> Result<u32, Unusual> {
        let (bytes, big_endian) = self.bytes(access, address)?;
        let join = |value, &byte: &u8| value << 8 | u32::from(byte);
        Ok(if big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rfold(0, join) })
    }

    fn store(&mut self, access: Access, address: u32, value: u32) -> Result<(), Unusual> {
        let (bytes, big_endian) = self.bytes(access, address)?;
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
        if big_endian {
            bytes.reverse();
        }
        Ok(())
    }

    #[inline]
    fn jump(&mut self, target: u32) {
        self.target = Some(target);
    }

    #[inline]
    fn set_context(&mut self, mask: u64, value: u64) {
        self.context = self.context & !mask | value;
    }

    fn raise(&mut self, _: TrapId, _: Vec<u64>) -> Unusual {
        Unusual
    }

    fn stop(&mut self, _: &Message, _: Vec<u64>) -> Unusual {
        Unusual
    }

    fn endless(&mut self) -> Unusual {
        Unusual
    }

    fn host(&mut self, _: u8) -> Result<bool, Unusual> {
        Err(Unusual)
    }

    fn hold(&mut self, _: Hold, _: u64) {
        unreachable!("a plain instruction has no hold")
    }

    fn counter(&mut self, _: Counter) -> u64 {
        unreachable!("a plain instruction reads no counter")
    }

    fn alarm(&mut self, _: u64) {
        unreachable!("a plain instruction sets no alarm")
    }
}
