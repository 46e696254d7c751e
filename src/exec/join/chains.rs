//! Finds a probe row's candidates by its keys. Build rows whose keys have the same code form a chain.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::codes::KeyCodes;
use super::layout::JoinLayout;
use crate::column::Batch;
use crate::error::Result;
use crate::exec::keys::CodeMap;
use crate::runtime::{Reservation, Runtime};

/// Codes get a plain array if there are no more than this for each row, or few anyway.
const DIRECT_CODES_PER_ROW: usize = 8;
const FEW_CODES: usize = 1 << 16;

pub struct Chains {
    /// The first row of each code's chain.
    pub heads: CodeMap,
    /// One more than the next row of each row's chain, so that memory which is never written ends chains.
    links: Vec<AtomicU32>,
    /// How many rows are not the last of their chain.
    pub linked: usize,
}

impl Chains {
    pub const MOST_BYTES_PER_ROW: usize = (DIRECT_CODES_PER_ROW + 1) * size_of::<AtomicU32>();

    pub fn new(
        batches: &[Batch],
        codes: &KeyCodes,
        layout: &JoinLayout<'_>,
        memory: &mut Reservation,
        runtime: &Runtime,
    ) -> Result<Self> {
        let rows: usize = batches.iter().map(Batch::rows).sum();
        let heads = match codes.exact() {
            Some(codes) if codes <= FEW_CODES.max(rows * DIRECT_CODES_PER_ROW) => CodeMap::direct(codes),
            _ => CodeMap::open(rows),
        };
        memory.grow(heads.bytes() + rows * size_of::<AtomicU32>())?;

        let links: Vec<AtomicU32> = bytemuck::zeroed_vec(rows);
        let first_rows = batches.iter().scan(0, |next, batch| Some(std::mem::replace(next, *next + batch.rows as u32)));
        let linked = runtime.map(batches.iter().zip(first_rows), |(batch, first_row)| {
            let (mut ids, mut codes) = codes.of_build_rows(batch, layout);
            ids.iter_mut().for_each(|row| *row += first_row);
            // A new row goes to the front of its chain, so this leaves a small table's chains in input order.
            codes.reverse();
            ids.reverse();
            let mut linked = 0;
            heads.replace(&codes, &ids, |row, former| {
                links[row as usize].store(former + 1, Relaxed);
                linked += 1;
            });
            Ok(linked)
        })?;
        Ok(Self { heads, links, linked: linked.into_iter().sum() })
    }

    /// The row after `row` in its chain, or [`NO_ROW`](crate::column::NO_ROW).
    #[inline]
    pub fn next(&self, row: u32) -> u32 {
        self.links[row as usize].load(Relaxed).wrapping_sub(1)
    }
}
