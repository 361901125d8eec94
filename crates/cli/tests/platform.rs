//! What surrounds a core: exits, devices, stacks and memory.

use crate::support::Folder;

#[cfg(target_os = "linux")]
fn in_shell(folder: &Folder, script: &str) -> crate::support::Finished {
    let mut shell = assert_cmd::Command::new("sh");
    shell.current_dir(folder.path("")).args(["-c", script, env!("CARGO_BIN_EXE_coresweep")]);
    crate::support::finish(&mut shell)
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_on_address_space_is_met_or_named() {
    let run = |kib| {
        in_shell(
            &Folder::new(),
            &format!("ulimit -v {kib}; \"$0\" run ascon-hash:cr --length message=100"),
        )
    };
    assert_eq!(run(1_000_000).status, 0);
    run(250_000).failed_with(&["address space", "ulimit -v"]);
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_says_where_the_program_was() {
    let folder = Folder::new();
    let print = "li a0, 1; la a1, text; li a2, 1; li a7, 64; ecall";
    folder.write(
        "spin.s",
        format!("_start: {print}; spin: addi t0, t0, 1; j spin; text: .byte 10")
            .replace("; ", "\n"),
    );
    let interrupt = "read process; read line; kill -INT $process; cat";
    let script = format!("sh -c 'echo $$; exec \"$0\" run spin.s' \"$0\" | {{ {interrupt}; }}");
    let said = in_shell(&folder, &script).stderr;
    assert!(said.contains("interrupted at 0x") && said.contains("in `spin`"), "{said}");
}
