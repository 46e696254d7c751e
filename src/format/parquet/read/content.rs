//! The bytes of a file. A local one is mapped whole; of an object, only the footer and the wanted columns are fetched.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use parquet::file::metadata::ColumnChunkMetaData;

use super::pages::BoundedPages;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::{FileVersion, Watch};
use crate::storage::{DataFile, Download, Mapped, Object};

/// Pages of the mapping are dropped each time this much has been passed, which keeps memory flat.
const RELEASE_BYTES: usize = 16 << 20;

/// Enough for most footers, and for all of a small object.
const TAIL_BYTES: u64 = 64 << 10;

pub enum Content {
    Mapped {
        version: Arc<FileVersion>,
        mapped: Mapped,
        bytes: Arc<Bytes>,
        bytes_passed: AtomicUsize,
    },
    /// The tail is held so that columns which lie in it are not fetched again.
    Object {
        object: Arc<Object>,
        tail: Download,
    },
}

/// Where the pages of one column of a row group come from.
pub enum Pages {
    Mapped(Arc<Bytes>),
    Fetched { start: u64, download: Download },
}

/// Starts to fetch the end of an object.
pub fn tail(object: &Arc<Object>) -> Download {
    object.download(object.size().saturating_sub(TAIL_BYTES)..object.size())
}

impl Content {
    pub fn open(DataFile { path, object, .. }: &DataFile) -> Result<Self> {
        if let Some(object) = object {
            return Ok(Self::Object { object: object.clone(), tail: tail(object) });
        }
        let failed = |cause: std::io::Error| {
            Error::of_kind(ErrorKind::Io(cause.kind()), format!("cannot read the Parquet file: {cause}"))
        };
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(Error::new("Parquet cannot be read from a pipe or device").hint("save it to a file first"));
        }
        let version = FileVersion::new(path, &metadata);
        let mapped = Mapped::open(&version).map_err(failed)?;
        Ok(Self::Mapped { version, bytes: Arc::new(mapped.whole().clone()), mapped, bytes_passed: AtomicUsize::new(0) })
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Mapped { bytes, .. } => bytes.len() as u64,
            Self::Object { object, .. } => object.size(),
        }
    }

    /// The file's last bytes, from its footer or earlier.
    pub fn end(&self) -> Result<Bytes> {
        let (object, tail) = match self {
            Self::Mapped { bytes, .. } => return Ok(Bytes::clone(bytes)),
            Self::Object { object, tail } => (object, tail.wait()?),
        };
        let Some(length) = tail.strip_suffix(b"PAR1").and_then(<[u8]>::last_chunk) else { return Ok(tail) };
        match object.size().checked_sub(u64::from(u32::from_le_bytes(*length)) + 8) {
            Some(start) if object.size() - start > tail.len() as u64 => object.download(start..object.size()).wait(),
            _ => Ok(tail),
        }
    }

    /// Starts to fetch a column whose place and size have been checked.
    pub fn pages(&self, chunk: &ColumnChunkMetaData) -> Pages {
        match self {
            Self::Mapped { bytes, .. } => Pages::Mapped(bytes.clone()),
            Self::Object { object, .. } => {
                let start = (dictionary_offset(chunk).unwrap_or(chunk.data_page_offset()) as u64).min(object.size());
                let end = object.size().min(start + chunk.compressed_size() as u64);
                Pages::Fetched { start, download: object.download(start..end) }
            }
        }
    }

    /// An object needs no watching, since every range is of one version.
    pub fn add_to(&self, watch: &Watch) {
        if let Self::Mapped { version, .. } = self {
            watch.add(version);
        }
    }

    pub fn count_as_passed(&self, count: usize) {
        if let Self::Mapped { mapped, bytes, bytes_passed, .. } = self
            && bytes_passed.fetch_add(count, Relaxed) % RELEASE_BYTES + count >= RELEASE_BYTES
        {
            mapped.release(0..bytes.len());
        }
    }
}

impl Pages {
    pub fn wait(&self) -> Result<BoundedPages> {
        Ok(match self {
            Self::Mapped(bytes) => BoundedPages { start: 0, bytes: bytes.clone() },
            Self::Fetched { start, download } => BoundedPages { start: *start, bytes: Arc::new(download.wait()?) },
        })
    }
}

/// Some writers give 0 for a dictionary that is not there.
pub fn dictionary_offset(chunk: &ColumnChunkMetaData) -> Option<i64> {
    chunk.dictionary_page_offset().filter(|&offset| offset > 0)
}
