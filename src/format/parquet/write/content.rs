//! What goes into one page, in a form that any worker can encode on its own.

use std::io;

use parquet::basic::{Encoding, PageType};
use parquet::schema::types::ColumnDescriptor;

use super::page::{Codec, Page};
use super::stage::{Segment, SharedDictionary};
use super::values::{Extremes, put_plain, put_values};
use crate::column::Flat;
use crate::format::parquet::bits::{put_hybrid, put_repeat, width_of};
use crate::runtime::{BATCH_ROWS, read};

pub enum Content {
    /// Some entries of the dictionary that values were staged with.
    Dictionary(SharedDictionary, Vec<u32>),
    /// Segments, and their values' codes in a chunk's dictionary that has so many entries.
    Codes {
        segments: Vec<Segment>,
        codes: Vec<u32>,
        entries: usize,
    },
    Values(Vec<Segment>),
}

impl Content {
    /// The page, and the extremes of the values that it spells out.
    pub fn encode(&self, column: &ColumnDescriptor, codec: Codec) -> io::Result<(Page, Extremes)> {
        let (physical, mut extremes, mut body) = (column.physical_type(), Extremes::default(), Vec::new());
        let (kind, count, encoding) = match self {
            Self::Dictionary(source, used) => {
                body.reserve_exact(read(source).plain_bytes(used));
                for entries in used.chunks(BATCH_ROWS).map(|codes| read(source).take(codes)) {
                    put_plain(&entries, physical, &mut body);
                    extremes.add(&entries);
                }
                (PageType::DICTIONARY_PAGE, used.len(), Encoding::PLAIN)
            }
            Self::Codes { segments, codes, entries } => {
                let (count, width) = (put_levels(segments, column, &mut body), width_of(*entries.max(&2) as u64 - 1));
                body.push(width as u8);
                put_hybrid(codes, width, &mut body);
                (PageType::DATA_PAGE, count, Encoding::RLE_DICTIONARY)
            }
            Self::Values(segments) => {
                let count = put_levels(segments, column, &mut body);
                let parts: Vec<Flat> = segments.iter().map(|segment| segment.values.uncoded()).collect();
                parts.iter().for_each(|part| extremes.add(part));
                (PageType::DATA_PAGE, count, put_values(&parts, physical, &mut body))
            }
        };
        Ok((Page::new(kind, encoding, count, body, codec)?, extremes))
    }
}

/// Appends each kind of level that the column has, after its length. Gives the number of entries.
fn put_levels(page: &[Segment], column: &ColumnDescriptor, out: &mut Vec<u8>) -> usize {
    let entries = page.iter().map(|segment| segment.entries).sum();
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
    entries
}
