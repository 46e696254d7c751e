//! From an index to rows: skips those that hold no data, and holds the rest to the file's field count.
//!
//! This is the one strict check behind both ways of splitting. In most blocks it only confirms that the index is a
//! grid already; in any other it lays the sound rows out anew.

use super::blocks::Block;
use super::cells::Cells;
use super::dialect::{Dialect, count_line_ends, next_line};
use super::index::{Features, Index};
use super::layout::{BYTE_ORDER_MARK, Layout, excerpt};
use super::options::{CsvOptions, Mode};
use super::spans::word_at;
use crate::error::Error;

const TOTAL_LABELS: [&str; 12] =
    ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totaal", "合计", "合計", "总计", "總計"];

/// Whether a last row that starts with this cell sums up the others: `Total`, `TOTAL:` or `Total (12 items)`.
#[inline]
pub fn is_total_label(cell: &[u8]) -> bool {
    // The writer asks this of every row, and three bytes rule out nearly all.
    const fn head(text: &[u8]) -> u32 {
        if let [a, b, c, ..] = *text { u32::from_le_bytes([a, b, c, 0]) | 0x20_2020 } else { 0 }
    }
    const HEADS: [u32; TOTAL_LABELS.len()] = {
        let (mut heads, mut at) = ([0; TOTAL_LABELS.len()], 0);
        while at < heads.len() {
            heads[at] = head(TOTAL_LABELS[at].as_bytes());
            at += 1;
        }
        heads
    };
    if !HEADS.contains(&head(cell.trim_ascii_start())) {
        return false;
    }
    let label = cell.split(|byte| matches!(byte, b':' | b'(')).next().unwrap_or(cell).trim_ascii();
    let label = label.strip_suffix("：".as_bytes()).unwrap_or(label);
    TOTAL_LABELS.iter().any(|total| label.eq_ignore_ascii_case(total.as_bytes()))
}

/// A row's bytes, from its bounds, without the line end.
pub fn row_text<'a>(bytes: &'a [u8], row: &[u32]) -> &'a [u8] {
    let text = &bytes[row[0] as usize + 1..row[row.len() - 1] as usize];
    text.strip_suffix(b"\r").unwrap_or(text)
}

/// A row's fields as they stand in the file.
pub fn row_fields<'a>(
    bytes: &'a [u8],
    row: &'a [u32],
) -> impl DoubleEndedIterator<Item = &'a [u8]> + ExactSizeIterator {
    row.windows(2).map(|pair| &bytes[pair[0] as usize + 1..pair[1] as usize])
}

pub fn ends_empty(bytes: &[u8], row: &[u32], dialect: &Dialect) -> bool {
    row_fields(bytes, row).next_back().is_some_and(|last| dialect.trim(last).is_empty())
}

/// An error, and the position in the block that it is about.
pub type Fault = (usize, Error);

/// The malformed rows of a block, which the mode has kept or dropped.
#[derive(Default)]
pub struct Malformed {
    /// The position before each.
    pub rows: Vec<u32>,
    /// The line ends that their misquoted fields have swallowed.
    pub swallowed_lines: u64,
}

/// Tells from one load, of the bound before a row and its first seven bytes, that it is an ordinary row.
struct Screen {
    separator: u8,
    /// The header's start as the load would give it, and the bytes of the load that count.
    header: (u64, u64),
    /// The bytes with which a row that holds no data may start.
    is_suspect: [bool; 256],
}

impl Screen {
    fn new(layout: &Layout) -> Self {
        let Dialect { separator, comment, .. } = layout.dialect;
        let mut is_suspect = [false; 256];
        for byte in [separator, b'\n', b'\r', b' ', b'\t', 0x1A, BYTE_ORDER_MARK[0]].into_iter().chain(comment) {
            is_suspect[usize::from(byte)] = true;
        }
        let add = |(word, kept): (u64, u64), &byte: &u8| ((word | u64::from(byte)) << 8, (kept | 0xFF) << 8);
        let header = layout.header.as_ref().map_or((1, 0), |header| header.text.iter().take(7).rfold((0, 0), add));
        Self { separator, header, is_suspect }
    }

    /// The first of every `width`th bound from `first` on that is no line end, or that a suspect row follows.
    #[inline(never)]
    fn next_suspect(&self, bytes: &[u8], bounds: &[u32], mut first: usize, width: usize) -> usize {
        while let Some(&bound) = bounds.get(first) {
            let word = word_at(bytes, bound as usize);
            let is_header = word & self.header.1 == self.header.0;
            if word as u8 == self.separator || is_header || self.is_suspect[usize::from((word >> 8) as u8)] {
                break;
            }
            first += width;
        }
        first
    }
}

pub struct Shaper<'a> {
    pub block: &'a Block,
    pub layout: &'a Layout,
    pub options: &'a CsvOptions,
}

impl<'a> Shaper<'a> {
    /// The data rows of `index`, up to the first fault. If they must be laid out anew, that is done in `bounds`.
    pub fn shape(
        &self,
        index: &'a mut Index,
        bounds: &'a mut Vec<u32>,
        malformed: &mut Malformed,
    ) -> (Cells<'a>, Option<Fault>) {
        let footer_fault = if self.block.is_last { self.drop_footer(index) } else { None };
        let width = self.layout.width();
        let cells = Cells {
            block: self.block,
            dialect: &self.layout.dialect,
            null_value: self.options.null_value.as_ref().map(String::as_bytes),
            features: index.features,
            bounds: &index.bounds,
            stride: width,
            width,
            rows: index.rows,
        };
        if self.is_grid(index) {
            return (cells, footer_fault);
        }
        let fault = self.reshape(index, bounds, malformed);
        let padding = cells.features.padding || self.options.mode == Mode::Keep && !malformed.rows.is_empty();
        let stride = width + 1;
        let features = Features { padding, ..cells.features };
        (Cells { bounds, stride, rows: bounds.len() / stride, features, ..cells }, fault.or(footer_fault))
    }

    /// Whether every row is data and has the right fields. With the right number of fields in all, it is enough
    /// that each row's last field ends a line.
    fn is_grid(&self, index: &Index) -> bool {
        let (bytes, dialect, width) = (&self.block.bytes[..], &self.layout.dialect, self.layout.width());
        if index.bounds.len() != index.rows * width + 1 || !index.misquoted.is_empty() {
            return false;
        }
        let screen = Screen::new(self.layout);
        let mut first = 0;
        while first + 1 < index.bounds.len() {
            if first > 0 && bytes[index.bounds[first] as usize] == dialect.separator
                || self.is_skipped(&index.bounds[first..=first + width])
            {
                return false;
            }
            first = screen.next_suspect(bytes, &index.bounds, first + width, width);
        }
        !self.layout.trailing_separator || index.bounds[1..].chunks(width).all(|row| ends_empty(bytes, row, dialect))
    }

    #[inline]
    fn is_blank(&self, row: &[u32]) -> bool {
        row_text(&self.block.bytes, row).iter().all(|&byte| self.layout.dialect.is_filler(byte))
    }

    #[inline]
    fn is_skipped(&self, row: &[u32]) -> bool {
        let text = row_text(&self.block.bytes, row);
        if self.layout.dialect.comment.is_some_and(|comment| text.first() == Some(&comment)) {
            return true;
        }
        // Files that were joined end to end repeat their byte order marks too.
        let unmarked = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let is_header = self.layout.header.as_ref().is_some_and(|header| header.text == unmarked);
        !self.options.verbatim && (is_header || (self.layout.width() > 1 || row.len() > 2) && self.is_blank(row))
    }

    fn reshape(&self, index: &Index, bounds: &mut Vec<u32>, malformed: &mut Malformed) -> Option<Fault> {
        let (bytes, width) = (&self.block.bytes[..], self.layout.width());
        bounds.clear();
        for row in index.each_row(bytes, self.layout.dialect.separator).filter(|row| !self.is_skipped(row)) {
            let misquoted = index.misquoted_in(row);
            let has_width = row.len() == width + 1
                && (!self.layout.trailing_separator || ends_empty(bytes, row, &self.layout.dialect));
            if misquoted.is_some() || !has_width {
                if self.options.mode == Mode::Fail {
                    return Some(misquoted.map_or_else(|| self.wrong_width(row), |at| self.misquoted(at)));
                }
                malformed.rows.push(row[0]);
                malformed.swallowed_lines += misquoted.map_or(0, |_| count_line_ends(row_text(bytes, row)));
                if self.options.mode == Mode::Drop {
                    continue;
                }
            }
            bounds.extend_from_slice(&row[..row.len().min(width + 1)]);
            bounds.extend(std::iter::repeat_n(row[row.len() - 1], (width + 1).saturating_sub(row.len())));
        }
        None
    }

    /// Takes blank rows and the stated footer off the end of a file. Without one, a totals row there is a fault.
    fn drop_footer(&self, index: &mut Index) -> Option<Fault> {
        let (bytes, dialect) = (&self.block.bytes[..], &self.layout.dialect);
        let mut footer_rows = self.options.skip_footer.unwrap_or(0);
        let mut fault = None;
        while index.rows > 0 && fault.is_none() {
            let first = index.last_row_start(bytes, dialect.separator);
            let row = &index.bounds[first..];
            let counts = !self.is_skipped(row) && (self.options.verbatim || !self.is_blank(row));
            if counts && footer_rows > 0 {
                footer_rows -= 1;
            } else if counts {
                fault = Some(self.totals(row)?);
            }
            index.bounds.truncate(first + 1);
            index.rows -= 1;
            let end = index.end();
            index.misquoted.retain(|&start| (start as usize) < end);
        }
        if footer_rows > 0 && self.block.offset > self.layout.data_offset {
            let error = Error::new("the rows that `skipFooter` is to drop have too many line breaks in them");
            return Some((self.block.range().start, error));
        }
        fault
    }

    fn totals(&self, row: &[u32]) -> Option<Fault> {
        let dialect = &self.layout.dialect;
        let cell = row_fields(&self.block.bytes, row).find(|field| !dialect.value(field).is_empty())?;
        // Quotes that a label does not need mark it as data, unless the file quotes its header as well.
        let quotes_all = self.layout.header.as_ref().is_none_or(|header| header.text.first() == dialect.quote.as_ref());
        let is_protected =
            !quotes_all && !self.options.is_sheet && dialect.between_quotes(dialect.trim(cell)).is_some();
        let is_checked = self.options.skip_footer.is_none() && !self.options.verbatim && !is_protected;
        let label = dialect.value(cell);
        (is_checked && is_total_label(&label)).then(|| {
            let error = Error::new(format!("the last row is labelled `{}`, so it looks like a total", excerpt(&label)));
            (row[0] as usize + 1, error.hint("skipFooter => 1 drops it, and skipFooter => 0 keeps it as data"))
        })
    }

    fn wrong_width(&self, row: &[u32]) -> Fault {
        let Layout { columns, trailing_separator, header, dialect, .. } = self.layout;
        let (bytes, fields) = (&self.block.bytes[..], row.len() - 1);
        let model = if header.is_some() { "the header has" } else { "it should have" };
        let mut message =
            format!("the row has {fields} field{}, but {model} {columns}", if fields == 1 { "" } else { "s" });
        if *trailing_separator {
            message += " and the other rows end with a separator";
        }
        let fix = if *columns == 1 {
            format!("if `{}` is not the separator, give `sep`; skipRows skips titles", dialect.separator.escape_ascii())
        } else if fields > *columns {
            "a value that holds the separator needs quotes, and skipRows skips lines above the header".into()
        } else {
            "a value that holds a line break needs quotes, and skipFooter drops rows at the end".into()
        };
        let error = Error::new(format!("{message}: {}", excerpt(row_text(bytes, row))));
        (
            row[0] as usize + 1,
            error.hint(format!("{fix}; mode => 'DROPMALFORMED' drops such rows, and 'PERMISSIVE' keeps them")),
        )
    }

    fn misquoted(&self, start: usize) -> Fault {
        let (rest, dialect) = (&self.block.bytes[start..self.block.range().end], &self.layout.dialect);
        let line_bytes = rest[..next_line(rest, 0).unwrap_or(rest.len())].trim_ascii_end();
        let (line, closing) = (excerpt(line_bytes), dialect.closing_quote(rest));
        let cause = match closing {
            None => "a quote opens a field and never closes",
            Some(closing) if next_line(&rest[..closing], 0).is_some() => "a quote is not closed on its line",
            Some(_) => "text follows the quote that closes a field",
        };
        let has_backslash =
            dialect.quote.is_some_and(|quote| line_bytes.array_windows().any(|pair| *pair == [b'\\', quote]))
                || closing.is_some_and(|closing| rest[closing - 1] == b'\\');
        let fix = match has_backslash && dialect.escape.is_none() {
            true => "if a backslash escapes quotes, use escape => '\\\\'",
            false => "if the file does not quote its fields, use quote => ''",
        };
        (start, Error::new(format!("{cause}: {line}")).hint(format!("{fix}; mode => 'DROPMALFORMED' drops such rows")))
    }
}
