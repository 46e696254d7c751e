//! `stoa report` and `stoa demo`.

#[cfg(all(feature = "html", feature = "parquet"))]
mod demo;
mod exports;
mod files;
mod logs;
mod saved;

use crate::support::{Folder, Outcome};

/// Runs one result of a report on the files of a folder.
fn run(folder: &Folder, report: &str, only: &str, more: &[&str]) -> Outcome {
    folder.run(&[&["report", report, "--data", ".", "--only", only], more].concat())
}

/// The rows of that result, without their header.
#[track_caller]
fn rows(folder: &Folder, report: &str, only: &str, more: &[&str]) -> Vec<String> {
    run(folder, report, only, more).ok().lines().skip(1).map(String::from).collect()
}
