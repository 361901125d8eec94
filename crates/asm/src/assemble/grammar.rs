//! A machine's instructions and pseudo-instructions, found by mnemonic.

use coresweep_source::{Error, Result, suggest};
use coresweep_spec::{Argument, Instruction, Isa, Meaning, Part, Pseudo, Style, Template};
use rustc_hash::FxHashMap;

use super::expression::{self, Step};
use super::text::split_name;
use coresweep_family::Assembler;

const MOST_LISTED_FORMS: usize = 8;

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Instruction(&'a Instruction),
    Pseudo(&'a Pseudo),
}

pub struct Grammar<'a> {
    pub isa: &'a Isa,
    pub convention: &'static Assembler,
    /// Instructions come before pseudo-instructions.
    by_mnemonic: FxHashMap<String, Vec<Form<'a>>>,
    /// The forms whose mnemonic goes on in a field, each with its fixed beginning.
    open_ended: Vec<(String, Form<'a>)>,
    operators: FxHashMap<String, Vec<&'a Pseudo>>,
}

impl<'a> Form<'a> {
    pub fn syntax(self) -> &'a Template {
        match self {
            Form::Instruction(instruction) => &instruction.syntax,
            Form::Pseudo(pseudo) => &pseudo.syntax,
        }
    }

    /// Its syntax, with the name of each field.
    pub fn outline(self) -> String {
        fill(self.syntax(), |index, _| match self {
            Form::Instruction(instruction) => instruction.encoding.fields[index].name.to_string(),
            Form::Pseudo(pseudo) => pseudo.arguments[index].0.to_string(),
        })
    }

    fn is_worth_listing(self) -> bool {
        let Form::Pseudo(pseudo) = self else { return true };
        matches!(pseudo.meaning, Meaning::Lines(_))
            && !pseudo.arguments.iter().any(|(_, kind)| matches!(kind, Argument::Rest))
    }
}

pub fn fill(template: &Template, field: impl Fn(usize, &Style) -> String) -> String {
    let text = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Field(index, style) => field(*index, style),
    };
    template.parts.iter().map(text).collect()
}

impl<'a> Grammar<'a> {
    pub fn new(isa: &'a Isa) -> Grammar<'a> {
        let mut grammar = Grammar {
            isa,
            convention: &isa.family().assembler,
            by_mnemonic: FxHashMap::default(),
            open_ended: Vec::new(),
            operators: FxHashMap::default(),
        };
        let pseudos = isa.pseudos().iter().map(Form::Pseudo);
        for form in isa.instructions().iter().map(Form::Instruction).chain(pseudos) {
            let mnemonic = form.syntax().mnemonic().to_lowercase();
            let word = split_name(&mnemonic).0.to_owned();
            match (form, mnemonic.strip_suffix('('), &form.syntax().parts[..]) {
                (Form::Pseudo(pseudo), Some(name), _) => {
                    grammar.operators.entry(name.to_owned()).or_default().push(pseudo);
                }
                (_, _, [Part::Text(text), _, ..]) if text.len() == word.len() => {
                    grammar.open_ended.push((word, form));
                }
                (_, _, [Part::Field(..), ..]) => grammar.open_ended.push((word, form)),
                _ => grammar.by_mnemonic.entry(word).or_default().push(form),
            }
        }
        grammar
    }

    /// The forms that a line may have.
    pub fn forms(&self, line: &str) -> Vec<Form<'a>> {
        let word = split_name(line).0.to_lowercase();
        let open = self.open_ended.iter().filter(|(start, _)| word.starts_with(start));
        let closed = self.by_mnemonic.get(&word).into_iter().flatten();
        let mut forms: Vec<Form> = closed.chain(open.map(|(_, form)| form)).copied().collect();
        forms.sort_by_key(|form| matches!(form, Form::Pseudo(_)));
        forms
    }

    /// The error for a line that fits no form. `others` are the directives and macros.
    pub fn mismatch(&self, line: &str, others: &[&str]) -> Error {
        let word = line.split_whitespace().next().unwrap_or(line);
        let forms = self.forms(line);
        if forms.is_empty() {
            let noun = if word.starts_with('.') { "directive" } else { "instruction" };
            let known = self.by_mnemonic.keys().chain(self.open_ended.iter().map(|(it, _)| it));
            let help = suggest(word, known.map(String::as_str).chain(others.iter().copied()));
            let help = match (help.ends_with('?'), noun) {
                (true, _) => help,
                (_, "directive") => "remove it; the manual lists those that are supported".into(),
                _ => "check the spelling, and name its core or extension with `--core` or `--ext`"
                    .into(),
            };
            return Error::new(format!("there is no {noun} `{word}`"), help);
        }
        let mut outlines: Vec<String> = Vec::new();
        let mut shapes = Vec::new();
        for form in forms.into_iter().filter(|form| form.is_worth_listing()) {
            let shape = fill(form.syntax(), |_, _| String::new());
            if matches!(form, Form::Instruction(_)) || !shapes.contains(&shape) {
                outlines.push(format!("`{}`", form.outline()));
                shapes.push(shape);
            }
        }
        outlines.dedup();
        outlines.truncate(MOST_LISTED_FORMS);
        let help = match outlines.is_empty() {
            true => "check each operand against the instruction's description".to_owned(),
            false => format!("write it like {}", outlines.join(" or ")),
        };
        Error::new(format!("`{word}` does not take these operands"), help)
    }

    pub fn expression<'t>(&self, text: &'t str) -> Option<(Vec<Step<'t>>, &'t str)> {
        expression::parse(text, &|name| self.operators.contains_key(&name.to_lowercase()))
    }

    /// The expression that an operator such as `%hi` stands for.
    pub fn operator(&self, name: &str, argument: i64) -> Result<String> {
        let Some(pseudos) = self.operators.get(&name.to_lowercase()) else {
            let help = suggest(name, self.operators.keys());
            return Err(Error::new(format!("there is no operator `{name}`"), help));
        };
        for pseudo in pseudos {
            if self.isa.admits(pseudo, &[argument])? {
                return match &pseudo.meaning {
                    Meaning::Lines(lines) => Ok(fill(&lines[0], |_, _| format!("({argument})"))),
                    Meaning::Refusal(reason) => Err(Error::new(reason, "change the argument")),
                };
            }
        }
        let error = Error::new(format!("`{name}` does not take {argument:#x}"), "change it");
        Err(error.at(pseudos[0].span(), ""))
    }
}
