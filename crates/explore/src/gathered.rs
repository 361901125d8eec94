//! Results from runs that were made elsewhere than in a sweep.

use coresweep_discover::Instruction;
use coresweep_energy::Rates;
use coresweep_machine::Machine;
use coresweep_source::Result;
use coresweep_workload::Measurement;

use crate::hardware::{self, Added};
use crate::study::Supplied;
use crate::{Design, Invocation, Outcome, Outline, Point, Results, measure};

pub struct Gathered<'a> {
    pub design: Design,
    pub machine: &'a Machine,
    pub instructions: Vec<Instruction>,
    pub runs: Vec<GatheredRun<'a>>,
}

pub struct GatheredRun<'a> {
    pub workload: &'a str,
    pub variant: &'a str,
    pub invocation: Invocation,
    pub measured: &'a Measurement,
}

impl Results {
    /// The first machine is the baseline.
    pub fn gather(outline: Outline, all: Vec<Gathered>) -> Result<Results> {
        let (mut designs, mut discovered, mut points) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Gathered { design, machine, instructions, runs }) in all.into_iter().enumerate()
        {
            let synthesis = coresweep_hw::synthesise(machine)?;
            let hardware = Some(
                hardware::priced(machine, Added::of(&synthesis.report), &Supplied::default())
                    .into(),
            );
            let figures = |measured: &Measurement| {
                let rates = Rates::new(&machine.isa, &synthesis, measured);
                measure::priced_figures(machine, &synthesis, &rates, measured, &outline)
            };
            designs.push(Design { hardware, ..design });
            discovered.push(instructions);
            points.extend(runs.into_iter().map(
                |GatheredRun { workload, variant, invocation, measured }| Point {
                    machine: index,
                    workload: workload.into(),
                    variant: variant.into(),
                    invocation: Some(Box::new(invocation)),
                    may_be_baseline: index == 0,
                    outcome: match measured.status.error() {
                        None => Outcome::Ok(figures(measured).into()),
                        Some(error) => Outcome::Failed {
                            status: measured.status.name().into(),
                            cause: error.title().into(),
                        },
                    },
                    ..Point::default()
                },
            ));
        }
        Ok(Results { discovered, ..Results::new(outline, designs, points) })
    }
}
