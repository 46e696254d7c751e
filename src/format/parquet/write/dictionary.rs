//! Numbers the distinct values of a column.
//!
//! Every value is looked up by one word. A number is its own word; text has its hash, and is compared afterwards.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;

use crate::column::{Flat, Texts, Values};

/// A slot that holds no code.
const EMPTY: u32 = u32::MAX;

/// So many slots for each entry keep nearly every lookup to one probe, and so free of mispredicted branches.
const SLOTS_PER_ENTRY: usize = 4;

#[derive(Default)]
pub struct Dictionary {
    /// Codes, by open addressing. The length is zero or a power of two.
    slots: Vec<u32>,
    /// The word of each code.
    words: Vec<u64>,
    entries: Entries,
    /// How many values have been looked up.
    pub uses: usize,
}

#[derive(Default)]
enum Entries {
    #[default]
    Integers,
    Floats,
    /// Entry `i` lies between `bounds[i]` and `bounds[i + 1]`.
    Text {
        bytes: Vec<u8>,
        bounds: Vec<u32>,
    },
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn text_bytes(&self) -> usize {
        if let Entries::Text { bytes, .. } = &self.entries { bytes.len() } else { 0 }
    }

    /// The code of each value. `None` for a layout that is never coded, or if two texts share a hash.
    pub fn codes(&mut self, values: &Flat) -> Option<Vec<u32>> {
        match &values.values {
            Values::I64(values) => Some(self.number(bytemuck::cast_slice(values)).0),
            Values::F64(values) => {
                self.entries = Entries::Floats;
                Some(self.number(bytemuck::cast_slice(values)).0)
            }
            Values::Text(texts) => self.text_codes(texts),
            _ => None,
        }
    }

    /// The entries with these codes.
    pub fn take(&self, codes: &[u32]) -> Flat {
        let words = codes.iter().map(|&code| self.words[code as usize]);
        let Entries::Text { bytes, bounds } = &self.entries else {
            return match self.entries {
                Entries::Floats => Flat::new(words.map(f64::from_bits).collect::<Vec<_>>()),
                _ => Flat::new(words.map(u64::cast_signed).collect::<Vec<_>>()),
            };
        };
        let mut joined = Vec::new();
        let end = |&code: &u32| {
            joined.extend_from_slice(entry(bytes, bounds, code));
            joined.len() as u32
        };
        let ends: Vec<u32> = codes.iter().map(end).collect();
        Flat::new(Texts::from_joined(joined, &ends))
    }

    fn text_codes(&mut self, texts: &Texts) -> Option<Vec<u32>> {
        let hash = |view| {
            let mut hasher = FixedState::default().build_hasher();
            hasher.write(texts.resolve(view));
            hasher.finish()
        };
        let views = texts.views();
        let (codes, new_rows) = self.number(&views.iter().map(hash).collect::<Vec<_>>());
        if !matches!(self.entries, Entries::Text { .. }) {
            self.entries = Entries::Text { bytes: Vec::new(), bounds: vec![0] };
        }
        let Entries::Text { bytes, bounds } = &mut self.entries else { return None };
        for row in new_rows {
            bytes.extend_from_slice(texts.resolve(&views[row]));
            bounds.push(bytes.len() as u32);
        }
        views.iter().zip(&codes).all(|(view, &code)| texts.resolve(view) == entry(bytes, bounds, code)).then_some(codes)
    }

    /// The code of each word, and the rows that brought a new one.
    fn number(&mut self, words: &[u64]) -> (Vec<u32>, Vec<usize>) {
        self.uses += words.len();
        let (mut codes, mut new_rows) = (vec![0; words.len()], Vec::new());
        if self.slots.is_empty() {
            self.grow();
        }
        for (row, (code, &word)) in codes.iter_mut().zip(words).enumerate() {
            let slot = self.slot_of(word);
            *code = self.slots[slot];
            if *code == EMPTY {
                *code = self.insert(slot, word);
                new_rows.push(row);
            }
        }
        (codes, new_rows)
    }

    /// The slot that holds `word`, or else the empty one where it belongs.
    #[inline(always)]
    fn slot_of(&self, word: u64) -> usize {
        // The top bits of a product with the golden ratio spread a range of integers with no collision at all.
        let mixed = (word ^ word >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut slot = (mixed >> (self.slots.len().leading_zeros() + 1)) as usize;
        while self.words.get(self.slots[slot] as usize).is_some_and(|&other| other != word) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    #[inline(never)]
    fn insert(&mut self, slot: usize, word: u64) -> u32 {
        let code = self.words.len() as u32;
        self.slots[slot] = code;
        self.words.push(word);
        if self.words.len() * SLOTS_PER_ENTRY > self.slots.len() {
            self.grow();
        }
        code
    }

    fn grow(&mut self) {
        self.slots = vec![EMPTY; (self.slots.len() * 2).max(256)];
        for code in 0..self.words.len() {
            let slot = self.slot_of(self.words[code]);
            self.slots[slot] = code as u32;
        }
    }
}

#[inline(always)]
fn entry<'a>(bytes: &'a [u8], bounds: &[u32], code: u32) -> &'a [u8] {
    &bytes[bounds[code as usize] as usize..bounds[code as usize + 1] as usize]
}
