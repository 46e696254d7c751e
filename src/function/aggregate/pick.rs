//! Aggregates that keep the value of one row of each group, of any type: `first`, `last`, `max_by`, `max` of text.
//!
//! Within a batch, a group only notes which row leads. The winners are copied once, when the batch ends.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::method::{Aggregation, Call, Counted, Method, same_kind};
use crate::column::order::{compare_rows, float_key};
use crate::column::{DataType, Flat, ListSpan, NO_ROW, TextReader, Values, Vector};
use crate::error::Result;
use crate::function::bound::Accumulator;
use crate::runtime::simd;

#[derive(Clone, Copy)]
pub enum Rule {
    Any,
    First,
    Last,
    /// The row whose key compares this way to all others; of equals, the last.
    Extreme(Ordering),
}

/// Gives the first argument of the row that `rule` picks.
pub struct Pick {
    pub rule: Rule,
    /// Rows in which this argument is NULL are skipped. It is the key of [`Rule::Extreme`].
    pub key: Option<usize>,
}

pub fn by_position(call: &Call, rule: Rule) -> Result<Aggregation> {
    call.takes(1..=2)?;
    let key = (call.flag(1)? || call.options.ignore_nulls).then_some(0);
    let aggregation = Aggregation::new(call.types(), call.arguments[0].data_type.clone(), Pick { rule, key });
    Ok(Aggregation { depends_on_order: !matches!(rule, Rule::Any), ..aggregation })
}

pub fn by_key(call: &Call, wanted: Ordering) -> Result<Aggregation> {
    call.takes(2..=2)?;
    let pick = Pick { rule: Rule::Extreme(wanted), key: Some(1) };
    Ok(Aggregation::new(call.types(), call.arguments[0].data_type.clone(), pick))
}

/// A column whose rows compare without a look at its type.
trait Keys: Copy {
    fn compare(self, row: usize, other: Self, other_row: usize) -> Ordering;
}

impl Keys for &[i64] {
    #[inline(always)]
    fn compare(self, row: usize, other: Self, other_row: usize) -> Ordering {
        self[row].cmp(&other[other_row])
    }
}

impl Keys for &[f64] {
    #[inline(always)]
    fn compare(self, row: usize, other: Self, other_row: usize) -> Ordering {
        let (a, b) = (self[row], other[other_row]);
        a.partial_cmp(&b).unwrap_or_else(|| float_key(a).cmp(&float_key(b)))
    }
}

impl Keys for &TextReader<'_> {
    #[inline(always)]
    fn compare(self, row: usize, other: Self, other_row: usize) -> Ordering {
        self.get(row).compare(other.get(other_row))
    }
}

impl Keys for &Flat {
    fn compare(self, row: usize, other: Self, other_row: usize) -> Ordering {
        compare_rows(self, row, other, other_row)
    }
}

/// Evaluates `$body` with `$keys` bound to the array of columns `$columns`, as the fastest kind of [`Keys`].
macro_rules! with_keys {
    ($columns:expr, |$keys:ident| $body:expr) => {{
        let columns = $columns;
        match columns[0].values {
            Values::I64(_) => with_keys!(@ $keys = columns.map(Flat::slots::<i64>), $body),
            Values::F64(_) => with_keys!(@ $keys = columns.map(Flat::slots::<f64>), $body),
            Values::Text(_) => {
                let readers = columns.map(|column| column.texts().reader());
                with_keys!(@ $keys = readers.each_ref(), $body)
            }
            _ => with_keys!(@ $keys = columns, $body),
        }
    }};
    (@ $keys:ident = $typed:expr, $body:expr) => {{
        let $keys = $typed;
        $body
    }};
}

impl Pick {
    /// The rows that count, and of those the value and then, if it is another argument, the one that is `compared`.
    fn load(&self, arguments: &[Vector], compared: usize) -> (Counted, Vec<Flat>) {
        let counted = Counted::not_null(self.key.map(|key| &arguments[key]));
        let indexes = std::iter::once(0).chain((compared > 0).then_some(compared));
        let columns = indexes.map(|index| counted.of_flat(arguments[index].flat().into_owned())).collect();
        (counted, columns)
    }
}

impl Method for Pick {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator> {
        Box::new(Picks { pick: self, returns, slots: Vec::new(), kept: Vec::new(), kept_bytes: 0, live_bytes: 0 })
    }

    fn over_frames(&self, arguments: &[Vector], _rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        let (counted, columns) = self.load(arguments, self.key.unwrap_or(0));
        let frames = counted.frames(frames);
        let rows = match self.rule {
            Rule::Any | Rule::First => frames.iter().map(|frame| frame.row(0)).collect(),
            Rule::Last => frames.iter().map(|frame| frame.row(frame.length.wrapping_sub(1))).collect(),
            Rule::Extreme(wanted) => {
                with_keys!([&columns[columns.len() - 1]], |keys| sliding_extremes(keys[0], wanted, &frames))
            }
        };
        Ok(columns[0].take_or_null(&rows))
    }
}

/// The best row of each frame. The queue holds the rows that no later one has beaten, so the best is its first.
fn sliding_extremes(keys: impl Keys, wanted: Ordering, frames: &[ListSpan]) -> Vec<u32> {
    let (mut queue, mut first, mut end) = (Vec::<u32>::new(), 0, 0);
    let best = |frame: &ListSpan| {
        for row in end.max(frame.range().start)..frame.range().end {
            while queue.len() > first && keys.compare(queue[queue.len() - 1] as usize, keys, row) != wanted {
                queue.pop();
            }
            queue.push(row as u32);
        }
        end = frame.range().end;
        first += queue[first..].iter().take_while(|&&row| row < frame.start).count();
        queue.get(first).copied().unwrap_or(NO_ROW)
    };
    frames.iter().map(best).collect()
}

/// Marks a slot that is a row of the batch at hand, not of the kept columns.
const IN_BATCH: u32 = 1 << 31;

/// Kept rows that have lost are not worth dropping while they take less than this.
const SPARE_BYTES: usize = 1 << 16;

struct Picks {
    pick: Arc<Pick>,
    returns: DataType,
    /// For each group, its row of `kept`, or [`NO_ROW`].
    slots: Vec<u32>,
    kept: Vec<Flat>,
    kept_bytes: usize,
    /// What `kept_bytes` was when the losers were last dropped.
    live_bytes: usize,
}

/// Gives each row the slot of its group if it `beats` the holder. Returns the groups whose slot changed.
#[inline(always)]
fn compete(slots: &mut [u32], groups: &[u32], rows: Range<usize>, beats: impl Fn(usize, u32) -> bool) -> Vec<u32> {
    let mut changed = Vec::new();
    for (row, &group) in rows.clone().zip(&groups[rows]) {
        let slot = &mut slots[group as usize];
        if *slot == NO_ROW || beats(row, *slot) {
            if *slot == NO_ROW || *slot < IN_BATCH {
                changed.push(group);
            }
            *slot = IN_BATCH | row as u32;
        }
    }
    changed
}

/// The rows that can win if all are in one group.
fn contenders(keys: &Flat, wanted: Option<Ordering>) -> Range<usize> {
    let (Values::I64(keys), Some(wanted)) = (&keys.values, wanted) else {
        return 0..if wanted.is_some() { keys.len() } else { keys.len().min(1) };
    };
    // Inverting the bits reverses the order.
    let mask = -i64::from(wanted.is_lt());
    let best = simd::vectorized(
        #[inline(always)]
        || keys.iter().fold(i64::MIN, |best, key| best.max(key ^ mask)) ^ mask,
    );
    let block = keys.chunks(64).rposition(|block| block.contains(&best));
    block.map_or(0..0, |block| block * 64..keys.len().min(block * 64 + 64))
}

impl Picks {
    fn offer(&mut self, columns: &[Flat], groups: &[u32]) {
        if self.kept.is_empty() {
            self.kept = columns.iter().map(|column| column.slice(0..0).compact()).collect();
        }
        let (slots, key) = (&mut self.slots, columns.len() - 1);
        let wanted = match self.pick.rule {
            Rule::Any => None,
            Rule::First => Some(Ordering::Less),
            Rule::Last => Some(Ordering::Greater),
            Rule::Extreme(wanted) => Some(wanted),
        };
        let rows = if slots.len() == 1 { contenders(&columns[key], wanted) } else { 0..groups.len() };
        let changed = match wanted {
            None => compete(slots, groups, rows, |_, _| false),
            Some(wanted) => with_keys!([&self.kept[key], &columns[key]], |keys| {
                // Where the key is the value, an equal row would change nothing.
                let also = if key == 0 { wanted } else { Ordering::Equal };
                compete(slots, groups, rows, |row, slot| {
                    let order = keys[1].compare(row, keys[usize::from(slot >= IN_BATCH)], (slot & !IN_BATCH) as usize);
                    (order == wanted) | (order == also)
                })
            }),
        };
        if changed.is_empty() {
            return;
        }
        let keep = |(slot, &group): (u32, &u32)| std::mem::replace(&mut slots[group as usize], slot) & !IN_BATCH;
        let rows: Vec<u32> = (self.kept[0].len() as u32..).zip(&changed).map(keep).collect();
        for (kept, column) in self.kept.iter_mut().zip(columns) {
            let winners = column.take(&rows).compact();
            self.kept_bytes += winners.bytes();
            kept.append(&winners);
        }
        if self.kept_bytes > 2 * self.live_bytes + size_of_val(self.slots.as_slice()) + SPARE_BYTES {
            self.drop_losers();
        }
    }

    fn drop_losers(&mut self) {
        let held = self.slots.iter_mut().filter(|slot| **slot != NO_ROW);
        let rows: Vec<u32> = held.zip(0..).map(|(slot, new)| std::mem::replace(slot, new)).collect();
        self.kept.iter_mut().for_each(|column| *column = column.take(&rows).compact());
        self.kept_bytes = self.kept.iter().map(Flat::bytes).sum();
        self.live_bytes = self.kept_bytes;
    }
}

impl Accumulator for Picks {
    fn update(&mut self, arguments: &[Vector], groups: &[u32], group_count: usize) -> Result<()> {
        self.slots.resize(group_count, NO_ROW);
        let is_numbered = matches!(self.pick.rule, Rule::First | Rule::Last);
        let compared = if is_numbered { arguments.len() - 1 } else { self.pick.key.unwrap_or(0) };
        let (counted, columns) = self.pick.load(arguments, compared);
        self.offer(&columns, &counted.of(groups));
        Ok(())
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32], group_count: usize) -> Result<()> {
        self.slots.resize(group_count, NO_ROW);
        let other = same_kind::<Self>(other);
        let held = |(&from, &into): (&u32, &u32)| Some((*other.slots.get(from as usize)?, into));
        let (rows, groups): (Vec<u32>, Vec<u32>) =
            from.iter().zip(into).filter_map(held).filter(|&(row, _)| row != NO_ROW).unzip();
        if !rows.is_empty() {
            self.offer(&other.kept.iter().map(|column| column.take(&rows)).collect::<Vec<_>>(), &groups);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, group_count: usize) -> Result<Vector> {
        self.slots.resize(group_count, NO_ROW);
        let values = self.kept.into_iter().next().unwrap_or_else(|| Flat::empty(&self.returns));
        Ok(Vector::new(self.returns, values.take_or_null(&self.slots)))
    }

    fn bytes(&self) -> usize {
        self.slots.capacity() * size_of::<u32>() + self.kept_bytes
    }
}
