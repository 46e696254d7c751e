//! Finds a file's layout from its first lines: separator, escapes, title rows, header and trailing separator.

use std::io;

use super::blocks::{Block, Blocks, MAX_ROW_BYTES, has_content};
use super::dialect::{Dialect, count_line_ends, next_line};
use super::header::{Cell, FirstRow, could_be_title, first_row, header_position};
use super::index::Index;
use super::layout::{Header, Layout, excerpt, unreadable};
use super::options::CsvOptions;
use super::rows::{ends_empty, row_fields, row_text};
use super::split::Splitter;
use crate::column::Field;
use crate::error::{Error, Result};
use crate::format::table::{MAX_COLUMNS, check_column_count};
use crate::runtime::simd;
use crate::storage::output::Packing;
use crate::storage::{Source, Text};

/// In order of preference where nothing else tells them apart: a comma is the likeliest to be part of a value.
const SEPARATORS: [u8; 4] = *b"\t;|,";

const SAMPLE_BYTES: usize = 256 << 10;

/// The rows whose cells are looked at.
const HEAD_ROWS: usize = 64;

/// Formats that are often mistaken for CSV, by their first bytes.
const OTHER_FORMATS: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a zip archive or an Excel workbook"),
    (b"\xD0\xCF\x11\xE0", "an old Excel workbook"),
    (b"PAR1\x15", "a Parquet file"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"\xFD7zXZ", "compressed with xz"),
    (b"%PDF-", "a PDF"),
];

/// `None` if the file holds no row at all. `declared` are the columns that it is said to have, if any.
pub fn sniff(source: &Source, options: &CsvOptions, declared: &[Field]) -> Result<Option<Layout>> {
    let path = source.path();
    let mut dialect = Dialect {
        separator: options.separator.unwrap_or(b','),
        quote: options.quote.unwrap_or((!options.verbatim).then_some(b'"')),
        escape: None,
        comment: options.comment,
        trims: !options.verbatim,
    };
    dialect.escape = options.escape.flatten().filter(|&escape| dialect.quote.is_some_and(|quote| quote != escape));
    let (block, is_mapped) = sample(source, options, dialect).map_err(|cause| unreadable(path, &cause))?;
    if let Some((_, format)) = OTHER_FORMATS.iter().find(|(magic, _)| block.text().starts_with(magic)) {
        return Err(Error::new(format!("the file is not CSV text, but {format}")).in_file(path));
    }
    if block.text().iter().take(4).skip(1).step_by(2).eq(&[0, 0]) || block.text().iter().take(4).step_by(2).eq(&[0, 0])
    {
        let error = Error::new("the file is not UTF-8 text: it has NUL bytes").on_line(path, 1);
        return Err(error.hint("state its encoding, such as encoding => 'utf-16le'"));
    }

    let text = &block.bytes[..block.range().end];
    let after_lines =
        |lines| (0..lines).try_fold(block.range().start, |at, _| next_line(text, at)).unwrap_or(text.len());
    let announced = announced_separator(block.text()).filter(|_| !options.verbatim);
    let start = after_lines(options.skip_rows.unwrap_or(0).max(announced.is_some().into()));
    let mut sniffer = Sniffer { block: &block, start, options, splitter: Splitter::new(Some(simd::level())) };
    dialect.separator = match options.separator.or(announced) {
        None if !options.verbatim => sniffer.separator(dialect),
        stated => stated.unwrap_or(dialect.separator),
    };
    if [dialect.quote, dialect.escape, dialect.comment].contains(&Some(dialect.separator)) {
        return Err(Error::sql("the separator cannot also be the quote, escape or comment character").in_file(path));
    }
    let dialect = sniffer.with_escape(dialect, text.len());
    let index = sniffer.index(dialect, text.len());
    let layout =
        sniffer.layout(&index, dialect, declared).map_err(|(at, error)| source.on_line(sniffer.line(at), error))?;
    Ok(layout.map(|layout| {
        /// What compression commonly gains, and a guess at what a pipe holds.
        const RATIO: u64 = 4;
        const PIPE_BYTES: u64 = 256 << 20;
        let size = source.size().map_or(PIPE_BYTES, |size| {
            if is_mapped || matches!(source.packing(), Ok(Packing::Plain)) { size } else { size * RATIO }
        });
        let blocks = if block.is_last { 1.0 } else { (size as f64 / block.text().len() as f64).max(2.0) };
        Layout { rows: (index.rows as f64 * blocks) as u64, is_mapped, ..layout }
    }))
}

/// The first block, made long enough to hold some rows, and whether the file is mapped.
fn sample(source: &Source, options: &CsvOptions, dialect: Dialect) -> io::Result<(Block, bool)> {
    let (mut size, lines) = (SAMPLE_BYTES, options.skip_rows.unwrap_or(0).saturating_add(8));
    loop {
        let text = source.text(options.encoding)?;
        let is_mapped = matches!(text, Text::Mapped(_));
        let block = Blocks::new(text, 0, size, dialect, 0)?.next().expect("a file has a block")?;
        let has_lines = has_content(block.text(), lines, &dialect);
        if block.is_last || has_lines || size * 8 >= MAX_ROW_BYTES {
            return Ok((block, is_mapped));
        }
        size *= 8;
    }
}

/// The separator that Excel's `sep=;` line names.
fn announced_separator(text: &[u8]) -> Option<u8> {
    let line = &text[..next_line(text, 0)?];
    let (key, rest) = line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)?;
    let (&separator, rest) = rest.split_first()?;
    let is_alone = rest.iter().all(|byte| *byte == separator || b"\" \r\n".contains(byte));
    (key.eq_ignore_ascii_case(b"sep=") && is_alone && separator.is_ascii() && !b"\r\n".contains(&separator))
        .then_some(separator)
}

struct Sniffer<'a> {
    block: &'a Block,
    /// Where the lines that are not skipped outright start.
    start: usize,
    options: &'a CsvOptions,
    splitter: Splitter,
}

impl Sniffer<'_> {
    fn line(&self, position: usize) -> u64 {
        1 + count_line_ends(&self.block.bytes[self.block.range().start..position])
    }

    fn index(&mut self, dialect: Dialect, end: usize) -> Index {
        let (mut index, is_last) = (Index::default(), self.block.is_last && end == self.block.range().end);
        self.splitter.split(&self.block.bytes, self.start..end, dialect, is_last, &mut index);
        if index.rows == 0 {
            self.splitter.split(&self.block.bytes, self.start..end, dialect, true, &mut index);
        }
        index
    }

    /// The bounds of the rows that hold something.
    fn rows<'i>(&'i self, index: &'i Index, dialect: Dialect) -> impl Iterator<Item = &'i [u32]> {
        index.each_row(&self.block.bytes, dialect.separator).filter(move |row| {
            let text = row_text(&self.block.bytes, row);
            let is_comment = dialect.comment.is_some() && text.first() == dialect.comment.as_ref();
            !is_comment && (self.options.verbatim || !text.iter().all(|&byte| dialect.is_filler(byte)))
        })
    }

    fn seeks_titles(&self) -> bool {
        !self.options.verbatim && self.options.skip_rows.is_none() && self.options.header != Some(false)
    }

    /// The first rows' bounds and cells, from the header or first data row on, and how many titles came before.
    fn head<'i>(&'i self, index: &'i Index, dialect: Dialect) -> (Vec<&'i [u32]>, Vec<Vec<Cell<'i>>>, usize) {
        let mut rows: Vec<_> = self.rows(index, dialect).take(HEAD_ROWS).collect();
        let cells = |row: &&'i [u32]| {
            row_fields(&self.block.bytes, row).take(MAX_COLUMNS).map(|field| Cell::new(dialect.value(field))).collect()
        };
        let mut cells: Vec<_> = rows.iter().map(cells).collect();
        let follows_gap = |at: usize| rows[at - 1].last() != rows[at].first();
        let titles = if self.seeks_titles() { header_position(&cells, follows_gap) } else { 0 };
        (rows.split_off(titles), cells.split_off(titles), titles)
    }

    /// The separator under which most rows have as many fields as the first.
    fn separator(&mut self, dialect: Dialect) -> u8 {
        let text = &self.block.bytes[..self.block.range().end];
        let end = (0..2 * HEAD_ROWS).try_fold(self.start, |at, _| next_line(text, at)).unwrap_or(text.len());
        let is_possible = |separator: &u8| {
            memchr::memchr(*separator, &text[self.start..end]).is_some()
                && ![dialect.quote, dialect.escape, dialect.comment].contains(&Some(*separator))
        };
        let candidates: Vec<u8> = SEPARATORS.into_iter().filter(is_possible).collect();
        if matches!(candidates[..], [] | [b',']) {
            return b',';
        }
        let scores = candidates.into_iter().rev().filter_map(|separator| {
            let dialect = self.with_escape(Dialect { separator, ..dialect }, end);
            let index = self.index(dialect, end);
            let (rows, cells, titles) = self.head(&index, dialect);
            let width = cells.first().map(Vec::len).filter(|&width| width > 1)?;
            let agrees = |(row, cells): &(&&[u32], &Vec<Cell<'_>>)| {
                Cell::fill(cells, width) && index.misquoted_in(row).is_none()
            };
            let agreeing = rows.iter().zip(&cells).filter(agrees).count();
            let (typed, all) =
                (cells.iter().flatten().filter(|cell| cell.is_typed()).count(), cells.iter().flatten().count());
            // A lone cell that happens to hold a `;` does not make a table of a list.
            let is_list = cells.len() > 1 && cells[1..].iter().all(|cells| cells.len() == 1) && separator != b',';
            (!is_list).then_some(((agreeing, std::cmp::Reverse(titles), typed * 8 / all, width), separator))
        });
        scores.max_by_key(|(score, _)| *score).map_or(b',', |(_, separator)| separator)
    }

    /// `dialect` with backslash escapes, if the text up to `end` parses better with them.
    fn with_escape(&mut self, dialect: Dialect, end: usize) -> Dialect {
        let Some(quote) = dialect.quote.filter(|&quote| quote != b'\\' && dialect.separator != b'\\') else {
            return dialect;
        };
        let is_open = self.options.escape.is_none() && !self.options.verbatim;
        if !is_open || memchr::memmem::find(&self.block.bytes[self.start..end], &[b'\\', quote]).is_none() {
            return dialect;
        }
        let escaped = Dialect { escape: Some(b'\\'), ..dialect };
        let [plain_faults, escaped_faults] = [dialect, escaped].map(|dialect| {
            let index = self.index(dialect, end);
            let widths: Vec<usize> = self.rows(&index, dialect).map(<[u32]>::len).collect();
            // A quote that never closes takes the rest of the sample with it.
            let is_cut_short = index.end() < self.start + (end - self.start) / 2;
            (is_cut_short, index.misquoted.len() + widths.windows(2).filter(|pair| pair[0] != pair[1]).count())
        });
        if escaped_faults < plain_faults { escaped } else { dialect }
    }

    /// The layout but for its size. An error comes with its position.
    fn layout(&self, index: &Index, dialect: Dialect, declared: &[Field]) -> Result<Option<Layout>, (usize, Error)> {
        let bytes = &self.block.bytes[..];
        let (rows, cells, titles) = self.head(index, dialect);
        let Some(&first) = rows.first() else { return Ok(None) };
        let (start, text) = (first[0] as usize + 1, row_text(bytes, first));
        check_column_count(first.len() - 1).map_err(|error| (start, error))?;
        if self.seeks_titles() && could_be_title(&cells) {
            let error = Error::new(format!("this row could be a title, with the header below it: {}", excerpt(text)));
            let (title, header) = (self.line(start), self.line(rows[1][0] as usize + 1));
            return Err((
                start,
                error.hint(format!("skipRows => {} skips it, and skipRows => {} keeps it", header - 1, title - 1)),
            ));
        }
        let has_header = match self.options.header.or(self.options.verbatim.then_some(false)) {
            Some(stated) => stated,
            None => match first_row(&cells, declared) {
                FirstRow::Either => {
                    let error = Error::new(format!("the first row could be a header or data: {}", excerpt(text)));
                    return Err((start, error.hint("say which with header => true or header => false")));
                }
                role => role == FirstRow::Header || titles > 0,
            },
        };
        if has_header && let Some(at) = index.misquoted_in(first) {
            let error = Error::new(format!("a quote in the header does not close its field: {}", excerpt(text)));
            return Err((at, error.hint("if the file does not quote its fields, use quote => ''")));
        }

        let data = self.rows(index, dialect).skip(titles + usize::from(has_header));
        let data = data.filter(|row| !has_header || row_text(bytes, row) != text);
        let width = if has_header || declared.is_empty() { first.len() - 1 } else { declared.len() };
        let is_last_unnamed = cells[0].len() == width && width > 1 && Cell::reach(&cells[0]) < width;
        let may_drop_last = is_last_unnamed && declared.len() != width;
        // One value is enough to keep a last column that has no name, so for that every row is looked at.
        let data = data.take(if may_drop_last { usize::MAX } else { HEAD_ROWS });
        let (columns, trailing_separator) = match self.options.verbatim {
            true => (width, false),
            false => columns(data.map(|row| (row.len() - 1, ends_empty(bytes, row, &dialect))), width, may_drop_last),
        };
        let name = |cell: &Cell<'_>| cell.text.trim_ascii().to_vec();
        let header = has_header.then(|| Header {
            line: self.line(start),
            has_wide_titles: self
                .rows(index, dialect)
                .take(titles)
                .any(|title| row_fields(bytes, title).filter(|field| !dialect.value(field).is_empty()).count() > 1),
            text: text.to_vec(),
            names: cells[0][..columns].iter().map(name).collect(),
        });
        let data_offset = self.block.offset_of(if has_header { first[first.len() - 1] as usize + 1 } else { start });
        Ok(Some(Layout { dialect, header, data_offset, columns, trailing_separator, rows: 0, is_mapped: false }))
    }
}

/// How many columns there are, and whether a separator ends each data row. `data` gives each row's field count
/// and whether its last field is empty; `width` is the header's.
fn columns(data: impl Iterator<Item = (usize, bool)>, width: usize, may_drop_last: bool) -> (usize, bool) {
    let (mut narrower, mut filled, mut open, mut wider) = (0, 0, 0, 0);
    for (fields, ends_empty) in data {
        narrower += usize::from(fields + 1 == width);
        filled += usize::from(fields == width && !ends_empty);
        open += usize::from(fields == width && ends_empty);
        wider += usize::from(fields == width + 1 && ends_empty);
    }
    if wider > filled + open {
        (width, true)
    } else if may_drop_last && filled == 0 {
        (width - 1, open >= narrower)
    } else {
        (width, false)
    }
}
