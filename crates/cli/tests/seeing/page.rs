//! `profile --html`, and the width of a profile in the terminal.

use std::fs;
use std::process::Command;

use super::{EXIT, desk};
use crate::support::{Folder, Shell, tool_output};

fn page(folder: &Folder, arguments: &str) -> String {
    let run = folder.coresweep(&format!("profile {arguments} --html a.html"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    fs::read_to_string(folder.path("a.html")).unwrap()
}

#[test]
fn the_hottest_loop_is_the_inner_one_in_its_usual_round() {
    let folder = desk(&format!(
        "_start: li s0, 3; 1: li t0, 40; .balign 4; 2: lw t1, -4(sp); add t2, t1, t1; addi t0, t0, -1; bnez t0, 2b
        div t1, s0, s0; addi s0, s0, -1; bnez s0, 1b; {EXIT}"
    ));
    fs::rename(folder.path("a.s"), folder.path("<b>&.s")).unwrap();
    // The first round misses in both caches.
    let html = page(
        &folder,
        "<b>&.s --set memory.data_cache.bytes=256 --set memory.instruction_cache.bytes=256",
    );
    assert!(html.contains("<b>7 cycles</b> for <b>4 instructions</b>"), "{html}");
    assert_eq!(
        ["title=load_use>D", "title=taken_branch>", "<td class=work>X"]
            .map(|it| html.matches(it).count()),
        [1, 2, 5]
    );
    assert!(
        html.contains("<h1>&lt;b&gt;&amp;.s on rv32</h1>")
            && html.contains("Build it with <code>-g</code>")
    );
    assert!(html.contains("load_use</span><td>Waiting for a register"));
    assert!(!html.contains("<script") && !html.contains("://") && !html.contains("url("));
    for target in html.split("href=#").skip(1).map(|it| it.split('>').next().unwrap()) {
        assert!(
            [' ', '>'].iter().any(|end| html.contains(&format!(" id={target}{end}"))),
            "{target}"
        );
    }
    folder.coresweep("profile <b>&.s --html <b>&.s").failed_with(&[]);
}

#[test]
fn long_names_and_many_causes_fit_the_terminal() {
    let name = "a_very_long_name_".repeat(12);
    let folder = desk(&format!(
        "_start: call {name}; {EXIT}
        {name}: li s0, 900; 1: lw t1, -5(sp); mulh t2, t1, t1; div t2, t2, s0; addi s0, s0, -1; bnez s0, 1b; ret"
    ));
    let printed = folder
        .coresweep("profile a.s --core cv32e40p --set memory.fetch_wait=2 --set memory.data_wait=1")
        .stdout;
    assert!(printed.contains("others") && printed.contains('…'), "{printed}");
    assert!(printed.lines().all(|it| it.chars().count() <= 100), "{printed}");
}

#[test]
#[ignore = "needs the RISC-V compiler"]
fn source_stays_text_and_is_found_where_it_has_moved() {
    let folder = Folder::new();
    let source = "void _start(void) {\n\
        for (volatile int i = 0; i < 50; i++); // </td><script>\n\
        __asm__(\"li a0, 0; li a7, 93; ecall\");\n}\n";
    folder.write("src/loop.c", source);
    let flags = "-march=rv32imc -mabi=ilp32 -g -O1 -nostdlib src/loop.c -o a.elf".split(' ');
    tool_output(Command::new("riscv64-unknown-elf-gcc").current_dir(folder.path("")).args(flags));
    let (shown, lost) = (
        "i &lt; 50; i++); // &lt;/td&gt;&lt;script&gt;<td class=why><span class=\"chip",
        "was not found",
    );
    let html = page(&folder, "a.elf");
    assert!(html.contains(shown) && html.contains("at loop.c:2") && !html.contains(lost), "{html}");
    folder.coresweep("profile a.elf --html src/loop.c").failed_with(&["loop.c"]);

    fs::rename(folder.path("src"), folder.path("moved")).unwrap();
    assert!(page(&folder, "a.elf").contains(lost));
    assert!(page(&folder, "a.elf --sources moved").contains(shown));
}

#[test]
#[ignore = "needs the RISC-V compiler"]
fn a_page_holds_no_other_file_that_a_program_names_and_takes_no_tail_call_for_a_loop() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder.write("notes.txt", "private notes\n");
    elsewhere.write("other.c", "private code\n");
    let source = format!(
        "volatile int sum;\n#line 1 \"notes.txt\"\n\
         __attribute__((noinline)) void leaf(void) {{ sum++; }}\n#line 1 {:?}\n\
         __attribute__((noinline)) void tail(void) {{ sum--; leaf(); }}\n\
         void _start(void) {{ tail(); tail(); tail(); __asm__(\"li a0, 0; li a7, 93; ecall\"); }}\n",
        elsewhere.path("other.c")
    );
    folder.write("a.c", source);
    let flags = "-march=rv32imc -mabi=ilp32 -g -O2 -fno-toplevel-reorder -nostdlib -msmall-data-limit=0 a.c -o a.elf";
    tool_output(
        Command::new("riscv64-unknown-elf-gcc").current_dir(folder.path("")).args(flags.split(' ')),
    );
    let html = page(&folder, "a.elf");
    assert!(!html.contains("private") && html.contains("No loop of up to"), "{html}");
    let sources = elsewhere.path("").display().to_string();
    crate::support::coresweep_in(
        folder.path(""),
        &["profile", "a.elf", "--html", "b", "--sources", &sources],
    );
    let html = fs::read_to_string(folder.path("b")).unwrap();
    assert!(html.contains("private code") && !html.contains("private notes"));
    folder.coresweep("profile a.elf --html x --folded ./x").failed_with(&["both"]);
}
