//! Between a study's names and the simulator: builds machines, and reads what runs measured.

use std::path::{MAIN_SEPARATOR, Path};

use coresweep_energy::{Rates, Sizing, Tariff};
use coresweep_hw::Synthesis;
use coresweep_machine::{ExtensionSpec, Machine, MachineSpec, Workshop, as_parameter};
use coresweep_source::{Error, Location, Result};
use coresweep_spec::Module;
use coresweep_workload::{BuildSettings, InputValue, Measurement, RunOptions, Variant};

use crate::results::{INPUT_AXIS, thousandths};
use crate::store::digest;
use crate::{Design, Detail, Figures, Functions, Metric, Outline, Settings, Study, Value};

/// Builds a design whose paths are relative to the file `origin`.
pub fn build(workshop: &mut Workshop, origin: &Location, design: &Design) -> Result<Machine> {
    let extensions = design.extensions.iter().map(|text| text.parse()).collect::<Result<_>>()?;
    let settings = design.settings.iter().map(|(key, it)| (key.clone(), it.to_string())).collect();
    let (core, relative_to) = (design.core.to_string(), Some(origin.clone()));
    workshop.build(&MachineSpec { core, extensions, settings, relative_to })
}

/// A hash of all that a machine is built from, wherever its files are.
pub fn fingerprint(machine: &Machine, design: &Design) -> String {
    let of_board = machine.board.iter().flat_map(|board| &board.files);
    let core: Vec<_> =
        machine.core.files.iter().chain(of_board).map(|file| file.digest()).collect();
    digest(&(core, descriptions(machine), &design.extensions, &design.settings))
}

/// The name, text and parameters of each description.
pub fn descriptions(machine: &Machine) -> impl serde::Serialize {
    let modules = machine.isa.modules().iter().map(|module| {
        let values: Vec<&String> = module.parameters.iter().map(|it| &it.value).collect();
        (&module.name, module.file.digest(), values)
    });
    modules.collect::<Vec<_>>()
}

/// Whether an axis names one of the machine's descriptions.
pub fn has_description(machine: &Machine, axis: &str) -> bool {
    as_parameter(axis).is_some_and(|(name, _)| module(machine, name).is_some())
}

/// Whether the machine has the variant's family and extensions. Like `run`, this goes by an
/// extension's name, so that an edited copy can stand in for it.
pub fn can_run(machine: &Machine, variant: &Variant) -> bool {
    let has = |needed: &ExtensionSpec| {
        module(machine, &Location::Disk(needed.name.clone().into()).stem()).is_some_and(|module| {
            let is_set = |(name, value): &(String, String)| {
                module.parameters.iter().any(|it| it.name == *name && it.value == *value)
            };
            needed.parameters.iter().all(is_set)
        })
    };
    variant.runs_on(&machine.core.family) && variant.extensions.iter().all(has)
}

fn module<'a>(machine: &'a Machine, name: &str) -> Option<&'a Module> {
    machine.isa.modules().iter().find(|module| module.name.eq_ignore_ascii_case(name))
}

pub fn run_options(options: &Settings, max_cycles: u64) -> RunOptions {
    let input = |(axis, value): (&String, &Value)| match (axis.strip_prefix(INPUT_AXIS)?, value) {
        (name, &Value::Whole(bytes)) => Some((name.into(), InputValue::Length(bytes as usize))),
        _ => None,
    };
    let inputs = options.iter().filter_map(input).collect();
    let build = BuildSettings::new(options.iter()).expect("the study has checked each value");
    RunOptions { max_cycles: Some(max_cycles), inputs, build, ..RunOptions::default() }
}

pub fn figures(measured: &Measurement) -> Figures {
    Figures {
        checked: measured.checked,
        is_timed: measured.is_timed,
        counts: Metric::all().filter_map(|it| Some((it, it.count_in(measured)?))).collect(),
        processed_bytes: measured.processed_bytes.map(|bytes| bytes as f64),
        stalls: measured.region.stalls.into_iter().filter(|&(_, cycles)| cycles > 0).collect(),
        functions: Functions::costliest(&measured.functions),
        detail: Detail::of(measured),
        ..Figures::default()
    }
}

/// With the energy, and with the memories' area if the study counts that.
pub fn priced_figures(
    machine: &Machine,
    synthesis: &Synthesis,
    rates: &Rates,
    measured: &Measurement,
    study: &Outline,
) -> Figures {
    let sizing = if study.count_memory { Sizing::Fitted } else { Sizing::Usual };
    let memories =
        sizing.memories(&machine.core, measured).into_iter().filter(|_| study.count_memory);
    Figures {
        consumption: Some(Tariff::new(machine, synthesis, rates, measured, sizing).whole()),
        memory_kge: thousandths(memories.map(|ram| ram.ge() / 1000.0).sum()),
        ..figures(measured)
    }
}

/// Why a machine cannot be built, and what would do instead.
pub fn refusal(study: &Study, error: &Error) -> String {
    cause(study, &Error::new(format!("{}; {}", error.title(), error.help()), ""))
}

/// An error in one line. Its paths are made relative to the study, so that results do not depend
/// on where the study is.
pub fn cause(study: &Study, error: &Error) -> String {
    let folders = [study.location.identity(), study.location.clone()];
    let folders =
        folders.iter().filter_map(|it| it.path().parent()).filter(|it| *it != Path::new(""));
    folders.fold(error.title().to_owned(), |title, folder| {
        title.replace(&format!("`{}{MAIN_SEPARATOR}", folder.display()), "`")
    })
}
