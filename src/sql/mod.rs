//! SQL text to syntax trees: a script is split, its variables are replaced, and each statement is parsed.
//!
//! Nothing here knows what a name refers to. Trees have a bounded height, so later stages may recurse over them.

pub mod ast;
mod lexer;
mod parser;
mod print;
mod quote;
mod redact;
mod script;
mod variables;

use ast::{ColumnDefinition, Expr, Query, ResultTable, Statement};
pub use lexer::{Lexer, Token, TokenKind};
use parser::Parser;
pub use parser::with_stack;
pub use print::{ToSql, indented};
pub use quote::{literal, quoted};
pub use redact::{MASK, is_secret_name, redact, redact_error};
pub use script::Script;

use crate::column::DataType;
use crate::error::{Result, SqlText};

fn parser(name: &str, text: &str) -> Parser {
    Parser::new(SqlText { name: name.into(), first_line: 1, text: text.into() }.into())
}

/// Parses one query, such as a stored view's, with no variables replaced. `name` is what errors call the text.
pub fn parse_query(name: &str, text: &str) -> Result<Query> {
    parser(name, text).whole(Parser::query)
}

/// Like [`parse_query`], for a statement of any kind.
pub fn parse_statement(name: &str, text: &str) -> Result<Statement> {
    parser(name, text).whole(Parser::statement)
}

pub fn parse_expr(text: &str) -> Result<Expr> {
    parser("", text).whole(Parser::expr)
}

/// What `text` stands for, if it is one string in quotes.
pub fn string_value(text: &str) -> Option<String> {
    let token = Lexer::new(text).next().filter(|token| token.kind == TokenKind::String)?;
    (&text[token.range] == text.trim()).then(|| lexer::unquote(token.kind, text.trim()))
}

/// Parses `shop.orders`, or ``jdbc.`orders` `` and its options.
pub fn parse_result_table(text: &str) -> Result<ResultTable> {
    parser("", text).whole(Parser::result_table).map_err(redact_error)
}

/// Parses `id INT, name STRING`.
pub fn parse_columns(text: &str) -> Result<Vec<ColumnDefinition>> {
    parser("", text).whole(|parser| parser.list(Parser::column_definition))
}

/// Parses `DECIMAL(8, 2)` or any other type.
pub fn parse_type(text: &str) -> Result<DataType> {
    parser("", text).whole(Parser::type_name)
}
