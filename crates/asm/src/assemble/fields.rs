//! Puts the values of a line's operands into the fields of a word.

use coresweep_ir::{mask, sign_extend};
use coresweep_source::Error;
use coresweep_spec::{Encoding, Field, Style};

use super::encode::{Encoder, Failure, Outcome, Position};
use super::matching::{Capture, Captured};
use crate::spellings::spellings;
use crate::words;

const MOST_TRIED_BITS: u32 = 16;
const MOST_LISTED_CHOICES: usize = 16;

impl Encoder<'_> {
    pub(super) fn word(
        &self,
        encoding: &Encoding,
        captures: &[Capture],
        at: Position,
    ) -> Outcome<u64> {
        let mut word = encoding.fixed.value;
        let mut given: Vec<Option<(u64, &str)>> = vec![None; encoding.fields.len()];
        // A field that is written relative to another needs that one first.
        let (first, last): (Vec<_>, Vec<_>) = (captures.iter())
            .partition(|it| !matches!(it.style, Style::Adjusted { less: Some(_), .. }));
        for capture in first.into_iter().chain(last) {
            let field = &encoding.fields[capture.field];
            let bits = match &capture.kind {
                Captured::Operand(form, inner) => self.word(&form.encoding, inner, at)?,
                _ => self.bits(encoding, capture, word, at)?,
            };
            if let Some((other, text)) = given[capture.field].replace((bits, capture.text))
                && other != bits
            {
                let title = format!("`{text}` and `{}` share one field", capture.text);
                return Err(Error::new(title, "make them the same").into());
            }
            if field.extract(field.insert(bits)) != bits {
                return Err(not_allowed(&[capture], None));
            }
            word |= field.insert(bits);
        }
        let Some(cube) = encoding.excluded.iter().find(|cube| cube.contains(word)) else {
            return Ok(word);
        };
        let is_culprit =
            |it: &&Capture| encoding.fields[it.field].insert(u64::MAX) & cube.mask != 0;
        let culprits: Vec<&Capture> = captures.iter().filter(is_culprit).collect();
        let choices = match culprits[..] {
            [only] if self.scope.explains => choices(encoding, only, word),
            _ => None,
        };
        Err(not_allowed(&culprits, choices))
    }

    fn bits(
        &self,
        encoding: &Encoding,
        capture: &Capture,
        word: u64,
        at: Position,
    ) -> Outcome<u64> {
        let (isa, field) = (self.scope.grammar.isa, &encoding.fields[capture.field]);
        let written = self.known(capture)?.number;
        let address_bits = isa.code_space().address_bits;
        // The field holds what is written, less `zero`.
        let (zero, is_address) = match *capture.style {
            Style::Relative(_) | Style::Address if !self.scope.has_addresses() => {
                return Err(Failure::Later);
            }
            Style::Relative(bias) => (i64::from(at.address) + bias, true),
            Style::Address => {
                let next = words::after(isa, at.address, at.length);
                ((u64::from(next) & !mask(field.width())) as i64, true)
            }
            Style::Adjusted { less, plus } => {
                (plus.wrapping_sub(less.map_or(0, |it| encoding.fields[it].number(word))), false)
            }
            _ => (0, false),
        };
        let number = written.wrapping_sub(zero);
        let fits_address = (-1 << (address_bits - 1)..1 << address_bits).contains(&written);
        let number = match *capture.style {
            Style::Wrapped(width) if written as u64 <= mask(width) => {
                sign_extend(written as u64, width)
            }
            Style::Named(_) => number,
            // Arithmetic wraps at the size of an address, so 0xffffffff is -1 on a 32-bit core.
            _ if fits_address && field.signed && field.width() <= address_bits => {
                sign_extend(number as u64 & mask(address_bits), address_bits)
            }
            _ => number,
        };
        let bits = number as u64 & mask(field.width());
        match field.number(field.insert(bits)) == number {
            true => Ok(bits),
            false => Err(misfit(field, capture, number, zero, is_address).into()),
        }
    }
}

fn not_allowed(culprits: &[&Capture], choices: Option<String>) -> Failure {
    let texts: Vec<&str> = culprits.iter().map(|capture| capture.text).collect();
    let title = format!("`{}` is not allowed here", texts.join("` with `"));
    let help = "choose another; the `where` of the instruction's encoding says which";
    Error::new(title, choices.unwrap_or(help.into())).into()
}

/// What a field could be instead, where that can be said briefly.
fn choices(encoding: &Encoding, capture: &Capture, word: u64) -> Option<String> {
    let field = Some(&encoding.fields[capture.field]).filter(|it| it.width() <= MOST_TRIED_BITS)?;
    let words =
        (0..=mask(field.width())).map(|bits| word & !field.insert(u64::MAX) | field.insert(bits));
    let allowed = words.filter(|&word| encoding.matches(word));
    if field.operand.is_none() && matches!(capture.style, Style::Decimal | Style::Hex) {
        let numbers = allowed.map(|word| field.number(word));
        let (low, high) = (numbers.clone().min()?, numbers.max()?);
        let is_outside = !(low..=high).contains(&field.number(word));
        return is_outside.then(|| format!("keep it from {low} to {high}"));
    }
    let name = |word| spellings(field, capture.style, field.extract(word)).into_iter().next();
    let names: Vec<String> = allowed.map(name).collect::<Option<_>>()?;
    (1..=MOST_LISTED_CHOICES)
        .contains(&names.len())
        .then(|| format!("choose from: {}", names.join(", ")))
}

fn misfit(field: &Field, capture: &Capture, number: i64, zero: i64, is_address: bool) -> Error {
    let placed = field.extract(u64::MAX);
    let step = 1i128 << placed.trailing_zeros();
    let (low, high) = match field.signed {
        true => (-1i128 << (field.width() - 1), i128::from(placed & mask(field.width() - 1))),
        false => (0, placed.into()),
    };
    let (text, number, zero) = (capture.text, i128::from(number), i128::from(zero));
    if (low..=high).contains(&number) {
        let title = format!("`{text}` is not a multiple of {step}");
        return Error::new(title, if is_address { "align its target" } else { "make it one" });
    }
    let (low, high) = (low + zero, high + zero);
    if is_address {
        let help =
            format!("from here it reaches {:#x} to {high:#x}; use a longer jump", low.max(0));
        return Error::new(format!("`{text}` is out of reach"), help);
    }
    let value = (number + zero).to_string();
    let value = if value == text { String::new() } else { format!(", which is {value},") };
    Error::new(format!("`{text}`{value} is out of range"), format!("keep it from {low} to {high}"))
}
