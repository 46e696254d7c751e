//! Functions that make new text.

use super::lists::{self, Role};
use super::substring::substr;
use crate::column::{DataType, Text, WINDOW};
use crate::error::Result;
use crate::function::call::{Call, Out, make_room, write_rows};
use crate::function::entry::Function;
use crate::function::input::{Compile, TextColumn};
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("concat([value, ...])", "Joins text, or arrays; NULL if any is NULL. Also written `a || b`.")
            .example("concat('order-', 7)", "order-7")
            .bind(concat),
        Function::new("concat_ws(separator[, value, ...])", "Joins text and the elements of arrays, skipping NULLs.")
            .example("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c")
            .bind(|call| Ok(concat_ws(call))),
        Function::new("upper(text)", "The text in capitals.")
            .aliases(&["ucase"])
            .example("upper('Zoë')", "ZOË")
            .write(upper),
        Function::new("lower(text)", "The text in small letters.")
            .aliases(&["lcase"])
            .example("lower('ÄB')", "äb")
            .write(lower),
        Function::new("initcap(text)", "A capital at the start and after each space, and small letters elsewhere.")
            .example("initcap('new YORK')", "New York")
            .write(initcap),
        Function::new("replace(text, old[, new])", "Replaces each `old` by `new`, or by nothing.")
            .example("replace('2003 0:00', ' 0:00')", "2003")
            .default("")
            .bind(|call| Ok(call.write(replace)?.can_fail_if(false))),
        Function::new(
            "translate(text, from, to)",
            "Swaps each character of `from` for that of `to`, or drops it if there is none.",
        )
        .example("translate('1.234,50', ',.', '.')", "1234.50")
        .bind(|call| Ok(call.write(translate)?.can_fail_if(false))),
        Function::new(
            "overlay(text, new, start[, length])",
            "Puts `new` in place of so many characters; by default, as many as it has.",
        )
        .example("overlay('13812345678' PLACING '****' FROM 4)", "138****5678")
        .default(-1)
        .write(|out: &mut Out, text: Text, new: Text, start: i32, length: i32| {
            let length = if length < 0 { new.char_count() as i32 } else { length };
            text.slice(substr(text, 1, start.saturating_sub(1))).append_to(out);
            new.append_to(out);
            text.slice(substr(text, start.saturating_add(length), i32::MAX)).append_to(out);
        }),
        Function::new("lpad(text, length[, padding])", "Pads the start, or cuts the end, to give so many characters.")
            .example("lpad(7, 3, '0')", "007")
            .default(" ")
            .bind(|call| pad(call, true)),
        Function::new("rpad(text, length[, padding])", "Pads or cuts the end, to give so many characters.")
            .example("rpad('ab', 5, '.')", "ab...")
            .default(" ")
            .bind(|call| pad(call, false)),
        Function::new("repeat(text, count)", "The text so many times.")
            .example("repeat('ab', 3)", "ababab")
            .write(|out: &mut Out, text: Text, count: i32| repeat(out, text, count.max(0) as usize)),
        Function::new("space(count)", "So many spaces.").example("length(space(3))", "3").write(
            |out: &mut Out, count: i32| {
                let count = count.max(0) as usize;
                make_room(out, count).map(|()| out.resize(out.len() + count, b' '))
            },
        ),
        Function::new("reverse(value)", "The characters of a text, or the elements of an array, from last to first.")
            .example("reverse('Köln')", "nlöK")
            .bind(|call| if call.type_of(0).element().is_some() { lists::reverse(call) } else { call.write(reverse) }),
        Function::new("chr(code)", "The character with this code, modulo 256.")
            .aliases(&["char"])
            .example("chr(65)", "A")
            .write(|out: &mut Out, code: i64| {
                (code >= 0).then_some(char::from(code as u8)).into_iter().for_each(|c| push(out, c))
            }),
    ]
}

#[inline(always)]
fn push(out: &mut Out, character: char) {
    match u8::try_from(character) {
        Ok(byte @ ..0x80) => out.push(byte),
        _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

fn concat(call: &Call<'_>) -> Result<Kernel> {
    if call.types().iter().any(|data_type| data_type.element().is_some()) {
        return lists::chain(call, &vec![Role::Array; call.arguments.len()]);
    }
    Ok(Kernel::new(vec![DataType::String; call.arguments.len()], DataType::String, |rows| {
        let columns: Vec<_> = (0..rows.arguments.len()).map(|index| TextColumn::new(rows, index)).collect();
        write_rows(rows, |out, row| columns.iter().for_each(|column| column.get(row).append_to(out)))
    }))
}

fn concat_ws(call: &Call<'_>) -> Kernel {
    let parameters = call.types().into_iter().enumerate().map(|(index, data_type)| match data_type {
        DataType::Array(_) if index > 0 => DataType::array(DataType::String),
        _ => DataType::String,
    });
    let kernel = Kernel::new(Vec::from_iter(parameters), DataType::String, |rows| {
        let columns: Vec<_> = (0..rows.arguments.len()).map(|index| rows.flat(index)).collect();
        let parts = columns.iter().zip(rows.arguments).skip(1).map(|(column, argument)| {
            let lists = argument.data_type().element().map(|_| column.lists());
            let values = lists.map_or(&**column, |lists| &lists.elements);
            (column, lists.map(|lists| &*lists.spans), values.texts().reader(), values.validity.as_deref())
        });
        let (parts, separators): (Vec<_>, _) = (parts.collect(), TextColumn::new(rows, 0));
        write_rows(rows, |out, row| {
            let (separator, mut first) = (columns[0].is_valid(row).then(|| separators.get(row))?, true);
            for (column, spans, texts, validity) in &parts {
                let stretch =
                    spans.map_or(row..row + 1, |spans| if column.is_valid(row) { spans[row].range() } else { 0..0 });
                for at in stretch.filter(|&at| validity.is_none_or(|validity| validity[at])) {
                    if !std::mem::take(&mut first) {
                        separator.append_to(out);
                    }
                    texts.get(at).append_to(out);
                }
            }
            Some(())
        })
    });
    kernel.sees_nulls()
}

/// Appends the text with its ASCII bytes changed, 16 at a time.
#[inline(always)]
fn append_changed(out: &mut Out, text: Text<'_>, change: impl Fn(&u8) -> u8) {
    let (end, mut at) = (out.len() + text.len(), 0);
    loop {
        out.extend_from_slice(&bytemuck::cast::<_, [u8; WINDOW]>(text.window(at)).map(|byte| change(&byte)));
        at += WINDOW;
        if at >= text.len() {
            return out.truncate(end);
        }
    }
}

/// Whether a character may have another case beyond ASCII's. Chinese, Japanese and Korean ones skip the tables.
fn needs_case_tables(character: char) -> bool {
    !matches!(character, '\0'..='\x7F' | '\u{2E00}'..='\u{A63F}' | '\u{AC00}'..='\u{D7FF}')
}

#[inline(always)]
fn upper(out: &mut Out, text: Text<'_>) {
    if text.is_ascii() || !text.chars().any(needs_case_tables) {
        return append_changed(out, text, u8::to_ascii_uppercase);
    }
    text.chars().for_each(|character| character.to_uppercase().for_each(|capital| push(out, capital)));
}

#[inline(always)]
pub fn lower(out: &mut Out, text: Text<'_>) {
    if text.is_ascii() || !text.chars().any(needs_case_tables) {
        append_changed(out, text, u8::to_ascii_lowercase);
    } else if text.chars().any(|character| character == 'Σ') {
        // Its small form depends on its place in the word.
        out.extend_from_slice(String::from_iter(text.chars()).to_lowercase().as_bytes());
    } else {
        text.chars().for_each(|character| character.to_lowercase().for_each(|small| push(out, small)));
    }
}

fn initcap(out: &mut Out, text: Text<'_>) {
    let mut start = 0;
    while let Some(first) = text.slice(start..text.len()).chars().next() {
        let end =
            text.as_bytes()[start..].iter().position(|&byte| byte == b' ').map_or(text.len(), |at| start + at + 1);
        let mut capitals = first.to_uppercase();
        capitals.next().into_iter().chain(capitals.flat_map(char::to_lowercase)).for_each(|letter| push(out, letter));
        lower(out, text.slice(start + first.len_utf8()..end));
        start = end;
    }
}

#[inline(always)]
fn replace(out: &mut Out, text: Text<'_>, old: Text<'_>, new: Text<'_>) -> Result<()> {
    let mut done = 0;
    if old.is_empty() {
        text.append_to(out);
        return Ok(());
    }
    for at in text.matches_of(old) {
        make_room(out, new.len())?;
        text.append_part(done..at, out);
        new.append_to(out);
        done = at + old.len();
    }
    text.append_part(done..text.len(), out);
    Ok(())
}

/// A list of characters that tells quickly where each stands in it.
struct Alphabet {
    characters: Vec<char>,
    ascii_positions: [Option<u32>; 128],
}

impl Compile for Alphabet {
    fn compile(text: &str) -> Result<Self> {
        let (characters, mut ascii_positions) = (Vec::from_iter(text.chars()), [None; 128]);
        for (position, character) in (0..).zip(&characters).filter(|(_, character)| character.is_ascii()) {
            ascii_positions[*character as usize].get_or_insert(position);
        }
        Ok(Self { characters, ascii_positions })
    }
}

fn translate(out: &mut Out, text: Text<'_>, from: &Alphabet, to: &Alphabet) {
    for character in text.chars() {
        let position = match from.ascii_positions.get(character as usize) {
            Some(position) => position.map(|position| position as usize),
            None => from.characters.iter().position(|&listed| listed == character),
        };
        if let Some(&swapped) = position.map_or(Some(&character), |position| to.characters.get(position)) {
            push(out, swapped);
        }
    }
}

#[inline(always)]
fn repeat(out: &mut Out, text: Text<'_>, count: usize) -> Result<()> {
    make_room(out, text.len().saturating_mul(count))?;
    match *text.as_bytes() {
        [] => {}
        [byte] if count <= WINDOW => {
            out.extend_from_slice(&[byte; WINDOW]);
            out.truncate(out.len() - WINDOW + count);
        }
        _ => (0..count).for_each(|_| text.append_to(out)),
    }
    Ok(())
}

fn pad(call: &Call<'_>, at_start: bool) -> Result<Kernel> {
    let kernel = call.write(move |out: &mut Out, text: Text, length: i32, padding: Text| -> Result<()> {
        let length = length.max(0) as usize;
        let count = text.char_count();
        let (kept, missing) = (
            if count <= length { text } else { text.slice(0..text.offset_of_char(length)) },
            length.saturating_sub(count),
        );
        if !at_start {
            kept.append_to(out);
        }
        match padding.char_count() {
            0 | 1 => repeat(out, padding, missing)?,
            period => {
                repeat(out, padding, missing / period)?;
                padding.slice(0..padding.offset_of_char(missing % period)).append_to(out);
            }
        }
        if at_start {
            kept.append_to(out);
        }
        Ok(())
    })?;
    Ok(kernel.can_fail_if(call.constant_integer(1).is_none_or(|length| length > 1_000)))
}

fn reverse(out: &mut Out, text: Text<'_>) {
    if text.is_ascii() {
        out.extend(text.bytes().rev())
    } else {
        text.chars().rev().for_each(|character| push(out, character))
    }
}
