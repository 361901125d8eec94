//! Finished work, keyed by the content that it came from, in plain files.
//!
//! Invariant: a process only ever appends whole lines to a file of its own. So shards can share a
//! folder on any file system without locks, and a kill or a full disk costs at most the line being
//! written, which the next reader skips.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use coresweep_source::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::output::{cannot_write, unique_name};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<T> {
    format: u32,
    key: String,
    value: T,
}

pub struct Store<T> {
    folder: PathBuf,
    /// How the names of this build's files begin.
    prefix: String,
    known: HashMap<String, T>,
    /// Created with the first new result.
    log: Mutex<Option<File>>,
}

impl<T: Clone + Serialize + DeserializeOwned> Store<T> {
    /// Reads the results of one `kind` that this build of coresweep has left in `folder`.
    pub fn open(folder: &Path, kind: &str) -> Store<T> {
        let prefix = format!("{kind}-{}-", &digest(&build_stamp())[..16]);
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
        let files = ours.filter_map(|entry| File::open(entry.path()).ok());
        let known = files
            .flat_map(|file| BufReader::new(file).split(b'\n').map_while(io::Result::ok))
            .filter_map(|line| serde_json::from_slice::<Line<T>>(&line).ok())
            .filter(|line| line.format == FORMAT)
            .map(|line| (line.key, line.value))
            .collect();
        Store { folder: folder.to_owned(), prefix, known, log: Mutex::new(None) }
    }

    pub fn get(&self, key: &str) -> Option<T> {
        self.known.get(key).cloned()
    }

    pub fn put<'a>(&'a self, entries: impl IntoIterator<Item = (&'a str, &'a T)>) -> Result<()> {
        let append = || {
            let mut lines = Vec::new();
            for (key, value) in entries {
                serde_json::to_writer(
                    &mut lines,
                    &Line { format: FORMAT, key: key.into(), value },
                )?;
                lines.push(b'\n');
            }
            let mut log = self.log.lock().expect("appending a line does not panic");
            // After a failure the log stays taken, so no line is ever joined to a torn one.
            let mut file = log.take().map_or_else(|| self.create_log(), Ok)?;
            file.write_all(&lines)?;
            *log = Some(file);
            Ok(())
        };
        append().map_err(|error| cannot_write(&self.folder, &error))
    }

    fn create_log(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        File::create_new(self.folder.join(format!("{}{}.jsonl", self.prefix, unique_name())))
    }
}

/// Differs between builds, even of one version: another build may count differently.
fn build_stamp() -> impl Serialize {
    let program = std::env::current_exe().and_then(fs::metadata).ok();
    (env!("CARGO_PKG_VERSION"), program.map(|file| (file.len(), file.modified().ok())))
}

/// A key for any content.
pub fn digest(content: &impl Serialize) -> String {
    let mut hasher = BufWriter::new(blake3::Hasher::new());
    serde_json::to_writer(&mut hasher, content).expect("keys are made of plain data");
    hasher.into_inner().expect("hashing cannot fail").finalize().to_hex()[..32].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_cut_at_any_byte_keeps_every_whole_line() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), "points");
        store.put([("a", &100)]).unwrap();
        store.put([("b", &200)]).unwrap();
        let log = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        let whole = fs::read(&log).unwrap();
        let line = whole.len() / 2 - 1;
        for length in 0..=whole.len() {
            fs::write(&log, &whole[..length]).unwrap();
            let store = Store::open(folder.path(), "points");
            assert_eq!(store.get("a"), (length >= line).then_some(100));
            assert_eq!(store.get("b"), (length > 2 * line).then_some(200));
        }
    }

    #[test]
    fn two_writers_share_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Store::open(folder.path(), "points"));
        first.put([("a", &1)]).unwrap();
        second.put([("b", &2)]).unwrap();
        let store = Store::open(folder.path(), "points");
        assert_eq!((store.get("a"), store.get("b")), (Some(1), Some(2)));
    }
}
