//! The names of the data files that Stoa writes, by which it knows what it may delete outside the warehouse.

use std::path::{Path, PathBuf};

use super::listing::{entries, name_of, unreadable};
use super::names::is_hidden;
use super::partition::parse_folder;
use crate::error::{Error, Result};

const PREFIX: &str = "part-";
const MARK: &str = ".stoa.";

/// Names the files of one statement. They sort in order, and after those of earlier statements.
pub struct FileNames {
    micros: i64,
    count: usize,
}

impl FileNames {
    /// Only call this during a writer's turn, which is what makes the time unique.
    pub fn start() -> Self {
        Self { micros: jiff::Timestamp::now().as_microsecond(), count: 0 }
    }

    pub fn next(&mut self, extension: &str) -> String {
        self.count += 1;
        format!("{PREFIX}{}-{:06}{MARK}{extension}", self.micros, self.count)
    }
}

/// What to remove in order to empty a folder of its rows. Fails if it holds data that Stoa did not write.
pub fn own_contents(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    add_own(folder, &mut paths)?;
    Ok(paths)
}

/// Returns whether that is all there is. Hidden files are no data, so they neither go nor stand in the way.
fn add_own(folder: &Path, paths: &mut Vec<PathBuf>) -> Result<bool> {
    let mut is_all = true;
    for path in entries(folder).map_err(|cause| unreadable(folder, &cause))? {
        let (name, start) = (name_of(&path), paths.len());
        if is_hidden(&name) {
            is_all = false;
        } else if path.is_dir() && !path.is_symlink() && parse_folder(&name).is_some() {
            if add_own(&path, paths)? {
                paths.truncate(start);
                paths.push(path);
            } else {
                is_all = false;
            }
        } else if path.is_file() && name.starts_with(PREFIX) && name.contains(MARK) {
            paths.push(path);
        } else {
            let message =
                format!("refusing to overwrite `{}`: it holds `{name}`, which Stoa did not write", folder.display());
            return Err(Error::sql(message).hint("write to another folder, or remove the other files yourself"));
        }
    }
    Ok(is_all)
}

/// Fails unless a folder holds only what Stoa or Spark writes there. Spark's overwrite deletes hidden files too.
pub fn require_only_parts(folder: &Path) -> Result<()> {
    for path in entries(folder).map_err(|cause| unreadable(folder, &cause))? {
        let name = name_of(&path);
        if path.is_dir() && !path.is_symlink() && parse_folder(&name).is_some() {
            require_only_parts(&path)?;
        } else if !path.is_file() || ![PREFIX, "_SUCCESS"].iter().any(|it| name.trim_start_matches('.').starts_with(it))
        {
            let message = format!("refusing to have Spark overwrite `{}`: it holds `{name}`", folder.display());
            return Err(Error::sql(message).hint("write to another folder, or remove the other files yourself"));
        }
    }
    Ok(())
}

/// Whether a folder holds anything that is not hidden.
pub fn has_contents(folder: &Path) -> bool {
    entries(folder).is_ok_and(|paths| paths.iter().any(|path| !is_hidden(&name_of(path))))
}
