//! Reads the `-- @word head: tail` comments of a report file.

use std::path::Path;

use super::declaration::{Column, Input, Kind, Need, Parameter, Report};
use crate::{Error, Result, Section};

const WORDS: [&str; 11] =
    ["title", "about", "parameter", "input", "column", "use", "include", "require", "result", "chart", "percent"];

const KINDS: [(&str, Kind); 4] =
    [("text", Kind::Text), ("number", Kind::Number), ("date", Kind::Date), ("timestamp", Kind::Timestamp)];

const NEEDS: [(&str, Need); 2] = [("optional", Need::Optional), ("unused", Need::Unused)];

/// Finds the declarations that `@use name.input` draws on.
pub type Shared<'a> = &'a dyn Fn(&str) -> Result<Report>;

pub fn parse(name: &str, text: &str, shared: Shared) -> Result<Report> {
    let mut report = Report { name: name.into(), title: name.into(), text: text.into(), ..Report::default() };
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        // Text that is pasted from a web page has no-break spaces.
        let spaced = line.replace('\u{a0}', " ");
        let annotation = annotation(&spaced);
        if let Some((word, rest)) = annotation {
            let declared = declare(&mut report, word, rest, number, shared);
            declared.map_err(|error| error.on_line(Path::new(name), number as u64))?;
        }
        match report.inputs.last().filter(|_| matches!(annotation, Some(("use", _)))) {
            Some(input) => report.sql += &written_out(input),
            None => report.sql.extend([line, "\n"]),
        }
    }
    Ok(report)
}

/// The word after a comment's `@`, and the rest of the line.
pub fn annotation(line: &str) -> Option<(&str, &str)> {
    let text = line.trim().strip_prefix("--")?.trim_start().strip_prefix('@')?;
    Some(text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim())))
}

fn declare(report: &mut Report, word: &str, rest: &str, line: usize, shared: Shared) -> Result<()> {
    let (head, tail) = rest.split_once(": ").map_or((rest, ""), |(head, tail)| (head.trim(), tail.trim()));
    let misplaced = |after: &str| Error::sql(format!("@{word} must follow an @{after}"));
    match word {
        "title" => report.title = rest.into(),
        "parameter" => {
            let (name, default) =
                head.split_once('=').map_or((head, None), |(name, value)| (name, Some(value.trim().into())));
            report.parameters.push(Parameter { name: name_and_flags(name, &[])?.0, default, about: tail.into() });
        }
        "input" => {
            let (name, flags) = name_and_flags(head, &["optional"])?;
            let is_optional = !flags.is_empty();
            report.inputs.push(Input { name, other_names: list(tail, " | "), is_optional, columns: Vec::new() });
        }
        "column" => {
            let allowed = [&KINDS.map(|(word, _)| word)[..], &NEEDS.map(|(word, _)| word)].concat();
            let (name, flags) = name_and_flags(head, &allowed)?;
            let kind = meaning(&KINDS, &flags).unwrap_or(Kind::Any);
            let need = meaning(&NEEDS, &flags).unwrap_or(Need::Required);
            let column = Column { name, kind, other_names: list(tail, " | "), need };
            report.inputs.last_mut().ok_or_else(|| misplaced("input"))?.columns.push(column);
        }
        "use" => report.inputs.push(borrow(head, &list(tail, ","), shared)?),
        "require" => {
            let (input, needed) = (report.inputs.last_mut().ok_or_else(|| misplaced("input"))?, list(rest, ","));
            check_columns(input, &needed)?;
            let columns = input.columns.iter_mut().filter(|column| needed.contains(&column.name));
            columns.for_each(|column| column.need = Need::Required);
        }
        "result" => {
            let (name, flags) = name_and_flags(head, &["left-out"])?;
            if report.sections.iter().any(|section| section.name == name) {
                return Err(Error::sql(format!("there is a result named `{name}` already")));
            }
            let section = Section::new(&name, if tail.is_empty() { &name } else { tail });
            report.sections.push(Section { is_left_out: !flags.is_empty(), line, ..section });
        }
        "about" => {
            let about = report.sections.last_mut().map_or(&mut report.about, |section| &mut section.about);
            about.extend([if about.is_empty() { "" } else { " " }, rest]);
        }
        "chart" => report.sections.last_mut().ok_or_else(|| misplaced("result"))?.chart = Some(rest.parse()?),
        "percent" => report.sections.last_mut().ok_or_else(|| misplaced("result"))?.percentages.extend(list(rest, ",")),
        // Comments such as `@author` are common in scripts, so only a near miss is taken for a mistake.
        _ if Error::sql("").suggest(word, WORDS).help().is_none() => {}
        _ => return Err(unknown("annotation", word, &WORDS)),
    }
    Ok(())
}

/// The error for a name that is not among `known`, which it lists unless one is near.
pub fn unknown(what: &str, name: &str, known: &[impl AsRef<str>]) -> Error {
    let all = Vec::from_iter(known.iter().map(AsRef::as_ref)).join(", ");
    let error = Error::sql(format!("no {what} named `{name}`"));
    if known.is_empty() { error } else { error.hint(format!("choose from: {all}")).suggest(name, known) }
}

fn list(text: &str, separator: &str) -> Vec<String> {
    text.split(separator).map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
}

fn name_and_flags<'a>(head: &'a str, allowed: &[&str]) -> Result<(String, Vec<&'a str>)> {
    let mut words = head.split_whitespace();
    let is_name = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    let name = words.next().filter(is_name).ok_or_else(|| Error::sql(format!("expected a name, found `{head}`")))?;
    let flags: Vec<_> = words.collect();
    match flags.iter().find(|flag| !allowed.contains(flag)) {
        Some(stray) => Err(unknown("flag", stray, allowed)),
        None => Ok((name.into(), flags)),
    }
}

/// A shared input. If `needed` names columns, the others are unused.
fn borrow(head: &str, needed: &[String], shared: Shared) -> Result<Input> {
    let path = head.trim_end_matches(" optional");
    let (file, name) = path.split_once('.').ok_or_else(|| Error::sql("write `@use file.input`"))?;
    let inputs = shared(file)?.inputs;
    let Some(mut input) = inputs.iter().find(|input| input.name == name).cloned() else {
        return Err(unknown("input", name, &Vec::from_iter(inputs.iter().map(|input| &input.name))));
    };
    check_columns(&input, needed)?;
    input.is_optional |= path != head;
    for column in input.columns.iter_mut().filter(|column| !needed.is_empty() && !needed.contains(&column.name)) {
        column.need = Need::Unused;
    }
    Ok(input)
}

fn check_columns(input: &Input, given: &[String]) -> Result<()> {
    let names = Vec::from_iter(input.columns.iter().map(|column| &column.name));
    given.iter().find(|name| !names.contains(name)).map_or(Ok(()), |stray| Err(unknown("column", stray, &names)))
}

fn written_out(input: &Input) -> String {
    let line = |word: &str, head: &[Option<&str>], other_names: &[String]| {
        let head = Vec::from_iter(head.iter().flatten().copied()).join(" ");
        format!("-- @{word} {head}{}{}\n", if other_names.is_empty() { "" } else { ": " }, other_names.join(" | "))
    };
    let mut text = line("input", &[Some(&input.name), input.is_optional.then_some("optional")], &input.other_names);
    for Column { name, kind, other_names, need } in &input.columns {
        text += &line("column", &[Some(name), spelling(&KINDS, kind), spelling(&NEEDS, need)], other_names);
    }
    text
}

fn meaning<T: Copy>(words: &[(&str, T)], given: &[&str]) -> Option<T> {
    words.iter().find(|(word, _)| given.contains(word)).map(|&(_, meaning)| meaning)
}

fn spelling<T: PartialEq>(words: &[(&'static str, T)], meaning: &T) -> Option<&'static str> {
    words.iter().find(|(_, known)| known == meaning).map(|&(word, _)| word)
}
