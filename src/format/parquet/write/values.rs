//! Values that are not dictionary codes, in the encoding that suits them, and their least and greatest.

use parquet::basic::{Encoding, Type as Physical};
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::{Statistics, ValueStatistics};

use crate::column::order::compare_rows;
use crate::column::{Flat, PaddedString, Primitive, Text, Texts, Values, WINDOW};
use crate::format::parquet::bits::pack;
use crate::format::parquet::delta::put_deltas;
use crate::runtime::simd::vectorized;

/// Longer text is left out of statistics, which every reader of the file has to parse.
const MAX_STATISTIC_BYTES: usize = 256;

/// Appends the values of all `parts`, of which there is at least one, and says how.
///
/// Differences are far quicker to find than a compressor's matches, and leave it little to do.
pub fn put_values(parts: &[Flat], physical: Physical, out: &mut Vec<u8>) -> Encoding {
    fn joined<T: Primitive>(parts: &[Flat]) -> Vec<T> {
        parts.iter().map(Flat::slots).collect::<Vec<_>>().concat()
    }
    match &parts[0].values {
        Values::Bool(_) => pack(&joined::<bool>(parts), 1, 8, out),
        Values::I64(_) => {
            put_deltas(&joined(parts), physical == Physical::INT32, out);
            return Encoding::DELTA_BINARY_PACKED;
        }
        Values::Text(texts) if shares_prefixes(texts) => {
            put_prefixed(parts, out);
            return Encoding::DELTA_BYTE_ARRAY;
        }
        _ => parts.iter().for_each(|part| put_plain(part, physical, out)),
    }
    Encoding::PLAIN
}

pub fn put_plain(values: &Flat, physical: Physical, out: &mut Vec<u8>) {
    match (&values.values, physical) {
        (Values::I64(values), Physical::INT32) => out.extend(values.iter().flat_map(|&it| (it as i32).to_le_bytes())),
        (Values::I64(values), _) => out.extend(values.iter().flat_map(|it| it.to_le_bytes())),
        (Values::I128(values), _) => out.extend(values.iter().flat_map(|it| it.to_be_bytes())),
        (Values::F64(values), Physical::FLOAT) => out.extend(values.iter().flat_map(|&it| (it as f32).to_le_bytes())),
        (Values::F64(values), _) => out.extend(values.iter().flat_map(|it| it.to_le_bytes())),
        _ => {
            let reader = values.texts().reader();
            for text in (0..values.len()).map(|row| reader.get(row)) {
                out.extend_from_slice(&(text.len() as u32).to_le_bytes());
                text.append_to(out);
            }
        }
    }
}

#[inline(always)]
fn common_prefix(left: Text<'_>, right: Text<'_>) -> usize {
    left.first_difference(right, 0..left.len())
}

#[inline(always)]
fn is_before(left: Text<'_>, right: Text<'_>) -> bool {
    let shared = common_prefix(left, right);
    left.as_bytes().get(shared) < right.as_bytes().get(shared)
}

/// The least and the greatest. Texts that come in order take one comparison each.
fn text_ends(texts: &Texts) -> Option<Flat> {
    let reader = texts.reader();
    let mut texts = (0..texts.views().len()).map(|row| reader.get(row));
    let [mut least, mut greatest] = [texts.next()?; 2];
    for text in texts {
        if !is_before(text, greatest) {
            greatest = text;
        } else if is_before(text, least) {
            least = text;
        }
    }
    Some(Flat::new(Texts::from_iter([least, greatest].map(Text::as_str))))
}

/// Whether, in a sample, most of each value repeats the start of the one before.
fn shares_prefixes(texts: &Texts) -> bool {
    let reader = texts.reader();
    let pairs = (1..texts.views().len().min(64)).map(|row| (reader.get(row - 1), reader.get(row)));
    let (shared, all) =
        pairs.fold((0, 0), |(shared, all), (before, text)| (shared + common_prefix(before, text), all + text.len()));
    shared * 2 > all
}

fn put_prefixed(parts: &[Flat], out: &mut Vec<u8>) {
    let count = parts.iter().map(Flat::len).sum();
    let (mut prefixes, mut lengths, mut suffixes) = (Vec::with_capacity(count), Vec::with_capacity(count), Vec::new());
    let nothing = PaddedString::new("");
    let mut before = nothing.text();
    for part in parts {
        let reader = part.texts().reader();
        for text in (0..part.len()).map(|row| reader.get(row)) {
            let prefix = common_prefix(before, text);
            prefixes.push(prefix as i64);
            lengths.push((text.len() - prefix) as i64);
            if text.len() - prefix <= WINDOW {
                let end = suffixes.len() + text.len() - prefix;
                suffixes.extend_from_slice(bytemuck::bytes_of(&text.window(prefix)));
                suffixes.truncate(end);
            } else {
                suffixes.extend_from_slice(&text.as_bytes()[prefix..]);
            }
            before = text;
        }
    }
    put_deltas(&prefixes, true, out);
    put_deltas(&lengths, true, out);
    out.extend(suffixes);
}

/// The least and greatest of the values seen, NaN aside.
#[derive(Default)]
pub struct Extremes {
    /// Each is one row.
    ends: Option<(Flat, Flat)>,
    has_nan: bool,
}

impl Extremes {
    pub fn add(&mut self, values: &Flat) {
        fn ordered<T: Primitive>(values: &[T]) -> Option<Flat> {
            let widen = |[least, greatest]: [T; 2], &value: &T| {
                [if value < least { value } else { least }, if greatest < value { value } else { greatest }]
            };
            let first = *values.first()?;
            let ends = vectorized(
                #[inline(always)]
                || values.iter().fold([first; 2], widen),
            );
            Some(Flat::new(ends.to_vec()))
        }
        let found = match &values.values {
            Values::Bool(values) => ordered(values),
            Values::I64(values) => ordered(values),
            Values::I128(values) => ordered(values),
            Values::F64(values) => {
                self.has_nan |= values.iter().fold(false, |any, value| any | value.is_nan());
                // No comparison with a NaN holds, so only those at the start could be taken.
                ordered(&values[values.iter().take_while(|value| value.is_nan()).count()..])
            }
            _ => text_ends(values.texts()),
        };
        self.absorb(Self { ends: found.map(|found| (found.slice(0..1), found.slice(1..2))), has_nan: false });
    }

    pub fn absorb(&mut self, other: Self) {
        self.has_nan |= other.has_nan;
        let Some((low, high)) = other.ends else { return };
        let (least, greatest) = self.ends.take().unwrap_or_else(|| (low.clone(), high.clone()));
        let least = if compare_rows(&low, 0, &least, 0).is_lt() { low } else { least };
        self.ends = Some((least, if compare_rows(&high, 0, &greatest, 0).is_gt() { high } else { greatest }));
    }

    pub fn statistics(&self, physical: Physical, nulls: usize) -> Statistics {
        fn of<T>(ends: Option<[&Flat; 2]>, nulls: usize, value: impl Fn(&Flat, bool) -> T) -> ValueStatistics<T> {
            let (least, greatest) = ends.map(|[least, greatest]| (value(least, false), value(greatest, true))).unzip();
            ValueStatistics::new(least, greatest, None, Some(nulls as u64), false)
        }
        let is_brief = |end: &&Flat| end.bytes() <= MAX_STATISTIC_BYTES;
        // Readers disagree on where NaN stands, and without bounds none of them can skip it wrongly.
        let ends = self.ends.as_ref().map(|(least, greatest)| [least, greatest]);
        let ends = ends.filter(|ends| !self.has_nan && ends.iter().all(is_brief));
        let nans = (!self.has_nan).then_some(0);
        // The format asks that a bound of zero covers both zeros.
        let float = |end: &Flat, is_greatest: bool| match end.slots::<f64>()[0] {
            0.0 => {
                if is_greatest {
                    0.0
                } else {
                    -0.0
                }
            }
            other => other,
        };
        match physical {
            Physical::BOOLEAN => Statistics::Boolean(of(ends, nulls, |end, _| end.slots()[0])),
            Physical::INT32 => Statistics::Int32(of(ends, nulls, |end, _| end.slots::<i64>()[0] as i32)),
            Physical::INT64 | Physical::INT96 => Statistics::Int64(of(ends, nulls, |end, _| end.slots()[0])),
            Physical::FLOAT => {
                Statistics::Float(of(ends, nulls, |end, top| float(end, top) as f32).with_nan_count(nans))
            }
            Physical::DOUBLE => Statistics::Double(of(ends, nulls, float).with_nan_count(nans)),
            Physical::BYTE_ARRAY => {
                Statistics::ByteArray(of(ends, nulls, |end, _| ByteArray::from(end.texts().get(0))))
            }
            Physical::FIXED_LEN_BYTE_ARRAY => Statistics::FixedLenByteArray(of(ends, nulls, |end, _| {
                FixedLenByteArray::from(end.slots::<i128>()[0].to_be_bytes().to_vec())
            })),
        }
    }
}
