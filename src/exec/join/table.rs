//! The collected side of a join, and the index that leads a probe row to its candidates.

use super::chains::{Chains, required_validity};
use super::layout::{Alone, JoinLayout};
use super::ranges::Ranges;
use crate::column::order::compare_rows;
use crate::column::{Batch, DataType, Flat, Form, NO_ROW, Value, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::keys::KeyIndex;
use crate::runtime::{Reservation, Runtime};

pub const PURPOSE: &str = "the smaller side of a join";

/// Text of up to this many different values is kept as a dictionary.
const FEW_TEXTS: usize = 1 << 12;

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
    Chains(Chains),
    Ranges(Ranges),
}

/// The build rows that the rows of a probe batch may match.
pub struct Candidates<'a> {
    /// Each probe row's first candidate, or [`NO_ROW`].
    pub firsts: Vec<u32>,
    rest: Rest<'a>,
}

enum Rest<'a> {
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
            Rest::UpTo(_) => NO_ROW,
        }
    }
}

impl JoinTable {
    /// The most memory that these rows take while a table is made of them: two copies and the index.
    pub fn bytes_to_build(rows: &Batch) -> usize {
        2 * rows.bytes() + rows.rows * Chains::MOST_BYTES_PER_ROW
    }

    /// The batches are flat.
    pub fn new(batches: &[Batch], layout: &JoinLayout<'_>, runtime: &Runtime) -> Result<Self> {
        let rows: usize = batches.iter().map(Batch::rows).sum();
        if rows >= NO_ROW as usize / 2 {
            return Err(Error::of_kind(ErrorKind::Limit, format!("{PURPOSE} has {rows} rows, which is too many")));
        }
        let (runtime, types) = (&runtime.for_rows(rows), layout.build.inputs.types());
        let mut memory = runtime.memory.reservation(PURPOSE);
        let (index, columns) = if layout.build.keys.is_empty() {
            let all = Batch::concat(&types, batches);
            let (ranges, order) = Ranges::new(&all, &layout.bounds);
            (Index::Ranges(ranges), all.take(&order).columns)
        } else {
            let chains = Chains::new(batches, layout, &mut memory, runtime)?;
            let mut kept = vec![false; types.len()];
            let compared = if chains.is_exact() { &[][..] } else { &layout.build.keys };
            layout.payload().chain(compared.iter().copied()).for_each(|position| kept[position] = true);
            let columns = runtime.map(types.iter().enumerate(), |(position, data_type)| {
                let parts =
                    Vec::from_iter(batches.iter().filter(|_| kept[position]).map(|batch| &batch.columns[position]));
                let smaller = match constant(&parts, rows) {
                    _ if compared.contains(&position) => None,
                    None if *data_type == DataType::String => {
                        coded_text(&parts, layout.probe.alone != Alone::None, runtime)?
                    }
                    constant => constant,
                };
                Ok(smaller.unwrap_or_else(|| Vector::concat(data_type, parts.into_iter())))
            })?;
            (Index::Chains(chains), columns)
        };
        let code_bytes =
            |column: &Vector| if let Form::Dictionary(codes) = column.form() { size_of_val(&**codes) } else { 0 };
        memory.grow(columns.iter().map(|column| column.stored().bytes() + code_bytes(column)).sum())?;
        Ok(Self { rows, columns, index, _memory: memory })
    }

    /// Whether no probe row has a second candidate.
    pub fn is_unique(&self) -> bool {
        match &self.index {
            Index::Chains(chains) => chains.unique,
            Index::Ranges(_) => self.rows <= 1,
        }
    }

    /// Whether a candidate's keys are sure to equal the probe row's.
    pub fn is_exact(&self) -> bool {
        !matches!(&self.index, Index::Chains(chains) if !chains.is_exact())
    }

    pub fn candidates(&self, batch: &Batch, layout: &JoinLayout<'_>) -> Candidates<'_> {
        let (firsts, rest) = match &self.index {
            Index::Chains(chains) => {
                (chains.heads(&batch.pick(&layout.probe.keys), &layout.null_safe), Rest::Chained(chains))
            }
            Index::Ranges(ranges) => {
                let (firsts, ends) = ranges.stretches(batch, &layout.bounds);
                (firsts, Rest::UpTo(ends))
            }
        };
        Candidates { firsts, rest }
    }
}

/// All `parts` as a constant, if they repeat one value, as a flag does that marks the rows with a partner.
fn constant(parts: &[&Vector], rows: usize) -> Option<Vector> {
    let first = parts.first()?;
    let agrees = |part: &&Vector| part.is_uniform() && compare_rows(part.stored(), 0, first.stored(), 0).is_eq();
    parts.iter().all(agrees).then(|| first.slice(0..1).compact().repeat_row(0, rows))
}

/// All `parts` as a dictionary, if their values are few. Its codes miss the cache less, and later steps profit too.
fn coded_text(parts: &[&Vector], ends_with_null: bool, runtime: &Runtime) -> Result<Option<Vector>> {
    const PARTS_IN_SHARE: usize = 32;
    let shares = runtime.map(parts.chunks(PARTS_IN_SHARE), |parts| Ok(few_texts(parts.iter().copied())))?;
    let Some(shares) = shares.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let Some((all, translations)) = few_texts(shares.iter().map(|(entries, _)| entries)) else { return Ok(None) };
    let (mut codes, mut rest) = (Vec::with_capacity(shares.iter().map(|(_, codes)| codes.len()).sum()), &*translations);
    for (entries, own_codes) in &shares {
        let translation;
        (translation, rest) = rest.split_at(entries.len());
        codes.extend(own_codes.iter().map(|&code| translation[code as usize]));
    }
    let mut entries = all.flat().compact();
    if ends_with_null {
        entries.append(&Flat::from_values(&DataType::String, &[Value::Null]));
    }
    Ok(Some(Vector::new(DataType::String, entries).refer(&codes.into())))
}

/// The distinct values of all `parts` and the code of each row, unless those values are many.
fn few_texts<'a>(parts: impl Iterator<Item = &'a Vector>) -> Option<(Vector, Vec<u32>)> {
    let (mut index, mut codes) = (KeyIndex::new(&[DataType::String], None), Vec::new());
    for part in parts {
        codes.extend(index.insert(std::slice::from_ref(part), part.len()));
        if index.count() > FEW_TEXTS {
            return None;
        }
    }
    Some((index.keys().remove(0), codes))
}
