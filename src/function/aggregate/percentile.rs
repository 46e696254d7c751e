//! Percentiles and the median, all exact. A group keeps its values as ordered integers, and selects among them.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::extreme::{double_from_ordered, ordered_doubles};
use super::fold::{Fold, Load, State, values};
use super::gather::{Gather, arrays};
use super::method::{Aggregation, Call, Method, moves};
use super::sum::widest_interval;
use crate::column::hash::mix;
use crate::column::order::float_key;
use crate::column::{DataType, Flat, ListSpan, Physical, Primitive, Value, Vector, selection};
use crate::error::{Error, Result};
use crate::function::bound::Accumulator;
use crate::runtime::BATCH_ROWS;

#[derive(Clone, Default)]
struct Numbers<T: Key>(SmallVec<T, 2>);

trait Key: Primitive + Ord {}
impl<T: Primitive + Ord> Key for T {}

impl<T: Key> State for Numbers<T> {
    type Input = T;

    #[inline(always)]
    fn add(&mut self, input: T) {
        self.0.push(input);
    }

    fn merge(&mut self, other: &Self) {
        self.add_all(&other.0);
    }

    fn add_all(&mut self, inputs: &[T]) {
        self.0.extend(inputs);
    }

    fn heap_bytes(&self) -> usize {
        if self.0.spilled() { self.0.capacity() * size_of::<T>() } else { 0 }
    }
}

/// The neighbours between which a percentile lies, and its distance from the first, below one.
type Between<T> = Option<(T, T, f64)>;

/// The percentiles that a call asks for.
#[derive(Clone)]
struct Request {
    fractions: Vec<f64>,
    is_array: bool,
    /// Lies between two values rather than on one.
    interpolates: bool,
    descending: bool,
}

impl Request {
    /// Adds each percentile of `count` values. `nth` finds the values of a rank and, if asked, of the next.
    fn locate<T>(&self, count: u64, found: &mut Vec<Between<T>>, mut nth: impl FnMut(u64, bool) -> (T, T)) {
        found.extend(self.fractions.iter().map(|fraction| {
            let last = count.checked_sub(1)?;
            let position = if self.interpolates {
                last as f64 * fraction
            } else {
                ((count as f64 * fraction).ceil() - 1.0).max(0.0)
            };
            let rank = (position as u64).min(last);
            let distance = if rank < last { position - rank as f64 } else { 0.0 };
            if self.descending {
                let (lower, upper) = nth(last - rank - u64::from(distance > 0.0), distance > 0.0);
                return Some((upper, lower, distance));
            }
            let (lower, upper) = nth(rank, distance > 0.0);
            Some((lower, upper, distance))
        }));
    }

    fn select<T: Key>(&self, values: &mut [T], found: &mut Vec<Between<T>>) {
        self.locate(values.len() as u64, found, |rank, with_next| {
            let mut near = around_rank(values, rank as usize);
            let (values, rank) = near.as_mut().map_or((&mut *values, rank as usize), |(near, rank)| (near, *rank));
            let (_, &mut value, above) = values.select_nth_unstable(rank);
            (value, if with_next { above.iter().copied().min().unwrap_or(value) } else { value })
        });
    }

    /// Frames that overlap the first of them are ranked together, so the time for a row is logarithmic in the width.
    fn slide<T: Key>(&self, values: &[T], mut frames: &[ListSpan]) -> Vec<Between<T>> {
        let (mut found, mut ranked) = (Vec::with_capacity(frames.len()), Ranked::default());
        while let Some(first) = frames.first() {
            let overlapping = frames[1..].iter().take_while(|frame| frame.range().start < first.range().end).count();
            let (block, rest) = frames.split_at(1 + overlapping);
            let offset = first.range().start;
            let values = &values[offset..block[overlapping].range().end];
            frames = rest;
            if overlapping == 0 {
                self.select(&mut values.to_vec(), &mut found);
                continue;
            }
            ranked.reset(values);
            for frame in block {
                ranked.cover(frame.range().start - offset..frame.range().end - offset);
                self.locate(frame.length.into(), &mut found, |rank, with_next| {
                    let value = ranked.nth(rank as u32);
                    (value, if with_next { ranked.nth(rank as u32 + 1) } else { value })
                });
            }
        }
        found
    }

    fn result_type(&self, element: DataType) -> DataType {
        if self.is_array { DataType::array(element) } else { element }
    }

    /// Groups `results`, which has each row's percentiles one after another, into arrays if the call wants them.
    fn shape(&self, results: Flat) -> Flat {
        if !self.is_array {
            return results;
        }
        let length = self.fractions.len();
        let starts = (0..results.len()).step_by(length);
        let spans = starts.clone().map(|start| ListSpan { start: start as u32, length: length as u32 }).collect();
        let validity = starts.map(|start| results.is_valid(start)).collect();
        Flat::with_validity(arrays(results, spans).values, validity)
    }
}

/// Of very many values, a few that include those of `rank` and the next rank, and the rank among the few.
/// A sample suggests the bounds (Floyd and Rivest); `None` if they miss.
fn around_rank<T: Key>(values: &[T], rank: usize) -> Option<(Vec<T>, usize)> {
    const SAMPLE: u64 = 16_384;
    /// Four standard deviations of a rank in the sample.
    const MARGIN: usize = 256;
    let count = Some(values.len() as u64).filter(|&count| count > 16 * SAMPLE)?;
    let mut sample: Vec<T> = (0..SAMPLE).map(|draw| values[(mix(1, draw) % count) as usize]).collect();
    sample.sort_unstable();
    let middle = (rank as u64 * SAMPLE / count) as usize;
    let (low, high) = (*sample.get(middle.checked_sub(MARGIN)?)?, *sample.get(middle + MARGIN)?);
    let (mut near, mut below) = (Vec::new(), 0);
    for block in values.chunks(BATCH_ROWS) {
        below += block.iter().filter(|&&value| value < low).count();
        let inside = selection::matching(block.len(), |row| (low <= block[row]) & (block[row] <= high));
        near.extend(inside.into_iter().map(|row| block[row as usize]));
    }
    rank.checked_sub(below).filter(|rank| rank + 1 < near.len()).map(|rank| (near, rank))
}

/// Some values, of which a stretch is covered. It finds the covered value of any rank.
#[derive(Default)]
struct Ranked<T> {
    /// Each value with its row.
    sorted: Vec<(T, u32)>,
    /// For each row, its place in `sorted`.
    places: Vec<u32>,
    /// A bit for each place that is covered.
    bits: Vec<u64>,
    /// A Fenwick tree of the bits set in each word. Its length is a power of two, and item 0 is unused.
    tree: Vec<u32>,
    covered: Range<usize>,
}

impl<T: Key> Ranked<T> {
    fn reset(&mut self, values: &[T]) {
        self.sorted.clear();
        self.sorted.extend(values.iter().copied().zip(0..));
        self.sorted.sort_unstable_by_key(|&(value, _)| value);
        self.places.resize(values.len(), 0);
        (0..).zip(&self.sorted).for_each(|(place, &(_, row))| self.places[row as usize] = place);
        let words = values.len().div_ceil(64).next_power_of_two();
        self.bits.clear();
        self.bits.resize(words, 0);
        self.tree.clear();
        self.tree.resize(words, 0);
        self.covered = 0..0;
    }

    fn cover(&mut self, rows: Range<usize>) {
        for (moved, step) in moves(&self.covered, &rows) {
            for &place in &self.places[moved] {
                self.bits[place as usize / 64] ^= 1 << (place % 64);
                let mut node = place as usize / 64 + 1;
                while let Some(count) = self.tree.get_mut(node) {
                    *count = count.wrapping_add_signed(step);
                    node += node.isolate_lowest_one();
                }
            }
        }
        self.covered = rows;
    }

    fn nth(&self, mut rank: u32) -> T {
        // Both searches halve a range: they skip its lower half if that has no more than `rank` set bits.
        let mut skips = |count: u32, width: usize| {
            let (rest, skipped) =
                std::hint::select_unpredictable(count <= rank, (rank.wrapping_sub(count), width), (rank, 0));
            rank = rest;
            skipped
        };
        let levels = (0..self.tree.len().ilog2()).rev().map(|level| 1 << level);
        let word = levels.fold(0, |word, width| word + skips(self.tree[word + width], width));
        let halve =
            |bit: usize, width: usize| bit + skips((self.bits[word] >> bit << (64 - width)).count_ones(), width);
        self.sorted[word * 64 + [32, 16, 8, 4, 2, 1].into_iter().fold(0, halve)].0
    }
}

struct Percentiles<T: Key> {
    request: Request,
    convert: fn(&[Between<T>]) -> Flat,
    fold: Arc<Fold<Numbers<T>>>,
}

impl<T: Key> Percentiles<T> {
    fn new(request: &Request, load: Load<T>, convert: fn(&[Between<T>]) -> Flat) -> Self {
        let wanted = request.clone();
        let fold = Fold::new(load, move |groups: &mut [Numbers<T>]| {
            let mut found = Vec::with_capacity(groups.len());
            groups.iter_mut().for_each(|group| wanted.select(&mut group.0, &mut found));
            Ok(wanted.shape(convert(&found)))
        });
        Self { request: request.clone(), convert, fold: Arc::new(fold) }
    }
}

impl<T: Key> Method for Percentiles<T> {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator> {
        self.fold.clone().accumulator(returns)
    }

    fn over_frames(&self, arguments: &[Vector], rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        let found = self.fold.with_frames(arguments, rows, frames, |values, frames| self.request.slide(values, frames));
        Ok(self.request.shape((self.convert)(&found)))
    }
}

fn interpolate(lower: f64, upper: f64, distance: f64) -> f64 {
    if distance == 0.0 || lower == upper { lower } else { (1.0 - distance) * lower + distance * upper }
}

fn stored<T: Key>(found: &[Between<T>]) -> Flat {
    found.iter().map(|between| between.map(|(value, ..)| value)).collect()
}

fn doubles(found: &[Between<i64>]) -> Flat {
    let value =
        |(lower, upper, distance)| interpolate(double_from_ordered(lower), double_from_ordered(upper), distance);
    found.iter().map(|between| between.map(value)).collect()
}

fn intervals(found: &[Between<i64>]) -> Flat {
    let value = |(lower, upper, distance)| interpolate(lower as f64, upper as f64, distance) as i64;
    found.iter().map(|between| between.map(value)).collect()
}

/// Reads the percentage argument: a fraction, or an array of them.
fn request(call: &Call, index: usize, interpolates: bool) -> Result<Request> {
    let read = |value: &Value| match value {
        Value::Array(items) if !items.is_empty() => {
            Some((items.iter().map(Value::as_double).collect::<Option<_>>()?, true))
        }
        single => Some((vec![single.as_double()?], false)),
    };
    let (fractions, is_array) = call.constant(index, "a percentage from 0 to 1", read)?.unwrap_or((vec![0.5], false));
    if let Some(wrong) = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        return Err(Error::sql(format!("the percentage of `{}` must be from 0 to 1, not {wrong}", call.name)));
    }
    let descending = call.order_key()?.is_some_and(|direction| direction.descending);
    Ok(Request { fractions, is_array, interpolates, descending })
}

/// Percentiles of argument `index` as DOUBLE, or of intervals as intervals.
fn numeric(call: &Call, index: usize, request: &Request) -> Result<Aggregation> {
    let mut parameters = call.types();
    if let DataType::Interval { end, .. } = parameters[index] {
        let load: [Load<i64>; 2] = [values, |arguments, rows| values(&arguments[1..], rows)];
        let method = Percentiles::new(request, load[index], intervals);
        return Ok(Aggregation::new(parameters, request.result_type(widest_interval(end)), method));
    }
    parameters[index] = call.double(index)?;
    let load: [Load<i64>; 2] = [ordered_doubles, |arguments, rows| ordered_doubles(&arguments[1..], rows)];
    Ok(Aggregation::new(
        parameters,
        request.result_type(DataType::Double),
        Percentiles::new(request, load[index], doubles),
    ))
}

pub fn median(call: &Call) -> Result<Aggregation> {
    call.takes(1..=1)?;
    numeric(call, 0, &request(call, 1, true)?)
}

pub fn percentile(call: &Call) -> Result<Aggregation> {
    call.takes(2..=3)?;
    let request = request(call, 1, true)?;
    match call.arguments.get(2) {
        None => numeric(call, 0, &request),
        Some(frequency) if frequency.data_type.is_integer() => {
            let parameters = vec![call.double(0)?, call.arguments[1].data_type.clone(), DataType::BigInt];
            let returns = request.result_type(DataType::Double);
            Ok(Gather::aggregation(parameters, returns, [0, 2], false, move |columns, spans| {
                weighted(&request, columns, spans)
            }))
        }
        Some(_) => Err(call.mismatch(2, "an integer")),
    }
}

/// Percentiles of the first column, whose values count as often as the second says.
fn weighted(request: &Request, columns: &[Flat], spans: &[ListSpan]) -> Result<Flat> {
    let (values, frequencies, mut found) = (columns[0].slots::<f64>(), columns[1].slots::<i64>(), Vec::new());
    for span in spans {
        let mut rows: Vec<usize> = span.range().filter(|&row| columns[1].is_valid(row)).collect();
        rows.sort_unstable_by_key(|&row| float_key(values[row]));
        let (mut count, mut ends) = (0_u64, Vec::with_capacity(rows.len()));
        for frequency in rows.iter().map(|&row| frequencies[row]) {
            let wrong = || Error::new(format!("the frequency {frequency} of `percentile` is negative or too large"));
            count = u64::try_from(frequency).ok().and_then(|more| count.checked_add(more)).ok_or_else(wrong)?;
            ends.push(count);
        }
        let nth = |rank: u64| values[rows[ends.partition_point(|&end| end <= rank)]];
        request.locate(count, &mut found, |rank, with_next| (nth(rank), nth(rank + u64::from(with_next))));
    }
    let value = |(lower, upper, distance)| interpolate(lower, upper, distance);
    Ok(request.shape(found.iter().map(|between| between.map(value)).collect()))
}

/// `percentile_cont` if it interpolates, else `percentile_disc`.
pub fn within_group(call: &Call, interpolates: bool) -> Result<Aggregation> {
    call.takes(1..=1)?;
    if call.order_key()?.is_none() {
        return Err(Error::sql(format!("`{}` needs WITHIN GROUP (ORDER BY …)", call.name)));
    }
    numeric(call, 1, &request(call, 0, interpolates)?)
}

/// One of the values, in their own type. The accuracy that may be given is always met.
pub fn approx_percentile(call: &Call) -> Result<Aggregation> {
    call.takes(2..=3)?;
    call.constant(2, "the accuracy, above 0", |value| value.as_int().filter(|accuracy| *accuracy > 0))?;
    let (request, mut parameters) = (request(call, 1, false)?, call.types());
    if !matches!(parameters[0].physical(), Physical::I64 | Physical::I128 | Physical::F64) {
        parameters[0] = call.double(0)?;
    }
    let returns = request.result_type(parameters[0].clone());
    Ok(match parameters[0].physical() {
        Physical::I64 => Aggregation::new(parameters, returns, Percentiles::<i64>::new(&request, values, stored)),
        Physical::I128 => Aggregation::new(parameters, returns, Percentiles::<i128>::new(&request, values, stored)),
        _ => Aggregation::new(parameters, returns, Percentiles::new(&request, ordered_doubles, doubles)),
    })
}
