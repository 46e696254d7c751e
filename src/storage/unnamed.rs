//! A file that has no name until it is whole, so that even a killed process leaves nothing behind.
//!
//! Where the system has no such files, it has a hidden name, and is removed when it is dropped.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

pub struct UnnamedFile {
    pub file: File,
    folder: PathBuf,
    hidden: Option<TempPath>,
}

impl UnnamedFile {
    pub fn create_in(folder: &Path) -> io::Result<Self> {
        let (file, hidden) = match system::create(folder) {
            Ok(file) => (file, None),
            // The default of a temporary file, mode 0600, would outlast the rename.
            Err(_) => under_hidden_name(folder, |path| File::create_new(path)).map(|(file, it)| (file, Some(it)))?,
        };
        Ok(Self { file, folder: folder.into(), hidden })
    }

    /// Puts the file at `target`, in the same folder, in one step.
    pub fn name(self, target: &Path) -> io::Result<()> {
        let hidden = match self.hidden {
            Some(hidden) => hidden,
            // A link cannot replace a file, as a rename can.
            None => under_hidden_name(&self.folder, |path| system::link(&self.file, path))?.1,
        };
        hidden.persist(target).map_err(|failure| failure.error)
    }
}

fn under_hidden_name<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    tempfile::Builder::new().prefix(".stoa-").make_in(folder, make).map(NamedTempFile::into_parts)
}

#[cfg(target_os = "linux")]
mod system {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?);
        // Without /proc the file could never be linked.
        path_of(&file).metadata().map(|_| file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, path_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn path_of(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
