//! The values of a page, freed of their encoding but not yet given a SQL type. NULLs take no place among them.

use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::data_type::{DoubleType, FloatType};

use super::alp;
use super::schema::Leaf;
use crate::error::{Error, Result};
use crate::format::parquet::bits::Hybrid;
use crate::format::parquet::delta::Deltas;
use crate::format::parquet::fault::{cut_short, damaged, split_off};

pub enum Raw {
    Flags(Vec<bool>),
    /// Values of the leaf's width, end to end.
    Fixed(Bytes),
    /// Of an INT32, only the low half counts.
    Integers(Vec<i64>),
    Binary(Binary),
    /// Places in the dictionary, not yet checked.
    Codes(Vec<u32>),
}

/// Values of any length. Each span is a start and an end within `bytes`.
pub struct Binary {
    pub bytes: Bytes,
    pub spans: Vec<(u32, u32)>,
}

pub enum Decoder {
    Flags(Hybrid),
    Codes(Hybrid),
    Fixed {
        bytes: Bytes,
        width: usize,
    },
    /// The first byte of every value, then the second of every value, and so on.
    Split {
        bytes: Bytes,
        width: usize,
        next: usize,
    },
    Alp(alp::Floats),
    Deltas(Deltas),
    /// Each value follows its length.
    Counted(Bytes),
    Joined(Joined),
    /// Each value is a prefix of the one before it, and then a suffix.
    Prefixed {
        prefixes: Deltas,
        suffixes: Joined,
        previous: Vec<u8>,
    },
}

/// All the lengths, and then all the bytes.
pub struct Joined {
    lengths: Deltas,
    bytes: Bytes,
}

/// Takes off the front as many bytes as the first four say.
pub fn split_counted(bytes: &mut Bytes) -> Result<Bytes> {
    let length = u32::from_le_bytes(*bytes.first_chunk().ok_or_else(cut_short)?);
    Ok(split_off(bytes, 4 + length as usize)?.slice(4..))
}

impl Decoder {
    pub fn new(encoding: Encoding, mut bytes: Bytes, leaf: &Leaf) -> Result<Self> {
        let width = leaf.width;
        Ok(match (encoding, leaf.physical) {
            (Encoding::PLAIN, Physical::BOOLEAN) => Self::Flags(Hybrid::packed(bytes, 1)),
            (Encoding::PLAIN, Physical::BYTE_ARRAY) => Self::Counted(bytes),
            (Encoding::PLAIN, _) => Self::Fixed { bytes, width },
            (Encoding::RLE, Physical::BOOLEAN) => Self::Flags(Hybrid::new(split_counted(&mut bytes)?, 1)?),
            (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, _) => {
                let bits = split_off(&mut bytes, 1)?[0];
                Self::Codes(Hybrid::new(bytes, bits.into())?)
            }
            (Encoding::BYTE_STREAM_SPLIT, _) if width > 0 && bytes.len().is_multiple_of(width) => {
                Self::Split { bytes, width, next: 0 }
            }
            (Encoding::ALP, Physical::FLOAT) => Self::Alp(alp::floats::<FloatType>(bytes)?),
            (Encoding::ALP, Physical::DOUBLE) => Self::Alp(alp::floats::<DoubleType>(bytes)?),
            (Encoding::DELTA_BINARY_PACKED, Physical::INT32 | Physical::INT64) => Self::Deltas(Deltas::new(bytes)?),
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, Physical::BYTE_ARRAY) => Self::Joined(Joined::new(bytes)?),
            (Encoding::DELTA_BYTE_ARRAY, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => {
                let prefixes = Deltas::new(bytes)?;
                Self::Prefixed { suffixes: Joined::new(prefixes.remainder()?)?, prefixes, previous: Vec::new() }
            }
            (_, physical) => {
                return Err(Error::new(format!("Stoa cannot read {physical} values encoded as {encoding}")));
            }
        })
    }

    pub fn read(&mut self, count: usize) -> Result<Raw> {
        Ok(match self {
            Self::Flags(runs) => {
                let mut flags = Vec::new();
                runs.read(count, &mut flags, |bit| bit == 1)?;
                Raw::Flags(flags)
            }
            Self::Codes(runs) => {
                let mut codes = Vec::new();
                runs.read(count, &mut codes, |code| code as u32)?;
                Raw::Codes(codes)
            }
            Self::Fixed { bytes, width } => Raw::Fixed(split_off(bytes, count * *width)?),
            Self::Split { bytes, width, next } => {
                let (wanted, stream_length) = (*next..*next + count, bytes.len() / *width);
                if wanted.end > stream_length {
                    return Err(cut_short());
                }
                let mut joined = vec![0; count * *width];
                for (place, stream) in bytes.chunks(stream_length.max(1)).enumerate() {
                    joined
                        .chunks_exact_mut(*width)
                        .zip(&stream[wanted.clone()])
                        .for_each(|(value, &byte)| value[place] = byte);
                }
                *next = wanted.end;
                Raw::Fixed(joined.into())
            }
            Self::Alp(floats) => Raw::Fixed(floats(count)?),
            Self::Deltas(deltas) => Raw::Integers(deltas.read(count)?),
            Self::Counted(bytes) => Raw::Binary(counted(bytes, count)?),
            Self::Joined(joined) => Raw::Binary(joined.read(count)?),
            Self::Prefixed { prefixes, suffixes, previous } => {
                Raw::Binary(prefixed(&prefixes.read(count)?, &suffixes.read(count)?, previous)?)
            }
        })
    }
}

fn counted(bytes: &mut Bytes, count: usize) -> Result<Binary> {
    if count > bytes.len() / 4 {
        return Err(cut_short());
    }
    let (source, mut spans, mut end) = (&**bytes, vec![(0, 0); count], 0);
    for span in &mut spans {
        let Some(&[a, b, c, d]) = source.get(end..end + 4) else { return Err(cut_short()) };
        let start = end + 4;
        end = start + u32::from_le_bytes([a, b, c, d]) as usize;
        *span = (start as u32, end as u32);
    }
    Ok(Binary { bytes: split_off(bytes, end)?, spans })
}

impl Joined {
    fn new(bytes: Bytes) -> Result<Self> {
        let lengths = Deltas::new(bytes)?;
        Ok(Self { bytes: lengths.remainder()?, lengths })
    }

    fn read(&mut self, count: usize) -> Result<Binary> {
        let mut end = 0;
        let span = |&length: &i64| {
            let start = end;
            end += length as u32 as usize;
            (start as u32, end as u32)
        };
        let spans = self.lengths.read(count)?.iter().map(span).collect();
        Ok(Binary { bytes: split_off(&mut self.bytes, end)?, spans })
    }
}

fn prefixed(prefixes: &[i64], suffixes: &Binary, previous: &mut Vec<u8>) -> Result<Binary> {
    /// Copying this much whatever the length saves a call to `memcpy`. The next copy overwrites the excess.
    const STRIDE: usize = 32;
    let (mut spans, mut end, mut last_length) = (vec![(0, 0); prefixes.len()], previous.len(), previous.len());
    for ((span, &prefix), &(from, to)) in spans.iter_mut().zip(prefixes).zip(&suffixes.spans) {
        if prefix as u32 as usize > last_length {
            return Err(damaged("a prefix is longer than the value before it"));
        }
        last_length = prefix as u32 as usize + (to - from) as usize;
        *span = (end as u32, (end + last_length) as u32);
        end += last_length;
    }
    if end > i32::MAX as usize {
        return Err(Error::new("the text in one batch of rows is over 2 GB"));
    }
    let (mut bytes, source, mut last) = (std::mem::take(previous), &*suffixes.bytes, 0);
    bytes.resize(end + STRIDE, 0);
    for ((span, &prefix), &(from, to)) in spans.iter().zip(prefixes).zip(&suffixes.spans) {
        let (start, prefix, suffix) = (span.0 as usize, prefix as u32 as usize, from as usize..to as usize);
        match source[suffix.start..].first_chunk::<STRIDE>() {
            Some(wide) if prefix.max(suffix.len()) <= STRIDE => {
                bytes.copy_within(last..last + STRIDE, start);
                bytes[start + prefix..][..STRIDE].copy_from_slice(wide);
            }
            _ => {
                bytes.copy_within(last..last + prefix, start);
                bytes[start + prefix..][..suffix.len()].copy_from_slice(&source[suffix]);
            }
        }
        last = start;
    }
    bytes.truncate(end);
    *previous = bytes[last..].to_vec();
    Ok(Binary { bytes: bytes.into(), spans })
}
