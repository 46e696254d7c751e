//! Opens the files that a statement reads, each of them once.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::format::Table;
use crate::sql::ast::{Ident, Property};

/// Where rows lie, and how to read them.
#[derive(Clone, PartialEq)]
pub struct FileSource {
    path: String,
}

impl FileSource {
    pub fn found(_format: Option<&Ident>, path: &str, _options: &[Property]) -> Result<Self> {
        Ok(Self { path: path.into() })
    }
}

pub struct OpenFiles;

impl OpenFiles {
    pub fn open(&self, source: &FileSource) -> Result<Arc<dyn Table>> {
        Err(Error::sql(format!("no reader for `{}`", source.path)))
    }
}
