//! The interactive shell: a loop that reads an entry, runs it, and outlives its errors and Ctrl-C.

mod commands;
mod complete;
mod editor;
mod entry;
mod history;
mod syntax;

use std::cell::RefCell;

use rustyline::Editor;
use rustyline::error::ReadlineError;
use stoa::{Error, Result, Script};

use self::entry::{Part, parts};
use crate::arguments::Options;
use crate::messages::{say, show_error};
use crate::progress;

const PROMPT: &str = "stoa> ";

pub fn run(mut options: Options) -> Result<()> {
    let session = RefCell::new(options.session()?);
    let canceller = session.borrow().canceller();
    ctrlc::set_handler(move || canceller.cancel()).map_err(cannot_start)?;
    let config = editor::config().map_err(cannot_start)?;
    let mut editor = Editor::with_config(config.clone()).map_err(cannot_start)?;
    editor.set_helper(Some(editor::Assistant(&session)));
    let mut history = history::History::open(&config, editor.history_mut());
    let greeting = format!("Stoa {}. End a statement with `;`. Enter .help for more.", env!("CARGO_PKG_VERSION"));
    options.tell(&[greeting]);
    let mut is_byzer = false;
    loop {
        let entry = match progress::aside(|| editor.readline(PROMPT)) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Io(cause)) if cause.kind() == std::io::ErrorKind::InvalidData => {
                say("error: the terminal sent text that is not UTF-8");
                continue;
            }
            Err(cause) => return Err(Error::new(format!("cannot read from the terminal: {cause}"))),
        };
        history.add(&entry);
        let session = &mut session.borrow_mut();
        for part in parts(&entry) {
            let outcome = match part {
                Part::Command(".quit" | ".exit", _) => return Ok(()),
                Part::Command(name, argument) => commands::run(name, argument, session, &mut options),
                Part::Sql(sql) => {
                    // The entries are one script, so all that follow one of Byzer's are Byzer's.
                    let mut script = Script::new("", &sql);
                    is_byzer |= script.is_byzer();
                    if is_byzer {
                        script.set_byzer();
                    }
                    options.run_script(script, session)
                }
            };
            if let Err(error) = outcome {
                show_error(&error);
                break;
            }
        }
    }
}

fn cannot_start(cause: impl std::error::Error) -> Error {
    Error::new(format!("cannot start the shell: {cause}"))
}
