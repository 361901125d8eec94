//! What one run of one variant gave.

use std::sync::Arc;

use coresweep_machine::timing::Cause;
use coresweep_sim::{ProfileRow, Sample, Tally, Task, Work};
use coresweep_source::Error;
use coresweep_spec::OperationId;
use indexmap::IndexMap;

use crate::stopwatch::Visits;
use crate::{FunctionCycles, Spread};

#[derive(Clone, Debug)]
pub struct Measurement {
    pub status: Status,
    /// Whether the output was compared with a given value or with the baseline's.
    pub checked: bool,
    /// Its end was given as a time.
    pub is_timed: bool,
    /// `None` if the program did not exit.
    pub exit_code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What the program used that is not modelled.
    pub warnings: Vec<String>,
    /// A warning, if the program does in software what the machine has an FPU for.
    pub idle_fpu: Option<String>,
    /// Empty unless the run ended well, or if there were several.
    pub outputs: IndexMap<String, Vec<u8>>,
    /// The measured region, over all the times it was entered; the whole run if there is none.
    pub region: Tally,
    pub whole: Tally,
    /// The cycles of the added extensions' operations that began in the region, without staging.
    pub unit_cycles: u64,
    /// The bits that operations which began in the region drew with `random`.
    pub random_bits: u64,
    /// What throughput is counted over, if the workload has such bytes.
    pub processed_bytes: Option<u64>,
    /// The region, instruction by instruction, in order of address.
    pub profile: Vec<ProfileRow>,
    pub functions: FunctionCycles,
    /// The program's executable sections.
    pub code_bytes: u64,
    /// Its read-only data.
    pub table_bytes: u64,
    /// The functions that ran in the region.
    pub region_code_bytes: u64,
    /// The furthest that the stack grew in the region.
    pub stack_bytes: u64,
    /// The program's variables, and the most that it has held of a heap.
    pub variable_bytes: u64,
    pub activity: Arc<Activity>,
    /// Of the interrupts whose handlers began in the region.
    pub latency: Spread,
    /// The named ones, over the whole run.
    pub regions: IndexMap<String, Visits>,
    /// Empty unless several ran in the region.
    pub tasks: Vec<Task>,
    /// If the workload has several sets of inputs: the run of each, or the one that failed.
    pub cases: Vec<Case>,
}

/// The run on one set of inputs.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub cycles: u64,
    pub outputs: IndexMap<String, Vec<u8>>,
}

impl Measurement {
    /// What went wrong, and on which inputs.
    pub fn error(&self) -> Option<Error> {
        let error = self.status.error()?;
        let Some(Case { name, .. }) = self.cases.last() else { return Some(error) };
        Some(Error::new(format!("on the input `{name}`, {}", error.title()), error.help()))
    }

    /// The first of the slowest.
    pub fn worst_case(&self) -> Option<&Case> {
        self.cases.iter().rev().max_by_key(|case| case.cycles)
    }

    pub fn worst_cycles(&self) -> u64 {
        self.worst_case().map_or(self.region.cycles, |case| case.cycles)
    }

    /// Those of the region in which the core was awake.
    pub fn busy_cycles(&self) -> u64 {
        self.region.cycles - self.region.stalls[Cause::Sleep]
    }
}

/// What was done in the region, whatever it took in cycles.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub work: Vec<(Work, u64)>,
    /// How often each access and trap of the added extensions ran.
    pub logged: Vec<(OperationId, u64)>,
    pub sample: Sample,
}

#[derive(Clone, Debug)]
pub enum Status {
    Ok,
    WrongOutput(Error),
    NonZeroExit(i32),
    CycleLimit(Error),
    Fault(Error),
    /// By the user.
    Interrupted(Error),
}

impl Status {
    /// The error of a run that has used all its cycles.
    pub fn out_of_cycles(limit: u64) -> Error {
        let title = format!("the program was still running at the limit of {limit} cycles");
        Error::new(title, "raise the limit; or if the program never exits, end it with `until`")
    }

    pub fn is_ok(&self) -> bool {
        matches!(self, Status::Ok)
    }

    /// As results and `run --json` spell it.
    pub fn name(&self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::WrongOutput(_) => "wrong_output",
            Status::NonZeroExit(_) => "nonzero_exit",
            Status::CycleLimit(_) => "cycle_limit",
            Status::Fault(_) => "fault",
            Status::Interrupted(_) => "interrupted",
        }
    }

    /// What went wrong, and what to do about it.
    pub fn error(&self) -> Option<Error> {
        match self {
            Status::Ok => None,
            Status::WrongOutput(error)
            | Status::CycleLimit(error)
            | Status::Fault(error)
            | Status::Interrupted(error) => Some(error.clone()),
            Status::NonZeroExit(code) => Some(Error::new(
                format!("the program exited with {code}"),
                "a program that is measured must exit with 0",
            )),
        }
    }
}
