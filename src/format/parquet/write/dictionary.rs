//! Numbers the distinct values of a column.
//!
//! Every value is looked up by one word. A number is its own word; text has its hash, and is compared afterwards.
//! A table's dictionaries do not fit the cache together, so each step of a lookup is taken for a whole batch, in a
//! loop whose loads do not wait for one another.

use crate::column::hash::mix;
use crate::column::{Flat, Text, Texts, Values, WINDOW, selection};
use crate::runtime::simd::prefetch;

/// A slot that holds no code.
const EMPTY: u32 = u32::MAX;

/// So many slots for each entry let nearly every lookup end at its first.
const SLOTS_PER_ENTRY: usize = 4;

/// How many rows ahead the text of an entry is fetched.
const LOOKAHEAD: usize = 16;

#[derive(Default)]
pub struct Dictionary {
    /// Codes, by open addressing. The length is zero or a power of two.
    slots: Vec<u32>,
    /// The word of each code.
    words: Vec<u64>,
    layout: Layout,
    /// For text, each entry's start and length in `text`.
    spans: Vec<(u32, u32)>,
    /// The entries end to end, and then a window's worth of room.
    text: String,
    /// How many values have been looked up.
    pub uses: usize,
}

#[derive(Default)]
enum Layout {
    #[default]
    Integers,
    Floats,
    Text,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    /// The code of each value. `None` for a layout that is never coded, or if two texts share a hash.
    pub fn codes(&mut self, values: &Flat) -> Option<Vec<u32>> {
        match &values.values {
            Values::I64(values) => Some(self.number(bytemuck::cast_slice(values)).0),
            Values::F64(values) => {
                self.layout = Layout::Floats;
                Some(self.number(bytemuck::cast_slice(values)).0)
            }
            Values::Text(texts) => {
                self.layout = Layout::Text;
                self.text_codes(texts)
            }
            _ => None,
        }
    }

    /// The entries with these codes.
    pub fn take(&self, codes: &[u32]) -> Flat {
        let words = codes.iter().map(|&code| self.words[code as usize]);
        match self.layout {
            Layout::Integers => Flat::new(words.map(u64::cast_signed).collect::<Vec<_>>()),
            Layout::Floats => Flat::new(words.map(f64::from_bits).collect::<Vec<_>>()),
            Layout::Text => {
                let mut joined = Vec::new();
                let end = |&code: &u32| {
                    let (start, length) = self.spans[code as usize];
                    Text::prefix_of(&self.text[start as usize..], length as usize).append_to(&mut joined);
                    joined.len() as u32
                };
                let ends: Vec<u32> = codes.iter().map(end).collect();
                Flat::new(Texts::from_joined(joined, &ends))
            }
        }
    }

    fn text_codes(&mut self, texts: &Texts) -> Option<Vec<u32>> {
        let (reader, mut hashes) = (texts.reader(), vec![0; texts.views().len()]);
        for (row, hash) in hashes.iter_mut().enumerate() {
            *hash = hash_of(reader.get(row));
        }
        let (codes, new_rows) = self.number(&hashes);
        self.text.truncate(self.text.len().saturating_sub(WINDOW));
        for text in new_rows.iter().map(|&row| texts.get(row as usize)) {
            self.spans.push((self.text.len() as u32, text.len() as u32));
            self.text.push_str(text);
        }
        self.text.extend(['\0'; WINDOW]);

        let spans: Vec<_> = codes.iter().map(|&code| self.spans[code as usize]).collect();
        let (bytes, mut all_match) = (self.text.as_bytes(), true);
        for (row, &(start, length)) in spans.iter().enumerate() {
            if let Some(&(start, length)) = spans.get(row + LOOKAHEAD) {
                prefetch(&bytes[start as usize]);
                prefetch(&bytes[(start + length) as usize]);
            }
            let text = reader.get(row);
            all_match &= text.len() == length as usize && stands_at(text, &bytes[start as usize..]);
        }
        all_match.then_some(codes)
    }

    /// The code of each word, and the rows that brought a new one.
    fn number(&mut self, words: &[u64]) -> (Vec<u32>, Vec<u32>) {
        self.uses += words.len();
        if self.slots.is_empty() {
            self.grow();
        }
        let (slots, known) = (&*self.slots, &*self.words);
        let mut codes: Vec<u32> = words.iter().map(|&word| slots[home(word, slots)]).collect();
        // An empty slot yields a word that cannot match.
        let misses = |(&code, &word): (&u32, &u64)| *known.get(code as usize).unwrap_or(&!word) != word;
        let mut rows = selection::flagged(&codes.iter().zip(words).map(misses).collect::<Vec<_>>());
        rows.retain(|&row| {
            let (word, count) = (words[row as usize], self.len());
            let slot = self.slot_of(word);
            codes[row as usize] = if self.slots[slot] == EMPTY { self.insert(slot, word) } else { self.slots[slot] };
            self.len() > count
        });
        (codes, rows)
    }

    /// The slot that holds `word`, or else the empty one where it belongs.
    #[inline(always)]
    fn slot_of(&self, word: u64) -> usize {
        let mut slot = home(word, &self.slots);
        while self.words.get(self.slots[slot] as usize).is_some_and(|&other| other != word) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }

    fn insert(&mut self, slot: usize, word: u64) -> u32 {
        let code = self.words.len() as u32;
        self.slots[slot] = code;
        self.words.push(word);
        if self.words.len() * SLOTS_PER_ENTRY > self.slots.len() {
            self.grow();
        }
        code
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![EMPTY; (self.slots.len() * 2).max(256)];
        for code in 0..self.words.len() {
            let slot = self.slot_of(self.words[code]);
            self.slots[slot] = code as u32;
        }
    }
}

/// The first slot to try. The top bits of a product with the golden ratio spread a range of integers evenly.
#[inline(always)]
fn home(word: u64, slots: &[u32]) -> usize {
    ((word ^ word >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - slots.len().trailing_zeros())) as usize
}

/// For each count of bytes, a window in which only so many are set.
const KEPT: [u128; WINDOW + 1] = {
    let (mut masks, mut count) = ([0; WINDOW + 1], 1);
    while count <= WINDOW {
        masks[count] = u128::MAX >> (8 * (WINDOW - count));
        count += 1;
    }
    masks
};

/// Folds each window of a text, with the mask of its bytes that belong to the text.
#[inline(always)]
fn fold_windows<T>(text: Text<'_>, mut state: T, step: impl Fn(T, usize, u128, u128) -> T) -> T {
    let mut at = 0;
    loop {
        state = step(state, at, u128::from_le_bytes(text.window(at)), KEPT[WINDOW.min(text.len() - at)]);
        at += WINDOW;
        if at >= text.len() {
            return state;
        }
    }
}

#[inline(always)]
fn hash_of(text: Text<'_>) -> u64 {
    fold_windows(text, mix(!0, text.len() as u64), |hash, _, window, mask| {
        mix(mix(hash, (window & mask) as u64), ((window & mask) >> 64) as u64)
    })
}

/// Whether `room`, which is a window longer than `text`, starts with it.
#[inline(always)]
fn stands_at(text: Text<'_>, room: &[u8]) -> bool {
    let other = |at: usize| room[at..].first_chunk().map_or(0, |window| u128::from_le_bytes(*window));
    fold_windows(text, 0, |differing, at, window, mask| differing | (window ^ other(at)) & mask) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_share_a_hash_are_not_taken_for_one() {
        let column = |text: &str| Flat::new(Texts::from_iter([text]));
        for other in ["a text of more than one windoW", "a text", "A text of more than one window"] {
            let mut dictionary = Dictionary::default();
            assert_eq!(dictionary.codes(&column("a text of more than one window")), Some(vec![0]));
            dictionary.words[0] = hash_of(Text::prefix_of(other, other.len()));
            dictionary.grow();
            assert_eq!(dictionary.codes(&column(other)), None, "{other}");
        }
    }
}
