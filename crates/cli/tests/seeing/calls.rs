//! Call counts, inclusive cycles and the mix of instructions.

use serde_json::{Value, json};

use super::{CALLS, EXIT, desk};
use crate::support::{Shell, command, coresweep, finish};

/// Its calls, its own cycles and its inclusive ones.
fn figures(profile: &Value, name: &str) -> [u64; 3] {
    let row =
        profile["functions"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    ["calls", "cycles", "inclusive_cycles"].map(|key| row[key].as_u64().unwrap())
}

#[test]
fn recursion_counts_once_and_tail_calls_and_millicode_count_for_their_caller() {
    let folder = desk(CALLS);
    let profile = folder.coresweep("profile a.s --json").json();
    let [main, fib, outer, save, leaf, last] =
        ["main", "fib", "outer", "save", "leaf", "last"].map(|it| figures(&profile, it));
    assert_eq!([main, fib, outer, save, leaf, last].map(|it| it[0]), [1, 15, 2, 2, 2, 2]);
    assert_eq!([fib, save, last].map(|it| it[2]), [fib, save, last].map(|it| it[1]));
    assert_eq!(outer[2], outer[1] + save[1] + leaf[1] + last[1]);
    assert_eq!(main[2], main[1] + fib[2] + outer[2]);
    assert_eq!(profile["cycles"], figures(&profile, "_start")[2]);

    // A workload finds the end of a call by the calling convention.
    folder.write(
        "outer.toml",
        "format = 1\nregion = { function = 'outer' }\nvariants.only.program = 'a.elf'",
    );
    folder.coresweep("asm a.s -o a.elf");
    let region = folder.coresweep("profile outer.toml --json").json();
    assert_eq!((figures(&region, "outer"), &region["cycles"]), (outer, &outer[2].into()));

    let mix = profile["mix"].as_array().unwrap();
    let class = |name: &str| mix.iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(
        *class("mul"),
        json!({ "name": "mul", "instructions": 2, "mnemonics": { "mul": 2 } })
    );
    assert_eq!(class("branch")["instructions"], 15);
    let all = |rows: &Value| {
        rows.as_array().unwrap().iter().map(|it| it["instructions"].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(all(&profile["mix"]), all(&profile["functions"]));
}

#[test]
fn deep_recursion_and_a_long_jump_keep_their_callers() {
    let folder = desk(&format!(
        "_start: call main; {EXIT}
        main: mv s1, ra; mv s2, sp; la s3, 1f; li a0, 300; call down; nop; 1: mv sp, s2; call leaf; jr s1
        down: addi sp, sp, -16; addi a0, a0, -1; beqz a0, 1f; call down; 1: call bottom; nop
        bottom: call leaf; jr s3
        leaf: ret"
    ));
    let profile = folder.coresweep("profile a.s --json").json();
    let [down, bottom, leaf] = ["down", "bottom", "leaf"].map(|it| figures(&profile, it));
    assert_eq!([down[0], bottom[0], leaf[0]], [300, 1, 2]);
    assert_eq!([bottom[2], down[2]], [bottom[1] + leaf[1] / 2, down[1] + bottom[2]]);
}

#[test]
fn a_handler_is_called_by_its_interrupts_and_counts_for_nothing_that_they_interrupt() {
    let profile = desk("").coresweep("profile scheduler.s --until 9500cycles --json").json();
    let [work, trap, tick, filter, logger] =
        ["work", "trap", "tick", "filter", "logger"].map(|it| figures(&profile, it));
    assert_eq!((trap[0], tick[0], &profile["interrupts"]), (9, 9, &9.into()));
    assert_eq!(work[2], work[1]);
    assert_eq!(filter[2] + logger[2], filter[1] + logger[1] + work[1]);
    assert!(trap[2] >= trap[1] + tick[1], "{profile}");
    // Each task's first instruction follows its `mret`, and is no part of it.
    let resume = figures(&profile, "resume");
    assert_eq!(resume[2], resume[1]);
}

#[test]
fn calls_are_followed_through_delay_slots_and_on_pic24() {
    for (workload, function, calls) in
        [("ascon-hash:pic24", "permutation", 8), ("sha3-256:mips --length message=200", "", 2)]
    {
        let arguments = format!("profile {workload} --json");
        let profile = coresweep(&Vec::from_iter(arguments.split(' '))).json();
        let hottest = profile["functions"][0]["name"].as_str().unwrap();
        assert!(
            hottest.contains(function) && figures(&profile, hottest)[0] == calls,
            "{}",
            profile["functions"]
        );
        let inclusive = profile["functions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["inclusive_cycles"].as_u64());
        assert_eq!(inclusive.max().unwrap(), profile["cycles"].as_u64());
    }
}

#[test]
#[ignore = "follows some millions of instructions"]
fn a_long_run_says_that_its_calls_are_left_out_and_still_has_its_hottest_loop() {
    let folder = desk(&format!(
        "_start: li s0, 220000; 1: call leaf; addi s0, s0, -1; bnez s0, 1b; call late; {EXIT}; leaf: ret
        late: li t0, 100000; 1: div t1, t0, t0; addi t0, t0, -1; bnez t0, 1b; ret"
    ));
    let printed = folder.coresweep("profile a.s --html a.html").stdout;
    let page = std::fs::read_to_string(folder.path("a.html")).unwrap();
    assert!(printed.contains("`--calls` gives them") && page.contains("Add <code>--calls</code>"));
    assert!(page.contains(">late</a>, from") && page.contains("<b>3 instructions</b>"), "{page}");
    let [quick, full] =
        ["", " --calls"].map(|it| folder.coresweep(&format!("profile a.s --json{it}")).json());
    assert_eq!(
        (&quick["calls_followed"], &quick["functions"][0]["calls"]),
        (&false.into(), &Value::Null)
    );
    assert_eq!((figures(&full, "leaf")[0], &full["addresses"]), (220_000, &quick["addresses"]));
}

#[test]
fn the_calls_of_several_inputs_add_up_unless_one_fails() {
    let folder = desk(
        "_start: lbu a0, code; call leaf; li a7, 93; ecall; leaf: ret; .data; .type code, @object; code: .byte 0; .size code, 1",
    );
    folder.coresweep("asm a.s -o a.elf");
    for (values, calls) in [("'00', '00', '00'", 3), ("'00', '00', '01'", 1)] {
        let input = format!("inputs.code = {{ symbol = 'code', values = [{values}] }}");
        folder.write("many.toml", format!("format = 1\n{input}\nvariants.only.program = 'a.elf'"));
        let profile = folder.coresweep("profile many.toml --json").json();
        assert_eq!(
            (figures(&profile, "leaf")[0], &profile["cycles"]),
            (calls, &figures(&profile, "_start")[2].into())
        );
    }
    let traced = folder.coresweep("run many.toml --trace a.json");
    assert!(traced.stderr.contains("first input alone"), "{traced:?}");
}

#[test]
fn a_program_that_is_only_long_without_its_input_has_its_calls() {
    // Reads a byte, and counts for ever unless there is one.
    let folder = desk(&format!(
        "_start: li a0, 0; addi a1, sp, -4; li a2, 1; li a7, 63; ecall; 1: addi s0, s0, 1; beqz a0, 1b
        call leaf; {EXIT}; leaf: ret"
    ));
    let mut command = command();
    command.current_dir(folder.path("")).args(["profile", "a.s", "--json"]).write_stdin("x");
    assert_eq!(figures(&finish(&mut command).json(), "leaf")[0], 1);
}
