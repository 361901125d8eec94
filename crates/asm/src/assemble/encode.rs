//! Turns one line into bytes: the shortest of the readings that assemble.

use coresweep_ir::mask;
use coresweep_source::{Error, Result};
use coresweep_spec::{Argument, Meaning, Pseudo, Style};

use super::evaluate::{Base, Scope, Value};
use super::grammar::{Form, fill};
use super::matching::{Capture, Captured, readings};
use super::sections::{Code, Line};
use super::symbols::Site;
use super::text::split_name;
use crate::words;

/// Why a reading is not the one. Each says more about what the user meant than the one before.
pub enum Failure {
    Mismatch,
    /// It needs addresses, or symbols from further down.
    Later,
    /// The text may be a misspelt register as well as a symbol.
    Undefined(Error),
    Value(Error),
    Refused(Error),
}

pub type Outcome<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Value(error)
    }
}

impl Failure {
    fn rank(&self) -> u8 {
        match self {
            Failure::Mismatch => 0,
            Failure::Later => 1,
            Failure::Undefined(_) => 2,
            Failure::Value(_) => 3,
            Failure::Refused(_) => 4,
        }
    }
}

pub struct Encoder<'a> {
    pub(super) scope: &'a Scope<'a>,
    line: &'a Line,
    site: Site,
    /// The pseudo-instructions that are being expanded.
    expanding: Vec<&'a Pseudo>,
}

/// Takes no reading of fewer than `least` bytes.
pub fn encode(scope: &Scope, line: &Line, site: Site, address: u32, least: usize) -> Result<Code> {
    let mut encoder = Encoder { scope, line, site, expanding: Vec::new() };
    scope.descend(|| encoder.line(&line.text, address, least)).map_err(|failure| match failure {
        Failure::Undefined(error) | Failure::Value(error) | Failure::Refused(error) => error,
        _ if scope.explains => scope.grammar.mismatch(&line.text, &[]),
        _ => Error::new("", ""),
    })
}

/// A number as data. It may be signed or unsigned.
pub fn number_bytes(scope: &Scope, number: i64, bits: u32) -> Result<Vec<u8>> {
    if bits < 64 && !(-1 << (bits - 1)..1 << bits).contains(&number) {
        let title = format!("{number} does not fit in {bits} bits");
        return Err(Error::new(title, "use a wider directive, or mask it with `&`"));
    }
    let length = (bits / 8).next_power_of_two();
    Ok(words::to_bytes(scope.grammar.isa, number as u64 & mask(bits), length))
}

impl<'a> Encoder<'a> {
    fn line(&mut self, text: &str, address: u32, least: usize) -> Outcome<Code> {
        let grammar = self.scope.grammar;
        let (word, operand) = split_name(text);
        if let Some(length) = words::directive_bytes(grammar.isa, word) {
            let value = self.value(operand)?;
            return Ok(number_bytes(self.scope, value.number, 8 * length)?);
        }
        let (mut best, mut failure) = (None::<Code>, Failure::Mismatch);
        for form in grammar.forms(text) {
            if matches!(form, Form::Pseudo(pseudo) if !self.may_use(pseudo)) {
                continue;
            }
            for captures in readings(grammar, form, text) {
                match self.reading(form, &captures, address, least) {
                    Ok(code) if code.len() < least => {}
                    Ok(code) if best.as_ref().is_some_and(|it| it.len() <= code.len()) => {}
                    Ok(code) => best = Some(code),
                    Err(refusal @ Failure::Refused(_)) => return Err(refusal),
                    Err(other) if other.rank() > failure.rank() => failure = other,
                    Err(_) => {}
                }
            }
        }
        best.ok_or(failure)
    }

    fn may_use(&self, pseudo: &Pseudo) -> bool {
        let grammar = self.scope.grammar;
        let compresses =
            grammar.convention.compression.as_ref() == Some(&grammar.isa[pseudo.module].name);
        !(compresses && self.line.is_uncompressed)
            && pseudo.after.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(&self.line.after))
            && !self.expanding.iter().any(|other| std::ptr::eq(*other, pseudo))
    }

    fn reading(
        &mut self,
        form: Form<'a>,
        captures: &[Capture],
        address: u32,
        least: usize,
    ) -> Outcome<Code> {
        let grammar = self.scope.grammar;
        let pseudo = match form {
            Form::Pseudo(pseudo) => pseudo,
            Form::Instruction(instruction) => {
                let length = instruction.length;
                let word =
                    self.word(&instruction.encoding, captures, Position { address, length })?;
                return Ok(words::to_bytes(grammar.isa, word, length));
            }
        };
        let values = captures.iter().map(|capture| self.argument(pseudo, capture, address));
        let values = match values.collect::<Outcome<Vec<i64>>>() {
            // A symbol is to blame only if the rest of the line fits.
            Err(Failure::Undefined(error)) if self.scope.explains => {
                return match self.expand(pseudo, captures, &vec![0; captures.len()], address, 0) {
                    Err(Failure::Mismatch) => Err(Failure::Mismatch),
                    _ => Err(Failure::Undefined(error)),
                };
            }
            values => values?,
        };
        if !grammar.isa.admits(pseudo, &values)? {
            return Err(Failure::Mismatch);
        }
        self.expand(pseudo, captures, &values, address, least)
    }

    fn expand(
        &mut self,
        pseudo: &'a Pseudo,
        captures: &[Capture],
        values: &[i64],
        address: u32,
        least: usize,
    ) -> Outcome<Code> {
        let lines = match &pseudo.meaning {
            Meaning::Lines(lines) => lines,
            Meaning::Refusal(reason) => {
                return Err(Failure::Refused(Error::new(reason, "write it another way")));
            }
        };
        let least = if lines.len() == 1 { least } else { 0 };
        self.expanding.push(pseudo);
        let scope = self.scope;
        let code = scope.descend(|| {
            lines.iter().try_fold(Code::default(), |mut code, line| {
                let text =
                    fill(line, |index, style| substitute(style, &captures[index], values[index]));
                let address = words::after(scope.grammar.isa, address, code.len() as u32);
                code.extend(self.line(text.trim(), address, least)?);
                Ok(code)
            })
        });
        self.expanding.pop();
        code
    }

    /// What a `where` sees of an argument.
    fn argument(&self, pseudo: &Pseudo, capture: &Capture, address: u32) -> Outcome<i64> {
        match (&capture.kind, &pseudo.arguments[capture.field].1) {
            (Captured::Text, _) => Ok(0),
            (Captured::Operand(form, inner), _) => {
                Ok(self.word(&form.encoding, inner, Position { address, length: 0 })? as i64)
            }
            (_, kind) => match self.known(capture)? {
                value if value.base != Base::Constant && matches!(kind, Argument::Constant) => {
                    Err(Failure::Mismatch)
                }
                value => Ok(value.number),
            },
        }
    }

    pub(super) fn known(&self, capture: &Capture) -> Outcome<Value> {
        match capture.kind {
            Captured::Number(number) => Ok(Value { number, base: Base::Constant }),
            _ => self.value(capture.text),
        }
    }

    fn value(&self, text: &str) -> Outcome<Value> {
        match self.scope.value(text, self.site) {
            Ok(value) if value.is_known() || self.scope.has_addresses() => Ok(value),
            Ok(_) => Err(Failure::Later),
            Err(error) if self.scope.lacks_symbol(text, self.site) => {
                Err(Failure::Undefined(error))
            }
            Err(error) => Err(Failure::Value(error)),
        }
    }
}

/// The text that takes an argument's place in one of a pseudo-instruction's lines.
fn substitute(style: &Style, capture: &Capture, value: i64) -> String {
    match (&capture.kind, style) {
        (Captured::Number(_), _) | (Captured::Operand(..), Style::Hex) => value.to_string(),
        (Captured::Expression, _) if capture.text.chars().all(char::is_alphanumeric) => {
            capture.text.into()
        }
        (Captured::Expression, _) => format!("({})", capture.text),
        _ => capture.text.into(),
    }
}

/// Where an instruction is.
#[derive(Clone, Copy)]
pub struct Position {
    pub address: u32,
    pub length: u32,
}
