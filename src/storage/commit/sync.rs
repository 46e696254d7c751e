//! Waiting for the disk.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;

/// A file system serves the syncs that arrive together with one flush, so more threads than cores pay off.
const SYNC_THREADS: usize = 16;

/// Turns the system's refusal into an error that names the path.
pub fn cannot_change(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::of_kind(ErrorKind::Io(cause.kind()), format!("cannot write: {cause}")).in_file(path)
}

/// Returns once a file's bytes, or a folder's names, are on disk.
pub fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(cannot_change(path))
}

/// Not even cancelling stops this, since a commit that has begun must end.
pub fn sync_all(mut paths: Vec<PathBuf>) -> Result<()> {
    paths.sort_unstable();
    paths.dedup();
    let mut runtime = Runtime::default();
    runtime.threads = SYNC_THREADS.min(1 + paths.len() / 4);
    runtime.map(paths, |path| sync(&path)).map(drop)
}

/// Adds a path and all that lies below it.
pub fn add_tree(path: PathBuf, paths: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(&path)?.try_for_each(|entry| add_tree(entry?.path(), paths))?;
    }
    paths.push(path);
    Ok(())
}
