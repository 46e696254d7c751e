//! A compiled regular expression. It runs on the cheapest engine that gives Java's answer: a plain search for
//! literal text, finite automata for most patterns, and backtracking for the rest.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, PatternID, meta};
use smallvec::SmallVec;

use super::java_regex::{LINE_ENDS, Translation, translate};
use crate::column::{Characters, PaddedString, Text};
use crate::error::{Error, ErrorKind, Result};
use crate::function::input::Compile;

pub struct Regex {
    source: String,
    engine: Engine,
    /// For a pattern with `$`, the engine for text that closes with a line end. It is seldom needed.
    before_line_end: Option<OnceLock<Result<Engine>>>,
}

enum Engine {
    Literal(PaddedString),
    Automata(Automata),
    Backtracking(fancy_regex::Regex),
}

/// The first thread to search with a `meta::Regex` gets its scratch space without a lock, so each has its own clone.
struct Automata {
    shared: meta::Regex,
    clones: Box<[OnceLock<meta::Regex>; Self::CLONES]>,
}

impl Automata {
    const CLONES: usize = 64;

    fn new(shared: meta::Regex) -> Self {
        Self { shared, clones: Box::new([const { OnceLock::new() }; Self::CLONES]) }
    }

    #[inline]
    fn for_this_thread(&self) -> &meta::Regex {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Ordering::Relaxed));
        self.clones[NUMBER.with(|number| number % Self::CLONES)].get_or_init(|| self.shared.clone())
    }
}

impl Compile for Regex {
    fn compile(source: &str) -> Result<Self> {
        let translation = translate(source, false).map_err(|cause| invalid(source, &cause))?;
        let before_line_end = translation.has_dollar.then(OnceLock::new);
        Ok(Self { source: source.into(), engine: Engine::new(source, translation)?, before_line_end })
    }
}

fn invalid(source: &str, cause: &str) -> Error {
    Error::new(format!("cannot use the regular expression '{source}': {cause}"))
}

impl Engine {
    fn new(source: &str, translation: Translation) -> Result<Self> {
        match translation.literal {
            Some(literal) if !literal.is_empty() => Ok(Self::Literal(PaddedString::new(&literal))),
            _ if translation.backtracks => fancy_regex::Regex::new(&translation.pattern)
                .map(Self::Backtracking)
                .map_err(|cause| invalid(source, &cause.to_string())),
            _ => meta::Regex::new(&translation.pattern).map(Automata::new).map(Self::Automata).map_err(|cause| {
                // The last line names the fault; those before it quote the translated pattern.
                let cause = cause.syntax_error().map_or(cause.to_string(), ToString::to_string);
                invalid(source, cause.lines().last().unwrap_or_default().trim_start_matches("error: "))
            }),
        }
    }
}

/// Where a match and its first few groups start and end.
pub struct Groups(SmallVec<Option<NonMaxUsize>, 8>);

impl Groups {
    /// Room for the groups up to number `last`. Group 0 is the whole match.
    #[inline]
    pub fn up_to(last: usize) -> Self {
        Self(std::iter::repeat_n(None, 2 * (last + 1)).collect())
    }

    /// The bytes of a group; none if it took no part in the match.
    #[inline]
    pub fn get(&self, group: usize) -> Range<usize> {
        self.0[2 * group].zip(self.0[2 * group + 1]).map_or(0..0, |(start, end)| start.get()..end.get())
    }

    #[inline]
    fn set(&mut self, group: usize, bytes: Option<Range<usize>>) {
        self.0[2 * group] = bytes.as_ref().and_then(|bytes| NonMaxUsize::new(bytes.start));
        self.0[2 * group + 1] = bytes.and_then(|bytes| NonMaxUsize::new(bytes.end));
    }
}

impl Regex {
    /// Whether a search with this pattern can give an error, by backtracking too much.
    pub fn can_fail(source: &str) -> bool {
        translate(source, false).is_ok_and(|translation| translation.backtracks)
    }

    /// The text that it matches, if it matches no other.
    #[inline]
    pub fn literal(&self) -> Option<Text<'_>> {
        if let Engine::Literal(literal) = &self.engine { Some(literal.text()) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.source.is_empty()
    }

    /// The number of groups, not counting the whole match.
    pub fn group_count(&self) -> usize {
        match &self.engine {
            Engine::Literal(_) => 0,
            Engine::Automata(regex) => regex.shared.captures_len() - 1,
            Engine::Backtracking(regex) => regex.captures_len() - 1,
        }
    }

    /// `group`, if the pattern has it.
    pub fn check_group(&self, group: i64) -> Result<usize> {
        usize::try_from(group).ok().filter(|&group| group <= self.group_count()).ok_or_else(|| {
            Error::new(format!("the regular expression '{}' has no group {group}", self.source))
                .hint("groups are numbered from 1 by their opening brackets, and 0 is the whole match")
        })
    }

    pub fn group_named(&self, name: &str) -> Result<usize> {
        let group = match &self.engine {
            Engine::Literal(_) => None,
            Engine::Automata(regex) => regex.shared.group_info().to_index(PatternID::ZERO, name),
            Engine::Backtracking(regex) => regex.capture_names().position(|known| known == Some(name)),
        };
        group.ok_or_else(|| Error::new(format!("the regular expression '{}' has no group named `{name}`", self.source)))
    }

    #[inline]
    fn engine_for(&self, text: Text<'_>) -> Result<&Engine> {
        let Some(engine) = self.before_line_end.as_ref().filter(|_| text.ends_with(LINE_ENDS)) else {
            return Ok(&self.engine);
        };
        let compile =
            || Engine::new(&self.source, translate(&self.source, true).map_err(|cause| invalid(&self.source, &cause))?);
        engine.get_or_init(compile).as_ref().map_err(Error::clone)
    }

    #[inline]
    pub fn is_match(&self, text: Text<'_>) -> Result<bool> {
        match self.engine_for(text)? {
            Engine::Automata(regex) => Ok(regex.for_this_thread().is_match(text.as_str())),
            _ => self.find(text, &mut 0, &mut Groups::up_to(0)),
        }
    }

    /// Finds the next match from byte `from`, and moves `from` past it.
    #[inline]
    pub fn find(&self, text: Text<'_>, from: &mut usize, groups: &mut Groups) -> Result<bool> {
        if *from > text.len() {
            return Ok(false);
        }
        let found = match self.engine_for(text)? {
            Engine::Literal(literal) => {
                let start = text.find_from(literal.text(), *from);
                start.inspect(|&start| groups.set(0, Some(start..start + literal.text().len()))).is_some()
            }
            Engine::Automata(regex) => {
                regex.for_this_thread().search_slots(&Input::new(text.as_str()).range(*from..), &mut groups.0).is_some()
            }
            Engine::Backtracking(regex) => {
                let captures = regex.captures_from_pos(text.as_str(), *from).map_err(|cause| {
                    Error::of_kind(
                        ErrorKind::Limit,
                        format!("the regular expression '{}' gave up: {cause}", self.source),
                    )
                })?;
                for (captures, group) in captures.iter().cycle().zip(0..groups.0.len() / 2) {
                    groups.set(group, captures.get(group).map(|found| found.range()));
                }
                captures.is_some()
            }
        };
        if !found {
            return Ok(false);
        }
        // As in Java, an empty match may follow another match directly, but the search then moves on.
        let whole = groups.get(0);
        *from = if whole.is_empty() {
            whole.end + Characters::of(&text[whole.end..]).next().map_or(1, char::len_utf8)
        } else {
            whole.end
        };
        Ok(true)
    }
}
