//! On random instruction streams, the native engine must give what the reference engine gives.
//!
//! The streams are made from the descriptions, so this serves any family. Nothing keeps them well
//! behaved: they trap, reach devices, rewrite themselves and jump into the middle of instructions.
//! They are run in bursts with cycle limits that fall anywhere, and restarted when they stop.

use crate::support::coresweep;

/// Linux can forbid a process, and all that it starts, to make memory executable.
#[test]
#[ignore = "needs python3 and Linux 6.3"]
fn without_executable_memory_the_reference_engine_takes_over_and_says_so_once() {
    const FORBID: &str = "import ctypes, os, sys
PR_SET_MDWE = 65
assert ctypes.CDLL(None).prctl(PR_SET_MDWE, 1, 0, 0, 0) == 0, 'this kernel cannot forbid it'
os.execv(sys.argv[1], sys.argv[1:])";
    let arguments = ["run", "--json", "sha3-256:rv32"];
    let mut python = std::process::Command::new("python3");
    python.args(["-c", FORBID, env!("CARGO_BIN_EXE_coresweep")]).args(arguments);
    let (confined, free) = (python.output().unwrap(), coresweep(&arguments));
    let notes = String::from_utf8(confined.stderr).unwrap();
    assert_eq!(notes.matches("reference engine").count(), 1, "{notes}");
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&confined.stdout).unwrap(), free.json());
    assert_eq!(free.stderr, "");
}
