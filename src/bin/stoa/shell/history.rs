//! The history file, which only its owner can read, and in which keys and passwords are masked.

use std::env;
use std::path::{Path, PathBuf};

use rustyline::history::{FileHistory, History as _};
use rustyline::{Config, Result};

use crate::messages::say;

/// Apart from the editor's own list, which keeps this session's entries as they were typed.
pub struct History {
    path: Option<PathBuf>,
    saved: FileHistory,
}

impl History {
    /// Also gives the earlier sessions' entries to `recalled`.
    pub fn open(config: &Config, recalled: &mut FileHistory) -> Self {
        let path =
            env::var_os("STOA_HISTORY").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".stoa_history")));
        let mut history = Self { path: path.filter(|path| *path != *""), saved: FileHistory::with_config(config) };
        history.attempt(|saved, path| if path.exists() { saved.load(path).and(recalled.load(path)) } else { Ok(()) });
        history
    }

    /// Saves at once, so that a killed shell loses nothing and several shells can share the file.
    pub fn add(&mut self, entry: &str) {
        self.attempt(|saved, path| saved.add(&stoa::redact(entry.trim())).and_then(|_| saved.append(path)));
    }

    /// After a failure the shell goes on without the file.
    fn attempt(&mut self, work: impl FnOnce(&mut FileHistory, &Path) -> Result<()>) {
        let Some(path) = &self.path else { return };
        if let Err(cause) = work(&mut self.saved, path) {
            say(&format!("note: history is not kept, since `{}` cannot be used: {cause}", path.display()));
            self.path = None;
        }
    }
}
