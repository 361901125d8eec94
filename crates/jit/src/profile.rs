//! What interpreting has shown about each instruction: where its accesses and jumps go.
//!
//! All of it is advice. Compiled code checks what it assumes.

use std::mem;
use std::ops::Range;

use coresweep_ir::Access;
use coresweep_sim::{Sim, SiteId, Transfer};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::shape::Shape;

const MOST_WINDOWS: usize = 4;
const MOST_TARGETS: usize = 24;

#[derive(Default)]
pub struct Profile {
    /// Not a table, which would take as long to clear as the whole program is, at each epoch.
    /// They lie in the order in which they first ran, which is kind to the host's caches.
    sites: IndexMap<SiteId, Habits, FxBuildHasher>,
    /// How many times something was learnt that code compiled before would lack.
    pub lessons: u64,
}

pub struct Habits {
    pub shape: Shape,
    pub accesses: SmallVec<[AccessHabits; 1]>,
    /// Where it has jumped, and how often.
    pub targets: SmallVec<[(u32, u32); 1]>,
    /// Its accesses must not share a check with others.
    pub is_loner: bool,
    /// The number of the last lesson about it.
    pub last_lesson: u64,
    stand_in: Option<SiteId>,
}

#[derive(Clone, Default)]
pub struct AccessHabits {
    /// The stretches of plain RAM that it has gone to, each with one such address.
    pub windows: SmallVec<[(Range<u64>, u32); 1]>,
    pub is_misaligned: bool,
}

impl Habits {
    fn new(sim: &Sim, site: SiteId) -> Habits {
        let shape =
            Shape::of(&sim.code[site].flat, sim.isa().layout(), sim.code[site].site != site);
        Habits {
            accesses: SmallVec::from_elem(AccessHabits::default(), shape.accesses),
            shape,
            targets: SmallVec::new(),
            is_loner: false,
            last_lesson: 0,
            stand_in: None,
        }
    }

    fn is_fit(&self) -> bool {
        self.shape.is_compilable && self.accesses.iter().all(|access| !access.windows.is_empty())
    }
}

impl AccessHabits {
    /// Says whether there was anything to learn. None if compiled code cannot go there.
    fn learn(&mut self, sim: &Sim, Transfer { access, address, .. }: Transfer) -> Option<bool> {
        if !self.windows.iter().any(|(window, _)| window.contains(&address.into())) {
            let memory = sim.hart.memory(access.space);
            let window = memory.plain_around(address.into(), access.is_store);
            self.windows.push((window.filter(|_| self.windows.len() < MOST_WINDOWS)?, address));
            self.is_misaligned |= is_misaligned(sim, access, address);
            return Some(true);
        }
        Some(is_misaligned(sim, access, address) && !mem::replace(&mut self.is_misaligned, true))
    }
}

fn is_misaligned(sim: &Sim, access: Access, address: u32) -> bool {
    address & (access.width / 8 - 1) != 0 && !sim.around.traps_misaligned
}

impl Profile {
    /// What can be compiled for an instruction: itself, or else its stand-in.
    pub fn fit_for(&self, site: SiteId) -> Option<(SiteId, &Habits)> {
        let habits = self.sites.get(&site)?;
        if habits.is_fit() { Some((site, habits)) } else { self.fit_for(habits.stand_in?) }
    }

    /// Takes note of the instruction that has just run. Says whether a block may begin after it.
    pub fn observe(&mut self, sim: &Sim, site: SiteId) -> bool {
        let habits = self.sites.entry(site).or_insert_with(|| Habits::new(sim, site));
        let outcome = sim.record().outcome;
        let is_apart = !habits.shape.is_compilable || sim.is_breakpoint(sim.code[site].pc);
        if outcome.trapped || is_apart {
            return true;
        }
        if outcome.jumped {
            let has_room = habits.targets.len() < MOST_TARGETS;
            match habits.targets.iter_mut().find(|(target, _)| *target == sim.pc()) {
                Some((_, count)) => *count = count.saturating_add(1),
                None if has_room => habits.targets.push((sim.pc(), 1)),
                None => {}
            }
        }

        let mut ends_block = habits.shape.steers || habits.shape.hold_varies;
        for (seen, &transfer) in habits.accesses.iter_mut().zip(&sim.record().transfers) {
            let is_news = seen.learn(sim, transfer);
            ends_block |= is_news.is_none();
            if is_news == Some(true) {
                self.lessons += 1;
                habits.last_lesson = self.lessons;
            }
        }
        ends_block
    }

    /// Gives the instruction that the hart is at a stand-in, if it needs one and has none yet.
    pub fn try_stand_in(&mut self, sim: &mut Sim) -> Option<()> {
        let original = sim.code.find(sim.pc(), sim.hart.position.context)?;
        let habits = self.sites.get_mut(&original)?;
        if habits.is_fit() || habits.shape.accesses == 0 || habits.stand_in.is_some() {
            return None;
        }
        let (site, transfers) = sim.stand_in(original)?;
        let mut new = Habits { targets: habits.targets.clone(), ..Habits::new(sim, site) };
        for (seen, transfer) in new.accesses.iter_mut().zip(transfers) {
            seen.learn(sim, transfer);
        }
        // A failed check is put down to the original, which cannot separate these.
        new.is_loner = true;
        habits.stand_in = Some(site);
        self.sites.insert(site, new);
        Some(())
    }

    /// Has the accesses of some instructions checked one by one from now on.
    pub fn separate(&mut self, sites: &[SiteId]) {
        for site in sites {
            if let Some(habits) = self.sites.get_mut(site)
                && !habits.is_loner
            {
                self.lessons += 1;
                (habits.is_loner, habits.last_lesson) = (true, self.lessons);
            }
        }
    }

    pub fn has_learnt_since(&self, lesson: u64, sites: &[SiteId]) -> bool {
        sites
            .iter()
            .filter_map(|site| self.sites.get(site))
            .any(|habits| habits.last_lesson > lesson)
    }
}
