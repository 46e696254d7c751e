//! Cuts rows into parts, and groups parts into tasks.

use std::ops::Range;

use crate::column::Vector;
use crate::exec::keys::hash_rows;
use crate::runtime::Runtime;

/// The parts that hashing cuts a run into, and the most that sorting does.
pub const PARTS: usize = 1024;

/// The rows that a task aims for.
pub fn task_rows(runtime: &Runtime) -> usize {
    runtime.batch_rows * 6
}

/// An order for some rows, and where it is cut into parts.
pub struct Arrangement {
    pub order: Vec<u32>,
    pub cuts: Vec<u32>,
}

impl Arrangement {
    /// Orders rows by the part that their keys hash to. Rows of one part keep their order.
    pub fn by_hash(keys: &[Vector], rows: usize) -> Self {
        let parts: Vec<u16> =
            hash_rows(keys, rows).into_iter().map(|hash| (hash >> (64 - PARTS.ilog2())) as u16).collect();
        let mut next = [0u32; PARTS];
        parts.iter().for_each(|&part| next[usize::from(part) % PARTS] += 1);
        let mut total = 0;
        next.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let cuts = next.iter().copied().chain([total]).collect();
        let mut order = vec![0; rows];
        for (row, &part) in (0..).zip(&parts) {
            let at = &mut next[usize::from(part) % PARTS];
            order[*at as usize] = row;
            *at += 1;
        }
        Self { order, cuts }
    }
}

/// The rows that lie in `parts`.
pub fn stretch(cuts: &[u32], parts: &Range<usize>) -> Range<usize> {
    cuts[parts.start] as usize..cuts[parts.end] as usize
}

/// Groups hashed parts into tasks of about [`task_rows`]. `rows_in` measures a stretch of parts.
pub fn plan_tasks(runtime: &Runtime, rows_in: impl Fn(&Range<usize>) -> usize) -> Vec<Range<usize>> {
    let (mut tasks, mut start, mut rows) = (Vec::new(), 0, 0);
    for part in 0..PARTS {
        rows += rows_in(&(part..part + 1));
        if rows >= task_rows(runtime) || (part + 1 == PARTS && rows > 0) {
            tasks.push(start..part + 1);
            (start, rows) = (part + 1, 0);
        }
    }
    tasks
}
