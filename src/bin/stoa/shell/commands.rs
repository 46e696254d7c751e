//! Runs the shell's own commands.

use std::path::Path;

use stoa::{Error, Result, Script, Session, quoted};

use super::complete::table_names;
use super::entry::COMMANDS;
use crate::arguments::Options;
use crate::messages::say;
use crate::setup::read_script;

const FORMATS: [&str; 6] = ["table", "csv", "tsv", "json", "jsonl", "markdown"];

const KEYS: &str = "Tab completes. Up and Ctrl-R recall. Ctrl-C cancels a query, or drops what was typed.";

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
        (".format", _) if FORMATS.contains(&&*bare.to_lowercase()) => options.format = Some(bare.parse()?),
        (".format", _) => return Err(Error::sql(format!("the formats are {}", FORMATS.join(", ")))),
        (".rows", _) if let Ok(rows) = bare.parse() => options.max_rows = rows,
        (".timer", "on" | "off") => options.timing = bare == "on",
        _ => return Err(Error::sql(format!("write it as `{name} {takes}`"))),
    }
    Ok(())
}
