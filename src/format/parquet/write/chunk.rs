//! Encodes one column of one row group, with a dictionary if its values repeat enough.

use std::io;
use std::sync::Arc;

use parquet::basic::{Encoding, PageType};
use parquet::file::metadata::{ColumnChunkMetaData, ColumnChunkMetaDataBuilder};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::dictionary::Dictionary;
use super::page::{Codec, Pages};
use super::stage::{Segment, SharedDictionary, Staged};
use super::values::{Extremes, put_plain, put_values};
use crate::column::{Flat, selection};
use crate::format::parquet::bits::{put_hybrid, put_repeat, width_of};
use crate::runtime::lock;

/// A page ends with the batch that brings it to either size. Readers then work on it within their cache.
const PAGE_ENTRIES: usize = 16 << 10;
const PAGE_BYTES: usize = 1 << 20;

pub struct EncodedChunk {
    pub bytes: Vec<u8>,
    /// The length of the dictionary page, which comes first; zero if there is none.
    dictionary_bytes: usize,
    metadata: ColumnChunkMetaDataBuilder,
}

impl EncodedChunk {
    /// The footer's entry for the chunk, once it lies at `offset` in the file.
    pub fn placed_at(self, offset: usize) -> io::Result<ColumnChunkMetaData> {
        let metadata = self.metadata.set_dictionary_page_offset((self.dictionary_bytes > 0).then_some(offset as i64));
        Ok(metadata.set_data_page_offset((offset + self.dictionary_bytes) as i64).build()?)
    }
}

pub fn encode_chunk(segments: &[Segment], column: &ColumnDescPtr, codec: Codec) -> io::Result<EncodedChunk> {
    let (physical, recoder) = (column.physical_type(), Recoder::new(segments));
    let (mut pages, mut extremes, mut body) = (Pages::new(codec), Extremes::default(), Vec::new());
    if let Some(Recoder { entries, .. }) = &recoder {
        put_plain(entries, physical, &mut body);
        pages.add(PageType::DICTIONARY_PAGE, Encoding::PLAIN, entries.len(), &body)?;
        extremes.add(entries);
    }
    let dictionary_bytes = pages.bytes.len();

    let mut rest = segments;
    while !rest.is_empty() {
        let (mut entries, mut bytes) = (0, 0);
        let fills_page = |segment: &Segment| {
            (entries, bytes) = (entries + segment.entries, bytes + segment.value_bytes);
            entries >= PAGE_ENTRIES || bytes >= PAGE_BYTES
        };
        let page;
        (page, rest) = rest.split_at(rest.iter().position(fills_page).map_or(rest.len(), |last| last + 1));
        body.clear();
        put_levels(page, column, entries, &mut body);
        let encoding = if let Some(recoder) = &recoder {
            recoder.put_codes(page, &mut body);
            Encoding::RLE_DICTIONARY
        } else {
            let parts: Vec<Flat> = page.iter().map(|segment| segment.values.uncoded()).collect();
            parts.iter().for_each(|part| extremes.add(part));
            put_values(&parts, physical, &mut body)
        };
        pages.add(PageType::DATA_PAGE, encoding, entries, &body)?;
    }

    let nulls = segments.iter().map(|segment| segment.entries - segment.values.len()).sum();
    let metadata = ColumnChunkMetaData::builder(column.clone())
        .set_compression_codec(codec.into())
        .set_encodings(pages.encodings)
        .set_num_values(segments.iter().map(|segment| segment.entries as i64).sum())
        .set_total_compressed_size(pages.bytes.len() as i64)
        .set_total_uncompressed_size(pages.uncompressed as i64)
        .set_statistics(extremes.statistics(physical, nulls));
    Ok(EncodedChunk { bytes: pages.bytes, dictionary_bytes, metadata })
}

/// Appends each kind of level that the column has, after its length.
fn put_levels(page: &[Segment], column: &ColumnDescriptor, entries: usize, out: &mut Vec<u8>) {
    let mut put = |greatest: i16, levels_of: fn(&Segment) -> &[u8]| {
        let (start, width) = (out.len(), width_of(greatest as u64));
        out.extend([0; 4]);
        if page.iter().all(|segment| levels_of(segment).is_empty()) {
            put_repeat(greatest as u64, entries, width, out);
        } else {
            let mut levels = Vec::with_capacity(entries);
            for segment in page {
                let end = levels.len() + segment.entries;
                levels.extend_from_slice(levels_of(segment));
                levels.resize(end, greatest as u8);
            }
            put_hybrid(&levels, width, out);
        }
        let length = (out.len() - start - 4) as u32;
        out[start..start + 4].copy_from_slice(&length.to_le_bytes());
    };
    if column.max_rep_level() > 0 {
        put(column.max_rep_level(), |segment| &segment.repetitions);
    }
    put(column.max_def_level(), |segment| &segment.definitions);
}

/// The chunk's own dictionary, and the way to it from each of those that its segments were staged with.
struct Recoder<'a> {
    entries: Flat,
    translations: Vec<(&'a SharedDictionary, Vec<u32>)>,
}

impl<'a> Recoder<'a> {
    /// `None` unless all values are coded, and each occurs twice on average.
    fn new(segments: &'a [Segment]) -> Option<Self> {
        let coded = |segment: &'a Segment| match &segment.values {
            Staged::Coded(source, codes) => Some((source, codes)),
            Staged::Plain(_) => None,
        };
        let coded: Vec<_> = segments.iter().map(coded).collect::<Option<_>>()?;
        let limit = coded.iter().map(|(_, codes)| codes.len()).sum::<usize>() / 2;
        let (mut merged, mut translations) = (Dictionary::default(), Vec::<(&SharedDictionary, _)>::new());
        for &(source, _) in &coded {
            if translations.iter().any(|(known, _)| Arc::ptr_eq(known, source)) {
                continue;
            }
            let mut is_used = vec![false; lock(source).len()];
            for (_, codes) in coded.iter().filter(|(other, _)| Arc::ptr_eq(other, source)) {
                codes.iter().for_each(|&code| is_used[code as usize] = true);
                if !is_used.contains(&false) {
                    break;
                }
            }
            let used = Some(selection::flagged(&is_used)).filter(|used| used.len() <= limit)?;
            let values = lock(source).take(&used);
            let mut translation = vec![0; is_used.len()];
            used.iter().zip(merged.codes(&values)?).for_each(|(&old, new)| translation[old as usize] = new);
            translations.push((source, translation));
        }
        let pays = (1..=limit).contains(&merged.len());
        pays.then(|| Self { entries: merged.take(&Vec::from_iter(0..merged.len() as u32)), translations })
    }

    fn put_codes(&self, page: &[Segment], out: &mut Vec<u8>) {
        let mut recoded = Vec::with_capacity(page.iter().map(|segment| segment.values.len()).sum());
        for segment in page {
            if let Staged::Coded(source, codes) = &segment.values
                && let Some((_, translation)) = self.translations.iter().find(|(known, _)| Arc::ptr_eq(known, source))
            {
                recoded.extend(codes.iter().map(|&code| translation[code as usize]));
            }
        }
        let width = width_of(self.entries.len() as u64 - 1).max(1);
        out.push(width as u8);
        put_hybrid(&recoded, width, out);
    }
}
