//! The characters that give a file its structure, and what they mean inside one field.

use std::borrow::Cow;

use crate::column::{STRIDE, Stride, any_marked};
use crate::runtime::simd::{Sixteen, matching_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub separator: u8,
    pub quote: Option<u8>,
    /// Inside quotes, takes the meaning from a quote or from itself. A doubled quote is always one quote.
    pub escape: Option<u8>,
    pub comment: Option<u8>,
    /// Whether spaces and tabs around a value are padding.
    pub trims: bool,
}

#[inline(always)]
pub fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Where the line after the one that holds `position` starts; `None` if that line does not end.
pub fn next_line(text: &[u8], position: usize) -> Option<usize> {
    let end = position + memchr::memchr2(b'\n', b'\r', text.get(position..)?)?;
    Some(end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// LF, CRLF and CR each count once.
pub fn count_line_ends(text: &[u8]) -> u64 {
    let bare_returns = memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', text).count() + bare_returns.count()) as u64
}

impl Dialect {
    #[inline(always)]
    pub fn is_padding(&self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t') && self.trims && byte != self.separator
    }

    /// Whether a row may consist of this byte and still hold nothing. Old programs end a file with Ctrl-Z.
    #[inline(always)]
    pub fn is_filler(&self, byte: u8) -> bool {
        byte == self.separator || is_line_end(byte) || self.is_padding(byte) || byte == 0x1A
    }

    /// A field without the CR of a CRLF, and without padding.
    #[inline(always)]
    pub fn trim<'a>(&self, field: &'a [u8]) -> &'a [u8] {
        let mut field = field.strip_suffix(b"\r").unwrap_or(field);
        while let [first, rest @ ..] = field
            && self.is_padding(*first)
        {
            field = rest;
        }
        while let [rest @ .., last] = field
            && self.is_padding(*last)
        {
            field = rest;
        }
        field
    }

    /// What stands between the quotes of a trimmed field, if it has them.
    #[inline(always)]
    pub fn between_quotes<'a>(&self, field: &'a [u8]) -> Option<&'a [u8]> {
        let quote = [self.quote?];
        field.strip_prefix(&quote)?.strip_suffix(&quote)
    }

    /// The position of the quote that closes the one at the start of `field`.
    pub fn closing_quote(&self, field: &[u8]) -> Option<usize> {
        let quote = self.quote?;
        let mut at = 1;
        loop {
            at += memchr::memchr2(quote, self.escape.unwrap_or(quote), field.get(at..)?)?;
            if field[at] == quote && field.get(at + 1) != Some(&quote) {
                return Some(at);
            }
            at += 2;
        }
    }

    /// Gives a bit for each quote or escape character in a window. Values are too short to be worth `memchr`.
    #[inline(always)]
    fn escape_finder(&self) -> impl Fn(Sixteen) -> u32 + Copy + use<> {
        let quote = self.quote.unwrap_or_default();
        let wanted = [quote, self.escape.unwrap_or(quote)];
        move |window| matching_any(window, wanted)
    }

    /// Whether the first `length` bytes of `room` hold a quote or an escape character.
    #[inline(always)]
    pub fn has_escape(&self, room: &[u8], length: usize) -> bool {
        self.quote.is_some() && any_marked(room, length, self.escape_finder())
    }

    /// Writes the value that stands between quotes as the first `length` bytes of `room`, and gives its length.
    /// `out` has a [`STRIDE`] to spare.
    #[inline(always)]
    pub fn unescape(&self, room: &[u8], length: usize, out: &mut [u8]) -> usize {
        let (quoted, mut from, mut written) = (&room[..length], 0, 0);
        while from < length {
            let stride = Stride { start: from, length: STRIDE.min(length - from) };
            let (mut found, mut end) = (stride.marked(room, self.escape_finder()), from + stride.length);
            stride.copy(room, out, written);
            while found != 0 {
                let (bit, at) = (found.isolate_lowest_one(), stride.start + found.trailing_zeros() as usize);
                found ^= bit;
                if quoted.get(at + 1).is_some_and(|&next| next == quoted[at] || Some(next) == self.quote) {
                    (written, from, end) = (written + at - from, at + 1, end.max(at + 2));
                    found &= !(bit << 1);
                    Stride { start: from, ..stride }.copy(room, out, written);
                }
            }
            (written, from) = (written + end - from, end);
        }
        written
    }

    /// The value of a field as it stands in the file.
    pub fn value<'a>(&self, field: &'a [u8]) -> Cow<'a, [u8]> {
        let field = self.trim(field);
        self.between_quotes(field).map_or(Cow::Borrowed(field), |quoted| {
            let mut value = vec![0; quoted.len() + STRIDE];
            let length = self.unescape(quoted, quoted.len(), &mut value);
            value.truncate(length);
            value.into()
        })
    }
}
