//! Aggregates that fold their rows into one [`State`] for each group. Rows with a NULL argument are skipped.
//!
//! An aggregate supplies the arithmetic for one value; the loops are here, for groups and for sliding frames.

use std::sync::Arc;

use super::method::{Counted, Method, same_kind};
use crate::column::{Buffer, DataType, Flat, ListSpan, Primitive, Vector};
use crate::error::Result;
use crate::function::bound::Accumulator;
use crate::runtime::{BATCH_ROWS, simd};

/// Adding to a state waits for the addition before it, so neighbouring rows go to this many separate states.
const LANES: usize = 4;

/// Up to this many groups, neighbouring rows share a group often enough to need lanes.
const FEW_GROUPS: usize = 16;

/// From this mean length, runs of one group are reduced one at a time.
const LONG_RUN: usize = 24;

/// States that take more than this miss the cache, and are fetched ahead.
const CACHED_BYTES: usize = 512 << 10;
const FETCH_AHEAD: usize = 24;

/// The summary of some rows, in any order. The default is that of no rows.
pub trait State: Clone + Default + Send + Sync + 'static {
    type Input: Copy;

    /// Whether it owns memory, which makes a merge dear.
    const GROWS: bool = std::mem::needs_drop::<Self>();

    fn add(&mut self, input: Self::Input);

    fn merge(&mut self, other: &Self);

    #[inline(always)]
    fn add_all(&mut self, inputs: &[Self::Input]) {
        let mut lanes: [Self; LANES] = Default::default();
        let (blocks, rest) = if Self::GROWS { (&[][..], inputs) } else { inputs.as_chunks::<LANES>() };
        for block in blocks {
            lanes.iter_mut().zip(block).for_each(|(lane, &input)| lane.add(input));
        }
        lanes.iter().for_each(|lane| self.merge(lane));
        rest.iter().for_each(|&input| self.add(input));
    }

    fn heap_bytes(&self) -> usize {
        0
    }
}

/// Makes an input for each of so many rows, NULL or not, from the arguments.
pub type Load<T> = fn(&[Vector], usize) -> Buffer<T>;

/// The [`Load`] of the first argument as it is.
pub fn values<T: Primitive>(arguments: &[Vector], _rows: usize) -> Buffer<T> {
    arguments[0].buffer()
}

type Finish<S> = Box<dyn Fn(&mut [S]) -> Result<Flat> + Send + Sync>;

pub struct Fold<S: State> {
    load: Load<S::Input>,
    finish: Finish<S>,
    skips_nulls: bool,
}

impl<S: State> Fold<S> {
    pub fn new(load: Load<S::Input>, finish: impl Fn(&mut [S]) -> Result<Flat> + Send + Sync + 'static) -> Self {
        Self { load, finish: Box::new(finish), skips_nulls: true }
    }

    /// A fold whose result for a state is a number or NULL.
    pub fn each<T: Primitive>(load: Load<S::Input>, result: impl Fn(&S) -> Option<T> + Send + Sync + 'static) -> Self {
        Self::new(load, move |states| Ok(states.iter().map(&result).collect()))
    }

    /// For a fold that loads a NULL as an input which changes nothing. That is faster than skipping the row.
    pub fn loading_nulls(self) -> Self {
        Self { skips_nulls: false, ..self }
    }

    fn counted(&self, arguments: &[Vector]) -> Counted {
        Counted::not_null(if self.skips_nulls { arguments } else { &[] })
    }

    /// Calls `compute` with the inputs that count, and the frames over those.
    pub fn with_frames<T>(
        &self,
        arguments: &[Vector],
        rows: usize,
        frames: &[ListSpan],
        compute: impl FnOnce(&[S::Input], &[ListSpan]) -> T,
    ) -> T {
        let counted = self.counted(arguments);
        compute(&counted.of(&(self.load)(arguments, rows)), &counted.frames(frames))
    }
}

impl<S: State> Method for Fold<S> {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator> {
        Box::new(States { fold: self, returns, states: Vec::new(), heap_bytes: 0 })
    }

    fn over_frames(&self, arguments: &[Vector], rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        self.with_frames(arguments, rows, frames, |inputs, frames| {
            let mut slider = Slider::<S>::default();
            let (mut results, mut states) = ((self.finish)(&mut [])?, Vec::new());
            results.reserve(frames.len());
            for frames in frames.chunks(BATCH_ROWS) {
                states.clear();
                states.extend(frames.iter().map(|frame| slider.advance(inputs, *frame)));
                results.append(&(self.finish)(&mut states)?);
            }
            Ok(results)
        })
    }
}

/// The state of a frame that slides forward, in constant time for each row.
///
/// Nothing is ever subtracted, so a value that has left the frame leaves no trace. The frame is cut at `middle`:
/// the part before it has a stored state for each possible start, and the part after it has one running state.
#[derive(Default)]
struct Slider<S> {
    /// Item `i` is the state of the `i + 1` rows before `middle`.
    front: Vec<S>,
    middle: usize,
    back: S,
    end: usize,
}

impl<S: State> Slider<S> {
    #[inline(always)]
    fn advance(&mut self, inputs: &[S::Input], frame: ListSpan) -> S {
        let std::ops::Range { start, end } = frame.range();
        if start >= self.end {
            (self.middle, self.end, self.back) = (start, start, S::default());
        } else if start > self.middle {
            let mut suffix = S::default();
            self.front.clear();
            self.front.extend(inputs[start..end].iter().rev().map(|&input| {
                suffix.add(input);
                suffix.clone()
            }));
            (self.middle, self.end, self.back) = (end, end, S::default());
        }
        match &inputs[self.end..end] {
            many if many.len() >= LONG_RUN => add_run(&mut self.back, many),
            few => few.iter().for_each(|&input| self.back.add(input)),
        }
        self.end = end;
        let mut state = self.back.clone();
        if start < self.middle {
            state.merge(&self.front[self.middle - start - 1]);
        }
        state
    }
}

#[inline(never)]
fn add_run<S: State>(state: &mut S, inputs: &[S::Input]) {
    simd::vectorized(
        #[inline(always)]
        || state.add_all(inputs),
    );
}

struct States<S: State> {
    fold: Arc<Fold<S>>,
    returns: DataType,
    states: Vec<S>,
    heap_bytes: usize,
}

/// Changes a state, and keeps the count of the memory that states own.
#[inline(always)]
fn change<S: State>(state: &mut S, heap_bytes: &mut usize, change: impl FnOnce(&mut S)) {
    let before = state.heap_bytes();
    change(state);
    *heap_bytes = *heap_bytes + state.heap_bytes() - before;
}

impl<S: State> States<S> {
    fn add_runs(&mut self, mut inputs: &[S::Input], mut groups: &[u32]) {
        while let Some(&group) = groups.first() {
            let length = if self.states.len() == 1 { groups.len() } else { run_length(groups) };
            change(&mut self.states[group as usize], &mut self.heap_bytes, |state| add_run(state, &inputs[..length]));
            (inputs, groups) = (&inputs[length..], &groups[length..]);
        }
    }

    fn add_in_lanes(&mut self, inputs: &[S::Input], groups: &[u32]) {
        let mut lanes: [[S; FEW_GROUPS]; LANES] = Default::default();
        let ((input_blocks, input_rest), (group_blocks, group_rest)) =
            (inputs.as_chunks::<LANES>(), groups.as_chunks::<LANES>());
        for (inputs, groups) in input_blocks.iter().zip(group_blocks) {
            for lane in 0..LANES {
                lanes[lane][groups[lane] as usize % FEW_GROUPS].add(inputs[lane]);
            }
        }
        for lane in &lanes {
            self.states.iter_mut().zip(lane).for_each(|(state, part)| state.merge(part));
        }
        self.add_scattered(input_rest, group_rest);
    }

    fn add_scattered(&mut self, inputs: &[S::Input], groups: &[u32]) {
        let (states, mut heap_bytes) = (self.states.as_mut_slice(), self.heap_bytes);
        let ahead = groups.get(FETCH_AHEAD..).filter(|_| size_of_val(states) > CACHED_BYTES).unwrap_or_default();
        for ((&input, &group), &later) in inputs.iter().zip(groups).zip(ahead) {
            simd::prefetch(&states[later as usize]);
            change(&mut states[group as usize], &mut heap_bytes, |state| state.add(input));
        }
        for (&input, &group) in inputs[ahead.len()..].iter().zip(&groups[ahead.len()..]) {
            change(&mut states[group as usize], &mut heap_bytes, |state| state.add(input));
        }
        self.heap_bytes = heap_bytes;
    }
}

/// How many of the first rows share a group.
fn run_length(groups: &[u32]) -> usize {
    let blocks = groups.as_chunks::<8>().0.iter().take_while(|&&block| block == [groups[0]; 8]).count();
    blocks * 8 + groups[blocks * 8..].iter().take_while(|&&group| group == groups[0]).count()
}

/// Judged from the first rows alone: a wrong guess only costs time.
fn has_long_runs(groups: &[u32]) -> bool {
    let sample = &groups[..groups.len().min(8 * LONG_RUN)];
    sample.iter().zip(sample.iter().skip(1)).filter(|(a, b)| a != b).count() * LONG_RUN < sample.len()
}

impl<S: State> Accumulator for States<S> {
    fn update(&mut self, arguments: &[Vector], groups: &[u32], group_count: usize) -> Result<()> {
        self.states.resize(group_count, S::default());
        let counted = self.fold.counted(arguments);
        let inputs = (self.fold.load)(arguments, groups.len());
        let inputs = counted.of(&inputs);
        let groups = if group_count == 1 { groups[..inputs.len()].into() } else { counted.of(groups) };
        if has_long_runs(&groups) {
            self.add_runs(&inputs, &groups);
        } else if !S::GROWS && group_count <= FEW_GROUPS && groups.len() > FEW_GROUPS * LANES * 4 {
            self.add_in_lanes(&inputs, &groups);
        } else {
            self.add_scattered(&inputs, &groups);
        }
        Ok(())
    }

    fn merge(&mut self, other: &dyn Accumulator, from: &[u32], into: &[u32], group_count: usize) -> Result<()> {
        self.states.resize(group_count, S::default());
        let others = &same_kind::<Self>(other).states;
        let fetch = |&from: &u32| simd::prefetch(others.as_ptr().wrapping_add(from as usize));
        let mut ahead = from.iter();
        ahead.by_ref().take(FETCH_AHEAD).for_each(fetch);
        for (&from, &into) in from.iter().zip(into) {
            ahead.next().into_iter().for_each(fetch);
            if let Some(other) = others.get(from as usize) {
                change(&mut self.states[into as usize], &mut self.heap_bytes, |state| state.merge(other));
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, group_count: usize) -> Result<Vector> {
        self.states.resize(group_count, S::default());
        Ok(Vector::new(self.returns, (self.fold.finish)(&mut self.states)?))
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<S>() + self.heap_bytes
    }
}
