//! Energy, item by item, and what each item rests on.

use coresweep_machine::core::{PROCESS, Ram};
use coresweep_machine::{Machine, Trust};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Items<T> {
    /// Its switching and its clock, with the interface to its extensions.
    pub core: T,
    pub extensions: T,
    /// For code and for data, with any caches.
    pub memory: T,
    /// Of all those.
    pub leakage: T,
}

/// In nanojoules.
pub type Energy = Items<f64>;

/// All of a run's energy that does not depend on its clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Consumption {
    pub core_nj: f64,
    pub extensions_nj: f64,
    pub memory_nj: f64,
    pub leakage_uw: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Basis {
    #[serde(with = "in_words")]
    pub trust: Trust,
    pub process: String,
}

impl<T> Items<T> {
    /// Each with its name in files.
    pub fn named(&self) -> [(&'static str, &T); 4] {
        [
            ("core", &self.core),
            ("extensions", &self.extensions),
            ("memory", &self.memory),
            ("leakage", &self.leakage),
        ]
    }
}

/// To whole femtojoules, so that equal figures print and compare alike.
pub fn rounded(nj: f64) -> f64 {
    (nj * 1e6).round() / 1e6 + 0.0
}

impl Consumption {
    /// What comes, over `time_ns`, to the geometric mean of some energies, with the mean of each
    /// item's share. The weights add up to 1.
    pub fn mean<'a>(
        all: impl Iterator<Item = (&'a Energy, f64)> + Clone,
        time_ns: f64,
    ) -> Consumption {
        let total = |energy: &Energy| energy.total_nj().max(f64::MIN_POSITIVE);
        let whole =
            libm::exp(all.clone().map(|(energy, weight)| weight * libm::log(total(energy))).sum());
        let part = |of: fn(&Energy) -> f64| {
            whole * all.clone().map(|(it, weight)| weight * of(it) / total(it)).sum::<f64>()
        };
        Consumption {
            core_nj: rounded(part(|it| it.core)),
            extensions_nj: rounded(part(|it| it.extensions)),
            memory_nj: rounded(part(|it| it.memory)),
            leakage_uw: if time_ns > 0.0 {
                rounded(1e6 * part(|it| it.leakage) / time_ns)
            } else {
                0.0
            },
        }
    }

    pub fn over(self, time_ns: f64) -> Energy {
        let leakage = rounded(self.leakage_uw * time_ns / 1e6);
        Items {
            core: self.core_nj,
            extensions: self.extensions_nj,
            memory: self.memory_nj,
            leakage,
        }
    }
}

impl Energy {
    pub fn total_nj(&self) -> f64 {
        rounded(self.core + self.extensions + self.memory + self.leakage)
    }

    /// None for no time.
    pub fn power_mw(&self, time_ns: f64) -> Option<f64> {
        Some(rounded(1000.0 * self.total_nj() / time_ns)).filter(|it| it.is_finite())
    }

    pub fn per_byte_nj(&self, bytes: Option<f64>) -> Option<f64> {
        Some(rounded(self.total_nj() / bytes?)).filter(|it| it.is_finite())
    }
}

impl Items<Basis> {
    pub fn of(machine: &Machine) -> Items<Basis> {
        let basis = |trust: Trust, process: &str| Basis { trust, process: process.into() };
        let (energy, is_extended) = (&machine.core.energy, machine.extensions().next().is_some());
        // The gates were simulated with the core's own timing, and with nothing attached.
        let is_as_checked = !is_extended && machine.core.timing_trust > Trust::Estimated;
        let trust = if is_as_checked || energy.trust < Trust::Synthesis {
            energy.trust
        } else {
            Trust::Estimated
        };
        Items {
            core: basis(trust, energy.process()),
            extensions: basis(Trust::Estimated, PROCESS),
            memory: basis(Trust::Estimated, Ram::PROCESS),
            leakage: basis(Trust::Estimated, energy.process()),
        }
    }

    /// That of their sum.
    pub fn trust(&self) -> Trust {
        self.named().iter().map(|(_, it)| it.trust).min().unwrap_or_default()
    }
}

/// As all other labels in results are.
mod in_words {
    use coresweep_machine::{Label, Trust};
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(trust: &Trust, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(trust)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Trust, D::Error> {
        Ok(Label::deserialize(from)?.trust)
    }
}
