//! The figures that can be objectives or limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Design, Point};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Cycles,
    CodeBytes,
    AreaKge,
    Instructions,
    RegionCodeBytes,
    TableBytes,
    StackBytes,
    UnitCycles,
    RandomBits,
    ClockPs,
    TimeNs,
    ThroughputMbps,
    ThroughputPerKge,
}

impl Metric {
    pub const ALL: [Metric; 13] = [
        Metric::Cycles,
        Metric::CodeBytes,
        Metric::AreaKge,
        Metric::Instructions,
        Metric::RegionCodeBytes,
        Metric::TableBytes,
        Metric::StackBytes,
        Metric::UnitCycles,
        Metric::RandomBits,
        Metric::ClockPs,
        Metric::TimeNs,
        Metric::ThroughputMbps,
        Metric::ThroughputPerKge,
    ];

    /// Its name in files.
    pub fn key(self) -> &'static str {
        self.spelling().0
    }

    /// Its name for people, with its unit.
    pub fn title(self) -> &'static str {
        self.spelling().1
    }

    /// How many a table shows.
    pub fn decimals(self) -> usize {
        self.spelling().2
    }

    fn spelling(self) -> (&'static str, &'static str, usize) {
        match self {
            Metric::Cycles => ("cycles", "Cycles", 0),
            Metric::CodeBytes => ("code_bytes", "Code (bytes)", 0),
            Metric::AreaKge => ("area_kge", "Area (kGE)", 2),
            Metric::Instructions => ("instructions", "Instructions", 0),
            Metric::RegionCodeBytes => ("region_code_bytes", "Region's code (bytes)", 0),
            Metric::TableBytes => ("table_bytes", "Tables (bytes)", 0),
            Metric::StackBytes => ("stack_bytes", "Stack (bytes)", 0),
            Metric::UnitCycles => ("unit_cycles", "Unit's own cycles", 0),
            Metric::RandomBits => ("random_bits", "Random bits", 0),
            Metric::ClockPs => ("clock_ps", "Clock (ps)", 0),
            Metric::TimeNs => ("time_ns", "Time (ns)", 0),
            Metric::ThroughputMbps => ("throughput_mbps", "Throughput (Mbit/s)", 1),
            Metric::ThroughputPerKge => ("throughput_per_kge", "Mbit/s per kGE", 3),
        }
    }

    /// Whether a run counts it.
    pub fn is_count(self) -> bool {
        self != Metric::AreaKge && !self.needs_clock()
    }

    pub fn needs_clock(self) -> bool {
        matches!(self, Metric::ClockPs | Metric::TimeNs) || self.is_throughput()
    }

    /// More of these is better, and less of every other.
    pub fn is_throughput(self) -> bool {
        matches!(self, Metric::ThroughputMbps | Metric::ThroughputPerKge)
    }

    /// A finite number, not negative, that falls as the figure gets better.
    pub(super) fn cost(self, value: f64) -> f64 {
        // A large one, since the knee's scale is logarithmic only well above 1.
        if self.is_throughput() { 1e12 / value.max(1e-9) } else { value }
    }

    pub(super) fn keeps_to(self, limit: f64, value: f64) -> bool {
        if self.is_throughput() { value >= limit } else { value <= limit }
    }

    /// Its value at a point. A failed point has only its machine's area and clock.
    pub fn of(self, design: &Design, point: &Point) -> Option<f64> {
        let (hardware, figures) = (design.hardware.as_ref(), point.outcome.figures());
        let speed = || {
            let (hardware, figures) = (hardware?, figures?);
            Some(hardware.clock?.speed(figures.cycles, figures.processed_bytes, hardware.area_kge))
        };
        let count = match self {
            Metric::AreaKge => return Some(hardware?.area_kge),
            Metric::ClockPs => return Some(hardware?.clock?.period_ps),
            Metric::TimeNs => return Some(speed()?.time_ns),
            Metric::ThroughputMbps => return speed()?.throughput_mbps,
            Metric::ThroughputPerKge => return speed()?.throughput_per_kge,
            Metric::Cycles => figures?.cycles,
            Metric::CodeBytes => figures?.code_bytes,
            Metric::Instructions => figures?.instructions,
            Metric::RegionCodeBytes => figures?.region_code_bytes,
            Metric::TableBytes => figures?.table_bytes,
            Metric::StackBytes => figures?.stack_bytes,
            Metric::UnitCycles => figures?.unit_cycles,
            Metric::RandomBits => figures?.random_bits,
        };
        Some(count as f64)
    }
}
