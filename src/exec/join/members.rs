//! A bit for each code that some build row has. That is all a join needs if it cannot tell its build rows apart, as
//! with most semi and anti joins, and it fits the cache where a table of rows would not.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::codes::KeyCodes;
use super::layout::JoinLayout;
use crate::column::{Batch, NO_ROW, gather};
use crate::error::Result;
use crate::exec::keys::prefetch_ahead;
use crate::runtime::Runtime;
use crate::runtime::simd::vectorized;

/// Codes get a bit each if there are no more than this for each row, or few anyway.
const CODES_PER_ROW: usize = 128;
const FEW_CODES: usize = 1 << 21;

pub struct Members(Vec<AtomicU32>);

impl Members {
    /// `None` unless the codes are exact and close together, and, if each pair counts, no key is repeated.
    pub fn new(
        batches: &[Batch],
        codes: &KeyCodes,
        layout: &JoinLayout<'_>,
        runtime: &Runtime,
    ) -> Result<Option<Self>> {
        let most = FEW_CODES.max(batches.iter().map(Batch::rows).sum::<usize>() * CODES_PER_ROW);
        let Some(count) = codes.exact().filter(|&count| count <= most) else { return Ok(None) };
        let members = Self(bytemuck::zeroed_vec(count.div_ceil(32)));
        let is_useless = AtomicBool::new(false);
        runtime.map(batches, |batch| {
            if !is_useless.load(Relaxed) && members.add(&codes.of_build_rows(batch, layout).1) && layout.gives_pairs() {
                is_useless.store(true, Relaxed);
            }
            Ok(())
        })?;
        Ok((!is_useless.into_inner()).then_some(members))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// Gives whether any code was there already.
    fn add(&self, codes: &[u32]) -> bool {
        let (places, mut repeats) = (places(codes), false);
        for (row, (&code, &place)) in codes.iter().zip(&places).enumerate() {
            prefetch_ahead(&self.0, &places, row);
            let (word, bit) = (&self.0[place as usize], 1 << (code % 32));
            // Reading first keeps the cache line shared between threads.
            repeats |= word.load(Relaxed) & bit != 0 || word.fetch_or(bit, Relaxed) & bit != 0;
        }
        repeats
    }

    /// For each code row 0, which stands for all, or [`NO_ROW`].
    pub fn find(&self, codes: &[u32]) -> Vec<u32> {
        let mut found = gather(&self.0, &places(codes), |word| word.load(Relaxed));
        vectorized(
            #[inline(always)]
            || {
                found
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(word, code)| *word = if *word >> (code % 32) & 1 == 1 { 0 } else { NO_ROW })
            },
        );
        found
    }
}

fn places(codes: &[u32]) -> Vec<u32> {
    codes.iter().map(|code| code / 32).collect()
}
