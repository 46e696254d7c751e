//! A string together with the memory that follows it, so that it can be searched and copied 16 bytes at a time.
//!
//! Most values in a table are a few bytes long. For those, a call to `memchr`, `memcmp` or `memcpy` costs more than
//! the work, and a loop over their bytes mispredicts its end. One wide load and a mask do neither.

use std::cmp::Ordering;
use std::ops::{Deref, Range};

use bytemuck::cast;

use super::characters::Characters;
use super::stride::{STRIDE, WINDOW, read_at};
use crate::runtime::simd::{Sixteen, high_bits, matching_bytes, repeated};

/// Beyond this length, setting up `memchr`'s searchers pays.
const LONG: usize = 128;

/// One string. It dereferences to `str`.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// The string, then whatever happens to lie behind it.
    room: &'a [u8],
    length: usize,
}

impl<'a> Text<'a> {
    /// # Safety
    /// The first `length` bytes of `room` must exist and be valid UTF-8.
    #[inline(always)]
    pub(super) unsafe fn from_room(room: &'a [u8], length: usize) -> Self {
        Self { room, length }
    }

    #[inline(always)]
    pub fn as_str(self) -> &'a str {
        // SAFETY: every constructor sees to it that these bytes exist and are valid UTF-8.
        unsafe { str::from_utf8_unchecked(self.room.get_unchecked(..self.length)) }
    }

    #[inline(always)]
    pub fn room(self) -> &'a [u8] {
        self.room
    }

    /// The bytes from `at`. Those past the string's end are arbitrary.
    #[inline(always)]
    pub fn window(self, at: usize) -> Sixteen {
        read_at(self.room, at)
    }

    /// Whether `room` starts with the string.
    #[inline(always)]
    pub fn starts(self, room: &[u8]) -> bool {
        match (self.length, self.room.first_chunk::<STRIDE>(), room.first_chunk::<STRIDE>()) {
            (..=STRIDE, Some(own), Some(other)) => {
                let ([a, b], [c, d]): ([Sixteen; 2], [Sixteen; 2]) = (cast(*own), cast(*other));
                u64::from(matching_bytes(a, c) | matching_bytes(b, d) << WINDOW).trailing_ones() as usize >= self.length
            }
            _ => room.starts_with(self.as_bytes()),
        }
    }

    /// Copies the string to the start of `out`, and may spoil the rest of its first [`STRIDE`].
    #[inline(always)]
    pub fn copy_to(self, out: &mut [u8]) {
        /// Apart, so that the compiler does not send short strings through `memcpy` too.
        #[inline(never)]
        fn copy_exactly(bytes: &[u8], out: &mut [u8]) {
            out[..bytes.len()].copy_from_slice(bytes);
        }
        match (self.length, self.room.first_chunk::<STRIDE>(), out.first_chunk_mut()) {
            (..=STRIDE, Some(from), Some(to)) => *to = *from,
            _ => copy_exactly(self.as_bytes(), out),
        }
    }

    /// A bit for each byte of the window at `at` that belongs to the string.
    #[inline(always)]
    fn live(self, at: usize) -> u32 {
        (1 << self.length.saturating_sub(at).min(WINDOW)) - 1
    }

    /// A bit for each byte equal to `byte` among the string's 16 from `at`.
    #[inline(always)]
    pub fn positions(self, byte: u8, at: usize) -> u32 {
        matching_bytes(self.window(at), repeated(byte)) & self.live(at)
    }

    /// Whether the first `length` bytes, or the whole string if it is shorter, are ASCII.
    #[inline(always)]
    pub fn starts_ascii(self, length: usize) -> bool {
        let (length, mut at) = (length.min(self.length), 0);
        loop {
            let first_other = at + (high_bits(self.window(at)) | 1 << WINDOW).trailing_zeros() as usize;
            at += WINDOW;
            if first_other >= length || first_other < at {
                return first_other >= length;
            }
        }
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.starts_ascii(self.length)
    }

    /// Takes the place of `str::chars`, which trusts the bytes not to change.
    #[inline(always)]
    pub fn chars(self) -> Characters<'a> {
        Characters::of(self.as_str())
    }

    /// The number of characters.
    #[inline(always)]
    pub fn char_count(self) -> usize {
        if self.is_ascii() { self.length } else { self.bytes().filter(|byte| byte & 0xC0 != 0x80).count() }
    }

    /// Where the character after the first `count` starts, or the length if there is none.
    #[inline(always)]
    pub fn offset_of_char(self, count: usize) -> usize {
        if self.starts_ascii(count) {
            return count.min(self.length);
        }
        let mut rest = self.chars();
        rest.by_ref().take(count).for_each(drop);
        self.length - rest.bytes_left()
    }

    /// A part of the string. Panics, as slicing a `str` does, unless it lies between characters.
    #[inline(always)]
    pub fn slice(self, part: Range<usize>) -> Self {
        let between = |at: usize| (at == self.length) | (*self.room.get(at).unwrap_or(&0) as i8 >= -0x40);
        assert!((part.start <= part.end) & (part.end <= self.length) & between(part.start) & between(part.end));
        Self { room: &self.room[part.start..], length: part.end - part.start }
    }

    /// Whether `other` stands at byte `at`.
    #[inline(always)]
    pub fn has_at(self, at: usize, other: Text<'_>) -> bool {
        let differing = !matching_bytes(self.window(at), other.window(0)) & other.live(0);
        let fits = (differing == 0) & (at + other.length <= self.length);
        if other.length <= WINDOW { fits } else { fits && self.room[at..at + other.length] == *other.as_bytes() }
    }

    #[inline(always)]
    pub fn has_suffix(self, other: Text<'_>) -> bool {
        self.has_at(self.length.saturating_sub(other.length), other)
    }

    /// Where `needle` first stands at or after byte `from`, which is at most the length.
    #[inline(always)]
    pub fn find_from(self, needle: Text<'_>, from: usize) -> Option<usize> {
        if needle.is_empty() { Some(from) } else { Matches::new(self, needle, from).next() }
    }

    /// Where `needle`, which is not empty, stands, from left to right and without overlap.
    #[inline(always)]
    pub fn matches_of(self, needle: Text<'a>) -> impl Iterator<Item = usize> {
        Matches::new(self, needle, 0)
    }

    /// The first of `bytes` where the strings differ or `other` ends, or else their end. Both strings reach their start.
    #[inline(always)]
    pub fn first_difference(self, other: Text<'_>, bytes: Range<usize>) -> usize {
        let (mut at, end) = (bytes.start, bytes.end.min(other.length));
        loop {
            let same = matching_bytes(self.window(at), other.window(at)).trailing_ones() as usize;
            if same < WINDOW || at + WINDOW >= end {
                return end.min(at + same);
            }
            at += WINDOW;
        }
    }

    /// The order of the two strings' bytes.
    #[inline(always)]
    pub fn compare(self, other: Text<'_>) -> Ordering {
        let key = |text: Text<'_>| {
            u128::from_be_bytes(cast(text.window(0))) & !u128::MAX.unbounded_shr(8 * text.length.min(WINDOW) as u32)
        };
        let (own, others) = (key(self), key(other));
        if own == others { self.as_str().cmp(other.as_str()) } else { own.cmp(&others) }
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        self.append_part(0..self.length, out);
    }

    /// Appends some of the string's bytes.
    #[inline(always)]
    pub fn append_part(self, part: Range<usize>, out: &mut Vec<u8>) {
        let length = part.end - part.start;
        if length > 2 * WINDOW {
            return out.extend_from_slice(&self.as_bytes()[part]);
        }
        let end = out.len() + length;
        out.extend_from_slice(&cast::<_, [u8; WINDOW]>(self.window(part.start)));
        if length > WINDOW {
            out.extend_from_slice(&cast::<_, [u8; WINDOW]>(self.window(part.start + WINDOW)));
        }
        out.truncate(end);
    }
}

/// Searches a window at a time for the places that have the needle's first and last byte.
struct Matches<'a> {
    text: Text<'a>,
    needle: Text<'a>,
    /// No match starts before this.
    from: usize,
    /// Where the next window starts.
    next: usize,
    /// The places in the window before it that have not been tried.
    candidates: u32,
}

impl<'a> Matches<'a> {
    #[inline(always)]
    fn new(text: Text<'a>, needle: Text<'a>, from: usize) -> Self {
        Self { text, needle, from, next: from, candidates: 0 }
    }
}

impl Iterator for Matches<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let (text, needle) = (self.text, self.needle);
        let last = needle.length - 1;
        loop {
            while self.candidates != 0 {
                let start = self.next - WINDOW + self.candidates.trailing_zeros() as usize;
                self.candidates &= self.candidates - 1;
                if start + last >= text.length {
                    return None;
                } else if start >= self.from && (last < 2 || text.has_at(start, needle)) {
                    self.from = start + needle.length;
                    return Some(start);
                }
            }
            if self.next + last >= text.length {
                return None;
            } else if text.length - self.next > LONG {
                self.next = self.next.max(self.from);
                self.next += memchr::memmem::find(&text.as_bytes()[self.next..], needle.as_bytes())?;
            }
            let holding =
                |index: usize| matching_bytes(text.window(self.next + index), repeated(needle.as_bytes()[index]));
            self.candidates = holding(0) & holding(last);
            self.next += WINDOW;
        }
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

/// A string of its own with room behind it, for a constant that is read as a [`Text`] many times.
#[derive(Clone, Debug)]
pub struct PaddedString(String);

impl PaddedString {
    pub fn new(text: &str) -> Self {
        Self(Characters::of(text).chain(['\0'; STRIDE]).collect())
    }

    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        Text { room: self.0.as_bytes(), length: self.0.len() - STRIDE }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn agrees_with_str(text in "[abé\0]{0,150}", needle in "[abé\0]{0,20}|[ab]{0,3}", behind in "[abé]{0,20}") {
            let (room, needle_room) = (format!("{text}{behind}"), format!("{needle}{behind}"));
            let wide = Text { room: room.as_bytes(), length: text.len() };
            let wide_needle = Text { room: needle_room.as_bytes(), length: needle.len() };
            assert_eq!(wide.find_from(wide_needle, 0), text.find(&needle));
            assert!(needle.is_empty() || wide.matches_of(wide_needle).eq(text.match_indices(&needle).map(|(at, _)| at)));
            assert_eq!(wide.has_at(0, wide_needle), text.starts_with(&needle));
            assert_eq!(wide_needle.starts(wide.room), room.starts_with(&needle));
            assert_eq!(wide.has_suffix(wide_needle), text.ends_with(&needle));
            assert_eq!(wide.compare(wide_needle), text.cmp(&needle));
            let shared = text.bytes().zip(needle.bytes()).take_while(|(a, b)| a == b).count();
            assert_eq!(wide.first_difference(wide_needle, 0..text.len()), shared);
            assert_eq!(wide.char_count(), text.chars().count());
            let mut copy = Vec::new();
            wide.append_to(&mut copy);
            assert_eq!(copy, text.as_bytes());
        }
    }
}
