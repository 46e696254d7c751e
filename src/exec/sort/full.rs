//! Sorts any number of rows: workers make sorted runs, sampled keys cut all runs alike, and each task sorts one part.

use super::rows::{SortColumn, compare, sorted_rows, with_sequence};
use crate::column::{Batch, DataType};
use crate::error::Result;
use crate::exec::pipeline::{Sink, Stream};
use crate::exec::runs::{Arrangement, PARTS, Run, RunWriter, Runs, Sequence, task_rows};
use crate::runtime::Runtime;

/// Samples for each part. More make the parts more even.
const SAMPLES: usize = 16;

/// Drains a stream into runs whose last column is the rows' [`Sequence`] number.
pub fn numbered_runs<'a>(
    input: Stream<'_>,
    types: &[DataType],
    new_writer: impl Fn() -> RunWriter<'a> + Sync,
    runtime: &Runtime,
) -> Result<Runs> {
    struct Numbering<'a>(Sequence, RunWriter<'a>);

    impl Sink for Numbering<'_> {
        fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
            self.1.push(&self.0.number(morsel, batch))
        }
    }

    let sinks = input.run(runtime, || Numbering(Sequence::default(), new_writer()))?;
    Runs::new(types, sinks.into_iter().map(|sink| sink.1).collect(), runtime)
}

/// The columns at `outputs` of the sorted input, whose columns have these types.
pub fn sort<'a>(
    input: Stream<'_>,
    types: &[DataType],
    keys: &[SortColumn],
    outputs: Vec<usize>,
    runtime: &'a Runtime,
) -> Result<Stream<'a>> {
    let total_keys = with_sequence(keys, types.len());
    let types = [types, &[Sequence::TYPE]].concat();
    // A worker gets its rows in sequence, so a stable sort needs no look at the numbers.
    let arrange =
        |rows: &Batch| Arrangement { order: sorted_rows(rows, keys, usize::MAX), cuts: vec![0, rows.rows as u32] };
    let mut runs =
        numbered_runs(input, &types, || RunWriter::new(&types, Box::new(arrange), "a sort", runtime), runtime)?;
    if let [run] = runs.runs.as_slice() {
        return Ok(Stream::of_batch(run.rows.pick(&outputs), runs, runtime));
    }
    let parts = cut_alike(&mut runs, &total_keys, runtime)?;
    Ok(Stream::of_tasks(parts, move |part, emit| {
        let rows = runs.gather(&(part..part + 1));
        let (order, rows) = (sorted_rows(&rows, &total_keys, usize::MAX), rows.pick(&outputs));
        order.chunks(runtime.batch_rows).try_for_each(|order| emit(rows.take(order)))
    }))
}

/// Cuts all runs at the same sampled rows, and returns the number of parts. Under `keys` no two rows are equal.
fn cut_alike(runs: &mut Runs, keys: &[SortColumn], runtime: &Runtime) -> Result<usize> {
    let total = runs.rows_in(&(0..1));
    let stride = (task_rows(runtime).max(total.div_ceil(PARTS)) / SAMPLES).max(1);
    let sample = |(index, run): (usize, &Run)| {
        // Runs of like data would give clumps of like samples if all started at the same row.
        let first = index * stride / runs.runs.len();
        run.rows.take(&Vec::from_iter((first as u32..run.rows.rows as u32).step_by(stride))).compact()
    };
    let samples = Batch::concat(&runs.types, &runs.runs.iter().enumerate().map(sample).collect::<Vec<_>>());
    let splitters: Vec<u32> = sorted_rows(&samples, keys, usize::MAX).into_iter().step_by(SAMPLES).skip(1).collect();
    runtime.map(&mut runs.runs, |run| {
        let mut start = 0;
        let cuts = splitters.iter().map(|&splitter| {
            let mut end = run.rows.rows;
            while start < end {
                let middle = start.midpoint(end);
                if compare(keys, &run.rows, middle, &samples, splitter as usize).is_lt() {
                    start = middle + 1
                } else {
                    end = middle
                }
            }
            start as u32
        });
        run.cuts = [0].into_iter().chain(cuts).chain([run.rows.rows as u32]).collect();
        Ok(())
    })?;
    Ok(splitters.len() + 1)
}
