//! The built-in report files, and finding a report by name or path.

use std::path::Path;

use super::annotation::{parse, unknown};
use super::declaration::Report;
use crate::{Error, Result};

macro_rules! embed {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!($folder, "/", $name, ".sql")))),*]
    };
}

const REPORTS: &[(&str, &str)] =
    embed!("queries": "top-liked", "worst-rated", "orders-by-time", "order-warehouse", "funnel", "merge-branches");

/// Input declarations that several reports share.
const SHARED: &[(&str, &str)] = embed!("inputs": "mall", "orders");

fn embedded(files: &[(&str, &str)], what: &str, name: &str) -> Result<Report> {
    match files.iter().find(|(known, _)| *known == name) {
        Some((name, text)) => Report::parse(name, text),
        None => Err(unknown(what, name, &Vec::from_iter(files.iter().map(|(name, _)| name)))),
    }
}

impl Report {
    /// The reports that come with Stoa.
    pub fn built_in() -> Result<Vec<Self>> {
        REPORTS.iter().map(|(name, text)| Self::parse(name, text)).collect()
    }

    /// A built-in report, or, given a name with an extension or a folder, the report in that file.
    pub fn open(name: &str) -> Result<Self> {
        if !name.contains(['.', '/', std::path::MAIN_SEPARATOR]) {
            return embedded(REPORTS, "built-in report", name);
        }
        let text = std::fs::read_to_string(name).map_err(|cause| Error::from(cause).in_file(Path::new(name)))?;
        Self::parse(name, &text)
    }

    /// Reads a report from its text. `name` is what errors call it.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        parse(name, text, &|shared| embedded(SHARED, "set of inputs", shared))
    }
}
