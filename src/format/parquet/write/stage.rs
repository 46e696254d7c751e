//! What is kept of a batch until its page is full: levels, and values or their codes.
//!
//! Values are coded here, while they are still in the cache. All threads share a column's dictionary, and it outlives
//! row groups; each of those picks the entries that it uses.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};

use super::dictionary::Dictionary;
use crate::column::{Flat, Values, Vector, selection};
use crate::runtime::{MemoryBudget, lock, read, write};

/// A dictionary is retired at either of these sizes.
const MAX_ENTRIES: usize = 1 << 17;
const MAX_BYTES: usize = 8 << 20;

/// The larger ones are also retired once all of a file's take this much together.
const MAX_BYTES_IN_ALL: usize = 14 << 20;

/// From this size on a dictionary misses the cache, and is given up where differences do as well.
const MANY_ENTRIES: usize = 4096;

/// So many values show whether a column repeats at all.
const TRIAL_USES: usize = 16 << 10;

/// A retired dictionary has paid if each entry was used this often.
const PAYING_USES: usize = 3;

/// After one that has not, so many values go uncoded before the next try.
const PAUSE_VALUES: usize = 4 << 20;

pub type SharedDictionary = Arc<RwLock<Dictionary>>;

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
    /// The memory that the segment holds.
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
            Self::Coded(dictionary, codes) => read(dictionary).take(codes),
        }
    }
}

/// Stages the batches of one file, on any number of threads.
pub struct Stager {
    columns: Vec<ColumnState>,
    /// What the dictionaries in use take.
    dictionary_bytes: AtomicUsize,
    memory: Arc<MemoryBudget>,
}

#[derive(Default)]
struct ColumnState {
    current: Mutex<Option<InUse>>,
    /// How many threads are at work on the column.
    busy: AtomicUsize,
    /// How many more values go uncoded.
    pause: AtomicUsize,
}

struct InUse {
    dictionary: SharedDictionary,
    /// How many values have been looked up.
    uses: usize,
    /// Its part of [`Stager::dictionary_bytes`].
    bytes: usize,
}

impl Stager {
    pub fn new(columns: usize, memory: Arc<MemoryBudget>) -> Self {
        Self { columns: (0..columns).map(|_| ColumnState::default()).collect(), dictionary_bytes: 0.into(), memory }
    }

    /// Stages each column of a batch.
    pub fn stage(&self, columns: &[Vector]) -> Vec<Segment> {
        // A column that another thread is at is left until the end, since adding to its dictionary would mean a wait.
        let pairs = || self.columns.iter().zip(columns);
        let if_free =
            |(state, column): (&ColumnState, _)| (state.busy.load(Relaxed) == 0).then(|| self.segment(state, column));
        let staged: Vec<_> = pairs().map(if_free).collect();
        let finish = |(done, (state, column)): (Option<_>, _)| done.unwrap_or_else(|| self.segment(state, column));
        staged.into_iter().zip(pairs()).map(finish).collect()
    }

    fn segment(&self, state: &ColumnState, column: &Vector) -> Segment {
        state.busy.fetch_add(1, Relaxed);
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
        let coded = if value_bytes <= MAX_BYTES { self.code(state, &scalars) } else { None };
        let held = if coded.is_some() { scalars.len() * size_of::<u32>() } else { value_bytes };
        let values = coded.unwrap_or_else(|| Staged::Plain(scalars.compact()));
        let bytes = size_of::<Segment>() + repetitions.len() + definitions.len() + held;
        state.busy.fetch_sub(1, Relaxed);
        Segment { entries: column.len().max(definitions.len()), repetitions, definitions, values, value_bytes, bytes }
    }

    fn code(&self, state: &ColumnState, values: &Flat) -> Option<Staged> {
        let shorten = |pause: usize| (pause > 0).then(|| pause.saturating_sub(values.len()));
        if state.pause.try_update(Relaxed, Relaxed, shorten).is_ok() {
            return None;
        }
        let shared = match &mut *lock(&state.current) {
            Some(current) => current.dictionary.clone(),
            none => {
                let dictionary = Arc::new(Dictionary::for_values(values)?.into());
                none.insert(InUse { dictionary, uses: 0, bytes: 0 }).dictionary.clone()
            }
        };
        let lookup = read(&shared).look_up(values);
        let codes = if lookup.misses.is_empty() { Some(lookup.codes) } else { write(&shared).complete(values, lookup) };
        self.review(state, &shared, values, codes.as_deref().unwrap_or_default());
        Some(Staged::Coded(shared, codes?))
    }

    /// Counts a use of a dictionary, and retires it if it has grown too large or is of no use.
    fn review(&self, state: &ColumnState, shared: &SharedDictionary, values: &Flat, codes: &[u32]) {
        let (entries, bytes) = {
            let dictionary = read(shared);
            (dictionary.len(), dictionary.bytes())
        };
        let is_needless = entries > MANY_ENTRIES && (is_dense(values, entries) || is_sorted(codes));
        let mut slot = lock(&state.current);
        let Some(current) = slot.as_mut().filter(|current| Arc::ptr_eq(&current.dictionary, shared)) else { return };
        let added = bytes.saturating_sub(current.bytes);
        (current.uses, current.bytes) = (current.uses + values.len(), current.bytes + added);
        let in_all = self.dictionary_bytes.fetch_add(added, Relaxed) + added;
        let is_crowded = in_all > MAX_BYTES_IN_ALL || !self.memory.allows(in_all * 8);
        let is_full =
            entries >= MAX_ENTRIES || bytes >= MAX_BYTES || is_crowded && bytes * self.columns.len() >= in_all;
        if is_full || is_needless || current.uses >= TRIAL_USES && hardly_repeat(entries, current.uses) {
            if is_needless || current.uses < entries * PAYING_USES {
                state.pause.store(PAUSE_VALUES, Relaxed);
            }
            self.dictionary_bytes.fetch_sub(current.bytes, Relaxed);
            *slot = None;
        }
    }
}

/// Whether so many of a page's worth of values are new that no row group would repeat them enough.
pub fn hardly_repeat(new: usize, values: usize) -> bool {
    new * 16 > values * 15
}

/// Whether these are integers so close together that their codes are hardly shorter than their differences.
fn is_dense(values: &Flat, entries: usize) -> bool {
    const SPREAD: u64 = 16;
    let Values::I64(values) = &values.values else { return false };
    let range = values.iter().max().zip(values.iter().min()).map(|(greatest, least)| greatest.abs_diff(*least));
    range.is_some_and(|range| range < SPREAD * entries as u64)
}

/// Whether many values follow one another and none comes back, as in a log's times.
fn is_sorted(codes: &[u32]) -> bool {
    const MANY: u32 = 256;
    codes.is_sorted() && codes.last().is_some_and(|last| last - codes[0] > MANY)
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
