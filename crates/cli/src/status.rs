//! Exit statuses.

use std::process::ExitCode;

/// The exit status for a fault in the program, and for any error of ours but a usage error.
pub const FAILED: u8 = 125;

/// The status of a command that gives a verdict, as `diff` does.
pub fn verdict(is_good: bool) -> ExitCode {
    if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A status has eight bits. A failure whose low eight are zero must not look like success.
pub fn exit_status(code: i32) -> u8 {
    if code != 0 && code as u8 == 0 { 1 } else { code as u8 }
}
