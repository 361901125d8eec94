//! Finding and reading files, shipped or the user's own.

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Location, Result, SourceFile, correction, suggest};

const MOST_TEXT_BYTES: u64 = 4 << 20;
const MOST_BINARY_BYTES: u64 = 256 << 20;

/// The shipped files. Paths start at the project's root and use `/`.
pub trait Catalogue: Send + Sync {
    fn file(&self, path: &str) -> Option<Cow<'static, [u8]>>;
    /// The names of the files and folders directly in `folder`.
    fn entries(&self, folder: &str) -> Vec<String>;
}

/// A checkout's own folders as the catalogue, for crates that do not embed it.
impl Catalogue for PathBuf {
    fn file(&self, path: &str) -> Option<Cow<'static, [u8]>> {
        fs::read(self.join(path)).ok().map(Cow::Owned)
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.join(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }
}

/// The things that can be named instead of given by path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Core,
    /// A base instruction set, or a library that descriptions import.
    Base,
    Extension,
    Workload,
    Study,
    Paper,
}

impl Kind {
    /// The catalogue's folder, and what follows the name in a path there.
    fn layout(self) -> (&'static str, &'static str) {
        match self {
            Kind::Core => ("isa-specs/cores", ".toml"),
            Kind::Base => ("isa-specs/base", ".isa"),
            Kind::Extension => ("isa-specs/extensions", ".isa"),
            Kind::Workload => ("workloads", "/workload.toml"),
            Kind::Study => ("results", "/study.toml"),
            Kind::Paper => ("results", "/paper.toml"),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Kind::Core => "core",
            Kind::Base => "instruction set",
            Kind::Extension => "extension",
            Kind::Workload => "workload or program",
            Kind::Study => "study",
            Kind::Paper => "paper",
        }
    }
}

#[derive(Clone)]
pub struct Files {
    catalogue: Arc<dyn Catalogue>,
}

impl Files {
    pub fn new(catalogue: impl Catalogue + 'static) -> Files {
        Files { catalogue: Arc::new(catalogue) }
    }

    /// The shipped things of one kind, in order of name.
    pub fn names(&self, kind: Kind) -> Vec<String> {
        let (folder, ending) = kind.layout();
        let entries = self.catalogue.entries(folder);
        let names = entries.iter().map(|entry| entry.strip_suffix(ending).unwrap_or(entry));
        let mut names: Vec<String> =
            names.filter(|name| self.shipped(kind, name).is_some()).map(str::to_owned).collect();
        names.sort();
        names
    }

    pub fn shipped(&self, kind: Kind, name: &str) -> Option<Location> {
        let (folder, ending) = kind.layout();
        let path = format!("{folder}/{}{ending}", name.to_lowercase());
        let found = !name.contains('/') && self.catalogue.file(&path).is_some();
        found.then_some(Location::Shipped(path))
    }

    /// Resolves a shipped name of one of `kinds`, or else a path. The path is relative to the file
    /// that mentions it, if one does. A folder stands for its `workload.toml` or `study.toml`.
    pub fn find(&self, kinds: &[Kind], name: &str, from: Option<&Location>) -> Result<Location> {
        if let Some(shipped) = kinds.iter().find_map(|&kind| self.shipped(kind, name)) {
            return Ok(shipped);
        }
        let beside = |name: &str| from.map_or(Location::Disk(name.into()), |to| to.sibling(name));
        let (_, ending) = kinds[0].layout();
        let candidates = [beside(name), beside(&format!("{}{ending}", name.trim_end_matches('/')))];
        if let Some(found) = candidates.iter().find(|location| self.exists(location)) {
            return Ok(found.clone());
        }
        let [path, inside] = candidates;
        let is_folder = !path.is_shipped() && path.path().is_dir();
        if is_folder || name.contains(['/', '\\', '.']) {
            let missing = if is_folder && ending.starts_with('/') { inside } else { path };
            let origin = from.map_or("the current folder".into(), |from| format!("`{from}`"));
            let help = nearest_file(&missing)
                .unwrap_or_else(|| format!("check the path; it is relative to {origin}"));
            return Err(Error::new(format!("there is no file `{missing}`"), help));
        }
        let known: Vec<String> = kinds.iter().flat_map(|&kind| self.names(kind)).collect();
        let help = correction(name, &known).or_else(|| nearest_file(&path));
        let title = format!("there is no {} `{name}`", kinds[0].noun());
        Err(Error::new(title, help.unwrap_or_else(|| suggest(name, known))))
    }

    fn exists(&self, location: &Location) -> bool {
        match location {
            Location::Shipped(path) => self.catalogue.file(path).is_some(),
            Location::Disk(path) => path.exists() && !path.is_dir(),
        }
    }

    pub fn read_bytes(&self, location: &Location) -> Result<Cow<'static, [u8]>> {
        self.read_at_most(location, MOST_BINARY_BYTES)
    }

    pub fn read_text(&self, location: &Location) -> Result<Arc<SourceFile>> {
        let bytes = self.read_at_most(location, MOST_TEXT_BYTES)?;
        let text = str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            let title = format!("`{location}` is not UTF-8 text, from line {line}");
            Error::new(title, "check that it is the file you meant, and save it as UTF-8")
        })?;
        Ok(SourceFile::new(location.clone(), text))
    }

    fn read_at_most(&self, location: &Location, most: u64) -> Result<Cow<'static, [u8]>> {
        let unreadable = |cause: String| {
            let help = nearest_file(location)
                .unwrap_or_else(|| "check the path and the file's permissions".into());
            Error::new(format!("cannot read `{location}`: {cause}"), help)
        };
        let bytes = match location {
            Location::Shipped(path) => self.catalogue.file(path).ok_or("it is not shipped".into()),
            Location::Disk(path) => {
                read_prefix(path, most + 1).map(Cow::Owned).map_err(|error| error.to_string())
            }
        };
        let bytes = bytes.map_err(unreadable)?;
        if bytes.len() as u64 > most {
            let title = format!("`{location}` is larger than the limit of {} MiB", most >> 20);
            return Err(Error::new(title, "check that it is the file you meant"));
        }
        Ok(bytes)
    }
}

/// Help for a missing file, if one beside it has the same ending and nearly the same name.
fn nearest_file(missing: &Location) -> Option<String> {
    let path = Some(missing.path()).filter(|path| !missing.is_shipped() && !path.exists())?;
    let mut beside = Path::new(".").join(path.parent()?).entries("");
    beside.retain(|name| Path::new(&name.to_lowercase()).extension() == path.extension());
    correction(path.file_name()?.to_str()?, &beside)
}

fn read_prefix(path: &Path, length: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
