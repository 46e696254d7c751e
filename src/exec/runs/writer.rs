//! One worker's making of runs.

use super::arrange::Arrangement;
use super::packed::PackedRows;
use super::sequence::Sequence;
use super::spill::SpillFile;
use super::store::{Run, Runs};
use crate::column::{Batch, DataType, Flat, Vector};
use crate::error::Result;
use crate::exec::pipeline::{Sink, Stream};
use crate::runtime::Runtime;

/// The batches that make a run.
const RUN_BATCHES: usize = 16;

/// Wide rows close a run early.
const RUN_BYTES: usize = 16 << 20;

type Arrange<'a> = Box<dyn Fn(&Batch) -> Arrangement + Send + 'a>;

pub struct RunWriter<'a> {
    runtime: &'a Runtime,
    arrange: Arrange<'a>,
    /// Set if the rows get their [`Sequence`] number as a last column.
    sequence: Option<Sequence>,
    staged: Vec<Flat>,
    staged_rows: usize,
    staged_bytes: usize,
    runs: Runs,
    file: Option<SpillFile>,
}

impl<'a> RunWriter<'a> {
    pub fn new(types: &[DataType], arrange: Arrange<'a>, purpose: &'static str, runtime: &'a Runtime) -> Self {
        let runs = Runs::new(types, purpose);
        Self { runtime, arrange, sequence: None, staged: Vec::new(), staged_rows: 0, staged_bytes: 0, runs, file: None }
    }

    /// Cuts its runs by the hash of the columns at `keys`.
    pub fn by_hash(types: &[DataType], keys: &'a [usize], purpose: &'static str, runtime: &'a Runtime) -> Self {
        Self::new(types, Box::new(|rows| Arrangement::by_hash(&rows.pick(keys).columns, rows.rows)), purpose, runtime)
    }

    /// Adds a last column that numbers the rows in the order of their stream.
    pub fn numbered(mut self) -> Self {
        self.runs.types.push(Sequence::TYPE);
        self.sequence = Some(Sequence::default());
        self
    }

    fn start_run(&mut self, capacity: usize) {
        self.staged = self.runs.types.iter().map(Flat::empty).collect();
        self.staged.iter_mut().for_each(|column| column.reserve(capacity));
    }

    fn close_run(&mut self) -> Result<()> {
        if self.staged_rows == 0 {
            return Ok(());
        }
        let full_bytes = std::mem::take(&mut self.staged_bytes);
        let columns = self.runs.types.iter().cloned().zip(self.staged.drain(..));
        let columns = columns.map(|(data_type, values)| Vector::new(data_type, values)).collect();
        let staged = Batch::new(columns, std::mem::take(&mut self.staged_rows));
        let Arrangement { order, cuts } = (self.arrange)(&staged);
        let rows = PackedRows::new(&staged, &order);
        let mut memory = self.runtime.memory.reservation(self.runs.purpose);
        memory.grow_briefly(rows.bytes() + size_of_val(&*cuts));
        self.runs.held.push(Run { rows, full_bytes, cuts, memory });
        if self.runtime.should_spill(|| self.runs.held_bytes()) { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(SpillFile::new()?),
        };
        self.runs.spill(file, self.runtime)
    }

    /// The runs of all workers, of which there is at least one.
    pub fn finish(mut writers: Vec<Self>) -> Result<Runs> {
        let runtime = writers[0].runtime.for_rows(writers.iter().map(|writer| writer.staged_rows).sum());
        runtime.map(&mut writers, Self::close_run)?;
        // If some rows are on disk, all go there, which frees the memory for the operators that follow.
        if writers.iter().any(|writer| writer.runs.has_spilled()) {
            writers[0].runtime.map(&mut writers, Self::spill)?;
        }
        let mut all = writers.swap_remove(0).runs;
        writers.into_iter().for_each(|writer| all.absorb(writer.runs));
        Ok(all)
    }
}

impl Sink for RunWriter<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        let batch = match &mut self.sequence {
            Some(sequence) => sequence.number(morsel, batch),
            None => batch,
        };
        let is_wide =
            self.staged_bytes > RUN_BYTES || (self.staged_rows > 0 && self.runtime.is_large(self.staged_bytes));
        if self.staged_rows + batch.rows > self.runtime.batch_rows * RUN_BATCHES || is_wide {
            let rows = self.staged_rows;
            self.close_run()?;
            self.start_run(rows + self.runtime.batch_rows);
        } else if self.staged_rows == 0 {
            self.start_run(batch.rows);
        }
        for (staged, column) in self.staged.iter_mut().zip(&batch.columns) {
            let column = column.flat().compact();
            self.staged_bytes += column.bytes();
            staged.append(&column);
        }
        self.staged_rows += batch.rows;
        Ok(())
    }
}

/// Puts all rows of a stream in runs.
pub fn drain<'a>(input: Stream<'_>, runtime: &Runtime, new_writer: impl Fn() -> RunWriter<'a> + Sync) -> Result<Runs> {
    RunWriter::finish(input.run(runtime, new_writer)?)
}
