//! A batch of indexed rows, and the way from its bounds to the bytes of each value.

use super::blocks::Block;
use super::dialect::Dialect;
use super::index::Features;
use super::spans::{Span, Spans, word_at};
use crate::column::{Flat, Texts, View};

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

    /// One field of the selected rows. Where the bounds say it all they are read in place, and else put in `buffer`.
    pub fn spans<'s>(&'s self, field: usize, selection: Option<&[u32]>, buffer: &'s mut Vec<[u32; 2]>) -> Spans<'s> {
        let bytes = &self.block.bytes[..];
        let all = Spans::new(bytes, &self.bounds[field..], self.stride, self.rows);
        let Features { quotes, returns, padding, .. } = self.features;
        let (has_return, quote) = (returns && field + 1 == self.width, self.dialect.quote.filter(|_| quotes));
        let without_return =
            |Span { start, end }| Span { start, end: (end - u32::from(bytes[end as usize - 1] == b'\r')).max(start) };
        let unquoted = |Span { start, end }, quote: u8| {
            let quoted = u32::from(bytes[start as usize] == quote);
            Span { start: start + quoted, end: end - quoted }
        };
        match (padding, quote, has_return) {
            (true, ..) => all.copy(selection, buffer, |span| self.trimmed(bytes, without_return(span))),
            (_, Some(quote), true) => all.copy(selection, buffer, |span| unquoted(without_return(span), quote)),
            (_, Some(quote), false) => all.copy(selection, buffer, |span| unquoted(span, quote)),
            (_, None, true) => all.copy(selection, buffer, without_return),
            _ if selection.is_none() && self.null_value.is_none() => return all,
            _ => all.copy(selection, buffer, |span| span),
        }
        if let Some(null_value) = self.null_value {
            for (index, pair) in buffer.iter_mut().enumerate() {
                if Span::between(*pair).of(bytes) == null_value {
                    let start = all.get(selection.map_or(index, |rows| rows[index] as usize)).start;
                    *pair = [start - 1, start];
                }
            }
        }
        Spans::new(bytes, buffer.as_flattened(), 2, buffer.len())
    }

    #[inline(always)]
    fn trimmed(&self, bytes: &[u8], Span { mut start, mut end }: Span) -> Span {
        const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
        if self.dialect.trims {
            // Runs of spaces differ in length, so their first eight are measured without a branch.
            start = (start + (word_at(bytes, start as usize) ^ SPACES).trailing_zeros() / 8).min(end);
            end = (end - (word_at(bytes, end as usize - 8) ^ SPACES).leading_zeros() / 8).max(start);
        }
        let is_content = |at: u32| bytes[at as usize] > b' ' && Some(bytes[at as usize]) != self.dialect.quote;
        let span = Span { start, end };
        if start == end || is_content(start) && is_content(end - 1) { span } else { self.fully_trimmed(span) }
    }

    #[inline(never)]
    fn fully_trimmed(&self, span: Span) -> Span {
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

    /// The values as text, which points into the block unless it had to be unescaped.
    ///
    /// # Safety
    /// Each span must hold valid UTF-8.
    pub unsafe fn texts(&self, spans: Spans<'_>) -> Flat {
        let bytes = spans.bytes;
        let (mut views, has_empty, has_long) = spans.views();
        let mut unescaped = Vec::new();
        if self.features.escapes {
            for (span, view) in spans.iter().zip(&mut views) {
                if self.is_quoted(span) && self.dialect.find_escape(span.of(bytes)).is_some() {
                    let start = unescaped.len();
                    self.dialect.unescape(span.of(bytes), &mut unescaped);
                    *view = View::within(&unescaped, start, unescaped.len() - start, 1);
                }
            }
        }
        let mut buffers = Vec::new();
        if has_long {
            buffers.push(self.block.bytes.clone());
            buffers.extend((!unescaped.is_empty()).then(|| unescaped.into()));
        }
        // SAFETY: the caller vouches for the spans, and unescaping only removes ASCII.
        let texts = unsafe { Texts::from_views(views, buffers) };
        // Where nothing is trimmed and NULL has a spelling of its own, an empty field is the empty string.
        let empty_is_text = !self.dialect.trims && self.null_value.is_some_and(|null| !null.is_empty());
        let is_text = |span: Span| {
            let is_empty_field = || self.dialect.is_filler(bytes[span.start as usize]);
            (span.length() != 0) | self.is_quoted(span) || empty_is_text && is_empty_field()
        };
        let is_plain = !self.features.quotes && !empty_is_text;
        match has_empty {
            false => Flat::new(texts),
            true if is_plain => Flat::with_validity(texts, spans.iter().map(|span| span.length() != 0).collect()),
            true => Flat::with_validity(texts, spans.iter().map(is_text).collect()),
        }
    }
}
