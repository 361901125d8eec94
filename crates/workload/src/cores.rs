//! Choosing among the shipped cores when the user names none.

use coresweep_machine::Core;
use coresweep_program::Program;
use coresweep_source::{Error, Files, Kind, Result};

/// Each shipped core's name and family, in order of name.
pub fn shipped_cores(files: &Files) -> impl Iterator<Item = Result<(String, String)>> {
    files.shipped_names(Kind::Core).into_iter().map(|core| {
        let family = Core::load(files, &core, None, &[])?.family;
        Ok((core, family))
    })
}

/// The generic core that is named after the program's architecture or family, or else the family's
/// first core.
pub fn default_core(files: &Files, program: &Program) -> Result<String> {
    core_for(files, &program.family.name, program.abi.architecture.as_deref())
}

pub(crate) fn core_for(files: &Files, family: &str, architecture: Option<&str>) -> Result<String> {
    let mut names = architecture.into_iter().chain([family]);
    if let Some(name) = names.find(|name| files.shipped(Kind::Core, name).is_some()) {
        return Ok(files.shipped_name(&[Kind::Core], name));
    }
    for core in shipped_cores(files) {
        let (name, its_family) = core?;
        if its_family == family {
            return Ok(name);
        }
    }
    let title = format!("no shipped core runs {family} programs");
    Err(Error::new(title, "give a core file of your own with `--core`"))
}
