//! Sorts any number of rows: workers make sorted runs, sampled rows cut all runs alike, and each task sorts one part.

use std::sync::Mutex;

use crate::column::sort::{SortColumn, compare, sorted_rows};
use crate::column::{Batch, DataType};
use crate::error::Result;
use crate::exec::pipeline::Stream;
use crate::exec::runs::{Arrangement, PARTS, RunWriter, drain, task_rows, with_sequence};
use crate::runtime::{Runtime, lock};

const PURPOSE: &str = "a sort";

/// The fewest samples for each part. More make the parts more even.
const SAMPLES: usize = 24;

/// The columns at `outputs` of the sorted input, whose columns have these types.
pub fn sort<'a>(
    input: Stream<'_>,
    types: &[DataType],
    keys: &[SortColumn],
    outputs: Vec<usize>,
    runtime: &'a Runtime,
) -> Result<Stream<'a>> {
    let samples = Mutex::new(Vec::new());
    let stride = task_rows(runtime).div_ceil(SAMPLES);
    let arrange = |rows: &Batch| {
        // A worker gets its rows in sequence, so a stable sort needs no look at the numbers.
        let order = sorted_rows(rows, keys, usize::MAX);
        let mut samples = lock(&samples);
        // Runs of like data would give clumps of like samples if all started at the same row.
        let first = (samples.len() * 397) % stride.min(rows.rows);
        samples.push(rows.take(&Vec::from_iter(order.iter().copied().skip(first).step_by(stride))).compact());
        Arrangement { order, cuts: vec![0, rows.rows as u32] }
    };
    let mut runs = drain(input, runtime, || RunWriter::new(types, Box::new(arrange), PURPOSE, runtime).numbered())?;
    if let [run] = runs.held.as_slice() {
        let rows = run.rows.unpack_only(&runs.types, |position| outputs.contains(&position));
        return Ok(Stream::of_batch(rows.pick(&outputs), runs, runtime));
    }

    let keys = with_sequence(keys, types.len());
    let splitters = Splitters::new(&Batch::concat(&runs.types, &lock(&samples)), &keys);
    if runs.has_spilled() {
        let arrange = |rows: &Batch| {
            let order = sorted_rows(rows, &keys, usize::MAX);
            Arrangement { cuts: splitters.cut(rows, &|rank| order[rank] as usize), order }
        };
        let cut =
            drain(runs.stream_spilled(), runtime, || RunWriter::new(&runs.types, Box::new(arrange), PURPOSE, runtime))?;
        runs = cut;
    } else {
        let is_key = |position| keys.iter().any(|key| key.position == position);
        runtime.map(&mut runs.held, |run| {
            run.cuts = splitters.cut(&run.rows.unpack_only(&runs.types, is_key), &|rank| rank);
            Ok(())
        })?;
    }
    Ok(Stream::of_tasks(splitters.rows.rows + 1, move |part, emit| {
        let (rows, _memory) = runs.gather(&(part..part + 1), runtime)?;
        let (order, rows) = (sorted_rows(&rows, &keys, usize::MAX), rows.pick(&outputs));
        order.chunks(runtime.batch_rows).try_for_each(|order| emit(rows.take(order)))
    }))
}

/// Rows, in order, that divide the input evenly. Under `keys` no two rows of the input are equal.
struct Splitters<'a> {
    rows: Batch,
    keys: &'a [SortColumn],
}

impl<'a> Splitters<'a> {
    fn new(samples: &Batch, keys: &'a [SortColumn]) -> Self {
        let step = SAMPLES.max(samples.rows.div_ceil(PARTS));
        let chosen: Vec<u32> = sorted_rows(samples, keys, usize::MAX).into_iter().step_by(step).skip(1).collect();
        Self { rows: samples.take(&chosen), keys }
    }

    /// Where the splitters cut a batch. `row_of` gives the row that has a rank in the sorted order.
    fn cut(&self, batch: &Batch, row_of: &dyn Fn(usize) -> usize) -> Vec<u32> {
        let mut start = 0;
        let cuts = (0..self.rows.rows).map(|splitter| {
            let mut end = batch.rows;
            while start < end {
                let middle = start.midpoint(end);
                let before = compare(self.keys, batch, row_of(middle), &self.rows, splitter).is_lt();
                (start, end) = if before { (middle + 1, end) } else { (start, middle) };
            }
            start as u32
        });
        [0].into_iter().chain(cuts).chain([batch.rows as u32]).collect()
    }
}
