//! Finds a probe row's candidates by its keys. Build rows whose keys have the same code form a chain.
//!
//! A row with a NULL in a key that is not null-safe is in no chain.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::layout::JoinLayout;
use crate::column::{Batch, Buffer, Flat, NO_ROW, selection};
use crate::error::Result;
use crate::exec::keys::{CodeMap, Coder, Extent};
use crate::runtime::{Reservation, Runtime};

/// Codes get a plain array if there are no more than this for each row, or few anyway.
const DIRECT_CODES_PER_ROW: usize = 8;
const FEW_CODES: usize = 1 << 16;

pub struct Chains {
    coder: Coder,
    heads: CodeMap,
    /// One more than the next row of each row's chain, so that memory which is never written ends chains.
    links: Vec<AtomicU32>,
    /// No chain has a second row.
    pub unique: bool,
}

impl Chains {
    pub const MOST_BYTES_PER_ROW: usize = (DIRECT_CODES_PER_ROW + 1) * size_of::<AtomicU32>();

    /// The batches are flat.
    pub fn new(
        batches: &[Batch],
        layout: &JoinLayout<'_>,
        memory: &mut Reservation,
        runtime: &Runtime,
    ) -> Result<Self> {
        let rows: usize = batches.iter().map(Batch::rows).sum();
        let coder = choose_coder(batches, layout, runtime)?;
        let heads = match coder.exact_codes() {
            Some(codes) if codes <= FEW_CODES.max(rows * DIRECT_CODES_PER_ROW) => CodeMap::direct(codes),
            _ => CodeMap::open(rows),
        };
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
        Ok(Self { coder, heads, links, unique: !chained.into_inner() })
    }

    /// Whether all rows of a chain have the keys that lead to it.
    pub fn is_exact(&self) -> bool {
        self.coder.exact_codes().is_some()
    }

    /// For each row of keys, the first row of the chain with their code, or [`NO_ROW`].
    pub fn heads(&self, keys: &Batch, null_safe: &[bool]) -> Vec<u32> {
        let mut heads = self.heads.find(&self.coder.encode(&keys.columns, keys.rows));
        // A packed NULL has a code of its own, which the table lacks; a hashed one may collide.
        for validity in required_validity(keys, null_safe).filter(|_| !self.is_exact()) {
            heads.iter_mut().zip(validity.iter()).for_each(|(head, &valid)| *head = if valid { *head } else { NO_ROW });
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
    let of_batch = |batch: &Batch| Ok(Vec::from_iter(keys.iter().map(|&key| Extent::of(batch.columns[key].stored()))));
    let extents = runtime.map(batches, of_batch)?;
    Ok(Coder::new(keys.iter().enumerate().map(|(index, &key)| {
        let none = Extent::of(&Flat::empty(layout.build.inputs.exprs[key].data_type()))?;
        extents.iter().try_fold(none, |all, batch| Some(all.union(batch[index]?)))
    })))
}

/// The validity of each key that has NULLs and is not null-safe.
pub fn required_validity(keys: &Batch, null_safe: &[bool]) -> impl Iterator<Item = Buffer<bool>> {
    let strict = keys.columns.iter().zip(null_safe).filter(|(key, safe)| !**safe && key.stored().validity.is_some());
    strict.filter_map(|(key, _)| key.flat().validity.clone())
}

/// The rows whose keys can match at all; `None` if that is every row.
fn joinable_rows(keys: &Batch, null_safe: &[bool]) -> Option<Vec<u32>> {
    let validities: Vec<_> = required_validity(keys, null_safe).collect();
    let joinable = |row: usize| validities.iter().all(|validity| validity[row]);
    (!validities.is_empty()).then(|| selection::matching(keys.rows, joinable))
}
