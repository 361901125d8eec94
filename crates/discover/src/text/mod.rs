//! A set of designs as a description, for people to read and for the tools to build.

mod body;
mod example;
mod expression;
pub mod flow;
mod naming;

use coresweep_machine::Machine;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::candidate::Candidate;
use crate::design::{Design, Factors, product};
use crate::encoding::{Bit, Encoding, Part};
use crate::mine::Mine;
use coresweep_rewrite::MOST_ROUNDS;

pub const NAME: &str = "discovered";

pub struct Description {
    pub mnemonics: Vec<String>,
    shared: Shared,
    instructions: Vec<(Vec<String>, Design)>,
}

/// What the instructions have in common.
struct Shared {
    memory: String,
    tables: IndexSet<Vec<u64>>,
    multipliers: Vec<Factors>,
    /// The most registers that a loop carries.
    carried: usize,
    /// More than one. Adders of their own would be merged behind the late choice between them.
    has_branches: bool,
}

fn operand_name(candidate: &Candidate, number: usize) -> String {
    let results = candidate.function.results.len();
    match number.checked_sub(results) {
        Some(source) => format!("rs{}", source + 1),
        None if number == 0 => "rd".into(),
        None => format!("rd{}", number + 1),
    }
}

fn immediate_name(candidate: &Candidate, number: usize) -> String {
    let is_amount = candidate.immediates[number].is_amount;
    let is_second = candidate.immediates[..number].iter().any(|it| it.is_amount == is_amount);
    format!("{}{}", if is_amount { "amount" } else { "imm" }, if is_second { "2" } else { "" })
}

impl Description {
    pub fn new(
        base: &Machine,
        mines: &[Mine],
        designs: &[Design],
        encodings: &[Encoding],
        alignment: u32,
    ) -> Description {
        let multipliers = designs
            .iter()
            .filter_map(|it| product(&it.candidate))
            .map(|it| it.1)
            .duplicates()
            .collect();
        let has_branches = designs.iter().filter(|it| it.candidate.offset_bits > 0).count() > 1;
        let memory = base.isa.code_space().name.clone();
        let mut shared =
            Shared { memory, tables: IndexSet::new(), multipliers, carried: 0, has_branches };
        let (mut mnemonics, mut instructions) = (Vec::<String>::new(), Vec::new());
        for (design, encoding) in designs.iter().zip(encodings) {
            let candidate = &*design.candidate;
            let hottest = candidate.places.iter().max_by_key(|it| it.get(mines).0.executions);
            let origin = hottest.and_then(|place| {
                let (code, (region, cut)) = (&mines[place.program].subject.code, place.get(mines));
                code.program.function_at(region.address_of(code, cut.root))
            });
            let stem = naming::mnemonic(&candidate.function, origin.map(|it| it.name.as_str()));
            // A single word might be a pseudo-instruction's, or a keyword of C.
            let stem = if stem.contains('.') { stem } else { format!("op.{stem}") };
            let is_free = |name: &String| {
                !mnemonics.contains(name)
                    && base.isa.instructions().iter().all(|it| it.mnemonic() != name)
            };
            let mnemonic = [stem.clone()]
                .into_iter()
                .chain((2..).map(|it| format!("{stem}{it}")))
                .find(is_free)
                .expect("there is no end of them");
            let mut lines = heading(base, candidate, &mnemonic, encoding, alignment);
            lines.extend(
                body::statements(design, &mut shared).into_iter().map(|it| format!("    {it}")),
            );
            lines.push("}".into());
            if candidate.function.repeats {
                lines.insert(0, format!("// It leaves after {MOST_ROUNDS} rounds at most, so run it again while its condition holds."));
            }
            mnemonics.push(mnemonic);
            instructions.push((lines, design.clone()));
        }
        Description { mnemonics, shared, instructions }
    }

    /// Without comments and tests.
    pub fn bare(&self) -> String {
        self.wrapped("", self.instructions.iter().map(|it| it.0.clone()))
    }

    /// With a summary, and each instruction's comment.
    pub fn whole(&self, summary: &str, comments: &[String]) -> String {
        let each = self.instructions.iter().zip(&self.mnemonics).zip(comments).map(
            |(((lines, design), mnemonic), comment)| {
                let test = example::test(&design.candidate, mnemonic, &self.shared.memory);
                let opening =
                    format!("test \"{mnemonic} gives what the code that it replaces gives\" {{");
                let test = [opening]
                    .into_iter()
                    .chain(test.iter().map(|it| format!("    {it}")))
                    .chain(["}".into()])
                    .filter(|_| !test.is_empty());
                commented(comment, 92)
                    .into_iter()
                    .chain(lines.iter().cloned())
                    .chain(test)
                    .collect()
            },
        );
        self.wrapped(&(commented(summary, usize::MAX).join("\n") + "\n"), each)
    }

    fn wrapped(&self, summary: &str, instructions: impl Iterator<Item = Vec<String>>) -> String {
        let groups = self.shared.declarations().into_iter().chain(instructions);
        let mut groups =
            groups.map(|lines| lines.iter().map(|it| format!("    {it}\n")).collect::<String>());
        format!("{summary}extension {NAME} {{\n{}}}\n", groups.join("\n"))
    }
}

/// Names in a program may hold anything, and must stay within their comment.
fn commented(text: &str, width: usize) -> Vec<String> {
    let lines = text.split('\n').map(|it| it.replace(char::is_control, " ")).collect_vec();
    lines.iter().flat_map(|it| textwrap::wrap(it, width)).map(|it| format!("// {it}")).collect()
}

impl Shared {
    fn declarations(&self) -> Vec<Vec<String>> {
        let state = (self.carried > 0).then(|| {
            let why = "// What a loop carries. Nothing in it outlives an instruction, so nobody needs to save it.";
            vec![why.into(), format!("state carried: [u32; {}];", self.carried)]
        });
        let tables = self.tables.iter().enumerate().map(|(number, entries)| {
            let bits = entries.iter().map(|it| 64 - it.leading_zeros()).fold(1, u32::max);
            let rows = entries
                .chunks(8)
                .map(|row| format!("    {},", row.iter().map(|it| format!("{it:#x}")).join(", ")));
            let opening = format!("const TABLE_{}: [u{bits}; {}] = [", number + 1, entries.len());
            [opening].into_iter().chain(rows).chain(["];".into()]).collect()
        });
        let multipliers = self.multipliers.iter().enumerate().map(|(number, &(width, factors))| {
            let [a, b] =
                [("a", factors[0].1), ("b", factors[1].1)].map(
                    |(name, is_signed)| match is_signed {
                        true => format!("(signed({name}) as u{width})"),
                        false => format!("({name} as u{width})"),
                    },
                );
            let (number, [(left, _), (right, _)]) = (number + 1, factors);
            vec![format!(
                "shared fn multiply{number}(a: u{left}, b: u{right}) -> u{width} {{ {a} * {b} }}"
            )]
        });
        let target = "shared fn branch_target(from: u32, offset: u32) -> u32 { from + offset }";
        state
            .into_iter()
            .chain(self.has_branches.then(|| vec![target.into()]))
            .chain(tables)
            .chain(multipliers)
            .collect()
    }
}

/// Its format, its syntax and its `encode` line.
fn heading(
    base: &Machine,
    candidate: &Candidate,
    mnemonic: &str,
    encoding: &Encoding,
    alignment: u32,
) -> Vec<String> {
    let family = base.isa.family();
    let register = family.rewriting.as_ref().map_or("", |it| &it.operand);
    let capital = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
    let format: String = mnemonic.split('.').map(capital).collect();
    let (immediates, skipped) = (0..candidate.immediates.len(), alignment.ilog2());
    let continues = |low: &Bit, high: &Bit| match (*low, *high) {
        (Bit::Fixed(_), Bit::Fixed(_)) => true,
        (Bit::Of(a, low), Bit::Of(b, high)) => a == b && low + 1 == high,
        _ => false,
    };
    let pieces = encoding.chunk_by(continues).rev().map(|bits| {
        let slice = |name: &str, low: u32| format!("{name}[{}:{low}]", low + bits.len() as u32 - 1);
        match bits[0] {
            Bit::Fixed(_) => bits.iter().rev().fold("0b".to_owned(), |text, &it| {
                text + if it == Bit::Fixed(true) { "1" } else { "0" }
            }),
            Bit::Of(Part::Register(number), _) => {
                format!("{}: {register}", operand_name(candidate, number))
            }
            Bit::Of(Part::Immediate(number), low) => slice(&immediate_name(candidate, number), low),
            Bit::Of(Part::Offset, low) => slice("offset", low + skipped),
        }
    });
    let declared = immediates.clone().map(|number| {
        let it = &candidate.immediates[number];
        format!(
            "{}: {}{}",
            immediate_name(candidate, number),
            if it.is_signed { "s" } else { "u" },
            it.bits
        )
    });
    let has_offset = candidate.offset_bits > 0;
    let declared = declared
        .chain(has_offset.then(|| format!("offset: s{}", candidate.offset_bits + skipped)))
        .join(", ");
    let declared = if declared.is_empty() { declared } else { format!("({declared})") };
    let registers = (0..candidate.operands.len()).map(|it| operand_name(candidate, it));
    let list = |number: usize| {
        format!("{}_{}S", mnemonic.replace('.', "_"), immediate_name(candidate, number))
            .to_ascii_uppercase()
    };
    let is_choice = |&number: &usize| candidate.immediates[number].is_choice();
    let shown = |number: usize| {
        immediate_name(candidate, number)
            + &if is_choice(&number) { format!(":{}", list(number)) } else { String::new() }
    };
    let fields = registers
        .chain(immediates.clone().map(shown))
        .chain(has_offset.then(|| "offset:pc".into()));
    let syntax = format!("{mnemonic} {}", fields.map(|it| format!("{{{it}}}")).join(", "));
    let choices = || {
        immediates
            .clone()
            .filter(is_choice)
            .map(|number| (number, &candidate.immediates[number].values))
    };
    let lists = choices().map(|(number, values)| {
        format!(
            "const {} = [{}];",
            list(number),
            values.iter().map(|it| format!("\"{it}\"")).join(", ")
        )
    });
    let bounds = choices().filter(|it| !it.1.len().is_power_of_two());
    let choices = bounds.map(|(number, values)| {
        format!("{} < {}", immediate_name(candidate, number), values.len())
    });
    let condition = Some(choices.collect_vec().join(" && "))
        .filter(|it| !it.is_empty())
        .map_or(String::new(), |it| format!(" where {it}"));
    let own = [
        format!("format {format}{declared} = {};", pieces.collect_vec().join(" ++ ")),
        format!("insn \"{}\" {{", syntax.trim_end()),
        format!("    encode {family} {format}{condition};"),
    ];
    lists.chain(own).collect()
}
