//! Text replacement before parsing: `${variables}`, and the `{0}` arguments of Byzer's macros.

use std::sync::Arc;

use super::lexer::{Lexer, TokenKind, variables};
use crate::error::{Error, Result, Span, SqlText};

/// Finds the value of a variable, given all that stands between its braces: `day`, `hivevar:day`, `env:HOME`.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How often a value may bring in more variables. Hive's limit is the same.
const MAX_ROUNDS: usize = 40;

/// How long replacement may make a text, since each round can multiply it.
const MAX_LENGTH: usize = 16 << 20;

/// Replaces the variables everywhere but in comments.
///
/// An unset one is an error, except in a block: a macro's body may use what is set only when it runs.
pub fn replace_variables(source: SqlText, lookup: Lookup) -> Result<Arc<SqlText>> {
    let mut source = Arc::new(source);
    for round in 1.. {
        let mut replaced = String::new();
        let mut copied = 0;
        for token in Lexer::new(&source.text) {
            refuse_date_template(&Span { source: source.clone(), range: token.range.clone() })?;
            for place in variables(&source.text[token.range.clone()]) {
                let range = token.range.start + place.start..token.range.start + place.end;
                let name = &source.text[range.start + 2..range.end - 1];
                let error = match lookup(name) {
                    Some(value) if round <= MAX_ROUNDS && replaced.len() + value.len() <= MAX_LENGTH => {
                        replaced.extend([&source.text[copied..range.start], &value]);
                        copied = range.end;
                        continue;
                    }
                    None if token.kind == TokenKind::Block => continue,
                    Some(_) => Error::sql(format!("replacing ${{{name}}} never ends"))
                        .hint("look for a variable whose value contains itself"),
                    None => unset(name),
                };
                return Err(error.at(&Span { source: source.clone(), range }));
            }
        }
        if copied == 0 {
            break;
        }
        let text = replaced + &source.text[copied..];
        source = Arc::new(SqlText { name: source.name.clone(), first_line: source.first_line, text });
    }
    Ok(source)
}

/// Only its start is looked for, since the quotes in its pattern may end the token.
fn refuse_date_template(token: &Span) -> Result<()> {
    let Some((_, rest)) = token.text().split_once("${date.") else { return Ok(()) };
    match rest.split_once('(').filter(|(method, _)| method.chars().all(char::is_alphabetic)) {
        Some((method, _)) => Err(Error::sql(format!("Stoa does not support Byzer's `${{date.{method}(…)}}`"))
            .at(token)
            .hint(r#"use ${today} or ${yesterday}, or set day = "select date_format(…)" where type="sql""#)),
        None => Ok(()),
    }
}

fn unset(name: &str) -> Error {
    let error = Error::sql(format!("the variable ${{{name}}} is not set"));
    match name.split_once(':').unwrap_or(("", name)) {
        ("env", name) => error.hint(format!("set {name} in the environment")),
        (_, name) => error.hint(format!("pass `-d {name}=value`, or put `SET {name} = value;` before this statement")),
    }
}

/// Fills a macro's `{0}`, `{}` (the next argument) and `{1:default}`. Other braces stay as they are.
pub fn fill_arguments(body: &str, arguments: &[String]) -> Result<String> {
    let mut filled = String::new();
    let mut rest = body;
    let mut unnumbered = 0;
    while let Some((before, inside)) = rest.split_once('{') {
        filled += before;
        let placeholder =
            inside.find(['{', '}']).filter(|&end| inside[end..].starts_with('}') && !before.ends_with('$'));
        let placeholder = placeholder.map(|end| &inside[..end]).and_then(|text| {
            let (number, default) =
                text.split_once(':').map_or((text, None), |(number, default)| (number, Some(default)));
            let index = if number.is_empty() { unnumbered } else { number.parse().ok()? };
            unnumbered += usize::from(number.is_empty());
            Some((index, default, text.len() + 1))
        });
        let Some((index, default, length)) = placeholder else {
            filled.push('{');
            rest = inside;
            continue;
        };
        let missing = || Error::sql(format!("the macro uses {{{index}}}, but is given {} arguments", arguments.len()));
        filled += arguments.get(index).map(String::as_str).or(default).ok_or_else(missing)?;
        if filled.len() > MAX_LENGTH {
            return Err(Error::sql("the macro's expansion is too long"));
        }
        rest = &inside[length..];
    }
    Ok(filled + rest)
}
