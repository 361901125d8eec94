//! The host's folders that the user has opened to a program, and where the program sees them.
//!
//! Invariant: a host file is only ever named relative to one of these folders, and `cap-std` refuses
//! any name or symbolic link that leads out of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use coresweep_source::{Error, Result};

/// From the program's root, without `.` or `..`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct GuestPath(Vec<String>);

impl GuestPath {
    pub fn join(&self, text: &str) -> GuestPath {
        let mut names = if text.starts_with('/') { Vec::new() } else { self.0.clone() };
        for name in text.split('/') {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                _ => names.push(name.into()),
            }
        }
        GuestPath(names)
    }

    pub fn text(&self) -> String {
        format!("/{}", self.0.join("/"))
    }

    fn below(&self, folder: &GuestPath) -> Option<&[String]> {
        self.0.strip_prefix(&folder.0[..])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Folders {
    mounts: Vec<(GuestPath, Arc<Dir>)>,
    /// The program's first working folder.
    pub(super) start: GuestPath,
    /// Once they are frozen: whether a program has tried to change anything in them.
    is_touched: Option<Arc<AtomicBool>>,
}

impl Folders {
    pub fn is_empty(&self) -> bool {
        self.mounts.is_empty()
    }

    /// Each is `HOST` or `HOST:GUEST`.
    pub fn open(texts: &[String]) -> Result<Folders> {
        let pairs = texts.iter().map(|text| split(text)).collect::<Result<Vec<_>>>()?;
        let mut folders = Folders::default();
        // The program learns the host's working folder only where the user has spelled it out.
        if let Ok(here) = std::env::current_dir()
            && pairs.iter().any(|(host, guest)| host == guest && here.starts_with(host))
        {
            folders.start = folders.start.join(&here.to_string_lossy());
        }
        for (host, guest) in pairs {
            let dir = Dir::open_ambient_dir(host, ambient_authority()).map_err(|error| {
                Error::new(format!("cannot open the folder `{host}`: {error}"), "check its rights")
            })?;
            let at = folders.start.join(guest);
            if folders.mounts.iter().any(|(other, _)| *other == at) {
                let title = format!("the program would see two folders at `{}`", at.text());
                return Err(Error::new(title, "give each its own place, as `--dir HOST:GUEST`"));
            }
            folders.mounts.push((at, dir.into()));
        }
        Ok(folders)
    }

    /// The same folders for a run that the user has not asked for, which must leave them as they are.
    pub fn frozen(&self) -> Folders {
        Folders { is_touched: Some(Arc::default()), ..self.clone() }
    }

    pub(super) fn allow_change(&self) -> bool {
        self.is_touched.as_ref().inspect(|it| it.store(true, Ordering::Relaxed)).is_none()
    }

    /// After a run on [frozen](Folders::frozen) folders.
    pub fn require_unchanged(&self) -> Result<()> {
        if self.is_touched.as_ref().is_some_and(|it| it.load(Ordering::Relaxed)) {
            return Err(Error::new(
                "the program changes files under `--dir`, so it cannot be run again for comparison",
                "have it print its results, or give its workload `expected` outputs",
            ));
        }
        Ok(())
    }

    /// The innermost folder that holds a path, and its name there.
    pub(super) fn find(&self, path: &GuestPath) -> Option<(Arc<Dir>, PathBuf)> {
        let holders = self.mounts.iter().filter_map(|(at, dir)| Some((dir, path.below(at)?)));
        let (dir, names) = holders.min_by_key(|(_, names)| names.len())?;
        Some((dir.clone(), ["."].into_iter().chain(names.iter().map(String::as_str)).collect()))
    }

    /// The names in `path` by which the folders are reached.
    pub(super) fn leads_to(&self, path: &GuestPath) -> impl Iterator<Item = &String> {
        self.mounts.iter().filter_map(move |(at, _)| at.below(path)?.first())
    }
}

/// The host's name may hold colons of its own.
fn split(text: &str) -> Result<(&str, &str)> {
    let splits = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let mut readings = [(text, text)].into_iter().chain(splits);
    let found = readings.find(|(host, guest)| Path::new(host).is_dir() && !guest.is_empty());
    let (host, guest) = found.ok_or_else(|| {
        let help = "give a folder that exists, as `--dir HOST` or `--dir HOST:GUEST`";
        Error::new(format!("`--dir {text}` names no folder"), help)
    })?;
    Ok((host, guest.strip_prefix(':').unwrap_or(guest)))
}
