//! Runs every `.slt` file under `tests/cases` through the binary. `STOA_CASES=text` keeps the paths that hold `text`.
//!
//! Each record has a process of its own, whose script is the file's earlier `statement ok` records and then the record.

use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::slt::{self, Expected};
use crate::support::{Folder, Outcome, files_under, in_project};

#[test]
fn pass_on_one_thread() {
    run_all("1");
}

#[test]
fn pass_on_several_threads() {
    run_all("4");
}

fn run_all(threads: &str) {
    let wanted = std::env::var("STOA_CASES").unwrap_or_default();
    let mut paths = files_under(Path::new(&in_project("tests/cases")));
    paths.retain(|path| is_case(path) && path.to_string_lossy().contains(&wanted));
    assert!(!paths.is_empty(), "no case matches {wanted:?}");
    let failures: Vec<_> = paths.iter().flat_map(|path| run_file(path, threads)).collect();
    assert!(failures.is_empty(), "{}\n\n{} records failed", failures.join("\n\n"), failures.len());
}

fn is_case(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "slt")
}

fn run_file(path: &Path, threads: &str) -> Vec<String> {
    let mut folder = copy_of_data(path.parent().unwrap());
    let names = folder.names();
    let (mut replay, mut replay_output, mut failures) = (String::new(), String::new(), Vec::new());
    for record in slt::parse(&fs::read_to_string(path).unwrap()) {
        // The semicolon has a line of its own because a statement may end in a comment.
        let script = format!("{replay}{}\n;\n", record.sql.trim_end().trim_end_matches(';'));
        let Outcome { code, stdout, stderr } =
            folder.run_with_input(&["--format", "csv", "--null", slt::NULL, "--threads", threads], &script);
        if folder.names() != names || folder.path("stoa-warehouse").exists() {
            folder = copy_of_data(path.parent().unwrap());
        }
        let own_output = stdout.strip_prefix(&replay_output).unwrap_or(&stdout).into();
        match record.expected.judge(&Outcome { code, stdout: own_output, stderr }) {
            Err(problem) => failures.push(format!("{}:{}\n{}\n{problem}", path.display(), record.line, record.sql)),
            Ok(()) if matches!(record.expected, Expected::Success) => (replay, replay_output) = (script, stdout),
            Ok(()) => {}
        }
    }
    failures
}

/// Large inputs are stored compressed, beside a file named `gunzip` that says to unpack them.
fn copy_of_data(source: &Path) -> Folder {
    let (folder, unpacks) = (Folder::with(&[]), source.join("gunzip").exists());
    for path in files_under(source).iter().filter(|path| !is_case(path)) {
        let (name, bytes) = (path.strip_prefix(source).unwrap(), fs::read(path).unwrap());
        if unpacks && name.extension().is_some_and(|extension| extension == "gz") {
            let mut unpacked = Vec::new();
            MultiGzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).unwrap();
            folder.write(name.with_extension(""), unpacked);
        } else {
            folder.write(name, bytes);
        }
    }
    folder
}
