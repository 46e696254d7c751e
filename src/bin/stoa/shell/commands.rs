//! The shell's own commands, which start with a dot and end with their line.

use std::path::Path;

use stoa::{Error, Format, Result, Script, Session, quoted};

use super::complete::table_names;
use crate::arguments::Options;
use crate::messages::say;
use crate::setup::read_script;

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

const KEYS: &str = "Tab completes. Up and Ctrl-R recall. Ctrl-C cancels a query, or drops what was typed.";

/// The command and its argument, unless the entry is SQL. Hive's `quit;` and a bare `help` count as commands.
pub fn parse(entry: &str) -> Option<(&str, &str)> {
    let entry = entry.trim().trim_end_matches(';').trim_end();
    let (name, argument) = entry.split_once(char::is_whitespace).unwrap_or((entry, ""));
    let bare = [".help", ".quit", ".exit"].into_iter().find(|name| name[1..].eq_ignore_ascii_case(entry));
    Some((bare.unwrap_or(name), argument.trim_start())).filter(|(name, _)| name.starts_with('.'))
}

pub fn run(name: &str, argument: &str, session: &mut Session, options: &mut Options) -> Result<()> {
    let Some((_, takes, _)) = COMMANDS.iter().find(|(known, ..)| *known == name) else {
        let unknown = Error::sql(format!("no command named `{name}`")).hint("enter .help for the list");
        return Err(unknown.suggest(name, COMMANDS.map(|(name, ..)| name)));
    };
    let bare = argument.trim_matches(['\'', '"']);
    let show = |sql: String, session: &mut Session| options.run_script(Script::new("", &sql), session);
    match (name, bare) {
        (".help", "") => {
            COMMANDS.iter().for_each(|(name, takes, about)| say(&format!("{:22} {about}", format!("{name} {takes}"))));
            say(KEYS);
        }
        (".help", _) => show(format!("DESCRIBE FUNCTION {}", quoted(bare)), session)?,
        (".tables", "") => show("SHOW TABLES".into(), session)?,
        (".tables", _) => show(format!("SHOW TABLES LIKE {}", stoa::literal(bare)), session)?,
        (".schema", "") => {
            for table in table_names(session)? {
                say(&table);
                show(format!("DESCRIBE {}", quoted(&table)), session)?;
            }
        }
        (".schema", _) if bare == argument && !Path::new(bare).is_file() && !bare.contains(['/', '*', '#']) => {
            show(format!("DESCRIBE {argument}"), session)?;
        }
        (".schema", _) => show(format!("DESCRIBE SELECT * FROM {}", stoa::literal(bare)), session)?,
        (".read", path) if !path.is_empty() => options.run_script(read_script(Path::new(path))?, session)?,
        (".format", _) if let Ok(format) = bare.parse::<Format>() => options.format = Some(format),
        (".format", _) => return Err(Error::sql("the formats are table, csv, tsv, json, jsonl and markdown")),
        (".rows", _) if let Ok(rows) = bare.parse() => options.max_rows = rows,
        (".timer", "on" | "off") => options.timing = bare == "on",
        _ => return Err(Error::sql(format!("write it as `{name} {takes}`"))),
    }
    Ok(())
}
