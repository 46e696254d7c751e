//! The codes of a join's keys. A row with a NULL in a key that is not null-safe matches nothing.

use super::layout::JoinLayout;
use crate::column::{Batch, Buffer, Flat, NO_ROW, selection};
use crate::error::Result;
use crate::exec::keys::{Coder, Extent};
use crate::runtime::Runtime;

pub struct KeyCodes(Coder);

impl KeyCodes {
    /// Codes that suit the keys of these build rows.
    pub fn new(batches: &[Batch], layout: &JoinLayout<'_>, runtime: &Runtime) -> Result<Self> {
        let keys = &layout.build.keys;
        let of_batch =
            |batch: &Batch| Ok(Vec::from_iter(keys.iter().map(|&key| Extent::of(batch.columns[key].stored()))));
        let extents = runtime.map(batches, of_batch)?;
        Ok(Self(Coder::new(keys.iter().enumerate().map(|(index, &key)| {
            let none = Extent::of(&Flat::empty(layout.build.inputs.exprs[key].data_type()))?;
            extents.iter().try_fold(none, |all, batch| Some(all.union(batch[index]?)))
        }))))
    }

    /// How many different codes there are, if equal codes mean equal keys.
    pub fn exact(&self) -> Option<usize> {
        self.0.exact_codes()
    }

    /// The rows that can match at all, and their codes.
    pub fn of_build_rows(&self, batch: &Batch, layout: &JoinLayout<'_>) -> (Vec<u32>, Vec<u32>) {
        let keys = batch.pick(&layout.build.keys);
        let validities: Vec<_> = required_validity(&keys, &layout.null_safe).collect();
        let rows = match &*validities {
            [] => (0..batch.rows as u32).collect(),
            _ => selection::matching(keys.rows, |row| validities.iter().all(|validity| validity[row])),
        };
        let codes = self.0.encode(&keys.select(&rows).columns, rows.len());
        (rows, codes)
    }

    /// The build row that `find` gives for the code of each row of keys, or [`NO_ROW`].
    pub fn look_up(&self, keys: &Batch, layout: &JoinLayout<'_>, find: impl Fn(&[u32]) -> Vec<u32>) -> Vec<u32> {
        let mut found = find(&self.0.encode(&keys.columns, keys.rows));
        // A packed NULL has a code of its own, which no build row has; a hashed one may collide.
        for validity in required_validity(keys, &layout.null_safe).filter(|_| self.exact().is_none()) {
            found.iter_mut().zip(validity.iter()).for_each(|(row, &valid)| *row = if valid { *row } else { NO_ROW });
        }
        found
    }
}

/// The validity of each key that has NULLs and is not null-safe.
pub fn required_validity(keys: &Batch, null_safe: &[bool]) -> impl Iterator<Item = Buffer<bool>> {
    let strict = keys.columns.iter().zip(null_safe).filter(|(key, safe)| !**safe && key.stored().validity.is_some());
    strict.filter_map(|(key, _)| key.flat().validity.clone())
}
