//! `ORDER BY … LIMIT k`: each worker keeps its k best rows, and turns away rows that cannot beat the last of them.

use super::rows::{SortColumn, read_words, sorted_rows, with_sequence};
use crate::column::{Batch, DataType, selection};
use crate::error::Result;
use crate::exec::keys::KeyIndex;
use crate::exec::pipeline::{Sink, Stream};
use crate::exec::runs::Sequence;
use crate::runtime::{Reservation, Runtime};

/// The columns at `outputs` of the first `limit` rows of the sorted input, whose columns have these types.
/// With `distinct`, equal rows count once.
pub fn top_k<'a>(
    input: Stream<'_>,
    types: &[DataType],
    keys: &[SortColumn],
    limit: usize,
    distinct: bool,
    outputs: &[usize],
    runtime: &'a Runtime,
) -> Result<Stream<'a>> {
    let keys = with_sequence(keys, types.len());
    let types = [types, &[Sequence::TYPE]].concat();
    let new_best = || Best {
        types: &types,
        keys: &keys,
        limit,
        slack: limit.max(runtime.batch_rows / 4),
        sequence: Sequence::default(),
        candidates: Vec::new(),
        last: None,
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

struct Best<'a> {
    types: &'a [DataType],
    keys: &'a [SortColumn],
    limit: usize,
    /// How many rows beyond the limit may gather before they are sorted out.
    slack: usize,
    sequence: Sequence,
    candidates: Vec<Batch>,
    /// The row that was last when the candidates were last cut to the limit.
    last: Option<Batch>,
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
        self.last = (best.rows == self.limit && best.rows > 0).then(|| best.slice(best.rows - 1..best.rows));
        self.candidates = vec![best.clone()];
        if let Some(seen) = &mut self.seen {
            let width = self.types.len() - 1;
            *seen = KeyIndex::new(&self.types[..width], Some(0));
            seen.insert(&best.columns[..width], best.rows);
        }
        Ok(best)
    }

    /// The rows whose first key, going by its first word, is no worse than that of `last`.
    fn contenders(&self, batch: &Batch, last: &Batch) -> Vec<u32> {
        let SortColumn { position, direction } = self.keys[0];
        let (column, bound) = (batch.columns[position].flat(), last.columns[position].flat());
        let mut words = Vec::with_capacity(batch.rows + 1);
        read_words(&column, 0, 0..batch.rows, &mut words);
        read_words(&bound, 0, 0..1, &mut words);
        let flip = if direction.descending { u64::MAX } else { 0 };
        let bound_word = words.pop().unwrap_or(0) ^ flip;
        let mut contends: Vec<bool> = match bound.is_valid(0) {
            true => words.iter().map(|word| word ^ flip <= bound_word).collect(),
            false => vec![!direction.nulls_first; batch.rows],
        };
        if let Some(validity) = &column.validity {
            let null_contends = direction.nulls_first || !bound.is_valid(0);
            contends
                .iter_mut()
                .zip(validity.iter())
                .for_each(|(flag, &valid)| *flag = if valid { *flag } else { null_contends });
        }
        selection::flagged(&contends)
    }
}

impl Sink for Best<'_> {
    fn push(&mut self, morsel: usize, batch: Batch) -> Result<()> {
        let mut batch = match &self.last {
            Some(last) => batch.select(&self.contenders(&batch, last)),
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
