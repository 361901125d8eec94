//! The result of one run, as the library returns it and `run` prints it.

use coresweep_explore::Metric;
use coresweep_machine::Machine;
use coresweep_report::Unit;
use coresweep_sim::Tally;
use coresweep_source::{Error, Result};
use coresweep_workload::{Measurement, Status, TaskFigures};
use indexmap::IndexMap;
use serde::Serialize;

use crate::breakdown::{self, Breakdown, in_hexadecimal};
use crate::costs::{Costs, EnergyReport};
use crate::job::Job;
use crate::machine::extensions;
use crate::status::FAILED;
use crate::terminal;

const CYCLE_LIMIT: i32 = 124;
/// As a shell gives for Ctrl-C.
const INTERRUPTED: i32 = 130;

/// What one run gave. It serializes as the object that `coresweep run --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// `ok`, `wrong_output`, `nonzero_exit`, `cycle_limit` or `fault`.
    pub status: &'static str,
    /// The program's own; or 124 at the cycle limit; or 125 for a fault or wrong output.
    pub exit_code: i32,
    /// The cause of a 124 or 125 that is not the program's own.
    pub error: Option<String>,
    /// Whether the output was compared with a given value or with the baseline's.
    pub checked: bool,
    pub workload: String,
    pub variant: String,
    pub core: String,
    pub board: Option<String>,
    pub extensions: Vec<String>,
    /// Where the run was to end, if not where the program exits.
    pub until: Option<String>,
    /// In the measured region: the instructions plus the stalls. On several inputs, counts are means.
    pub cycles: u64,
    pub instructions: u64,
    /// Cycles by cause, the largest first.
    pub stalls: IndexMap<String, u64>,
    /// The cycles of the extensions' own operations in the region: those after `detach` count,
    /// and staging does not.
    pub unit_cycles: u64,
    /// The fresh bits that descriptions drew with `random` in the region.
    pub random_bits: u64,
    /// How far the cycle counts can be trusted.
    pub cycles_trust: String,
    /// In the whole run.
    pub total_cycles: u64,
    pub total_instructions: u64,
    /// The program's executable sections.
    pub code_bytes: u64,
    /// The functions that ran in the region.
    pub region_code_bytes: u64,
    /// Read-only data.
    pub table_bytes: u64,
    /// The furthest that the stack grew in the region.
    pub stack_bytes: u64,
    /// The core with its extensions, in thousands of gate equivalents.
    pub area_kge: f64,
    /// The longer of the core's own period and the path through its extensions.
    pub clock_ps: Option<u64>,
    pub clock_trust: Option<String>,
    /// Whether an extension sets the period.
    pub slows_core: bool,
    /// The region's cycles at that period.
    pub time_ns: Option<f64>,
    /// What the workload says that a run works through. Without it there is no throughput.
    pub processed_bytes: Option<u64>,
    pub throughput_mbps: Option<f64>,
    /// In Mbit/s for each kGE of `area_kge`.
    pub throughput_per_kge: Option<f64>,
    #[serde(flatten)]
    pub energy: EnergyReport,
    #[serde(flatten)]
    pub breakdown: Breakdown,
    /// Empty unless several stacks were used in the region.
    pub tasks: Vec<TaskFigures>,
    /// Bytes that are not UTF-8 are replaced by U+FFFD.
    pub stdout: String,
    pub stderr: String,
    /// The exact bytes, if the text has lost any.
    pub stdout_hex: Option<String>,
    pub stderr_hex: Option<String>,
    /// What the program used that is not modelled.
    pub warnings: Vec<String>,
    /// A workload's outputs, in hexadecimal.
    pub outputs: IndexMap<String, String>,
}

impl Report {
    pub(crate) fn new(job: &Job, measured: &Measurement) -> Result<Report> {
        let costs = Costs::new(&job.machine, measured)?;
        let (hardware, speed) = (costs.area(), costs.speed());
        Ok(Report {
            status: measured.status.name(),
            exit_code: exit_code(&measured.status),
            error: failure(measured).map(|error| error.title().into()),
            checked: measured.checked,
            workload: job.workload.name.clone(),
            variant: job.workload.default_variant().name.clone(),
            core: job.machine.core.name.clone(),
            board: job.machine.board.as_ref().map(|it| it.name.clone()),
            extensions: extensions(&job.machine),
            until: job.workload.until().map(ToString::to_string),
            cycles: measured.region.cycles,
            instructions: measured.region.instructions,
            stalls: stalls(&measured.region),
            unit_cycles: measured.unit_cycles,
            random_bits: measured.random_bits,
            cycles_trust: job.machine.cycles_trust().to_string(),
            total_cycles: measured.whole.cycles,
            total_instructions: measured.whole.instructions,
            code_bytes: measured.code_bytes,
            region_code_bytes: measured.region_code_bytes,
            table_bytes: measured.table_bytes,
            stack_bytes: measured.stack_bytes,
            area_kge: hardware.total_kge,
            clock_ps: Some(hardware.clock.period_ps as u64),
            clock_trust: Some(hardware.clock.trust.to_string()),
            slows_core: hardware.clock.slows_core,
            time_ns: Some(speed.time_ns),
            processed_bytes: measured.processed_bytes,
            throughput_mbps: speed.throughput_mbps,
            throughput_per_kge: speed.throughput_per_kge,
            energy: costs.energy(),
            breakdown: Breakdown::new(measured),
            tasks: measured.task_figures(),
            stdout: String::from_utf8_lossy(&measured.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&measured.stderr).into_owned(),
            stdout_hex: unless_text(&measured.stdout),
            stderr_hex: unless_text(&measured.stderr),
            warnings: measured.warnings.iter().chain(&measured.idle_fpu).cloned().collect(),
            outputs: in_hexadecimal(&measured.outputs),
        })
    }
}

fn unless_text(bytes: &[u8]) -> Option<String> {
    str::from_utf8(bytes).is_err().then(|| hex::encode(bytes))
}

/// The rows for the clock, the time, the throughput and the energy. A machine that is too large to
/// estimate can still be run, and has none.
fn cost_rows(machine: &Machine, measured: &Measurement) -> Option<Vec<Vec<String>>> {
    let costs = Costs::new(machine, measured).ok()?;
    let (hardware, speed) = (costs.area(), costs.speed());
    let (clock, unit) = (hardware.clock, Unit::fitting(Metric::TimeNs, [speed.time_ns]));
    let mut rows = vec![
        vec!["  clock ps".into(), clock.period_ps.to_string(), clock.remark()],
        vec![format!("  time {}", unit.symbol), unit.text(speed.time_ns).replace(',', "")],
    ];
    if let (Some(mbps), Some(per_kge)) = (speed.throughput_mbps, speed.throughput_per_kge) {
        let (bytes, kge) = (measured.processed_bytes?, hardware.total_kge);
        let remark = format!("over {bytes} bytes; {per_kge:.3} for each of {kge:.2} kGE");
        rows.push(vec!["  Mbit/s".into(), format!("{mbps:.1}"), remark]);
    }
    rows.extend(costs.energy().rows());
    Some(rows)
}

/// What the program itself could not report.
pub fn failure(measured: &Measurement) -> Option<Error> {
    measured.error().filter(|_| !matches!(measured.status, Status::NonZeroExit(_)))
}

pub fn exit_code(status: &Status) -> i32 {
    match status {
        Status::Ok => 0,
        Status::NonZeroExit(code) => *code,
        Status::CycleLimit(_) => CYCLE_LIMIT,
        Status::Interrupted(_) => INTERRUPTED,
        Status::WrongOutput(_) | Status::Fault(_) => FAILED.into(),
    }
}

pub fn stalls(tally: &Tally) -> IndexMap<String, u64> {
    tally.causes().into_iter().map(|(cause, cycles)| (cause.to_string(), cycles)).collect()
}

/// The figures for a reader.
pub fn summary(job: &Job, measured: &Measurement) -> String {
    let Measurement { region, whole, .. } = measured;
    let until = job.workload.until().filter(|_| measured.exit_code.is_none());
    let ran = until.map(|until| format!("ran until {until}"));
    let verdict = match &measured.status {
        Status::Ok if measured.checked => {
            ran.map_or(String::new(), |ran| ran + ", ") + "output checked"
        }
        Status::Ok if let Some(ran) = ran => ran,
        Status::Ok | Status::NonZeroExit(_) => format!("exit code {}", exit_code(&measured.status)),
        other => other.name().replace('_', " "),
    };
    let row = |label: &str, value: u64, remark: String| {
        vec![format!("  {label}"), value.to_string(), remark]
    };
    let part = |label: &str, cycles: u64| {
        let percent = 100.0 * cycles as f64 / region.cycles.max(1) as f64;
        row(&format!("  {label}"), cycles, format!("{percent:4.1}%"))
    };
    let scope = match region.cycles == whole.cycles {
        true => String::new(),
        false => format!("in the measured region; {} in all", whole.cycles),
    };
    let label = if measured.cases.len() > 1 { "mean cycles" } else { "cycles" };
    let mut rows =
        vec![row(label, region.cycles, scope), part("instructions", region.instructions)];
    rows.extend(stalls(region).iter().map(|(cause, &cycles)| part(cause, cycles)));
    rows.extend(breakdown::rows(measured));
    if measured.unit_cycles > 0 {
        let remark = "the extensions' own work, without staging".into();
        rows.push(row("unit cycles", measured.unit_cycles, remark));
    }
    if measured.random_bits > 0 {
        rows.push(row("random bits", measured.random_bits, String::new()));
    }
    rows.extend(cost_rows(&job.machine, measured).unwrap_or_default());
    let reached = format!("{} in the functions that ran", measured.region_code_bytes);
    rows.extend([
        row("code bytes", measured.code_bytes, reached),
        row("table bytes", measured.table_bytes, String::new()),
        row("stack bytes", measured.stack_bytes, String::new()),
    ]);
    let heading = format!("{}: {verdict}", job.title());
    let outputs =
        measured.outputs.iter().map(|(name, it)| format!("  {name} = {}", hex::encode(it)));
    let trust = format!("  cycles: {}", job.machine.cycles_trust());
    [heading, terminal::columns(rows, &[1]), trust]
        .into_iter()
        .chain(outputs)
        .chain(Some(breakdown::tables(measured)).filter(|tables| !tables.is_empty()))
        .collect::<Vec<_>>()
        .join("\n")
}
