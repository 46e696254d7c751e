//! Remembers what short texts were read as. Dates and flags repeat, so any spelling of them is read at one speed.

use super::spans::Span;

const FIRST_SLOTS: usize = 16;
const MOST_SLOTS: usize = 16 << 10;

#[derive(Clone, Copy, Default)]
struct Slot<T> {
    text: [u64; 2],
    /// Zero in a free slot.
    length: u32,
    value: T,
}

/// A cache in which each text has one possible slot. It grows as it misses.
pub struct Memo<T> {
    slots: Vec<Slot<T>>,
    misses: usize,
}

impl<T: Copy + Default> Default for Memo<T> {
    fn default() -> Self {
        Self { slots: vec![Slot::default(); FIRST_SLOTS], misses: 0 }
    }
}

impl<T: Copy + Default> Memo<T> {
    /// What `read` gives for the text at `span`, which is not empty. `None` is not remembered.
    #[inline(always)]
    pub fn get(&mut self, bytes: &[u8], span: Span, read: &dyn Fn(&[u8]) -> Option<T>) -> Option<T> {
        if span.length() > 16 {
            return read(span.of(bytes));
        }
        let text = span.head(bytes);
        let text = [text as u64, (text >> 64) as u64];
        let product = u128::from(text[0] ^ 0x243F_6A88_85A3_08D3) * u128::from(text[1] ^ 0x9E37_79B9_7F4A_7C15);
        let place = ((product as u64 ^ (product >> 64) as u64) >> 32) as usize & (self.slots.len() - 1);
        let slot = &self.slots[place];
        if slot.text[0] == text[0] && slot.text[1] == text[1] && slot.length as usize == span.length() {
            return Some(slot.value);
        }
        let value = read(span.of(bytes))?;
        self.remember(place, Slot { text, length: span.length() as u32, value });
        Some(value)
    }

    #[inline(never)]
    fn remember(&mut self, place: usize, slot: Slot<T>) {
        self.slots[place] = slot;
        self.misses += 1;
        if self.misses > self.slots.len() && self.slots.len() < MOST_SLOTS {
            *self = Self { slots: vec![Slot::default(); self.slots.len() * 4], misses: 0 };
        }
    }
}
