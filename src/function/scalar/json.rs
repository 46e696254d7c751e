//! Values picked out of JSON text. The document is read once, and only what a path selects is kept.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use crate::column::print::{self, Notation};
use crate::column::{Characters, Text, parse};
use crate::error::Result;
use crate::function::call::Out;
use crate::function::entry::Function;
use crate::function::input::Compile;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "get_json_object(json, path)",
            "The value at a path such as `$.a[0]['b c']` or `$.a[*].b`, as text; NULL if there is none.",
        )
        .example(r#"get_json_object('{"ship":{"city":"Köln"}}', '$.ship.city')"#, "Köln")
        .bind(|call| Ok(call.write(get_json_object)?.can_fail_if(false))),
        Function::new("json_array_length(json)", "The number of elements; NULL unless the text is a JSON array.")
            .example("json_array_length('[1, [2, 3]]')", "2")
            .map(|json: Text| length(&json).or_else(|| length(&standard(&json)))),
    ]
}

fn length(json: &str) -> Option<usize> {
    Some(Vec::<IgnoredAny>::deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?.len())
}

/// `None` for a malformed path, which selects nothing.
struct Path(Option<Vec<Step>>);

#[derive(PartialEq)]
enum Step {
    Key(String),
    Index(usize),
    Each(Brackets),
}

/// When `[*]` puts its matches in an array.
#[derive(Clone, Copy, PartialEq)]
enum Brackets {
    /// As in Hive, for the first `[*]` of a path.
    UnlessOne,
    Always,
    /// For the second of `[*][*]`, which flattens.
    Never,
}

impl Compile for Path {
    fn compile(path: &str) -> Result<Self> {
        Ok(Self(path.strip_prefix('$').and_then(steps)))
    }
}

fn steps(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let step;
        (step, rest) = if let Some(quoted) = rest.strip_prefix("['") {
            quoted.split_once("']").map(|(key, rest)| (Step::Key(key.into()), rest))?
        } else if let Some(bracketed) = rest.strip_prefix('[') {
            let (index, rest) = bracketed.split_once(']')?;
            (if index == "*" { each(&mut steps) } else { Step::Index(index.parse().ok()?) }, rest)
        } else {
            let dotted = rest.strip_prefix('.')?;
            let (key, rest) = dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len()));
            (Step::Key(Some(key).filter(|key| !key.is_empty())?.into()), rest)
        };
        steps.push(step);
    }
    Some(steps)
}

fn each(earlier: &mut [Step]) -> Step {
    let is_first = !earlier.iter().any(|step| matches!(step, Step::Each(_)));
    Step::Each(match earlier.last_mut() {
        Some(Step::Each(outer @ (Brackets::UnlessOne | Brackets::Always))) => {
            *outer = Brackets::Always;
            Brackets::Never
        }
        None | Some(Step::Key(_)) if is_first => Brackets::UnlessOne,
        _ => Brackets::Always,
    })
}

/// What a path selects: values of the document, and the brackets of the arrays that `[*]` makes of them.
#[derive(Clone, Copy)]
enum Found<'a> {
    Value(&'a str),
    Open,
    Close,
}

type Selection<'a> = SmallVec<Found<'a>, 4>;

fn get_json_object(out: &mut Out, json: Text<'_>, Path(steps): &Path) -> Option<()> {
    let steps = steps.as_deref()?;
    match select(&json, steps) {
        Some(selection) => write(out, &selection, steps),
        None => write(out, &select(&standard(&json), steps)?, steps),
    }
}

/// `None` if the text does not start with a well-formed value.
fn select<'a>(json: &'a str, steps: &[Step]) -> Option<Selection<'a>> {
    let mut selection = Selection::new();
    Select { steps, selection: &mut selection }.deserialize(&mut serde_json::Deserializer::from_str(json)).ok()?;
    Some(selection)
}

/// Spells out what Spark allows beyond the standard: strings in single quotes, and control characters in strings.
fn standard(json: &str) -> String {
    let (mut rewritten, mut quote, mut characters) = (String::with_capacity(json.len()), None, Characters::of(json));
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '"' | '\'') | (Some('"'), '"') | (Some('\''), '\'') => {
                quote = quote.xor(Some(character));
                rewritten.push('"');
            }
            (Some(_), '"' | ..' ') => rewritten.push_str(&format!("\\u{:04x}", u32::from(character))),
            (Some(_), '\\') => match characters.next() {
                Some('\'') => rewritten.push('\''),
                escaped => rewritten.extend(['\\'].into_iter().chain(escaped)),
            },
            _ => rewritten.push(character),
        }
    }
    rewritten
}

fn write(out: &mut Out, selection: &[Found<'_>], steps: &[Step]) -> Option<()> {
    if let [Found::Value(value)] = *selection
        && value.starts_with('"')
        && !steps.iter().any(|step| matches!(step, Step::Each(_)))
    {
        match value.contains('\\') {
            true => out.extend(serde_json::from_str::<String>(value).ok()?.bytes()),
            false => out.extend_from_slice(&value.as_bytes()[1..value.len() - 1]),
        }
        return Some(());
    }
    let mut after_item = false;
    for &found in selection {
        out.extend((after_item && !matches!(found, Found::Close)).then_some(b','));
        after_item = !matches!(found, Found::Open);
        match found {
            Found::Value(value) => compact(out, value),
            bracket => out.push(if matches!(bracket, Found::Open) { b'[' } else { b']' }),
        }
    }
    (!selection.is_empty()).then_some(())
}

/// Appends well-formed JSON as Spark writes it: without white space or needless escapes, and fractions as DOUBLE.
fn compact(out: &mut Out, json: &str) {
    let mut reader = parse::Reader(json.as_bytes());
    while let Some(&first) = reader.0.first() {
        let before = reader.0;
        if reader.eat(b'"') {
            while !reader.eat(b'"') {
                reader.0 = &reader.0[if reader.0[0] == b'\\' { 2 } else { 1 }..];
            }
            let string = &before[..before.len() - reader.0.len()];
            let unescaped = string.contains(&b'\\').then(|| serde_json::from_slice::<String>(string).ok()).flatten();
            match unescaped.and_then(|text| serde_json::to_vec(&text).ok()) {
                Some(plain) => out.extend(plain),
                None => out.extend_from_slice(string),
            }
        } else if first == b'-' || first.is_ascii_digit() {
            let number = reader.take_while(|byte| b"0123456789+-.eE".contains(byte));
            match number.iter().any(|byte| b".eE".contains(byte)).then(|| parse::float(number)).flatten() {
                Some(fraction) => print::double(out, fraction, Notation::Cast),
                None => out.extend_from_slice(if number == b"-0" { b"0" } else { number }),
            }
        } else {
            reader.eat(first);
            out.extend((!first.is_ascii_whitespace()).then_some(first));
        }
    }
}

/// Reads one value, and adds what `steps` select in it.
struct Select<'s, 'de> {
    steps: &'s [Step],
    selection: &'s mut Selection<'de>,
}

impl<'de> Select<'_, 'de> {
    fn rest(&mut self) -> Select<'_, 'de> {
        Select { steps: &self.steps[1..], selection: self.selection }
    }
}

impl<'de> DeserializeSeed<'de> for Select<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        if self.steps.is_empty() {
            return <&RawValue>::deserialize(reader).map(|value| self.selection.push(Found::Value(value.get())));
        }
        reader.deserialize_any(self)
    }
}

macro_rules! select_nothing_in {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Select<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    select_nothing_in!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let (before, wanted) =
            (self.selection.len(), if let Step::Key(key) = &self.steps[0] { Some(&**key) } else { None });
        while let Some(is_wanted) = entries.next_key_seed(IsKey(wanted))? {
            if !is_wanted || self.selection.len() > before {
                entries.next_value::<IgnoredAny>()?;
                continue;
            }
            entries.next_value_seed(self.rest())?;
            if self.steps.len() == 1 && matches!(self.selection[before..], [Found::Value("null")]) {
                self.selection.pop();
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        let (before, each, mut matches) = (self.selection.len(), matches!(self.steps[0], Step::Each(_)), 0);
        for index in 0.. {
            let count = self.selection.len();
            let element = match each || self.steps[0] == Step::Index(index) {
                true => elements.next_element_seed(self.rest())?,
                false => elements.next_element::<IgnoredAny>()?.map(|_| ()),
            };
            if element.is_none() {
                break;
            }
            matches += usize::from(self.selection.len() > count);
        }
        if matches!(
            (&self.steps[0], matches),
            (Step::Each(Brackets::Always), 1..) | (Step::Each(Brackets::UnlessOne), 2..)
        ) {
            self.selection.insert(before, Found::Open);
            self.selection.push(Found::Close);
        }
        Ok(())
    }
}

/// Reads an object's key, and tells whether it is this one.
struct IsKey<'a>(Option<&'a str>);

impl<'de> DeserializeSeed<'de> for IsKey<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<bool, D::Error> {
        reader.deserialize_str(self)
    }
}

impl Visitor<'_> for IsKey<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<bool, E> {
        Ok(self.0 == Some(key))
    }
}
