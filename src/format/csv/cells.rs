//! A batch of indexed rows, and the way from its bounds to the bytes of each value.

use super::blocks::Block;
use super::dialect::Dialect;
use super::index::Features;
use super::spans::{Span, Spans, word_at};
use crate::column::selection::{matching, within};
use crate::column::{Flat, STRIDE, Texts, View};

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

    /// Whether the rows are UTF-8 in every field.
    pub fn are_text(&self) -> bool {
        let end = self.bounds[(self.rows - 1) * self.stride + self.width];
        simdutf8::basic::from_utf8(&self.block.bytes[self.bounds[0] as usize + 1..end as usize]).is_ok()
    }

    /// The same rows with the quotes left on their values, which can then mostly be read in place.
    pub fn ignoring_quotes(&self) -> Self {
        Self { features: Features { quotes: false, escapes: false, ..self.features }, ..*self }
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

    /// Gives the values that have escapes without them, as buffer 1, and points their views there.
    #[inline(never)]
    fn unescape(&self, spans: Spans<'_>, views: &mut [View]) -> Vec<u8> {
        let (dialect, quote) = (*self.dialect, self.dialect.quote.unwrap_or_default());
        let room = move |span: Span| &spans.bytes[span.start as usize..];
        // Each step narrows the rows without a branch, since quotes come and go at random.
        let quoted = matching(spans.len(), move |row| spans.bytes[spans.get(row).start as usize - 1] == quote);
        let has_escape = |span: Span| dialect.has_escape(room(span), span.length());
        let rows = within(Some(&quoted), matching(quoted.len(), |index| has_escape(spans.get(quoted[index] as usize))));
        let size: usize = rows.iter().map(|&row| spans.get(row as usize).length()).sum();
        let (mut unescaped, mut end) = (vec![0; if rows.is_empty() { 0 } else { size + STRIDE }], 0);
        for row in rows.into_iter().map(|row| row as usize) {
            let length = dialect.unescape(room(spans.get(row)), spans.get(row).length(), &mut unescaped[end..]);
            views[row] = View::within(&unescaped, end, length, 1);
            end += length;
        }
        unescaped
    }

    /// The values as text, which points into the block unless it had to be unescaped.
    ///
    /// # Safety
    /// Each span must hold valid UTF-8.
    pub unsafe fn texts(&self, spans: Spans<'_>) -> Flat {
        let (mut views, has_empty, has_long) = spans.views();
        // Short values lie in their views, where one search rules out an escape in all of them.
        let all_bytes: &[u8] = bytemuck::cast_slice(&views);
        let may_escape = self.features.escapes && (has_long || self.dialect.has_escape(all_bytes, all_bytes.len()));
        let unescaped = if may_escape { self.unescape(spans, &mut views) } else { Vec::new() };
        let mut buffers = Vec::new();
        if has_long {
            buffers.push(self.block.bytes.clone());
            buffers.extend((!unescaped.is_empty()).then(|| unescaped.into()));
        }
        // SAFETY: the caller vouches for the spans, and unescaping only removes ASCII.
        let texts = unsafe { Texts::from_views(views, buffers) };
        if has_empty { Flat::with_validity(texts, self.validity(spans)) } else { Flat::new(texts) }
    }

    /// For each value of a text column, whether it is not NULL.
    pub fn validity(&self, spans: Spans<'_>) -> Vec<bool> {
        let bytes = spans.bytes;
        // Where nothing is trimmed and NULL has a spelling of its own, an empty field is the empty string.
        let empty_is_text = !self.dialect.trims && self.null_value.is_some_and(|null| !null.is_empty());
        // An empty value is text if it stands between quotes.
        let quote = self.dialect.quote.filter(|_| self.features.quotes).map_or(-1, i16::from);
        let is_text = move |span: Span| (span.length() != 0) | (i16::from(bytes[span.start as usize - 1]) == quote);
        let is_empty_field = |span: Span| self.dialect.is_filler(bytes[span.start as usize]);
        match empty_is_text {
            false => spans.iter().map(is_text).collect(),
            true => spans.iter().map(|span| is_text(span) || is_empty_field(span)).collect(),
        }
    }
}
