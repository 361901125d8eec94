//! Reading files, shipped or the user's own.

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::inputs::Inputs;
use crate::{Error, Location, Result, SourceFile, correction};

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

/// Its clones share one record of what has been read.
#[derive(Clone)]
pub struct Files {
    pub(crate) catalogue: Arc<dyn Catalogue>,
    inputs: Arc<Inputs>,
}

impl Files {
    pub fn new(catalogue: impl Catalogue + 'static) -> Files {
        Files { catalogue: Arc::new(catalogue), inputs: Arc::default() }
    }

    pub fn read_bytes(&self, location: &Location) -> Result<Cow<'static, [u8]>> {
        self.read_input(location, MOST_BINARY_BYTES)
    }

    pub fn read_text(&self, location: &Location) -> Result<Arc<SourceFile>> {
        Ok(SourceFile::decode(location.clone(), &self.read_input(location, MOST_TEXT_BYTES)?))
    }

    /// Counts a file as an input though something else reads it, such as a compiler.
    pub fn note_input(&self, path: &Path) {
        self.inputs.add(path);
    }

    /// Refuses an output that would replace an input, under whatever name or link. Ask after the
    /// inputs have been read, and before the output is opened.
    pub fn refuse_overwrite(&self, output: &Path) -> Result<()> {
        self.inputs.refuse_overwrite(output)
    }

    /// A file's text, without making it an input.
    pub(crate) fn peek_text(&self, location: &Location) -> Result<Arc<SourceFile>> {
        Ok(SourceFile::decode(location.clone(), &self.read_at_most(location, MOST_TEXT_BYTES)?))
    }

    fn read_input(&self, location: &Location, most: u64) -> Result<Cow<'static, [u8]>> {
        if let Location::Disk(path) = location {
            self.note_input(path);
        }
        self.read_at_most(location, most)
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

pub(crate) fn read_prefix(path: &Path, length: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Help for a missing file, if one beside it has the same ending and nearly the same name.
pub(crate) fn nearest_file(missing: &Location) -> Option<String> {
    let path = Some(missing.path()).filter(|path| !missing.is_shipped() && !path.exists())?;
    let mut beside = Path::new(".").join(path.parent()?).entries("");
    beside.retain(|name| Path::new(&name.to_lowercase()).extension() == path.extension());
    correction(path.file_name()?.to_str()?, &beside)
}
