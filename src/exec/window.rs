//! Windows: rows are spread over tasks by their partition keys, and each task sorts its rows and calls the functions.

use super::keys::changes;
use super::ordered::collect;
use super::pipeline::Stream;
use super::runs::{RunWriter, drain, plan_tasks};
use super::sort::{SortColumn, sort, sorted_rows, with_sequence};
use crate::column::{Batch, DataType, Vector};
use crate::error::Result;
use crate::function::{WindowFunction, WindowInput};
use crate::runtime::Runtime;

const PURPOSE: &str = "the rows of one window partition";

/// A window operator. Columns are named by their position in its input, which has these `types`.
pub struct Window<'a> {
    pub types: Vec<DataType>,
    pub partition: Vec<usize>,
    pub order: Vec<SortColumn>,
    pub outputs: Vec<WindowOutput<'a>>,
}

pub enum WindowOutput<'a> {
    Input(usize),
    Call(&'a WindowFunction, Vec<WindowArgument>),
}

/// Constants are kept out of the rows that are sorted.
pub enum WindowArgument {
    Input(usize),
    Constant(Vector),
}

impl<'a> Window<'a> {
    pub fn run(self, input: Stream<'a>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        if self.partition.is_empty() { self.run_whole(input, runtime) } else { self.run_partitioned(input, runtime) }
    }

    fn run_partitioned(self, input: Stream<'a>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        let runs =
            drain(input, runtime, || RunWriter::by_hash(&self.types, &self.partition, PURPOSE, runtime).numbered())?;
        let tasks = plan_tasks(runtime, |parts| runs.rows_in(parts));
        let keys: Vec<_> =
            self.partition.iter().copied().map(SortColumn::ascending).chain(self.order.iter().copied()).collect();
        let keys = with_sequence(&keys, self.types.len());
        Ok(Stream::of_tasks(tasks.len(), move |task, emit| {
            let (rows, _memory) = runs.gather(&tasks[task], runtime)?;
            let order = sorted_rows(&rows, &keys, usize::MAX);
            let sorted = |position: usize| rows.columns[position].take(&order);
            self.compute(rows.rows, &sorted)?.pieces(runtime.batch_rows).try_for_each(emit)
        }))
    }

    /// All rows are one partition.
    fn run_whole(self, input: Stream<'a>, runtime: &'a Runtime) -> Result<Stream<'a>> {
        let input = match self.order.as_slice() {
            [] => input,
            order => sort(input, &self.types, order, Vec::from_iter(0..self.types.len()), runtime)?,
        };
        let collected = collect(input, PURPOSE, runtime)?;
        let rows = collected.concat(&self.types, runtime)?;
        if rows.rows == 0 {
            return Ok(Stream::default());
        }
        drop(collected.batches);
        let output = self.compute(rows.rows, &|position| rows.columns[position].clone())?;
        Ok(Stream::of_batch(output, collected.memory, runtime))
    }

    /// The output for some whole partitions. `sort_column` gives an input column in sorted order.
    fn compute(&self, rows: usize, sort_column: &dyn Fn(usize) -> Vector) -> Result<Batch> {
        // A column that only decides the order is never gathered.
        let mut sorted = vec![None; self.types.len()];
        let mut column = |position: usize| sorted[position].get_or_insert_with(|| sort_column(position)).clone();

        let mut keys: Vec<Vector> = self.partition.iter().map(|&position| column(position)).collect();
        let partitions = changes(&keys, rows);
        let uses_peers =
            self.outputs.iter().any(|output| matches!(output, WindowOutput::Call(function, _) if function.uses_peers));
        let mut peers = Vec::new();
        if uses_peers {
            keys.extend(self.order.iter().map(|key| column(key.position)));
            peers = changes(&keys, rows);
        }
        let first_key = keys.get(self.partition.len()).map(Vector::flat);
        let order = first_key.as_deref().zip(self.order.first().map(|key| key.direction));

        let output = |output: &WindowOutput<'_>| match output {
            WindowOutput::Input(position) => Ok(column(*position)),
            WindowOutput::Call(function, arguments) => {
                let argument = |argument: &WindowArgument| match argument {
                    WindowArgument::Input(position) => column(*position),
                    WindowArgument::Constant(value) => value.repeat_row(0, rows),
                };
                let arguments = &arguments.iter().map(argument).collect::<Vec<_>>();
                (function.kernel)(&WindowInput { rows, arguments, partitions: &partitions, peers: &peers, order })
            }
        };
        Ok(Batch::new(self.outputs.iter().map(output).collect::<Result<_>>()?, rows))
    }
}
