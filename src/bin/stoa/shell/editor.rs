//! The line editor's settings, and what it asks while the user types.

use std::borrow::Cow;
use std::cell::RefCell;

use rustyline::completion::{Completer, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Context, Helper, Result};
use stoa::Session;

use super::entry::{Part, parts};
use super::{complete, syntax};

const HISTORY_ENTRIES: usize = 2000;

pub fn config() -> Result<Config> {
    // On the terminal itself, so that the prompt stays out of redirected results.
    let config = Config::builder().behavior(Behavior::PreferTerm).completion_type(CompletionType::List);
    Ok(config.auto_add_history(true).max_history_size(HISTORY_ENTRIES)?.build())
}

pub struct Assistant<'a>(pub &'a RefCell<Session>);

impl Helper for Assistant<'_> {}

impl Hinter for Assistant<'_> {
    type Hint = String;
}

impl Completer for Assistant<'_> {
    type Candidate = Pair;

    fn complete(&self, entry: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<Pair>)> {
        Ok(complete::candidates(entry, cursor, &mut self.0.borrow_mut()))
    }
}

impl Highlighter for Assistant<'_> {
    fn highlight<'l>(&self, entry: &'l str, _: usize) -> Cow<'l, str> {
        if entry.starts_with('.') { entry.into() } else { syntax::coloured(entry).into() }
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Assistant<'_> {
    fn validate(&self, context: &mut ValidationContext) -> Result<ValidationResult> {
        let is_whole = !matches!(parts(context.input()).last(), Some(Part::Sql(sql)) if !syntax::is_whole(sql));
        Ok(if is_whole { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}
