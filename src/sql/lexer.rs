//! Cuts SQL into tokens, dropping white space and comments.
//!
//! Lexing never fails: what is not SQL becomes a token that the parser refuses when it gets there.
//! So the same tokens serve to split a script whose later statements are broken or still hold `${…}`.

use std::ops::Range;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TokenKind {
    /// A keyword or a name. The parser tells which by its place.
    Word,
    /// A name in backticks.
    Backticked,
    /// Without a sign.
    Number,
    /// In single or double quotes.
    String,
    /// `r'…'`, in which a backslash is only a backslash.
    RawString,
    /// Byzer's `'''…'''`.
    Block,
    /// An operator or a punctuation mark.
    Symbol,
    /// `${…}`.
    Variable,
    /// A quote or comment that runs to the end of the text.
    Unclosed,
    /// A character with no meaning in SQL.
    Stray,
    /// What the parser puts after the last token.
    End,
}

/// A word, value or symbol of SQL.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

/// Longest first. There is no `>>`, which would swallow the end of `ARRAY<ARRAY<INT>>`.
const LONG_SYMBOLS: [&str; 14] = ["<=>", "<=", ">=", "<>", "!=", "==", "!<", "!>", "<<", "||", "|>", "::", "=>", "->"];

/// The statements in which `'''` opens a block. Elsewhere it is a string that starts with a quote.
const TAKES_BLOCKS: [&str; 5] = ["set", "load", "save", "connect", "!"];

/// The tokens of any text, finished or not, without white space and comments.
pub struct Lexer<'a> {
    text: &'a str,
    position: usize,
    /// Whether the current statement takes blocks; `None` before its first token.
    blocks: Option<bool>,
}

impl<'a> Lexer<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0, blocks: None }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        // In `set input = exports/*.csv` the path goes on.
        let (before, after) = self.text.split_at(self.position);
        let in_path = self.blocks == Some(true) && after.starts_with("/*") && !before.ends_with(['\'', '"', '`']);
        if !in_path {
            self.position = self.text.len() - skip_blanks(after).len();
        }
        let rest = &self.text[self.position..];
        let follows_name = self.text[..self.position].ends_with(|c| is_word_char(c) || c == '`');
        let (kind, length) = match rest.chars().next()? {
            '\'' if self.blocks == Some(true) && rest.starts_with("'''") => delimited(TokenKind::Block, rest, 3, "'''"),
            '\'' | '"' => quoted(TokenKind::String, rest),
            '`' => quoted(TokenKind::Backticked, rest),
            'r' | 'R' if rest[1..].starts_with(['\'', '"']) => delimited(TokenKind::RawString, rest, 2, &rest[1..2]),
            '/' if rest.starts_with("/*") && !in_path => (TokenKind::Unclosed, rest.len()),
            '$' if let Some(length) = variable_length(rest) => (TokenKind::Variable, length),
            '.' if follows_name => (TokenKind::Symbol, 1),
            '0'..='9' | '.' if let Some(length) = number_length(rest) => (TokenKind::Number, length),
            c if is_word_char(c) => (TokenKind::Word, rest.find(|c| !is_word_char(c)).unwrap_or(rest.len())),
            c if c.is_ascii_punctuation() => (
                TokenKind::Symbol,
                LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).map_or(1, |s| s.len()),
            ),
            c => (TokenKind::Stray, c.len_utf8()),
        };
        let text = &rest[..length];
        if text == ";" {
            self.blocks = None;
        } else {
            self.blocks.get_or_insert_with(|| TAKES_BLOCKS.iter().any(|word| text.eq_ignore_ascii_case(word)));
        }
        self.position += length;
        Some(Token { kind, range: self.position - length..self.position })
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Skips white space and comments, which include optimizer hints. Stops at a comment that never ends.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if text.starts_with("--") {
            text = &text[text.find(['\n', '\r']).unwrap_or(text.len())..];
        } else if let Some(length) = comment_length(text) {
            text = &text[length..];
        } else {
            return text;
        }
    }
}

/// The length of the `/* … */` that `text` starts with. Comments nest.
fn comment_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix("/*")?.as_bytes();
    let mut open = 1;
    while open > 0 {
        (open, rest) = match rest {
            [b'*', b'/', rest @ ..] => (open - 1, rest),
            [b'/', b'*', rest @ ..] => (open + 1, rest),
            [_, rest @ ..] => (open, rest),
            [] => return None,
        };
    }
    Some(text.len() - rest.len())
}

/// A token that runs from its `opening` bytes to the first `closing`, with no escapes.
fn delimited(kind: TokenKind, text: &str, opening: usize, closing: &str) -> (TokenKind, usize) {
    let Some(start) = text[opening..].find(closing) else { return (TokenKind::Unclosed, text.len()) };
    let end = opening + start + closing.len();
    // In `'''… = 'x''''` the first of the four quotes belongs to the content.
    let extra =
        if kind == TokenKind::Block { text[end..].bytes().take_while(|&byte| byte == b'\'').count() } else { 0 };
    (kind, end + extra)
}

/// A token in which a doubled quote, or in a string a backslash, escapes.
fn quoted(kind: TokenKind, text: &str) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    let mut index = 1;
    while let Some(&byte) = bytes.get(index) {
        let is_quote = byte == bytes[0];
        if is_quote && bytes.get(index + 1) != Some(&byte) {
            return (kind, index + 1);
        }
        index += if is_quote || (byte == b'\\' && kind == TokenKind::String) { 2 } else { 1 };
    }
    (TokenKind::Unclosed, text.len())
}

/// The length of the `${…}` that `text` starts with, up to the first closing brace.
fn variable_length(text: &str) -> Option<usize> {
    let name = text.strip_prefix("${")?;
    let end = name.find(|c: char| c == '}' || c == '$' || c.is_whitespace())?;
    (end > 0 && name[end..].starts_with('}')).then_some(end + 3)
}

/// Where each `${…}` of `text` lies. Of `${a${b}}` only the inner one counts.
pub fn variables(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("${").filter_map(|(start, _)| Some(start..start + variable_length(&text[start..])?))
}

/// The length of the number that `text` starts with. `2024_sales` and `1st` are names.
fn number_length(text: &str) -> Option<usize> {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    let has_point = text[end..].starts_with('.');
    if has_point {
        end = digits(end + 1);
    }
    if &text[..end] == "." {
        return None;
    }
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(exponent) > exponent {
            end = digits(exponent);
        }
    }
    let suffix = &text[end..][..text[end..].find(|c| !is_word_char(c)).unwrap_or(text.len() - end)];
    let is_known = ["", "l", "s", "y", "d", "f", "bd"].iter().any(|known| suffix.eq_ignore_ascii_case(known));
    (is_known || has_point).then_some(end + suffix.len())
}

/// What a quoted token stands for. Any other token stands for itself.
pub fn unquote(kind: TokenKind, text: &str) -> String {
    match kind {
        TokenKind::Backticked => text[1..text.len() - 1].replace("``", "`"),
        TokenKind::RawString => text[2..text.len() - 1].to_owned(),
        TokenKind::Block => text[3..text.len() - 3].to_owned(),
        TokenKind::String => unescape(&text[1..text.len() - 1], char::from(text.as_bytes()[0])),
        _ => text.to_owned(),
    }
}

fn unescape(mut rest: &str, quote: char) -> String {
    let mut value = String::with_capacity(rest.len());
    while let Some(index) = rest.find(['\\', quote]) {
        value.push_str(&rest[..index]);
        rest = &rest[index + 1..];
        if let Some((c, length)) = numbered_char(rest) {
            value.push(c);
            rest = &rest[length..];
            continue;
        }
        let mut chars = rest.chars();
        match chars.next() {
            Some('0') => value.push('\0'),
            Some('b') => value.push('\u{8}'),
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            Some('t') => value.push('\t'),
            Some('Z') => value.push('\u{1a}'),
            // These keep their backslash, for LIKE to see.
            Some(c @ ('%' | '_')) => value.extend(['\\', c]),
            other => value.extend(other),
        }
        rest = chars.as_str();
    }
    value + rest
}

/// Reads what follows the backslash of `\u00e9`, `\U0001F381`, `\uD83C\uDF81` or `\001`.
fn numbered_char(text: &str) -> Option<(char, usize)> {
    let number = |range: Range<usize>, radix| {
        text.get(range)?.chars().try_fold(0, |number: u32, digit| Some(number * radix + digit.to_digit(radix)?))
    };
    let (code, length) = match text.chars().next()? {
        'u' => match (number(1..5, 16)?, number(7..11, 16)) {
            (high @ 0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) if &text[5..7] == "\\u" => {
                (0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00), 11)
            }
            (code, _) => (code, 5),
        },
        'U' => (number(1..9, 16)?, 9),
        '0' | '1' => (number(0..3, 8)?, 3),
        _ => return None,
    };
    Some((char::from_u32(code).unwrap_or('?'), length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_text_into_tokens() {
        let cases = [
            ("a.b<=>-1.5e-3D", "Word a|Symbol .|Word b|Symbol <=>|Symbol -|Number 1.5e-3D"),
            (".5 1. 2024_sales t.1st", "Number .5|Number 1.|Word 2024_sales|Word t|Symbol .|Word 1st"),
            ("1 -- it's\r\n/* a /* b */ ; */ 2", "Number 1|Number 2"),
            ("\u{feff}a\u{a0}销量", "Word a|Word 销量"),
            (r"'a\';' r'\' `b``;`", r"String 'a\';'|RawString r'\'|Backticked `b``;`"),
            ("t_${hivevar:x}$", "Word t_|Variable ${hivevar:x}|Symbol $"),
            ("set '''a;'b''''", "Word set|Block '''a;'b''''"),
            ("set; x '''a'", "Word set|Symbol ;|Word x|String '''a'"),
            ("a – 'b", "Word a|Stray –|Unclosed 'b"),
            ("set a/*b /* c */", "Word set|Word a|Symbol /|Symbol *|Word b"),
            ("a /* b", "Word a|Unclosed /* b"),
        ];
        for (sql, expected) in cases {
            let tokens: Vec<_> =
                Lexer::new(sql).map(|token| format!("{:?} {}", token.kind, &sql[token.range])).collect();
            assert_eq!(tokens.join("|"), expected, "{sql}");
        }
    }

    #[test]
    fn resolves_escapes() {
        let cases = [
            (r"'it\'s'", "it's"),
            ("'it''s'", "it's"),
            (r#""it's ""so""""#, r#"it's "so""#),
            (r"'\t\001\0\\\d'", "\t\u{1}\0\\d"),
            (r"'\%\_'", r"\%\_"),
            (r"'\u00e9\uD83C\uDF81\U0001F381\u12'", "é🎁🎁u12"),
        ];
        for (sql, expected) in cases {
            assert_eq!(unquote(TokenKind::String, sql), expected, "{sql}");
        }
    }
}
