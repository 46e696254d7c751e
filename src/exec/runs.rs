//! Runs: how grouping, sorting and windows hold more rows than the cache does.
//!
//! A worker gathers a cache-full of rows, puts them in order (by hash or by sort key) and keeps them as a run.
//! All runs are cut at the same keys, so one stretch of parts from every run is a task that fits the cache again.

use std::ops::Range;

use super::keys::hash_rows;
use crate::column::{Batch, DataType, Flat, Vector};
use crate::error::Result;
use crate::runtime::{Reservation, Runtime};

/// The parts that hashing cuts a run into, and the most that sorting does.
pub const PARTS: usize = 1024;

/// The batches that make a run, and that make a task.
const RUN_BATCHES: usize = 16;
const TASK_BATCHES: usize = 6;

/// Wide rows close a run early.
const RUN_BYTES: usize = 16 << 20;

pub fn task_rows(runtime: &Runtime) -> usize {
    runtime.batch_rows * TASK_BATCHES
}

pub struct Run {
    pub rows: Batch,
    /// Where each part starts, then the number of rows.
    pub cuts: Vec<u32>,
    _memory: Reservation,
}

/// An order for some rows, and where it is cut into parts.
pub struct Arrangement {
    pub order: Vec<u32>,
    pub cuts: Vec<u32>,
}

impl Arrangement {
    /// Orders rows by the part that their keys hash to. Rows of one part keep their order.
    pub fn by_hash(keys: &[Vector], rows: usize) -> Self {
        let parts: Vec<u16> =
            hash_rows(keys, rows).into_iter().map(|hash| (hash >> (64 - PARTS.ilog2())) as u16).collect();
        let mut next = [0u32; PARTS];
        parts.iter().for_each(|&part| next[usize::from(part) % PARTS] += 1);
        let mut total = 0;
        next.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let cuts = next.iter().copied().chain([total]).collect();
        let mut order = vec![0; rows];
        for (row, &part) in (0..).zip(&parts) {
            let at = &mut next[usize::from(part) % PARTS];
            order[*at as usize] = row;
            *at += 1;
        }
        Self { order, cuts }
    }
}

/// The rows that lie in `parts`.
pub fn stretch(cuts: &[u32], parts: &Range<usize>) -> Range<usize> {
    cuts[parts.start] as usize..cuts[parts.end] as usize
}

pub type Arrange<'a> = Box<dyn Fn(&Batch) -> Arrangement + Send + 'a>;

/// One worker's runs.
pub struct RunWriter<'a> {
    runtime: &'a Runtime,
    purpose: &'static str,
    types: &'a [DataType],
    arrange: Arrange<'a>,
    staged: Vec<Flat>,
    staged_rows: usize,
    staged_bytes: usize,
    runs: Vec<Run>,
}

impl<'a> RunWriter<'a> {
    pub fn new(types: &'a [DataType], arrange: Arrange<'a>, purpose: &'static str, runtime: &'a Runtime) -> Self {
        Self { runtime, purpose, types, arrange, staged: Vec::new(), staged_rows: 0, staged_bytes: 0, runs: Vec::new() }
    }

    /// Cuts its runs by the hash of the columns at `keys`.
    pub fn by_hash(types: &'a [DataType], keys: &'a [usize], purpose: &'static str, runtime: &'a Runtime) -> Self {
        Self::new(types, Box::new(|rows| Arrangement::by_hash(&rows.pick(keys).columns, rows.rows)), purpose, runtime)
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        let run_rows = self.runtime.batch_rows * RUN_BATCHES;
        if self.staged_rows + batch.rows > run_rows || self.staged_bytes > RUN_BYTES {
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

    fn start_run(&mut self, capacity: usize) {
        self.staged = self.types.iter().map(Flat::empty).collect();
        self.staged.iter_mut().for_each(|column| column.reserve(capacity));
    }

    fn close_run(&mut self) -> Result<()> {
        if self.staged_rows == 0 {
            return Ok(());
        }
        let mut memory = self.runtime.memory.reservation(self.purpose);
        memory.grow(std::mem::take(&mut self.staged_bytes))?;
        let columns = self
            .types
            .iter()
            .cloned()
            .zip(self.staged.drain(..))
            .map(|(data_type, values)| Vector::new(data_type, values));
        let staged = Batch::new(columns.collect(), std::mem::take(&mut self.staged_rows));
        let Arrangement { order, cuts } = (self.arrange)(&staged);
        // Compacting again puts each part's text side by side.
        self.runs.push(Run { rows: staged.take(&order).compact(), cuts, _memory: memory });
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Run>> {
        self.close_run()?;
        Ok(self.runs)
    }
}

/// The runs of all workers.
pub struct Runs {
    pub types: Vec<DataType>,
    pub runs: Vec<Run>,
}

impl Runs {
    pub fn new(types: &[DataType], writers: Vec<RunWriter<'_>>, runtime: &Runtime) -> Result<Self> {
        let staged = writers.iter().map(|writer| writer.staged_rows).sum();
        let runs = runtime.for_rows(staged).map(writers, RunWriter::finish)?.into_iter().flatten().collect();
        Ok(Self { types: types.to_vec(), runs })
    }

    /// The rows of `parts` from every run, as one batch.
    pub fn gather(&self, parts: &Range<usize>) -> Batch {
        let rows = self.rows_in(parts);
        let column = |(index, data_type): (usize, &DataType)| {
            let mut all = Flat::empty(data_type);
            let stretches =
                self.runs.iter().map(|run| (&**run.rows.columns[index].stored(), stretch(&run.cuts, parts)));
            all.append_stretches(&stretches.collect::<Vec<_>>());
            Vector::new(data_type.clone(), all)
        };
        Batch::new(self.types.iter().enumerate().map(column).collect(), rows)
    }

    pub fn rows_in(&self, parts: &Range<usize>) -> usize {
        self.runs.iter().map(|run| stretch(&run.cuts, parts).len()).sum()
    }
}

/// Groups hashed parts into tasks of about [`task_rows`]. `rows_in` measures a stretch of parts.
pub fn plan_tasks(runtime: &Runtime, rows_in: impl Fn(&Range<usize>) -> usize) -> Vec<Range<usize>> {
    let (mut tasks, mut start, mut rows) = (Vec::new(), 0, 0);
    for part in 0..PARTS {
        rows += rows_in(&(part..part + 1));
        if rows >= task_rows(runtime) || (part + 1 == PARTS && rows > 0) {
            tasks.push(start..part + 1);
            (start, rows) = (part + 1, 0);
        }
    }
    tasks
}

/// Numbers rows in the order of their stream, so that ties can be broken alike however the threads ran.
#[derive(Default)]
pub struct Sequence {
    morsel: usize,
    next: i64,
}

impl Sequence {
    pub const TYPE: DataType = DataType::BigInt;

    /// The batch with its numbers as a last column.
    pub fn number(&mut self, morsel: usize, mut batch: Batch) -> Batch {
        if morsel != self.morsel {
            *self = Self { morsel, next: (morsel as i64) << 32 };
        }
        let first = self.next;
        self.next += batch.rows as i64;
        batch.columns.push(Vector::new(Self::TYPE, Flat::new(Vec::from_iter(first..self.next))));
        batch
    }
}
