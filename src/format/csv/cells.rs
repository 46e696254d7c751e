//! A batch of indexed rows, and the way from its bounds to the bytes of each value.

use super::blocks::Block;
use super::dialect::Dialect;
use super::index::Features;
use crate::column::selection::flagged;
use crate::column::{Flat, Texts, View};

/// Where a value lies in its block, without padding and quotes. An empty one is NULL, unless it follows a quote.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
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

/// Rows that all have the same number of fields.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub block: &'a Block,
    pub dialect: &'a Dialect,
    pub null_value: Option<&'a [u8]>,
    pub features: Features,
    /// Field `f` of row `r` lies between entries `r * stride + f` and the next. Rows share an entry where they touch.
    pub bounds: &'a [u32],
    pub stride: usize,
    pub width: usize,
    pub rows: usize,
}

impl Cells<'_> {
    /// The position before a row.
    pub fn row_bound(&self, row: usize) -> u32 {
        self.bounds[row * self.stride]
    }

    /// Fills `spans` with one field of the selected rows.
    pub fn spans(&self, field: usize, selection: Option<&[u32]>, spans: &mut Vec<Span>) {
        let bytes = &self.block.bytes[..];
        let Features { quotes, returns, padding, .. } = self.features;
        let (has_return, quote) = (returns && field + 1 == self.width, self.dialect.quote.filter(|_| quotes));
        let without_return = |end: u32| end - u32::from(bytes[end as usize - 1] == b'\r');
        if padding {
            self.each_bound(field, selection, spans, |start, end| self.trimmed(Span { start, end: end.max(start) }));
        } else if let Some(quote) = quote {
            self.each_bound(field, selection, spans, |start, end| {
                let end = if has_return { without_return(end).max(start) } else { end };
                let quoted = u32::from(bytes[start as usize] == quote);
                Span { start: start + quoted, end: end - quoted }
            });
        } else if has_return {
            self.each_bound(field, selection, spans, |start, end| Span { start, end: without_return(end).max(start) });
        } else {
            self.each_bound(field, selection, spans, |start, end| Span { start, end });
        }
        if let Some(null_value) = self.null_value {
            for (index, span) in spans.iter_mut().enumerate() {
                if span.length() == null_value.len() && span.of(bytes) == null_value {
                    let row = selection.map_or(index, |rows| rows[index] as usize);
                    let start = self.bounds[row * self.stride + field] + 1;
                    *span = Span { start, end: start };
                }
            }
        }
    }

    #[inline(always)]
    fn each_bound(
        &self,
        field: usize,
        selection: Option<&[u32]>,
        out: &mut Vec<Span>,
        span: impl Fn(u32, u32) -> Span,
    ) {
        let (bounds, stride) = (&self.bounds[field..], self.stride);
        let of_row = move |row: usize| {
            let pair = &bounds[row * stride..row * stride + 2];
            span(pair[0] + 1, pair[1])
        };
        out.clear();
        match selection {
            None => out.extend((0..self.rows).map(of_row)),
            Some(rows) => out.extend(rows.iter().map(|&row| of_row(row as usize))),
        }
    }

    #[inline(always)]
    fn trimmed(&self, span: Span) -> Span {
        let field = span.of(&self.block.bytes);
        let value = self.dialect.trim(field);
        let value = self.dialect.between_quotes(value).unwrap_or(value);
        let start = span.start + (value.as_ptr().addr() - field.as_ptr().addr()) as u32;
        Span { start, end: start + value.len() as u32 }
    }

    #[inline(always)]
    fn is_quoted(&self, span: Span) -> bool {
        Some(self.block.bytes[span.start as usize - 1]) == self.dialect.quote
    }

    /// Whether the values are all ASCII. For a narrow column, that is found faster than by a look at the block.
    pub fn are_ascii(&self, spans: &[Span]) -> bool {
        let bytes = &self.block.bytes[..];
        spans.iter().all(|&span| {
            let edges = match span.length() {
                0..=16 => span.head(bytes),
                17..=32 => span.head(bytes) | u128::from_le_bytes(*array_at(bytes, span.end as usize - 16)),
                _ => return span.of(bytes).is_ascii(),
            };
            edges & u128::from_le_bytes([0x80; 16]) == 0
        })
    }

    /// Which of `spans` hold `text`, which is not empty and has nothing to escape.
    pub fn find(&self, spans: &[Span], text: &[u8]) -> Vec<u32> {
        let bytes = &self.block.bytes[..];
        let mut head = [0; 8];
        head.iter_mut().zip(text).for_each(|(to, from)| *to = *from);
        let (head, kept) = (u64::from_le_bytes(head), u64::MAX >> (64 - 8 * text.len().min(8)));
        let starts_alike = |span: &Span| {
            (word_at(bytes, span.start as usize) & kept ^ head) | (span.length() ^ text.len()) as u64 == 0
        };
        let mut found = flagged(&spans.iter().map(starts_alike).collect::<Vec<_>>());
        if text.len() > 8 {
            found.retain(|&index| spans[index as usize].of(bytes) == text);
        }
        found
    }

    /// The values as text, which points into the block unless it had to be unescaped.
    ///
    /// # Safety
    /// Each span must hold valid UTF-8.
    pub unsafe fn texts(&self, spans: &[Span]) -> Flat {
        let bytes = &self.block.bytes[..];
        let mut views: Vec<View> =
            spans.iter().map(|span| View::within(bytes, span.start as usize, span.length(), 0)).collect();
        let (shortest, longest) = spans.iter().fold((u32::MAX, 0), |(shortest, longest), span| {
            (shortest.min(span.end - span.start), longest.max(span.end - span.start))
        });
        let mut unescaped = Vec::new();
        if self.features.escapes {
            for (&span, view) in spans.iter().zip(&mut views) {
                if self.is_quoted(span) && self.dialect.find_escape(span.of(bytes)).is_some() {
                    let start = unescaped.len();
                    self.dialect.unescape(span.of(bytes), &mut unescaped);
                    *view = View::within(&unescaped, start, unescaped.len() - start, 1);
                }
            }
        }
        let mut buffers = Vec::new();
        if longest as usize > View::INLINE {
            buffers.push(self.block.bytes.clone());
            buffers.extend((!unescaped.is_empty()).then(|| unescaped.into()));
        }
        // SAFETY: the caller vouches for the spans, and unescaping only removes ASCII.
        let texts = unsafe { Texts::from_views(views, buffers) };
        // Where nothing is trimmed and NULL has a spelling of its own, an empty field is the empty string.
        let empty_is_text = !self.dialect.trims && self.null_value.is_some_and(|null| !null.is_empty());
        let is_text = |&span: &Span| {
            let is_empty_field = || self.dialect.is_filler(bytes[span.start as usize]);
            (span.length() != 0) | self.is_quoted(span) || empty_is_text && is_empty_field()
        };
        if shortest > 0 { Flat::new(texts) } else { Flat::with_validity(texts, spans.iter().map(is_text).collect()) }
    }
}
