//! One extension, with each program rewritten for it and run.

use std::borrow::Cow;

use coresweep_hw::AreaReport;
use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_rewrite::{Rewritten, Site};
use coresweep_source::Result;
use coresweep_workload::Measurement;
use itertools::Itertools;
use serde::Serialize;

use crate::design::Design;
use crate::limits::Limits;
use crate::mine::Mine;
use crate::text::flow::{FlowNode, data_flow};
use crate::workbench::Workbench;

/// How many of an instruction's places are named.
const MOST_ORIGINS: usize = 3;

pub struct Point {
    /// The text of its `.isa` file.
    pub description: String,
    pub machine: Machine,
    pub area: AreaReport,
    pub added_kge: f64,
    pub instructions: Vec<Instruction>,
    /// For each program.
    pub runs: Vec<(Program, Measurement)>,
    /// In time, as a weighted geometric mean. None if a rewritten program failed.
    pub speedup: Option<f64>,
    pub limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Instruction {
    pub mnemonic: String,
    pub sites: usize,
    pub executions: u64,
    /// Its estimated part of the gain.
    pub share: f64,
    /// The functions and lines that gain most.
    pub origins: Vec<String>,
    pub data_flow: Vec<FlowNode>,
}

impl Point {
    pub(crate) fn measure(bench: &Workbench, mut set: Vec<Design>) -> Result<Point> {
        let mines = bench.mines;
        let (description, machine, rewritten) = loop {
            let description = match bench.describe(&set) {
                Ok(description) => description,
                Err(crowded_out) => {
                    set.remove(crowded_out);
                    continue;
                }
            };
            let machine = bench.build(&description.bare())?;
            let rewritten: Vec<Rewritten> =
                (0..mines.len()).map(|it| rewrite(bench, it, &set, &machine)).try_collect()?;
            let is_used =
                |number: usize| rewritten.iter().any(|it| !it.uses[number].sites.is_empty());
            if (0..set.len()).all(is_used) {
                break (description, machine, rewritten);
            }
            set = set.into_iter().enumerate().filter(|it| is_used(it.0)).map(|it| it.1).collect();
        };
        bench.room.interface.map_or(Ok(()), |it| coresweep_hw::require_carried(&machine, it))?;
        let area = coresweep_hw::estimate(&machine)?;
        let run = |(mine, it): (&Mine, &Rewritten)| {
            Ok((it.program.clone(), mine.subject.measure(&it.program, &machine)?))
        };
        let runs: Vec<(Program, Measurement)> =
            mines.iter().zip(&rewritten).map(run).collect::<Result<_>>()?;
        let logarithm = |(mine, (_, run)): (&Mine, &(Program, Measurement))| {
            let ratio = mine.subject.original.region.cycles as f64 / run.region.cycles as f64;
            run.status
                .is_ok()
                .then(|| mine.weight * (ratio * bench.period_ps() / area.clock.period_ps).ln())
        };
        let speedup = mines.iter().zip(&runs).map(logarithm).sum::<Option<f64>>().map(f64::exp);
        let instructions = instructions(mines, &set, &description.mnemonics, &rewritten);
        let added_kge = bench.added_kge(&area);
        let programs = mines.iter().map(|it| it.subject.workload.name.as_str()).join(", ");
        let outcome = speedup
            .map_or(String::new(), |it| format!(": {it:.2} times as fast for {added_kge:.2} kGE"));
        let base = [&bench.base.core.name]
            .into_iter()
            .chain(bench.base.extensions().map(|it| &it.name))
            .join(" + ");
        let summary = format!("Discovered for {programs} on {}{outcome}.", base);
        let comment = |it: &Instruction| {
            format!("About {:.0}% of the gain. From {}.", 100.0 * it.share, it.origins.join(", "))
        };
        let description =
            description.whole(&summary, &instructions.iter().map(comment).collect_vec());
        let limits = Limits::new(bench, &machine, &set, &rewritten, &runs);
        Ok(Point { description, machine, area, added_kge, instructions, runs, speedup, limits })
    }
}

fn rewrite(
    bench: &Workbench,
    program: usize,
    set: &[Design],
    machine: &Machine,
) -> Result<Rewritten> {
    let mine = &bench.mines[program];
    let machine = match mine.subject.code.program.big_endian == machine.isa.code_space().big_endian
    {
        true => machine,
        false => {
            return Err(coresweep_source::Error::new(
                "the programs differ in their byte order",
                "give those of one core",
            ));
        }
    };
    let mut rewritten = mine.subject.rewrite(machine, &|region| Cow::Borrowed(&mine.cuts[region]));
    rewritten.uses.drain(..rewritten.uses.len() - set.len());
    Ok(rewritten)
}

fn instructions(
    mines: &[Mine],
    set: &[Design],
    mnemonics: &[String],
    rewritten: &[Rewritten],
) -> Vec<Instruction> {
    let sites = |number: usize| {
        let each = mines.iter().zip(rewritten);
        each.flat_map(move |(mine, it)| {
            it.uses[number]
                .sites
                .iter()
                .map(move |site| (mine, *site, site.gain * mine.weight / mine.total))
        })
    };
    let total: f64 = (0..mnemonics.len()).flat_map(sites).map(|it| it.2).sum();
    let instruction = |(number, mnemonic): (usize, &String)| {
        let by_gain = sites(number).sorted_by(|a, b| b.2.total_cmp(&a.2)).take(4 * MOST_ORIGINS);
        let mut origins = by_gain
            .map(|(mine, site, _)| origin(mine, site, mines.len() > 1))
            .unique()
            .collect_vec();
        if origins.len() > MOST_ORIGINS {
            origins.splice(MOST_ORIGINS.., ["and more".into()]);
        }
        Instruction {
            mnemonic: mnemonic.clone(),
            sites: sites(number).count(),
            executions: sites(number).map(|it| it.1.executions).sum(),
            share: sites(number).map(|it| it.2).sum::<f64>() / total.max(f64::MIN_POSITIVE),
            origins,
            data_flow: data_flow(&set[number].candidate),
        }
    };
    mnemonics.iter().enumerate().map(instruction).collect()
}

fn origin(mine: &Mine, site: Site, names_program: bool) -> String {
    let program = &mine.subject.code.program;
    let line = program.source_lines(&[site.address]).and_then(|mut it| it.remove(0));
    let line = line.map_or(String::new(), |it| {
        format!(" ({}:{})", it.file.rsplit(['/', '\\']).next().unwrap_or_default(), it.line)
    });
    let place = program
        .function_at(site.address)
        .map_or(format!("{:#x}", site.address), |it| format!("`{}`", it.readable()));
    format!(
        "{place}{line}{}",
        if names_program { format!(" in {}", mine.subject.workload.name) } else { String::new() }
    )
}
