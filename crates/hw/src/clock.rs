//! How fast a core can be clocked with its extensions attached, and what that makes of cycles.

use coresweep_machine::{Core, Trust};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    /// The longer of the core's own period and the path through its extensions.
    pub period_ps: f64,
    pub core_period_ps: f64,
    /// An extension sets the period, and so slows every instruction.
    pub slows_core: bool,
    pub trust: Trust,
}

/// A run at a clock. Without bytes that it processes, or without a cycle, it has no throughput.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    pub time_ns: f64,
    pub throughput_mbps: Option<f64>,
    /// In Mbit/s for each kGE.
    pub throughput_per_kge: Option<f64>,
}

impl Clock {
    /// `path_ps` is [`AreaReport::path_ps`](crate::AreaReport::path_ps).
    pub fn new(core: &Core, path_ps: f64) -> Option<Clock> {
        let own = core.clock.as_ref()?;
        let core_period_ps = f64::from(own.period_ps);
        let slows_core = path_ps > core_period_ps;
        let trust = if slows_core { Trust::Estimated } else { own.trust };
        Some(Clock { period_ps: path_ps.max(core_period_ps), core_period_ps, slows_core, trust })
    }

    pub fn speed(&self, cycles: u64, bytes: Option<f64>, area_kge: f64) -> Speed {
        let time_ns = cycles as f64 * self.period_ps / 1000.0;
        let mbps = bytes.map(|bytes| 8000.0 * bytes / time_ns);
        let kept = |value: f64| value.is_finite().then(|| (value * 1e6).round() / 1e6);
        Speed {
            time_ns,
            throughput_mbps: mbps.and_then(kept),
            throughput_per_kge: mbps.and_then(|mbps| kept(mbps / area_kge)),
        }
    }

    /// Where the period comes from, and how far it can be trusted.
    pub fn remark(&self) -> String {
        let Clock { core_period_ps, trust, .. } = self;
        match self.slows_core {
            true => format!("an extension slows the core from {core_period_ps} ps ({trust})"),
            false => format!("the core's own ({trust})"),
        }
    }
}
