//! Splits lines into fields: with the vector index, or with `csv-core` if they are misquoted or hold comments.

use std::ops::Range;

use csv_core::ReadFieldResult;

use super::dialect::{Dialect, is_line_end, next_line};
use super::index::{Features, Index};
use super::isa;
use super::masks::VectorIndexer;
use crate::runtime::simd::Level;

/// One worker's means of indexing.
pub struct Splitter {
    /// `None` leaves everything to `csv-core`, which is how tests get a second opinion.
    level: Option<Level>,
    /// Built on first need, which for most files is never.
    core: Option<(Dialect, Box<csv_core::Reader>)>,
}

impl Splitter {
    pub fn new(level: Option<Level>) -> Self {
        Self { level, core: None }
    }

    /// Indexes the whole lines in `range` of a block's `bytes`, which start with a row.
    ///
    /// A row that is still inside quotes at the end is left out, unless these lines are the `last`.
    /// Then its field is misquoted, and ends with its first line.
    pub fn split(&mut self, bytes: &[u8], range: Range<usize>, dialect: Dialect, last: bool, index: &mut Index) {
        let text = &bytes[range.clone()];
        let starts_line = |at: usize| at == 0 || is_line_end(text[at - 1]);
        let has_comments = dialect.comment.is_some_and(|comment| memchr::memchr_iter(comment, text).any(starts_line));
        if let Some(level) = self.level
            && !has_comments
            && isa::run(level, VectorIndexer { bytes, range: range.clone(), dialect, index })
            && (!last || index.end() == range.end)
        {
            return;
        }
        self.split_with_core(&bytes[..range.end], range.start, dialect, last, index);
    }

    /// Where the row ends that is inside quotes at the start of `range`.
    pub fn end_of_open_row(&mut self, bytes: &[u8], range: Range<usize>, dialect: Dialect) -> Option<usize> {
        let (core, text) = (self.core(dialect), &bytes[..range.end]);
        core.read_field(&[dialect.quote?], &mut [0]);
        let mut end = field_end(core, text, range.start)?;
        while text[end] == dialect.separator {
            end = field_end(core, text, past_padding(text, end + 1, &dialect))?;
        }
        next_line(text, end)
    }

    fn split_with_core(&mut self, text: &[u8], mut at: usize, dialect: Dialect, last: bool, index: &mut Index) {
        index.reset(at);
        index.features = Features { non_ascii: !text[at..].is_ascii(), ..Features::ALL };
        let mut core = self.core(dialect);
        let mut starts_row = true;
        while at < text.len() {
            let start = past_padding(text, at, &dialect);
            // `csv-core` passes over blank lines and comments in silence, but here they are rows.
            let is_unread = starts_row && (is_line_end(text[start]) || dialect.comment == Some(text[at]));
            let end = if is_unread { Some(start) } else { field_end(core, text, start) };
            if Some(text[start]) == dialect.quote && !is_unread {
                let field = end.map(|end| dialect.trim(&text[start..end]));
                if field.is_none() && !last {
                    break;
                }
                if field.is_none_or(|field| dialect.closing_quote(field) != Some(field.len() - 1)) {
                    index.misquoted.push(start as u32);
                }
            }
            if end.is_none() {
                core = self.core(dialect);
            }
            let end = end.unwrap_or(start);
            starts_row = is_unread || text[end] != dialect.separator;
            at = if starts_row { next_line(text, end).unwrap_or(text.len()) } else { end + 1 };
            index.bounds.push(at as u32 - 1);
            index.rows += usize::from(starts_row);
        }
        index.drop_unfinished(text, dialect.separator);
        let end = index.end();
        index.misquoted.retain(|&start| (start as usize) < end);
    }

    /// A reader at the start of a row.
    fn core(&mut self, dialect: Dialect) -> &mut csv_core::Reader {
        self.core.take_if(|(built_for, _)| *built_for != dialect);
        let (_, core) = self.core.get_or_insert_with(|| {
            let mut builder = csv_core::ReaderBuilder::new();
            builder.delimiter(dialect.separator).escape(dialect.escape);
            builder.quoting(dialect.quote.is_some()).quote(dialect.quote.unwrap_or(b'"'));
            (dialect, Box::new(builder.build()))
        });
        core.reset();
        // Its first read would drop a byte order mark.
        core.read_field(b"\n", &mut [0]);
        core
    }
}

fn past_padding(text: &[u8], from: usize, dialect: &Dialect) -> usize {
    from + text[from..].iter().take_while(|&&byte| dialect.is_padding(byte)).count()
}

/// The position of the byte that ends the field at `at`. Values are made later, so the reader's copy is thrown away.
#[inline]
fn field_end(core: &mut csv_core::Reader, text: &[u8], mut at: usize) -> Option<usize> {
    let mut unused = [0; 64];
    while at < text.len() {
        let (outcome, read, _) = core.read_field(&text[at..], &mut unused);
        at += read;
        if let ReadFieldResult::Field { .. } = outcome {
            return Some(at - 1);
        }
    }
    None
}

/// Guesses whether `text` starts inside quotes, from the first quote that can only open a field or only close one.
pub fn seems_inside_quotes(text: &[u8], dialect: &Dialect) -> bool {
    const LOOK_AHEAD: usize = 2048;
    let Some(quote) = dialect.quote else { return false };
    let is_content = |at: usize| text.get(at).is_some_and(|&byte| byte != quote && !dialect.is_filler(byte));
    let quotes = memchr::memchr_iter(quote, &text[..text.len().min(LOOK_AHEAD)]);
    let mut verdicts = quotes.enumerate().filter_map(|(quotes_before, at)| {
        let (closes, opens) = (is_content(at.wrapping_sub(1)), is_content(at + 1));
        (closes != opens).then_some(closes == quotes_before.is_multiple_of(2))
    });
    verdicts.next().unwrap_or(false)
}
