//! Tables that need no file: batches held in memory, and `range`.

use super::prune::Pruner;
use super::table::{Chunk, Morsels, Reader, Scan, Table};
use crate::column::{Batch, DataType, Field, Flat, Vector};
use crate::error::{Error, Result};
use crate::runtime::{Reservation, Runtime};

pub struct MemoryTable {
    label: String,
    fields: Vec<Field>,
    batches: Vec<Batch>,
    doubts: Vec<Option<Error>>,
    _memory: Option<Reservation>,
}

impl MemoryTable {
    /// Batches may be of any size.
    pub fn new(label: impl Into<String>, fields: Vec<Field>, batches: Vec<Batch>) -> Self {
        Self { label: label.into(), fields, batches, doubts: Vec::new(), _memory: None }
    }

    /// The table as a copy of a query's rows: it keeps their share of the budget, and their columns' doubts.
    pub fn holding(self, memory: Reservation, doubts: Vec<Option<Error>>) -> Self {
        Self { doubts, _memory: Some(memory), ..self }
    }

    /// What a SELECT without FROM reads.
    pub fn single_row() -> Self {
        Self::new("one row", Vec::new(), vec![Batch::new(Vec::new(), 1)])
    }
}

impl Table for MemoryTable {
    fn is_in_memory(&self) -> bool {
        true
    }

    fn fields(&self) -> Vec<Field> {
        self.fields.clone()
    }

    fn label(&self) -> String {
        self.label.clone()
    }

    fn estimated_rows(&self) -> u64 {
        self.batches.iter().map(|batch| batch.rows as u64).sum()
    }

    fn doubt(&self, column: usize) -> Option<Error> {
        self.doubts.get(column)?.clone()
    }

    fn scan<'a>(&'a self, _: &[usize], _: Box<dyn Pruner>, runtime: &'a Runtime) -> Result<Box<dyn Scan + 'a>> {
        let cut = |batch: &'a Batch| {
            let starts = (0..batch.rows).step_by(runtime.batch_rows);
            starts.map(move |start| Piece { batch, rows: start..batch.rows.min(start + runtime.batch_rows) })
        };
        let pieces: Vec<Piece> = self.batches.iter().flat_map(cut).collect();
        let morsels = Morsels::new(pieces.len());
        Ok(Box::new(BatchScan { morsels, chunk: Box::new(move |index| Box::new(pieces[index].clone())) }))
    }
}

/// The BIGINT column `id`, from `start` up to but not including `end`. `step` is not zero.
pub struct RangeTable {
    pub start: i64,
    pub end: i64,
    pub step: i64,
}

impl Table for RangeTable {
    fn is_in_memory(&self) -> bool {
        true
    }

    fn fields(&self) -> Vec<Field> {
        vec![Field::new("id", DataType::BigInt)]
    }

    fn label(&self) -> String {
        format!("range({}, {}, {})", self.start, self.end, self.step)
    }

    fn estimated_rows(&self) -> u64 {
        let runs_forward = (self.start < self.end) == (self.step > 0);
        if runs_forward { self.start.abs_diff(self.end).div_ceil(self.step.unsigned_abs()) } else { 0 }
    }

    fn scan<'a>(&'a self, _: &[usize], _: Box<dyn Pruner>, runtime: &'a Runtime) -> Result<Box<dyn Scan + 'a>> {
        let (rows, size) = (self.estimated_rows() as usize, runtime.batch_rows);
        let chunk = move |index: usize| -> Box<dyn Chunk + 'a> {
            let positions = index * size..rows.min((index * size).saturating_add(size));
            let ids: Vec<i64> =
                positions.map(|at| self.start.wrapping_add(self.step.wrapping_mul(at as i64))).collect();
            let count = ids.len();
            Box::new(Batch::new(vec![Vector::new(DataType::BigInt, Flat::new(ids))], count))
        };
        Ok(Box::new(BatchScan { morsels: Morsels::new(rows.div_ceil(size)), chunk: Box::new(chunk) }))
    }
}

/// A scan whose morsels are one chunk each.
struct BatchScan<'a> {
    morsels: Morsels,
    chunk: Box<dyn Fn(usize) -> Box<dyn Chunk + 'a> + Sync + 'a>,
}

struct BatchReader<'s, 'a> {
    scan: &'s BatchScan<'a>,
    claimed: usize,
}

impl Scan for BatchScan<'_> {
    fn morsels(&self) -> usize {
        self.morsels.count
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        Box::new(BatchReader { scan: self, claimed: 0 })
    }
}

impl Reader for BatchReader<'_, '_> {
    fn claim(&mut self) -> Option<usize> {
        self.scan.morsels.claim().inspect(|&morsel| self.claimed = morsel)
    }

    fn read(&mut self, consume: &mut dyn FnMut(&mut dyn Chunk) -> Result<()>) -> Result<()> {
        consume(&mut *(self.scan.chunk)(self.claimed))
    }
}

/// Some rows of a batch. Only the columns that are read get sliced.
#[derive(Clone)]
struct Piece<'a> {
    batch: &'a Batch,
    rows: std::ops::Range<usize>,
}

impl Chunk for Piece<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn decode(&mut self, column: usize, selection: Option<&[u32]>) -> Result<Vector> {
        Batch::new(vec![self.batch.columns[column].slice(self.rows.clone())], self.rows.len()).decode(0, selection)
    }
}

impl Chunk for Batch {
    fn rows(&self) -> usize {
        self.rows
    }

    fn decode(&mut self, column: usize, selection: Option<&[u32]>) -> Result<Vector> {
        let column = &self.columns[column];
        Ok(selection.map_or_else(|| column.clone(), |rows| column.take(rows)))
    }
}
