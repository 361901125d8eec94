//! How far a figure can be trusted.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In order of trust, so a figure made of several has the least of their labels.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    #[default]
    Estimated,
    Calibrated,
    Manual,
    Synthesis,
    Rtl,
}

impl fmt::Display for Trust {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Trust::Estimated => "estimated",
            Trust::Calibrated => "calibrated to a paper",
            Trust::Manual => "taken from a manual",
            Trust::Synthesis => "checked against synthesis",
            Trust::Rtl => "checked against RTL",
        })
    }
}
