//! The commands, one to a file.

mod apply;
mod area;
mod asm;
mod build;
mod check;
mod compare;
mod completions;
mod constant_time;
mod cosim;
mod disasm;
mod discover;
mod emit;
mod leakage;
mod list;
mod merge;
mod new;
mod profile;
mod reproduce;
mod run;
mod schema;
mod sweep;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use coresweep_source::{Files, Result};

#[derive(Parser)]
#[command(name = "coresweep", version, about)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find the instructions to add for some programs, and rewrite them to use those
    Discover(discover::Arguments),
    /// Rewrite a program to use an extension, without its source
    Apply(apply::Arguments),
    /// Run a program, and count its cycles
    Run(run::Arguments),
    /// Show where a program's cycles go: by function, source line and instruction
    Profile(profile::Arguments),
    /// Compare a core's timing with a trace from its RTL
    Compare(compare::Arguments),
    /// Run a program on the core's RTL with the emitted unit, and compare results and cycles
    Cosim(cosim::Arguments),
    /// Write out the ELF file that a variant builds for a machine, as `run` would run it
    Build(build::Arguments),
    /// Assemble a source file into a program
    Asm(asm::Arguments),
    /// Show a program's code as assembly
    Disasm(disasm::Arguments),
    /// Write what follows from the added extensions to standard output
    Emit(emit::Arguments),
    /// Check descriptions, cores, workloads and studies, and run their tests
    Check(check::Arguments),
    /// Estimate the area of a core with its extensions, item by item
    Area(area::Arguments),
    /// Run a study, and give its Pareto front of time, code size and area
    Sweep(sweep::Arguments),
    /// Join the shards of a sweep
    Merge(merge::Arguments),
    /// Set our figures beside those of a paper
    Reproduce(reproduce::Arguments),
    /// Test whether simulated power, time or addresses give away a workload's secret
    Leakage(leakage::Arguments),
    /// Follow a workload's secret to every branch, address and duration that it decides
    ConstantTime(constant_time::Arguments),
    /// Write a small working extension, core, workload or study to edit
    New(new::Arguments),
    /// List the shipped cores, boards, devices, extensions, workloads, studies or papers, or the figures of a result
    List(list::Arguments),
    /// Print the JSON schema of core, board, workload, study or paper files, for an editor
    Schema(schema::Arguments),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Arguments),
}

impl Command {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        match self {
            Command::Discover(arguments) => arguments.execute(files),
            Command::Apply(arguments) => arguments.execute(files),
            Command::Run(arguments) => arguments.execute(files),
            Command::Profile(arguments) => arguments.execute(files),
            Command::Compare(arguments) => arguments.execute(files),
            Command::Cosim(arguments) => arguments.execute(files),
            Command::Build(arguments) => arguments.execute(files),
            Command::Asm(arguments) => arguments.execute(files),
            Command::Disasm(arguments) => arguments.execute(files),
            Command::Emit(arguments) => arguments.execute(files),
            Command::Check(arguments) => arguments.execute(files),
            Command::Area(arguments) => arguments.execute(files),
            Command::Sweep(arguments) => arguments.execute(files),
            Command::Merge(arguments) => arguments.execute(),
            Command::Reproduce(arguments) => arguments.execute(files),
            Command::Leakage(arguments) => arguments.execute(files),
            Command::ConstantTime(arguments) => arguments.execute(files),
            Command::New(arguments) => arguments.execute(files),
            Command::List(arguments) => arguments.execute(files),
            Command::Schema(arguments) => arguments.execute(),
            Command::Completions(arguments) => arguments.execute(),
        }
    }
}
