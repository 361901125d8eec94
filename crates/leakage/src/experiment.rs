//! One test of one workload on one machine, from its checks to its assessment.

use std::sync::Arc;

use coresweep_hw::Latches;
use coresweep_machine::Machine;
use coresweep_source::{Error, Result};
use coresweep_workload::{RunOptions, Workload};

use crate::assessment::Evidence;
use crate::flip_flops::Netlist;
use crate::trace::Trace;
use crate::tracer::Tracer;
use crate::witnesses::{Owners, Symptoms};
use crate::{Assessment, Settings};

/// Without a limit of the user's, a trace may take this much longer than the checked run.
const SPARE_CYCLES: u64 = 1 << 26;
const RANDOM_WITNESSES: usize = 8;

pub struct Experiment<'a> {
    workload: &'a Workload,
    machine: Machine,
    pub(crate) options: &'a RunOptions,
    pub(crate) settings: Settings,
    netlist: Arc<Netlist>,
    /// The values of all the secrets, one after another.
    pub(crate) fixed_secret: Vec<u8>,
    public: Vec<Vec<u8>>,
    max_cycles: u64,
}

impl<'a> Experiment<'a> {
    /// For the workload's default variant, which first has to give the right answer.
    pub fn new(
        workload: &'a Workload,
        machine: &Machine,
        options: &'a RunOptions,
        settings: Settings,
    ) -> Result<Experiment<'a>> {
        settings.check()?;
        let variant = workload.default_variant();
        let specimen = workload.specimen(variant, machine, options)?;
        let measured = workload.run(variant, machine, options)?;
        measured.status.error().map_or(Ok(()), Err)?;
        // In the program's byte order it may be another, and latches belong to one alone.
        let mut machine = machine.clone();
        machine.isa = specimen.sim.hart.isa.clone();
        let latches = Latches::of(&machine.isa)?;
        Ok(Experiment {
            workload,
            machine,
            options,
            settings,
            netlist: Arc::new(Netlist { latches, has_randomness: !settings.zero_masks }),
            fixed_secret: specimen.secrets.into_iter().flat_map(|input| input.value).collect(),
            public: specimen.public,
            max_cycles: options.max_cycles.unwrap_or(measured.whole.cycles + SPARE_CYCLES),
        })
    }

    pub(crate) fn tracer(&self) -> Result<Tracer> {
        let variant = self.workload.default_variant();
        let specimen = self.workload.specimen(variant, &self.machine, self.options)?;
        Tracer::new(specimen, self.netlist.clone(), self.settings, self.max_cycles)
    }

    /// Some random secrets, and those that chance would hardly ever find: the extremes, for which
    /// arithmetic takes short cuts, and the other inputs, with which a secret may be compared.
    fn witnesses(&self) -> impl Iterator<Item = Vec<u8>> {
        let public = self.public.iter().map(Vec::as_slice).filter(|value| !value.is_empty());
        let patterns = [&[0][..], &[u8::MAX]].into_iter().chain(public);
        let repeated =
            |it: &[u8]| it.iter().copied().cycle().take(self.fixed_secret.len()).collect();
        (0..RANDOM_WITNESSES).map(|number| self.draw(number).secret).chain(patterns.map(repeated))
    }

    /// `progress` is told now and then how many traces are done.
    pub fn assess(&self, progress: &(dyn Fn(usize) + Sync)) -> Result<Assessment> {
        let (mut tracer, mask_seed) = (self.tracer()?, self.options.host.seed);
        let [mut usual, mut fixed, mut other] = std::array::from_fn(|_| Trace::detailed());
        tracer.run(&self.fixed_secret, mask_seed, &mut usual)?;
        if usual.samples.is_empty() || usual.has_exited && tracer.rig.has_marks() {
            return Err(tracer.rig.missed("end"));
        }
        let has_untested_visits = tracer.rig.comes_back();
        let totals = self.campaign(&usual, progress)?;
        if totals.fixed.count.min(totals.random.count) < 2 {
            return Err(Error::new("one class drew too few traces", "take more with `--traces`"));
        }

        let (mut symptoms, mut owners) = (Symptoms::default(), Owners::new(&usual));
        for secret in self.witnesses() {
            tracer.run(&secret, mask_seed, &mut other)?;
            symptoms.compare(&usual, &other, &secret);
            owners.compare(&other);
        }
        for draw in totals.suspects.iter().map(|&(_, number)| self.draw(number)) {
            tracer.run(&self.fixed_secret, draw.mask_seed, &mut fixed)?;
            tracer.run(&draw.secret, draw.mask_seed, &mut other)?;
            symptoms.compare(&fixed, &other, &draw.secret);
        }
        let evidence = Evidence {
            totals,
            owners: owners.finish(self.settings.model),
            symptoms,
            has_untested_visits,
        };
        Ok(evidence.assess(&tracer.rig, self.settings, self.options.host.seed))
    }
}
