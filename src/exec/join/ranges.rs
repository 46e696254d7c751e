//! Finds a probe row's candidates in a join without keys: a stretch of the sorted build rows.
//!
//! Inequalities between the sides narrow the stretch. They only rule rows out, and the join's condition still decides,
//! so a value's first sort word can stand for it, and a bound that fails to evaluate is simply no bound.

use super::layout::Bounds;
use crate::column::sort::read_words;
use crate::column::{Batch, NO_ROW};
use crate::expr::Expr;

pub struct Ranges {
    rows: u32,
    /// Each row's lower end, ascending.
    starts: Option<Vec<u64>>,
    /// The highest upper end of the rows so far.
    reach: Option<Vec<u64>>,
}

fn words(expr: &Expr, batch: &Batch) -> Option<Vec<u64>> {
    let mut words = Vec::new();
    read_words(&expr.evaluate(batch).ok()?.flat(), 0, 0..batch.rows, &mut words);
    Some(words)
}

impl Ranges {
    /// Also returns the order that the build rows must be put in.
    pub fn new(rows: &Batch, bounds: &Bounds) -> (Self, Vec<u32>) {
        let [starts, ends] = [&bounds.start, &bounds.end].map(|bound| words(&bound.as_ref()?.build, rows));
        let mut order: Vec<u32> = (0..rows.rows as u32).collect();
        if let Some(words) = starts.as_ref().or(ends.as_ref()) {
            order.sort_unstable_by_key(|&row| words[row as usize]);
        }
        let highest_so_far = |words: Vec<u64>| {
            let mut highest = 0;
            Vec::from_iter(order.iter().map(|&row| {
                highest = words[row as usize].max(highest);
                highest
            }))
        };
        (Self { rows: rows.rows as u32, starts: starts.map(highest_so_far), reach: ends.map(highest_so_far) }, order)
    }

    /// For each probe row its first candidate or [`NO_ROW`], and the row after its last.
    pub fn stretches(&self, batch: &Batch, bounds: &Bounds) -> (Vec<u32>, Vec<u32>) {
        let count_while = |sorted: &Option<Vec<u64>>, probe: Option<&Expr>, inclusive: bool| {
            let (sorted, words) = (sorted.as_ref()?, words(probe?, batch)?);
            let count =
                |word: u64| sorted.partition_point(|&other| (other < word) | (inclusive & (other == word))) as u32;
            Some(words.into_iter().map(count).collect::<Vec<_>>())
        };
        let ends = count_while(&self.starts, bounds.start.as_ref().map(|bound| &bound.probe), true);
        let firsts = count_while(&self.reach, bounds.end.as_ref().map(|bound| &bound.probe), false);
        let ends = ends.unwrap_or_else(|| vec![self.rows; batch.rows]);
        let mut firsts = firsts.unwrap_or_else(|| vec![0; batch.rows]);
        firsts.iter_mut().zip(&ends).for_each(|(first, &end)| *first = if *first < end { *first } else { NO_ROW });
        (firsts, ends)
    }
}
