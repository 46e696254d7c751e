//! Goes through every line and value for what Spark's CSV reader treats otherwise, and outlines or refuses the files.

use encoding_rs::{Encoding, GB18030, GBK, UTF_8};

use super::dataset::Dataset;
use super::dialect::next_line;
use super::layout::{BYTE_ORDER_MARK, CsvFile, unreadable};
use super::options::{CsvOptions, Mode};
use super::pass::{Pass, Rows};
use super::reading::Reading;
use super::spelling::Speller;
use crate::error::{Error, Place, Result};
use crate::format::outline::{Delimited, Outline, Shape, Spelling, misread};
use crate::runtime::Runtime;
use crate::storage::output::Packing;

/// `readings` are final, and there is one for each column.
pub fn outline(data: &Dataset, readings: &[Reading], runtime: &Runtime) -> Result<Outline> {
    let lines = runtime.map(Vec::from_iter(&data.files), |file| lines(file, &data.options))?;
    let (spellings, breaks) = values(data, readings, &lines, runtime)?;
    let mut files = Vec::new();
    for (number, (file, lines)) in data.files.iter().zip(lines).enumerate() {
        if breaks[number].in_values && breaks[number].are_mixed {
            return Err(
                misread("values hold line breaks, and rows end in more ways than one").in_file(file.source.path())
            );
        }
        let fields = data.columns.iter().map(|column| column.fields[number]).collect();
        let row_end = breaks[number].in_values.then_some(lines.first_end);
        let shape = Delimited { fields, row_end, ..delimited(file, &data.options, &lines)? };
        files.push((data.listed[number].clone(), Shape::Delimited(shape)));
    }
    Ok(Outline { files, spellings, zone: data.formats.zone.clone() })
}

fn delimited(file: &CsvFile, options: &CsvOptions, lines: &Lines) -> Result<Delimited> {
    let (layout, dialect) = (&file.layout, file.layout.dialect);
    let cells = layout
        .header
        .as_ref()
        .map(|header| Vec::from_iter(header.names.iter().map(|name| String::from_utf8_lossy(name).into_owned())));
    let is_as_written = |names: &Vec<String>| {
        let text = layout.header.iter().flat_map(|header| &header.text).filter(|&&byte| Some(byte) != dialect.quote);
        names.len() == layout.width()
            && text.copied().eq(names.join(&char::from(dialect.separator).to_string()).bytes())
    };
    Ok(Delimited {
        separator: dialect.separator.into(),
        quote: dialect.quote.map(char::from),
        escape: dialect.escape.map(char::from),
        comment: dialect.comment.map(char::from),
        trims: dialect.trims,
        encoding: java_encoding(file).map_err(|error| error.in_file(file.source.path()))?,
        null_value: options.null_value.clone(),
        empty_is_text: !dialect.trims && options.null_value.as_ref().is_some_and(|null| !null.is_empty()),
        skips_line: cells.is_some() || options.skip_rows == Some(1),
        names: cells.clone().filter(|names| !options.verbatim && is_as_written(names)),
        repeated_header: cells.filter(|_| lines.repeats_header),
        has_blank_rows: lines.has_blank_rows,
        width: layout.width(),
        ..Delimited::default()
    })
}

/// Spark knows compression by a file's name, and an encoding only if it is stated.
fn java_encoding(file: &CsvFile) -> Result<Option<&'static str>> {
    let (path, packing) = (file.source.path(), file.source.packing()?);
    for (is_packed, extension) in [(packing == Packing::Gzip, "gz"), (packing == Packing::Zstd, "zst")] {
        if is_packed != path.extension().is_some_and(|found| found == extension) {
            return Err(misread(&format!("it takes a file for compressed exactly if its name ends in `.{extension}`")));
        }
    }
    match Encoding::for_bom(&file.source.head()?).map(|(marked, _)| marked).or(file.encoding).unwrap_or(UTF_8) {
        encoding if encoding == UTF_8 => Ok(None),
        encoding if encoding == GBK || encoding == GB18030 => Ok(Some("GB18030")),
        encoding if encoding.is_single_byte() => Ok(Some(encoding.name())),
        encoding => Err(misread(&format!("the file is in {}", encoding.name()))),
    }
}

/// What a file's physical lines show. One inside quotes may be taken for a row, which only errs on the safe side.
#[derive(Default)]
struct Lines {
    first_end: &'static str,
    has_blank_rows: bool,
    repeats_header: bool,
}

/// The line end that `text` ends in.
fn line_end(text: &[u8]) -> &'static str {
    ["\r\n", "\r"].into_iter().find(|end| text.ends_with(end.as_bytes())).unwrap_or("\n")
}

fn lines(file: &CsvFile, options: &CsvOptions) -> Result<Lines> {
    let (layout, path) = (&file.layout, file.source.path());
    if options.is_sheet {
        return Err(misread("it cannot read a workbook").in_file(path));
    } else if file.source.size().is_none() {
        return Err(misread("it cannot read a pipe").in_file(path));
    } else if options.skip_footer.is_some_and(|rows| rows > 0) {
        return Err(misread("it cannot skip the rows at the end of a file").in_file(path));
    }
    let (dialect, header) = (&layout.dialect, layout.header.as_ref());
    let (mut found, mut number, mut first_empty) = (Lines::default(), 0, None);
    for block in file.blocks(0, 1 << 20, 0).map_err(|cause| unreadable(path, &cause))? {
        let block = block.map_err(|cause| unreadable(path, &cause))?;
        let mut start = 0;
        while let Some(end) = next_line(block.text(), start) {
            let (whole, offset) = (&block.text()[start..end], block.offset + start as u64);
            let text = &whole[..whole.len() - line_end(whole).len()];
            (start, number) = (end, number + 1);
            let refuse = |cause, line| Err(misread(cause).on_line(path, line));
            if number == 1 {
                found.first_end = line_end(whole);
            }
            // Spark passes over a line of nothing but white space and control characters.
            let is_empty = text.iter().all(|&byte| byte <= b' ');
            if dialect.comment.is_some() && text.first() == dialect.comment.as_ref() {
                continue;
            } else if offset < layout.data_offset {
                let stands_for_header = header.is_none() && options.skip_rows == Some(1);
                let is_title = header.is_none_or(|header| number < header.line) && !is_empty;
                if is_title != stands_for_header {
                    return refuse("it cannot skip title rows, or other lines above the header", number);
                }
            } else if is_empty && (options.verbatim || layout.width() == 1) {
                first_empty = first_empty.or(Some(number));
            }
            if let Some(line) = first_empty.filter(|_| options.verbatim || !is_empty) {
                return refuse("it would skip this empty line, which is a row", line);
            } else if offset < layout.data_offset || options.verbatim {
                continue;
            }
            found.has_blank_rows |= !text.is_empty() && text.iter().all(|&byte| dialect.is_filler(byte));
            found.repeats_header |= header.is_some_and(|header| header.text == text);
            if text.starts_with(BYTE_ORDER_MARK) {
                return refuse("a byte order mark stands in the middle of the file", number);
            }
        }
    }
    Ok(found)
}

/// What a file's rows show of line breaks.
#[derive(Clone, Copy, Default)]
struct Breaks {
    in_values: bool,
    are_mixed: bool,
}

impl Breaks {
    fn add(&mut self, rows: &Rows<'_>, first_end: &str) {
        let (cells, block) = (&rows.cells, rows.cells.block);
        for row in 0..cells.rows {
            let (before, last) = (cells.row_bound(row) as usize, cells.bounds[row * cells.stride + cells.width]);
            let text = &block.bytes[before + 1..last as usize];
            self.in_values |= next_line(text.strip_suffix(b"\r").unwrap_or(text), 0).is_some();
            self.are_mixed |= before >= block.range().start && line_end(&block.bytes[..=before]) != first_end;
        }
    }
}

/// The spelling of each column, and the line breaks of each file.
fn values(
    data: &Dataset,
    readings: &[Reading],
    lines: &[Lines],
    runtime: &Runtime,
) -> Result<(Vec<Result<Spelling>>, Vec<Breaks>)> {
    // Spark has modes of the same names, but they drop and keep other rows.
    let strict = CsvOptions { mode: Mode::Fail, ..data.options.clone() };
    let pass = Pass::new(&data.files, (0..data.files.len()).collect(), &strict, data.tuning, runtime);
    let fresh = || {
        let spellers = Vec::from_iter(readings.iter().enumerate().map(|(column, it)| Speller::new(data, column, it)));
        (spellers, vec![Breaks::default(); data.files.len()])
    };
    let shares = pass.run(fresh, |(spellers, breaks), rows| {
        breaks[rows.file].add(rows, lines[rows.file].first_end);
        spellers.iter_mut().for_each(|speller| speller.add(rows));
    });
    let (mut spellers, mut breaks) = fresh();
    for (more_spellers, more_breaks) in shares.map_err(|error| malformed(error, data.options.mode))? {
        spellers.iter_mut().zip(more_spellers).for_each(|(all, share)| all.merge(share));
        for (all, share) in breaks.iter_mut().zip(more_breaks) {
            *all = Breaks { in_values: all.in_values | share.in_values, are_mixed: all.are_mixed | share.are_mixed };
        }
    }
    Ok((spellers.into_iter().map(Speller::finish).collect(), breaks))
}

fn malformed(error: Error, mode: Mode) -> Error {
    match (mode, error.place()) {
        (Mode::Drop | Mode::Keep, Some(Place::File { path, line: Some(line) })) => {
            misread(&format!("it has its own rules for malformed rows, and {}", error.message())).on_line(path, *line)
        }
        _ => error,
    }
}
