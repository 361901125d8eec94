//! `coresweep area`: what a machine costs in gates.

use std::process::ExitCode;

use clap::Args;
use coresweep_hw::{AreaReport, Group};
use coresweep_report::number;
use coresweep_source::{Files, Result};
use serde::Serialize;

use crate::machine::MachineArguments;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// Extensions to add, as with `--ext`
    #[arg(value_name = "EXTENSION")]
    added: Vec<String>,
    /// Print one object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: MachineArguments,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: &'a AreaReport,
    luts: Option<u64>,
}

impl Arguments {
    pub fn execute(mut self, files: &Files) -> Result<ExitCode> {
        self.machine.extensions.append(&mut self.added);
        let machine = self.machine.build(files)?;
        let report = coresweep_hw::estimate(&machine)?;
        let luts = coresweep_hw::luts(&machine)?;
        if self.json {
            terminal::print_json(&Json { report: &report, luts })?;
        } else {
            terminal::print(table(&machine.core.name, &report))?;
            terminal::print(format!("\n{}", other_figures(&report, luts)))?;
            if report.needs_changed_core {
                terminal::print(
                    "\nThe core's port cannot carry this, so these figures are for a changed core. `--interface` says why.\n",
                )?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn table(core: &str, report: &AreaReport) -> String {
    let row = |name: String, kge: f64, trust: String| vec![name, number(kge, 2), trust];
    let mut rows = vec![vec![String::new(), "kGE".into()]];
    for (group, heading, kge) in [
        (Group::Core, core, report.core_kge),
        (Group::Extension, "extensions", report.extension_kge),
        (Group::Interface, "interface", report.interface_kge),
    ] {
        let items: Vec<_> = report.items.iter().filter(|item| item.group == group).collect();
        if let Some(trust) = items.iter().map(|item| item.trust).min() {
            rows.push(row(heading.into(), kge, trust.to_string()));
        }
        if group != Group::Core || items.len() > 1 {
            rows.extend(
                items.iter().map(|it| row(format!("  {}", it.name), it.kge, String::new())),
            );
        }
    }
    rows.push(row("total".into(), report.total_kge, report.trust.to_string()));
    terminal::columns(rows, &[1])
}

fn other_figures(report: &AreaReport, luts: Option<u64>) -> String {
    let mut rows = Vec::new();
    if report.extension_kge > 0.0 {
        let luts = luts.map_or("too many LUTs to count".into(), |luts| format!("{luts} LUTs"));
        rows.push((
            "On an FPGA",
            format!("{luts} and {} flip-flops in the extensions", report.flip_flops),
        ));
        let (alone, attached) = (report.delay_ps, report.path_ps);
        rows.push((
            "Longest path",
            format!("{alone} ps in an extension, {attached} ps from operand to write-back"),
        ));
    }
    let clock = &report.clock;
    rows.push(("Clock period", format!("{} ps: {}", clock.period_ps, clock.remark())));
    terminal::columns(rows.into_iter().map(|(name, text)| vec![name.into(), text]), &[])
}
