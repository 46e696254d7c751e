//! Makes a pipe readable many times, by copying it to a temporary file as far as anyone has read.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::runtime::lock;

/// A position in a pipe's bytes. Clones share the pipe and its copy.
#[derive(Clone)]
pub struct Spool {
    shared: Arc<Mutex<Spooled>>,
    position: u64,
}

struct Spooled {
    /// `None` once it has ended.
    pipe: Option<File>,
    copy: File,
    copied: u64,
    /// Set when bytes were taken from the pipe but could not be kept. Nothing after them may be read.
    lost: Option<io::ErrorKind>,
}

impl Spool {
    /// A pipe that the process inherited, such as `/dev/stdin`, has one spool however often it is opened.
    pub fn open(path: &Path, metadata: &Metadata) -> io::Result<Self> {
        static INHERITED: Mutex<Vec<((PathBuf, u64), Spool)>> = Mutex::new(Vec::new());
        if !path.starts_with("/dev") && !path.starts_with("/proc") {
            return Self::new(path);
        }
        // A descriptor's number, and so its path, may come to stand for another pipe.
        #[cfg(unix)]
        let key = (path.to_owned(), std::os::unix::fs::MetadataExt::ino(metadata));
        #[cfg(not(unix))]
        let key = (path.to_owned(), metadata.len());
        let mut inherited = lock(&INHERITED);
        if let Some((_, spool)) = inherited.iter().find(|(known, _)| *known == key) {
            return Ok(spool.clone());
        }
        Self::new(path).inspect(|spool| inherited.push((key, spool.clone())))
    }

    /// Reads a file of `size` bytes that is whole already.
    #[cfg(feature = "excel")]
    pub fn of_copy(copy: File, size: u64) -> Self {
        Self { shared: Arc::new(Mutex::new(Spooled { pipe: None, copy, copied: size, lost: None })), position: 0 }
    }

    fn new(path: &Path) -> io::Result<Self> {
        let spooled = Spooled { pipe: Some(File::open(path)?), copy: tempfile::tempfile()?, copied: 0, lost: None };
        Ok(Self { shared: Arc::new(Mutex::new(spooled)), position: 0 })
    }
}

impl Spooled {
    fn read_at(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(kind) = self.lost {
            return Err(io::Error::new(kind, format!("cannot copy the pipe to a temporary file: {kind}")));
        }
        self.copy.seek(SeekFrom::Start(position))?;
        let Some(pipe) = self.pipe.as_mut().filter(|_| position == self.copied && !buffer.is_empty()) else {
            return self.copy.read(buffer);
        };
        let count = pipe.read(buffer)?;
        if let Err(cause) = self.copy.write_all(&buffer[..count]) {
            self.lost = Some(cause.kind());
            return self.read_at(position, buffer);
        }
        self.copied += count as u64;
        self.pipe.take_if(|_| count == 0);
        Ok(count)
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        lock(&self.shared).read_at(self.position, buffer).inspect(|&count| self.position += count as u64)
    }
}
