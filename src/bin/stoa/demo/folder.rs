//! The demo's folder. It keeps the hash of each file that it made, and replaces a file only while that hash still fits.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use stoa::{Error, Result};

const RECORD: &str = ".stoa-demo";
const RECORD_HEADER: &str = "The SHA-256 of each file that `stoa demo` made here, and so may replace.\n";

pub struct Folder<'a> {
    path: &'a Path,
    record: String,
}

impl<'a> Folder<'a> {
    /// Makes the folder if need be. Fails, before anything is written, if one of `names` is someone else's file.
    pub fn claim(path: &'a Path, names: impl Iterator<Item = String>) -> Result<Self> {
        fs::create_dir_all(path)
            .map_err(|cause| Error::new(format!("cannot make the folder: {cause}")).in_file(path))?;
        let record = replaceable(&path.join(RECORD), |bytes| bytes.starts_with(RECORD_HEADER.as_bytes()))?;
        let record = record.map_or(RECORD_HEADER.into(), |bytes| String::from_utf8_lossy(&bytes).into_owned());
        for name in names {
            replaceable(&path.join(name), |bytes| record.contains(&hash(bytes)))?;
        }
        Ok(Self { path, record })
    }

    /// Writes a file that was claimed. Its hash is recorded first, so a run that is cut short can be repeated.
    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let hash = hash(bytes);
        if !self.record.contains(&hash) {
            self.record += &format!("{hash}  {name}\n");
            self.replace(RECORD, self.record.as_bytes())?;
        }
        self.replace(name, bytes)
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.path.join(name);
        let write = || {
            let mut draft = tempfile::Builder::new().make_in(self.path, |draft| fs::File::create_new(draft))?;
            draft.write_all(bytes)?;
            Ok(draft.persist(&path)?)
        };
        write().map_err(|cause: std::io::Error| Error::from(cause).in_file(&path))?;
        Ok(path)
    }
}

/// What the file holds, if there is one. Fails unless it is the demo's own.
fn replaceable(path: &Path, is_own: impl Fn(&[u8]) -> bool) -> Result<Option<Vec<u8>>> {
    let bytes = fs::symlink_metadata(path).and_then(|entry| entry.is_file().then(|| fs::read(path)).transpose());
    match bytes {
        Ok(Some(bytes)) if is_own(&bytes) => Ok(Some(bytes)),
        Ok(_) => {
            let message =
                format!("refusing to overwrite `{}`, which the demo did not make or which was changed", path.display());
            Err(Error::new(message).hint("move it away, or name another folder: stoa demo DIR"))
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::from(cause).in_file(path)),
    }
}

fn hash(bytes: &[u8]) -> String {
    const_hex::encode(Sha256::digest(bytes))
}
