//! Pairs each core with each board and choice of extensions, and finds the axes that apply to the pair.

use coresweep_machine::board::BOARD;
use coresweep_machine::{Machine, Workshop};
use coresweep_source::{Error, Result, suggest};
use coresweep_workload::BuildSettings;

use crate::study::{Axis, marked};
use crate::{Design, Settings, Study, measure};

/// An axis applies to a machine that accepts one of its values. At most this many are tried.
const MOST_TRIED: usize = 16;

/// A core with its extensions and its board, before any other axis is set.
pub struct Platform<'a> {
    pub design: Design,
    pub machine: Machine,
    pub axes: Vec<&'a Axis>,
}

/// The platforms, and a note on each pair that does not fit together.
///
/// A core, a choice or an axis that works nowhere is a mistake in the study, and an error.
pub fn platforms(study: &Study) -> Result<(Vec<Platform<'_>>, Vec<String>)> {
    let workshop = &mut Workshop::new(&study.files);
    let mut build = |design: &Design| measure::build(workshop, &study.location, design);
    let (mut platforms, mut misfits) = (Vec::new(), Vec::new());
    let (boards, others): (Vec<_>, Vec<_>) = study.axes.iter().partition(|it| it.name == BOARD);
    for (core, span) in &study.cores {
        marked(build(&Design { core: core.as_str().into(), ..Design::default() }), span)?;
        for choice in &study.choices {
            let (core, extensions) = (core.as_str().into(), choice.extensions[..].into());
            let design = Design { core, extensions, ..Design::default() };
            for settings in Axis::combinations(&boards) {
                let design = Design { settings, ..design.clone() };
                match marked(build(&design), boards.first().map_or(&choice.span, |it| &it.span)) {
                    Ok(machine) => platforms.push(Platform { design, machine, axes: Vec::new() }),
                    Err(error) => misfits.push((design, choice.may_clash, error)),
                }
            }
        }
    }
    let mut notes = Vec::new();
    for (design, may_clash, error) in misfits {
        let designs = || platforms.iter().map(|platform| &platform.design);
        let is_used = |name| designs().any(|it| it.extensions.contains(name));
        let is_clash = may_clash && design.extensions.iter().all(is_used);
        if !is_clash && designs().all(|it| it.extensions != design.extensions)
            || designs().all(|it| it.settings != design.settings)
        {
            return Err(error);
        }
        let board = design.settings.get(BOARD).map(ToString::to_string);
        let extensions = Vec::from_iter(design.extensions.iter().cloned().chain(board)).join("+");
        let cause = measure::cause(study, &error);
        notes.push(format!("{extensions} on {}, since {cause}", design.core));
    }
    for axis in others.into_iter().filter(|axis| !axis.is_software()) {
        apply(study, workshop, axis, &mut platforms)?;
    }
    Ok((platforms, notes))
}

fn apply<'a>(
    study: &Study,
    workshop: &mut Workshop,
    axis: &'a Axis,
    platforms: &mut [Platform<'a>],
) -> Result<()> {
    let mut refusals = Vec::new();
    for platform in platforms.iter_mut() {
        match platform.refusal(study, workshop, axis) {
            Some(error) => {
                refusals.push((measure::has_description(&platform.machine, &axis.name), error))
            }
            None => platform.axes.push(axis),
        }
    }
    if refusals.len() < platforms.len() {
        return Ok(());
    }
    // A machine that has the axis's extension knows best what is wrong with it.
    let best = refusals.into_iter().max_by_key(|(has_extension, _)| *has_extension);
    let of_build = format!("build.{}", axis.name);
    let unknown = |help| Error::new(format!("unknown key `{}`", axis.name), help);
    let error = best.map(|(has_extension, it)| match has_extension {
        false if BuildSettings::is_key(&of_build) => unknown(format!("did you mean `{of_build}`?")),
        false if axis.name.starts_with("build.") => {
            unknown(suggest(&axis.name, BuildSettings::KEYS))
        }
        _ => Error::new(it.title(), it.help()),
    });
    error.map_or(Ok(()), |it| Err(it.at(&axis.span, "")))
}

impl Platform<'_> {
    pub fn with(&self, settings: &Settings) -> Design {
        Design { settings: self.design.settings.and(settings), ..self.design.clone() }
    }

    /// Why the axis's first value is refused, if all that are tried are.
    fn refusal(&self, study: &Study, workshop: &mut Workshop, axis: &Axis) -> Option<Error> {
        let mut first = None;
        for value in axis.values.iter().step_by(axis.values.len().div_ceil(MOST_TRIED)) {
            let settings = [(axis.name.clone(), value.clone())].into_iter().collect();
            let design = self.with(&settings);
            first.get_or_insert(measure::build(workshop, &study.location, &design).err()?);
        }
        first
    }
}
