//! Splits source text into statements: labels, directives and instructions, without comments.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use coresweep_source::{Error, Result, SourceFile, Span};

use super::text::{split_name, token_length};
use crate::spellings::is_name_char;
use coresweep_family::Assembler;

/// An error shows the uses of macros that led to it, up to this many.
const MOST_MARKED_CALLERS: usize = 3;
const MOST_SHOWN_CHARS: usize = 100;
const LINE_ENDS: [char; 2] = ['\n', '\r'];
const PREPROCESSOR_LINES: [&str; 5] = ["#include", "#define", "#if ", "#ifdef", "#ifndef"];

#[derive(Clone)]
pub struct Statement {
    /// Trimmed, and not empty. A label is a statement of its own, with its colon.
    pub text: Rc<str>,
    pub span: Span,
    /// The use of a macro that it came from.
    pub caller: Option<Rc<Statement>>,
}

impl Statement {
    /// Its first word in lower case, and the rest.
    pub fn split(&self) -> (String, &str) {
        let (word, rest) = split_name(&self.text);
        (if rest == ":" { String::new() } else { word.to_lowercase() }, rest.trim())
    }

    /// Points an error at this statement. What it had marked already comes after.
    pub fn blame(&self, cause: Error) -> Error {
        let is_substituted = self.caller.is_some() && *self.text != *self.span.text();
        let shown: String = self.text.chars().take(MOST_SHOWN_CHARS).collect();
        let label = if is_substituted { format!("here it is `{shown}`") } else { String::new() };
        let mut error = Error::new(cause.title(), cause.help()).at(&self.span, label);
        let callers = std::iter::successors(self.caller.as_ref(), |it| it.caller.as_ref());
        let mut callers: Vec<_> = callers.collect();
        callers.dedup_by(|a, b| a.span.range == b.span.range);
        for caller in callers.into_iter().take(MOST_MARKED_CALLERS) {
            error = error.at(&caller.span, "expanded from here");
        }
        cause.spans().fold(error, |error, span| error.at(span, ""))
    }
}

pub fn read(file: &Arc<SourceFile>, convention: &Assembler) -> Result<Vec<Statement>> {
    if file.location.path().extension().is_some_and(|ending| ending == "S") {
        refuse_preprocessor(file)?;
    }
    let pieces = split(&file.text, convention).map_err(|at| {
        Error::new("this comment does not end", "close it with `*/`").at(&file.span(at..at + 2), "")
    })?;
    let statement = |(text, range)| Statement { text, span: file.span(range), caller: None };
    Ok(pieces.into_iter().map(statement).collect())
}

/// To the assembler these lines are comments, so the program would be wrong without a word.
fn refuse_preprocessor(file: &Arc<SourceFile>) -> Result<()> {
    let mut start = 0;
    for line in file.text.split_inclusive('\n') {
        if PREPROCESSOR_LINES.iter().any(|word| line.starts_with(word)) {
            let help = "run `cpp -P` on the file first, or use `.include`, `.equ` and `.if`";
            let error = Error::new("this line needs the C preprocessor", help);
            return Err(error.at(&file.span(start..start + line.trim_end().len()), ""));
        }
        start += line.len();
    }
    Ok(())
}

type Piece = (Rc<str>, Range<usize>);

/// Each statement and where it stands, or else the start of a comment that does not end.
pub fn split(source: &str, convention: &Assembler) -> std::result::Result<Vec<Piece>, usize> {
    let mut pieces = Vec::new();
    let (mut text, mut range, mut at) = (String::new(), 0..0, 0);
    let mut finish = |text: &mut String, range: &Range<usize>| {
        if !text.is_empty() {
            pieces.push((std::mem::take(text).trim_end().into(), range.clone()));
        }
    };
    while let Some(c) = source[at..].chars().next() {
        let rest = &source[at..];
        let mut length = token_length(rest);
        if c == convention.comment || c == '#' && text.is_empty() || rest.starts_with("//") {
            length = rest.find(LINE_ENDS).unwrap_or(rest.len());
        } else if LINE_ENDS.contains(&c) || c == ';' && convention.has_separator {
            finish(&mut text, &range);
        } else if c.is_whitespace() || rest.starts_with("/*") {
            if let Some(comment) = rest.strip_prefix("/*") {
                length = comment.find("*/").ok_or(at)? + 4;
            }
            if !text.is_empty() {
                text.push(' ');
            }
        } else {
            let is_label = c == ':' && is_label_name(text.trim_end());
            if is_label {
                text.truncate(text.trim_end().len());
            }
            range = if text.is_empty() { at } else { range.start }..at + length;
            text.push_str(&rest[..length]);
            if is_label {
                finish(&mut text, &range);
            }
        }
        at += length;
    }
    finish(&mut text, &range);
    Ok(pieces)
}

/// In a macro, a label may be made of arguments.
fn is_label_name(text: &str) -> bool {
    !text.is_empty() && text.chars().rev().all(|c| is_name_char(c) || "\\@()".contains(c))
}
