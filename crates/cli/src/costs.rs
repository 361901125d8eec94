//! What one run comes to on its machine, beyond its counts: area, time and energy.

use coresweep_energy::{Basis, Energy, Items, Rates, Sizing, Tariff};
use coresweep_hw::{AreaReport, Speed, Synthesis};
use coresweep_machine::Machine;
use coresweep_source::Result;
use coresweep_workload::Measurement;
use serde::Serialize;

pub struct Costs<'a> {
    machine: &'a Machine,
    measured: &'a Measurement,
    synthesis: Synthesis,
    rates: Rates,
}

/// The energy of a run's measured region.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EnergyReport {
    pub energy_nj: f64,
    /// Its items: `core`, `extensions`, `memory` and `leakage`.
    pub energy: Energy,
    /// That of the least trusted item.
    pub energy_trust: String,
    /// For each item, how far it can be trusted and the process that it is for.
    pub energy_basis: Items<Basis>,
    pub power_mw: Option<f64>,
    /// Over the bytes that the workload processes.
    pub energy_per_byte_nj: Option<f64>,
}

impl<'a> Costs<'a> {
    pub fn new(machine: &'a Machine, measured: &'a Measurement) -> Result<Costs<'a>> {
        let synthesis = coresweep_hw::synthesise(machine)?;
        let rates = Rates::new(&machine.isa, &synthesis, &measured.activity);
        Ok(Costs { machine, measured, synthesis, rates })
    }

    pub fn area(&self) -> &AreaReport {
        &self.synthesis.report
    }

    /// A run that failed has not processed its bytes.
    fn bytes(&self) -> Option<f64> {
        Some(self.measured.processed_bytes.filter(|_| self.measured.status.is_ok())? as f64)
    }

    pub fn speed(&self) -> Speed {
        self.area().clock.speed(self.measured.region.cycles, self.bytes(), self.area().total_kge)
    }

    pub fn tariff(&self) -> Tariff<'_> {
        Tariff::new(self.machine, &self.synthesis, &self.rates, self.measured, Sizing::Usual)
    }

    pub fn energy(&self) -> EnergyReport {
        let (time_ns, energy_basis) = (self.speed().time_ns, Items::of(self.machine));
        let energy = self.tariff().whole().over(time_ns);
        EnergyReport {
            energy_nj: energy.total_nj(),
            energy,
            energy_trust: energy_basis.trust().to_string(),
            energy_basis,
            power_mw: energy.power_mw(time_ns),
            energy_per_byte_nj: energy.per_byte_nj(self.bytes()),
        }
    }
}

impl EnergyReport {
    /// For a table: the whole and then each item, as a name, a figure and a remark.
    pub(crate) fn rows(&self) -> Vec<Vec<String>> {
        let power = self.power_mw.map(|mw| format!("{mw:.2} mW"));
        let rates = Vec::from_iter(
            power.into_iter().chain(self.energy_per_byte_nj.map(|nj| format!("{nj:.3} nJ a byte"))),
        );
        let items = self
            .energy
            .named()
            .into_iter()
            .zip(self.energy_basis.named())
            .filter(|((_, nj), _)| **nj > 0.0);
        let items = items.map(|((name, nj), (_, Basis { trust, process }))| {
            vec![
                format!("    {name}"),
                nanojoules(*nj),
                format!("{:4.1}%  {trust}; {process}", 100.0 * nj / self.energy_nj),
            ]
        });
        [vec!["  energy nJ".into(), nanojoules(self.energy_nj), rates.join(", ")]]
            .into_iter()
            .chain(items)
            .collect()
    }
}

pub fn nanojoules(nj: f64) -> String {
    format!("{nj:.*}", if nj < 1e5 { 2 } else { 0 })
}
