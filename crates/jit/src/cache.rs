//! The code that has been compiled for one epoch of a machine, and what is known about it.

use coresweep_sim::{Position, Sim};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiler::{Compiler, Failure};
use crate::links::Entry;
use crate::plan::{self, Bounds, Effort};
use crate::profile::Profile;

/// Past this much compiled code, everything is dropped and what is still hot comes back.
const MOST_COMPILED: u64 = 500_000;
const MOST_HEADS: usize = 1 << 20;

#[derive(Default)]
pub struct Cache {
    pub epoch: u64,
    pub profile: Profile,
    /// The positions at which a block may begin.
    pub heads: FxHashMap<Position, Head>,
    pub compiler: Option<Compiler>,
    pub regions: Vec<Region>,
    thorough: FxHashSet<Position>,
    /// The size of all regions so far.
    pub compiled: u64,
}

#[derive(Default)]
pub struct Head {
    pub visits: u32,
    /// It is not compiled before it has had this many visits.
    pub retry_at: u32,
    /// With the number of its region.
    pub entry: Option<(Entry, usize)>,
}

pub struct Region {
    pub effort: Effort,
    pub size: u64,
    pub starts: Vec<Position>,
    /// What the profile had learnt when it was compiled.
    pub lessons: u64,
    /// How often it was found running.
    pub samples: u32,
}

impl Cache {
    pub fn new(epoch: u64) -> Cache {
        Cache { epoch, ..Cache::default() }
    }

    #[inline]
    pub fn is_stale(&self, sim: &Sim) -> bool {
        self.epoch != sim.code.epoch()
            || self.compiler.as_ref().is_some_and(|it| it.has_lost_the_slots(sim))
    }

    pub fn is_full(&self) -> bool {
        self.compiled > MOST_COMPILED || self.heads.len() > MOST_HEADS
    }

    pub fn entry(&self, position: Position) -> Option<(Entry, usize)> {
        self.heads.get(&position)?.entry
    }

    pub fn plan(
        &self,
        sim: &mut Sim,
        root: Position,
        effort: Effort,
        least_count: u64,
    ) -> Option<plan::Region> {
        let is_compiled = &|position| self.entry(position).is_some();
        plan::region(
            sim,
            &self.profile,
            root,
            Bounds { effort, least_count, is_compiled, thorough: &self.thorough },
        )
    }

    #[cold]
    pub fn compile(
        &mut self,
        sim: &mut Sim,
        plan: &plan::Region,
        verify: bool,
    ) -> Result<(), Failure> {
        let compiler = match &mut self.compiler {
            Some(compiler) => compiler,
            None => self.compiler.insert(Compiler::new(sim, verify)?),
        };
        let region = self.regions.len();
        let entries = plan.entries.iter().map(|&number| &plan.blocks[number]);
        let code = compiler.compile(sim, plan, region)?;
        for (number, block) in (0..).zip(entries.clone()) {
            let entry = Entry { code, number, lead: block.lead };
            self.heads.entry(block.start).or_default().entry = Some((entry, region));
            compiler.output.links.insert(block.start, entry);
        }
        if plan.effort == Effort::Thorough {
            let instructions = plan.blocks.iter().flat_map(|block| &block.instructions);
            self.thorough.extend(instructions.map(|instruction| instruction.position));
        }
        self.compiled += plan.size;
        self.regions.push(Region {
            effort: plan.effort,
            size: plan.size,
            starts: entries.map(|block| block.start).collect(),
            lessons: self.profile.lessons,
            samples: 0,
        });
        Ok(())
    }

    /// Makes a region unreachable, so that its blocks are compiled again with what is known now.
    #[cold]
    pub fn retire(&mut self, region: usize) {
        for start in std::mem::take(&mut self.regions[region].starts) {
            if self.entry(start).is_some_and(|(_, owner)| owner == region) {
                self.heads.remove(&start);
                self.compiler.iter_mut().for_each(|it| it.output.links.remove(start));
            }
        }
    }
}
