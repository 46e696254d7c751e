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

    /// Whether the values are all ASCII. For a narrow column, that is found faster than by a look at the block.
    pub fn are_ascii(self) -> bool {
        let bytes = self.bytes;
        self.iter().all(|span| {
            let edges = match span.length() {
                0..=16 => span.head(bytes),
                17..=32 => span.head(bytes) | u128::from_le_bytes(*array_at(bytes, span.end as usize - 16)),
                _ => return span.of(bytes).is_ascii(),
            };
            edges & u128::from_le_bytes([0x80; 16]) == 0
        })
    }

    /// Which of the values are `text`, which is not empty.
    #[inline(never)]
    pub fn find(self, text: &[u8]) -> Vec<u32> {
        let mut head = [0; 8];
        head.iter_mut().zip(text).for_each(|(to, from)| *to = *from);
        let (head, kept) = (u64::from_le_bytes(head), u64::MAX >> (64 - 8 * text.len().min(8)));
        let (spans, length) = (self, text.len());
        let mut found = matching(spans.count, move |index| {
            let span = spans.get(index);
            (word_at(spans.bytes, span.start as usize) ^ head) & kept | (span.length() ^ length) as u64 == 0
        });
        if text.len() > 8 {
            found.retain(|&index| spans.get(index as usize).of(spans.bytes) == text);
        }
        found
    }

    /// A view of each value, with the block as buffer 0; whether any is empty; and whether any is long.
    #[inline(never)]
    pub fn views(self) -> (Vec<View>, bool, bool) {
        let (mut views, mut less_one, mut longest) = (Vec::with_capacity(self.count), 0, 0);
        fill(&mut views.spare_capacity_mut()[..self.count], |index| {
            let span = self.get(index);
            (less_one, longest) = (less_one | span.length().wrapping_sub(1), longest.max(span.length()));
            MaybeUninit::new(View::within(self.bytes, span.start as usize, span.length(), 0))
        });
        // SAFETY: `fill` has written that many views.
        unsafe { views.set_len(self.count) };
        (views, less_one == usize::MAX, longest > View::INLINE)
    }
}
