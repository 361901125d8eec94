//! Splits text into tokens. Keywords are plain words here, so most can also serve as names.

use std::ops::Range;

use coresweep_source::{Error, Span};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*[^*]*\*+([^/*][^*]*\*+)*/")]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex("[0-9][A-Za-z0-9_]*")]
    Number,
    #[regex(r#""[^"\n]*""#)]
    Text,
    #[regex(r"[-+*/%&|^!=<>]=?|<<=?|>>=?|&&|\|\||\+\+|\+:|->|=>|\.\.=?|[(){}\[\],;:.~]")]
    Symbol,
    Unreadable,
    End,
}

#[derive(Clone)]
pub struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

/// The last token is [`Kind::End`].
pub fn tokens(text: &Span) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (kind, range) in Kind::lexer(text.text()).spanned() {
        let range = text.range.start + range.start..text.range.start + range.end;
        let kind = kind.ok().filter(|_| text.file.span(range.clone()).require_intact().is_ok());
        tokens.push(Token { kind: kind.unwrap_or(Kind::Unreadable), range });
    }
    let end = tokens.last().map_or(text.range.start, |token| token.range.end);
    tokens.push(Token { kind: Kind::End, range: end..end });
    tokens
}

pub fn unreadable(span: &Span) -> Error {
    let error = match span.text().chars().next().unwrap_or_default() {
        '"' => Error::new("this text does not end on its line", "close it with `\"`"),
        '#' => Error::new("`#` has no meaning here", "a comment starts with `//`"),
        '\'' => Error::new("`'` has no meaning here", "write text in `\"`, and numbers as `0x1f`"),
        '?' => Error::new("there is no `?` operator", "write `if condition { a } else { b }`"),
        other => Error::new(format!("{other:?} has no meaning here"), "remove it"),
    };
    span.require_intact().err().unwrap_or(error.at(span, ""))
}
