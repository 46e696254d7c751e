//! Notices when a file changes under the statement that reads it.
//!
//! A mapping shows whatever is written to its file. The system sets a file's size and time before it changes the
//! bytes, so whatever was copied out before a [`Watch::check`] that passes is of one version.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::sync::lock;
use crate::error::{Error, ErrorKind, Result};

#[derive(Debug, PartialEq)]
struct Stamp {
    identity: (u64, u64),
    size: u64,
    modified: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self { identity: (file.dev(), file.ino()), size: file.len(), modified: (file.mtime(), file.mtime_nsec()) }
    }
}

/// A file as it was when a table first met it.
#[derive(Debug)]
pub struct FileVersion {
    pub path: PathBuf,
    stamp: Stamp,
    is_lost: AtomicBool,
}

impl FileVersion {
    pub fn new(path: &Path, metadata: &Metadata) -> Arc<Self> {
        Arc::new(Self { path: path.into(), stamp: Stamp::of(metadata), is_lost: AtomicBool::new(false) })
    }

    pub fn matches(&self, metadata: &Metadata) -> bool {
        self.stamp == Stamp::of(metadata)
    }

    /// Says that a reader was given other bytes than this version's. A signal handler may call it.
    pub fn lose(&self) {
        self.is_lost.store(true, SeqCst);
    }

    /// A file that was deleted, or replaced by a rename, stays whole for those who have it open.
    fn is_intact(&self) -> bool {
        let is_edited = |now: Stamp| now.identity == self.stamp.identity && now != self.stamp;
        !self.is_lost.load(SeqCst) && !self.path.metadata().is_ok_and(|now| is_edited(Stamp::of(&now)))
    }
}

/// The files that the running statement has read.
#[derive(Debug, Default)]
pub struct Watch(Mutex<BTreeMap<PathBuf, Vec<Arc<FileVersion>>>>);

impl Watch {
    pub fn add(&self, version: &Arc<FileVersion>) {
        let mut files = lock(&self.0);
        let known = files.entry(version.path.clone()).or_default();
        if !known.iter().any(|other| Arc::ptr_eq(other, version)) {
            known.push(version.clone());
        }
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    pub fn file_count(&self) -> usize {
        lock(&self.0).len()
    }

    /// Fails if a file has changed, or was read in two versions. Costs a system call for each file.
    pub fn check(&self) -> Result<()> {
        for (path, versions) in &*lock(&self.0) {
            if !versions.iter().all(|version| version.stamp == versions[0].stamp && version.is_intact()) {
                let message = "the file changed, or became unreadable, while it was being read";
                let error = Error::of_kind(ErrorKind::Io(io::ErrorKind::Other), message).in_file(path);
                return Err(error.hint("run the query again when nothing is writing to the file, or query a copy"));
            }
        }
        Ok(())
    }

    /// Runs `work`. Bytes that change between two looks at them can cause any error, and even a panic, so if a file
    /// has changed, that is reported instead.
    pub fn explain_failure<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(outcome) => outcome.or_else(|error| self.check().and(Err(error))),
            Err(panic) => self.check().map(|()| panic::resume_unwind(panic)),
        }
    }
}
