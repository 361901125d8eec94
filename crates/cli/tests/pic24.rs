//! The PIC24 core, on both engines.

use crate::support::{command, coresweep, coresweep_in, finish};

/// A folder with the source assembled as `a.elf` and as `a.hex`.
fn built(source: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.s"), source.replace('|', "\n")).unwrap();
    for out in ["a.elf", "a.hex"] {
        let run = coresweep_in(&folder, &["asm", "a.s", "--core", "pic24", "-o", out]);
        assert_eq!(run.status, 0, "{run:?}");
    }
    folder
}

#[test]
fn an_unmodelled_register_gives_one_warning_that_names_it() {
    let folder = built("btg 0x2c4, #0 | btg 0x2c4, #9 | mov 0x222, w0 | 1: btss 0x84, #3 | bra 1b");
    for arguments in [&["run", "a.hex"][..], &["run", "a.hex", "--json"]] {
        let run = coresweep_in(&folder, arguments);
        let warnings: Vec<_> =
            run.stderr.lines().filter(|line| line.starts_with("warning")).collect();
        assert!(
            matches!(warnings[..], [a, b] if a.contains("0x02c4 (LATA") && b.contains("IFS0")),
            "{run:?}"
        );
        assert!(run.status == 125 && run.stderr.contains("endless loop"), "{run:?}");
    }
}

#[test]
fn the_symbols_say_where_the_uart_is() {
    let folder = built(
        ".equ _U3STA, 0x502 | .equ _U3TXREG, 0x504 | .equ _U3RXREG, 0x506 | .equ _LATB, 0x224
         1: btss _U3STA, #0 | bra 1b | inc _U3RXREG, WREG | mov.b WREG, _U3TXREG | clr _LATB | reset",
    );
    let run =
        finish(command().current_dir(&folder).args(["run", "a.elf", "--quiet"]).write_stdin("A"));
    assert_eq!((run.status, &*run.stdout), (0, "B"), "{run:?}");
    assert!(run.stderr.contains("0x0224 (LATB)") && run.stderr.lines().count() == 1, "{run:?}");
}

#[test]
fn the_stack_the_profile_and_the_trace_follow_a_call() {
    let folder =
        built("__reset: mov #0x1000, w15 | rcall leaf | reset | leaf: lnk #10 | ulnk | return");
    let report = coresweep_in(&folder, &["run", "a.elf", "--json", "--trace", "trace"]).json();
    let figures = ["cycles", "stack_bytes", "code_bytes"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(figures, [10, 16, 24]);
    let trace = std::fs::read_to_string(folder.path().join("trace")).unwrap();
    assert!(
        trace.lines().any(|line| line.contains("lnk #10") && line.contains("w[15]=0x1010")),
        "{trace}"
    );

    let profile = coresweep_in(&folder, &["profile", "a.elf", "--json"]).json();
    let leaf = profile["functions"].as_array().unwrap().iter().find(|it| it["name"] == "leaf");
    assert_eq!(leaf.unwrap()["cycles"], 5);
}

#[test]
fn sha3_is_as_fast_as_published_and_the_extension_pays() {
    let [plain, extended] = ["pic24", "pic24-keccak"].map(|variant| {
        let report = coresweep(&["run", &format!("sha3-256:{variant}"), "--json"]).json();
        assert_eq!((&report["status"], &report["checked"]), (&"ok".into(), &true.into()));
        report["cycles"].as_f64().unwrap() / (8.0 * 136.0)
    });
    assert!((plain / 188.0 - 1.0).abs() <= 0.1, "{plain}");
    assert!(extended <= 145.0 && extended <= 0.76 * plain, "{extended}");
}
