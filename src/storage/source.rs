//! A file, pipe or object that can be read from its start any number of times, with compression and encoding undone.

use std::fs;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::bucket::{Object, ObjectReader};
use super::listing::DataFile;
use super::mapped::Mapped;
use super::output::Packing;
use super::spool::Spool;
use super::transcode::Transcoder;
use crate::error::Error;
use crate::runtime::{FileVersion, Watch};

const GZIP_MAGIC: &[u8] = b"\x1F\x8B";
const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";
/// Parallel compressors start a zstd file with a frame that holds no data.
const ZSTD_SKIPPED_MAGIC: &[u8] = b"\x50\x2A\x4D\x18";

const BUFFER_BYTES: usize = 32 << 10;

type Stream = Box<dyn Read + Send>;

/// `magic` is a file's first four bytes.
pub struct Source {
    path: PathBuf,
    stored: Stored,
    size: Option<u64>,
}

enum Stored {
    /// Without a mapping, the file is opened anew for each reader.
    File(Arc<FileVersion>, Option<Mapped>),
    Pipe(Spool),
    Object(Arc<Object>),
    /// Text that was made from a sheet of the file.
    #[cfg(feature = "excel")]
    Sheet(Spool, Sheet),
}

/// What leads from a line of a sheet's text back to its row.
pub struct Sheet {
    pub name: String,
    /// The lines that go on with the row before, since a cell holds a line break. They ascend.
    pub continued_lines: Vec<u64>,
    /// The rows that share a merged cell with the next. They ascend.
    pub joined_rows: Vec<u64>,
}

impl Sheet {
    pub fn row(&self, line: u64) -> u64 {
        line - self.continued_lines.partition_point(|&at| at <= line) as u64
    }
}

/// A source's text, after any byte order mark.
pub enum Text {
    Mapped(Mapped),
    Stream(Stream),
}

impl Source {
    /// With `hold`, every reader sees this very file even if it is replaced. A process can hold only so many.
    pub fn open(DataFile { path, object, .. }: &DataFile, hold: bool) -> io::Result<Self> {
        if let Some(object) = object {
            return Ok(Self { path: path.clone(), stored: Stored::Object(object.clone()), size: Some(object.size()) });
        }
        let metadata = fs::metadata(path)?;
        let stored = match metadata.is_file() {
            true => {
                let version = FileVersion::new(path, &metadata);
                Stored::File(version.clone(), hold.then(|| Mapped::open(&version)).transpose()?)
            }
            false => Stored::Pipe(Spool::open(path, &metadata)?),
        };
        Ok(Self { path: path.to_owned(), stored, size: metadata.is_file().then_some(metadata.len()) })
    }

    #[cfg(feature = "excel")]
    pub fn of_sheet(workbook: &Path, text: fs::File, sheet: Sheet) -> io::Result<Self> {
        let (path, size) = (workbook.to_owned(), text.metadata()?.len());
        Ok(Self { path, stored: Stored::Sheet(Spool::of_copy(text, size), sheet), size: Some(size) })
    }

    pub fn sheet(&self) -> Option<&Sheet> {
        match &self.stored {
            #[cfg(feature = "excel")]
            Stored::Sheet(_, sheet) => Some(sheet),
            _ => None,
        }
    }

    /// Places an error on a line of the text.
    pub fn on_line(&self, line: u64, error: Error) -> Error {
        match self.sheet() {
            Some(sheet) => error.on_row(&self.path, &sheet.name, sheet.row(line)),
            None => error.on_line(&self.path, line),
        }
    }

    /// Makes the statement fail if the file changes. Each statement that reads the text must call it.
    pub fn add_to(&self, watch: &Watch) {
        if let Stored::File(version, _) = &self.stored {
            watch.add(version);
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The stored size. A pipe has none.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    fn bytes(&self) -> io::Result<Text> {
        Ok(match &self.stored {
            Stored::File(version, held) => Text::Mapped(held.clone().map_or_else(|| Mapped::open(version), Ok)?),
            Stored::Pipe(spool) => Text::Stream(Box::new(spool.clone())),
            #[cfg(feature = "excel")]
            Stored::Sheet(spool, _) => Text::Stream(Box::new(spool.clone())),
            Stored::Object(object) => Text::Stream(Box::new(ObjectReader::new(object))),
        })
    }

    /// The compression that the first bytes show.
    pub fn packing(&self) -> io::Result<Packing> {
        Ok(packing(&self.head()?))
    }

    /// The first four bytes as they are stored.
    pub fn head(&self) -> io::Result<Vec<u8>> {
        self.bytes()?.peek()
    }

    /// The text as UTF-8, unchecked. A byte order mark overrules `encoding`.
    pub fn text(&self, encoding: Option<&'static Encoding>) -> io::Result<Text> {
        let mut text = self.bytes()?;
        text = match packing(&text.peek()?) {
            Packing::Gzip => Text::Stream(Box::new(flate2::read::MultiGzDecoder::new(text.into_stream()))),
            Packing::Zstd => Text::Stream(Box::new(zstd::Decoder::new(text.into_stream())?)),
            Packing::Plain => text,
        };
        let (encoding, mark) = Encoding::for_bom(&text.peek()?).unwrap_or((encoding.unwrap_or(UTF_8), 0));
        text.skip(mark as u64)?;
        if encoding == UTF_8 {
            return Ok(text);
        }
        let input = BufReader::with_capacity(BUFFER_BYTES, text.into_stream());
        Ok(Text::Stream(Box::new(Transcoder::new(input, encoding))))
    }
}

fn packing(magic: &[u8]) -> Packing {
    match magic {
        _ if magic.starts_with(GZIP_MAGIC) => Packing::Gzip,
        ZSTD_MAGIC | ZSTD_SKIPPED_MAGIC => Packing::Zstd,
        _ => Packing::Plain,
    }
}

impl Text {
    pub fn skip(&mut self, count: u64) -> io::Result<()> {
        match self {
            Self::Mapped(mapped) => mapped.skip(count as usize),
            Self::Stream(stream) => _ = io::copy(&mut stream.take(count), &mut io::sink())?,
        }
        Ok(())
    }

    /// The first four bytes, which are still to be read afterwards.
    fn peek(&mut self) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        match self {
            Self::Mapped(mapped) => head.extend(mapped.whole().iter().take(4)),
            Self::Stream(stream) => {
                stream.take(4).read_to_end(&mut head)?;
                let rest = std::mem::replace(stream, Box::new(io::empty()));
                *stream = Box::new(io::Cursor::new(head.clone()).chain(rest));
            }
        }
        Ok(head)
    }

    fn into_stream(self) -> Stream {
        match self {
            Self::Mapped(mapped) => Box::new(mapped),
            Self::Stream(stream) => stream,
        }
    }
}
