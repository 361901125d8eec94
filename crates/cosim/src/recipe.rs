//! Which RTL stands behind each interface, and how Verilator is to read it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use coresweep_machine::Interface;
use coresweep_source::{Error, Result};
use serde::Deserialize;

use crate::tools::{cache, execute, failed_io};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    package: String,
    version: String,
    /// Of the RTL, within the package.
    folder: String,
    /// The edits are to the first.
    pub sources: Vec<String>,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    edits: Vec<Edit>,
    /// The module around the core.
    #[serde(skip)]
    pub bench: &'static str,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    text: String,
    replacement: String,
}

impl Recipe {
    pub fn of(interface: Interface) -> Recipe {
        let (recipe, bench) = match interface {
            Interface::Pcpi => {
                (include_str!("../bench/pcpi.toml"), include_str!("../bench/pcpi.sv"))
            }
            Interface::Cvxif => {
                (include_str!("../bench/cvxif.toml"), include_str!("../bench/cvxif.sv"))
            }
            Interface::Cfu => (include_str!("../bench/cfu.toml"), include_str!("../bench/cfu.sv")),
        };
        Recipe { bench, ..toml::from_str(recipe).expect("a shipped recipe is well formed") }
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.package, self.version)
    }

    /// The folder of the RTL, which pip installs on first use.
    pub fn installed(&self, tell: &dyn Fn(String)) -> Result<PathBuf> {
        let package = cache()?.join(format!("{}-{}", self.package, self.version));
        if !package.exists() {
            tell(format!("Installing {} in {}", self.name(), package.display()));
            let staging = tempfile::tempdir_in(cache()?).map_err(failed_io)?;
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip", "install", "--no-deps", "--no-compile", "--target"])
                .arg(staging.path().join("package"))
                .arg(format!("{}=={}", self.package, self.version));
            execute(
                &mut pip,
                "install Python with pip, or name a folder that has the RTL with `--rtl`",
            )?;
            // Another process may have been quicker.
            let moved = fs::rename(staging.path().join("package"), &package);
            moved.or_else(|error| if package.exists() { Ok(()) } else { Err(failed_io(error)) })?;
        }
        Ok(package.join(&self.folder))
    }

    /// The text of the first source, with the edits.
    pub fn first_source(&self, folder: &Path) -> Result<String> {
        let path = folder.join(&self.sources[0]);
        let help = || format!("name a folder like `{}` of {}", self.folder, self.name());
        let mut text = fs::read_to_string(&path).map_err(|error| {
            Error::new(format!("cannot read `{}`: {error}", path.display()), help())
        })?;
        for edit in &self.edits {
            if text.matches(&edit.text).count() != 1 {
                let title = format!("`{}` does not have `{}` once", path.display(), edit.text);
                return Err(Error::new(title, help()));
            }
            text = text.replace(&edit.text, &edit.replacement);
        }
        Ok(text)
    }
}
