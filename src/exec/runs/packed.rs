//! Rows in the narrow form in which a run waits. Fresh memory costs more than packing and unpacking them does.

use std::ops::Range;

use crate::column::{
    Batch, Buffer, DataType, Flat, STRIDE, TextBuilder, Texts, Values, Vector, append_validity, gather,
};
use crate::exec::keys::Extent;
use crate::runtime::simd::prefetch_start;

pub struct PackedRows {
    columns: Vec<Column>,
    pub rows: usize,
}

struct Column {
    values: Packed,
    validity: Option<Buffer<bool>>,
}

enum Packed {
    Plain(Flat),
    /// Integers, as their distance from the least.
    Offsets {
        least: i64,
        offsets: Vec<u32>,
    },
    /// Text, end to end. Row `i` lies between bounds `i` and `i + 1`.
    Joined {
        bytes: Vec<u8>,
        bounds: Vec<u32>,
    },
}

/// Some rows of each of several runs.
pub type Stretches<'a, T> = [(&'a T, Range<usize>)];

impl PackedRows {
    /// The rows of a flat batch, in this order.
    pub fn new(batch: &Batch, order: &[u32]) -> Self {
        let column = |column: &Vector| {
            let Flat { values, validity } = &**column.stored();
            Column { values: Packed::new(values, order), validity: validity.as_ref().map(|flags| flags.take(order)) }
        };
        Self { columns: batch.columns.iter().map(column).collect(), rows: order.len() }
    }

    pub fn bytes(&self) -> usize {
        let bytes = |Column { values, validity }: &Column| {
            let values = match values {
                Packed::Plain(values) => values.bytes(),
                Packed::Offsets { offsets, .. } => size_of_val(&**offsets),
                Packed::Joined { bytes, bounds } => bytes.len() + size_of_val(&**bounds),
            };
            values + validity.as_ref().map_or(0, |flags| flags.len())
        };
        self.columns.iter().map(bytes).sum()
    }

    /// All rows. The columns that are not `wanted` are left NULL.
    pub fn unpack_only(&self, types: &[DataType], wanted: impl Fn(usize) -> bool) -> Batch {
        let column = |(position, data_type): (usize, &DataType)| match wanted(position) {
            true => Self::unpack_column(position, data_type, &[(self, 0..self.rows)], self.rows),
            false => Vector::nulls(data_type.clone(), self.rows),
        };
        Batch::new(types.iter().enumerate().map(column).collect(), self.rows)
    }

    pub fn unpack(types: &[DataType], stretches: &Stretches<'_, Self>) -> Batch {
        let rows = stretches.iter().map(|(_, rows)| rows.len()).sum();
        let column = |(position, data_type)| Self::unpack_column(position, data_type, stretches, rows);
        Batch::new(types.iter().enumerate().map(column).collect(), rows)
    }

    fn unpack_column(position: usize, data_type: &DataType, stretches: &Stretches<'_, Self>, count: usize) -> Vector {
        let columns = stretches.iter().map(|(run, rows)| (&run.columns[position], rows.clone()));
        let values = Vec::from_iter(columns.clone().map(|(column, rows)| (&column.values, rows)));
        let mut all = Flat::new(Packed::unpack(data_type, &values, count).values);
        append_validity(&mut all.validity, 0, columns.map(|(column, rows)| (column.validity.as_deref(), rows)));
        Vector::new(data_type.clone(), all)
    }
}

impl Packed {
    fn new(values: &Values, order: &[u32]) -> Self {
        let whole = Flat::new(values.clone());
        match values {
            Values::I64(integers) if let Some(least) = Extent::of(&whole).and_then(Extent::narrow_start) => {
                Self::Offsets { least, offsets: gather(integers, order, |value| value.wrapping_sub(least) as u32) }
            }
            Values::Text(texts) => Self::joined(texts, order).unwrap_or_else(|| Self::Plain(whole.take(order))),
            _ => Self::Plain(whole.take(order).compact()),
        }
    }

    /// `None` if the text is too much for one buffer.
    fn joined(texts: &Texts, order: &[u32]) -> Option<Self> {
        let size: usize = texts.views().iter().map(|view| view.length()).sum();
        let mut bytes = (size < TextBuilder::BUFFER_BYTES).then(|| vec![0; size + STRIDE])?;
        let (ordered, mut bounds, mut end) = (Flat::new(texts.clone()).take(order), vec![0; order.len() + 1], 0);
        let (reader, out) = (ordered.texts().reader(), &mut bytes[..]);
        for (row, bound) in bounds[1..].iter_mut().enumerate() {
            let text = reader.get(row);
            text.copy_to(&mut out[end..]);
            end += text.len();
            *bound = end as u32;
        }
        Some(Self::Joined { bytes, bounds })
    }

    /// The bytes that these rows take, if they are joined text.
    fn text(&self, rows: &Range<usize>) -> Option<&[u8]> {
        let Self::Joined { bytes, bounds } = self else { return None };
        Some(&bytes[bounds[rows.start] as usize..bounds[rows.end] as usize])
    }

    /// `count` is the number of rows in all.
    fn unpack(data_type: &DataType, stretches: &Stretches<'_, Self>, count: usize) -> Flat {
        if !stretches.is_empty()
            && let Some(unpacked) = unpack_integers(stretches, count).or_else(|| unpack_text(stretches, count))
        {
            return unpacked;
        }
        let alone = |(packed, rows): &(&Self, Range<usize>)| match packed {
            Self::Plain(values) => values.slice(rows.clone()),
            _ => Self::unpack(data_type, &[(packed, rows.clone())], rows.len()),
        };
        let (parts, mut all) = (Vec::from_iter(stretches.iter().map(alone)), Flat::empty(data_type));
        all.append_all(&Vec::from_iter(&parts));
        all
    }
}

/// `None` unless all stretches are offsets.
fn unpack_integers(stretches: &Stretches<'_, Packed>, count: usize) -> Option<Flat> {
    let parts = stretches.iter().map(|(packed, rows)| match packed {
        Packed::Offsets { least, offsets } => Some((*least, &offsets[rows.clone()])),
        _ => None,
    });
    let (parts, mut values) = (parts.collect::<Option<Vec<_>>>()?, Vec::with_capacity(count));
    for (index, &(least, offsets)) in parts.iter().enumerate() {
        parts.get(index + 2).into_iter().for_each(|(_, later)| prefetch_start(later));
        values.extend(offsets.iter().map(|&offset| least.wrapping_add(offset.into())));
    }
    Some(Flat::new(values))
}

/// `None` unless all stretches are joined text, and fit one buffer.
fn unpack_text(stretches: &Stretches<'_, Packed>, count: usize) -> Option<Flat> {
    let texts: Vec<&[u8]> = stretches.iter().map(|(packed, rows)| packed.text(rows)).collect::<Option<_>>()?;
    let size =
        Some(texts.iter().map(|text| text.len()).sum::<usize>()).filter(|&size| size < TextBuilder::BUFFER_BYTES)?;
    let (mut bytes, mut ends) = (Vec::with_capacity(size + STRIDE), Vec::with_capacity(count));
    for (index, (packed, rows)) in stretches.iter().enumerate() {
        let Packed::Joined { bounds, .. } = packed else { return None };
        texts.get(index + 2).into_iter().for_each(|later| prefetch_start(later));
        let shift = (bytes.len() as u32).wrapping_sub(bounds[rows.start]);
        ends.extend(bounds[rows.start + 1..=rows.end].iter().map(|bound| bound.wrapping_add(shift)));
        bytes.extend_from_slice(texts[index]);
    }
    Some(Flat::new(Texts::from_joined(bytes, &ends)))
}
