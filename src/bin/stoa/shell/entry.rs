//! What an entry holds: SQL, and the shell's own commands, which start with a dot and end with their line.

use super::syntax::is_whole;

/// Each command's name, its argument, and what it does.
pub const COMMANDS: [(&str, &str, &str); 8] = [
    (".help", "[FUNCTION]", "Show this list, or describe a function"),
    (".tables", "[PATTERN]", "List tables and views"),
    (".schema", "[TABLE|FILE]", "Show the columns of a table or file, or of every table"),
    (".read", "FILE", "Run a script"),
    (".format", "NAME", "Print results as table, csv, tsv, json, jsonl or markdown"),
    (".rows", "N", "Show at most N rows of a table"),
    (".timer", "on|off", "Print how long each statement takes"),
    (".quit", "", "Leave, as Ctrl-D does"),
];

pub enum Part<'a> {
    Command(&'a str, &'a str),
    Sql(String),
}

/// An entry that was pasted may hold several commands, on the lines between its statements.
pub fn parts(entry: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for line in entry.split_inclusive('\n') {
        match (parse(line), parts.last_mut()) {
            (command, Some(Part::Sql(sql))) if command.is_none() || !is_whole(sql) => *sql += line,
            (Some((name, argument)), _) => parts.push(Part::Command(name, argument)),
            (None, _) => parts.push(Part::Sql(line.into())),
        }
    }
    parts
}

/// The command and its argument, unless the line is SQL. Hive's `quit;` and a bare `help` count as commands.
fn parse(line: &str) -> Option<(&str, &str)> {
    let line = line.trim().trim_end_matches(';').trim_end();
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let bare = [".help", ".quit", ".exit"].into_iter().find(|name| name[1..].eq_ignore_ascii_case(line));
    Some((bare.unwrap_or(name), argument.trim_start())).filter(|(name, _)| name.starts_with('.'))
}
