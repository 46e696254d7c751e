//! What is kept of a batch until its row group is full: levels, and values or their codes.
//!
//! Values are coded here, while they are still in the cache, so that a row group of repetitive text takes four bytes
//! a value. These dictionaries outlive row groups; each row group later picks the entries that it uses.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::dictionary::Dictionary;
use crate::column::{Flat, Values, Vector, selection};
use crate::runtime::lock;

/// A dictionary is retired at either of these sizes.
const MAX_ENTRIES: usize = 1 << 17;
const MAX_TEXT_BYTES: usize = 6 << 20;

/// A retired dictionary has paid if each entry was used this often.
const PAYING_USES: usize = 3;

/// After one that has not, so many values go uncoded before the next try.
const PAUSE_VALUES: usize = 4 << 20;

pub type SharedDictionary = Arc<Mutex<Dictionary>>;

/// One column of one batch.
pub struct Segment {
    /// One for each scalar, NULL or empty array.
    pub entries: usize,
    /// Empty unless the column holds arrays.
    pub repetitions: Vec<u8>,
    /// Empty if there are neither arrays nor NULLs.
    pub definitions: Vec<u8>,
    pub values: Staged,
    /// What the values take uncoded.
    pub value_bytes: usize,
    /// The memory that the segment holds, with the text that it added to a dictionary.
    pub bytes: usize,
}

/// The scalars that are not NULL.
pub enum Staged {
    Plain(Flat),
    Coded(SharedDictionary, Vec<u32>),
}

impl Staged {
    pub fn len(&self) -> usize {
        match self {
            Self::Plain(values) => values.len(),
            Self::Coded(_, codes) => codes.len(),
        }
    }

    pub fn uncoded(&self) -> Flat {
        match self {
            Self::Plain(values) => values.clone(),
            Self::Coded(dictionary, codes) => lock(dictionary).take(codes),
        }
    }
}

/// Stages the batches of one column, on any number of threads.
#[derive(Default)]
pub struct Stager {
    /// The dictionaries that no thread is using, each with its number of uses. More are made only when none is idle.
    idle: Mutex<Vec<(usize, SharedDictionary)>>,
    /// How many threads are at work on the column.
    busy: AtomicUsize,
    /// How many more values go uncoded.
    pause: AtomicUsize,
}

/// Stages each column of a batch.
pub fn stage_all(stagers: &[Stager], columns: &[Vector]) -> Vec<Segment> {
    // A column that another thread is at waits its turn until the end. A second dictionary would crowd the cache.
    let pairs = || stagers.iter().zip(columns);
    let if_free = |(stager, column): (&Stager, _)| (stager.busy.load(Relaxed) == 0).then(|| stager.stage(column));
    let staged: Vec<_> = pairs().map(if_free).collect();
    staged
        .into_iter()
        .zip(pairs())
        .map(|(done, (stager, column))| done.unwrap_or_else(|| stager.stage(column)))
        .collect()
}

impl Stager {
    fn stage(&self, column: &Vector) -> Segment {
        self.busy.fetch_add(1, Relaxed);
        let column = column.flat();
        let (mut repetitions, mut definitions) = (Vec::new(), Vec::new());
        let (scalars, rows) = match (&column.values, &column.validity) {
            (Values::List(_), _) => {
                let mut shredder =
                    Shredder { repetitions: &mut repetitions, definitions: &mut definitions, rows: Vec::new() };
                (0..column.len()).for_each(|row| shredder.add(&column, row, 0, 0));
                (innermost(&column), Some(shredder.rows))
            }
            (_, Some(validity)) => {
                definitions.extend_from_slice(bytemuck::cast_slice(validity));
                (&*column, Some(selection::flagged(validity)))
            }
            (_, None) => (&*column, None),
        };
        let scalars = Flat::new(scalars.values.clone());
        let scalars = rows.map_or_else(|| scalars.clone(), |rows| scalars.take(&rows));
        let value_bytes = scalars.bytes();
        let coded = if value_bytes <= MAX_TEXT_BYTES { self.code(&scalars) } else { None };
        let (values, held) = coded.unwrap_or_else(|| (Staged::Plain(scalars.compact()), value_bytes));
        let bytes = size_of::<Segment>() + repetitions.len() + definitions.len() + held;
        self.busy.fetch_sub(1, Relaxed);
        Segment { entries: column.len().max(definitions.len()), repetitions, definitions, values, value_bytes, bytes }
    }

    /// The coded values, and the memory that they add.
    fn code(&self, values: &Flat) -> Option<(Staged, usize)> {
        let shorten = |pause: usize| (pause > 0).then(|| pause.saturating_sub(values.len()));
        if self.pause.try_update(Relaxed, Relaxed, shorten).is_ok() {
            return None;
        }
        let (_, shared) = lock(&self.idle).pop().unwrap_or_default();
        let mut dictionary = lock(&shared);
        let before = dictionary.text_bytes();
        let codes = dictionary.codes(values)?;
        let added = size_of_val(&*codes) + dictionary.text_bytes() - before;
        let has_room = dictionary.len() < MAX_ENTRIES && dictionary.text_bytes() < MAX_TEXT_BYTES;
        if is_dense(values, dictionary.len()) {
            self.pause.store(PAUSE_VALUES, Relaxed);
        } else if has_room {
            let mut idle = lock(&self.idle);
            idle.push((dictionary.uses, shared.clone()));
            idle.sort_by_key(|(uses, _)| *uses);
        } else if dictionary.uses < dictionary.len() * PAYING_USES {
            self.pause.store(PAUSE_VALUES, Relaxed);
        }
        Some((Staged::Coded(shared.clone(), codes), added))
    }
}

/// Whether these are integers of so many kinds, and so close together, that their codes are hardly shorter than their
/// differences. Those are found without a dictionary's cache misses.
fn is_dense(values: &Flat, entries: usize) -> bool {
    const MANY: usize = 4096;
    const SPREAD: u64 = 16;
    let Values::I64(values) = &values.values else { return false };
    let range = || values.iter().max().zip(values.iter().min()).map(|(greatest, least)| greatest.abs_diff(*least));
    entries > MANY && range().is_some_and(|range| range < SPREAD * entries as u64)
}

fn innermost(column: &Flat) -> &Flat {
    if let Values::List(lists) = &column.values { innermost(&lists.elements) } else { column }
}

/// Turns arrays into levels. At depth `d`, a NULL has definition level `2d` and an empty array or a scalar `2d + 1`.
struct Shredder<'a> {
    repetitions: &'a mut Vec<u8>,
    definitions: &'a mut Vec<u8>,
    /// Where the scalars lie among the innermost elements.
    rows: Vec<u32>,
}

impl Shredder<'_> {
    fn add(&mut self, column: &Flat, row: usize, depth: u8, repetition: u8) {
        match &column.values {
            _ if !column.is_valid(row) => {}
            Values::List(lists) if lists.spans[row].length > 0 => {
                for (index, element) in lists.spans[row].range().enumerate() {
                    self.add(&lists.elements, element, depth + 1, if index == 0 { repetition } else { depth + 1 });
                }
                return;
            }
            Values::List(_) => {}
            _ => self.rows.push(row as u32),
        }
        self.repetitions.push(repetition);
        self.definitions.push(2 * depth + u8::from(column.is_valid(row)));
    }
}
