//! The locks. They are taken on files and folders that are there anyway, so none is left behind.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind as Io};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::journal::{JOURNAL, Journal, STAGED, sync_staged};
use super::sync::{cannot_change, sync_all};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::storage::listing::unreadable;

/// How a work folder's name ends.
const WORK: &str = ".stoa-work";

/// The file by which a writer asks new readers to stand back.
const WAITING: &str = "waiting";

/// How long they do. Without any, overlapping readers would keep a writer out for ever; without a limit,
/// two writers and two readers of both their tables could wait for each other.
const COURTESY: Duration = Duration::from_secs(1);

const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// Something that changes by commits.
#[derive(Clone)]
pub struct Site {
    /// The folder in which a commit renames.
    root: PathBuf,
    /// What readers lock.
    anchor: PathBuf,
    work: PathBuf,
}

/// Keeps commits out for as long as it lives.
pub struct ReadLock {
    _anchor: File,
}

impl Site {
    /// A folder and all in it.
    pub fn of_folder(folder: &Path) -> Self {
        Self { root: folder.into(), anchor: folder.into(), work: folder.join(WORK) }
    }

    /// The file `name` in `folder`, and whatever beside it that file defines.
    pub fn of_file(folder: &Path, name: &str) -> Self {
        Self { root: folder.into(), anchor: folder.join(name), work: folder.join(format!(".{name}{WORK}")) }
    }

    /// Clears up after the dead writers of all files in a folder.
    pub fn clear_up_in(folder: &Path, runtime: &Runtime) -> Result<()> {
        runtime.confinement.check(folder)?;
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if let Some(name) = entry.file_name().to_str().and_then(|name| name.strip_prefix('.')?.strip_suffix(WORK)) {
                Self::of_file(folder, name).clear_up_if_allowed()?;
            }
        }
        Ok(())
    }

    /// Waits until the site is one whole version, and keeps it so. `None` if it does not exist.
    pub fn read(&self, runtime: &Runtime) -> Result<Option<ReadLock>> {
        runtime.confinement.check(&self.anchor)?;
        let (start, mut strange_refusals) = (Instant::now(), 0);
        loop {
            self.clear_up_if_allowed()?;
            if start.elapsed() > COURTESY || !self.work.join(WAITING).exists() {
                let anchor = open(&self.anchor).map_err(|cause| unreadable(&self.anchor, &cause))?;
                // A file system without locks has no writers either.
                let is_refused =
                    matches!(anchor.as_ref().map(File::try_lock_shared), Some(Err(TryLockError::WouldBlock)));
                // Stoa shuts readers out only while it has a work folder. Other programs' locks are their own affair.
                strange_refusals = if is_refused && !self.work.exists() { strange_refusals + 1 } else { 0 };
                if (!is_refused || strange_refusals > 2) && !self.has_journal() && is_at(anchor.as_ref(), &self.anchor)
                {
                    return Ok(anchor.map(|anchor| ReadLock { _anchor: anchor }));
                }
            }
            pause(start, runtime)?;
        }
    }

    /// Waits until no other writer is at work here. Missing folders are made, and last only if the turn commits.
    pub fn turn(&self, runtime: &Runtime) -> Result<Turn> {
        runtime.confinement.check(&self.anchor)?;
        let (start, mut lost_races) = (Instant::now(), 0);
        let made: Vec<_> = self.root.ancestors().take_while(|path| !path.is_empty() && !path.exists()).collect();
        let made = MadeFolders(made.into_iter().map(PathBuf::from).collect());
        loop {
            self.clear_up()?;
            let claim = || {
                fs::create_dir_all(&self.work)?;
                let lock = self.lock_work()?;
                // If it is there already, the folder is a dead writer's.
                lock.map(|lock| fs::create_dir(self.work.join(STAGED)).map(|()| lock)).transpose()
            };
            match claim() {
                Ok(Some(lock)) => return Ok(Turn { site: self.clone(), _lock: lock, made }),
                Ok(None) => lost_races = 0,
                // Someone has just made or removed the same folder.
                Err(cause) if matches!(cause.kind(), Io::AlreadyExists | Io::NotFound) && lost_races < 20 => {
                    lost_races += 1
                }
                Err(cause) => {
                    drop(self.clear_up());
                    return Err(cannot_change(&self.root)(cause));
                }
            }
            pause(start, runtime)?;
        }
    }

    fn has_journal(&self) -> bool {
        self.work.join(JOURNAL).exists()
    }

    /// `None` if there is no work folder, or someone else has it.
    fn lock_work(&self) -> io::Result<Option<File>> {
        let Some(work) = open(&self.work)? else { return Ok(None) };
        Ok((try_lock(&work)? && is_at(Some(&work), &self.work)).then_some(work))
    }

    fn clear_up(&self) -> Result<()> {
        let Some(_lock) = self.lock_work().map_err(cannot_change(&self.work))? else { return Ok(()) };
        // No reader gets in while there is a journal, so there is none to wait for.
        Journal::recover(&self.root, &self.work)?;
        self.remove_work().map_err(cannot_change(&self.work))
    }

    /// Someone who may only read is not held up by leftovers, unless they are half of a commit.
    fn clear_up_if_allowed(&self) -> Result<()> {
        self.clear_up().or_else(|error| if self.has_journal() { Err(error) } else { Ok(()) })
    }

    /// The staging folder goes last, since it is what marks the work folder as used.
    fn remove_work(&self) -> io::Result<()> {
        if !self.work.is_symlink() {
            for entry in fs::read_dir(&self.work)? {
                match entry? {
                    entry if entry.file_name() == STAGED => {}
                    entry if entry.file_type()?.is_dir() => fs::remove_dir_all(entry.path())?,
                    entry => fs::remove_file(entry.path())?,
                }
            }
        }
        fs::remove_dir_all(&self.work)
    }

    /// Waits for the readers to leave, and keeps others out for as long as the result lives.
    fn shut_out_readers(&self, runtime: &Runtime) -> Result<Option<File>> {
        let start = Instant::now();
        let anchor = open(&self.anchor).map_err(cannot_change(&self.anchor))?;
        while !anchor.as_ref().map_or(Ok(true), try_lock).map_err(cannot_change(&self.anchor))? {
            fs::write(self.work.join(WAITING), "").map_err(cannot_change(&self.work))?;
            pause(start, runtime)?;
        }
        drop(fs::remove_file(self.work.join(WAITING)));
        Ok(anchor)
    }
}

/// The right to change a site. Dropping it discards whatever is not committed.
pub struct Turn {
    site: Site,
    _lock: File,
    made: MadeFolders,
}

impl Turn {
    /// What is put in this folder appears at the same place in the site's.
    pub fn staging(&self) -> PathBuf {
        self.site.work.join(STAGED)
    }

    /// Removes the files and folders that `leaving` names once it is alone, and brings in what is staged.
    ///
    /// The caller must hold no [`ReadLock`] of a table or folder.
    pub fn commit(&mut self, runtime: &Runtime, leaving: impl FnOnce() -> Result<Vec<PathBuf>>) -> Result<()> {
        let Site { root, work, .. } = &self.site;
        sync_staged(work)?;
        sync_all(self.made.0.iter().map(|folder| folder.join("..")).collect())?;
        let _alone = self.site.shut_out_readers(runtime)?;
        runtime.check_cancelled()?;
        Journal::commit(root, work, &leaving()?)?;
        self.made.0.clear();
        Ok(())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // What cannot be removed now, the next to come by removes.
        if !self.site.has_journal() {
            drop(self.site.remove_work());
        }
    }
}

/// Folders, innermost first, that are removed again if they are still empty.
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        drop(self.0.iter().try_for_each(fs::remove_dir));
    }
}

fn open(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(cause) if matches!(cause.kind(), Io::NotFound | Io::NotADirectory) => Ok(None),
        opened => opened.map(Some),
    }
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(false),
        locked => Ok(locked.map(|()| true)?),
    }
}

/// Whether the path still leads to this file, or still to none. A lock on one that was replaced guards nothing.
fn is_at(file: Option<&File>, path: &Path) -> bool {
    let identity = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|metadata| (metadata.dev(), metadata.ino()));
    file.and_then(|file| identity(file.metadata())) == identity(path.metadata())
}

/// Locks are polled, so that a wait can be cancelled.
fn pause(start: Instant, runtime: &Runtime) -> Result<()> {
    std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_micros(200), LONGEST_PAUSE));
    runtime.check_cancelled()
}
