//! `ORDER BY … LIMIT k`: each worker keeps its k best rows, and turns away rows that cannot beat the last of them.

use super::cutoff::Cutoff;
use crate::column::sort::{SortColumn, sorted_rows};
use crate::column::{Batch, DataType};
use crate::error::Result;
use crate::exec::keys::KeyIndex;
use crate::exec::pipeline::{Sink, Stream};
use crate::exec::runs::{Sequence, with_sequence};
use crate::runtime::{Reservation, Runtime};

pub struct TopK<'k> {
    pub keys: &'k [SortColumn],
    pub limit: usize,
    /// Whether equal rows count once.
    pub distinct: bool,
    pub cutoff: &'k Cutoff,
}

impl TopK<'_> {
    /// The columns at `outputs` of the first rows of the sorted input, whose columns have these types.
    pub fn run<'a>(
        self,
        input: Stream<'_>,
        types: &[DataType],
        outputs: &[usize],
        runtime: &'a Runtime,
    ) -> Result<Stream<'a>> {
        let Self { keys, limit, distinct, cutoff } = self;
        let keys = with_sequence(keys, types.len());
        let types = [types, &[Sequence::TYPE]].concat();
        let new_best = || Best {
            types: &types,
            keys: &keys,
            limit,
            slack: limit.max(runtime.batch_rows / 4),
            sequence: Sequence::default(),
            candidates: Vec::new(),
            cutoff,
            seen: distinct.then(|| KeyIndex::new(&types[..types.len() - 1], Some(0))),
            memory: runtime.memory.reservation("a sort"),
        };
        let mut best = new_best();
        for worker in input.run(runtime, new_best)? {
            for mut batch in worker.candidates {
                if distinct {
                    batch.columns.pop();
                    best.push(0, batch)?;
                } else {
                    best.candidates.push(batch);
                }
            }
        }
        let rows = best.trim()?;
        Ok(Stream::of_batch(rows.pick(outputs), best.memory, runtime))
    }
}

struct Best<'a> {
    types: &'a [DataType],
    keys: &'a [SortColumn],
    limit: usize,
    /// How many rows beyond the limit may gather before they are sorted out.
    slack: usize,
    sequence: Sequence,
    candidates: Vec<Batch>,
    cutoff: &'a Cutoff,
    /// The candidates again, if a row that equals one of them is turned away too.
    seen: Option<KeyIndex>,
    memory: Reservation,
}

impl Best<'_> {
    /// Cuts the candidates to the best `limit`, and returns those in order.
    fn trim(&mut self) -> Result<Batch> {
        let all = Batch::concat(self.types, &self.candidates);
        let best = all.take(&sorted_rows(&all, self.keys, self.limit)).compact();
        self.memory.resize(best.bytes())?;
        if best.rows == self.limit && best.rows > 0 {
            self.cutoff.tighten(best.columns[self.keys[0].position].stored().slice(best.rows - 1..best.rows));
        }
        self.candidates = vec![best.clone()];
        if let Some(seen) = &mut self.seen {
            let width = self.types.len() - 1;
            *seen = KeyIndex::new(&self.types[..width], Some(0));
            seen.insert(&best.columns[..width], best.rows);
        }
        Ok(best)
    }
}

impl Sink for Best<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        let mut batch = match self.cutoff.contenders(&batch.columns[self.keys[0].position]) {
            Some(rows) => batch.select(&rows),
            None => batch,
        };
        if let Some(seen) = &mut self.seen {
            let before = seen.count() as u32;
            seen.insert(&batch.columns, batch.rows);
            batch = Batch::new(seen.keys(), seen.count()).take(&Vec::from_iter(before..seen.count() as u32));
        }
        if batch.rows == 0 {
            return Ok(());
        }
        let batch = self.sequence.number(morsel, batch).compact();
        self.memory.grow(batch.bytes())?;
        self.candidates.push(batch);
        if self.candidates.iter().map(Batch::rows).sum::<usize>() >= self.limit.saturating_add(self.slack) {
            self.trim()?;
        }
        Ok(())
    }
}
