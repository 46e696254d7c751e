//! The columns of a join's build side, each in the smallest form that its values allow.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::layout::{Alone, JoinLayout};
use crate::column::order::compare_rows;
use crate::column::{Batch, DataType, Flat, Physical, Value, Vector};
use crate::error::Result;
use crate::exec::keys::KeyIndex;
use crate::runtime::Runtime;

/// Text of up to this many different values is kept as a dictionary.
const FEW_TEXTS: usize = 1 << 12;

/// The columns by position. Those that nothing reads are empty, and keys that are `compared` are flat.
pub fn kept_columns(
    batches: &[Batch],
    compared: bool,
    layout: &JoinLayout<'_>,
    runtime: &Runtime,
) -> Result<Vec<Vector>> {
    let payload = Vec::from_iter(layout.payload());
    runtime.map(layout.build.inputs.types().iter().enumerate(), |(position, data_type)| {
        let parts = Vec::from_iter(batches.iter().map(|batch| &batch.columns[position]));
        let whole = || Vector::concat(data_type, parts.iter().copied());
        Ok(if compared && layout.build.keys.contains(&position) {
            whole()
        } else if !payload.contains(&position) {
            Vector::new(data_type.clone(), Flat::empty(data_type))
        } else if let Some(constant) = constant(&parts) {
            constant
        } else if *data_type == DataType::String {
            coded_text(&parts, layout.probe.alone != Alone::None, runtime)?.unwrap_or_else(whole)
        } else {
            whole()
        })
    })
}

/// All `parts` as a constant, if they repeat one value, as a flag does that marks the rows with a partner.
fn constant(parts: &[&Vector]) -> Option<Vector> {
    // Floats, alone or in arrays, compare equal even where one is -0.0.
    let first =
        parts.first().filter(|first| !matches!(first.data_type().physical(), Physical::F64 | Physical::List))?;
    let agrees = |part: &&Vector| part.is_uniform() && compare_rows(part.stored(), 0, first.stored(), 0).is_eq();
    parts.iter().all(agrees).then(|| first.repeat_row(0, parts.iter().map(|part| part.len()).sum()))
}

/// All `parts` as a dictionary, if their values are few. Its codes miss the cache less, and later steps profit too.
fn coded_text(parts: &[&Vector], ends_with_null: bool, runtime: &Runtime) -> Result<Option<Vector>> {
    const PARTS_IN_SHARE: usize = 32;
    let are_many = AtomicBool::new(false);
    let shares = runtime.map(parts.chunks(PARTS_IN_SHARE), |parts| {
        let share = if are_many.load(Relaxed) { None } else { few_texts(parts.iter().copied()) };
        are_many.fetch_or(share.is_none(), Relaxed);
        Ok(share)
    })?;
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
