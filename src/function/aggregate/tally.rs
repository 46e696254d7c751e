//! Aggregates that count how often each distinct value occurs in a group: `mode` and `collect_set`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use hashbrown::HashTable;

use super::gather::arrays;
use super::log::{Log, check_collected};
use super::method::{Aggregation, Call, Counted, Method, moves, same_kind};
use crate::column::equal::narrow;
use crate::column::hash::{mix, words};
use crate::column::order::Direction;
use crate::column::{DataType, Flat, ListSpan, NO_ROW, Values, Vector, selection};
use crate::error::Result;
use crate::function::bound::Accumulator;

/// The distinct pairs of group and value, numbered in the order they came.
struct Distinct {
    table: HashTable<Pair>,
    log: Log,
}

struct Pair {
    /// The value, or its hash if it is longer.
    word: u64,
    group: u32,
    number: u32,
}

impl Distinct {
    fn new(data_type: &DataType) -> Self {
        Self { table: HashTable::new(), log: Log::new([data_type]) }
    }

    /// The number of each row's pair. No value is NULL.
    fn number(&mut self, values: &Flat, groups: &[u32]) -> Result<Vec<u32>> {
        self.number_by(&words(values), values, groups)
    }

    /// Goes by the words first, and compares the values afterwards, so that their cache misses overlap.
    fn number_by(&mut self, words: &[u64], values: &Flat, groups: &[u32]) -> Result<Vec<u32>> {
        let (mut numbers, fresh) = self.look_up(words, groups);
        if !fresh.is_empty() {
            self.log.append(&[values.take(&fresh)], &selection::within(Some(groups), fresh))?;
        }
        if matches!(values.values, Values::Bool(_) | Values::I64(_) | Values::F64(_)) {
            return Ok(numbers);
        }
        let mut equal = vec![true; numbers.len()];
        narrow(values, &self.log.columns[0], &numbers, &mut equal);
        if equal.contains(&false) {
            // A value whose word another has taken tries the next word.
            let rows = selection::matching(equal.len(), |row| !equal[row]);
            let words = Vec::from_iter(rows.iter().map(|&row| words[row as usize].wrapping_add(1)));
            let retried =
                self.number_by(&words, &values.take(&rows), &selection::within(Some(groups), rows.clone()))?;
            rows.iter().zip(retried).for_each(|(&row, number)| numbers[row as usize] = number);
        }
        Ok(numbers)
    }

    /// The number of each pair of word and group, and the rows whose pairs are new.
    fn look_up(&mut self, words: &[u64], groups: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let hash = |word: u64, group: u32| mix(u64::from(group).wrapping_mul(0xBF58_476D_1CE4_E5B9), word);
        let (table, mut fresh, mut numbers) = (&mut self.table, Vec::new(), vec![0; groups.len()]);
        for (row, ((&word, &group), number)) in (0..).zip(words.iter().zip(groups).zip(&mut numbers)) {
            if let Some(pair) = table.find(hash(word, group), |pair| pair.word == word && pair.group == group) {
                *number = pair.number;
            } else {
                *number = table.len() as u32;
                table.insert_unique(hash(word, group), Pair { word, group, number: *number }, |it| {
                    hash(it.word, it.group)
                });
                fresh.push(row);
            }
        }
        (numbers, fresh)
    }
}

/// Counts the distinct values in a frame that slides forward.
pub struct SlidingTally {
    /// The distinct values. Their positions are their numbers.
    values: Flat,
    numbers: Vec<u32>,
    counts: Vec<u32>,
    covered: std::ops::Range<usize>,
    frames: Vec<ListSpan>,
}

impl SlidingTally {
    pub fn new(column: &Vector, frames: &[ListSpan]) -> Result<Self> {
        let counted = Counted::not_null([column]);
        let (column, mut distinct) = (counted.of_flat(column.flat().into_owned()), Distinct::new(column.data_type()));
        let numbers = distinct.number(&column, &vec![0; column.len()])?;
        let values = distinct.log.columns.remove(0);
        Ok(Self {
            counts: vec![0; values.len()],
            values,
            numbers,
            covered: 0..0,
            frames: counted.frames(frames).into(),
        })
    }

    /// Moves on to frame `index`. `changed` gets a value's number, its old count and its new one.
    pub fn advance(&mut self, index: usize, mut changed: impl FnMut(u32, u32, u32)) {
        let frame = self.frames[index].range();
        for (rows, step) in moves(&self.covered, &frame) {
            for &number in &self.numbers[rows] {
                let old = self.counts[number as usize];
                self.counts[number as usize] = old.wrapping_add_signed(step);
                changed(number, old, old.wrapping_add_signed(step));
            }
        }
        self.covered = frame;
    }

    fn sets(mut self) -> Result<Flat> {
        let (mut present, mut places) = (Vec::new(), vec![0; self.counts.len()]);
        let (mut rows, mut spans, mut span) = (Vec::new(), Vec::new(), ListSpan::default());
        for index in 0..self.frames.len() {
            let mut has_lost = false;
            self.advance(index, |number, old, new| {
                if old == 0 {
                    places[number as usize] = present.len();
                    present.push(number);
                } else if new == 0 {
                    places[present[present.len() - 1] as usize] = places[number as usize];
                    present.swap_remove(places[number as usize]);
                    has_lost = true;
                }
            });
            // A set that has lost nothing shares the elements of the one before.
            let shared = if has_lost { 0 } else { span.length as usize };
            check_collected(rows.len() + present.len() - shared)?;
            span = ListSpan { start: (rows.len() - shared) as u32, length: present.len() as u32 };
            rows.extend_from_slice(&present[shared..]);
            spans.push(span);
        }
        Ok(arrays(self.values.take(&rows), spans))
    }

    fn modes(mut self, direction: Direction) -> Flat {
        let mut sorted: Vec<u32> = (0..self.values.len() as u32).collect();
        sorted.sort_by(|&a, &b| direction.compare(&self.values, a as usize, &self.values, b as usize));
        let mut ranks = vec![0; sorted.len()];
        (0..).zip(&sorted).for_each(|(rank, &number)| ranks[number as usize] = rank);
        // Every present value has an entry with at least its count. One that is too high is lowered once on top.
        let mut heap = BinaryHeap::<(u32, Reverse<u32>)>::new();
        let mut highest_entry = vec![0; sorted.len()];
        let frames = 0..self.frames.len();
        let mode = |index| {
            self.advance(index, |number, _, count| {
                if count > highest_entry[number as usize] {
                    highest_entry[number as usize] = count;
                    heap.push((count, Reverse(ranks[number as usize])));
                }
            });
            while let Some(&(claimed, rank)) = heap.peek() {
                let number = sorted[rank.0 as usize] as usize;
                let count = self.counts[number];
                if claimed == count {
                    return number as u32;
                }
                heap.pop();
                highest_entry[number] = count;
                heap.extend((count > 0).then_some((count, rank)));
            }
            NO_ROW
        };
        let rows: Vec<u32> = frames.map(mode).collect();
        self.values.take_or_null(&rows)
    }
}

#[derive(Clone, Copy)]
enum Tally {
    Set,
    /// The most frequent value; of several, the first in this direction.
    Mode(Direction),
}

impl Method for Tally {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator> {
        let element = returns.element().filter(|_| matches!(*self, Self::Set));
        let distinct = Distinct::new(element.unwrap_or(&returns));
        Box::new(Tallies { tally: *self, returns, distinct, counts: Vec::new() })
    }

    fn over_frames(&self, arguments: &[Vector], _rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        let sliding = SlidingTally::new(&arguments[0], frames)?;
        Ok(match *self {
            Self::Set => sliding.sets()?,
            Self::Mode(direction) => sliding.modes(direction),
        })
    }
}

struct Tallies {
    tally: Tally,
    returns: DataType,
    distinct: Distinct,
    counts: Vec<u64>,
}

impl Tallies {
    fn add(&mut self, values: &Flat, groups: &[u32], counts: impl Iterator<Item = u64>) -> Result<()> {
        let numbers = self.distinct.number(values, groups)?;
        if let Tally::Mode(_) = self.tally {
            self.counts.resize(self.distinct.table.len(), 0);
            numbers.into_iter().zip(counts).for_each(|(number, count)| self.counts[number as usize] += count);
        }
        Ok(())
    }
}

impl Accumulator for Tallies {
    fn update(&mut self, arguments: &[Vector], groups: &[u32], _group_count: usize) -> Result<()> {
        let counted = Counted::not_null(&arguments[..1]);
        self.add(&counted.of_flat(arguments[0].flat().into_owned()), &counted.of(groups), std::iter::repeat(1))
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32], _group_count: usize) -> Result<()> {
        let other = same_kind::<Self>(other);
        let values = &other.distinct.log.columns[0];
        let (rows, groups) = other.distinct.log.select(from, into);
        self.add(&values.take(&rows), &groups, rows.iter().map(|&row| other.counts[row as usize]))
    }

    fn finish(self: Box<Self>, group_count: usize) -> Result<Vector> {
        let log = self.distinct.log;
        let results = match self.tally {
            Tally::Set => {
                let (mut columns, spans) = log.into_groups(group_count, false);
                arrays(columns.remove(0), spans)
            }
            Tally::Mode(direction) => {
                let values = &log.columns[0];
                let before = |&a: &u32, &b: &u32| {
                    let (a, b) = (a as usize, b as usize);
                    self.counts[b].cmp(&self.counts[a]).then_with(|| direction.compare(values, a, values, b))
                };
                let mode = |group| log.rows_of(group).iter().copied().min_by(before).unwrap_or(NO_ROW);
                values.take_or_null(&(0..group_count as u32).map(mode).collect::<Vec<_>>())
            }
        };
        Ok(Vector::new(self.returns, results))
    }

    fn bytes(&self) -> usize {
        self.distinct.table.allocation_size() + self.distinct.log.bytes() + self.counts.capacity() * size_of::<u64>()
    }
}

pub fn collect_set(call: &Call) -> Result<Aggregation> {
    call.takes(1..=1)?;
    Ok(Aggregation::new(call.types(), DataType::array(call.arguments[0].data_type.clone()), Tally::Set))
}

pub fn mode(call: &Call) -> Result<Aggregation> {
    let direction = call.order_key()?;
    call.takes(if direction.is_some() { 0..=0 } else { 1..=2 })?;
    // The flag asks for the lowest of equally frequent values, which is what is always given.
    call.flag(1)?;
    let tally = Tally::Mode(direction.unwrap_or(Direction::ASCENDING));
    Ok(Aggregation::new(call.types(), call.arguments[0].data_type.clone(), tally))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::column::Texts;

    #[test]
    fn texts_that_share_a_word_get_their_own_numbers() {
        let mut distinct = Distinct::new(&DataType::String);
        let mut number = |texts: [&str; 4]| distinct.number_by(&[7; 4], &Flat::new(Texts::from_iter(texts)), &[0; 4]);
        assert_eq!(number(["a", "a text that is long", "a", "a text that is lonG"]).unwrap(), [0, 1, 0, 2]);
        assert_eq!(number(["a text that is lonG", "b", "a text that is long", "a"]).unwrap(), [2, 3, 1, 0]);
    }
}
