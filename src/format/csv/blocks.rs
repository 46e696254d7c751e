//! Cuts a file's text into blocks of whole lines, whether it is mapped or streams.
//!
//! A cut knows nothing of quotes, so a block may start inside a row. The last block always holds the file's last
//! rows of content, which lets footers be dealt with there.

use std::io::{self, Read};
use std::ops::Range;

use bytes::Bytes;

use super::dialect::{Dialect, is_line_end, next_line};
use crate::storage::{PageWork, Text};

/// Readable bytes on both sides of a block's text, so that wide loads need no care at its edges.
pub const MARGIN: usize = 64;

/// Keeps positions within 32 bits, and bounds what a quote that never closes can swallow.
pub const MAX_ROW_BYTES: usize = 256 << 20;

/// Whole lines, between two margins. Positions count from the start of the left margin.
pub struct Block {
    pub bytes: Bytes,
    /// Where the lines start in the file's text.
    pub offset: u64,
    pub is_last: bool,
    /// Done when the block is dropped, by which time nobody waits for it.
    page_work: Option<PageWork>,
}

impl Block {
    /// A block that holds a copy of `parts`, one after another.
    pub fn joined(parts: &[&[u8]], offset: u64, is_last: bool) -> Self {
        let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + 2 * MARGIN + 1);
        bytes.resize(MARGIN, 0);
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        Self::closed(bytes, offset, is_last)
    }

    /// Ends the last line, and adds the right margin.
    fn closed(mut bytes: Vec<u8>, offset: u64, is_last: bool) -> Self {
        if bytes[MARGIN..].last().is_some_and(|&last| !is_line_end(last)) {
            bytes.push(b'\n');
        }
        bytes.resize(bytes.len() + MARGIN, 0);
        Self { bytes: bytes.into(), offset, is_last, page_work: None }
    }

    pub fn range(&self) -> Range<usize> {
        MARGIN..self.bytes.len() - MARGIN
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[self.range()]
    }

    /// Where `position` lies in the file's text.
    pub fn offset_of(&self, position: usize) -> u64 {
        self.offset + (position - MARGIN) as u64
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(work) = self.page_work.take() {
            work.run();
        }
    }
}

pub struct Blocks {
    text: Text,
    /// For a stream, a margin and then the bytes that were read but not yet handed out.
    pending: Vec<u8>,
    offset: u64,
    size: usize,
    dialect: Dialect,
    /// How many lines of content must follow a cut.
    reserved_lines: usize,
    finished: bool,
}

impl Blocks {
    /// Blocks of a little over `size` bytes, from `offset` on. There is at least one.
    pub fn new(mut text: Text, offset: u64, size: usize, dialect: Dialect, footer_rows: usize) -> io::Result<Self> {
        /// Footer rows may have quoted line breaks.
        const SPARE_LINES: usize = 64;
        text.skip(offset)?;
        let reserved_lines = if footer_rows > 0 { footer_rows.saturating_add(SPARE_LINES) } else { 1 };
        Ok(Self { text, pending: vec![0; MARGIN], offset, size, dialect, reserved_lines, finished: false })
    }

    fn cut(&mut self) -> io::Result<Block> {
        let mut wanted = self.size + self.size / 64 + MARGIN;
        loop {
            let window = match &mut self.text {
                Text::Mapped(mapped) => &mapped.whole()[mapped.position()..],
                Text::Stream(stream) => {
                    let missing = (MARGIN + wanted).saturating_sub(self.pending.len());
                    self.pending.reserve(missing + MARGIN + 1);
                    stream.take(missing as u64).read_to_end(&mut self.pending)?;
                    &self.pending[MARGIN..]
                }
            };
            let (has_all, window) = (window.len() < wanted, &window[..wanted.min(window.len())]);
            let cut = next_line(window, self.size);
            let is_huge = window.len() > MAX_ROW_BYTES;
            let leaves_enough = |cut: usize| has_content(&window[cut..], self.reserved_lines, &self.dialect);
            let (length, is_last) = match cut {
                Some(cut) if leaves_enough(cut) || is_huge && cut < window.len() => (cut, false),
                _ if is_huge => return Err(io::Error::other(format!("a line is over {} MB", MAX_ROW_BYTES >> 20))),
                _ if has_all => (window.len(), true),
                _ => {
                    wanted = (wanted * 2).min(MAX_ROW_BYTES + 1);
                    continue;
                }
            };
            return Ok(self.take(length, is_last));
        }
    }

    fn take(&mut self, length: usize, is_last: bool) -> Block {
        let offset = self.offset;
        self.offset += length as u64;
        match &mut self.text {
            Text::Mapped(mapped) => {
                let (start, end) = (mapped.position(), mapped.position() + length);
                let page_work = mapped.advance(length);
                if start >= MARGIN && end + MARGIN <= mapped.whole().len() {
                    return Block {
                        bytes: mapped.whole().slice(start - MARGIN..end + MARGIN),
                        offset,
                        is_last,
                        page_work,
                    };
                }
                Block::joined(&[&mapped.whole()[start..end]], offset, is_last)
            }
            Text::Stream(_) => {
                // The block's own last bytes serve as the next one's margin.
                let rest = self.pending[length..].to_vec();
                self.pending.truncate(MARGIN + length);
                Block::closed(std::mem::replace(&mut self.pending, rest), offset, is_last)
            }
        }
    }
}

/// Whether `text` has this many lines that are more than separators and padding, and are not comments.
pub fn has_content(text: &[u8], mut lines: usize, dialect: &Dialect) -> bool {
    let mut line = Some(0);
    while let Some(start) = line
        && let Some(content) = (start..text.len()).find(|&at| !dialect.is_filler(text[at]))
    {
        lines -= usize::from(Some(text[content]) != dialect.comment);
        if lines == 0 {
            return true;
        }
        line = next_line(text, content);
    }
    false
}

impl Iterator for Blocks {
    type Item = io::Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        let block = (!self.finished).then(|| self.cut())?;
        self.finished = block.as_ref().map_or(true, |block| block.is_last);
        Some(block)
    }
}
