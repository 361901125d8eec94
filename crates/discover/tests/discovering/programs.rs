//! Random assembly with all that makes rewriting hard. What it does depends on its first argument.

use fastrand::Rng;

struct Writer {
    random: Rng,
    is_mips: bool,
    lines: Vec<String>,
    /// What follows the main code.
    apart: Vec<String>,
    labels: usize,
}

/// Few, so that they are reused as tightly as a compiler's. `s0` points to data, `s1` counts the
/// outer loop, and `s2` and `s3` are for inner ones.
const REGISTERS: [&str; 7] = ["a0", "a1", "a2", "a3", "t1", "t2", "s4"];

impl Writer {
    fn register(&mut self) -> &'static str {
        REGISTERS[self.random.usize(..REGISTERS.len())]
    }

    fn pick(&mut self, words: &'static str) -> &'static str {
        self.random.choice(Vec::from_iter(words.split(' '))).unwrap()
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn arithmetic(&mut self, [to, a, b]: [&str; 3]) -> String {
        match self.random.u8(..8) {
            0..3 => format!("{} {to}, {a}, {b}", self.pick("add add sub xor xor or and sltu slt")),
            3..5 => {
                format!("{} {to}, {a}, {}", self.pick("sll srl sra"), self.pick("1 2 8 16 24 31"))
            }
            5..7 => format!(
                "{} {to}, {a}, {}",
                self.pick("add xor and or"),
                self.pick("1 4 15 255 1000")
            ),
            _ => format!("{} {to}, {a}, {b}", self.pick("mul xor add")),
        }
    }

    fn simple(&mut self) -> String {
        let [to, a, b] = [(); 3].map(|()| self.register());
        match self.random.u8(..9) {
            0 => format!("{} {to}, {}(s0)", self.pick("lw lh lhu lb lbu"), 4 * self.random.u8(..8)),
            1 => format!("{} {a}, {}(s0)", self.pick("sw sh sb"), 4 * self.random.u8(..8)),
            _ => self.arithmetic([to, a, b]),
        }
    }

    fn transfer(&mut self, line: String) -> String {
        match (self.is_mips, self.random.u8(..4)) {
            (false, _) => line,
            (true, 0) => format!("{line}; nop"),
            (true, _) => format!("{line}; {}", self.simple()),
        }
    }

    fn branch(&mut self, to: &str) -> String {
        let [a, b] = [(); 2].map(|()| self.register());
        let line = match self.random.u8(..3) {
            0 => {
                format!("and t3, {a}, {}; {} t3, {to}", self.pick("1 3 16"), self.pick("beqz bnez"))
            }
            1 if !self.is_mips => format!("{} {a}, {b}, {to}", self.pick("blt bge bltu bgeu")),
            1 => format!("slt t3, {a}, {b}; {} t3, zero, {to}", self.pick("beq bne bnel")),
            _ => format!("{} {a}, {to}", self.pick("bltz bgez")),
        };
        self.transfer(line)
    }

    fn some(&mut self, depth: u32) -> String {
        Vec::from_iter((0..self.random.u8(1..4)).map(|_| self.piece(depth))).join("; ")
    }

    fn piece(&mut self, depth: u32) -> String {
        let ([first, second], [to, a, b]) =
            ([(); 2].map(|()| self.label()), [(); 3].map(|()| self.register()));
        let [jump_first, jump_second] =
            [&first, &second].map(|it| self.transfer(format!("j {it}")));
        match self.random.u8(..[7, 10, 16][depth as usize]) {
            0..2 => self.simple(),
            2..5 => [["t3", a, b], ["t3", "t3", a], [to, "t3", to]]
                .map(|it| self.arithmetic(it))
                .join("; "),
            5 => format!("and t3, {a}, 28; add t3, t3, s0; lw t3, 0(t3); xor {to}, {to}, t3"),
            6 => format!(
                "la t4, table; and t3, {a}, 7; add t3, t3, t4; lbu t3, 0(t3); add {to}, {to}, t3"
            ),
            7 => format!("{}; {}; {first}:", self.branch(&first), self.some(depth - 1)),
            8 => format!(
                "{}; {}; {jump_second}; {first}: {}; {second}:",
                self.branch(&first),
                self.some(depth - 1),
                self.some(0)
            ),
            9 => {
                let arm = format!("{first}: {}; {jump_second}", self.some(0));
                self.apart.push(arm);
                format!("{}; {}; {second}:", self.branch(&first), self.some(0))
            }
            10 => {
                let again = self.transfer(format!("bnez s2, {first}"));
                format!(
                    "li s2, {}; {first}: {}; add s2, s2, -1; {again}; add {to}, {to}, s2",
                    self.random.u8(1..5),
                    self.some(1)
                )
            }
            11..13 => {
                let (again, step) = (
                    self.transfer(format!("bne s2, s3, {first}")),
                    self.arithmetic([to, to, "t3"]),
                );
                let store =
                    if self.random.bool() { format!("sb {to}, 0(s2); ") } else { String::new() };
                format!(
                    "and s3, {a}, 127; add s3, s3, s0; add s3, s3, 1; add s2, s0, zero; {first}: lbu t3, 0(s2); {step}; {store}add s2, s2, 1; {again}; li t3, 0"
                )
            }
            13 => {
                let function =
                    format!("{first}: {}; {}", self.some(1), self.transfer("jr ra".into()));
                self.apart.push(function);
                self.transfer(format!("jal {first}"))
            }
            14 => {
                let (table, jump) = (self.label(), self.transfer("jr t4".into()));
                self.apart.push(format!(".data; {table}: .word {first}, {second}; .text"));
                format!(
                    "la t4, {table}; and t3, {a}, 4; add t4, t4, t3; lw t4, 0(t4); {jump}; {first}: {}; {second}: {}",
                    self.some(0),
                    self.some(0)
                )
            }
            _ => format!(
                "{}; {jump_first}; {second}: {}; {first}: {}",
                self.branch(&second),
                self.some(0),
                self.some(1)
            ),
        }
    }
}

pub fn random(seed: u64, family: &str) -> String {
    let is_mips = family == "mips";
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        is_mips,
        lines: Vec::new(),
        apart: Vec::new(),
        labels: 0,
    };
    let (number, call, write, exit, slot) =
        if is_mips { ("v0", "syscall", 4004, 4001, "nop; ") } else { ("a7", "ecall", 64, 93, "") };
    let each = |line: &dyn Fn(usize, &str) -> String| {
        Vec::from_iter(REGISTERS.iter().enumerate().map(|(at, it)| line(at, it))).join("; ")
    };
    let seeded = each(&|at, it| format!("mul t3, t3, t4; add t3, t3, {at}; add {it}, t3, zero"));
    writer.lines.push(format!("_start: lw t3, 8(sp); lbu t3, 0(t3); li t4, 0x9e3779b1; {seeded}; la s0, data; li s1, 40; outer:"));
    for _ in 0..6 {
        let piece = writer.piece(2);
        writer.lines.push(piece);
    }
    // Without this, a few rounds would leave little of the input.
    let stirred =
        each(&|at, it| format!("lw t3, {}(s0); add t3, t3, {it}; sw t3, {0}(s0)", 160 + 4 * at));
    let ending = format!(
        "li a0, 1; add a1, s0, zero; li a2, 192; li {number}, {write}; {call}; li a0, 0; li {number}, {exit}; {call}"
    );
    writer.lines.push(format!("{stirred}; add a0, a0, t3; li t3, 0; add s1, s1, -1; bnez s1, outer; {slot}{ending}; end: j end; {slot}nop"));
    let data = ".section .rodata; table: .byte 3, 1, 4, 1, 5, 9, 2, 200; .data; data: .rept 48; .word 0x85ebca6b; .endr";
    let text = [writer.lines, writer.apart, vec![data.into()]].concat().join("; ");
    let token = |word: &str| {
        let is_register = REGISTERS.contains(&word)
            || "s0 s1 s2 s3 t3 t4 v0 sp ra zero".split(' ').any(|it| it == word);
        match word {
            "add" | "sub" => format!("{word}u"),
            _ if is_register => format!("${word}"),
            _ => word.into(),
        }
    };
    let words = text
        .split_inclusive([' ', ',', '(', ')', ';'])
        .map(|it| it.split_at(it.trim_end_matches([' ', ',', '(', ')', ';']).len()));
    if is_mips {
        format!(".set noreorder; {}", String::from_iter(words.map(|(word, end)| token(word) + end)))
    } else {
        text
    }
}
