//! Streams one side of a join past the table of the other.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::layout::{Alone, JoinLayout, Origin};
use super::table::{Candidates, JoinTable, Summary};
use crate::column::equal::equal_pairs;
use crate::column::{Batch, Buffer, DataType, Flat, Form, NO_ROW, Physical, Vector, all_equal, selection};
use crate::error::{Error, Result};
use crate::exec::pipeline::{Emit, Operator, Step};
use crate::plan::JoinKind;
use crate::runtime::Runtime;

/// Text from a table up to this size is passed on as a dictionary.
const DICTIONARY_ROWS: usize = 1 << 14;

pub struct Probe<'a> {
    table: JoinTable,
    layout: Arc<JoinLayout<'a>>,
    summary: Summary,
    runtime: &'a Runtime,
    /// For each row of the table, whether it has had a match. Empty if that does not matter.
    found: Vec<AtomicBool>,
}

/// Rows of a probe batch, each with a row of the table.
#[derive(Default)]
struct Pairs {
    probe: Vec<u32>,
    build: Vec<u32>,
}

impl Pairs {
    /// The probe rows that have a partner.
    fn of_partners(partners: &[u32]) -> Self {
        let probe = selection::flagged(&partners.iter().map(|&partner| partner != NO_ROW).collect::<Vec<_>>());
        Self { build: selection::within(Some(partners), probe.clone()), probe }
    }

    fn keep(&mut self, pairs: Vec<u32>) {
        if pairs.len() < self.probe.len() {
            self.probe = selection::within(Some(&self.probe), pairs.clone());
            self.build = selection::within(Some(&self.build), pairs);
        }
    }
}

impl Operator for Probe<'_> {
    fn step(&self) -> Step<'_> {
        Box::new(|batch, emit| self.join(&batch, emit))
    }
}

impl<'a> Probe<'a> {
    pub fn new(table: JoinTable, layout: Arc<JoinLayout<'a>>, summary: Summary, runtime: &'a Runtime) -> Self {
        let found = bytemuck::zeroed_vec(if layout.build.alone == Alone::None { 0 } else { table.rows });
        Self { table, layout, summary, runtime, found }
    }

    pub fn join(&self, batch: &Batch, emit: Emit<'_>) -> Result<()> {
        if let Some(partner) = self.common_partner(batch)? {
            return emit(self.output(batch, None, vec![partner; batch.rows]));
        }
        let candidates = self.table.candidates(batch, &self.layout);
        let any_match_will_do = !self.layout.gives_pairs() && self.found.is_empty() && self.index_decides();
        if self.table.is_unique() || any_match_will_do {
            self.join_firsts(batch, candidates.firsts, emit)
        } else {
            let mut matched = vec![false; batch.rows];
            self.join_all(batch, &candidates, &mut matched, emit)?;
            self.finish_batch(batch, &matched, emit)
        }
    }

    /// Like [`Self::join`] for one of several tables that the batch meets. `matched` is carried from one to the next.
    pub fn join_partly(&self, batch: &Batch, matched: &mut [bool], emit: Emit<'_>) -> Result<()> {
        self.join_all(batch, &self.table.candidates(batch, &self.layout), matched, emit)
    }

    /// Whether every candidate is a match.
    fn index_decides(&self) -> bool {
        self.table.is_exact() && self.layout.condition.is_none()
    }

    /// The one build row that all rows of the batch pair with, as happens where a file in time order meets a calendar.
    fn common_partner(&self, batch: &Batch) -> Result<Option<u32>> {
        let is_simple = self.table.is_unique() && self.layout.gives_pairs() && self.layout.condition.is_none();
        if !is_simple || !self.layout.probe.keys.iter().all(|&key| batch.columns[key].is_uniform()) {
            return Ok(None);
        }
        let first = batch.slice(0..1);
        let mut pairs = Pairs::of_partners(&self.table.candidates(&first, &self.layout).firsts);
        self.confirm(&first, &mut pairs)?;
        Ok(pairs.build.pop())
    }

    /// Joins where only the first candidate counts. The probe rows stay in one batch.
    fn join_firsts(&self, batch: &Batch, mut partners: Vec<u32>, emit: Emit<'_>) -> Result<()> {
        let alone = self.layout.probe.alone;
        if alone == Alone::None || !self.index_decides() || !self.found.is_empty() {
            let mut pairs = Pairs::of_partners(&partners);
            let candidates = pairs.probe.len();
            self.confirm(batch, &mut pairs)?;
            if alone == Alone::None {
                let rows = (pairs.probe.len() < batch.rows).then_some(&*pairs.probe);
                return if self.layout.gives_pairs() { emit(self.output(batch, rows, pairs.build)) } else { Ok(()) };
            }
            if pairs.probe.len() < candidates {
                partners.fill(NO_ROW);
                pairs.probe.iter().zip(pairs.build).for_each(|(&row, partner)| partners[row as usize] = partner);
            }
        }
        if self.layout.gives_pairs() {
            return emit(self.output(batch, None, partners));
        }
        self.finish_batch(batch, &Vec::from_iter(partners.iter().map(|&partner| partner != NO_ROW)), emit)
    }

    /// Walks the candidates of all probe rows side by side, a batch of pairs at a time.
    fn join_all(&self, batch: &Batch, candidates: &Candidates<'_>, matched: &mut [bool], emit: Emit<'_>) -> Result<()> {
        let mut cursors = Pairs::of_partners(&candidates.firsts);
        let stop_at_first = !self.layout.gives_pairs() && self.found.is_empty();
        // A build row is only marked along with the rest of its chain, so a marked head ends the walk.
        if !self.layout.gives_pairs() && !self.found.is_empty() && self.index_decides() {
            let first_visit = |index: usize| {
                let found = &self.found[cursors.build[index] as usize];
                !found.load(Relaxed) && !found.swap(true, Relaxed)
            };
            cursors.keep(selection::matching(cursors.build.len(), first_visit));
        }
        while !cursors.probe.is_empty() {
            self.runtime.check_cancelled()?;
            let mut pairs = self.advance(&mut cursors, candidates);
            self.confirm(batch, &mut pairs)?;
            for &row in &pairs.probe {
                if std::mem::replace(&mut matched[row as usize], true) && *self.layout.kind == JoinKind::Single {
                    return Err(Error::new("a scalar subquery gave more than one row")
                        .hint("aggregate its rows, or narrow its WHERE clause"));
                }
            }
            if self.layout.gives_pairs() {
                emit(self.output(batch, Some(&pairs.probe), pairs.build))?;
            }
            let goes_on = |index: usize| {
                (cursors.build[index] != NO_ROW) & !(stop_at_first & matched[cursors.probe[index] as usize])
            };
            cursors.keep(selection::matching(cursors.probe.len(), goes_on));
        }
        Ok(())
    }

    /// The next pairs of each cursor. Few cursors go further, so that batches stay full.
    fn advance(&self, cursors: &mut Pairs, candidates: &Candidates<'_>) -> Pairs {
        let depth = self.runtime.batch_rows / cursors.probe.len();
        if depth < 4 {
            let next =
                cursors.probe.iter().zip(&cursors.build).map(|(&row, &cursor)| candidates.after(row, cursor)).collect();
            return Pairs { probe: cursors.probe.clone(), build: std::mem::replace(&mut cursors.build, next) };
        }
        let mut pairs = Pairs::default();
        for (&row, cursor) in cursors.probe.iter().zip(&mut cursors.build) {
            let end = pairs.build.len() + depth;
            while *cursor != NO_ROW && pairs.build.len() < end {
                pairs.build.push(*cursor);
                *cursor = candidates.after(row, *cursor);
            }
            pairs.probe.resize(pairs.build.len(), row);
        }
        pairs
    }

    /// Drops the pairs whose keys differ or that fail the condition, and notes the build rows of the others.
    fn confirm(&self, batch: &Batch, pairs: &mut Pairs) -> Result<()> {
        if !self.table.is_exact() {
            let keys = batch.pick(&self.layout.probe.keys).take(&pairs.probe);
            let stored = self.layout.build.keys.iter().map(|&key| Cow::Borrowed(&**self.table.columns[key].stored()));
            let equal = equal_pairs(&keys.columns, stored, &pairs.build);
            if equal.contains(&false) {
                pairs.keep(selection::flagged(&equal));
            }
        }
        if let Some((condition, origins)) = &self.layout.condition {
            pairs.keep(condition.select(&self.gather(origins, batch, Some(&pairs.probe), pairs.build.clone()))?);
        }
        if !self.found.is_empty() {
            // Reading first keeps the cache line shared between threads.
            let found = pairs.build.iter().map(|&row| &self.found[row as usize]);
            found.filter(|found| !found.load(Relaxed)).for_each(|found| found.store(true, Relaxed));
        }
        Ok(())
    }

    fn output(&self, batch: &Batch, probe_rows: Option<&[u32]>, build_rows: Vec<u32>) -> Batch {
        self.gather(&self.layout.outputs, batch, probe_rows, build_rows)
    }

    /// Columns for some probe rows (`None` is all) beside their build rows, which are NULL at each [`NO_ROW`].
    fn gather(&self, origins: &[Origin], batch: &Batch, probe_rows: Option<&[u32]>, build_rows: Vec<u32>) -> Batch {
        let build_rows = Buffer::from(build_rows);
        let column = |origin: &Origin| match *origin {
            Origin::Probe(position) => {
                let column = &batch.columns[position];
                probe_rows.map_or_else(|| column.clone(), |rows| column.take(rows))
            }
            Origin::Build(position) => self.build_column(position, &build_rows),
            Origin::Mark => unreachable!("a mark join gives no pairs"),
        };
        Batch::new(origins.iter().map(column).collect(), build_rows.len())
    }

    fn build_column(&self, position: usize, rows: &Buffer<u32>) -> Vector {
        let column = &self.table.columns[position];
        let is_text = column.data_type().physical() == Physical::Text;
        if rows.first().is_some_and(|&first| first != NO_ROW) && all_equal(rows) {
            column.repeat_row(rows[0] as usize, rows.len())
        } else if let Form::Constant(_) = column.form() {
            let both = Vector::new(column.data_type().clone(), column.stored().take_or_null(&[0, NO_ROW]));
            both.refer(&rows.iter().map(|&row| u32::from(row == NO_ROW)).collect())
        } else if let Form::Dictionary(codes) = column.form() {
            let null = (column.stored().len() as u32).saturating_sub(1);
            column.with_codes(codes.take_or(rows, null))
        } else if is_text && self.table.rows <= DICTIONARY_ROWS && !rows.contains(&NO_ROW) {
            column.refer(rows)
        } else {
            Vector::new(column.data_type().clone(), column.stored().take_or_null(rows))
        }
    }

    /// Gives the probe rows that the join gives on their own, now that it is known which have a match.
    pub fn finish_batch(&self, batch: &Batch, matched: &[bool], emit: Emit<'_>) -> Result<()> {
        let rows = match self.layout.probe.alone {
            Alone::None => return Ok(()),
            Alone::Matched => Some(selection::flagged(matched)),
            Alone::Unmatched => Some(selection::flagged(&Vec::from_iter(matched.iter().map(|matched| !matched)))),
            Alone::All => None,
        };
        let count = rows.as_ref().map_or(batch.rows, Vec::len);
        let column = |origin: &Origin| match (*origin, &rows) {
            (Origin::Probe(position), Some(rows)) => batch.columns[position].take(rows),
            (Origin::Probe(position), None) => batch.columns[position].clone(),
            (Origin::Build(position), _) => Vector::nulls(self.table.columns[position].data_type().clone(), count),
            (Origin::Mark, _) => Vector::new(DataType::Boolean, self.marks(batch, matched)),
        };
        emit(Batch::new(self.layout.outputs.iter().map(column).collect(), count))
    }

    fn marks(&self, batch: &Batch, matched: &[bool]) -> Flat {
        if !matches!(self.layout.kind, JoinKind::Mark { null_aware: true, .. }) || !self.summary.has_rows {
            return Flat::new(matched.to_vec());
        }
        let key = batch.columns[self.layout.probe.keys[0]].flat();
        let known = |(row, &matched): (usize, &bool)| matched | (!self.summary.has_null_key & key.is_valid(row));
        Flat::with_validity(matched.to_vec(), matched.iter().enumerate().map(known).collect())
    }

    pub fn closing_batches(&self) -> usize {
        self.found.len().div_ceil(self.runtime.batch_rows)
    }

    /// Some of the build rows that the join gives on their own, once every probe row has been joined.
    pub fn closing_batch(&self, index: usize) -> Batch {
        let first = index * self.runtime.batch_rows;
        let count = self.runtime.batch_rows.min(self.found.len() - first);
        let wanted = self.layout.build.alone == Alone::Matched;
        let mut rows = selection::matching(count, |row| self.found[first + row].load(Relaxed) == wanted);
        rows.iter_mut().for_each(|row| *row += first as u32);
        let column = |origin: &Origin| match *origin {
            Origin::Build(position) => self.table.columns[position].take(&rows),
            Origin::Probe(position) => {
                Vector::nulls(self.layout.probe.inputs.exprs[position].data_type().clone(), rows.len())
            }
            Origin::Mark => unreachable!("a mark join builds its right side"),
        };
        Batch::new(self.layout.outputs.iter().map(column).collect(), rows.len())
    }
}
