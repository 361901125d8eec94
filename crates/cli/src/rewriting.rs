//! What `apply`, `build` and `discover` share.

use std::path::Path;

use coresweep_explore::write_file;
use coresweep_program::Program;
use coresweep_rewrite::Subject;
use coresweep_source::Result;

use crate::terminal;

/// As an executable, which loaders such as QEMU's ask for.
pub fn write_program(path: &Path, program: &Program) -> Result<()> {
    write_file(path, |out| out.write_all(&program.raw))?;
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(|error| terminal::unwritable(path, &error))?;
    Ok(())
}

/// The functions that ran and could not be changed, each with the reason.
pub fn left_alone(subject: &Subject) -> Vec<String> {
    let has_run = |range: &&std::ops::Range<u32>| {
        subject.original.profile.iter().any(|it| range.contains(&it.address))
    };
    let starts = subject
        .code
        .left_alone
        .iter()
        .filter(has_run)
        .map(|it| subject.code.program.describe(it.start));
    starts.map(|it| format!("the function at {it} computes where it jumps to")).collect()
}
