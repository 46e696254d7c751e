//! Where the values of one column lie in a block, and the loops that need no more than that.

use std::mem::MaybeUninit;

use crate::column::View;
use crate::column::selection::matching;

/// Where a value lies, without padding and quotes. An empty one is NULL, unless it follows a quote.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The bytes strictly between two positions.
    #[inline(always)]
    pub fn between([before, end]: [u32; 2]) -> Self {
        Self { start: before + 1, end }
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        self.end.wrapping_sub(self.start) as usize
    }

    #[inline(always)]
    pub fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..self.end as usize]
    }

    /// Up to the first 16 bytes, and then zeros.
    #[inline(always)]
    pub fn head(self, bytes: &[u8]) -> u128 {
        const KEPT: [u128; 17] = {
            let (mut masks, mut length) = ([!0; 17], 0);
            while length < 16 {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        u128::from_le_bytes(*array_at(bytes, self.start as usize)) & KEPT[self.length().min(16)]
    }
}

/// A block's margins leave room for this wherever a value lies.
#[inline(always)]
pub fn array_at<const N: usize>(bytes: &[u8], at: usize) -> &[u8; N] {
    bytes[at..at + N].try_into().expect("N bytes")
}

#[inline(always)]
pub fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*array_at(bytes, at))
}

/// Sets each slot to `value` of its index. As a function of its own, it tells the compiler that `out` has no alias.
#[inline]
pub fn fill<T>(out: &mut [T], mut value: impl FnMut(usize) -> T) {
    let mut index = 0;
    while index < out.len() {
        out[index] = value(index);
        index += 1;
    }
}

/// The first and last word of a text that is not empty, to compare values with.
#[derive(Clone, Copy)]
struct Ends {
    length: u32,
    first: u64,
    last: u64,
    /// How many bits of each word lie outside the text.
    outside: u32,
}

impl Ends {
    /// Up to this length, texts with the same ends are equal.
    const BYTES: usize = 16;

    fn of(text: &[u8]) -> Self {
        let (mut first, mut last, count) = ([0; 8], [0; 8], text.len().min(8));
        first[..count].copy_from_slice(&text[..count]);
        last[8 - count..].copy_from_slice(&text[text.len() - count..]);
        let [first, last] = [first, last].map(u64::from_le_bytes);
        Self { length: text.len() as u32, first, last, outside: 64 - 8 * count as u32 }
    }

    /// Zero if the value has this length and this first word.
    #[inline(always)]
    fn differ_at_start(self, bytes: &[u8], span: Span) -> u64 {
        (word_at(bytes, span.start as usize) ^ self.first) & u64::MAX >> self.outside
            | u64::from(span.length() as u32 ^ self.length)
    }

    #[inline(always)]
    fn differ(self, bytes: &[u8], span: Span) -> u64 {
        let last = word_at(bytes, span.end.wrapping_sub(8) as usize);
        self.differ_at_start(bytes, span) | (last ^ self.last) & u64::MAX << self.outside
    }
}

/// Value `i` lies between `bounds[i * stride]` and the bound after it.
#[derive(Clone, Copy)]
pub struct Spans<'a> {
    pub bytes: &'a [u8],
    bounds: &'a [u32],
    stride: usize,
    count: usize,
}

impl<'a> Spans<'a> {
    pub fn new(bytes: &'a [u8], bounds: &'a [u32], stride: usize, count: usize) -> Self {
        assert!(count == 0 || (count - 1).saturating_mul(stride) < bounds.len().saturating_sub(1));
        Self { bytes, bounds, stride, count }
    }

    pub fn len(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Span {
        assert!(index < self.count);
        let at = index * self.stride;
        // SAFETY: `new` has checked that there is a pair of bounds for each index below the count.
        Span::between(unsafe { [*self.bounds.get_unchecked(at), *self.bounds.get_unchecked(at + 1)] })
    }

    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Span> {
        (0..self.count).map(move |index| self.get(index))
    }

    /// Fills `out` with the bounds of the selected values, each narrowed by `narrow`.
    #[inline(never)]
    pub fn copy(self, selection: Option<&[u32]>, out: &mut Vec<[u32; 2]>, narrow: impl Fn(Span) -> Span) {
        out.resize(selection.map_or(self.count, <[u32]>::len), [0; 2]);
        let pair = |index: usize| {
            let span = narrow(self.get(index));
            [span.start - 1, span.end]
        };
        match selection {
            None => fill(&mut out[..self.count], pair),
            Some(rows) => fill(&mut out[..rows.len()], |index| pair(rows[index] as usize)),
        }
    }

    /// Whether the values are all UTF-8. They are copied end to end, with an ASCII byte after each.
    #[inline(never)]
    pub fn are_text(self, scratch: &mut Vec<u8>) -> bool {
        /// Copying this much whatever the length saves a call. The next copy overwrites the excess.
        const STRIDE: usize = 48;
        scratch.resize(scratch.len().max(self.bytes.len() + self.count), 0);
        let (joined, mut end) = (&mut scratch[..], 0);
        for span in self.iter() {
            let (start, length) = (span.start as usize, span.length());
            if length <= STRIDE {
                joined[end..end + STRIDE].copy_from_slice(array_at::<STRIDE>(self.bytes, start));
            } else {
                joined[end..end + length].copy_from_slice(&self.bytes[start..start + length]);
            }
            joined[end + length] = 0;
            end += length + 1;
        }
        simdutf8::basic::from_utf8(&joined[..end]).is_ok()
    }

    /// Which of the values are `text`, which is not empty.
    #[inline(never)]
    pub fn find(self, text: &[u8]) -> Vec<u32> {
        let (wanted, bytes) = (Ends::of(text), self.bytes);
        let mut found = match text.len() {
            ..=8 => matching(self.count, move |index| wanted.differ_at_start(bytes, self.get(index)) == 0),
            _ => matching(self.count, move |index| wanted.differ(bytes, self.get(index)) == 0),
        };
        if text.len() > Ends::BYTES {
            found.retain(|&index| self.get(index as usize).of(bytes) == text);
        }
        found
    }

    /// The first value alone, if it is short but not empty and all others repeat it, as in a file sorted by this column.
    #[inline(never)]
    pub fn sole_value(self) -> Option<Self> {
        let first = self.iter().next().filter(|span| (1..=Ends::BYTES).contains(&span.length()))?;
        let wanted = Ends::of(first.of(self.bytes));
        let agrees = move |row: usize| wanted.differ(self.bytes, self.get(row)) == 0;
        (agrees(self.count - 1) && (0..self.count).all(agrees)).then_some(Self { count: 1, ..self })
    }

    /// A view of each value, with the block as buffer 0; whether any is empty; and whether any is long.
    #[inline(never)]
    pub fn views(self) -> (Vec<View>, bool, bool) {
        /// Makes the least long length a power of two, so that an OR finds it.
        const TO_SIXTEEN: u32 = 15 - View::INLINE as u32;
        let (mut views, mut less_one, mut longest) = (Vec::with_capacity(self.count), 0, 0);
        fill(&mut views.spare_capacity_mut()[..self.count], |index| {
            let Span { start, end } = self.get(index);
            let length = end.wrapping_sub(start);
            (less_one, longest) = (less_one | length.wrapping_sub(1), longest | length.wrapping_add(TO_SIXTEEN));
            MaybeUninit::new(View::starting(array_at(self.bytes, start as usize), start, length, 0))
        });
        // SAFETY: `fill` has written that many views.
        unsafe { views.set_len(self.count) };
        (views, less_one == u32::MAX, longest >= 16)
    }
}
