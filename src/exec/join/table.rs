//! The collected side of a join. Rows whose keys have the same code form a chain.
//!
//! A row with a NULL in a key that is not null-safe is in no chain.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::layout::JoinLayout;
use crate::column::{Batch, Buffer, Flat, NO_ROW, Vector, selection};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::keys::{CodeMap, Coder, Extent};
use crate::runtime::{Reservation, Runtime};

pub const PURPOSE: &str = "the smaller side of a join";

/// Codes get a plain array if there are no more than this for each row, or few anyway.
const DIRECT_CODES_PER_ROW: usize = 8;
const FEW_CODES: usize = 1 << 16;

/// What IN needs to know about the whole build side, of which a table may hold only a part.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub has_rows: bool,
    pub has_null_key: bool,
}

impl Summary {
    pub fn of(batch: &Batch, layout: &JoinLayout<'_>) -> Self {
        let keys = batch.pick(&layout.build.keys);
        let has_null_key = required_validity(&keys, &layout.null_safe).any(|validity| validity.contains(&false));
        Self { has_rows: batch.rows > 0, has_null_key }
    }

    pub fn and(self, other: Self) -> Self {
        Self { has_rows: self.has_rows | other.has_rows, has_null_key: self.has_null_key | other.has_null_key }
    }
}

pub struct JoinTable {
    pub rows: usize,
    /// By position in the build side's input. Keys are only kept if their codes are not exact.
    pub columns: Vec<Vector>,
    pub coder: Coder,
    /// No chain has a second row.
    pub unique: bool,
    heads: CodeMap,
    /// One more than the next row of each row's chain, so that memory which is never written ends chains.
    links: Vec<AtomicU32>,
    _memory: Reservation,
}

impl JoinTable {
    /// The most memory that these rows take while a table is made of them: two copies, their slots and links.
    pub fn bytes_to_build(rows: &Batch) -> usize {
        2 * rows.bytes() + rows.rows * (DIRECT_CODES_PER_ROW + 1) * size_of::<AtomicU32>()
    }

    /// The batches are flat.
    pub fn new(batches: &[Batch], layout: &JoinLayout<'_>, runtime: &Runtime) -> Result<Self> {
        let rows: usize = batches.iter().map(Batch::rows).sum();
        if rows >= NO_ROW as usize / 2 {
            return Err(Error::of_kind(ErrorKind::Limit, format!("{PURPOSE} has {rows} rows, which is too many")));
        }
        let runtime = &runtime.for_rows(rows);
        let coder = choose_coder(batches, layout, runtime)?;
        let heads = match coder.exact_codes() {
            Some(codes) if codes <= FEW_CODES.max(rows * DIRECT_CODES_PER_ROW) => CodeMap::direct(codes),
            _ => CodeMap::open(rows),
        };
        let mut memory = runtime.memory.reservation(PURPOSE);
        memory.grow(heads.bytes() + rows * size_of::<AtomicU32>())?;

        let links: Vec<AtomicU32> = bytemuck::zeroed_vec(rows);
        let chained = AtomicBool::new(false);
        let first_rows = batches.iter().scan(0, |next, batch| Some(std::mem::replace(next, *next + batch.rows as u32)));
        runtime.map(batches.iter().zip(first_rows), |(batch, first_row)| {
            let keys = batch.pick(&layout.build.keys);
            let mut ids = joinable_rows(&keys, &layout.null_safe).unwrap_or_else(|| (0..batch.rows as u32).collect());
            let mut codes = coder.encode(&keys.select(&ids).columns, ids.len());
            ids.iter_mut().for_each(|row| *row += first_row);
            // A new row goes to the front of its chain, so this leaves a small table's chains in input order.
            codes.reverse();
            ids.reverse();
            let mut displaced = false;
            heads.replace(&codes, &ids, |row, former| {
                links[row as usize].store(former + 1, Relaxed);
                displaced = true;
            });
            chained.fetch_or(displaced, Relaxed);
            Ok(())
        })?;

        let types = layout.build.inputs.types();
        let mut kept = vec![false; types.len()];
        let compared = layout.build.keys.iter().copied().filter(|_| coder.exact_codes().is_none());
        layout.payload().chain(compared).for_each(|position| kept[position] = true);
        let columns = runtime.map(types.iter().enumerate(), |(position, data_type)| {
            let parts = batches.iter().filter(|_| kept[position]).map(|batch| &batch.columns[position]);
            Ok(Vector::concat(data_type, parts))
        })?;
        memory.grow(columns.iter().map(|column| column.stored().bytes()).sum())?;
        Ok(Self { rows, columns, coder, unique: !chained.into_inner(), heads, links, _memory: memory })
    }

    /// For each row of keys, the first row of the chain with their code, or [`NO_ROW`].
    pub fn chains(&self, keys: &Batch, null_safe: &[bool]) -> Vec<u32> {
        let mut heads = self.heads.find(&self.coder.encode(&keys.columns, keys.rows));
        // A packed NULL has a code of its own, which the table lacks; a hashed one may collide.
        if self.coder.exact_codes().is_none() {
            for validity in required_validity(keys, null_safe) {
                heads
                    .iter_mut()
                    .zip(validity.iter())
                    .for_each(|(head, &valid)| *head = if valid { *head } else { NO_ROW });
            }
        }
        heads
    }

    /// The row after `row` in its chain, or [`NO_ROW`].
    #[inline]
    pub fn next(&self, row: u32) -> u32 {
        self.links[row as usize].load(Relaxed).wrapping_sub(1)
    }
}

fn choose_coder(batches: &[Batch], layout: &JoinLayout<'_>, runtime: &Runtime) -> Result<Coder> {
    let keys = &layout.build.keys;
    let of_batch =
        |batch: &Batch| Ok(keys.iter().map(|&key| Extent::of(batch.columns[key].stored())).collect::<Vec<_>>());
    let extents = runtime.map(batches, of_batch)?;
    Ok(Coder::new(keys.iter().enumerate().map(|(index, &key)| {
        let none = Extent::of(&Flat::empty(layout.build.inputs.exprs[key].data_type()))?;
        extents.iter().try_fold(none, |all, batch| Some(all.union(batch[index]?)))
    })))
}

/// The validity of each key that has NULLs and is not null-safe.
fn required_validity(keys: &Batch, null_safe: &[bool]) -> impl Iterator<Item = Buffer<bool>> {
    let strict = keys.columns.iter().zip(null_safe).filter(|(key, safe)| !**safe && key.stored().validity.is_some());
    strict.filter_map(|(key, _)| key.flat().validity.clone())
}

/// The rows whose keys can match at all; `None` if that is every row.
fn joinable_rows(keys: &Batch, null_safe: &[bool]) -> Option<Vec<u32>> {
    let validities: Vec<_> = required_validity(keys, null_safe).collect();
    let joinable = |row: usize| validities.iter().all(|validity| validity[row]);
    (!validities.is_empty()).then(|| selection::matching(keys.rows, joinable))
}
