//! The renames of one commit: first what leaves, into the work folder, and then what was staged there.
//!
//! Whether a rename has happened shows in the work folder alone, so a journal may be replayed any number of times.
//! If the system refuses one, those before it are undone, and the folder is as it was.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind::NotFound};
use std::path::{Component, Path, PathBuf};

use serde_json::{Value as Json, json};

use super::sync::{add_tree, cannot_change, sync, sync_all};
use crate::error::{Error, Result};

/// Names in a work folder.
pub const JOURNAL: &str = "journal";
pub const STAGED: &str = "new";
const RETIRED: &str = "old";

const FORMAT: u64 = 1;

/// Paths are relative to `root`, so a folder may be moved or copied between a crash and its repair.
pub struct Journal<'a> {
    root: &'a Path,
    work: &'a Path,
    leaving: Vec<PathBuf>,
    /// Each lies at the same path below the staging folder.
    arriving: Vec<PathBuf>,
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Puts all that is staged on disk. That is slow, so it is done while readers may still read.
pub fn sync_staged(work: &Path) -> Result<()> {
    let mut paths = Vec::new();
    add_tree(work.join(STAGED), &mut paths).map_err(cannot_change(work))?;
    sync_all(paths)
}

impl<'a> Journal<'a> {
    /// Removes `leaving`, which lie below `root`, and merges what is staged into `root`. Once the journal is on disk,
    /// the commit happens even if the process dies.
    pub fn commit(root: &'a Path, work: &'a Path, leaving: &[PathBuf]) -> Result<()> {
        let relative = |path: &PathBuf| path.strip_prefix(root).expect("only paths below the root leave").to_owned();
        let leaving: Vec<_> = leaving.iter().filter(|path| exists(path)).map(relative).collect();
        let mut journal = Self { root, work, leaving: Vec::new(), arriving: Vec::new() };
        journal.add_arrivals(Path::new(""), &leaving.iter().collect()).map_err(cannot_change(work))?;
        // A rename over a file cannot be undone, so the one that replaces a definition comes last.
        journal.arriving.sort_by_cached_key(|path| root.join(path).is_file());
        journal.leaving = leaving;
        journal.check()?;
        journal.write().map_err(cannot_change(work))?;
        journal.replay()
    }

    /// Finishes the commit that a dead writer has left, if there is one.
    pub fn recover(root: &'a Path, work: &'a Path) -> Result<()> {
        let path = work.join(JOURNAL);
        let json: Json = match fs::read(&path) {
            Err(cause) if cause.kind() == NotFound => return Ok(()),
            read => serde_json::from_slice(&read.map_err(cannot_change(&path))?).unwrap_or_default(),
        };
        let paths = |key: &str| json[key].as_array()?.iter().map(|path| path.as_str().map(PathBuf::from)).collect();
        let (Some(FORMAT), Some(leaving), Some(arriving)) =
            (json["format"].as_u64(), paths("leaving"), paths("arriving"))
        else {
            let error = Error::new("an unfinished commit has a journal that this version of Stoa cannot read");
            return Err(error.in_file(&path));
        };
        let journal = Self { root, work, leaving, arriving };
        journal.check()?;
        journal.replay()
    }

    /// A staged folder arrives whole, unless one of its name stays.
    fn add_arrivals(&mut self, folder: &Path, leaving: &HashSet<&PathBuf>) -> io::Result<()> {
        for entry in fs::read_dir(self.work.join(STAGED).join(folder))? {
            let path = folder.join(entry?.file_name());
            if self.root.join(&path).is_dir() && !leaving.contains(&path) {
                self.add_arrivals(&path, leaving)?;
            } else {
                self.arriving.push(path);
            }
        }
        Ok(())
    }

    /// Fails unless every rename stays inside the root, whoever wrote the journal.
    fn check(&self) -> Result<()> {
        let is_plain = |path: &PathBuf| path.components().all(|part| matches!(part, Component::Normal(_)));
        if !self.leaving.iter().chain(&self.arriving).all(is_plain) {
            return Err(Error::new("the journal names a path outside its folder").in_file(&self.work.join(JOURNAL)));
        }
        let folders = folders_of(self.departures().chain(self.arrivals()));
        let mut above = folders.iter().flat_map(|path| path.ancestors().take_while(|folder| *folder != self.root));
        match above.find(|folder| folder.is_symlink()) {
            Some(link) => Err(Error::sql("Stoa does not change a table's files through a link").in_file(link)),
            None => Ok(()),
        }
    }

    fn write(&self) -> io::Result<()> {
        let names = |paths| serde_json::to_value(paths).map_err(io::Error::other);
        let json = json!({"format": FORMAT, "leaving": names(&self.leaving)?, "arriving": names(&self.arriving)?});
        fs::create_dir(self.work.join(RETIRED))?;
        let draft = self.work.join("draft");
        fs::write(&draft, json.to_string())?;
        [&draft, self.work, self.root].iter().try_for_each(|path| fs::File::open(path)?.sync_all())?;
        fs::rename(draft, self.work.join(JOURNAL))
    }

    fn departures(&self) -> impl DoubleEndedIterator<Item = [PathBuf; 2]> {
        let numbered = self.leaving.iter().enumerate();
        numbered.map(|(number, path)| [self.root.join(path), self.work.join(RETIRED).join(number.to_string())])
    }

    fn arrivals(&self) -> impl DoubleEndedIterator<Item = [PathBuf; 2]> {
        self.arriving.iter().map(|path| [self.work.join(STAGED).join(path), self.root.join(path)])
    }

    fn replay(&self) -> Result<()> {
        let outcome = self.forward();
        let unsure = |error: Error| error.hint("the statement may have taken effect: look before running it again");
        self.conclude(outcome.is_ok()).map_err(unsure).and(outcome)
    }

    fn conclude(&self, is_done: bool) -> Result<()> {
        if !is_done {
            self.backward()?;
        }
        sync_all(folders_of(self.arrivals()))?;
        // The work folder is emptied next. A journal that came back after that would retire the new files.
        let path = self.work.join(JOURNAL);
        fs::remove_file(&path).map_err(cannot_change(&path))?;
        sync(self.work)
    }

    fn forward(&self) -> Result<()> {
        sync(self.work)?;
        rename_all(self.departures().filter(|[from, to]| !exists(to) && exists(from)))?;
        sync_all(folders_of(self.departures()))?;
        rename_all(self.arrivals().filter(|[from, _]| exists(from)))
    }

    fn backward(&self) -> Result<()> {
        let done = self.departures().chain(self.arrivals()).rev().filter(|[from, to]| !exists(from) && exists(to));
        rename_all(done.map(|[from, to]| [to, from]))?;
        sync_all(folders_of(self.departures()))
    }
}

fn rename_all(mut renames: impl Iterator<Item = [PathBuf; 2]>) -> Result<()> {
    renames.try_for_each(|[from, to]| fs::rename(from, &to).map_err(cannot_change(&to)))
}

/// The folders whose names these renames change.
fn folders_of(renames: impl Iterator<Item = [PathBuf; 2]>) -> Vec<PathBuf> {
    let folders: HashSet<PathBuf> = renames.flatten().filter_map(|path| path.parent().map(Into::into)).collect();
    folders.into_iter().filter(|folder| exists(folder)).collect()
}
