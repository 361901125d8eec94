//! Running one variant on one machine.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use coresweep_machine::Machine;
use coresweep_machine::timing::{Cause, Pipeline};
use coresweep_program::Function;
use coresweep_sim::observers::Executed;
use coresweep_sim::{Input, ProfileRow, Sim, Span, Stop, Tally};
use coresweep_source::{Error, Kind, Result};

use crate::RunOptions;
use crate::bounds::entries;
use crate::engine::Driver;
use crate::finish_line::FinishLine;
use crate::functions::by_function;
use crate::inputs::Values;
use crate::manifest::Region;
use crate::region::{self, Meter};
use crate::{Activity, Build, Measurement, Status, Variant, Workload, heap, missing};

/// A run that can be interrupted looks this often whether it has been.
const SLICE_CYCLES: u64 = 1 << 24;

/// A run in progress, for callers that stop it on the way, as a debugger does.
pub struct Run<'a> {
    workload: &'a Workload,
    build: Build,
    machine: Cow<'a, Machine>,
    options: &'a RunOptions,
    values: Values,
    /// The cycle by which start-up code will have erased the inputs.
    erased_by: Option<u64>,
    driver: Driver,
    meter: Meter,
    finish_line: FinishLine,
    has_crossed_it: bool,
    breakpoints: Vec<u32>,
    interrupted: Option<Arc<AtomicBool>>,
}

impl Workload {
    /// Runs a variant to its end, and gives the mean over its sets of inputs. An error means that it could not be run or could not be judged;
    /// what the program did wrong is in the measurement's status.
    pub fn run(
        &self,
        variant: &Variant,
        machine: &Machine,
        options: &RunOptions,
    ) -> Result<Measurement> {
        Ok(self.run_each(variant, machine, options, |run| Ok(run.resume(u64::MAX)))?.mean())
    }

    /// Has `drive` take the run on each set of inputs to its end. Gives their sum, or the first that fails.
    pub fn run_each(
        &self,
        variant: &Variant,
        machine: &Machine,
        options: &RunOptions,
        mut drive: impl FnMut(&mut Run) -> Result<Stop>,
    ) -> Result<Measurement> {
        let mut sum: Option<Measurement> = None;
        for own in self.cases(options) {
            let mut run = self.start(variant, machine, &own)?;
            let stop = drive(&mut run)?;
            let mut measured = run.finish(stop)?;
            if let Some(case) = own.case.filter(|_| options.case.is_none()) {
                measured.name_case(self.case_name(case, options));
            }
            if !measured.status.is_ok() {
                return Ok(measured);
            }
            sum = sum.into_iter().chain([measured]).reduce(Measurement::and);
        }
        Ok(sum.expect("there is at least one"))
    }

    /// Loads a variant and its inputs, and stops before its first instruction.
    pub fn start<'a>(
        &'a self,
        variant: &'a Variant,
        machine: &'a Machine,
        options: &'a RunOptions,
    ) -> Result<Run<'a>> {
        self.start_with_shadows(variant, machine, options, &[])
    }

    pub(crate) fn start_with_shadows<'a>(
        &'a self,
        variant: &'a Variant,
        machine: &'a Machine,
        options: &'a RunOptions,
        shadows: &[&Pipeline],
    ) -> Result<Run<'a>> {
        let build = self.build(variant, machine, options)?;
        let values = self.input_values(&build, &options.inputs, options.case)?;
        let program = self.program(&build, &values);
        let erased_by = self.end_of_erasure(&build, machine, options, &values, shadows)?;
        let (machine, mut sim) = self.boot(&build, machine, options, &values)?;
        sim.add_shadows(shadows);
        if machine.extensions().next().is_some() {
            sim.start_sampling();
        }
        let meter = Meter::new(self.region(options), self.regions.values(), program, &mut sim)?;
        let finish_line = FinishLine::new(self.until(), program, &machine, options.period_ps)?;
        sim.end_sleep_at(finish_line.last_cycle(options.max_cycles));
        let driver = Driver::new(options.engine, sim);
        let breakpoints = Vec::new();
        let mut run = Run {
            workload: self,
            build,
            machine,
            options,
            values,
            erased_by,
            driver,
            meter,
            finish_line,
            has_crossed_it: false,
            breakpoints,
            interrupted: None,
        };
        run.set_breakpoints([]);
        Ok(run)
    }

    fn region<'a>(&'a self, options: &'a RunOptions) -> Option<&'a Region> {
        options.region.as_ref().or(self.region.as_ref())
    }

    /// The machine in the program's byte order, and on it the program with its inputs.
    pub(crate) fn boot<'a>(
        &self,
        build: &Build,
        machine: &'a Machine,
        options: &RunOptions,
        values: &Values,
    ) -> Result<(Cow<'a, Machine>, Sim)> {
        let program = self.program(build, values);
        missing::require_fpu(program, machine)?;
        let machine = machine.in_byte_order(&self.files, program.big_endian)?;
        let mut sim = Sim::new(&machine, program, options.host.clone())?;
        self.write_inputs(&mut sim, build, values, options.host.seed)?;
        Ok((machine, sim))
    }

    /// The [fingerprint](Workload::fingerprint_of) of a variant's build for its default machine.
    pub fn fingerprint(&self, variant: &Variant, options: &RunOptions) -> Result<String> {
        self.fingerprint_of(&self.default_build(variant, options)?, options)
    }

    /// A hash of all that decides a build's result, apart from the machine that it runs on. It
    /// does not depend on where the files are, nor on the engine.
    pub fn fingerprint_of(&self, build: &Build, options: &RunOptions) -> Result<String> {
        let values = self.input_values(build, &options.inputs, options.case)?;
        let program = self.program(build, &values);
        let mut baseline = Vec::new();
        if self.needs_baseline(build, &values, options) {
            baseline.push(self.baseline_fingerprint(build, options)?);
            for extension in &self.baseline.extensions {
                let kinds = [Kind::Extension, Kind::Base];
                let text =
                    self.files.read_text(&self.files.find(&kinds, &extension.name, None)?)?;
                baseline.push(format!("{:?}{}", extension.parameters, text.text));
            }
        }
        let stdin = match &options.host.input {
            Input::Bytes(bytes) => Some(bytes),
            Input::Inherit => None,
        };
        let values = self.in_shares(build, &values, options.host.seed)?;
        let facts = (
            (
                Path::new(&program.name).file_name().map(|it| it.to_string_lossy()),
                build.image.clone().unwrap_or_else(|| blake3::hash(&program.raw).to_string()),
            ),
            (
                (
                    self.region(options),
                    &self.regions,
                    self.until(),
                    self.until.is_some(),
                    options.case,
                ),
                &self.inputs,
                &self.outputs,
                &self.expected_stdout,
                &self.processed,
            ),
            (values, options.max_cycles, &options.host.arguments, stdin, options.host.seed),
            baseline,
        );
        let facts = serde_json::to_vec(&facts).expect("every key is text");
        Ok(blake3::hash(&facts).to_string())
    }
}

impl Run<'_> {
    pub fn sim(&self) -> &Sim {
        self.driver.sim()
    }

    pub fn sim_mut(&mut self) -> &mut Sim {
        self.driver.sim_mut()
    }

    pub fn set_breakpoints(&mut self, addresses: impl IntoIterator<Item = u32>) {
        self.breakpoints = addresses.into_iter().collect();
        let all = self.breakpoints.iter().copied().chain(self.meter.marks());
        self.driver.sim_mut().set_breakpoints(all.chain(self.finish_line.marks.iter().copied()));
    }

    /// Gives a flag that ends the run soon after it is set.
    pub fn interrupter(&mut self) -> Arc<AtomicBool> {
        self.interrupted.get_or_insert_default().clone()
    }

    /// Takes this flag for its [interrupter](Run::interrupter).
    pub fn interrupt_by(&mut self, flag: Arc<AtomicBool>) {
        self.interrupted = Some(flag);
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Runs until the program stops, reaches a breakpoint, or has used `cycle_limit` cycles in all.
    pub fn resume(&mut self, cycle_limit: u64) -> Stop {
        self.advance(cycle_limit, |driver, limit, _| driver.run(limit))
    }

    /// Runs to the end on the reference engine. `observer` sees each instruction and whether it is
    /// in the region, and may end the run.
    pub fn observe(&mut self, observer: impl FnMut(&Executed, bool) -> Option<Stop>) -> Stop {
        self.observe_until(u64::MAX, observer)
    }

    pub fn observe_until(
        &mut self,
        cycle_limit: u64,
        mut observer: impl FnMut(&Executed, bool) -> Option<Stop>,
    ) -> Stop {
        let flag = self.interrupter();
        let interruption = || flag.load(Ordering::Relaxed).then_some(Stop::Breakpoint);
        let last = self.finish_line.last_cycle(self.options.max_cycles);
        self.advance(cycle_limit, |driver, limit, in_region| {
            driver.sim_mut().run_observed(limit, |executed| {
                let (mut stalls, late) = (executed.stalls, executed.end.saturating_sub(last));
                let unslept = late.min(stalls[Cause::Sleep]);
                stalls[Cause::Sleep] -= unslept;
                let executed = Executed { end: executed.end - unslept, stalls, ..*executed };
                observer(&executed, in_region).or_else(interruption)
            })
        })
    }

    fn advance(
        &mut self,
        cycle_limit: u64,
        mut run: impl FnMut(&mut Driver, u64, bool) -> Stop,
    ) -> Stop {
        let cycle_limit = cycle_limit.min(self.max_cycles());
        while !self.finish_line.is_reached(self.sim()) {
            let began = self.sim().ledger.cycles();
            let one_step = self.finish_line.is_at_mark(self.sim()).then_some(began + 1);
            let slice = self.interrupted.as_ref().map(|_| began + SLICE_CYCLES);
            let FinishLine { cycle, last_look, .. } = self.finish_line;
            let limits = [slice, self.erased_by, one_step, cycle, last_look];
            let limit = limits.into_iter().flatten().fold(cycle_limit, u64::min);
            let stop = run(&mut self.driver, limit, self.meter.is_counting());
            let (now, pc) = (self.sim().ledger.cycles(), self.sim().pc());
            if one_step.is_some() && now > began {
                self.finish_line.leave_mark(self.driver.sim());
            }
            if matches!(stop, Stop::Exit(_) | Stop::Fault(_)) {
                return stop;
            }
            if self.finish_line.last_look.take_if(|from| now >= *from).is_some() {
                self.sim_mut().suspect_hang();
            }
            let last = self.finish_line.last_cycle(self.options.max_cycles);
            if now > last {
                self.sim_mut().ledger.wake_at(last, pc);
            }
            if self.erased_by.take_if(|by| now >= *by).is_some() {
                let (sim, seed) = (self.driver.sim_mut(), self.options.host.seed);
                self.workload
                    .write_inputs(sim, &self.build, &self.values, seed)
                    .expect("they were written before");
            }
            if self.meter.observe(self.driver.sim_mut()) {
                self.set_breakpoints(self.breakpoints.clone());
            }
            let is_watched = std::mem::take(&mut self.sim_mut().watchpoints.has_stopped);
            if self.finish_line.is_reached(self.sim()) {
                break;
            } else if is_watched || self.breakpoints.contains(&pc) || self.is_interrupted() {
                return Stop::Breakpoint;
            } else if matches!(stop, Stop::CycleLimit) && limit == cycle_limit {
                return stop;
            }
        }
        self.has_crossed_it = true;
        Stop::Exit(0)
    }

    pub fn max_cycles(&self) -> u64 {
        self.options.max_cycles.unwrap_or(u64::MAX)
    }

    /// Judges the run by the stop that ended it.
    pub fn finish(mut self, stop: Stop) -> Result<Measurement> {
        self.judge(stop)
    }

    pub(crate) fn judge(&mut self, stop: Stop) -> Result<Measurement> {
        let workload = self.workload;
        let mut missed_mark = match self.has_crossed_it {
            true => None,
            false => workload
                .region(self.options)
                .and_then(|it| self.meter.missed_mark(it))
                .or_else(|| self.finish_line.missed(workload.until()?)),
        };
        self.meter.leave(self.driver.sim_mut());
        let mut tasks = self.sim_mut().tasks();
        tasks.retain(|task| task.cycles > 0);
        if tasks.len() == 1 {
            tasks.clear();
        }
        if matches!(stop, Stop::Exit(_))
            && let Some(warning) =
                missing::passed_over(&workload.files, &self.machine, self.driver.sim())
        {
            self.sim_mut().host_mut().warn(warning);
        }
        self.sim_mut().host_mut().flush();
        let sample = self.sim_mut().take_sample();
        let sim = self.driver.sim();
        let logged =
            sim.isa().logs().iter().map(|it| it.0).zip(self.meter.logged_runs.iter().copied());
        let activity = Activity { work: sim.ledger.work(), logged: logged.collect(), sample };
        let program = sim.program();
        let profile = sim.ledger.profile(Span::Measured);
        if self.has_crossed_it && profile.is_empty() {
            missed_mark = workload.region(self.options).map(region::not_reached);
        }
        let missed_copy = |region: &Region, measured: &[ProfileRow]| {
            let Region::Function(name) = region else { return None };
            let key = format!("{} {} {name}", self.build.identity(), program.name);
            let copies =
                workload.inlined.once(key, || program.inlined_copies(name.get_ref()).into());
            region::missed_copy(name, &copies, measured, sim)
        };
        let missed_in_named = |region: &Region| {
            let Region::Function(name) = region else { return None };
            let (starts, mut own) = (entries(program, name.get_ref()).ok()?, sim.profile());
            let is_its = |it: &Function| starts.contains(&it.range.start);
            own.retain(|row| program.function_at(row.address).is_some_and(is_its));
            missed_copy(region, &own)
        };
        let missed_mark = missed_mark
            .or_else(|| missed_copy(workload.region(self.options)?, &profile))
            .or_else(|| workload.regions.values().find_map(missed_in_named));
        let visits = self.meter.stopwatches.iter().map(|it| it.visits);
        let explain =
            |error| sim.diagnose(missing::explain(error, &workload.files, &self.machine, sim));
        let mut measured = Measurement {
            exit_code: match stop {
                Stop::Exit(code) if !self.has_crossed_it => Some(code),
                _ => None,
            },
            status: match stop {
                Stop::Exit(0) => missed_mark.map_or(Status::Ok, Status::Fault),
                Stop::Exit(code) => Status::NonZeroExit(code),
                Stop::CycleLimit => {
                    Status::CycleLimit(explain(Status::out_of_cycles(self.max_cycles())))
                }
                Stop::Fault(error) => Status::Fault(explain(error)),
                Stop::Breakpoint if self.is_interrupted() => {
                    Status::Interrupted(explain(Error::new(
                        format!(
                            "interrupted at {}, after {} cycles",
                            program.describe(sim.pc()),
                            sim.ledger.cycles()
                        ),
                        "`coresweep profile`, stopped likewise, shows where the cycles have gone",
                    )))
                }
                Stop::Breakpoint => Status::Fault(Error::new(
                    format!("the run was ended at {}", program.describe(sim.pc())),
                    "let it run to its end for a result",
                )),
            },
            checked: false,
            is_timed: workload.is_timed(),
            stdout: sim.host().output().to_vec(),
            stderr: sim.host().error_output().to_vec(),
            warnings: sim.host().warnings().to_vec(),
            idle_fpu: missing::idle_fpu(program, &self.machine),
            outputs: Values::new(),
            region: profile.iter().fold(Tally::default(), |sum, row| sum + row.tally()),
            whole: sim.tally(),
            unit_cycles: self.meter.unit_cycles,
            random_bits: self.meter.random_bits,
            processed_bytes: workload.processed_bytes(&self.values),
            code_bytes: program.code_bytes,
            table_bytes: program.table_bytes,
            region_code_bytes: region::code_bytes(&profile, program),
            functions: by_function(
                program,
                profile.iter().map(|it| (it.address, it.tally().cycles)),
            ),
            profile,
            stack_bytes: tasks
                .iter()
                .map(|it| it.stack_bytes)
                .max()
                .unwrap_or(self.meter.stack_bytes),
            variable_bytes: program.variable_bytes + heap::bytes(sim),
            activity: activity.into(),
            latency: self.meter.latency,
            regions: workload.regions.keys().cloned().zip(visits).collect(),
            tasks,
            cases: Vec::new(),
        };
        if measured.status.is_ok() {
            let difference = match workload.read_outputs(sim, program) {
                Ok(outputs) => {
                    measured.outputs = outputs;
                    let (checked, difference) =
                        workload.check(&self.build, &self.values, self.options, &measured)?;
                    measured.checked = checked;
                    difference
                }
                Err(error) => Some(error),
            };
            measured.status = difference.map_or(Status::Ok, Status::WrongOutput);
        }
        Ok(measured)
    }
}
