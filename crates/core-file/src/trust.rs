//! How far a figure can be trusted.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In order of trust, so a figure made of several has the least of their labels.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// It comes from a model, and nothing has confirmed it for this design.
    #[default]
    Estimated,
    /// A constant was fitted to a paper's figure, so agreement with that paper is no evidence.
    Calibrated,
    /// It is taken from a manual or a textbook.
    Manual,
    /// A study's own figure, in place of our estimate.
    #[schemars(skip)]
    Supplied,
    /// It was checked against synthesis of the design's RTL.
    Synthesis,
    /// It was checked against a simulation of the synthesised gates.
    GateLevel,
    /// It was checked against a simulation of the design's RTL.
    Rtl,
}

impl Trust {
    const ALL: [Trust; 7] = {
        use Trust::*;
        [Estimated, Calibrated, Manual, Supplied, Synthesis, GateLevel, Rtl]
    };
}

impl fmt::Display for Trust {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Trust::Estimated => "estimated",
            Trust::Calibrated => "calibrated to a paper",
            Trust::Manual => "taken from a manual",
            Trust::Supplied => "supplied by the study",
            Trust::Synthesis => "checked against synthesis",
            Trust::GateLevel => "checked against gate-level simulation",
            Trust::Rtl => "checked against RTL",
        })
    }
}

/// A level of trust with what qualifies it. Result files hold it as the text that it prints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Label {
    pub trust: Trust,
    /// The level is the core's, and its extensions take the cycles that they describe.
    pub has_extensions: bool,
    /// The parameters that were fitted to a paper. They show even where the level is lower.
    pub calibrated: Vec<String>,
}

const THROUGH: &str = " through ";

impl Label {
    pub const AS_DESCRIBED: &str = ", extensions as described";

    /// The label of a figure that rests on both.
    #[must_use]
    pub fn and(self, other: Label) -> Label {
        Label {
            trust: self.trust.min(other.trust),
            has_extensions: self.has_extensions || other.has_extensions,
            calibrated: [self.calibrated, other.calibrated].concat(),
        }
    }

    /// Without the names of parameters, and without the remark on extensions.
    pub fn brief(&self) -> String {
        match self.trust {
            Trust::Estimated if !self.calibrated.is_empty() => {
                format!("{}, and {}", self.trust, Trust::Calibrated)
            }
            trust => trust.to_string(),
        }
    }
}

impl From<Trust> for Label {
    fn from(trust: Trust) -> Label {
        Label { trust, ..Label::default() }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.brief())?;
        match &self.calibrated[..] {
            [] if self.has_extensions => out.write_str(Label::AS_DESCRIBED),
            [] => Ok(()),
            names => write!(out, "{THROUGH}{}", names.join(", ")),
        }
    }
}

impl From<Label> for String {
    fn from(label: Label) -> String {
        label.to_string()
    }
}

impl TryFrom<String> for Label {
    type Error = String;

    fn try_from(text: String) -> Result<Label, String> {
        let trust = Trust::ALL.into_iter().find(|it| text.starts_with(&it.to_string()));
        let names = text.split_once(THROUGH).into_iter().flat_map(|it| it.1.split(", "));
        Ok(Label {
            trust: trust.ok_or_else(|| format!("`{text}` is no label of trust"))?,
            has_extensions: text.ends_with(Label::AS_DESCRIBED),
            calibrated: names.map(str::to_owned).collect(),
        })
    }
}
