//! A study, read from its file. Every name in it is checked here, so that a slip is reported with
//! its line before anything runs.

mod axis;
mod choices;
mod file;
mod names;
mod selector;
mod synthesised;

use std::sync::Arc;

use coresweep_machine::ExtensionSpec;
use coresweep_machine::board::BOARD;
use coresweep_source::{Error, Files, Kind, Location, Result, SourceFile, Span, Spanned, suggest};
use coresweep_workload::{BuildSettings, Until, Variant, Workload};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

pub(crate) use axis::Axis;
use choices::Choice;
use file::StudyFile;
pub use file::study_schema;
use selector::Vocabulary;
pub(crate) use selector::{Selector, Software};
use synthesised::Synthesised;
pub(crate) use synthesised::{Supplied, SuppliedArea, SuppliedTiming};

use crate::results::INPUT_AXIS;
use crate::{Metric, Outline, Value};

pub(crate) const APPLIED: &str = "applied";

type Workloads = IndexMap<String, (Workload, Span)>;

pub struct Study {
    pub(crate) files: Files,
    pub(crate) location: Location,
    pub(crate) outline: Outline,
    pub(crate) cores: Vec<(String, Span)>,
    pub(crate) choices: Vec<Choice>,
    pub(crate) workloads: Workloads,
    /// For each workload that has the variant [`APPLIED`], the one that it is made from.
    pub(crate) applied: IndexMap<String, Variant>,
    pub(crate) axes: Vec<Axis>,
    pub(crate) exclusions: Vec<Selector>,
    pub(crate) baseline: Option<Selector>,
    pub(crate) synthesised: Vec<Synthesised>,
}

impl Study {
    /// Loads a shipped study, or the file at a path.
    pub fn load(files: &Files, name: &str) -> Result<Study> {
        let found = files.find(&[Kind::Study], name, None);
        if let Ok(workload) = files.find(&[Kind::Workload], name, None)
            && (workload.is_shipped() || workload.stem() == "workload")
            && found.as_ref().ok().is_none_or(|study| study.stem() == "workload")
            && Workload::load(files, name, None).is_ok()
        {
            let help = "`coresweep new study NAME` writes a study to list it in, and \
                        `coresweep run` runs it once";
            return Err(Error::new(format!("`{name}` is a workload, and not a study"), help));
        }
        let location = found?;
        let source = files.read_text(&location)?;
        source.require_format(1)?;
        Reader { files, file: &source.parse_toml()?, source: &source }.study()
    }

    pub fn name(&self) -> &str {
        &self.outline.name
    }

    pub fn location(&self) -> &Location {
        &self.location
    }
}

/// A file with the `usual` name is called after its folder, and any other after itself.
pub(crate) fn name_of(location: &Location, usual: &str) -> String {
    let identity = location.identity();
    match identity.path().parent().and_then(|folder| folder.file_name()) {
        Some(folder) if location.stem() == usual => folder.to_string_lossy().into_owned(),
        _ => location.stem(),
    }
}

struct Reader<'a> {
    files: &'a Files,
    source: &'a Arc<SourceFile>,
    file: &'a StudyFile,
}

impl Reader<'_> {
    fn study(&self) -> Result<Study> {
        let (file, location) = (self.file, &self.source.location);
        let cores = self.list(&file.cores, "core", |name| self.resolve(&[Kind::Core], name))?;
        let choices = self.choices()?;
        let mut workloads = self.workloads()?;
        let until = self.end(&mut workloads)?;
        let applied = self.add_applied(&mut workloads)?;
        let axes = self.axes(&workloads)?;
        self.require_throughput(&workloads)?;
        self.require_varying_objectives(&workloads)?;

        let mut vocabulary = machine_vocabulary(&cores, &choices, &axes);
        let synthesised =
            file.synthesised.iter().map(|it| Synthesised::read(self.source, it, &vocabulary));
        let synthesised = synthesised.collect::<Result<_>>()?;
        vocabulary.extend(software_vocabulary(&workloads, &axes));
        let selector = |table| Selector::new(self.source, table, &vocabulary);

        Ok(Study {
            files: self.files.clone(),
            location: location.clone(),
            outline: Outline {
                name: name_of(location, "study"),
                description: file.description.clone(),
                axes: axes.iter().map(|axis| axis.name.clone()).collect(),
                conditions: self.conditions(&axes)?,
                objectives: self.objectives()?,
                limits: self.limits()?,
                weights: self.weights(&workloads)?,
                max_cycles: file.max_cycles.map_or(USUAL_MAX_CYCLES, Into::into),
                until,
                count_memory: file.count_memory,
                names: names::read(
                    self.source,
                    &file.names,
                    &nameable(&vocabulary, &choices, &axes),
                )?,
                left_out: Vec::new(),
            },
            exclusions: file.exclude.iter().map(selector).collect::<Result<_>>()?,
            baseline: file.baseline.as_ref().map(selector).transpose()?,
            cores,
            choices,
            workloads,
            applied,
            axes,
            synthesised,
        })
    }

    fn span<T>(&self, value: &Spanned<T>) -> Span {
        self.source.span(value.span())
    }

    /// Reads a list that has at least one entry, and none twice.
    fn list<W, T: Eq + std::hash::Hash>(
        &self,
        list: &Spanned<Vec<Spanned<W>>>,
        what: &str,
        read: impl Fn(&W) -> Result<T>,
    ) -> Result<Vec<(T, Span)>> {
        let mut entries = IndexMap::new();
        for written in list.get_ref() {
            let span = self.span(written);
            if entries.insert(marked(read(written.get_ref()), &span)?, span.clone()).is_some() {
                let error = Error::new(format!("this {what} is listed twice"), "remove one");
                return Err(error.at(&span, ""));
            }
        }
        if entries.is_empty() {
            let help =
                if what.ends_with("extensions") { "write `[[]]` for none" } else { "add one" };
            return Err(
                Error::new(format!("the list has no {what}"), help).at(&self.span(list), "")
            );
        }
        Ok(entries.into_iter().collect())
    }

    /// A shipped name in its own spelling, or else the path as it is written.
    fn resolve(&self, kinds: &[Kind], name: &str) -> Result<String> {
        let is_listed = |it: &Location| {
            kinds.iter().any(|&kind| self.files.shipped(kind, &it.stem()).as_ref() == Some(it))
        };
        Ok(match self.files.find(kinds, name, Some(&self.source.location))? {
            shipped @ Location::Shipped(_) if !name.contains('/') && is_listed(&shipped) => {
                shipped.stem()
            }
            _ => name.to_owned(),
        })
    }

    fn choices(&self) -> Result<Vec<Choice>> {
        let listed = match &self.file.extensions {
            Some(choices) => self.list(choices, "choice of extensions", |it| self.choice(it))?,
            None => vec![(Vec::new(), self.span(&self.file.cores))],
        };
        let optional = self.file.subsets.as_ref();
        let optional = optional.map(|list| self.list(list, "extension", |it| self.extension(it)));
        choices::choices(&listed, &optional.transpose()?.unwrap_or_default())
    }

    fn choice(&self, written: &toml::Value) -> Result<Vec<String>> {
        let Ok(names) = written.clone().try_into::<Vec<String>>() else {
            let help = r#"`[[], ["a"], ["a", "b"]]` tries no extension, `a` alone, and both"#;
            return Err(Error::new("each choice of extensions is a list of names", help));
        };
        names.iter().map(|name| self.extension(name)).collect()
    }

    fn extension(&self, written: &str) -> Result<String> {
        let extension: ExtensionSpec = written.parse()?;
        let name = self.resolve(&[Kind::Extension, Kind::Base], &extension.name)?;
        Ok(ExtensionSpec { name, ..extension }.to_string())
    }

    /// Entries that name variants of one workload, as `NAME:VARIANT`, become one.
    fn workloads(&self) -> Result<Workloads> {
        let mut workloads = Workloads::new();
        for (written, span) in self.list(&self.file.workloads, "workload", |it| Ok(it.clone()))? {
            let from = Some(&self.source.location);
            let mut workload = marked(Workload::load(self.files, &written, from), &span)?;
            let variant = &workload.default_variant().name;
            let split = written.rsplit_once(':').filter(|it| it.1.eq_ignore_ascii_case(variant));
            let name = split.map_or(written.as_str(), |(name, _)| name);
            let is_shipped = workload.location.is_shipped() && !name.contains('/');
            let name = if is_shipped { workload.name.clone() } else { name.to_owned() };
            match workloads.get_mut(&name) {
                Some((known, _)) => {
                    workload
                        .variants
                        .retain(|new| known.variants.iter().all(|it| it.name != new.name));
                    known.variants.append(&mut workload.variants);
                }
                None => drop(workloads.insert(name, (workload, span))),
            }
        }
        Ok(workloads)
    }

    /// Gives the workloads that `until` ends.
    fn end(&self, workloads: &mut Workloads) -> Result<IndexMap<String, Until>> {
        let mut ended = IndexMap::new();
        let Some(until) = &self.file.until else { return Ok(ended) };
        for (name, (workload, _)) in workloads {
            if workload.is_plain() || workload.until().is_some() {
                marked(workload.end_at(until.get_ref()), &self.span(until))?;
                ended.insert(name.clone(), until.get_ref().clone());
            }
        }
        if ended.is_empty() {
            let help = "it is for plain programs, and for workloads with an `until` of their own";
            return Err(Error::new("`until` ends no workload of this study", help)
                .at(&self.span(until), ""));
        }
        Ok(ended)
    }

    fn add_applied(&self, workloads: &mut Workloads) -> Result<IndexMap<String, Variant>> {
        let Some(key) = self.file.apply.as_ref().filter(|it| *it.get_ref()) else {
            return Ok(IndexMap::new());
        };
        let add = |(name, (workload, _)): (&String, &mut (Workload, Span))| {
            if workload.variants.iter().any(|it| it.name.eq_ignore_ascii_case(APPLIED)) {
                let error = Error::new(
                    format!("`{name}` already has a variant `{APPLIED}`"),
                    "rename that one",
                );
                return Err(error.at(&self.span(key), ""));
            }
            let plain = workload.variants.iter().find(|it| it.extensions.is_empty());
            let is_listed = workload.variants.iter().any(|it| it.name == workload.baseline.name);
            let source = plain.filter(|_| !is_listed).unwrap_or(&workload.baseline).clone();
            let mut applied = source.clone();
            applied.name = APPLIED.into();
            workload.variants.push(applied);
            Ok((name.clone(), source))
        };
        workloads.iter_mut().map(add).collect()
    }

    /// In all but its place in the file, the board is an axis.
    fn boards(&self) -> Result<Option<Axis>> {
        let Some(list) = &self.file.boards else { return Ok(None) };
        let boards = self.list(list, "board", |name| self.resolve(&[Kind::Board], name))?;
        let values = boards.into_iter().map(|(name, _)| Value::Text(name)).collect();
        Ok(Some(Axis { name: BOARD.into(), values, span: self.span(list) }))
    }

    fn axes(&self, workloads: &Workloads) -> Result<Vec<Axis>> {
        let inputs = || workloads.values().flat_map(|it| it.0.inputs()).map(|(name, _)| name);
        let mut axes = Vec::from_iter(self.boards()?);
        for (name, written, span) in axis::entries(self.source, &self.file.axes) {
            let values = marked(axis::values(written), &span)?;
            let is_length = |value: &Value| matches!(value, Value::Whole(0..));
            let refusal = match name.strip_prefix(INPUT_AXIS) {
                _ if name == BOARD => Some(Error::new(
                    "boards are not listed under `axes`",
                    "write `boards = [...]` beside `cores`",
                )),
                _ if axes.iter().any(|axis| axis.name == name) => {
                    Some(Error::new(format!("`{name}` is an axis twice"), "remove one"))
                }
                Some(input) if inputs().all(|known| known != input) => {
                    let title = format!("no workload of this study has an input `{input}`");
                    Some(Error::new(title, suggest(input, inputs())))
                }
                Some(_) if !values.iter().all(is_length) => {
                    Some(Error::new(format!("`{name}` is a length"), "give whole numbers of bytes"))
                }
                None if BuildSettings::is_key(&name) => build_refusal(&name, &values, workloads),
                _ => None,
            };
            if let Some(error) = refusal {
                return Err(error.at(&span, ""));
            }
            axes.push(Axis { name, values, span });
        }
        Ok(axes)
    }

    fn conditions(&self, axes: &[Axis]) -> Result<Vec<String>> {
        let known = || ["core"].into_iter().chain(axes.iter().map(|axis| axis.name.as_str()));
        let mut chosen = IndexSet::new();
        for name in &self.file.conditions {
            chosen.insert(self.known(name, known(), "axis")?);
        }
        chosen.extend(axes.iter().filter(|axis| axis.is_input()).map(|axis| axis.name.clone()));
        Ok(chosen.into_iter().collect())
    }

    fn known<'k>(
        &self,
        name: &Spanned<String>,
        known: impl Iterator<Item = &'k str> + Clone,
        what: &str,
    ) -> Result<String> {
        let found = selector::spelling(name.get_ref(), known.clone());
        found.map(str::to_owned).ok_or_else(|| {
            let help = suggest(name.get_ref(), known);
            Error::new(format!("this study has no {what} `{name}`"), help).at(&self.span(name), "")
        })
    }

    fn objectives(&self) -> Result<Vec<Metric>> {
        let Some(list) = &self.file.objectives else {
            return Ok(vec![Metric::TimeNs, Metric::CodeBytes, Metric::AreaKge]);
        };
        Ok(self.list(list, "objective", |&it| Ok(it))?.into_iter().map(|it| it.0).collect())
    }

    fn limits(&self) -> Result<IndexMap<Metric, f64>> {
        let limits = self.file.limits.iter();
        limits.map(|(&metric, limit)| Ok((metric, amount(self.source, limit, 0.0)?))).collect()
    }

    fn require_varying_objectives(&self, workloads: &Workloads) -> Result<()> {
        let timed = workloads.iter().find(|(_, (workload, _))| workload.is_timed());
        let fixed = self.objectives()?.into_iter().find(|it| it.follows_duration());
        let Some((metric, (name, (_, span)))) = fixed.zip(timed) else { return Ok(()) };
        let title =
            format!("`{name}` runs for a given time, so `{}` cannot rank its points", metric.key());
        let help = "end it at a symbol, or choose `objectives` such as `busy_cycles`, `energy_nj` and `area_kge`";
        Err(Error::new(title, help).at(span, ""))
    }

    fn require_throughput(&self, workloads: &Workloads) -> Result<()> {
        let mut metrics = self.objectives()?.into_iter().chain(self.file.limits.keys().copied());
        let lacking = workloads.iter().find(|(_, (workload, _))| !workload.has_throughput());
        let Some((metric, (name, (_, span)))) = metrics.find(|it| it.needs_bytes()).zip(lacking)
        else {
            return Ok(());
        };
        let title = format!("`{}` needs the bytes that `{name}` processes", metric.key());
        let whole = if metric.is_energy() { Metric::EnergyNj } else { Metric::TimeNs };
        let help = format!(
            "give its workload.toml a key such as `processed = 64`, or use `{}`",
            whole.key()
        );
        Err(Error::new(title, help).at(span, ""))
    }

    fn weights(&self, workloads: &Workloads) -> Result<IndexMap<String, f64>> {
        let weight = |(name, weight)| {
            let name = self.known(name, workloads.keys().map(String::as_str), "workload")?;
            Ok((name, amount(self.source, weight, 1e-9)?))
        };
        self.file.weights.iter().map(weight).collect()
    }
}

fn amount(file: &Arc<SourceFile>, written: &Spanned<f64>, least: f64) -> Result<f64> {
    const MOST: f64 = 1e18;
    if (least..=MOST).contains(written.get_ref()) {
        return Ok(written.get_ref().abs());
    }
    let help = format!("give a number from {least} to {MOST:e}");
    Err(Error::new("this number is out of range", help).at(&file.span(written.span()), ""))
}

fn build_refusal(axis: &str, values: &[Value], workloads: &Workloads) -> Option<Error> {
    let mut variants = workloads.values().flat_map(|it| &it.0.variants);
    if !variants.any(|variant| variant.takes(axis)) {
        let help =
            "it is for variants that are built from their sources; prebuilt ones stay as they are";
        return Some(Error::new(format!("`{axis}` changes no variant of this study"), help));
    }
    values.iter().find_map(|value| BuildSettings::new([(axis, value)]).err())
}

/// Adds the study's line to an error, after the line in another file that it may be about.
pub(crate) fn marked<T>(result: Result<T>, span: &Span) -> Result<T> {
    result.map_err(|error| error.at(span, ""))
}

fn machine_vocabulary(cores: &[(String, Span)], choices: &[Choice], axes: &[Axis]) -> Vocabulary {
    let extensions = Vec::from_iter(choices.iter().flat_map(|it| &it.extensions).unique().cloned());
    let mut vocabulary = Vocabulary::from([
        ("core".into(), cores.iter().map(|core| core.0.clone()).collect()),
        ("extension".into(), extensions.clone()),
        ("extensions".into(), extensions),
    ]);
    vocabulary.extend(axes.iter().filter(|axis| !axis.is_software()).map(Axis::words));
    vocabulary
}

fn software_vocabulary(workloads: &Workloads, axes: &[Axis]) -> Vocabulary {
    let variants = workloads.values().flat_map(|it| &it.0.variants);
    let mut vocabulary = Vocabulary::from([
        ("workload".into(), workloads.keys().cloned().collect()),
        ("variant".into(), variants.map(|variant| variant.name.clone()).collect()),
    ]);
    vocabulary.extend(axes.iter().filter(|axis| axis.is_software()).map(Axis::words));
    vocabulary
}

/// All that `[names]` can name, by kind.
fn nameable(vocabulary: &Vocabulary, choices: &[Choice], axes: &[Axis]) -> Vec<Vec<String>> {
    let words = |key: &str| vocabulary.get(key).cloned().unwrap_or_default();
    let whole =
        choices.iter().filter(|it| it.extensions.len() > 1).map(|it| it.extensions.join("+"));
    let mut kinds = vec![words("extension").into_iter().chain(whole).collect()];
    kinds.extend(["core", BOARD, "workload", "variant"].map(words));
    kinds.push(axes.iter().map(|axis| axis.name.clone()).collect());
    kinds
}

/// Some seconds of the native engine, after which a point is taken to be endless.
pub const USUAL_MAX_CYCLES: u64 = 10_000_000_000;
