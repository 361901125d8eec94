//! The format of `workload.toml`.

use std::num::NonZeroU64;

use coresweep_source::Spanned;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

/// A name or a path, with its place in the file.
pub type Name = Spanned<String>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    // Checked before the rest is read.
    #[serde(rename = "format")]
    #[schemars(range(min = 1, max = 1))]
    _format: u32,
    // Read before the rest.
    #[serde(default, rename = "include")]
    _include: Vec<String>,
    /// What `{stem}` stands for in the path of a prebuilt program.
    pub stem: Option<String>,
    #[serde(default)]
    pub description: String,
    pub baseline: Option<Name>,
    pub core: Option<Name>,
    pub expected_stdout: Option<String>,
    /// What throughput is counted over: a list of inputs, or a number of bytes. By default, the
    /// inputs with a `length_symbol`.
    pub processed: Option<Spanned<Processed>>,
    pub region: Option<Region>,
    pub window: Option<Region>,
    #[serde(default)]
    pub inputs: IndexMap<String, Input>,
    #[serde(default)]
    pub outputs: IndexMap<String, Output>,
    #[serde(default)]
    pub declassify: Vec<Spanned<Declassify>>,
    pub variants: Spanned<IndexMap<Name, Variant>>,
}

#[derive(Deserialize)]
pub struct Includes {
    #[serde(default)]
    pub include: Vec<Name>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(try_from = "RegionKeys")]
pub enum Region {
    Marks {
        start: Name,
        end: Name,
    },
    /// From each call of it to its return.
    Function(Name),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { function = \"NAME\" }")]
struct RegionKeys {
    function: Option<Name>,
    start: Option<Name>,
    end: Option<Name>,
}

impl Region {
    pub(crate) fn first_symbol(&self) -> &str {
        let (Region::Marks { start: name, .. } | Region::Function(name)) = self;
        name.get_ref()
    }
}

impl TryFrom<RegionKeys> for Region {
    type Error = &'static str;

    fn try_from(keys: RegionKeys) -> Result<Region, &'static str> {
        match (keys.function, keys.start, keys.end) {
            (Some(function), None, None) => Ok(Region::Function(function)),
            (None, Some(start), Some(end)) => Ok(Region::Marks { start, end }),
            (None, Some(_), None) => Err("missing field `end`"),
            (None, None, Some(_)) => Err("missing field `start`"),
            _ => Err("expected either `function`, or `start` and `end`"),
        }
    }
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub symbol: Name,
    pub length_symbol: Option<Name>,
    pub value: Spanned<Hex>,
    #[serde(default, skip_serializing)]
    pub secret: bool,
    #[serde(default, skip_serializing)]
    pub random: bool,
    /// The parts of a secret that anyone may know.
    #[serde(default, skip_serializing)]
    pub public: Vec<Spanned<ByteRange>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByteRange {
    pub start: usize,
    pub bytes: usize,
}

/// A value that follows from a secret, but that the scheme makes public.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declassify {
    pub function: Name,
    /// On entry, this argument, counted from 0; or with a length, the bytes that it points to.
    pub argument: Option<u32>,
    pub bytes: Option<u32>,
    pub length_argument: Option<u32>,
    /// On return, its result.
    #[serde(default)]
    pub result: bool,
    /// On return, this variable.
    pub symbol: Option<Name>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub symbol: Name,
    pub length_symbol: Option<Name>,
    pub expected: Option<Spanned<Hex>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    #[serde(default)]
    pub description: String,
    pub program: Option<Name>,
    pub specialized: Option<Name>,
    pub sources: Option<Spanned<Vec<Name>>>,
    pub build: Option<Spanned<String>>,
    pub cflags: Option<Spanned<String>>,
    pub compiler: Option<Spanned<Compiler>>,
    pub libc: Option<Spanned<Libc>>,
    pub families: Option<Spanned<Vec<Name>>>,
    pub watch: Option<Spanned<Vec<Name>>>,
    pub build_seconds: Option<Spanned<NonZeroU64>>,
    #[serde(default)]
    pub extensions: Vec<Name>,
    pub shares: Option<Spanned<usize>>,
}

/// What throughput is counted over.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of bytes, or a list of the names of inputs")]
pub enum Processed {
    Bytes(u32),
    Inputs(Vec<String>),
}

/// Bytes, written as pairs of hexadecimal digits with any spaces between them.
#[derive(Deserialize, JsonSchema, Serialize)]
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

pub fn workload_schema() -> schemars::Schema {
    let mut schema = coresweep_source::schema_of::<Manifest>("workload");
    // All but the format may come from a file that is included.
    for name in ["Input", "Output"] {
        let keys =
            schema.pointer_mut(&format!("/definitions/{name}")).and_then(|it| it.as_object_mut());
        keys.map(|keys| keys.shift_remove("required"));
    }
    schema.insert("required".into(), ["format"].into());
    schema
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    Gcc,
    Clang,
    /// The assembler of `coresweep asm`.
    Coresweep,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Libc {
    /// The small library that coresweep supplies.
    #[default]
    Minimal,
    Picolibc,
}
