//! Where a file's rows are and what they must look like, once that has been stated or found.

use std::io;

use encoding_rs::Encoding;

use super::blocks::Blocks;
use super::dialect::{Dialect, count_line_ends};
use crate::error::{Error, ErrorKind};
use crate::storage::Source;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Debug)]
pub struct Header {
    pub line: u64,
    /// Whether a title above it has several cells, and so might have been data.
    pub has_wide_titles: bool,
    /// As it stands in the file, without its line end.
    pub text: Vec<u8>,
    /// One for each column, trimmed, but not yet made unique.
    pub names: Vec<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub dialect: Dialect,
    pub header: Option<Header>,
    /// Where the rows start in the file's text.
    pub data_offset: u64,
    pub columns: usize,
    /// Whether a separator ends each data row, which so has one empty field more.
    pub trailing_separator: bool,
    /// A rough count.
    pub rows: u64,
    pub is_mapped: bool,
}

impl Layout {
    /// The fields of a data row.
    pub fn width(&self) -> usize {
        self.columns + usize::from(self.trailing_separator)
    }
}

pub struct CsvFile {
    pub source: Source,
    pub encoding: Option<&'static Encoding>,
    pub layout: Layout,
}

impl CsvFile {
    pub fn blocks(&self, offset: u64, size: usize, footer_rows: usize) -> io::Result<Blocks> {
        Blocks::new(self.source.text(self.encoding)?, offset, size, self.layout.dialect, footer_rows)
    }

    /// Places `error` on the line that holds `offset`. Lines are counted only now, so that a scan need not.
    #[cold]
    pub fn at(&self, offset: u64, error: Error) -> Error {
        let line = || -> io::Result<u64> {
            let mut line = 1;
            for block in self.blocks(0, 1 << 16, 0)? {
                let block = block?;
                let before = block.text().get(..(offset - block.offset) as usize);
                line += count_line_ends(before.unwrap_or(block.text()));
                if before.is_some() {
                    break;
                }
            }
            Ok(line)
        };
        match line() {
            Ok(line) => self.source.on_line(line, error),
            Err(_) => error.in_file(self.source.path()),
        }
    }
}

pub fn unreadable(path: &std::path::Path, cause: &io::Error) -> Error {
    let plain = || Error::of_kind(ErrorKind::Io(cause.kind()), format!("cannot read the file: {cause}"));
    Error::inside(cause).unwrap_or_else(plain).in_file(path)
}

/// A value for a message: on one line, and cut short if it is long.
pub fn excerpt(value: &[u8]) -> String {
    const MOST_CHARS: usize = 60;
    let text = String::from_utf8_lossy(&value[..value.len().min(4 * MOST_CHARS + 4)]);
    let mut shown = String::new();
    for (index, char) in text.chars().take(MOST_CHARS + 1).enumerate() {
        match char {
            _ if index == MOST_CHARS => shown.push('…'),
            _ if char.is_control() => shown.extend(char.escape_default()),
            _ => shown.push(char),
        }
    }
    shown
}
