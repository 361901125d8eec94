//! The format of `workload.toml`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use toml::Spanned;

pub const FORMAT: u32 = 1;

/// A name or a path, with its place in the file.
pub type Name = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// Checked before the rest is read.
    #[serde(rename = "format")]
    _format: u32,
    #[serde(default)]
    pub description: String,
    pub baseline: Option<Name>,
    pub core: Option<Name>,
    pub expected_stdout: Option<String>,
    pub region: Option<Region>,
    pub window: Option<Region>,
    #[serde(default)]
    pub inputs: IndexMap<String, Input>,
    #[serde(default)]
    pub outputs: IndexMap<String, Output>,
    pub variants: Spanned<IndexMap<String, Variant>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub start: Name,
    pub end: Name,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub symbol: Name,
    pub length_symbol: Option<Name>,
    pub value: Spanned<Hex>,
    #[serde(default, skip_serializing)]
    pub secret: bool,
    #[serde(default, skip_serializing)]
    pub random: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub symbol: Name,
    pub length_symbol: Option<Name>,
    pub expected: Option<Spanned<Hex>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    #[serde(default)]
    pub description: String,
    pub program: Name,
    pub specialized: Option<Name>,
    #[serde(default)]
    pub extensions: Vec<Name>,
    pub shares: Option<Spanned<usize>>,
}

/// Bytes, written as pairs of hexadecimal digits with any spaces between them.
#[derive(Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Hex(pub Vec<u8>);

impl TryFrom<String> for Hex {
    type Error = String;

    fn try_from(text: String) -> Result<Hex, String> {
        hex::decode(text.split_whitespace().collect::<String>()).map(Hex).map_err(|error| {
            format!(
                "expected bytes in hexadecimal, such as \"00ff\": {}",
                error.to_string().to_lowercase()
            )
        })
    }
}

impl Input {
    pub fn default_value(&self) -> &[u8] {
        &self.value.get_ref().0
    }
}
