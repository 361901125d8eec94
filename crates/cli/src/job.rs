//! A program with its machine and options, and the arguments by which commands name them.

use clap::{Args, ValueEnum};
use coresweep_machine::{Core, Machine};
use coresweep_sim::{Folders, Input, Options, Output, Stop};
use coresweep_source::{Error, Files, Location, Result};
use coresweep_workload::{Engine, InputValue, Measurement, Run, RunOptions, Until, Workload};
use signal_hook::consts::SIGINT;

use crate::machine::{MachineArguments, assignment, machine_name};
use coresweep_program::Program;
use coresweep_rewrite::{Rewritten, Subject};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[derive(Args)]
pub struct ProgramArguments {
    /// An ELF, HEX, C or assembly file, a folder with a workload.toml, or a shipped workload as NAME[:VARIANT]
    program: String,
    /// The program's own arguments
    #[arg(last = true)]
    arguments: Vec<String>,
    /// Run this ELF file in place of the variant's program, with the workload's inputs and checks
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// First rewrite the program to use the added extensions, as `coresweep apply` does
    #[arg(long)]
    apply: bool,
    /// Both give the same results; `native` is much faster on long runs
    #[arg(long, value_enum, ignore_case = true, default_value = "native")]
    engine: EngineName,
    /// Stop after this many cycles, with status 124
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Set an input of a workload, to bytes in hexadecimal or to those of a file
    #[arg(long = "input", value_name = "NAME=HEX|NAME=@FILE", value_parser = input_bytes)]
    inputs: Vec<(String, Bytes)>,
    /// Set an input of a workload to this many bytes: 00, 01, 02 and so on
    #[arg(long = "length", value_name = "NAME=N", value_parser = input_length)]
    lengths: Vec<(String, InputValue)>,
    /// Let the program read and write in this folder, which it sees as GUEST [default: as HOST]
    #[arg(long = "dir", value_name = "HOST[:GUEST]")]
    folders: Vec<String>,
    /// The source of everything random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    machine: MachineArguments,
}

#[derive(Args)]
pub struct UntilArgument {
    /// End the run before the Nth visit of a symbol, or after a time such as 10ms or 50000cycles
    #[arg(long, value_name = "SYMBOL[:N]|TIME")]
    until: Option<Until>,
}

impl UntilArgument {
    pub fn load(self, program: ProgramArguments, files: &Files, output: Output) -> Result<Job> {
        program.load_until(self.until, files, output)
    }
}

#[derive(Clone)]
enum Bytes {
    Written(Vec<u8>),
    InFile(PathBuf),
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Reference,
    Native,
}

/// All that a run needs. The variant to run is the workload's default one.
pub struct Job {
    pub workload: Workload,
    pub machine: Machine,
    pub options: RunOptions,
}

fn input_bytes(text: &str) -> std::result::Result<(String, Bytes), String> {
    let (name, value) = assignment(text)?;
    if let Some(path) = value.strip_prefix('@') {
        return Ok((name, Bytes::InFile(path.into())));
    }
    let bytes = hex::decode(value)
        .map_err(|_| "give the bytes as pairs of hexadecimal digits, or `@FILE`")?;
    Ok((name, Bytes::Written(bytes)))
}

fn input_length(text: &str) -> std::result::Result<(String, InputValue), String> {
    let (name, value) = assignment(text)?;
    Ok((name, InputValue::Length(value.parse().map_err(|_| "give a number of bytes")?)))
}

impl ProgramArguments {
    /// `output` says where the program's own output goes.
    pub fn load(self, files: &Files, output: Output) -> Result<Job> {
        self.load_until(None, files, output)
    }

    fn load_until(self, until: Option<Until>, files: &Files, output: Output) -> Result<Job> {
        let inputs = self.inputs.into_iter().map(|(name, bytes)| {
            let bytes = match bytes {
                Bytes::Written(bytes) => bytes,
                Bytes::InFile(path) => files.read_bytes(&Location::Disk(path))?.into_owned(),
            };
            Ok((name, InputValue::Bytes(bytes)))
        });
        let options = RunOptions {
            engine: match self.engine {
                EngineName::Reference => Engine::Reference,
                EngineName::Native => Engine::Native,
            },
            max_cycles: self.max_cycles,
            region: None,
            inputs: self.lengths.into_iter().map(Ok).chain(inputs).collect::<Result<_>>()?,
            host: Options {
                arguments: self.arguments,
                output,
                seed: self.seed,
                folders: Folders::open(&self.folders)?,
                ..Options::default()
            },
            ..RunOptions::default()
        };
        let mut job = Job::load(files, &self.program, &self.machine, options)?;
        if let Some(path) = self.binary {
            job.replace_program(Program::load(files, &Location::Disk(path))?, "given");
        }
        until.iter().try_for_each(|until| job.workload.end_at(until))?;
        if self.apply {
            let (_, rewritten, _) = job.applied()?;
            job.replace_program(rewritten.program, "rewritten");
        }
        // A workload's right answer cannot depend on what is typed.
        if job.workload.is_plain() {
            job.options.host.input = Input::Inherit;
        }
        Ok(job)
    }
}

impl Job {
    pub fn load(
        files: &Files,
        program: &str,
        machine: &MachineArguments,
        mut options: RunOptions,
    ) -> Result<Job> {
        let core = machine.named_core(files)?.map(|core| Core::load(files, &core, None, &[]));
        let family = core.transpose()?.map(|core| core.family);
        let mut workload = Workload::load_for(files, program, None, family.as_deref())?;
        if let Some(family) = family.filter(|_| workload.variants.len() > 1) {
            workload.prefer_family(&family);
        }
        let variant = workload.default_variant();
        options.build = machine.build_settings()?;
        if let Some(key) = options.build.keys().find(|key| !variant.takes(key)) {
            let title = format!("`{key}` cannot change `{}`", workload.name_with(&variant.name));
            return Err(Error::new(title, "it is for variants that are built from their sources"));
        }
        let machine = machine.build_for(files, &workload, variant)?;
        Ok(Job { workload, machine, options })
    }

    /// Its program, that program rewritten for the added extensions, and the checked run of that.
    pub fn applied(&self) -> Result<(Subject<'_>, Rewritten, Measurement)> {
        let subject = self.subject()?;
        let (rewritten, measured) = subject.apply(&self.machine)?;
        measured.error().map_or(Ok((subject, rewritten, measured)), Err)
    }

    pub fn subject(&self) -> Result<Subject<'_>> {
        Subject::new(&self.workload, self.workload.default_variant(), &self.machine, &self.options)
    }

    /// Under a name of its own, so that its outputs are checked against the baseline's.
    fn replace_program(&mut self, program: Program, how: &str) {
        let mut variant = self.workload.default_variant().with_program(program);
        if !self.workload.is_plain() {
            variant.name += &format!("-{how}");
        }
        self.workload.variants = vec![variant];
    }

    /// The variant and the machine, for a heading.
    pub fn title(&self) -> String {
        let name = self.workload.name_with(&self.workload.default_variant().name);
        format!("{name} on {}", machine_name(&self.machine))
    }

    /// Loads the program, and stops before its first instruction.
    pub fn start(&self) -> Result<Run<'_>> {
        self.workload.start(self.workload.default_variant(), &self.machine, &self.options)
    }

    /// Has `drive` take the run on each set of inputs to its end, and gives their sum. Ctrl-C ends a
    /// run and leaves its figures. A second one ends the process.
    pub fn run_each(&self, mut drive: impl FnMut(&mut Run) -> Result<Stop>) -> Result<Measurement> {
        let flag = Arc::new(AtomicBool::new(false));
        // If these fail, Ctrl-C does what it always does.
        signal_hook::flag::register_conditional_default(SIGINT, flag.clone()).ok();
        signal_hook::flag::register(SIGINT, flag.clone()).ok();
        let Job { workload, machine, options } = self;
        workload.run_each(workload.default_variant(), machine, options, |run| {
            run.interrupt_by(flag.clone());
            drive(run)
        })
    }

    pub fn run(&self) -> Result<Measurement> {
        self.workload.run(self.workload.default_variant(), &self.machine, &self.options)
    }
}
