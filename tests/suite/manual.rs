//! Runs the `sh` and `sql` examples of the README and the manual. Those in Rust are doctests.
//!
//! A page's blocks run in order, each in a process of its own, in a folder that holds a copy of `testdata`.
//! Words after a block's language change that:
//!
//! - `file=NAME`: the block is saved there, for later ones to use.
//! - `output`: it is what the block before it prints.
//! - `needs=WHAT`: it needs an outside program, and runs only when [`run_examples`] is asked for that.

use std::path::{Path, PathBuf};
use std::{env, fs};

use assert_cmd::Command;

use crate::support::{Folder, Outcome, files_under, in_project};

struct Block {
    line: usize,
    /// The language, then any other words.
    words: Vec<String>,
    text: String,
}

impl Block {
    fn value(&self, key: &str) -> Option<&str> {
        self.words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    /// `None` unless it is an example that needs just that.
    fn command(&self, folder: &Folder, need: &str) -> Option<Command> {
        match self.words.first()?.as_str() {
            _ if self.value("needs").unwrap_or_default() != need => None,
            "sql" => Some(folder.command(&["-e", &self.text])),
            "sh" | "bash" | "shell" | "console" => {
                let binary = Path::new(env!("CARGO_BIN_EXE_stoa")).parent()?;
                let script = self.text.replace("cargo run --release --", "stoa");
                let mut bash = folder.program("bash", &["-e", "-o", "pipefail", "-c", &script]);
                bash.env("PATH", format!("{}:{}", binary.display(), env::var("PATH").unwrap()));
                bash.env("HOME", folder.path(""));
                Some(bash)
            }
            _ => None,
        }
    }
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut lines) = (Vec::new(), page.lines().zip(1..));
    let fence =
        |line: &str| Some(Vec::from_iter(line.trim().strip_prefix("```")?.split_whitespace().map(String::from)));
    while let Some((words, line)) = lines.find_map(|(text, line)| Some((fence(text)?, line))) {
        let inside = lines.by_ref().take_while(|(text, _)| fence(text).is_none());
        blocks.push(Block { line, words, text: inside.flat_map(|(text, _)| [text, "\n"]).collect() });
    }
    blocks
}

/// What became of each example that ran: `None`, or how it failed.
fn run_page(page: &Path, need: &str, environment: &[(&str, &str)]) -> Vec<Option<String>> {
    let (folder, blocks) = (Folder::with(&[]), blocks(&fs::read_to_string(page).unwrap()));
    for path in files_under(in_project("testdata").as_ref()) {
        folder.write(path.strip_prefix(in_project("")).unwrap(), fs::read(&path).unwrap());
    }
    let mut verdicts = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        if let Some(name) = block.value("file") {
            folder.write(name, &block.text);
        } else if let Some(mut command) = block.command(&folder, need) {
            let Outcome { code, stdout, stderr } = Outcome::of(command.envs(environment.iter().copied()));
            let shown = blocks.get(index + 1).filter(|next| next.words.iter().any(|word| word == "output"));
            let is_right = code == Some(0) && shown.is_none_or(|shown| shown.text == stdout);
            verdicts.push((!is_right).then(|| format!("{}:{}:\n{stdout:.2000}{stderr}", page.display(), block.line)));
        }
    }
    verdicts
}

/// Runs the examples that are marked `needs=NEED`, with these variables in their environment.
pub fn run_examples(need: &str, environment: &[(&str, &str)]) {
    let mut pages = files_under(in_project("docs").as_ref());
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.push(PathBuf::from(in_project("README.md")));
    let verdicts = Vec::from_iter(pages.iter().flat_map(|page| run_page(page, need, environment)));
    assert!(!verdicts.is_empty(), "no example needs `{need}`");
    let failures = Vec::from_iter(verdicts.into_iter().flatten());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_example_runs() {
    run_examples("", &[]);
}
