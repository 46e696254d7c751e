//! Numbers the distinct values of a column.
//!
//! A table's dictionaries do not fit the cache together, so a lookup touches as few lines as it can: one slot and one
//! record. Each step is taken for a whole batch, in a loop whose loads do not wait for one another.
//!
//! ```text
//! slot:   | tag: bits of the hash | place: a number's code, or where a text's record starts |
//! record: | code: u32 | length: u32 | the text, padded to the next place |
//! ```

use crate::column::hash::text_words;
use crate::column::{Flat, STRIDE, Text, Texts, Values, gather, selection};
use crate::runtime::simd::prefetch;

const PLACE_BITS: u32 = 22;
const PLACE: u32 = (1 << PLACE_BITS) - 1;

/// A slot that holds nothing. No entry has its place.
const EMPTY: u32 = u32::MAX;

/// Records start at multiples of this.
const PLACE_BYTES: usize = 8;
const HEADER_BYTES: usize = 8;

/// How many rows ahead a record is fetched.
const LOOKAHEAD: usize = 24;

pub struct Dictionary {
    /// Open addressing. The length is a power of two.
    slots: Vec<u32>,
    layout: Layout,
    /// For each code, the bits of its number, or the hash of its text.
    words: Vec<u64>,
    /// For text, the place of each code.
    places: Vec<u32>,
    /// The records, and then a stride's worth of room.
    records: Vec<u8>,
}

enum Layout {
    Integers,
    Floats,
    Text,
}

/// The codes of some values, as far as the dictionary had them.
pub struct Lookup {
    pub codes: Vec<u32>,
    /// Each row that has no code yet, with its word.
    pub misses: Vec<(u32, u64)>,
}

impl Dictionary {
    /// An empty dictionary for values like these. `None` for a layout that is never coded.
    pub fn for_values(values: &Flat) -> Option<Self> {
        let layout = match values.values {
            Values::I64(_) => Layout::Integers,
            Values::F64(_) => Layout::Floats,
            Values::Text(_) => Layout::Text,
            _ => return None,
        };
        Some(Self { slots: vec![EMPTY; 256], layout, words: Vec::new(), places: Vec::new(), records: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.words) + size_of_val(&*self.places) + self.records.len()
    }

    pub fn look_up(&self, values: &Flat) -> Lookup {
        match self.layout {
            Layout::Integers => self.look_up_numbers(bytemuck::cast_slice(values.slots::<i64>())),
            Layout::Floats => self.look_up_numbers(bytemuck::cast_slice(values.slots::<f64>())),
            Layout::Text => self.look_up_texts(values.texts()),
        }
    }

    /// Gives a code to each value that a lookup missed. `None` if the dictionary overflows.
    pub fn complete(&mut self, values: &Flat, Lookup { mut codes, misses }: Lookup) -> Option<Vec<u32>> {
        let reader = matches!(self.layout, Layout::Text).then(|| values.texts().reader());
        for (row, word) in misses {
            codes[row as usize] = match reader.as_ref().map(|reader| reader.get(row as usize)) {
                Some(text) => self.find_text(word, text).or_else(|| self.insert_text(word, text))?,
                None => self.find_number(word).or_else(|| self.insert(word, self.len()))?,
            };
        }
        Some(codes)
    }

    /// Enough room to spell out the entries with these codes.
    pub fn plain_bytes(&self, codes: &[u32]) -> usize {
        let text = |&code: &u32| record(&self.records, *self.places.get(code as usize)?).map(|(_, length, _)| length);
        codes.iter().filter_map(text).sum::<usize>() + codes.len() * size_of::<u64>() + STRIDE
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
                    if let Some((_, length, room)) = record(&self.records, self.places[code as usize]) {
                        joined.extend_from_slice(&room[..length]);
                    }
                    joined.len() as u32
                };
                let ends: Vec<u32> = codes.iter().map(end).collect();
                Flat::new(Texts::from_joined(joined, &ends))
            }
        }
    }

    fn look_up_numbers(&self, words: &[u64]) -> Lookup {
        let (mut codes, known) = (self.likely_places(words), &*self.words);
        let differs = |(&code, &word): (&u32, &u64)| *known.get(code as usize).unwrap_or(&!word) != word;
        let mut misses = Vec::new();
        for row in selection::flagged(&codes.iter().zip(words).map(differs).collect::<Vec<_>>()) {
            let word = words[row as usize];
            match self.find_number(word) {
                Some(code) => codes[row as usize] = code,
                None => misses.push((row, word)),
            }
        }
        Lookup { codes, misses }
    }

    fn look_up_texts(&self, texts: &Texts) -> Lookup {
        let (reader, hashes) = (texts.reader(), text_words(texts));
        let (mut codes, mut misses, records) = (self.likely_places(&hashes), Vec::new(), &*self.records);
        for row in 0..codes.len() {
            if let Some(&place) = codes.get(row + LOOKAHEAD) {
                let start = records.as_ptr().wrapping_add(place as usize * PLACE_BYTES);
                prefetch(start);
                prefetch(start.wrapping_add(HEADER_BYTES + STRIDE));
            }
            match code_at(records, codes[row], reader.get(row)) {
                Some(code) => codes[row] = code,
                None => misses.push((row as u32, hashes[row])),
            }
        }
        // Some only share their tag with another entry, which is no reason to take the exclusive lock.
        misses.retain(|&(row, hash)| {
            let found = self.find_text(hash, reader.get(row as usize));
            found.map(|code| codes[row as usize] = code).is_none()
        });
        Lookup { codes, misses }
    }

    /// For each word, the first place with its tag, or else one that no entry has.
    fn likely_places(&self, words: &[u64]) -> Vec<u32> {
        let slots = &*self.slots;
        let (homes, tags): (Vec<u32>, Vec<u32>) =
            words.iter().map(|&word| (home(word, slots) as u32, tag(word))).unzip();
        // Only the place is left of a slot whose tag is the word's.
        let mut places = gather(slots, &homes, |&slot| slot);
        places.iter_mut().zip(tags).for_each(|(place, tag)| *place ^= tag);
        for row in selection::flagged(&places.iter().map(|&place| place > PLACE).collect::<Vec<_>>()) {
            places[row as usize] = self.find(words[row as usize], Some).unwrap_or(PLACE);
        }
        places
    }

    #[inline(always)]
    fn find_number(&self, word: u64) -> Option<u32> {
        self.find(word, |code| (self.words[code as usize] == word).then_some(code))
    }

    #[inline(always)]
    fn find_text(&self, hash: u64, text: Text<'_>) -> Option<u32> {
        self.find(hash, |place| code_at(&self.records, place, text))
    }

    /// The first thing that `confirm` makes of a place with the word's tag.
    #[inline(always)]
    fn find(&self, word: u64, confirm: impl Fn(u32) -> Option<u32>) -> Option<u32> {
        let filled = self.probes(word).map(|slot| self.slots[slot]).take_while(|&slot| slot != EMPTY);
        filled.map(|slot| slot ^ tag(word)).filter(|&place| place <= PLACE).find_map(confirm)
    }

    #[inline(always)]
    fn probes(&self, word: u64) -> impl Iterator<Item = usize> + use<> {
        let count = self.slots.len();
        (home(word, &self.slots)..).map(move |slot| slot & (count - 1))
    }

    fn insert_text(&mut self, hash: u64, text: Text<'_>) -> Option<u32> {
        let start = self.records.len().saturating_sub(STRIDE);
        self.places.push((start / PLACE_BYTES) as u32);
        let code = self.insert(hash, start / PLACE_BYTES)?;
        self.records.truncate(start);
        for part in [&code.to_le_bytes(), &(text.len() as u32).to_le_bytes(), text.as_bytes()] {
            self.records.extend_from_slice(part);
        }
        self.records.resize(self.records.len().next_multiple_of(PLACE_BYTES) + STRIDE, 0);
        Some(code)
    }

    /// Gives the next code to an entry, unless its place is beyond what a slot holds.
    fn insert(&mut self, word: u64, place: usize) -> Option<u32> {
        self.fill_slot(word, u32::try_from(place).ok().filter(|&place| place < PLACE)?);
        self.words.push(word);
        // While the slots fit the cache, more of them save mispredicted branches. After that, fewer save misses.
        let slots_per_entry = if self.slots.len() < 1 << 14 { 8 } else { 2 };
        if self.len() * slots_per_entry > self.slots.len() {
            self.grow();
        }
        Some(self.len() as u32 - 1)
    }

    fn fill_slot(&mut self, word: u64, place: u32) {
        let free = self.probes(word).find(|&slot| self.slots[slot] == EMPTY).expect("the probes never end");
        self.slots[free] = tag(word) | place;
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![EMPTY; self.slots.len() * 2];
        for code in 0..self.len() {
            self.fill_slot(self.words[code], self.places.get(code).copied().unwrap_or(code as u32));
        }
    }
}

/// The top bits of a product with the golden ratio spread a range of integers evenly.
#[inline(always)]
fn spread(word: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// The first slot to try.
#[inline(always)]
fn home(word: u64, slots: &[u32]) -> usize {
    (spread(word) >> (64 - slots.len().trailing_zeros())) as usize
}

#[inline(always)]
fn tag(word: u64) -> u32 {
    (spread(word) >> 8) as u32 & !PLACE
}

/// The code and length in a record, and all bytes from its text on.
#[inline(always)]
fn record(records: &[u8], place: u32) -> Option<(u32, usize, &[u8])> {
    let (header, room) = records.get(place as usize * PLACE_BYTES..).filter(|_| place != PLACE)?.split_first_chunk()?;
    let header = u64::from_le_bytes(*header);
    Some((header as u32, (header >> 32) as usize, room))
}

/// The code in a record, if it holds `text`.
#[inline(always)]
fn code_at(records: &[u8], place: u32, text: Text<'_>) -> Option<u32> {
    let (code, length, room) = record(records, place)?;
    (length == text.len() && text.starts(room)).then_some(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_share_a_hash_get_their_own_codes() {
        let column = |text: &str| Flat::new(Texts::from_iter([text]));
        let codes =
            |dictionary: &mut Dictionary, text| dictionary.complete(&column(text), dictionary.look_up(&column(text)));
        for other in ["a text of more than one windoW", "a text", "A text of more than one window"] {
            let mut dictionary = Dictionary::for_values(&column("")).unwrap();
            assert_eq!(codes(&mut dictionary, "a text of more than one window"), Some(vec![0]));
            dictionary.words[0] = text_words(column(other).texts())[0];
            dictionary.grow();
            assert_eq!([(); 2].map(|()| codes(&mut dictionary, other)), [Some(vec![1]), Some(vec![1])], "{other}");
        }
    }
}
