//! Works out how C calls an instruction, by trying its fields and seeing which registers follow.

use coresweep_ir::mask;
use coresweep_spec::{Field, InstructionId, Isa, Style};

use super::footprint::Footprint;
use super::macros::shown_fields;
use crate::spellings::spellings;

/// Above this, a field is tried with single bits and with all ones only.
const MOST_TRIED_VALUE: u64 = 63;
/// An operand that can name this many registers can name any that a compiler picks.
const FEWEST_REGISTERS: usize = 16;

pub struct Signature<'a> {
    /// In the order of the syntax, and then the registers that no field names.
    pub parameters: Vec<Parameter<'a>>,
    /// What the assembler macro is given for each field.
    pub arguments: Vec<Argument>,
    pub footprint: Footprint,
}

pub enum Parameter<'a> {
    Constant(&'a Field),
    /// `number` is the register that it has in the footprint, and must have unless it is free.
    Register {
        name: String,
        number: u32,
        is_free: bool,
    },
}

pub enum Argument {
    Parameter(usize),
    /// The field's bits, where it names registers that the compiler cannot choose.
    Fixed(u64),
}

struct Probe<'a> {
    isa: &'a Isa,
    id: InstructionId,
    word: u64,
}

impl Probe<'_> {
    fn with(&self, field: &Field, bits: u64) -> u64 {
        self.word & !field.insert(u64::MAX) | field.insert(bits)
    }

    /// Values that a field may have, each with what the instruction does then.
    fn vary(&self, field: &Field) -> Vec<(u64, Footprint)> {
        let singles = (0..field.width()).map(|bit| 1 << bit);
        let values =
            (0..=MOST_TRIED_VALUE).chain(singles).chain([u64::MAX, field.extract(self.word)]);
        let mut words: Vec<u64> = values.map(|bits| self.with(field, bits)).collect();
        words.sort_unstable();
        words.dedup();
        words.retain(|&word| self.isa[self.id].encoding.matches(word));
        words
            .iter()
            .map(|&word| (field.extract(word), Footprint::of(self.isa, self.id, word)))
            .collect()
    }

    /// Gives a field registers that no other has, and if it can, ones that are free to overwrite.
    fn separate(&mut self, field: &Field, convention: &Convention) {
        let Some(operand) = &field.operand else { return };
        let form = operand.form(field.extract(self.word));
        let tries = self
            .vary(field)
            .into_iter()
            .filter(|(bits, _)| std::ptr::eq(operand.form(*bits), form));
        let best = tries.rev().max_by_key(|(_, footprint)| {
            let registers = footprint.registers() & !convention.reserved_registers;
            (registers.count_ones(), (registers & convention.scratch_registers).count_ones())
        });
        self.word = best.map_or(self.word, |(bits, _)| self.with(field, bits));
    }
}

/// The error says why C cannot call it.
pub fn signature(isa: &Isa, id: InstructionId) -> Result<Signature<'_>, &'static str> {
    let (instruction, convention) = (&isa[id], &Convention::of(isa));
    let fields: Vec<&Field> =
        shown_fields(instruction).into_iter().map(|(field, _)| field).collect();
    let word = instruction.encoding.samples().first().copied().unwrap_or(0);
    let mut probe = Probe { isa, id, word };
    // A field may move off a register that an earlier one would have liked, so go round twice.
    for field in fields.iter().chain(&fields) {
        probe.separate(field, convention);
    }

    let mut footprint = Footprint::of(isa, id, probe.word);
    let (used, mut unnamed) = (footprint.registers(), footprint.registers());
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for field in fields {
        let tries = probe.vary(field);
        let own = used & !tries.iter().fold(u64::MAX, |all, it| all & it.1.registers());
        if own == 0 || field.operand.is_none() {
            if tries.iter().any(|(_, it)| it.registers() != used) {
                return Err("a constant decides which registers it uses");
            }
            footprint = tries.iter().fold(footprint, |all, (_, other)| all.or(*other));
            arguments.push(Argument::Parameter(parameters.len()));
            parameters.push(Parameter::Constant(field));
            continue;
        }
        unnamed &= !own;
        let is_free = names_any_register(field, &tries, used & !own, convention);
        arguments.push(match is_free {
            true => Argument::Parameter(parameters.len()),
            false => Argument::Fixed(field.extract(probe.word)),
        });
        for (count, number) in numbers(own).enumerate() {
            let suffix = if own.count_ones() == 1 { String::new() } else { format!("_{count}") };
            parameters.push(Parameter::Register {
                name: format!("{}{suffix}", field.name),
                number,
                is_free,
            });
        }
    }
    if footprint.jumps {
        return Err("it can jump");
    } else if footprint.is_indirect {
        return Err("the running program decides which registers it uses");
    } else if footprint.writes & convention.reserved_registers != 0 {
        return Err("it writes a register that the compiler reserves");
    }
    footprint.has_effects |= unnamed & convention.reserved_registers != 0;
    parameters.extend(numbers(unnamed & !convention.reserved_registers).map(|number| {
        Parameter::Register { name: format!("register{number}"), number, is_free: false }
    }));
    Ok(Signature { parameters, arguments, footprint })
}

fn numbers(set: u64) -> impl Iterator<Item = u32> {
    (0..u64::BITS).filter(move |bit| set >> bit & 1 == 1)
}

/// Whether the field is just a register's number, takes every one, and is written as its name.
/// `others` are the registers that the instruction uses in any case.
fn names_any_register(
    field: &Field,
    tries: &[(u64, Footprint)],
    others: u64,
    convention: &Convention,
) -> bool {
    let all = 0..=mask(field.width()).min(MOST_TRIED_VALUE);
    let named: Vec<u64> =
        all.filter(|&bits| !spellings(field, &Style::Decimal, bits).is_empty()).collect();
    let mut usable = named.iter().filter(|&&bits| convention.reserved_registers >> bits & 1 == 0);
    (named.len() >= FEWEST_REGISTERS
        && named.len().is_power_of_two()
        && named.last() == Some(&(named.len() as u64 - 1)))
        && usable.all(|&bits| {
            tries.iter().any(|it| it.0 == bits && it.1.registers() == others | 1 << bits)
        })
}

/// The family's registers, one bit each.
struct Convention {
    reserved_registers: u64,
    scratch_registers: u64,
}

impl Convention {
    fn of(isa: &Isa) -> Convention {
        let (calls, set) =
            (&isa.family().calls, |all: &[u8]| all.iter().fold(0, |set, it| set | 1 << it));
        Convention {
            reserved_registers: set(&calls.reserved),
            scratch_registers: set(&calls.scratch),
        }
    }
}
