//! Finds the ways in which a line fits a template. No value is looked at here.
//!
//! Letter case does not matter, and spaces matter only between two words.

use coresweep_spec::{Argument, Encoding, Operand, OperandForm, Part, Style, Template};

use super::grammar::{Form, Grammar};
use super::text::outermost;
use crate::spellings::is_name_char;

/// Bounds the work on a template that is ambiguous at every field.
const MOST_READINGS: usize = 64;

/// The text that stands for one field.
#[derive(Clone)]
pub struct Capture<'a, 't> {
    pub field: usize,
    pub style: &'a Style,
    pub text: &'t str,
    pub kind: Captured<'a, 't>,
}

#[derive(Clone)]
pub enum Captured<'a, 't> {
    Text,
    Expression,
    /// A name, or digits inside a word.
    Number(i64),
    Operand(&'a OperandForm, Vec<Capture<'a, 't>>),
}

#[derive(Clone, Copy)]
enum Slot<'a> {
    Number,
    Operand(&'a Operand),
    Text,
    Rest,
}

#[derive(Clone, Copy)]
struct Cursor {
    at: usize,
    /// The template has had a space since its last character.
    is_spaced: bool,
}

struct Matcher<'g, 't> {
    grammar: &'g Grammar<'g>,
    line: &'t str,
}

pub fn readings<'a, 't>(
    grammar: &Grammar,
    form: Form<'a>,
    line: &'t str,
) -> Vec<Vec<Capture<'a, 't>>> {
    let slot = |index: usize| match form {
        Form::Instruction(instruction) => field_slot(&instruction.encoding, index),
        Form::Pseudo(pseudo) => match &pseudo.arguments[index].1 {
            Argument::Text => Slot::Text,
            Argument::Rest => Slot::Rest,
            Argument::Number | Argument::Constant => Slot::Number,
            Argument::Operand(operand) => Slot::Operand(operand),
        },
    };
    let start = Cursor { at: 0, is_spaced: false };
    let all = Matcher { grammar, line }.template(form.syntax(), &slot, start).into_iter();
    all.filter(|(end, _)| line[end.at..].trim().is_empty()).map(|(_, captures)| captures).collect()
}

fn field_slot(encoding: &Encoding, index: usize) -> Slot<'_> {
    encoding.fields[index].operand.as_deref().map_or(Slot::Number, Slot::Operand)
}

impl<'t> Matcher<'_, 't> {
    fn template<'a>(
        &self,
        template: &'a Template,
        slot: &dyn Fn(usize) -> Slot<'a>,
        start: Cursor,
    ) -> Vec<(Cursor, Vec<Capture<'a, 't>>)> {
        let mut open = vec![(start, Vec::new())];
        for (index, part) in template.parts.iter().enumerate() {
            let next = template.parts.get(index + 1);
            let mut further = Vec::new();
            for (cursor, captures) in open {
                match part {
                    Part::Text(text) => {
                        let is_before_number = matches!(next, Some(Part::Field(it, _)) if matches!(slot(*it), Slot::Number));
                        let end = self.literal(text, cursor).or_else(|| {
                            let end = self.literal(text.strip_suffix('+')?, cursor)?;
                            let is_negative = self.line[end.at..].trim_start().starts_with('-');
                            (is_before_number && is_negative)
                                .then_some(Cursor { is_spaced: true, ..end })
                        });
                        further.extend(end.map(|end| (end, captures)));
                    }
                    Part::Field(field, style) => {
                        for (end, kind) in self.field(slot(*field), style, next, cursor) {
                            let text = self.line[cursor.at..end.at].trim();
                            let capture = Capture { field: *field, style, text, kind };
                            further.push((end, [&captures[..], &[capture]].concat()));
                        }
                    }
                }
            }
            further.truncate(MOST_READINGS);
            open = further;
        }
        open
    }

    fn follows_word(&self, cursor: Cursor) -> bool {
        self.line[..cursor.at].ends_with(is_name_char)
    }

    /// Where the next token starts, if it may start there.
    fn token_start(&self, cursor: Cursor) -> Option<usize> {
        let rest = self.line[cursor.at..].trim_start();
        let start = self.line.len() - rest.len();
        let is_between_words = rest.starts_with(is_name_char) && self.follows_word(cursor);
        (!is_between_words || cursor.is_spaced == (start > cursor.at)).then_some(start)
    }

    fn literal(&self, text: &str, mut cursor: Cursor) -> Option<Cursor> {
        for wanted in text.chars() {
            if wanted.is_whitespace() {
                cursor.is_spaced = true;
                continue;
            }
            let start = self.token_start(cursor)?;
            self.line[start..].chars().next().filter(|it| it.eq_ignore_ascii_case(&wanted))?;
            cursor = Cursor { at: start + wanted.len_utf8(), is_spaced: false };
        }
        Some(cursor)
    }

    fn field<'a>(
        &self,
        slot: Slot<'a>,
        style: &Style,
        next: Option<&Part>,
        cursor: Cursor,
    ) -> Vec<(Cursor, Captured<'a, 't>)> {
        let follower = match next {
            Some(Part::Text(text)) => text.trim_start().chars().next(),
            _ => None,
        };
        let ending = |at| Cursor { at, is_spaced: false };
        let named =
            |name: &str, value| Some((self.literal(name, cursor)?, Captured::Number(value)));
        match (slot, style) {
            (Slot::Operand(operand), _) => {
                let readings = operand.forms.iter().flat_map(|form| {
                    let slot = |index| field_slot(&form.encoding, index);
                    let readings = self.template(&form.syntax, &slot, cursor).into_iter();
                    readings.map(move |(end, captures)| (end, Captured::Operand(form, captures)))
                });
                readings.collect()
            }
            (Slot::Number, Style::Named(names)) => {
                let all = (0..)
                    .zip(names.iter())
                    .flat_map(|(n, names)| names.iter().map(move |it| (it, n)));
                all.filter_map(|(name, value)| named(name, value)).collect()
            }
            (Slot::Number, Style::PartlyNamed(names)) => {
                let names = names.iter().filter_map(|(value, name)| named(name, *value as i64));
                names.chain(self.numbers(follower, cursor)).collect()
            }
            (Slot::Number, _) => self.numbers(follower, cursor),
            (Slot::Rest, _) => Vec::from_iter(
                self.token_start(cursor).map(|_| (ending(self.line.len()), Captured::Text)),
            ),
            (Slot::Text, _) => {
                let Some(start) = self.token_start(cursor) else { return Vec::new() };
                let text = &self.line[start..];
                let stop = outermost(text).find(|(_, c)| ",)]".contains(*c));
                let stop = stop.map_or(text.len(), |(at, _)| at);
                let early = outermost(&text[..stop]).filter(|&(_, c)| Some(c) == follower);
                let ends = early.map(|(at, _)| at).chain([stop]).filter(|&end| end > 0);
                ends.take(MOST_READINGS).map(|end| (ending(start + end), Captured::Text)).collect()
            }
        }
    }

    fn numbers<'a>(
        &self,
        follower: Option<char>,
        cursor: Cursor,
    ) -> Vec<(Cursor, Captured<'a, 't>)> {
        let Some(start) = self.token_start(cursor) else { return Vec::new() };
        let text = &self.line[start..];
        let before = |rest: &str| Cursor { at: self.line.len() - rest.len(), is_spaced: false };
        if self.follows_word(cursor) && !cursor.is_spaced {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let number = text[..text.len() - rest.len()].parse().ok();
            return Vec::from_iter(number.map(|number| (before(rest), Captured::Number(number))));
        }
        let written =
            self.grammar.expression(text).map(|(_, rest)| (before(rest), Captured::Expression));
        // As in `(a0)`, an offset of zero may be left out.
        let omitted = (follower == Some('(')).then_some((cursor, Captured::Number(0)));
        written.into_iter().chain(omitted).collect()
    }
}
