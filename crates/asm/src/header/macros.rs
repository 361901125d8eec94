//! Assembler macros that put an instruction's word together, for GNU as and for Clang.

use coresweep_ir::mask;
use coresweep_spec::{Field, Instruction, Isa, Part, Style};

use crate::spellings::spellings;

/// A field with more bits is given as a number only.
const MOST_NAMED_BITS: u32 = 8;
const WORD: &str = ".Lcoresweep_word";
const VALUE: &str = ".Lcoresweep_value";

/// For each kind of field that has names, the names of each value. They become symbols.
pub struct Tables {
    /// Keeps the symbols apart from those of another header.
    owner: String,
    tables: Vec<Vec<Vec<String>>>,
}

/// Each field once, in the order of the syntax.
pub fn shown_fields(instruction: &Instruction) -> Vec<(&Field, &Style)> {
    let mut shown: Vec<(&Field, &Style)> = Vec::new();
    for part in &instruction.syntax.parts {
        if let Part::Field(index, style) = part
            && let field = &instruction.encoding.fields[*index]
            && !shown.iter().any(|(other, _)| other.name == field.name)
        {
            shown.push((field, style));
        }
    }
    shown
}

impl Tables {
    pub fn new(owner: &str) -> Tables {
        Tables { owner: owner.to_owned(), tables: Vec::new() }
    }

    /// What stands before a name or a number to make its symbol, if the field has names.
    fn prefix(&mut self, field: &Field, style: &Style) -> Option<String> {
        let values = (0..=mask(field.width())).take_while(|_| field.width() <= MOST_NAMED_BITS);
        let table: Vec<_> = values.map(|bits| spellings(field, style, bits)).collect();
        if table.iter().all(Vec::is_empty) {
            return None;
        }
        let index = self.tables.iter().position(|known| *known == table).unwrap_or_else(|| {
            self.tables.push(table);
            self.tables.len() - 1
        });
        Some(self.prefix_of(index))
    }

    fn prefix_of(&self, index: usize) -> String {
        format!(".L{}_{index}_", self.owner)
    }

    pub fn lines(&self) -> Vec<String> {
        let rows = self.tables.iter().enumerate().flat_map(|(index, table)| {
            table.iter().enumerate().map(move |(bits, names)| {
                let names = names.iter().cloned().chain([bits.to_string()]);
                let sets = names.map(|name| format!("{}{name} = {bits}", self.prefix_of(index)));
                sets.collect::<Vec<_>>().join("; ")
            })
        });
        rows.collect()
    }
}

/// The lines of a macro that takes the instruction's fields, in the order of its syntax.
pub fn definition(
    isa: &Isa,
    instruction: &Instruction,
    name: &str,
    tables: &mut Tables,
) -> Vec<String> {
    let (encoding, fields) = (&instruction.encoding, shown_fields(instruction));
    let refuse = |condition: String, cause: String| {
        format!("{condition}; .error \"{name}: {cause}\"; .endif")
    };
    let mut lines = vec![format!("{WORD} = {:#x}", encoding.fixed.value)];
    let (mut word, mut late_bits) = (WORD.to_owned(), 0);
    for &(field, style) in &fields {
        let argument = format!("\\{}", field.name);
        let value = match (tables.prefix(field, style), style) {
            (Some(prefix), _) => {
                lines.push(refuse(
                    format!(".ifndef {prefix}{argument}"),
                    format!("{} cannot be {argument}", field.name),
                ));
                format!("{prefix}{argument}")
            }
            // A label may not be defined yet, so a distance out of range shows as a zero divisor.
            (_, Style::Relative(bias)) => {
                let distance = format!("(({argument}) - . - ({bias}))");
                let (bits, misfit) = (placed(field, &distance), misfit(field, &distance));
                word = format!("(({word} | {bits}) / (({misfit} == 0) & 1))");
                late_bits |= field.insert(u64::MAX);
                continue;
            }
            (_, Style::Adjusted { less, plus }) => {
                let less =
                    less.map_or("0".into(), |other| format!("\\{}", encoding.fields[other].name));
                format!("({argument}) + ({less}) - ({plus})")
            }
            (_, Style::Wrapped(width)) => {
                format!("(({argument}) ^ {0:#x}) - {0:#x}", 1u64 << (width - 1))
            }
            _ => argument,
        };
        lines.push(format!("{VALUE} = {value}"));
        lines.push(refuse(
            format!(".if {}", misfit(field, VALUE)),
            format!("{} is out of range", field.name),
        ));
        lines.push(format!("{WORD} = {WORD} | {}", placed(field, VALUE)));
    }
    for cube in encoding.excluded.iter().filter(|cube| cube.mask & late_bits == 0) {
        let condition = format!(".if ({WORD} & {:#x}) == {:#x}", cube.mask, cube.value);
        lines.push(refuse(condition, "these operands are not allowed".into()));
    }
    lines.push(emit(isa, instruction.length, &word));

    let parameters: Vec<String> =
        fields.iter().map(|(field, _)| format!(" {}:req", field.name)).collect();
    let body = lines.into_iter().map(|line| format!("  {line}"));
    [format!(".macro {name}{}", parameters.join(","))]
        .into_iter()
        .chain(body)
        .chain([".endm".into()])
        .collect()
}

/// An expression that is not zero if the field cannot hold the value.
fn misfit(field: &Field, value: &str) -> String {
    let value = match field.signed {
        true => format!("({value} + {:#x})", 1u64 << (field.width() - 1)),
        false => value.to_owned(),
    };
    format!("({value} & ~{:#x})", field.extract(u64::MAX))
}

/// An expression for a value's bits at their places in the word.
fn placed(field: &Field, value: &str) -> String {
    let bits: Vec<(u32, Option<u32>)> = (0..).zip(field.places.iter().copied()).collect();
    let runs =
        bits.chunk_by(|low, high| low.1.map(|place| place + 1) == high.1).filter_map(|run| {
            let (low, place) = (run[0].0, run[0].1?);
            let shifted = if low == 0 { value.to_owned() } else { format!("({value} >> {low})") };
            Some(format!("(({shifted} & {:#x}) << {place})", mask(run.len() as u32)))
        });
    runs.collect::<Vec<_>>().join(" | ")
}

fn emit(isa: &Isa, length: u32, word: &str) -> String {
    let (directive, size) = match length {
        _ if length.is_multiple_of(4) => (&*isa.family().assembler.code_directive, 4),
        _ if length.is_multiple_of(2) => (".2byte", 2),
        _ => (".byte", 1),
    };
    let piece = |index| format!("({word} >> {}) & {:#x}", 8 * size * index, mask(8 * size));
    let mut pieces: Vec<String> = (0..length / size).map(piece).collect();
    if isa.code_space().big_endian {
        pieces.reverse();
    }
    format!("{directive} {}", if length == size { word.to_owned() } else { pieces.join(", ") })
}
