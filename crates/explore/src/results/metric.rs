//! The figures that can be objectives or limits. For each, less is better.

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
}

impl Metric {
    pub const ALL: [Metric; 9] = [
        Metric::Cycles,
        Metric::CodeBytes,
        Metric::AreaKge,
        Metric::Instructions,
        Metric::RegionCodeBytes,
        Metric::TableBytes,
        Metric::StackBytes,
        Metric::UnitCycles,
        Metric::RandomBits,
    ];

    /// Its name in files.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// Its name for people, with its unit.
    pub fn title(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Metric::Cycles => ("cycles", "Cycles"),
            Metric::CodeBytes => ("code_bytes", "Code (bytes)"),
            Metric::AreaKge => ("area_kge", "Area (kGE)"),
            Metric::Instructions => ("instructions", "Instructions"),
            Metric::RegionCodeBytes => ("region_code_bytes", "Region's code (bytes)"),
            Metric::TableBytes => ("table_bytes", "Tables (bytes)"),
            Metric::StackBytes => ("stack_bytes", "Stack (bytes)"),
            Metric::UnitCycles => ("unit_cycles", "Unit's own cycles"),
            Metric::RandomBits => ("random_bits", "Random bits"),
        }
    }

    /// Whether its values are whole numbers.
    pub fn is_count(self) -> bool {
        self != Metric::AreaKge
    }

    /// Its value at a point. A failed point has only its machine's area.
    pub fn of(self, design: &Design, point: &Point) -> Option<f64> {
        let figures = point.outcome.figures();
        let count = match self {
            Metric::AreaKge => return Some(design.hardware.as_ref()?.area_kge),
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
