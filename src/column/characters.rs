//! The characters of text that may lie in a mapped file.
//!
//! Another program can rewrite that text after it was found valid. The statement then fails, but only when it next
//! looks at the file, and `str::chars` would meanwhile run past the end of a value that ends in half a character.

/// Like `str::chars`, but whatever the bytes are, it stays within them and gives valid characters.
#[derive(Clone)]
pub struct Characters<'a>(&'a [u8]);

impl<'a> Characters<'a> {
    #[inline(always)]
    pub fn of(text: &'a str) -> Self {
        Self(text.as_bytes())
    }

    /// The number of bytes not yet passed.
    #[inline(always)]
    pub fn bytes_left(&self) -> usize {
        self.0.len()
    }
}

impl Iterator for Characters<'_> {
    type Item = char;

    #[inline(always)]
    fn next(&mut self) -> Option<char> {
        let low = |byte: u8| u32::from(byte & 0x3F);
        let (code, rest) = match *self.0 {
            [] => return None,
            [a @ ..0x80, ref rest @ ..] => (u32::from(a), rest),
            [a @ ..0xE0, b, ref rest @ ..] => (low(a & 0x1F) << 6 | low(b), rest),
            [a @ ..0xF0, b, c, ref rest @ ..] => (low(a & 0x0F) << 12 | low(b) << 6 | low(c), rest),
            [a, b, c, d, ref rest @ ..] => (low(a & 0x07) << 18 | low(b) << 12 | low(c) << 6 | low(d), rest),
            [_, ref rest @ ..] => (u32::MAX, rest),
        };
        self.0 = rest;
        Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}

impl DoubleEndedIterator for Characters<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<char> {
        let (rest, last) = self.0.split_at(self.0.iter().rposition(|&byte| byte & 0xC0 != 0x80).unwrap_or(0));
        self.0 = rest;
        Self(last).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_every_character_in_both_directions() {
        let text = String::from_iter('\0'..=char::MAX);
        assert!(Characters::of(&text).eq(text.chars()));
        assert!(Characters::of(&text).rev().eq(text.chars().rev()));
    }

    #[test]
    fn replaces_what_is_cut_short_or_no_character() {
        for bytes in [&b"\xF0"[..], b"\xC3", b"\xED\xA0\x80", b"\xF7\xBF\xBF\xBF"] {
            assert_eq!(String::from_iter(Characters(bytes)), "\u{FFFD}");
            assert_eq!(String::from_iter(Characters(bytes).rev()), "\u{FFFD}");
        }
    }
}
