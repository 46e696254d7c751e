//! The rows of a stream in their order, to be read again by position. They move to disk when memory is short.

use std::ops::Range;

use super::spill::{Block, SpillFile};
use crate::column::{Batch, DataType};
use crate::error::Result;
use crate::exec::ordered::Collected;
use crate::exec::pipeline::{Sink, Stream};
use crate::runtime::{Reservation, Runtime};

pub struct Tape<'a> {
    pub runtime: &'a Runtime,
    types: Vec<DataType>,
    purpose: &'static str,
    stretches: Vec<Stretch>,
    /// The first row of each stretch, then the number of rows.
    starts: Vec<usize>,
    memory: Vec<Reservation>,
}

enum Stretch {
    Held(Batch),
    Spilled(Block),
}

/// One worker's stretches, each with its morsel.
struct Recorder<'a> {
    runtime: &'a Runtime,
    stretches: Vec<(usize, Stretch)>,
    memory: Reservation,
    /// Once there is one, all stretches go there.
    file: Option<SpillFile>,
}

impl Sink for Recorder<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        if let Some(file) = &mut self.file {
            self.stretches.push((morsel, Stretch::Spilled(file.write(&batch)?)));
            return Ok(());
        }
        let batch = batch.compact();
        self.memory.grow_briefly(batch.bytes());
        self.stretches.push((morsel, Stretch::Held(batch)));
        if self.runtime.should_spill(|| self.memory.bytes()) { self.spill() } else { Ok(()) }
    }
}

impl Recorder<'_> {
    fn spill(&mut self) -> Result<()> {
        let mut file = self.file.take().map_or_else(SpillFile::new, Ok)?;
        for (_, stretch) in &mut self.stretches {
            if let Stretch::Held(batch) = stretch {
                *stretch = Stretch::Spilled(file.write(batch)?);
            }
        }
        self.file.insert(file).flush().and_then(|()| self.memory.resize(0))
    }
}

impl<'a> Tape<'a> {
    pub fn record(input: Stream<'_>, types: &[DataType], purpose: &'static str, runtime: &'a Runtime) -> Result<Self> {
        let new =
            || Recorder { runtime, stretches: Vec::new(), memory: runtime.memory.reservation(purpose), file: None };
        let mut recorders = input.run(runtime, new)?;
        if recorders.iter().any(|recorder| recorder.file.is_some()) {
            recorders.iter_mut().try_for_each(Recorder::spill)?;
        }
        let mut stretches = Vec::from_iter(recorders.iter_mut().flat_map(|recorder| recorder.stretches.drain(..)));
        stretches.sort_by_key(|(morsel, _)| *morsel);
        let mut starts = vec![0];
        for (_, Stretch::Held(Batch { rows, .. }) | Stretch::Spilled(Block { rows, .. })) in &stretches {
            starts.push(starts[starts.len() - 1] + rows);
        }
        let stretches = stretches.into_iter().map(|(_, stretch)| stretch).collect();
        let memory = recorders.into_iter().map(|recorder| recorder.memory).collect();
        Ok(Self { runtime, types: types.to_vec(), purpose, stretches, starts, memory })
    }

    pub fn rows(&self) -> usize {
        self.starts[self.stretches.len()]
    }

    pub fn has_spilled(&self) -> bool {
        matches!(self.stretches.first(), Some(Stretch::Spilled(_)))
    }

    /// Some rows as one batch, with room in the budget for a second copy of them.
    pub fn read(&self, rows: Range<usize>) -> Result<(Batch, Vec<Reservation>)> {
        let mut memory = self.runtime.memory.reservation(self.purpose);
        let batches = self.batches(rows, &mut |batch| memory.grow(2 * batch.bytes()))?;
        self.join(Collected { batches, memory: vec![memory] })
    }

    /// All rows of a tape that has not spilled, under the reservations that held them.
    pub fn into_batch(mut self) -> Result<(Batch, Vec<Reservation>)> {
        let memory = std::mem::take(&mut self.memory);
        self.join(Collected { batches: self.batches(0..self.rows(), &mut |_| Ok(()))?, memory })
    }

    fn join(&self, rows: Collected) -> Result<(Batch, Vec<Reservation>)> {
        Ok((rows.concat(&self.types, self.runtime)?, rows.memory))
    }

    fn batches(&self, rows: Range<usize>, admit: &mut dyn FnMut(&Batch) -> Result<()>) -> Result<Vec<Batch>> {
        let first = self.starts.partition_point(|&start| start <= rows.start) - 1;
        let part = |(&start, stretch): (&usize, &Stretch)| {
            self.runtime.check_cancelled()?;
            let batch = match stretch {
                Stretch::Held(batch) => batch.clone(),
                Stretch::Spilled(block) => block.read(&self.types)?,
            };
            admit(&batch).map(|()| batch.slice(rows.start.saturating_sub(start)..batch.rows.min(rows.end - start)))
        };
        let wanted =
            self.starts[first..].iter().zip(&self.stretches[first..]).take_while(|(start, _)| **start < rows.end);
        wanted.map(part).collect()
    }
}
