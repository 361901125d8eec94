//! Figures that a study supplies in place of our estimates.

use std::sync::Arc;

use coresweep_source::{Error, Result, SourceFile, Spanned};
use serde::Serialize;

use super::file::SynthesisedFile;
use super::selector::{Selector, Vocabulary};
use super::{Study, amount};
use crate::Design;

pub(crate) struct Synthesised {
    pub machines: Selector,
    pub figures: Supplied,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Supplied {
    pub area: Option<SuppliedArea>,
    pub timing: Option<SuppliedTiming>,
    /// Those of the same machine without its extensions.
    pub core_area: Option<SuppliedArea>,
    pub core_period_ps: Option<f64>,
}

#[derive(Clone, Serialize)]
pub(crate) struct SuppliedArea {
    pub kge: f64,
    /// Otherwise it is what the extensions add to the core.
    pub includes_core: bool,
    pub source: String,
}

/// In picoseconds.
#[derive(Clone, Copy, Serialize)]
pub(crate) enum SuppliedTiming {
    /// Through the extensions alone.
    Delay(f64),
    /// Of the whole machine.
    Period(f64),
}

impl Synthesised {
    pub(super) fn read(
        file: &Arc<SourceFile>,
        written: &SynthesisedFile,
        known: &Vocabulary,
    ) -> Result<Synthesised> {
        let machines = Selector::new(file, &written.machine, known)?;
        let refuse = |title: &str, help: &str| Err(Error::new(title, help).at(&machines.span, ""));
        let number = |it: &Option<Spanned<f64>>, least| {
            it.as_ref().map(|it| amount(file, it, least)).transpose()
        };
        let area = |kge, includes_core| {
            Some(SuppliedArea { kge, includes_core, source: written.source.clone() })
        };
        let area = match (number(&written.area_kge, 0.0)?, number(&written.added_kge, 0.0)?) {
            (None, None) => None,
            (Some(whole), None) => area(whole, true),
            (None, Some(added)) => area(added, false),
            _ => {
                let help =
                    "give `area_kge` for the whole machine, or `added_kge` for its extensions";
                return refuse("this machine needs one area", help);
            }
        };
        // A figure below this is one in nanoseconds.
        const LEAST_PS: f64 = 20.0;
        let (delay, period) = (&written.delay_ps, &written.clock_ps);
        let timing = match (number(delay, LEAST_PS)?, number(period, LEAST_PS)?) {
            (None, None) => None,
            (Some(delay), None) => Some(SuppliedTiming::Delay(delay.round())),
            (None, Some(period)) => Some(SuppliedTiming::Period(period.round())),
            _ => {
                let help =
                    "give `clock_ps` for the whole machine, or `delay_ps` for its extensions";
                return refuse("this machine needs one delay", help);
            }
        };
        if area.is_none() && timing.is_none() {
            let help = "give `added_kge` and `delay_ps` for its extensions, or `area_kge` and \
                        `clock_ps` for the whole machine";
            return refuse("this machine needs an area or a delay", help);
        }
        Ok(Synthesised { machines, figures: Supplied { area, timing, ..Supplied::default() } })
    }

    /// Refuses an entry that would change none of `designs`.
    pub fn require_use(&self, designs: &[Design]) -> Result<()> {
        let mut matched = designs.iter().filter(|it| self.machines.selects(it, None)).peekable();
        let needs_extension = matches!(self.figures.timing, Some(SuppliedTiming::Delay(_)));
        let error = if matched.peek().is_none() {
            Error::new("this matches no machine of the study", "correct or remove it")
        } else if needs_extension && matched.all(|design| design.extensions.is_empty()) {
            let title = "`delay_ps` is the path through an extension, and this machine has none";
            Error::new(title, "give its period as `clock_ps`")
        } else {
            return Ok(());
        };
        Err(error.at(&self.machines.span, ""))
    }
}

impl Study {
    /// Each from the last entry that has it, so that a particular case can follow a general one.
    pub(crate) fn supplied_for(&self, design: &Design) -> Supplied {
        let entries = self.synthesised.iter().rev().filter(|it| it.machines.selects(design, None));
        let applies = |it: &SuppliedTiming| {
            matches!(it, SuppliedTiming::Period(_)) || !design.extensions.is_empty()
        };
        let plain = Design { extensions: Default::default(), hardware: None, ..design.clone() };
        let of_core =
            self.synthesised.iter().rev().filter(|it| {
                it.machines.selects(&plain, None) && !it.machines.selects(design, None)
            });
        let period = |it: &Synthesised| match it.figures.timing? {
            SuppliedTiming::Period(ps) => Some(ps),
            SuppliedTiming::Delay(_) => None,
        };
        Supplied {
            core_area: of_core
                .clone()
                .find_map(|it| it.figures.area.clone().filter(|it| it.includes_core)),
            core_period_ps: of_core.clone().find_map(period),
            area: entries.clone().find_map(|it| it.figures.area.clone()),
            timing: entries.filter_map(|it| it.figures.timing).find(applies),
        }
    }
}
