//! Building with the user's own command.
//!
//! Invariant: the command's text reaches the shell as the user wrote it. All that we have to tell
//! it is in environment variables, so no value is ever read as shell syntax by our doing.

use std::env::var_os;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use coresweep_source::{Error, Location, Result};

use super::tool::{BuildSite, HEADER};
use super::{Order, Product, cache};

/// In the workload's folder and in the cache. Any two commands may write the same files.
const LOCK: &str = ".coresweep.lock";
const MOST_WATCHED_FILES: usize = 100_000;

impl Order<'_> {
    pub(super) fn run_command(
        &self,
        line: &str,
        program: Option<&str>,
        watched: &[String],
    ) -> Result<Product> {
        let site = BuildSite::open(self)?;
        let compiler = self.target.find(self.compiler());
        let mut variables = self.variables();
        variables.extend(compiler.iter().map(|it| ("CC".into(), it.command.clone())));

        let _turn = take_turn(&site)?;
        let key = || {
            let version = compiler.as_ref().map(|it| &it.version).ok();
            let facts = format!("{:?}", (line, program, &variables, &self.header, version));
            self.contents(watched).map(|contents| cache::digest([facts, contents]))
        };
        let before = if watched.is_empty() { None } else { Some(key()?) };
        if let Some(bytes) = before.as_deref().and_then(cache::get) {
            return Ok(Product { bytes, uses_header: true });
        }

        let out = program.map_or(site.path("program.elf").into(), |it| site.folder.join(it));
        let stamp = || fs::metadata(&out).and_then(|it| it.modified()).ok();
        let old_stamp = stamp();
        let mut shell = Command::new("sh");
        // Make cannot know that its variables have changed, so it is told to remake everything.
        shell.args(["-c", line]).env("MAKEFLAGS", "B");
        shell.envs(variables.iter().map(|(name, value)| (format!("CORESWEEP_{name}"), value)));
        shell.env("CORESWEEP_HEADER", site.path(&format!("include/{HEADER}")));
        shell.env("CORESWEEP_INCLUDE", site.path("include")).env("CORESWEEP_OUT", &out);
        site.run(&mut shell, |_| match &compiler {
            Ok(_) => "correct the sources or the command. It said:".into(),
            Err(missing) => format!("{}, if the command needs it. It said:", missing.title()),
        })?;
        if stamp() == old_stamp {
            let name = program.map_or("$CORESWEEP_OUT".into(), |path| format!("`{path}`"));
            let help = "make it write $CORESWEEP_OUT each time, or name its file as `program`";
            return Err(site.failure(&format!("its command did not write {name}"), help));
        }
        let bytes = self.workload.files.read_bytes(&Location::Disk(out))?.into_owned();
        if let Some(before) = before.filter(|before| key().is_ok_and(|after| after == *before)) {
            cache::put(&before, &bytes);
        }
        Ok(Product { bytes, uses_header: true })
    }

    /// Those that name no path, without their `CORESWEEP_`.
    fn variables(&self) -> Vec<(String, String)> {
        let quoted = |flags: Vec<String>| {
            let quote = |flag: &String| shlex::try_quote(flag).unwrap_or_default().into_owned();
            // Quotes that are not needed would survive an unquoted `$VARIABLE` in a shell.
            let is_plain = |it: char| it.is_ascii_alphanumeric() || "+,-./:=_".contains(it);
            let word =
                |flag: &String| if flag.chars().all(is_plain) { flag.clone() } else { quote(flag) };
            flags.iter().map(word).collect::<Vec<_>>().join(" ")
        };
        let fixed = [
            ("VARIANT", self.variant.name.clone()),
            ("CORE", self.machine.core.name.clone()),
            ("FAMILY", self.target.family.name.clone()),
            ("ARCH", quoted(self.target.flags(self.compiler()))),
            ("LINK_ARCH", quoted(self.target.library_flags())),
            ("CFLAGS", quoted(self.flags())),
        ];
        let axes = self.axes.iter().map(|(axis, value)| {
            let name = axis.replace(|it: char| !it.is_ascii_alphanumeric(), "_").to_uppercase();
            (format!("AXIS_{name}"), value.clone())
        });
        fixed.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(axes).collect()
    }

    /// A hash of the names and contents of files, and of those in folders but for the hidden ones.
    fn contents(&self, watched: &[String]) -> Result<String> {
        let folder = self.recipe.folder();
        let mut parts = Vec::new();
        for path in watched {
            let unreadable = |cause: String| {
                let help =
                    format!("list at most {MOST_WATCHED_FILES} sources that exist in `watch`");
                Error::new(format!("cannot watch `{path}`: {cause}"), help)
            };
            let walk =
                walkdir::WalkDir::new(folder.join(path)).follow_links(true).sort_by_file_name();
            let is_hidden = |name: &Path| name.as_os_str().as_encoded_bytes().starts_with(b".");
            let entries = walk.into_iter();
            for entry in
                entries.filter_entry(|it| it.depth() == 0 || !is_hidden(it.file_name().as_ref()))
            {
                let entry = entry.map_err(|error| {
                    unreadable(error.io_error().map_or("it loops".into(), ToString::to_string))
                })?;
                if parts.len() == MOST_WATCHED_FILES {
                    return Err(unreadable("it has too many files".into()));
                } else if entry.file_type().is_file() {
                    let bytes =
                        self.workload.files.read_bytes(&Location::Disk(entry.path().into()))?;
                    let name = entry.path().strip_prefix(&folder).unwrap_or(entry.path());
                    parts.push(cache::digest([name.as_os_str().as_encoded_bytes(), &bytes]));
                }
            }
        }
        Ok(cache::digest(parts))
    }
}

/// Waits for the other threads and processes that run a command. The turn ends with what it gives.
fn take_turn(site: &BuildSite) -> Result<(MutexGuard<'static, ()>, Vec<File>)> {
    static OWN_THREADS: Mutex<()> = Mutex::new(());
    let own = OWN_THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    // A command that runs coresweep has its turn already.
    let cache = cache::folder()
        .filter(|it| var_os("CORESWEEP_OUT").is_none() && fs::create_dir_all(it).is_ok());
    let folders = cache.into_iter().chain([site.folder.clone()]);
    let lock = |file: File| {
        file.lock().map(|()| file).map_err(|error| {
            let help = "keep the workload and the cache on a file system that has locks";
            site.failure(&format!("cannot lock `{LOCK}`: {error}"), help)
        })
    };
    // Where no file can be made, the builds cannot write the same ones either.
    let files = folders.filter_map(|folder| File::create(folder.join(LOCK)).ok());
    Ok((own, files.map(lock).collect::<Result<_>>()?))
}
