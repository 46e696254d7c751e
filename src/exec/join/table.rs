//! The collected side of a join, and the index that leads a probe row to its candidates.

use super::chains::Chains;
use super::codes::{KeyCodes, required_validity};
use super::columns::kept_columns;
use super::layout::{Alone, JoinLayout};
use super::members::Members;
use super::ranges::Ranges;
use crate::column::{Batch, Form, NO_ROW, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::keys::CodeMap;
use crate::runtime::{Reservation, Runtime};

pub const PURPOSE: &str = "the smaller side of a join";

/// Where keys have this many rows on average, bounds in the condition are worth a sort.
const LONG_CHAIN: usize = 16;

/// What IN needs to know about the whole build side, of which a table may hold only a part.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub has_rows: bool,
    pub has_null_key: bool,
}

impl Summary {
    pub fn of(batch: &Batch, layout: &JoinLayout<'_>) -> Self {
        let keys = batch.pick(&layout.build.keys);
        let has_null_key = required_validity(&keys, &layout.null_safe).any(|validity| validity.contains(&false));
        Self { has_rows: batch.rows > 0, has_null_key }
    }

    pub fn and(self, other: Self) -> Self {
        Self { has_rows: self.has_rows | other.has_rows, has_null_key: self.has_null_key | other.has_null_key }
    }
}

pub struct JoinTable {
    pub rows: usize,
    /// By position in the build side's input. Keys are only kept if candidates must be compared with them, and are
    /// then flat. Where a probe row may be given without a partner, a dictionary ends with a NULL.
    pub columns: Vec<Vector>,
    index: Index,
    _memory: Reservation,
}

enum Index {
    Chains(KeyCodes, Chains),
    Members(KeyCodes, Members),
    /// If there are keys, a group is the row that was the head of their chain.
    Ranges(Option<(KeyCodes, CodeMap)>, Ranges),
}

/// The build rows that the rows of a probe batch may match.
pub struct Candidates<'a> {
    /// Each probe row's first candidate, or [`NO_ROW`].
    pub firsts: Vec<u32>,
    rest: Rest<'a>,
}

enum Rest<'a> {
    None,
    Chained(&'a Chains),
    /// The rows that follow the first, up to each probe row's end.
    UpTo(Vec<u32>),
}

impl Candidates<'_> {
    /// A probe row's candidate after `row`, or [`NO_ROW`].
    #[inline]
    pub fn after(&self, probe_row: u32, row: u32) -> u32 {
        match &self.rest {
            Rest::Chained(chains) => chains.next(row),
            Rest::UpTo(ends) if row + 1 < ends[probe_row as usize] => row + 1,
            Rest::None | Rest::UpTo(_) => NO_ROW,
        }
    }
}

impl JoinTable {
    /// The most memory that these rows take while a table is made of them: two copies and the index.
    pub fn bytes_to_build(rows: &Batch) -> usize {
        let copies = |column: &Vector| if let Form::Constant(rows) = column.form() { *rows } else { 1 };
        let flat_bytes: usize = rows.columns.iter().map(|column| column.stored().bytes() * copies(column)).sum();
        2 * flat_bytes + rows.rows * Chains::MOST_BYTES_PER_ROW
    }

    /// The columns of the batches are flat or constant.
    pub fn new(batches: &[Batch], layout: &JoinLayout<'_>, runtime: &Runtime) -> Result<Self> {
        let rows: usize = batches.iter().map(Batch::rows).sum();
        if rows >= NO_ROW as usize / 2 {
            return Err(Error::of_kind(ErrorKind::Limit, format!("{PURPOSE} has {rows} rows, which is too many")));
        }
        let runtime = &runtime.for_rows(rows);
        let mut memory = runtime.memory.reservation(PURPOSE);
        let (index, columns) = match layout.build.keys.is_empty() {
            true => Index::of_ranges(batches, None, layout, &mut memory)?,
            false => Index::of_keys(batches, layout, &mut memory, runtime)?,
        };
        let code_bytes =
            |column: &Vector| if let Form::Dictionary(codes) = column.form() { size_of_val(&**codes) } else { 0 };
        memory.grow(columns.iter().map(|column| column.stored().bytes() + code_bytes(column)).sum())?;
        Ok(Self { rows, columns, index, _memory: memory })
    }

    /// Whether no probe row has a second candidate.
    pub fn is_unique(&self) -> bool {
        match &self.index {
            Index::Chains(_, chains) => chains.linked == 0,
            Index::Members(..) => true,
            Index::Ranges(..) => self.rows <= 1,
        }
    }

    /// Whether a candidate's keys are sure to equal the probe row's.
    pub fn is_exact(&self) -> bool {
        !matches!(&self.index, Index::Chains(codes, _) | Index::Ranges(Some((codes, _)), _) if codes.exact().is_none())
    }

    pub fn candidates(&self, batch: &Batch, layout: &JoinLayout<'_>) -> Candidates<'_> {
        let keys = &batch.pick(&layout.probe.keys);
        let (firsts, rest) = match &self.index {
            Index::Chains(codes, chains) => {
                (codes.look_up(keys, layout, |codes| chains.heads.find(codes)), Rest::Chained(chains))
            }
            Index::Members(codes, members) => (codes.look_up(keys, layout, |codes| members.find(codes)), Rest::None),
            Index::Ranges(heads, ranges) => {
                let (firsts, ends) = ranges.stretches(batch, &groups(keys, heads.as_ref(), layout), &layout.bounds);
                (firsts, Rest::UpTo(ends))
            }
        };
        Candidates { firsts, rest }
    }
}

/// Each of these also gives the columns of the table.
impl Index {
    fn of_keys(
        batches: &[Batch],
        layout: &JoinLayout<'_>,
        memory: &mut Reservation,
        runtime: &Runtime,
    ) -> Result<(Self, Vec<Vector>)> {
        let codes = KeyCodes::new(batches, layout, runtime)?;
        let columns = kept_columns(batches, codes.exact().is_none(), layout, runtime)?;
        let are_alike = layout.build.alone == Alone::None
            && layout.payload().all(|position| matches!(columns[position].form(), Form::Constant(_)));
        if are_alike && let Some(members) = Members::new(batches, &codes, layout, runtime)? {
            memory.grow(members.bytes())?;
            return Ok((Self::Members(codes, members), columns));
        }
        let chains = Chains::new(batches, &codes, layout, memory, runtime)?;
        let rows: usize = batches.iter().map(Batch::rows).sum();
        let has_bounds = layout.bounds.start.is_some() || layout.bounds.end.is_some();
        if has_bounds && rows >= LONG_CHAIN * (rows - chains.linked) {
            drop(columns);
            return Self::of_ranges(batches, Some((codes, chains.heads)), layout, memory);
        }
        Ok((Self::Chains(codes, chains), columns))
    }

    fn of_ranges(
        batches: &[Batch],
        heads: Option<(KeyCodes, CodeMap)>,
        layout: &JoinLayout<'_>,
        memory: &mut Reservation,
    ) -> Result<(Self, Vec<Vector>)> {
        let all = Batch::concat(&layout.build.inputs.types(), batches);
        let groups = groups(&all.pick(&layout.build.keys), heads.as_ref(), layout);
        let (ranges, order) = Ranges::new(&all, &groups, &layout.bounds);
        memory.grow(ranges.bytes())?;
        Ok((Self::Ranges(heads, ranges), all.take(&order).columns))
    }
}

/// The group of each row of keys in [`Index::Ranges`].
fn groups(keys: &Batch, heads: Option<&(KeyCodes, CodeMap)>, layout: &JoinLayout<'_>) -> Vec<u32> {
    heads.map_or_else(|| vec![0; keys.rows], |(codes, heads)| codes.look_up(keys, layout, |codes| heads.find(codes)))
}
