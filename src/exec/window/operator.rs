//! Brings each partition's rows together and in order: in memory if they fit, and else on a tape.

use std::sync::Mutex;

use super::calls::{PURPOSE, Window};
use super::pieces::compute_on_tape;
use crate::column::sort::{SortColumn, sorted_rows};
use crate::column::{DataType, Physical};
use crate::error::{ErrorKind, Result};
use crate::exec::pipeline::Stream;
use crate::exec::runs::{RunWriter, Tape, drain, plan_tasks, with_sequence};
use crate::exec::sort::sort;
use crate::runtime::{Runtime, lock};

impl<'a> Window<'a> {
    pub fn run(self, input: Stream<'a>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        if self.partition.is_empty() { self.run_whole(input, runtime) } else { self.run_partitioned(input, runtime) }
    }

    fn run_partitioned(self, input: Stream<'a>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        let keys: Vec<_> =
            self.partition.iter().copied().map(SortColumn::ascending).chain(self.order.iter().copied()).collect();
        let is_numbered = ties_may_differ(&self.types, &keys);
        let runs = drain(input, runtime, || {
            let writer = RunWriter::by_hash(&self.types, &self.partition, PURPOSE, runtime);
            if is_numbered { writer.numbered() } else { writer }
        })?;
        let tasks = plan_tasks(runtime, |parts| runs.rows_in(parts));
        let keys = if is_numbered { with_sequence(&keys, self.types.len()) } else { keys };
        let sorting = Mutex::new(());
        Ok(Stream::of_tasks(tasks.len(), move |task, emit| match runs.gather(&tasks[task], runtime) {
            Err(error) if error.kind() != ErrorKind::Limit => Err(error),
            Ok((rows, _memory)) if !runtime.always_spill => {
                let order = sorted_rows(&rows, &keys, usize::MAX);
                let sorted = |position: usize| rows.columns[position].take(&order);
                self.compute(rows.rows, &sorted)?.pieces(runtime.batch_rows).try_for_each(emit)
            }
            _ => {
                // A sort uses all threads and all spare memory, so tasks take turns at it.
                let turn = lock(&sorting);
                let rows = runs.stream(&tasks[task], runtime);
                let sorted = sort(rows, &runs.types, &keys, Vec::from_iter(0..self.types.len()), runtime)?;
                let tape = Tape::record(sorted, &self.types, PURPOSE, runtime)?;
                drop(turn);
                compute_on_tape(&self, &tape, emit)
            }
        }))
    }

    /// All rows are one partition.
    fn run_whole(self, input: Stream<'a>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        let input = match self.order.as_slice() {
            [] => input,
            order => sort(input, &self.types, order, Vec::from_iter(0..self.types.len()), runtime)?,
        };
        let tape = Tape::record(input, &self.types, PURPOSE, runtime)?;
        if tape.has_spilled() || tape.rows() == 0 {
            return Ok(Stream::of_tasks(1, move |_, emit| compute_on_tape(&self, &tape, emit)));
        }
        let (rows, memory) = tape.into_batch()?;
        let output = self.compute(rows.rows, &|position| rows.columns[position].clone())?;
        Ok(Stream::of_batch(output, memory, runtime))
    }
}

/// Whether rows with equal keys can be told apart. The two zeros of a double are equal, yet differ.
fn ties_may_differ(types: &[DataType], keys: &[SortColumn]) -> bool {
    let is_exact_key = |(position, data_type): (usize, &DataType)| {
        keys.iter().any(|key| key.position == position)
            && !matches!(data_type.physical(), Physical::F64 | Physical::List)
    };
    !types.iter().enumerate().all(is_exact_key)
}
