//! The Kanata log, held to the ledger on every core.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use coresweep_testing::shared_file;

use super::{EXIT, desk, lines, trace};
use crate::support::{Folder, Shell};

const RV32: &str = "_start: li s0, 3; addi sp, sp, -64
    1: sw s0, 0(sp); lw t0, 0(sp); add t1, t0, t0; mul t2, t1, t1; div t3, t2, s0; add t4, t3, t3
    slli t5, t4, 9; sw t5, 4(sp); sw t5, 40(sp); div t3, t5, s0; call leaf; la t0, leaf; jalr t0
    addi s0, s0, -1; bnez s0, 1b; li a0, 0; li a7, 93; ecall
    leaf: lw t0, 4(sp); beqz t0, leaf; ret";
const MIPS: &str = ".set noreorder; .globl __start; __start: li $s0, 3; addiu $sp, $sp, -16
    1: sw $s0, 0($sp); lw $t0, 0($sp); addu $t1, $t0, $t0; jal leaf; div $zero, $t1, $s0
    addiu $s0, $s0, -1; bnez $s0, 1b; mflo $t2; li $a0, 0; li $v0, 4001; syscall
    leaf: lw $t0, 0($sp); beqz $t0, leaf; nop; jr $ra; mflo $v1";
const PIC24: &str = "__reset: mov #0x1000, w15\n mov #3, w3\n 1: mov #0x900, w1\n mov [w1], w2\n mov.d [w1], w4
    btsc w3, #1\n goto leaf2\n 2: rcall leaf\n repeat #2\n inc w0, w0\n dec w3, w3\n bra nz, 1b\n reset
    leaf: return\n leaf2: bra 2b";

#[derive(Debug, Default)]
struct Instruction {
    label: String,
    /// By lane. A stall has its cause for a name.
    lanes: [Vec<(String, Range<i64>)>; 2],
    /// None until it has left.
    retires: Option<bool>,
    waits_for: Vec<usize>,
}

/// Requires all that the format's specification does.
fn parse(log: &str) -> Vec<Instruction> {
    let (mut all, mut now, mut retired) = (Vec::<Instruction>::new(), 0, 0);
    assert_eq!(log.lines().next(), Some("Kanata\t0004"));
    for (index, line) in log.lines().enumerate().skip(1) {
        let fields = Vec::from_iter(line.split('\t'));
        let number = |at: usize| fields[at].parse::<i64>().unwrap();
        match fields[..] {
            ["C=", _] if index == 1 => now = number(1),
            ["C", _] if number(1) > 0 => now += number(1),
            ["I", _, _, _] if number(1) == all.len() as i64 => all.push(Instruction::default()),
            [command, _, kind, text] => {
                let own = &mut all[number(1) as usize];
                assert_eq!(own.retires, None, "{line}");
                let lane = &mut own.lanes[usize::from(kind != "0")];
                match (command, kind) {
                    ("L", "0") => own.label = text.into(),
                    ("L", "1") => {}
                    ("L", "2") => lane.last_mut().unwrap().0 = text.into(),
                    ("S", _) => lane.push((text.into(), now..i64::MAX)),
                    ("E", _) => lane.last_mut().unwrap().1.end = now,
                    ("W", _) => own.waits_for.push(number(2) as usize),
                    ("R", _) => {
                        own.retires = Some(text == "0");
                        retired += i64::from(text == "0");
                        assert!(text == "1" || number(2) < retired + 2, "{line}");
                    }
                    _ => panic!("{line}"),
                }
            }
            _ => panic!("{line}"),
        }
    }
    all
}

fn check(folder: &Folder, arguments: &str) -> Vec<Instruction> {
    let report = folder.coresweep(&format!("run {arguments} --json --trace text"));
    assert_eq!(report.status, 0, "{arguments}: {}", report.stderr);
    let text = std::fs::read_to_string(folder.path("text")).unwrap();
    let all = parse(&trace(folder, "a.kanata", arguments));
    assert_eq!(all.len(), lines(&text).len(), "{arguments}");
    let (mut free_at, mut booked) = (HashMap::new(), 0);
    for (own, (issue, line)) in all.iter().zip(lines(&text)) {
        let ([stages, stalls], about) = (&own.lanes, format!("{arguments}: {line}: {own:?}"));
        for (name, cycles) in stages {
            let free = free_at.insert(name, cycles.end).unwrap_or(i64::MIN);
            assert!(free <= cycles.start && !cycles.is_empty(), "{about}");
        }
        assert!(stages.windows(2).all(|it| it[0].1.end == it[1].1.start), "{about}");
        let execute = &stages.iter().find(|it| it.0 == "X").unwrap().1;
        assert!(execute.contains(&(issue as i64)), "{about}");

        let mut causes = BTreeMap::new();
        stalls
            .iter()
            .for_each(|(it, at)| *causes.entry(it.as_str()).or_insert(0) += at.end - at.start);
        let ledger = line.split_once(" | ").into_iter().flat_map(|it| it.1.split(' '));
        let ledger =
            ledger.filter_map(|it| it.split_once('=')).map(|it| (it.0, it.1.parse().unwrap()));
        assert_eq!(causes, ledger.collect(), "{about}");
        // Each cycle of the run is one stall, or the one cycle in execute that is none.
        let is_lost = |cycle: &i64| stalls.iter().any(|it| it.1.contains(cycle));
        let works = Vec::from_iter(execute.clone().filter(|it| !is_lost(it)));
        assert_eq!(works.len(), usize::from(own.retires.unwrap()), "{about}");
        let mut parts = Vec::from_iter(
            stalls.iter().map(|it| it.1.clone()).chain(works.iter().map(|&it| it..it + 1)),
        );
        parts.sort_by_key(|it| it.start);
        for part in parts {
            assert_eq!(std::mem::replace(&mut booked, part.end), part.start, "{about}");
        }
    }
    assert_eq!(report.json()["total_cycles"], booked, "{arguments}");
    all
}

/// A letter for each cycle from the first row's fetch on, in lower case if that is lost.
fn drawn(rows: &[Instruction]) -> Vec<String> {
    let origin = rows[0].lanes[0][0].1.start;
    let row = |Instruction { lanes, .. }: &Instruction| {
        let end = lanes.iter().flatten().map(|it| it.1.end).max().unwrap();
        let letter =
            |cycle| match lanes.each_ref().map(|it| it.iter().find(|it| it.1.contains(&cycle))) {
                [Some(stage), None] => stage.0[..1].to_owned(),
                [Some(stage), Some(_)] => stage.0[..1].to_lowercase(),
                [None, stall] => if stall.is_some() { "." } else { " " }.into(),
            };
        String::from_iter((origin..end).map(letter))
    };
    rows.iter().map(row).collect()
}

#[test]
fn on_every_core_the_stages_agree_with_the_ledger_and_hold_one_instruction_each() {
    let folder = desk(RV32);
    folder.write("mips.s", MIPS);
    folder.write("pic24.s", PIC24);
    for core in folder.coresweep("list cores --json").json().as_array().unwrap() {
        let core = core["name"].as_str().unwrap();
        let program = match core {
            "mips1" | "m4k" => "mips.s",
            "pic24" => "pic24.s",
            _ => "a.s",
        };
        assert!(check(&folder, &format!("{program} --core {core}")).len() > 30, "{core}");
    }
    let all =
        check(&folder, "scheduler.s --core cv32e40p --set memory.fetch_wait=1 --until 3300cycles");
    assert_eq!(all.iter().filter(|it| it.retires == Some(false)).count(), 3);
}

#[test]
fn the_textbook_pipeline_is_drawn_as_in_the_textbook() {
    let folder = desk(&format!(
        "_start: nop; lw t0, -4(sp); add t1, t0, t0; beq t1, t1, 1f; nop; 1: {EXIT}"
    ));
    let all = check(&folder, "a.s --core rv32");
    assert_eq!(drawn(&all[1..5]), ["FDXMW", " FDdXMW", "  FFDXmw", "      FDXMW"]);
    assert_eq!((&all[2].waits_for[..], &all[3].waits_for[..]), (&[1][..], &[][..]));
    assert!(
        all[2].label.starts_with("3: ") && all[2].label.ends_with("t0 | load_use=1"),
        "{all:?}"
    );
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_stages_of_random_programs_agree_with_the_ledger() {
    let folder = desk("");
    let caches = "--set memory.data_cache.bytes=256 --set memory.instruction_cache.bytes=256";
    let waits = "--set memory.fetch_wait=2 --set memory.data_wait=1";
    let plain = ["cv32e40p", "cv32e40x", "ibex", "ibex-maxperf", "picorv32", "vexriscv"];
    let machines = plain.into_iter().flat_map(|it| [it.to_owned(), format!("{it} {waits}")]);
    let generic = [2, 3, 4, 7]
        .map(|it| format!("rv32 --set design.stages={it} --set predictor.kind=bimodal {caches}"));
    for machine in machines.chain(generic) {
        let name = if machine.starts_with("vex") { "rv32im-1" } else { "rv32imc-3" };
        let program = shared_file(&format!("rtl/corpus/elf/stream-{name}.elf"));
        check(&folder, &format!("{} --core {machine}", program.display()));
    }
    let float = "fcvt.s.w f1, s0; fdiv.s f2, f1, f1; addi a1, a1, 1; fadd.s f3, f2, f2; frflags a2";
    let loops = "cv.setupi 0, 5, 2f; lw t0, -4(sp); add t1, t0, t0; nop; 2:";
    let enable = "li s0, 7; li t0, 0x6000; csrs mstatus, t0";
    folder.write("a.s", format!(".option norvc; _start: {enable}; {float}; {loops}; {EXIT}"));
    check(&folder, "a.s --core cv32e40p --ext rv32f --ext xcvhwlp");
    for workload in [
        "ascon-hash:cr --core cv32e40x",
        "ascon-aead128-encrypt:dma-handler --core ibex",
        "pi16-star:pic24-arx",
    ] {
        check(&folder, workload);
    }
}
