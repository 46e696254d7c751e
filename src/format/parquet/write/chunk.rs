//! One column of one row group: cuts its segments into pages, and writes those once they are encoded.
//!
//! Pages hold dictionary codes until the first that cannot, or that would gain nothing by them, and values from then on.

use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use parquet::basic::Encoding;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::content::Content;
use super::page::{Codec, Page};
use super::stage::{Segment, SharedDictionary, Staged, hardly_repeat};
use super::values::Extremes;
use crate::column::{NO_ROW, gather, selection};
use crate::runtime::read;

/// A page ends with the batch that brings it to either size. Readers then work on it within their cache.
const PAGE_ENTRIES: usize = 16 << 10;
const PAGE_BYTES: usize = 1 << 20;

/// Where a worker puts a page. It lets go of the slot once it has filled it.
pub type Slot = Arc<OnceLock<io::Result<(Page, Extremes)>>>;

/// Takes a page to be encoded, and the memory that was staged for it.
pub type Submit<'a> = &'a mut dyn FnMut(Content, usize) -> Slot;

#[derive(Default)]
pub struct Chunk {
    filling: Filling,
    recoder: Option<Recoder>,
    dictionary: Option<Slot>,
    pages: Vec<Slot>,
    entries: usize,
    nulls: usize,
}

/// The next page, and the sums over its segments.
#[derive(Default)]
struct Filling {
    segments: Vec<Segment>,
    entries: usize,
    value_bytes: usize,
    bytes: usize,
}

impl Chunk {
    pub fn add(&mut self, segment: Segment, submit: Submit<'_>) {
        let page = &mut self.filling;
        (self.entries, self.nulls) =
            (self.entries + segment.entries, self.nulls + segment.entries - segment.values.len());
        page.entries += segment.entries;
        page.value_bytes += segment.value_bytes;
        page.bytes += segment.bytes;
        page.segments.push(segment);
        if page.entries >= PAGE_ENTRIES || page.value_bytes >= PAGE_BYTES {
            self.end_page(submit);
        }
    }

    /// The memory of the page that is being filled.
    pub fn staged_bytes(&self) -> usize {
        self.filling.bytes
    }

    pub fn end_page(&mut self, submit: Submit<'_>) {
        let Filling { segments, bytes, .. } = std::mem::take(&mut self.filling);
        let Some(first) = segments.first() else { return };
        if let (Staged::Coded(source, _), []) = (&first.values, &*self.pages) {
            self.recoder = Some(Recoder { source: source.clone(), translation: Vec::new(), used: Vec::new() });
        }
        let content = match self.recoder.as_mut().and_then(|recoder| recoder.recode(&segments)) {
            Some((codes, entries)) => Content::Codes { segments, codes, entries },
            None => {
                self.end_dictionary(submit);
                Content::Values(segments)
            }
        };
        self.pages.push(submit(content, bytes));
    }

    fn end_dictionary(&mut self, submit: Submit<'_>) {
        if let Some(Recoder { source, used, .. }) = self.recoder.take()
            && !self.pages.is_empty()
        {
            self.dictionary = Some(submit(Content::Dictionary(source, used), 0));
        }
    }

    pub fn end(&mut self, submit: Submit<'_>) {
        self.end_page(submit);
        self.end_dictionary(submit);
    }

    pub fn is_encoded(&mut self) -> bool {
        self.dictionary.iter_mut().chain(&mut self.pages).all(|slot| Arc::get_mut(slot).is_some())
    }

    /// Writes an encoded chunk at `offset` in the file, and gives its entry in the footer.
    pub fn write(
        self,
        column: &ColumnDescPtr,
        codec: Codec,
        offset: usize,
        out: &mut dyn Write,
    ) -> io::Result<ColumnChunkMetaData> {
        let (mut extremes, mut encodings, mut sizes, mut uncompressed) =
            (Extremes::default(), vec![Encoding::RLE], Vec::new(), 0);
        let has_dictionary = self.dictionary.is_some();
        for slot in self.dictionary.into_iter().chain(self.pages) {
            let encoded = Arc::into_inner(slot).and_then(OnceLock::into_inner);
            let (page, of_page) = encoded.ok_or_else(|| io::Error::other("a page was not encoded"))??;
            out.write_all(&page.bytes)?;
            extremes.absorb(of_page);
            encodings.extend(Some(page.encoding).filter(|encoding| !encodings.contains(encoding)));
            sizes.push(page.bytes.len());
            uncompressed += page.uncompressed;
        }
        let metadata = ColumnChunkMetaData::builder(column.clone())
            .set_compression_codec(codec.into())
            .set_encodings(encodings)
            .set_num_values(self.entries as i64)
            .set_total_compressed_size(sizes.iter().sum::<usize>() as i64)
            .set_total_uncompressed_size(uncompressed as i64)
            .set_statistics(extremes.statistics(column.physical_type(), self.nulls))
            .set_dictionary_page_offset(has_dictionary.then_some(offset as i64))
            .set_data_page_offset((offset + if has_dictionary { sizes[0] } else { 0 }) as i64);
        Ok(metadata.build()?)
    }
}

/// The chunk's own dictionary: the entries that it uses of the one that its values were staged with.
struct Recoder {
    source: SharedDictionary,
    /// For each code of the source, the chunk's, or [`NO_ROW`].
    translation: Vec<u32>,
    /// The other way round.
    used: Vec<u32>,
}

impl Recoder {
    /// The codes of a page's values, and the entries so far. After a `None`, only `used` is still right.
    fn recode(&mut self, page: &[Segment]) -> Option<(Vec<u32>, usize)> {
        let staged = page.iter().map(|segment| match &segment.values {
            Staged::Coded(source, codes) if Arc::ptr_eq(source, &self.source) => Some(&**codes),
            _ => None,
        });
        let staged = staged.collect::<Option<Vec<_>>>()?.concat();
        self.translation.resize(read(&self.source).len(), NO_ROW);
        let (before, mut codes) = (self.used.len(), gather(&self.translation, &staged, |&code| code));
        for row in selection::missing(&codes) {
            let (code, row) = (staged[row as usize], row as usize);
            if self.translation[code as usize] == NO_ROW {
                self.translation[code as usize] = self.used.len() as u32;
                self.used.push(code);
            }
            codes[row] = self.translation[code as usize];
        }
        if hardly_repeat(self.used.len() - before, codes.len()) {
            self.used.truncate(before);
            return None;
        }
        Some((codes, self.used.len()))
    }
}
