//! Output files that appear whole or not at all, and the compression that their names ask for.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;

use super::unnamed::UnnamedFile;

pub struct StagedFile {
    draft: UnnamedFile,
    /// With links followed, so that a link stays one.
    target: PathBuf,
}

impl StagedFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        // Opening for writing changes nothing, but refuses a file that the user may not replace.
        let replaced = match OpenOptions::new().write(true).open(path) {
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(cause),
        };
        let draft = UnnamedFile::create_in(folder)?;
        replaced.map_or(Ok(()), |permissions| draft.file.set_permissions(permissions))?;
        Ok(Self { draft, target })
    }

    /// Whether committing would replace the file at `path`.
    pub fn replaces(&self, path: &Path) -> bool {
        fs::canonicalize(path).is_ok_and(|path| path == self.target)
    }

    /// The file, to be written from `offset` on. Whatever lay beyond that is discarded.
    pub fn rewound(&mut self, offset: u64) -> io::Result<&mut File> {
        let file = &mut self.draft.file;
        // On ext4 an empty truncation is not free: it makes closing the file wait for the disk.
        if file.stream_position()? > offset {
            file.set_len(offset)?;
            file.seek(SeekFrom::Start(offset))?;
        }
        Ok(file)
    }

    pub fn length(&mut self) -> io::Result<u64> {
        self.draft.file.stream_position()
    }

    /// Commits, and returns only when the file is on disk.
    pub fn commit_to_disk(self) -> io::Result<()> {
        self.draft.file.sync_all()?;
        let folder = File::open(self.target.parent().unwrap_or(&self.target))?;
        self.commit().and_then(|()| folder.sync_all())
    }

    pub fn commit(self) -> io::Result<()> {
        self.draft.name(&self.target)
    }
}

/// Opens a device, a named pipe or one of the process's own streams, none of which a rename may replace.
/// Gives `None` for any other path.
pub fn open_stream(path: &Path) -> io::Result<Option<File>> {
    // These are links, which lead to an ordinary file when the shell redirects to one.
    let is_own = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|own| path.starts_with(own));
    let is_stream = is_own || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    is_stream.then(|| OpenOptions::new().append(true).open(path)).transpose()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Plain,
    Gzip,
    Zstd,
}

impl Packing {
    /// The packing that a name asks for, and the extension before it in lower case.
    pub fn of(path: &Path) -> (Self, Option<String>) {
        let extension = |path: &Path| path.extension().map(|text| text.to_string_lossy().to_lowercase());
        match extension(path).as_deref() {
            Some("gz") => (Self::Gzip, extension(&path.with_extension(""))),
            Some("zst") => (Self::Zstd, extension(&path.with_extension(""))),
            _ => (Self::Plain, extension(path)),
        }
    }

    /// What it adds to a file's name.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }

    /// Starts a gzip member or a zstd frame, of which a file may hold several.
    pub fn start<W: Write>(self, out: W) -> io::Result<Packer<W>> {
        Ok(match self {
            Self::Plain => Packer::Plain(out),
            Self::Gzip => Packer::Gzip(Box::new(GzEncoder::new(out, flate2::Compression::default()))),
            Self::Zstd => Packer::Zstd(zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        })
    }
}

pub enum Packer<W: Write> {
    Plain(W),
    Gzip(Box<GzEncoder<W>>),
    Zstd(zstd::Encoder<'static, W>),
}

impl<W: Write + Send> Packer<W> {
    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Plain(out) => out,
            Self::Gzip(out) => out,
            Self::Zstd(out) => out,
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(mut out) => out.flush(),
            Self::Gzip(out) => out.finish()?.flush(),
            Self::Zstd(out) => out.finish()?.flush(),
        }
    }
}
