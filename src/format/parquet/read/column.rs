//! One column of one row group, read forwards a batch at a time. Pages that no batch needs stay compressed.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::content::dictionary_offset;
use super::convert::Converter;
use super::levels::{Levels, split_levels};
use super::pages::BoundedPages;
use super::schema::Leaf;
use super::values::{Decoder, Raw};
use crate::column::{DataType, Flat, NO_ROW, Value, Vector, greatest};
use crate::error::{Error, Result};
use crate::format::parquet::bits::{Hybrid, width_of};
use crate::format::parquet::fault::{damaged, split_off, unreadable};
use crate::runtime::BATCH_ROWS;

/// The values of a dictionary page, decoded once for all who read its column.
pub struct Dictionary {
    entries: Vector,
    /// The entries and then a NULL, made when a batch first needs it.
    with_null: OnceLock<Vector>,
}

pub type SharedDictionary = Arc<OnceLock<Result<Dictionary>>>;

pub struct ColumnReader {
    converter: Arc<Converter>,
    pages: SerializedPageReader<BoundedPages>,
    /// Yields the same pages still compressed, to tell what comes next. The crate's `peek_next_page` would do,
    /// but it panics on a damaged header.
    scout: SerializedPageReader<BoundedPages>,
    /// The entries in the pages to come.
    unseen: usize,
    dictionary: SharedDictionary,
    page: Option<DataPage>,
    next_row: usize,
    /// The rows just before `next_row`, in case they are asked for again.
    last: Option<Vector>,
}

struct DataPage {
    /// The entries not yet read.
    left: usize,
    repetitions: Hybrid,
    /// Repetition levels that were read to find where a row ends.
    ahead: VecDeque<u8>,
    definitions: Hybrid,
    encoding: Encoding,
    bytes: Bytes,
    /// Made for the first value, since a page of NULLs may have no bytes at all.
    values: Option<Decoder>,
}

impl ColumnReader {
    pub fn new(
        bytes: BoundedPages,
        chunk: &ColumnChunkMetaData,
        converter: Arc<Converter>,
        dictionary: SharedDictionary,
    ) -> Result<Self> {
        let open = |codec| {
            let pages = ColumnChunkMetaData::builder(chunk.column_descr_ptr())
                .set_dictionary_page_offset(dictionary_offset(chunk))
                .set_data_page_offset(chunk.data_page_offset())
                .set_total_compressed_size(chunk.compressed_size());
            SerializedPageReader::new(Arc::new(bytes.clone()), &pages.set_compression(codec).build()?, 0, None)
        };
        let pages = open(chunk.compression()).map_err(unreadable)?;
        let scout = open(Compression::UNCOMPRESSED).map_err(unreadable)?;
        Ok(Self {
            converter,
            pages,
            scout,
            unseen: chunk.num_values() as usize,
            dictionary,
            page: None,
            next_row: 0,
            last: None,
        })
    }

    /// These rows of the row group, which are those that were read last or lie after them.
    pub fn read(&mut self, rows: Range<usize>) -> Result<Vector> {
        let vector = match self.last.take() {
            Some(last) if rows.end == self.next_row => last,
            _ => self.skip_to(rows.start).and_then(|()| self.decode(rows.len()))?,
        };
        Ok(self.last.insert(vector).clone())
    }

    fn decode(&mut self, rows: usize) -> Result<Vector> {
        let (levels, parts) = self.next_rows(rows)?;
        let Converter { leaf, data_type, scalar, .. } = &*self.converter;
        let (mut codes, mut values) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Raw::Codes(more) if codes.is_empty() => codes = more,
                Raw::Codes(more) => codes.extend(more),
                raw => {
                    values.extend(self.look_up(&std::mem::take(&mut codes))?);
                    values.push(self.converter.convert(raw)?);
                }
            }
        }
        if leaf.lists.is_empty() && values.is_empty() && !codes.is_empty() {
            return Ok(self.dictionary_for(&codes)?.vector(codes, &levels, leaf));
        }
        values.extend(self.look_up(&codes)?);
        let values = values.into_iter().reduce(|mut all, more| {
            all.append(&more);
            all
        });
        let mut scalars = values.unwrap_or_else(|| Flat::empty(scalar));
        if scalars.len() < levels.definitions.len() {
            scalars = scalars.take_or_null(&levels.places(leaf, NO_ROW));
        }
        Ok(Vector::new(data_type.clone(), levels.nest(leaf, scalars)?))
    }

    fn dictionary_for(&self, codes: &[u32]) -> Result<&Dictionary> {
        match self.dictionary.get() {
            Some(Ok(dictionary)) if greatest(codes).is_none_or(|code| (code as usize) < dictionary.entries.len()) => {
                Ok(dictionary)
            }
            _ => Err(damaged("a code is not in the dictionary")),
        }
    }

    fn look_up(&self, codes: &[u32]) -> Result<Option<Flat>> {
        if codes.is_empty() { Ok(None) } else { Ok(Some(self.dictionary_for(codes)?.entries.stored().take(codes))) }
    }

    fn skip_to(&mut self, row: usize) -> Result<()> {
        // Without arrays an entry is a row, so whole pages can be passed by.
        if self.converter.leaf.lists.is_empty() {
            let left = self.page.as_ref().map_or(0, |page| page.left);
            if self.next_row + left <= row {
                self.next_row += left;
                self.next_page(row)?;
            }
        }
        while self.next_row < row {
            self.next_rows(BATCH_ROWS.min(row - self.next_row))?;
        }
        Ok(())
    }

    /// The levels of the next rows, and their values from each page.
    fn next_rows(&mut self, mut rows: usize) -> Result<(Levels, Vec<Raw>)> {
        let (mut levels, mut parts) = (Levels::default(), Vec::new());
        let is_flat = self.converter.leaf.lists.is_empty();
        self.next_row += rows;
        // An array may go on in the next page, so only the start of another row, or the last page, ends it.
        while rows > 0 || !is_flat {
            match self.page.as_mut().filter(|page| page.left > 0) {
                Some(page) => {
                    let entries = if is_flat { rows.min(page.left) } else { page.entries_of(&mut rows, &mut levels)? };
                    if entries == 0 {
                        break;
                    }
                    rows -= if is_flat { entries } else { 0 };
                    parts.extend(page.read(entries, &mut levels, &self.converter.leaf)?);
                }
                None if self.unseen > 0 => self.next_page(0)?,
                None if rows == 0 => break,
                None => return Err(too_few_rows()),
            }
        }
        Ok((levels, parts))
    }

    /// Opens the next data page that does not end before `row`.
    fn next_page(&mut self, row: usize) -> Result<()> {
        self.page = None;
        loop {
            let next = self.scout.get_next_page().map_err(unreadable)?.ok_or_else(too_few_rows)?;
            let entries = next.num_values() as usize;
            let mut open = || match self.pages.get_next_page().map_err(unreadable)? {
                Some(page) if page.num_values() == next.num_values() => Ok(page),
                _ => Err(damaged("a page is out of place")),
            };
            let mut is_opened = false;
            if next.is_dictionary_page() {
                let decode = || {
                    is_opened = true;
                    Dictionary::new(&open()?, &self.converter)
                };
                self.dictionary.get_or_init(decode).as_ref().map_err(Error::clone)?;
            } else {
                self.unseen =
                    self.unseen.checked_sub(entries).ok_or_else(|| damaged("a column has too many values"))?;
                if self.next_row + entries > row {
                    self.page = Some(DataPage::new(open()?, &self.converter.leaf)?);
                    return Ok(());
                }
                self.next_row += entries;
            }
            if !is_opened {
                self.pages.skip_next_page().map_err(unreadable)?;
            }
        }
    }
}

fn too_few_rows() -> Error {
    damaged("a column has too few rows")
}

impl Dictionary {
    fn new(page: &Page, converter: &Converter) -> Result<Self> {
        let entries = match (page.num_values(), page.encoding()) {
            (0, _) => Flat::empty(&converter.scalar),
            (count, Encoding::PLAIN | Encoding::PLAIN_DICTIONARY) if count as usize <= page.buffer().len() * 8 => {
                let mut values = Decoder::new(Encoding::PLAIN, page.buffer().clone(), &converter.leaf)?;
                converter.convert(values.read(count as usize)?)?
            }
            _ => return Err(damaged("a dictionary has an impossible size or encoding")),
        };
        Ok(Self { entries: Vector::new(converter.scalar.clone(), entries), with_null: OnceLock::new() })
    }

    fn vector(&self, mut codes: Vec<u32>, levels: &Levels, leaf: &Leaf) -> Vector {
        if codes.len() >= levels.definitions.len() {
            // Batches of text gain from sharing one dictionary.
            let shared = self.with_null.get().filter(|entries| *entries.data_type() == DataType::String);
            return shared.unwrap_or(&self.entries).refer(&codes.into());
        }
        let with_null = self.with_null.get_or_init(|| {
            let mut entries = Flat::clone(self.entries.stored());
            entries.append(&Flat::from_values(self.entries.data_type(), &[Value::Null]));
            Vector::new(self.entries.data_type().clone(), entries)
        });
        let mut places = levels.places(leaf, codes.len() as u32);
        codes.push(self.entries.len() as u32);
        places.iter_mut().for_each(|place| *place = codes[*place as usize]);
        with_null.refer(&places.into())
    }
}

impl DataPage {
    fn new(page: Page, leaf: &Leaf) -> Result<Self> {
        let (left, encoding, mut bytes) = (page.num_values() as usize, page.encoding(), page.buffer().clone());
        let depth = leaf.lists.len() as u8;
        let (repetitions, definitions) = match page {
            Page::DataPage { rep_level_encoding, def_level_encoding, .. } => (
                split_levels(&mut bytes, rep_level_encoding, left, depth)?,
                split_levels(&mut bytes, def_level_encoding, left, leaf.defined)?,
            ),
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => (
                Hybrid::new(split_off(&mut bytes, rep_levels_byte_len as usize)?, width_of(depth.into()))?,
                Hybrid::new(split_off(&mut bytes, def_levels_byte_len as usize)?, width_of(leaf.defined.into()))?,
            ),
            Page::DictionaryPage { .. } => return Err(damaged("a dictionary is out of place")),
        };
        Ok(Self { left, repetitions, ahead: VecDeque::new(), definitions, encoding, bytes, values: None })
    }

    /// Reads repetition levels until `rows` rows have started and the last has ended, or until a pause suits.
    fn entries_of(&mut self, rows: &mut usize, levels: &mut Levels) -> Result<usize> {
        if self.ahead.is_empty() {
            let mut more = Vec::new();
            self.repetitions.read(self.left.min(BATCH_ROWS), &mut more, |level| level as u8)?;
            self.ahead = more.into();
        }
        let is_wanted = |level: &&u8| **level > 0 || rows.checked_sub(1).map(|fewer| *rows = fewer).is_some();
        let entries = self.ahead.iter().take_while(is_wanted).count();
        levels.repetitions.extend(self.ahead.drain(..entries));
        if levels.repetitions.len() > i32::MAX as usize {
            return Err(Error::new("the arrays in one batch of rows have too many elements"));
        }
        Ok(entries)
    }

    /// Adds the definition levels of the next entries to `levels`, and returns their values if there are any.
    fn read(&mut self, entries: usize, levels: &mut Levels, leaf: &Leaf) -> Result<Option<Raw>> {
        self.left -= entries;
        let (start, defined, mut count) = (levels.definitions.len(), leaf.defined, entries);
        if defined > 0 {
            self.definitions.read(entries, &mut levels.definitions, |level| level as u8)?;
            let added = &levels.definitions[start..];
            if added.iter().copied().fold(0, u8::max) > defined {
                return Err(damaged("a definition level is too high"));
            }
            count = memchr::memchr_iter(defined, added).count();
        }
        let values = match &mut self.values {
            _ if count == 0 => return Ok(None),
            Some(values) => values,
            none => none.insert(Decoder::new(self.encoding, self.bytes.clone(), leaf)?),
        };
        values.read(count).map(Some)
    }
}
