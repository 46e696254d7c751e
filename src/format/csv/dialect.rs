//! The characters that give a file its structure, and what they mean inside one field.

use std::borrow::Cow;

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

    /// The position of the first quote or escape character. Values are too short to be worth a call to `memchr`.
    #[inline(always)]
    pub fn find_escape(&self, quoted: &[u8]) -> Option<usize> {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let (quote, escape) = (self.quote?, self.escape.or(self.quote)?);
        let Some(last) = quoted.len().checked_sub(8) else {
            return quoted.iter().position(|&byte| byte == quote || byte == escape);
        };
        let mut at = 0;
        loop {
            let word = u64::from_le_bytes(*quoted[at..].first_chunk()?);
            // The lowest byte that is zero is the lowest to have its top bit set by the subtraction.
            let zeros = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES) & !word & ONES << 7;
            let found = zeros(quote) | zeros(escape);
            if found != 0 || at == last {
                return (found != 0).then_some(at + found.trailing_zeros() as usize / 8);
            }
            at = (at + 8).min(last);
        }
    }

    /// Appends the value that is written as `quoted` between quotes.
    pub fn unescape(&self, mut quoted: &[u8], value: &mut Vec<u8>) {
        while let Some(at) = self.find_escape(quoted) {
            let escapes = quoted.get(at + 1).is_some_and(|&next| next == quoted[at] || Some(next) == self.quote);
            value.extend_from_slice(&quoted[..at]);
            value.push(quoted[at + usize::from(escapes)]);
            quoted = &quoted[at + 1 + usize::from(escapes)..];
        }
        value.extend_from_slice(quoted);
    }

    /// The value of a field as it stands in the file.
    pub fn value<'a>(&self, field: &'a [u8]) -> Cow<'a, [u8]> {
        let field = self.trim(field);
        self.between_quotes(field).map_or(Cow::Borrowed(field), |quoted| {
            let mut value = Vec::new();
            self.unescape(quoted, &mut value);
            value.into()
        })
    }
}
