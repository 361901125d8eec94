//! What interpreting has shown about each instruction: where its accesses and jumps go.
//!
//! All of it is advice. Compiled code checks what it assumes.

use std::ops::Range;

use coresweep_sim::{Sim, SiteId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::shape::Shape;

const MOST_WINDOWS: usize = 4;
const MOST_TARGETS: usize = 24;

#[derive(Default)]
pub struct Profile {
    /// Not a table, which would take as long to clear as the whole program is, at each epoch.
    sites: FxHashMap<SiteId, Habits>,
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
}

#[derive(Clone, Default)]
pub struct AccessHabits {
    /// The stretches of plain RAM that it has gone to, each with one such address.
    pub windows: SmallVec<[(Range<u64>, u32); 1]>,
    pub is_misaligned: bool,
}

impl Profile {
    pub fn get(&self, site: SiteId) -> Option<&Habits> {
        self.sites.get(&site)
    }

    /// Takes note of the instruction that has just run. Says whether a block may begin after it.
    pub fn observe(&mut self, sim: &mut Sim, site: SiteId) -> bool {
        let habits = self.sites.entry(site).or_insert_with(|| {
            let shape = Shape::of(&sim.code[site].flat, sim.isa().layout());
            let accesses = SmallVec::from_elem(AccessHabits::default(), shape.accesses);
            Habits { shape, accesses, targets: SmallVec::new(), is_loner: false, last_lesson: 0 }
        });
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
        for (index, seen) in habits.accesses.iter_mut().enumerate() {
            let Some(&transfer) = sim.record().transfers.get(index) else { break };
            let (access, address) = (transfer.access, transfer.address);
            let is_misaligned =
                address & (access.width / 8 - 1) != 0 && !sim.around.traps_misaligned;
            let mut is_news = is_misaligned && !seen.is_misaligned;
            seen.is_misaligned |= is_misaligned;
            if !seen.windows.iter().any(|(window, _)| window.contains(&address.into())) {
                match sim.hart.memory_mut(access.space).window(address.into(), access.is_store) {
                    Some(window) if seen.windows.len() < MOST_WINDOWS => {
                        seen.windows.push((
                            window.start..window.start + window.bytes.len() as u64,
                            address,
                        ));
                        is_news = true;
                    }
                    _ => ends_block = true,
                }
            }
            if is_news {
                self.lessons += 1;
                habits.last_lesson = self.lessons;
            }
        }
        ends_block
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
        sites.iter().filter_map(|&site| self.get(site)).any(|habits| habits.last_lesson > lesson)
    }
}
