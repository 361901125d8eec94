//! The cursor over tokens that the grammar's rules share.

use std::sync::Arc;

use coresweep_source::{Error, Errors, Result, SourceFile, Span};

use super::ast::{File, Name};
use super::lexer::{Kind, Token, tokens};

/// Bounds the recursion of the parser, and so the depth of the tree.
const MOST_NESTING: u32 = 100;

pub struct Parser {
    source: Arc<SourceFile>,
    pub(super) tokens: Vec<Token>,
    pub(super) next: usize,
    pub(super) errors: Errors,
    /// How often a rule has failed.
    pub(super) failures: usize,
    pub(super) nesting: u32,
    pub(super) file: File,
}

impl Parser {
    pub fn new(text: &Span) -> Parser {
        let (source, tokens, (errors, file)) =
            (text.file.clone(), tokens(text), Default::default());
        Parser { source, tokens, next: 0, errors, failures: 0, nesting: 0, file }
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    pub fn kind(&self, ahead: usize) -> Kind {
        self.token(ahead).kind
    }

    pub fn peek(&self, ahead: usize) -> &str {
        &self.source.text[self.token(ahead).range.clone()]
    }

    pub fn at(&self, text: &str) -> bool {
        self.peek(0) == text
    }

    pub fn at_end(&self) -> bool {
        self.kind(0) == Kind::End
    }

    pub fn here(&self) -> Span {
        self.source.span(self.token(0).range.clone())
    }

    /// Where the next token starts, to give to [`Parser::since`] later.
    pub fn mark(&self) -> usize {
        self.token(0).range.start
    }

    pub fn since(&self, mark: usize) -> Span {
        self.source.span(mark..self.tokens[self.next - 1].range.end)
    }

    pub fn advance(&mut self) -> Span {
        let span = self.here();
        self.next += 1;
        span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            return Ok(());
        }
        if text != ";" {
            return Err(self.expected(&format!("`{text}`")));
        }
        let end = self.tokens[self.next - 1].range.end;
        let title = format!("expected `;`, found {}", self.found());
        Err(Error::new(title, "end the statement with `;`").at(&self.source.span(end..end), ""))
    }

    fn found(&self) -> String {
        if self.at_end() { "the end of the file".into() } else { format!("`{}`", self.peek(0)) }
    }

    pub fn expected(&self, what: &str) -> Error {
        let help = format!("write {what} here, or look for a bracket left open before it");
        Error::new(format!("expected {what}, found {}", self.found()), help).at(&self.here(), "")
    }

    pub fn name(&mut self) -> Result<Name> {
        if self.kind(0) != Kind::Word {
            return Err(self.expected("a name"));
        }
        Ok(Name { text: self.peek(0).into(), span: self.advance() })
    }

    pub fn text(&mut self) -> Result<Name> {
        if self.kind(0) != Kind::Text {
            return Err(self.expected("text in double quotes"));
        }
        Ok(Name { text: self.peek(0).trim_matches('"').into(), span: self.advance() })
    }

    /// Parses with `rule` if `introducer` comes next.
    pub fn after<T>(
        &mut self,
        introducer: &str,
        rule: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(introducer).then(|| rule(self)).transpose()
    }

    /// Parses elements separated by commas, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut element: impl FnMut(&mut Parser) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        while !self.eat(close) {
            elements.push(element(self)?);
            if !self.at(close) && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(elements)
    }

    /// A list in parentheses, which may be left out if it is empty.
    pub fn optional_list<T>(
        &mut self,
        element: impl FnMut(&mut Parser) -> Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.after("(", |this| this.list(")", element))?.unwrap_or_default())
    }

    /// `name`, `separator`, and then what `rule` parses.
    pub fn named<T>(
        &mut self,
        separator: &str,
        rule: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<(Name, T)> {
        let name = self.name()?;
        self.expect(separator)?;
        Ok((name, rule(self)?))
    }

    pub fn deepen(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            let title = format!("this is nested more than {MOST_NESTING} deep");
            return Err(Error::new(title, "name some parts with `let`")
                .at(&self.here(), "")
                .last());
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
        let outer = self.nesting;
        self.deepen()?;
        let parsed = rule(self);
        self.nesting = outer;
        parsed
    }
}
