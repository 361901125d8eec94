//! Code as regions: runs of steps with one way in, and the values that pass between those steps.

mod builder;
mod compound;

use std::ops::Range;
use std::sync::Arc;

use builder::Builder;

use crate::code::{Code, Pace};
use crate::function::Access;
use crate::lift::{CONDITION, Effect, Location};
use crate::term::{Known, Term};

/// Costs are in these parts of a cycle, so that code which never ran can still be compared.
pub const CYCLE: i64 = 16;

pub type ValueId = usize;

#[derive(Clone)]
pub struct Region {
    /// Its first instruction.
    pub start: usize,
    pub steps: Vec<Step>,
    /// In order of definition.
    pub values: Vec<Value>,
    pub executions: u64,
    pub(crate) pace: Pace,
    /// If it ends with a branch to its own start, how often that loop was entered.
    pub entries: Option<u64>,
}

#[derive(Clone)]
pub struct Step {
    pub role: Role,
    pub effect: Arc<Effect>,
    /// The values of its effect's inputs.
    pub sources: Vec<ValueId>,
    /// What it reads as it stands, which for a compound may be more.
    pub reads: Vec<ValueId>,
    /// Its accesses first.
    pub values: Range<ValueId>,
    pub cost: i64,
}

#[derive(Clone)]
pub enum Role {
    Plain(usize),
    /// It ends the region, or leads into the next compound.
    Branch(usize),
    /// `inner` are the regions of its members, for when it stays.
    Compound {
        members: Vec<usize>,
        exit: usize,
        inner: Vec<usize>,
    },
}

#[derive(Clone)]
pub struct Value {
    /// None if it comes from before the region.
    pub step: Option<usize>,
    pub place: Place,
    pub known: Known,
    pub inputs: Vec<ValueId>,
    pub users: Vec<ValueId>,
    /// It must be made, whether or not a step reads it.
    pub is_root: bool,
    /// Its part of its step's cost.
    pub share: i64,
    /// What of that remains however it is made: the time of an access, or of a taken branch.
    pub toll: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Register(Location, Option<Term>),
    Access(Access, Order),
}

/// How freely an access may be moved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    ReadOnly,
    /// A load from the stack stays on its side of each store.
    Stack,
    /// One from a global variable, which a device may fill, also on its side of each strict load.
    Global,
    /// A load that may reach a device is made once, and in its turn.
    Strict,
    Store,
}

impl Value {
    pub fn location(&self) -> Option<Location> {
        if let Place::Register(location, _) = self.place { Some(location) } else { None }
    }

    /// Whether an instruction can name it as an operand.
    pub fn is_operand(&self) -> bool {
        self.location().is_some_and(|it| it != CONDITION)
    }

    pub fn order(&self) -> Option<Order> {
        if let Place::Access(_, order) = self.place { Some(order) } else { None }
    }

    pub fn happens_once(&self) -> bool {
        self.order() >= Some(Order::Strict)
    }
}

impl Step {
    pub fn instructions(&self) -> &[usize] {
        match &self.role {
            Role::Plain(index) | Role::Branch(index) => std::slice::from_ref(index),
            Role::Compound { members, .. } => members,
        }
    }
}

impl Region {
    /// The outcome of the branch that ends it.
    pub fn last_condition(&self) -> Option<ValueId> {
        self.values.iter().rposition(|it| it.is_root && it.location() == Some(CONDITION))
    }

    /// The address of the instruction that makes a value.
    pub fn address_of(&self, code: &Code, value: ValueId) -> u32 {
        let index =
            self.values[value].step.map_or(self.start, |it| self.steps[it].instructions()[0]);
        code.instructions[index].address
    }
}

pub struct Regions {
    /// A compound's inner ones come before the one that holds it.
    pub all: Vec<Region>,
    pub outermost: Vec<usize>,
}

impl Regions {
    pub fn find(code: &Code) -> Regions {
        let mut regions = Regions { all: Vec::new(), outermost: Vec::new() };
        regions.outermost = regions.among(code, &Vec::from_iter(0..code.instructions.len()));
        regions
    }

    /// A region and all within it.
    pub fn tree(&self, region: usize) -> Vec<usize> {
        let inner = self.all[region].steps.iter().flat_map(|step| match &step.role {
            Role::Compound { inner, .. } => &inner[..],
            _ => &[],
        });
        inner.flat_map(|&it| self.tree(it)).chain([region]).collect()
    }

    /// `scope` is sorted.
    fn among(&mut self, code: &Code, scope: &[usize]) -> Vec<usize> {
        let mut is_used = vec![false; scope.len()];
        let mut found = Vec::new();
        for (position, &start) in scope.iter().enumerate() {
            if is_used[position] || code.is_slot(start) {
                continue;
            }
            let is_open = |index: usize| scope.binary_search(&index).is_ok_and(|it| !is_used[it]);
            let Some(region) = Builder::new(code, start).build(self, &is_open) else { continue };
            for index in region.steps.iter().flat_map(Step::instructions) {
                is_used[scope.binary_search(index).expect("it keeps to its scope")] = true;
            }
            found.push(self.all.len());
            self.all.push(region);
        }
        found
    }
}
