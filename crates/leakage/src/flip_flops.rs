//! Counts what switches in the core's registers and the units' flip-flops.
//!
//! An instruction is compared only in the slots that its operations can write.

use coresweep_hw::Latches;
use coresweep_ir::{Latch, Op, Probing, Stmt, Value};
use coresweep_sim::{Decoded, Probe, Sim, Transfer};

use crate::Model;

/// Has the simulator keep each tick, with the netlist's flip-flops.
pub struct Netlist {
    pub latches: Latches,
    pub has_randomness: bool,
}

impl Probing for Netlist {
    fn held(&self, tick: &Stmt) -> &[(Value, u32)] {
        self.latches.at(tick)
    }

    fn has_randomness(&self) -> bool {
        self.has_randomness
    }
}

/// What every flip-flop held when it was last looked at.
#[derive(Clone)]
pub struct Contents {
    state: Vec<u64>,
    latches: Vec<u64>,
}

pub struct FlipFlops {
    model: Model,
    pub contents: Contents,
    /// The slots that are hardware, in order. The rest are the simulator's bookkeeping.
    watched: Vec<u32>,
    /// By site, for one epoch of the code.
    written: Vec<Option<Box<[u32]>>>,
    epoch: u64,

    /// What the current instruction has switched at each of its ticks.
    pub edges: Vec<i32>,
    pub nested_transfers: Vec<Transfer>,
    ran_handler: bool,
}

impl Model {
    /// For the Hamming weight this is the change, which is summed up later.
    #[inline]
    fn update(self, old: &mut u64, new: u64) -> i32 {
        let old = std::mem::replace(old, new);
        match self {
            Model::Distance => (old ^ new).count_ones() as i32,
            Model::Weight => new.count_ones() as i32 - old.count_ones() as i32,
        }
    }
}

impl FlipFlops {
    pub fn new(model: Model, sim: &Sim, netlist: &Netlist) -> FlipFlops {
        let isa = sim.isa();
        let is_hardware = |id| isa.modules().iter().all(|module| module.busy_until != Some(id));
        let states = isa.layout().states().filter(|&(id, _)| is_hardware(id));
        let slots = states.flat_map(|(_, it)| it.slot(0, 0).0..it.slot(0, it.width.div_ceil(64)).0);
        FlipFlops {
            model,
            contents: Contents {
                state: sim.hart.state_slots().to_vec(),
                latches: vec![0; netlist.latches.limb_count()],
            },
            watched: slots.filter(|&slot| !isa.log_slots().contains(&(slot as usize))).collect(),
            written: Vec::new(),
            epoch: sim.code.epoch(),
            edges: Vec::new(),
            nested_transfers: Vec::new(),
            ran_handler: false,
        }
    }

    /// Call this whenever sites may have been given new numbers.
    pub fn follow(&mut self, sim: &Sim) {
        if std::mem::replace(&mut self.epoch, sim.code.epoch()) != self.epoch {
            self.written.clear();
        }
    }

    #[inline]
    pub fn begin_instruction(&mut self) {
        self.edges.clear();
        self.nested_transfers.clear();
        self.ran_handler = false;
    }

    /// What the current instruction has switched in the state since its last edge.
    #[inline]
    pub fn settle(&mut self, decoded: &Decoded, slots: &[u64]) -> i32 {
        let written = match self.written.get(decoded.site.index()) {
            _ if self.ran_handler => &self.watched[..],
            Some(Some(written)) => written,
            _ => return self.settle_new(decoded, slots),
        };
        let mut sum = 0;
        for &slot in written {
            let (old, new) = (&mut self.contents.state[slot as usize], slots[slot as usize]);
            if *old != new {
                sum += self.model.update(old, new);
            }
        }
        sum
    }

    #[cold]
    fn settle_new(&mut self, decoded: &Decoded, slots: &[u64]) -> i32 {
        let mut written = Vec::new();
        self.find_written(&decoded.flat.ops, &mut written);
        written.sort_unstable();
        written.dedup();
        written.retain(|slot| self.watched.binary_search(slot).is_ok());
        let site = decoded.site.index();
        self.written.resize(self.written.len().max(site + 1), None);
        self.written[site] = Some(written.into());
        self.settle(decoded, slots)
    }

    fn find_written(&self, ops: &[Op], written: &mut Vec<u32>) {
        for op in ops {
            match op {
                Op::Loop { test, body, .. } => {
                    self.find_written(test, written);
                    self.find_written(body, written);
                }
                Op::WriteIndexed { first, length, .. } => written.extend(first.0..first.0 + length),
                Op::Host { .. } => written.extend(&self.watched),
                _ => written.extend(op.destination().map(|slot| slot.0)),
            }
        }
    }

    /// The flip-flops that are set.
    pub fn weight(&self) -> i32 {
        let state = self.watched.iter().map(|&slot| &self.contents.state[slot as usize]);
        state.chain(&self.contents.latches).map(|limb| limb.count_ones() as i32).sum()
    }
}

impl Probe for FlipFlops {
    fn edge(&mut self, decoded: &Decoded, slots: &[u64], held: &[Latch]) {
        let mut sum = self.settle(decoded, slots);
        for &(latch, value) in held {
            sum += self.model.update(&mut self.contents.latches[latch as usize], value.read(slots));
        }
        self.edges.push(sum);
    }

    fn handler(&mut self) {
        self.ran_handler = true;
    }

    fn nested_transfer(&mut self, transfer: Transfer) {
        self.nested_transfers.push(transfer);
    }
}
