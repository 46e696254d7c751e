//! `LIKE`. A constant pattern without `_` becomes a few wide searches; any other is matched as it is read.

use std::borrow::Cow;

use super::text::lower;
use crate::column::{DataType, Flat, PaddedString, Text, Value, WINDOW};
use crate::error::{Error, Result};
use crate::function::call::{Call, write_rows};
use crate::function::input::TextColumn;
use crate::function::kernel::{Kernel, Rows};

pub fn like(call: &Call<'_>, any_case: bool) -> Result<Kernel> {
    let mut characters = call.constant(2).and_then(Value::as_str).unwrap_or("").chars();
    let (Some(escape), None) = (characters.next(), characters.next()) else {
        return Err(call.needs_constant("its one escape character"));
    };
    let pattern = call.constant(1).and_then(Value::as_str);
    let pattern = pattern.map(|pattern| if any_case { pattern.to_lowercase() } else { pattern.into() });
    let mut tokens = Vec::new();
    pattern.as_ref().map_or(Ok(()), |pattern| tokenize(pattern, escape, &mut tokens))?;
    let (is_constant, pieces) = (pattern.is_some(), pattern.and_then(|_| Pieces::new(&tokens)));
    let kernel = Kernel::new(vec![DataType::String; 3], DataType::Boolean, move |rows| {
        let texts = folded(rows, 0, any_case)?;
        let (texts, mut matches) = (texts.texts().reader(), vec![false; rows.count]);
        let each = matches.iter_mut().enumerate();
        if let Some(needle) = pieces.as_ref().and_then(Pieces::sole_needle) {
            each.for_each(|(row, matches)| *matches = texts.get(row).matches_of(needle).next().is_some());
        } else if let Some(pieces) = &pieces {
            each.for_each(|(row, matches)| *matches = pieces.matches(texts.get(row)));
        } else if is_constant {
            each.for_each(|(row, matches)| *matches = matches_tokens(texts.get(row), &tokens));
        } else {
            let (patterns, mut tokens) = (folded(rows, 1, any_case)?, Vec::new());
            for (row, matches) in each.filter(|(row, _)| rows.wants(*row)) {
                tokenize(patterns.texts().get(row), escape, &mut tokens)?;
                *matches = matches_tokens(texts.get(row), &tokens);
            }
        }
        Ok(Flat::new(matches))
    });
    Ok(kernel.can_fail_if(!is_constant))
}

/// An argument, in small letters if `any_case`.
fn folded<'a>(rows: &Rows<'a>, index: usize, any_case: bool) -> Result<Cow<'a, Flat>> {
    if !any_case {
        return Ok(rows.flat(index));
    }
    let texts = TextColumn::new(rows, index);
    write_rows(rows, |out, row| lower(out, texts.get(row))).map(Cow::Owned)
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Byte(u8),
    AnyCharacter,
    AnyText,
}

fn tokenize(pattern: &str, escape: char, tokens: &mut Vec<Token>) -> Result<()> {
    tokens.clear();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let literal = match character {
            _ if character == escape => {
                characters.next().filter(|&next| ['%', '_', escape].contains(&next)).ok_or_else(|| {
                    Error::new(format!("in the pattern '{pattern}', `{escape}` must be followed by `%`, `_` or itself"))
                })?
            }
            '%' | '_' => {
                tokens.push(if character == '%' { Token::AnyText } else { Token::AnyCharacter });
                continue;
            }
            _ => character,
        };
        tokens.extend(literal.encode_utf8(&mut [0; 4]).bytes().map(Token::Byte));
    }
    Ok(())
}

/// After a mismatch only the latest `%` needs to take more text, so the work is at most text times pattern.
fn matches_tokens(text: Text<'_>, tokens: &[Token]) -> bool {
    let bytes = text.as_bytes();
    let after_character = |at: usize| at + (bytes[at].leading_ones() as usize).max(1);
    // The first place from `at` where the token can match.
    let skip = |at: usize, token: usize| {
        let Token::Byte(wanted) = tokens[token] else { return (at, token) };
        let mut windows = (at..bytes.len()).step_by(WINDOW).map(|at| (at, text.positions(wanted, at)));
        (
            windows
                .find(|&(_, found)| found != 0)
                .map_or(bytes.len(), |(at, found)| at + found.trailing_zeros() as usize),
            token,
        )
    };
    let (mut at, mut token, mut retry) = (0, 0, None);
    while at < bytes.len() {
        (at, token) = match (tokens.get(token), retry) {
            (Some(&Token::Byte(byte)), _) if byte == bytes[at] => (at + 1, token + 1),
            (Some(Token::AnyCharacter), _) => (after_character(at), token + 1),
            (Some(Token::AnyText), _) if token + 1 == tokens.len() => return true,
            (Some(Token::AnyText), _) => *retry.insert(skip(at, token + 1)),
            (_, Some((at, token))) => *retry.insert(skip(after_character(at), token)),
            (_, None) => return false,
        };
    }
    tokens[token..].iter().all(|&token| token == Token::AnyText)
}

/// The literal text around and between the `%` of a pattern.
struct Pieces {
    prefix: PaddedString,
    middle: Vec<PaddedString>,
    /// `None` if there is no `%`.
    suffix: Option<PaddedString>,
}

impl Pieces {
    /// `None` if the pattern has a `_`.
    fn new(tokens: &[Token]) -> Option<Self> {
        let pieces = tokens.split(|&token| token == Token::AnyText).map(|piece| {
            let bytes = piece.iter().map(|token| if let Token::Byte(byte) = token { Some(*byte) } else { None });
            Some(PaddedString::new(&String::from_utf8(bytes.collect::<Option<_>>()?).ok()?))
        });
        let mut middle: Vec<_> = pieces.collect::<Option<_>>()?;
        Some(Self { prefix: middle.remove(0), suffix: middle.pop(), middle })
    }

    /// The text in `%text%`, which is common enough for a loop of its own.
    fn sole_needle(&self) -> Option<Text<'_>> {
        let [needle] = &*self.middle else { return None };
        let has_ends = !self.prefix.text().is_empty() || !self.suffix.as_ref()?.text().is_empty();
        Some(needle.text()).filter(|needle| !has_ends && !needle.is_empty())
    }

    #[inline(always)]
    fn matches(&self, text: Text<'_>) -> bool {
        let prefix = self.prefix.text();
        let Some(suffix) = self.suffix.as_ref().map(PaddedString::text) else {
            return (text.len() == prefix.len()) & text.has_at(0, prefix);
        };
        let ends_fit = (prefix.is_empty() || text.has_at(0, prefix)) & (suffix.is_empty() || text.has_suffix(suffix));
        if self.middle.is_empty() || !ends_fit {
            return ends_fit & (prefix.len() + suffix.len() <= text.len());
        }
        let after = |from, piece: &PaddedString| Some(text.find_from(piece.text(), from)? + piece.text().len());
        self.middle.iter().try_fold(prefix.len(), after).is_some_and(|end| end + suffix.len() <= text.len())
    }
}
