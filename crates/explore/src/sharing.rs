//! Decides which points get their figures from one run: those whose machines differ only in timing.

use coresweep_machine::{Machine, may_change_descriptions};

use crate::Design;

/// More would make each new step of the run dearer, and leave other threads idle.
const MOST_TIMINGS: usize = 64;

/// Machines that one run can time.
pub struct Timings<'a, P> {
    pub machines: Vec<&'a Machine>,
    /// For each, the points whose machines have just its timing.
    pub points: Vec<Vec<P>>,
}

/// Equal for designs that are likely to execute alike. It needs no machine to be built.
pub fn kinship(design: &Design) -> (&str, &[String], Vec<String>) {
    let deciding = design.settings.iter().filter(|(key, _)| may_change_descriptions(key));
    (&design.core, &design.extensions, deciding.map(|(_, value)| value.to_string()).collect())
}

/// Sorts points that all run one program.
pub fn by_timing<'a, P>(points: impl IntoIterator<Item = (&'a Machine, P)>) -> Vec<Timings<'a, P>> {
    let mut all: Vec<Timings<P>> = Vec::new();
    'points: for (machine, point) in points {
        let mut roomy = None;
        for timings in all.iter_mut().rev().filter(|it| it.machines[0].executes_like(machine)) {
            // An error may name the core.
            let is_same = |it: &&Machine| {
                it.core.pipeline == machine.core.pipeline && it.core.name == machine.core.name
            };
            match timings.machines.iter().rposition(is_same) {
                Some(same) => {
                    timings.points[same].push(point);
                    continue 'points;
                }
                None if timings.machines.len() < MOST_TIMINGS => roomy = Some(timings),
                None => {}
            }
        }
        match roomy {
            Some(timings) => {
                timings.machines.push(machine);
                timings.points.push(vec![point]);
            }
            None => all.push(Timings { machines: vec![machine], points: vec![vec![point]] }),
        }
    }
    all
}
