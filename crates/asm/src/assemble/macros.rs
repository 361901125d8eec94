//! The parameters of a `.macro`, and the substitution of its arguments.

use coresweep_source::{Error, Result};

use super::statements::Statement;
use super::text::{outermost, split_name, symbol_name};
use crate::spellings::is_name_char;

const MOST_STATEMENT_BYTES: usize = 1 << 20;

pub struct Macro {
    parameters: Vec<Parameter>,
    pub body: Vec<Statement>,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

impl Macro {
    /// Also gives its name, in lower case.
    pub fn new(heading: &str, body: &[Statement]) -> Result<(String, Macro)> {
        let (name, rest) = split_name(heading);
        let parameters = split_arguments(rest.trim_start().trim_start_matches(','))
            .into_iter()
            .map(|(_, text)| {
                let (name, default) = text.split_once('=').unwrap_or((text, ""));
                let (name, qualifier) = name.split_once(':').unwrap_or((name, ""));
                Ok(Parameter {
                    name: symbol_name(name.trim())?.to_owned(),
                    default: default.trim().trim_matches('"').to_owned(),
                    is_required: qualifier.trim() == "req",
                    takes_rest: qualifier.trim() == "vararg",
                })
            });
        let parameters = parameters.collect::<Result<_>>()?;
        Ok((symbol_name(name)?.to_lowercase(), Macro { parameters, body: body.to_vec() }))
    }

    /// Each parameter with its text, from arguments by position or as `name=text`.
    pub fn bind(&self, name: &str, arguments: &str) -> Result<Vec<(String, String)>> {
        let usage = || {
            let names: Vec<&str> = self.parameters.iter().map(|it| it.name.as_str()).collect();
            format!("write it like `{}`", format!("{name} {}", names.join(", ")).trim_end())
        };
        let mut values = vec![""; self.parameters.len()];
        for (position, (start, text)) in split_arguments(arguments).into_iter().enumerate() {
            let by_name = text.split_once('=').and_then(|(key, value)| {
                let index = self.parameters.iter().position(|it| it.name == key.trim())?;
                (!value.starts_with('=')).then_some((index, value.trim()))
            });
            let (index, value) = by_name.unwrap_or((position, text));
            let Some(parameter) = self.parameters.get(index) else {
                return Err(Error::new(format!("`{name}` is given too many arguments"), usage()));
            };
            if parameter.takes_rest {
                values[index] = &arguments[start..];
                break;
            }
            values[index] =
                value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value);
        }
        let bound = self.parameters.iter().zip(values).map(|(parameter, value)| match value {
            "" if parameter.is_required => {
                Err(Error::new(format!("`{name}` needs its `{}`", parameter.name), usage()))
            }
            "" => Ok((parameter.name.clone(), parameter.default.clone())),
            _ => Ok((parameter.name.clone(), value.to_owned())),
        });
        bound.collect()
    }
}

/// Each argument and its position. They are separated by commas, or by spaces between two words.
pub fn split_arguments(text: &str) -> Vec<(usize, &str)> {
    let is_word = |c| is_name_char(c) || c == '"';
    let ends = outermost(text).filter(|&(at, c)| {
        c == ','
            || c == ' '
                && text[..at].ends_with(is_word)
                && text[at..].trim_start().starts_with(is_word)
    });
    let mut start = 0;
    let argument = |end| {
        let start = std::mem::replace(&mut start, end + 1);
        (end - text[start..end].trim_start().len(), text[start..end].trim())
    };
    let ends = ends.map(|(at, _)| at).chain([text.len()]);
    ends.filter(|_| !text.trim().is_empty()).map(argument).collect()
}

/// Replaces each `\name`, and drops each `\()`.
pub fn substitute(text: &str, arguments: &[(String, String)]) -> Result<String> {
    let mut parts = text.split('\\');
    let mut result = parts.next().unwrap_or("").to_owned();
    for part in parts {
        let (name, rest) = if part.starts_with('@') { part.split_at(1) } else { split_name(part) };
        match (arguments.iter().find(|(known, _)| known == name), part.strip_prefix("()")) {
            (Some((_, value)), _) => result.extend([value, rest]),
            (None, Some(rest)) => result.push_str(rest),
            (None, None) => result.extend(["\\", part]),
        }
        if result.len() > MOST_STATEMENT_BYTES {
            let title =
                format!("this makes a line of more than {} MiB", MOST_STATEMENT_BYTES >> 20);
            return Err(Error::new(title, "pass shorter arguments"));
        }
    }
    Ok(result)
}
