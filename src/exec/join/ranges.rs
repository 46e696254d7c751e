//! Finds a probe row's candidates as a stretch of the sorted build rows, in a join whose keys are few or none.
//!
//! Inequalities between the sides narrow the stretch. They only rule rows out, and the join's condition still decides,
//! so a value's first sort word can stand for it, and a bound that fails to evaluate is simply no bound.

use std::ops::Range;

use super::layout::Bounds;
use crate::column::sort::{SortColumn, read_words, sorted_rows};
use crate::column::{Batch, DataType, Flat, NO_ROW, Vector};
use crate::expr::Expr;

/// Rows are sorted by their group, which stands for their keys, and then by a bound.
pub struct Ranges {
    /// The rows of each group.
    groups: Vec<Range<u32>>,
    /// Each row's lower end, ascending in its group.
    starts: Option<Vec<u64>>,
    /// The highest upper end of its group's rows so far.
    reach: Option<Vec<u64>>,
}

fn words(expr: &Expr, batch: &Batch) -> Option<Vec<u64>> {
    let mut words = Vec::new();
    read_words(&expr.evaluate(batch).ok()?.flat(), 0, 0..batch.rows, &mut words);
    Some(words)
}

impl Ranges {
    /// A group is below the number of rows, or [`NO_ROW`]. Also returns the order that the rows must be put in.
    pub fn new(rows: &Batch, groups: &[u32], bounds: &Bounds) -> (Self, Vec<u32>) {
        let [starts, ends] = [&bounds.start, &bounds.end].map(|bound| words(&bound.as_ref()?.build, rows));
        let mut keys = vec![Vec::from_iter(groups.iter().map(|&group| i64::from(group)))];
        keys.extend(
            starts.as_ref().or(ends.as_ref()).map(|words| words.iter().map(|word| (word ^ 1 << 63) as i64).collect()),
        );
        let columns = Vec::from_iter((0..keys.len()).map(SortColumn::ascending));
        let keys = keys.into_iter().map(|key| Vector::new(DataType::BigInt, Flat::new(key))).collect();
        let order = sorted_rows(&Batch::new(keys, rows.rows), &columns, usize::MAX);

        let by_group = Vec::from_iter(order.chunk_by(|&a, &b| groups[a as usize] == groups[b as usize]));
        let highest_so_far = |words: Vec<u64>| {
            let raise = |highest: &mut u64, &row: &u32| {
                *highest = words[row as usize].max(*highest);
                Some(*highest)
            };
            Vec::from_iter(by_group.iter().flat_map(|rows| rows.iter().scan(0, raise)))
        };
        let (starts, reach) = (starts.map(highest_so_far), ends.map(highest_so_far));
        let (mut stretches, mut end) = (vec![0..0; rows.rows], 0);
        for rows in by_group {
            end += rows.len() as u32;
            if let Some(stretch) = stretches.get_mut(groups[rows[0] as usize] as usize) {
                *stretch = end - rows.len() as u32..end;
            }
        }
        (Self { groups: stretches, starts, reach }, order)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.groups)
            + self.starts.iter().chain(&self.reach).map(|words| size_of_val(&**words)).sum::<usize>()
    }

    /// For each probe row its first candidate or [`NO_ROW`], and the row after its last.
    pub fn stretches(&self, batch: &Batch, groups: &[u32], bounds: &Bounds) -> (Vec<u32>, Vec<u32>) {
        let group = |&group: &u32| self.groups.get(group as usize).map_or((0, 0), |rows| (rows.start, rows.end));
        let (firsts, ends): (Vec<u32>, Vec<u32>) = groups.iter().map(group).unzip();
        let passing = |sorted: &Option<Vec<u64>>, probe: Option<&Expr>, inclusive: bool| {
            let (sorted, words) = (sorted.as_ref()?, words(probe?, batch)?);
            let position = |(word, (&first, &end)): (u64, (&u32, &u32))| {
                let is_before = |&other: &u64| (other < word) | (inclusive & (other == word));
                first + sorted[first as usize..end as usize].partition_point(is_before) as u32
            };
            Some(words.into_iter().zip(firsts.iter().zip(&ends)).map(position).collect::<Vec<_>>())
        };
        let narrowed_ends = passing(&self.starts, bounds.start.as_ref().map(|bound| &bound.probe), true);
        let narrowed_firsts = passing(&self.reach, bounds.end.as_ref().map(|bound| &bound.probe), false);
        let (mut firsts, ends) = (narrowed_firsts.unwrap_or(firsts), narrowed_ends.unwrap_or(ends));
        firsts.iter_mut().zip(&ends).for_each(|(first, &end)| *first = if *first < end { *first } else { NO_ROW });
        (firsts, ends)
    }
}
