//! What all commands have in common, and `list`.

use std::process::{Command, Stdio};

use crate::support::{coresweep, finish};

#[test]
fn list_names_every_workload_with_its_variants() {
    let manifests = crate::support::files_under("workloads", "toml").into_iter();
    let files = manifests.filter(|path| !path.contains("/shared/"));
    let listed = coresweep(&["list", "workloads", "--json"]).json();
    let listed = listed.as_array().unwrap();
    assert_eq!(listed.len(), files.count());
    assert!(listed.iter().all(|it| it["name"].is_string() && it["variants"][0].is_string()));
}

#[test]
fn a_usage_error_has_its_own_status() {
    let finished = coresweep(&["list", "coers"]);
    assert_eq!(finished.status, 2);
    assert!(finished.stderr.contains("'cores'"), "{finished:?}");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_coresweep"));
    command.args(["list", "workloads"]).stdout(writer).stderr(Stdio::piped());
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_options_and_their_values() {
    let script = coresweep(&["completions", "bash"]).stdout;
    for (words, expected) in
        [("swe", "sweep"), ("sweep --dr", "--dry-run"), ("run --engine r", "reference")]
    {
        let ask = format!(
            "COMP_WORDS=(coresweep {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _coresweep coresweep ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        let bash = finish(assert_cmd::Command::new("bash").write_stdin(format!("{script}{ask}")));
        assert_eq!(bash.stdout.trim(), expected, "{}", bash.stderr);
    }
}

#[test]
fn emit_needs_something_to_emit() {
    coresweep(&["emit", "header"]).failed_with(&["name one with `--ext`"]);
    coresweep(&["emit", "verilog", "--core", "ibex", "--ext", "rv32m"])
        .failed_with(&["nothing is added to `ibex`"]);
    coresweep(&["emit", "ir", "--instruction", "addd"]).failed_with(&["did you mean `add`"]);
}

#[test]
fn the_ir_is_printed_at_each_stage() {
    let printed = coresweep(&["emit", "ir", "--core", "ibex", "--instruction", "divu a0, a1, a2"]);
    insta::assert_snapshot!(printed.stdout);
}
