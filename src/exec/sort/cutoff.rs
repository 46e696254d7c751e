//! The first sort key of a row that enough others beat. Workers share it, and so may the scan below them.

use std::sync::Mutex;

use crate::column::order::Direction;
use crate::column::sort::read_words;
use crate::column::{Flat, Vector, selection};
use crate::format::Bounds;
use crate::runtime::lock;

pub struct Cutoff {
    pub direction: Direction,
    /// One value. `None` until some worker has all the rows that are asked for.
    bound: Mutex<Option<Flat>>,
}

impl Cutoff {
    pub fn new(direction: Direction) -> Self {
        Self { direction, bound: Mutex::default() }
    }

    /// Takes the key of the last row that one worker keeps, unless another's is better.
    pub fn tighten(&self, last: Flat) {
        let mut bound = lock(&self.bound);
        if bound.as_ref().is_none_or(|bound| self.direction.compare(&last, 0, bound, 0).is_lt()) {
            *bound = Some(last);
        }
    }

    /// Whether a part of a table whose keys lie within these bounds may hold a contender.
    pub fn may_admit(&self, keys: Bounds) -> bool {
        let contends = |key: &Vector| self.contenders(key).is_none_or(|rows| !rows.is_empty());
        let Some(best) = (if self.direction.descending { keys.greatest } else { keys.least }) else { return true };
        contends(&best) || keys.may_have_nulls && contends(&Vector::nulls(best.data_type().clone(), 1))
    }

    /// The rows whose key, going by its first word, is no worse than the bound. `None` while there is no bound.
    pub fn contenders(&self, keys: &Vector) -> Option<Vec<u32>> {
        let bound = lock(&self.bound).clone()?;
        let (column, Direction { descending, nulls_first }) = (keys.flat(), self.direction);
        let mut words = Vec::with_capacity(keys.len() + 1);
        read_words(&column, 0, 0..keys.len(), &mut words);
        read_words(&bound, 0, 0..1, &mut words);
        let flip = if descending { u64::MAX } else { 0 };
        let bound_word = words.pop()? ^ flip;
        let mut contends: Vec<bool> = match bound.is_valid(0) {
            true => words.iter().map(|word| word ^ flip <= bound_word).collect(),
            false => vec![!nulls_first; keys.len()],
        };
        let null_contends = nulls_first || !bound.is_valid(0);
        for (flag, &valid) in contends.iter_mut().zip(column.validity.as_deref().unwrap_or_default()) {
            *flag = if valid { *flag } else { null_contends };
        }
        Some(selection::flagged(&contends))
    }
}
