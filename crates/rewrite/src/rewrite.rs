//! Puts a machine's added instructions into a program: match, cover, prove, order and lay out.

use std::borrow::Cow;
use std::collections::BTreeMap;

use coresweep_machine::Machine;
use coresweep_spec::InstructionId;
use itertools::Itertools;
use rayon::prelude::*;

use crate::arrange::{Arrangement, arrange, inner_gains};
use crate::code::Code;
use crate::cover::{Cover, Offer};
use crate::cut::Cut;
use crate::layout::{Edit, Piece, lay_out};
use crate::lift::Word;
use crate::matcher::{Matcher, branch_of};
use crate::outcome::{Miss, Rewritten, Site, Use};
use crate::proof::Verdict;
use crate::region::{CYCLE, Region, Regions, Role};
use crate::schedule::Entry;

/// The cuts to try in each region.
pub type Cuts<'a> = dyn Fn(usize) -> Cow<'a, [Cut]> + Sync + 'a;

struct Rewriter<'a> {
    code: &'a Code,
    regions: &'a Regions,
    matcher: Matcher<'a>,
}

/// For a region and all within it.
#[derive(Default)]
struct Plan {
    edits: Vec<(Edit, Vec<(InstructionId, Site)>)>,
    misses: Vec<(InstructionId, Miss, u32)>,
    gain: i64,
}

pub fn rewrite(code: &Code, regions: &Regions, machine: &Machine, cuts: &Cuts) -> Rewritten {
    let rewriter = Rewriter { code, regions, matcher: Matcher::new(machine, code.nops[0]) };
    let plans: Vec<Plan> =
        regions.outermost.par_iter().map(|&it| rewriter.plan(it, cuts)).collect();
    let (edits, misses): (Vec<_>, Vec<_>) =
        plans.into_iter().map(|it| (it.edits, it.misses)).unzip();
    let (edits, sites): (Vec<Edit>, Vec<_>) = edits.into_iter().flatten().unzip();
    let (program, is_made) = lay_out(code, &machine.isa, &edits);
    let mut misses = misses.concat();
    let mut placed = Vec::new();
    for (sites, is_made) in sites.into_iter().zip(is_made) {
        match is_made {
            true => placed.extend(sites),
            false => {
                misses.extend(sites.into_iter().map(|(id, it)| (id, Miss::NoRoom, it.address)))
            }
        }
    }
    let uses = rewriter.matcher.patterns.iter().map(|pattern| {
        let id = pattern.as_ref().map_or_else(|it| it.0, |it| it.id);
        let sites: Vec<Site> = placed.iter().filter(|it| it.0 == id).map(|it| it.1).collect();
        let mut by_reason: BTreeMap<Miss, Vec<u32>> = BTreeMap::new();
        for it in misses.iter().filter(|it| it.0 == id).unique_by(|it| it.2) {
            by_reason.entry(it.1).or_default().push(it.2);
        }
        let obstacle = pattern.as_ref().err().map(|it| it.1);
        Use { mnemonic: machine.isa[id].mnemonic().into(), obstacle, sites, misses: by_reason }
    });
    Rewritten { program, uses: uses.collect() }
}

impl Rewriter<'_> {
    fn plan(&self, index: usize, cuts: &Cuts) -> Plan {
        let (code, region) = (self.code, &self.regions.all[index]);
        let mut inner = BTreeMap::new();
        let gains = inner_gains(region, |it| inner.entry(it).or_insert(self.plan(it, cuts)).gain);
        let (own, mut plan) = (cuts(index), Plan::default());
        let (mut offers, mut words, mut misses) = (Vec::new(), Vec::new(), Vec::new());
        for cut in own.iter() {
            for found in
                self.matcher.matches(code, region, cut).into_iter().unique_by(|it| it.pattern.id)
            {
                let cost = cut.cost(region, found.pattern.cycles);
                match found.word {
                    Ok(word) => {
                        offers.push(Offer { cut, cost });
                        words.push(word);
                    }
                    Err(miss) if cut.worth > cost && cut.steps > 1 => {
                        misses.push((found.pattern.id, miss, cut))
                    }
                    Err(_) => {}
                }
            }
        }
        let Arrangement { cover: chosen, schedule, kept, refused } =
            arrange(code, region, &offers, &gains, |offer, now| {
                let (cut, word) = (offers[offer].cut, &mut words[offer]);
                let same = self
                    .matcher
                    .matches(code, now, cut)
                    .into_iter()
                    .filter(|it| it.pattern.id == word.id);
                let mut miss = Miss::Registers;
                for found in same.filter_map(|it| it.word.ok()) {
                    miss = match self.matcher.prove(found, code, now, cut) {
                        Verdict::Equal => {
                            *word = found;
                            return Ok(());
                        }
                        Verdict::Different => Miss::Different,
                        Verdict::TooHard => Miss::Unproved,
                    };
                }
                Err(miss)
            });
        misses.extend(refused.into_iter().map(|(it, miss)| (words[it].id, miss, offers[it].cut)));
        let (offers, words): (Vec<Offer>, Vec<Word>) =
            kept.into_iter().map(|it| (offers[it], words[it])).unzip();
        let stays = |step: usize| chosen.taken.is_empty() || chosen.stays[step];
        let idle = offers
            .iter()
            .zip(&words)
            .filter(|it| it.0.cut.steps > 1 && it.0.cut.worth <= it.0.cost);
        misses.extend(idle.map(|(offer, word)| (word.id, Miss::NoGain, offer.cut)));
        // With an operand that is zero or comes twice, an instruction nearly matches almost anything.
        let uses_all = |id, cut: &Cut| {
            self.matcher
                .patterns
                .iter()
                .flatten()
                .any(|it| it.id == id && it.inputs == cut.inputs.len())
        };
        misses.retain(|&(id, _, cut)| {
            uses_all(id, cut) && region.values[cut.root].step.is_some_and(stays)
        });
        plan.misses = misses
            .into_iter()
            .map(|(id, miss, cut)| (id, miss, region.address_of(code, cut.root)))
            .collect();
        for (_, step) in region.steps.iter().enumerate().filter(|it| stays(it.0)) {
            if let Role::Compound { inner: regions, .. } = &step.role {
                for inner in regions.iter().filter_map(|it| inner.remove(it)) {
                    plan.edits.extend(inner.edits);
                    plan.misses.extend(inner.misses);
                }
            }
        }
        plan.gain = gains.iter().sum();
        if !chosen.taken.is_empty() {
            plan.gain += chosen.gain;
            let worth = |it: usize| (offers[it].cut.worth - offers[it].cost).max(1) as f64;
            let scale = (chosen.gain / CYCLE) as f64
                / chosen.taken.iter().map(|&it| worth(it)).sum::<f64>();
            let sites = chosen.taken.iter().map(|&it| {
                let cut = offers[it].cut;
                let executions =
                    region.entries.filter(|_| cut.function.repeats).unwrap_or(region.executions);
                (
                    words[it].id,
                    Site {
                        address: region.address_of(code, cut.root),
                        executions,
                        rounds: region.executions,
                        gain: worth(it) * scale,
                    },
                )
            });
            plan.edits.push((
                self.edit(region, &chosen, &schedule.entries, &offers, &words),
                sites.collect(),
            ));
        }
        plan
    }

    fn edit(
        &self,
        region: &Region,
        cover: &Cover,
        entries: &[Entry],
        offers: &[Offer],
        words: &[Word],
    ) -> Edit {
        let mut edit = Edit::default();
        for (step, &stays) in region.steps.iter().zip(&cover.stays) {
            match step.role {
                Role::Compound { .. } if stays => {}
                Role::Compound { .. } => edit.dissolved.extend(step.instructions()),
                Role::Branch(index)
                    if !stays && region.last_condition() != Some(step.values.end - 1) =>
                {
                    let is_taken_over = cover.makers[step.values.end - 1]
                        .is_some_and(|it| cover.taken.contains(&it));
                    if is_taken_over { &mut edit.removed } else { &mut edit.dissolved }.push(index);
                }
                _ => edit.removed.extend(step.instructions()),
            }
        }
        let mut anchor = region.start;
        for &entry in entries {
            let piece = match entry {
                Entry::Nop => Piece::Nop,
                Entry::Offer(it) => {
                    let target = branch_of(self.code, region, offers[it].cut).map(|it| it.1);
                    Piece::New { word: words[it], target }
                }
                Entry::Step(it) => match region.steps[it].role {
                    Role::Plain(index) | Role::Branch(index) => Piece::Old(index),
                    Role::Compound { exit, .. } => {
                        anchor = exit;
                        continue;
                    }
                },
            };
            edit.inserted.push((anchor, piece));
        }
        edit
    }
}
