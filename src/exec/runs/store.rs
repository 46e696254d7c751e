//! Finished runs, in memory or on disk, and the two ways to read a stretch of their parts.

use std::ops::Range;

use super::arrange::{stretch, task_rows};
use super::packed::PackedRows;
use super::spill::{Block, SpillFile};
use crate::column::{Batch, DataType};
use crate::error::Result;
use crate::exec::pipeline::{Emit, Stream};
use crate::runtime::{Reservation, Runtime};

pub struct Run {
    pub rows: PackedRows,
    /// What the rows take once they are unpacked.
    pub full_bytes: usize,
    /// Where each part starts, then the number of rows.
    pub cuts: Vec<u32>,
    pub memory: Reservation,
}

/// Runs with the same column types and the same number of parts.
pub struct Runs {
    pub types: Vec<DataType>,
    /// What the rows are kept for, to name in an error.
    pub purpose: &'static str,
    pub held: Vec<Run>,
    /// For each part, its rows on disk. Empty while there are none.
    spilled: Vec<Vec<Block>>,
}

impl Runs {
    pub fn new(types: &[DataType], purpose: &'static str) -> Self {
        Self { types: types.to_vec(), purpose, held: Vec::new(), spilled: Vec::new() }
    }

    pub fn absorb(&mut self, other: Runs) {
        self.held.extend(other.held);
        self.spilled.resize_with(self.spilled.len().max(other.spilled.len()), Vec::new);
        self.spilled.iter_mut().zip(other.spilled).for_each(|(blocks, more)| blocks.extend(more));
    }

    pub fn has_spilled(&self) -> bool {
        !self.spilled.is_empty()
    }

    pub fn held_bytes(&self) -> usize {
        self.held.iter().map(|run| run.memory.bytes()).sum()
    }

    /// Moves all held rows to `file`, with each part's rows from all runs together.
    pub fn spill(&mut self, file: &mut SpillFile, runtime: &Runtime) -> Result<()> {
        let parts = self.held.first().map_or(0, |run| run.cuts.len() - 1);
        let mut spilled = std::mem::take(&mut self.spilled);
        spilled.resize_with(spilled.len().max(parts), Vec::new);
        for (part, blocks) in spilled.iter_mut().enumerate() {
            runtime.check_cancelled()?;
            self.read_held(&(part..part + 1), runtime, &mut |batch| {
                file.write(&batch).map(|block| blocks.push(block))
            })?;
        }
        self.spilled = spilled;
        self.held.clear();
        file.flush()
    }

    pub fn rows_in(&self, parts: &Range<usize>) -> usize {
        self.held_rows_in(parts) + self.blocks_in(parts).map(|block| block.rows).sum::<usize>()
    }

    /// Gives the rows of `parts`, in the same order each time, with few of them in memory at a time.
    pub fn read(&self, parts: &Range<usize>, runtime: &Runtime, emit: Emit<'_>) -> Result<()> {
        let mut in_pieces = |batch: Batch| batch.pieces(runtime.batch_rows).try_for_each(&mut *emit);
        self.read_held(parts, runtime, &mut in_pieces)?;
        self.blocks_in(parts).try_for_each(|block| in_pieces(block.read(&self.types)?))
    }

    /// The rows of `parts`, in no order.
    pub fn stream<'a>(&'a self, parts: &'a Range<usize>, runtime: &'a Runtime) -> Stream<'a> {
        let held = Stream::of_tasks(1, |_, emit| self.read_held(parts, runtime, emit));
        held.chain(self.stream_blocks(self.blocks_in(parts).collect()))
    }

    /// All rows that are on disk.
    pub fn stream_spilled(&self) -> Stream<'_> {
        self.stream_blocks(self.spilled.iter().flatten().collect())
    }

    fn stream_blocks<'a>(&'a self, blocks: Vec<&'a Block>) -> Stream<'a> {
        Stream::of_tasks(blocks.len(), move |task, emit| emit(blocks[task].read(&self.types)?))
    }

    /// The rows of `parts` as one batch, with room in the budget for a second copy of them.
    pub fn gather(&self, parts: &Range<usize>, runtime: &Runtime) -> Result<(Batch, Reservation)> {
        let share = |run: &Run| run.full_bytes * stretch(&run.cuts, parts).len() / run.rows.rows;
        let mut memory = runtime.memory.reservation(self.purpose);
        memory.grow(
            2 * self.held.iter().map(share).chain(self.blocks_in(parts).map(|block| block.bytes)).sum::<usize>(),
        )?;
        let held = PackedRows::unpack(&self.types, &Vec::from_iter(self.held_stretches(parts)));
        let mut batches = self.blocks_in(parts).map(|block| block.read(&self.types)).collect::<Result<Vec<_>>>()?;
        if batches.is_empty() {
            return Ok((held, memory));
        }
        batches.insert(0, held);
        Ok((Batch::concat(&self.types, &batches), memory))
    }

    fn blocks_in(&self, parts: &Range<usize>) -> impl Iterator<Item = &Block> {
        self.spilled.get(parts.clone()).unwrap_or_default().iter().flatten()
    }

    fn held_rows_in(&self, parts: &Range<usize>) -> usize {
        self.held_stretches(parts).map(|(_, rows)| rows.len()).sum()
    }

    fn held_stretches(&self, parts: &Range<usize>) -> impl Iterator<Item = (&PackedRows, Range<usize>)> {
        self.held.iter().map(|run| (&run.rows, stretch(&run.cuts, parts))).filter(|(_, rows)| !rows.is_empty())
    }

    /// Gives about a task's worth of rows at a time, however long a heavy key makes the stretches.
    fn read_held(&self, parts: &Range<usize>, runtime: &Runtime, emit: Emit<'_>) -> Result<()> {
        let (size, mut stretches, mut count) = (task_rows(runtime), Vec::new(), 0);
        for (run, rows) in self.held_stretches(parts) {
            for start in rows.clone().step_by(size) {
                stretches.push((run, start..rows.end.min(start + size)));
                count += size.min(rows.end - start);
                if count >= size {
                    emit(PackedRows::unpack(&self.types, &std::mem::take(&mut stretches)))?;
                    count = 0;
                }
            }
        }
        if stretches.is_empty() { Ok(()) } else { emit(PackedRows::unpack(&self.types, &stretches)) }
    }
}
