//! From the text of a description to its syntax tree.

pub mod ast;
mod expressions;
mod items;
mod lexer;
mod parser;
mod recovery;
mod statements;

use std::sync::Arc;

use coresweep_source::{Result, SourceFile, Span};
use parser::Parser;

/// What could be parsed, and what is wrong with the rest. Where that leaves the file's structure
/// in doubt, there is only the error.
pub fn parse_file(file: &Arc<SourceFile>) -> Result<(ast::File, Result<()>)> {
    let mut parser = Parser::new(&file.span(0..file.text.len()));
    parser.file();
    let is_lost =
        parser.errors.has_failed() && (parser.errors.is_full() || !parser.are_braces_matched());
    match parser.errors.finish() {
        Err(error) if is_lost => Err(error),
        verdict => Ok((parser.file, verdict)),
    }
}

/// Parses an expression that stands inside some other file.
pub fn parse_expression(text: &Span) -> Result<ast::Expr> {
    let mut parser = Parser::new(text);
    let expr = parser.expr().and_then(|expr| match parser.at_end() {
        true => Ok(expr),
        false => Err(parser.expected("the end of the expression")),
    });
    let expr = expr.map_err(|error| parser.cause(error));
    parser.errors.finish().and(expr)
}
