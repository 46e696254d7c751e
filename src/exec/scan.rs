//! The scan: filters run one by one on undecoded chunks, and other columns are decoded only for rows that pass.

use std::sync::Arc;

use hashbrown::HashSet;

use super::layout::{Layout, by_id};
use super::memo::{CostlyParts, Memos};
use super::pipeline::{Emit, Source, SourceWorker, Stream};
use super::prune::{Condition, Restrictions};
use super::sort::Cutoff;
use super::tally::Tally;
use crate::column::{Batch, Value, Vector, selection};
use crate::error::{ErrorKind, Result};
use crate::expr::{Column, ColumnId, Expr};
use crate::format::{Chunk, Reader, Scan};
use crate::plan::TableScan;
use crate::runtime::Runtime;

/// A wanted column, and the bound past which its rows are of no use to a sort with a limit.
pub type ColumnCutoff = (ColumnId, Arc<Cutoff>);

pub fn scan<'a>(
    node: &'a TableScan,
    wanted: &[Column],
    cutoff: Option<ColumnCutoff>,
    runtime: &'a Runtime,
) -> Stream<'a> {
    let named = || node.columns.iter().chain(&node.unreturned);
    let index_of = by_id(named().map(|(column, index)| (column, *index)));
    let indexes = |columns: &[Column]| columns.iter().map(|column| index_of[&column.id]).collect::<Vec<_>>();
    let (outputs, cutoff) = (indexes(wanted), cutoff.map(|(id, cutoff)| (index_of[&id], cutoff)));

    let mut needed_later: HashSet<usize> = outputs.iter().copied().collect();
    let (mut filters, mut conditions) = (Vec::new(), Vec::new());
    for filter in node.filters.iter().rev() {
        let (mut layout, mut costly) = (Layout::default(), CostlyParts::default());
        let mut condition = layout.place(filter);
        let columns = indexes(&layout.columns);
        conditions.push(Condition { expr: condition.clone(), columns: columns.clone() });
        costly.extract(&mut condition, columns.len());
        let kept = columns.iter().map(|column| !needed_later.insert(*column)).collect();
        filters.push(ScanFilter { text: compared_text(filter), condition, costly, columns, kept });
    }
    filters.reverse();
    conditions.reverse();

    let mut checked: Vec<usize> = named().map(|(_, index)| *index).collect();
    checked.sort_unstable();
    checked.dedup();
    Stream::new(move || {
        // A page's footer has to meet the dates of all rows that pass the filters.
        let restrictions =
            Restrictions { conditions, cutoff: cutoff.clone().filter(|_| runtime.ledger.strong_count() == 0) };
        let scan = node.table.scan(&checked, Box::new(restrictions), runtime)?;
        Ok(ScanSource { scan, filters, cutoff, outputs, tally: Tally::of(&*node.table, &checked, runtime) })
    })
}

/// The text in `column = 'text'` or `column != 'text'`, and whether it is the former.
fn compared_text(filter: &Expr) -> Option<(String, bool)> {
    let operands = filter.as_call("=").or_else(|| filter.as_call("!="))?;
    let ([Expr::Column(_), constant] | [constant, Expr::Column(_)]) = operands else { return None };
    let Value::String(text) = constant.as_literal()? else { return None };
    Some((text, filter.as_call("=").is_some()))
}

struct ScanFilter {
    /// Reads a batch of `columns`, extended by its costly parts.
    condition: Expr,
    costly: CostlyParts,
    columns: Vec<usize>,
    /// For each of its columns, whether a later filter or the output needs it too.
    kept: Vec<bool>,
    /// The text that the one column must equal or must not, if that is the whole condition.
    text: Option<(String, bool)>,
}

struct ScanSource<'a> {
    scan: Box<dyn Scan + 'a>,
    filters: Vec<ScanFilter>,
    cutoff: Option<(usize, Arc<Cutoff>)>,
    outputs: Vec<usize>,
    tally: Option<Tally>,
}

impl Source for ScanSource<'_> {
    fn morsels(&self) -> usize {
        self.scan.morsels()
    }

    fn worker(&self) -> Box<dyn SourceWorker + '_> {
        let memos = self.filters.iter().map(|filter| filter.costly.memos()).collect();
        Box::new(ScanWorker { source: self, reader: self.scan.reader(), memos })
    }
}

struct ScanWorker<'a> {
    source: &'a ScanSource<'a>,
    reader: Box<dyn Reader + 'a>,
    /// For each filter.
    memos: Vec<Memos<'a>>,
}

impl SourceWorker for ScanWorker<'_> {
    fn claim(&mut self) -> Option<usize> {
        self.reader.claim()
    }

    fn read(&mut self, emit: Emit<'_>) -> Result<()> {
        let tally = self.source.tally.as_ref();
        let outcome = self.reader.read(&mut |chunk| {
            tally.inspect(|tally| tally.add_rows(chunk.rows()));
            let mut survivors = Survivors { chunk, rows: None, decoded: Vec::new() };
            for (filter, memos) in self.source.filters.iter().zip(&mut self.memos) {
                survivors.apply(filter, memos)?;
                if survivors.count() == 0 {
                    return Ok(());
                }
            }
            if let Some(tally) = tally {
                tally.add_dates(&survivors.batch(&tally.dated)?);
            }
            if let Some((column, cutoff)) = &self.source.cutoff {
                survivors.cut_off(*column, cutoff)?;
            }
            // Even for no rows, a Parquet column would be decompressed.
            if survivors.count() == 0 { Ok(()) } else { emit(survivors.batch(&self.source.outputs)?) }
        });
        outcome
            .inspect_err(|error| tally.filter(|_| error.kind() == ErrorKind::Data).into_iter().for_each(Tally::abandon))
    }
}

/// The rows of a chunk that have passed the filters so far.
struct Survivors<'a> {
    chunk: &'a mut dyn Chunk,
    rows: Option<Vec<u32>>,
    /// Columns that a filter has decoded and that are needed again, narrowed to `rows`.
    decoded: Vec<(usize, Vector)>,
}

impl Survivors<'_> {
    fn count(&self) -> usize {
        self.rows.as_ref().map_or_else(|| self.chunk.rows(), Vec::len)
    }

    fn batch(&mut self, columns: &[usize]) -> Result<Batch> {
        let column = |&index: &usize| match self.decoded.iter().find(|(decoded, _)| *decoded == index) {
            Some((_, vector)) => Ok(vector.clone()),
            None => self.chunk.decode(index, self.rows.as_deref()),
        };
        Ok(Batch::new(columns.iter().map(column).collect::<Result<_>>()?, self.count()))
    }

    fn apply(&mut self, filter: &ScanFilter, memos: &mut Memos<'_>) -> Result<()> {
        if let Some((text, equal)) = &filter.text
            && self.decoded.is_empty()
            && let Some(rows) = self.chunk.find_text(filter.columns[0], text, *equal, self.rows.as_deref())
        {
            self.rows = Some(rows);
            return Ok(());
        }
        let batch = self.batch(&filter.columns)?;
        let passed = filter.condition.select(&memos.extend(batch.clone())?)?;
        self.decoded.retain(|(index, _)| !filter.columns.contains(index));
        let columns = filter.columns.iter().copied().zip(batch.columns);
        self.decoded.extend(columns.zip(&filter.kept).filter_map(|(column, &kept)| kept.then_some(column)));
        self.keep(passed);
        Ok(())
    }

    fn cut_off(&mut self, column: usize, cutoff: &Cutoff) -> Result<()> {
        let keys = self.batch(&[column])?.columns.remove(0);
        let contenders = cutoff.contenders(&keys);
        self.decoded.push((column, keys));
        contenders.into_iter().for_each(|rows| self.keep(rows));
        Ok(())
    }

    fn keep(&mut self, passed: Vec<u32>) {
        if passed.len() < self.count() {
            self.decoded.iter_mut().for_each(|(_, vector)| *vector = vector.take(&passed));
            self.rows = Some(selection::within(self.rows.as_deref(), passed));
        }
    }
}
