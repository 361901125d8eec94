//! Goes on after a syntax error, from the next statement or declaration.

use coresweep_source::{Error, Result};

use super::ast::Item;
use super::lexer::{Kind, unreadable};
use super::parser::Parser;

/// These begin a declaration wherever a name or a text follows.
const OPENERS: [&str; 14] = [
    "insn", "test", "pseudo", "import", "fn", "shared", "state", "const", "format", "operand",
    "register", "trap", "regfile", "space",
];

impl Parser {
    /// Without that, nobody can tell what belongs to what.
    pub fn are_braces_matched(&mut self) -> bool {
        let (next, mut depth) = (std::mem::take(&mut self.next), 0);
        while !self.at_end() && depth >= 0 {
            depth += self.step("{", "}");
        }
        self.next = next;
        depth == 0
    }

    /// A missing or spare brace shows only further on, as some other mistake.
    fn with_stray_brace(&mut self, error: Error) -> Error {
        if self.are_braces_matched() || error.title().contains(['{', '}']) {
            return error;
        }
        let help = "the file's braces do not pair up: look for a missing or spare one before this";
        error.spans().fold(Error::new(error.title(), help), |error, span| error.at(span, ""))
    }

    /// Advances, and gives the change in depth.
    fn step(&mut self, open: &str, close: &str) -> i32 {
        let change = i32::from(self.at(open)) - i32::from(self.at(close));
        self.next += 1;
        change
    }

    /// Whatever the grammar wanted, the cause may be a token that is none.
    pub fn cause(&self, error: Error) -> Error {
        if self.kind(0) == Kind::Unreadable { unreadable(&self.here()) } else { error }
    }

    fn fail(&mut self, error: Error) {
        self.failures += 1;
        let error = self.cause(error);
        self.errors.add(error);
    }

    fn at_opener(&self) -> bool {
        OPENERS.contains(&self.peek(0)) && matches!(self.kind(1), Kind::Word | Kind::Text)
    }

    pub fn statement_or_skip(
        &mut self,
        rule: impl FnOnce(&mut Parser) -> Result<()>,
    ) -> Result<()> {
        let start = self.next;
        match rule(self) {
            Ok(()) => return Ok(()),
            Err(error) if self.errors.is_full() || !self.are_braces_matched() => return Err(error),
            Err(error) => self.fail(error),
        }
        let (failed, mut braces, mut brackets) = (std::mem::replace(&mut self.next, start), 0, 0);
        while !self.at_end() && (braces > 0 || !self.at("}")) {
            let is_end = self.at(";") && braces == 0 && brackets <= 0 && self.next >= failed;
            brackets += i32::from(self.at("[")) - i32::from(self.at("]"));
            braces += self.step("{", "}");
            if is_end {
                break;
            }
        }
        Ok(())
    }

    /// None also if it is faulty. All its words may then be names that it was to declare.
    pub fn item_or_skip(&mut self, rule: fn(&mut Parser) -> Result<Option<Item>>) -> Option<Item> {
        let (start, failures) = (self.next, self.failures);
        let has_items = self.at("for") || self.at("if");
        let is_heading = self.at("extension") || self.at("family");
        match rule(self) {
            Ok(item) if self.failures == failures || has_items || is_heading => return item,
            Ok(_) => {}
            Err(error) => {
                let error = self.with_stray_brace(error);
                // The brace that an earlier error lost or left is no second mistake.
                let is_brace = self.at_end() || self.next == start && self.at("}");
                let error = if failures > 0 && is_brace { Error::consequence() } else { error };
                self.fail(if is_heading { self.cause(error).last() } else { error });
                self.skip_item(start, has_items);
            }
        }
        let end = std::mem::replace(&mut self.next, start);
        while self.next < end {
            self.file.failed.extend((self.kind(0) == Kind::Word).then(|| self.peek(0).into()));
            self.next += 1;
        }
        None
    }

    fn skip_item(&mut self, start: usize, has_items: bool) {
        // With a brace too many or too few, whatever follows would seem wrong too.
        let is_lost = !self.are_braces_matched();
        self.next = start + usize::from(self.tokens[start].kind != Kind::End);
        let (mut depth, mut is_at_boundary) = (0, false);
        while !self.at_end() {
            let is_next = is_at_boundary && ["for", "if", "step", "class"].contains(&self.peek(0));
            let is_over = depth == 0 && (is_next || self.at("}"))
                || self.at_opener() && (depth == 0 || !has_items);
            if is_over && !is_lost && !self.errors.is_full() {
                break;
            }
            is_at_boundary = self.at(";") || self.at("}");
            depth += self.step("{", "}");
        }
    }
}
