//! What Tab offers: commands, paths inside quotes, tables after FROM, and elsewhere columns, keywords and functions.

use std::path::Path;

use rustyline::completion::{FilenameCompleter, Pair};
use stoa::{Lexer, Result, Session, Token, TokenKind, Value, quoted, visible};

use super::entry::COMMANDS;
use super::syntax::keywords;

/// The words that a table's name follows.
const BEFORE_TABLE: [&str; 8] = ["from", "join", "table", "view", "into", "describe", "summarize", "schema"];

/// Where the text to be replaced starts, and what may replace it.
pub fn candidates(entry: &str, cursor: usize, session: &mut Session) -> (usize, Vec<Pair>) {
    let typed = &entry[..cursor];
    if let Some(path) = typed.strip_prefix(".read ") {
        return paths(path.trim_start().trim_start_matches(['\'', '"']), cursor);
    }
    if typed.starts_with('.') && !typed.contains(' ') {
        return (0, starting_with(typed, COMMANDS.iter().map(|(name, ..)| name.to_string())));
    }
    let mut tokens: Vec<Token> = Lexer::new(typed).collect();
    let is_open = |token: &mut Token| matches!(token.kind, TokenKind::Word | TokenKind::Unclosed);
    let start = tokens.pop_if(|token| token.range.end == cursor && is_open(token)).map_or(cursor, |it| it.range.start);
    let (word, previous) = (&typed[start..], tokens.last().map_or("", |token| &typed[token.range.clone()]));
    let follows_format = matches!(&tokens[..], [.., table, _, _] if names_table(&typed[table.range.clone()]));
    if word.starts_with(['\'', '"']) || word.starts_with('`') && previous == "." && follows_format {
        return paths(&word[1..], cursor);
    }
    let names = match names_table(previous) {
        true => table_names(session).unwrap_or_default(),
        false if tokens.is_empty() => Vec::new(),
        false => column_names(entry, session),
    };
    let mut found = starting_with(word.trim_start_matches('`'), names.into_iter());
    for Pair { replacement, .. } in &mut found {
        let is_word = |token: Token| token.kind == TokenKind::Word && token.range.len() == replacement.len();
        if word.starts_with('`') || !Lexer::new(replacement).next().is_some_and(is_word) {
            *replacement = quoted(replacement);
        }
    }
    if !word.is_empty() && previous != "." && (found.is_empty() || !names_table(previous)) {
        let functions =
            if tokens.is_empty() { Vec::new() } else { texts(session, "SHOW FUNCTIONS", 0).unwrap_or_default() };
        let words = keywords().map(String::from).chain(functions);
        let is_upper = word.chars().any(char::is_uppercase);
        let words = words.filter(|it| !found.iter().any(|name| name.display.eq_ignore_ascii_case(it)));
        found.extend(starting_with(word, words.map(|it| if is_upper { it.to_uppercase() } else { it.to_lowercase() })));
    }
    session.take_notes();
    (start, found)
}

pub fn table_names(session: &mut Session) -> Result<Vec<String>> {
    texts(session, "SHOW TABLES", 1)
}

fn names_table(word: &str) -> bool {
    BEFORE_TABLE.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn texts(session: &mut Session, sql: &str, column: usize) -> Result<Vec<String>> {
    let text = |mut row: Vec<Value>| if let Value::String(text) = row.swap_remove(column) { Some(text) } else { None };
    Ok(session.query(sql)?.into_values()?.into_iter().filter_map(text).collect())
}

/// Names with control codes are left out, since the editor would send those to the terminal.
fn starting_with(start: &str, names: impl Iterator<Item = String>) -> Vec<Pair> {
    let start = start.to_lowercase();
    let mut names =
        Vec::from_iter(names.filter(|name| name.to_lowercase().starts_with(&start) && visible(name) == *name));
    names.sort();
    names.dedup();
    names.into_iter().map(|name| Pair { display: name.clone(), replacement: name }).collect()
}

fn paths(typed: &str, cursor: usize) -> (usize, Vec<Pair>) {
    // After a single quote, the completer escapes nothing.
    let found = FilenameCompleter::new().complete_path(&format!("'{typed}"), typed.len() + 1);
    let mut found = found.map_or(Vec::new(), |(_, found)| found);
    found.retain(|path| path.replacement.starts_with(typed) && visible(&path.display) == path.display);
    (cursor - typed.len(), found)
}

/// The columns of every table and file that the entry reads, or else those of the session's tables.
fn column_names(entry: &str, session: &mut Session) -> Vec<String> {
    let tokens: Vec<Token> = Lexer::new(entry).collect();
    let follows_keyword = |at: &usize| names_table(&entry[tokens[at - 1].range.clone()]);
    let mut tables = Vec::from_iter((1..tokens.len()).filter(follows_keyword).map(|at| relation(entry, &tokens[at..])));
    if tables.is_empty() {
        tables.extend(table_names(session).unwrap_or_default().iter().map(|name| quoted(name)));
    }
    // A look at a pipe or device could wait for ever.
    let is_stream = |table: &str| {
        let is_special = |path| Path::new(path).metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        table.split(['\'', '"', '`']).any(is_special)
    };
    let columns = |table: &String| session.column_names(&format!("SELECT * FROM {table}")).unwrap_or_default();
    tables.iter().filter(|table| !is_stream(table)).flat_map(columns).collect()
}

/// The name, path or call that the tokens start with.
fn relation(entry: &str, tokens: &[Token]) -> String {
    let text = |token: &Token| &entry[token.range.clone()];
    let mut last = 0;
    while last + 2 < tokens.len() && text(&tokens[last + 1]) == "." {
        last += 2;
    }
    if tokens.get(last + 1).is_some_and(|next| text(next) == "(") {
        last = tokens.iter().position(|token| text(token) == ")").unwrap_or(last);
    }
    entry[tokens[0].range.start..tokens[last].range.end].into()
}
