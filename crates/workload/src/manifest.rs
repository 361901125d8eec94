//! The format of `workload.toml`.

use std::num::NonZeroU64;
use std::ops::Range;

use coresweep_source::Spanned;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Until;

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
    /// Up to 16 files whose keys count as if they stood here, before this file's own. Tables are
    /// joined, and a later value replaces an earlier one. Their paths start from here too, and they
    /// cannot include others.
    #[serde(default, rename = "include")]
    _include: Vec<String>,
    /// What `{stem}` stands for in `program` and `specialized`, so that included variants can serve
    /// several workloads.
    pub stem: Option<String>,
    /// One line, for `coresweep list workloads`.
    #[serde(default)]
    pub description: String,
    /// The variant that the others are checked against. By default the first.
    pub baseline: Option<Name>,
    /// The core to use when none is named. By default the program's header chooses.
    pub core: Option<Name>,
    /// The exact standard output for the default inputs.
    pub expected_stdout: Option<String>,
    /// What throughput is counted over: a list of inputs, such as `["message"]`, or a number of
    /// bytes. By default the inputs with a `length_symbol`.
    pub processed: Option<Spanned<Processed>>,
    /// Where a run ends if the program does not exit: a visit of a symbol, such as `"tick:100"`, or
    /// a time, such as `"10ms"` or `"50000cycles"`.
    pub until: Option<Spanned<Until>>,
    /// The part of the run that is measured. By default all of it.
    pub region: Option<Region>,
    /// Further regions, by name, each of whose visits is timed.
    #[serde(default)]
    pub regions: IndexMap<String, Region>,
    /// The part of the run that a leakage test samples, between two symbols. By default the region.
    pub window: Option<Region>,
    /// What is written into the program before it starts. Each input has one of `value`, `file`,
    /// `values` and `files`.
    #[serde(default)]
    pub inputs: IndexMap<String, Input>,
    /// What is read from the program when it ends. An output with nothing expected is compared with
    /// the baseline's.
    #[serde(default)]
    pub outputs: IndexMap<String, Output>,
    /// Values that follow from a secret, but that the scheme makes public.
    #[serde(default)]
    pub declassify: Vec<Spanned<Declassify>>,
    /// The builds of the program. Each has a `program`, `sources` or a `build` command.
    pub variants: Spanned<IndexMap<Name, Variant>>,
}

/// Read before the rest.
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
    /// A function. Counting starts before its first instruction and stops after it has returned,
    /// for each call.
    function: Option<Name>,
    /// Or else a symbol: counting starts before the instruction there.
    start: Option<Name>,
    /// With `start`, the symbol before whose instruction counting stops.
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
    /// The array that receives the input. Its size is the capacity. Required.
    pub symbol: Name,
    /// An integer that receives the length in bytes. Without one, the length cannot change.
    pub length_symbol: Option<Name>,
    /// The default input, in hexadecimal and in memory order, with any spaces between the bytes.
    #[serde(skip_serializing)]
    value: Option<Spanned<Hex>>,
    /// A file with its bytes.
    #[serde(skip_serializing)]
    file: Option<Name>,
    /// Several inputs in hexadecimal: the program runs once on each.
    #[serde(default, skip_serializing)]
    values: Vec<Spanned<Hex>>,
    /// Files, or folders of them: the program runs once on each.
    #[serde(default, skip_serializing)]
    files: Vec<Name>,
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub given: Given,
    /// A leakage test varies it, and the constant-time check follows it.
    #[serde(default, skip_serializing)]
    pub secret: bool,
    /// It holds masks, which a leakage test draws afresh for each trace. Other runs use `value`.
    #[serde(default, skip_serializing)]
    pub random: bool,
    /// The parts of a secret that anyone may know.
    #[serde(default, skip_serializing)]
    pub public: Vec<Spanned<ByteRange>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByteRange {
    /// The offset of the first such byte.
    pub start: usize,
    /// How many there are.
    pub bytes: usize,
}

/// A value that follows from a secret, but that the scheme makes public.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declassify {
    /// The function at which the value becomes public. It must not be inlined; nor, for an
    /// argument, specialised by the compiler.
    pub function: Name,
    /// This argument becomes public on entry. They count from 0, and it must be in a register. With
    /// a length, the bytes that it points to do instead, up to 1 MiB.
    pub argument: Option<u32>,
    /// The length of what `argument` points to, or of a result that takes several registers.
    pub bytes: Option<u32>,
    /// Or else the argument that holds the length of what `argument` points to.
    pub length_argument: Option<u32>,
    /// The function's result becomes public on return.
    #[serde(default)]
    pub result: bool,
    /// This variable becomes public on return.
    pub symbol: Option<Name>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    /// The array that is read when the run ends. Required.
    pub symbol: Name,
    /// An integer that the program sets to the length in bytes. By default the whole array is read.
    pub length_symbol: Option<Name>,
    /// The right output for the default inputs, in hexadecimal.
    #[serde(skip_serializing)]
    expected: Option<Spanned<Hex>>,
    /// A file with its bytes.
    #[serde(skip_serializing)]
    expected_file: Option<Name>,
    /// The right output of each run, in hexadecimal.
    #[serde(default, skip_serializing)]
    expected_values: Vec<Spanned<Hex>>,
    /// Files, or folders of them, with the right output of each run.
    #[serde(default, skip_serializing)]
    expected_files: Vec<Name>,
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub given: Given,
}

/// The four keys that can give an input or an output its bytes.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub value: Option<&'a Spanned<Hex>>,
    pub file: Option<&'a Name>,
    pub values: &'a [Spanned<Hex>],
    pub files: &'a [Name],
}

/// What those come to: no value, one for all runs, or one for each.
#[derive(Default, Serialize)]
pub struct Given {
    #[serde(skip)]
    pub all: Vec<Value>,
    pub digest: String,
}

pub struct Value {
    pub bytes: Vec<u8>,
    pub file: Option<String>,
    pub span: Range<usize>,
}

impl Written<'_> {
    /// How many of the keys are there.
    pub fn count(self) -> usize {
        let lists = [self.values.len(), self.files.len()].into_iter().filter(|&length| length > 0);
        self.value.iter().count() + self.file.iter().count() + lists.count()
    }

    /// Without the keys whose values stand elsewhere.
    pub fn only(self, is_here: impl Fn(Range<usize>) -> bool) -> Self {
        Written {
            value: self.value.filter(|it| is_here(it.span())),
            file: self.file.filter(|it| is_here(it.span())),
            values: if self.values.iter().all(|it| is_here(it.span())) { self.values } else { &[] },
            files: if self.files.iter().all(|it| is_here(it.span())) { self.files } else { &[] },
        }
    }
}

impl Given {
    pub fn in_case(&self, case: Option<usize>) -> Option<&[u8]> {
        Some(&self.all.get(case.unwrap_or(0)).or(self.all.first())?.bytes)
    }
}

impl Value {
    /// What messages call it.
    pub fn noun(&self) -> String {
        self.file.as_ref().map_or("the value".into(), |path| format!("`{path}`"))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// One line about it.
    #[serde(default)]
    pub description: String,
    /// An ELF file that takes any length of input up to the capacity. With `build`, the file that
    /// the command writes, by default `$CORESWEEP_OUT`.
    pub program: Option<Name>,
    /// A build for exactly the default lengths, which is used whenever the inputs have those.
    pub specialized: Option<Name>,
    /// Files that end in `.c`, `.S` or `.s`, which are built for each machine.
    pub sources: Option<Spanned<Vec<Name>>>,
    /// A shell command that builds the program for each machine, in place of `sources`.
    pub build: Option<Spanned<String>>,
    /// Flags for compiling and linking, after `-O2 -g`. Spaces and quotes separate them as in a
    /// shell, and nothing is expanded.
    pub cflags: Option<Spanned<String>>,
    /// What builds the sources. By default `coresweep` on PIC24 or if every source ends in `.s`,
    /// and otherwise `gcc`.
    pub compiler: Option<Spanned<Compiler>>,
    /// The C library. By default `minimal`.
    pub libc: Option<Spanned<Libc>>,
    /// The cores that it is built for: any of `"rv32"`, `"mips"` and `"pic24"`. By default RV32 and
    /// MIPS if it is all C with the minimal library; otherwise the family of the workload's `core`,
    /// or RV32.
    pub families: Option<Spanned<Vec<Name>>>,
    /// All the files and folders that `build` reads, apart from the toolchain. While they stay the
    /// same, its results are cached. Without this, it runs in every sweep.
    pub watch: Option<Spanned<Vec<Name>>>,
    /// How long a compiler or the command may take; by default 600. It may print 16 MiB.
    pub build_seconds: Option<Spanned<NonZeroU64>>,
    /// The extensions that it needs, each as for `--ext`.
    #[serde(default)]
    pub extensions: Vec<Name>,
    /// Every run gives each secret as this many XOR shares, back to back at its symbol. By default
    /// 1, and at most 64.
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
    pub fn value(&self, case: Option<usize>) -> &[u8] {
        self.given.in_case(case).unwrap_or_default()
    }

    pub fn written(&self) -> Written<'_> {
        let (value, file) = (self.value.as_ref(), self.file.as_ref());
        Written { value, file, values: &self.values, files: &self.files }
    }
}

impl Output {
    pub fn written(&self) -> Written<'_> {
        let (value, file) = (self.expected.as_ref(), self.expected_file.as_ref());
        Written { value, file, values: &self.expected_values, files: &self.expected_files }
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
