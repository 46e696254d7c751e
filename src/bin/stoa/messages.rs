//! All that goes to standard error. Text from files is shown as text, whatever control codes it holds.

use std::io::{IsTerminal, Write, stderr};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use stoa::{Error, Place, visible};

use crate::progress::aside;

/// There is nowhere to report a failure to write here, so it is ignored.
pub fn say(line: &str) {
    drop(aside(|| writeln!(stderr(), "{}", visible(line))));
}

/// Shows the cause, the SQL with a caret under it or the file and line, and the hint.
pub fn show_error(error: &Error) {
    let title = match error.place() {
        None | Some(Place::Sql(_)) => error.message().into(),
        Some(place) => format!("{} ({place})", error.message()),
    };
    let mut group = Group::with_title(Level::ERROR.primary_title(visible(&title)));
    if let Some(Place::Sql(span)) = error.place() {
        let source = &span.source;
        // Of a span over several lines, the first is enough to find it.
        let end = span.range.start + span.text().lines().next().map_or(0, str::len);
        let snippet = Snippet::source(&source.text).line_start(source.first_line);
        let snippet = snippet.path(Some(source.name.as_str()).filter(|name| !name.is_empty()));
        group = group.element(snippet.annotation(AnnotationKind::Primary.span(span.range.start..end)));
    }
    let is_coloured = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    drop(aside(|| writeln!(stderr(), "{}", renderer.render(&[group]))));
    if let Some(hint) = error.help() {
        say(&format!("hint: {hint}"));
    }
}
