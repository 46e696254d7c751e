//! A script: statements between semicolons, parsed one at a time.
//!
//! Each statement is parsed only when the one before has run, since that may have set a variable or a macro.

use std::collections::HashMap;
use std::sync::Arc;

use super::ast::{Query, SetValue, Statement, StatementKind};
use super::lexer::{Lexer, Token, TokenKind};
use super::parser::Parser;
use super::variables::{Lookup, fill_arguments, replace_variables};
use crate::error::{Error, ErrorKind, Result, SqlText};

/// How many macros deep a statement may lie.
const MAX_MACRO_DEPTH: usize = 32;

/// How many calls one call may lead to, since each level can multiply them.
const MAX_INNER_CALLS: usize = 10_000;

/// Those of Byzer's own macros that Stoa has. `!cache t script` also says for how long, which makes no difference here.
const BUILT_IN_MACROS: [(&str, &str); 4] =
    [("desc", "DESCRIBE {0}"), ("show", "SHOW {0}"), ("cache", "CACHE TABLE {0}"), ("uncache", "UNCACHE TABLE {0}")];

/// The macros that make up Byzer's branches.
const BRANCH_MACROS: [&str; 5] = ["if", "elif", "then", "else", "fi"];

/// A statement's text, with its variables still in it.
#[derive(Clone)]
struct Pending {
    source: SqlText,
    macro_depth: usize,
}

#[derive(Clone)]
pub struct Script {
    /// The next statement is the last.
    pending: Vec<Pending>,
    /// The query that prints the result of a closing `select … as name`.
    epilogue: Option<Statement>,
    is_byzer: bool,
    /// The macro calls since the last that the script made itself.
    inner_calls: usize,
}

impl Script {
    /// `name` is what errors call the script; it may be empty.
    pub fn new(name: &str, text: &str) -> Self {
        let pending = split(name, text, 0);
        let is_byzer = pending.iter().any(|statement| is_byzer_only(&statement.source.text));
        Self { pending, epilogue: None, is_byzer, inner_calls: 0 }
    }

    /// Whether the script has a statement that only Byzer has.
    pub fn is_byzer(&self) -> bool {
        self.is_byzer
    }

    pub fn set_byzer(&mut self) {
        self.is_byzer = true;
    }

    /// The statements that are left, with none of them run. A number stands in for what a query would give a variable.
    pub fn foresee<'a>(&self, lookup: Lookup<'a>) -> impl Iterator<Item = Result<Statement>> + use<'a> {
        let (mut script, mut values) = (self.clone(), HashMap::<String, String>::new());
        let bare = |name: &str| name.rsplit(':').next().unwrap_or(name).to_owned();
        std::iter::from_fn(move || {
            let known = |name: &str| values.get(&bare(name)).cloned().or_else(|| lookup(name));
            let statement = script.next_statement(&known)?;
            if let Ok(Statement { kind: StatementKind::Set(set), .. }) = &statement
                && !(set.only_if_unset && known(&set.key).is_some())
            {
                let value = if let SetValue::Text(text) = &set.value { text } else { "1" };
                values.insert(bare(&set.key), value.into());
            }
            Some(statement)
        })
    }

    /// The line on which the next statement starts; `None` if none is left.
    pub fn next_line(&self) -> Option<usize> {
        let closing = || self.epilogue.as_ref().map(|statement| statement.span.line());
        self.pending.last().map(|pending| pending.source.first_line).or_else(closing)
    }

    /// The next statement as it is written.
    pub fn next_text(&self) -> Option<&str> {
        self.pending.last().map(|pending| pending.source.text.as_str())
    }

    /// The next statement, with its variables replaced and macros expanded. `lookup` also finds a macro's body.
    pub fn next_statement(&mut self, lookup: Lookup) -> Option<Result<Statement>> {
        while let Some(pending) = self.pending.pop() {
            if let Some(outcome) = self.parse(pending, lookup).transpose() {
                return Some(outcome);
            }
        }
        self.epilogue.take().map(Ok)
    }

    /// Gives nothing for a macro call, or for a statement that was only an empty variable.
    fn parse(&mut self, pending: Pending, lookup: Lookup) -> Result<Option<Statement>> {
        let mut parser = Parser::new(replace_variables(pending.source, lookup)?);
        if parser.at_end() {
            return Ok(None);
        }
        if !self.is_byzer {
            return parser.whole(Parser::statement).map(Some);
        }
        if parser.eat("!") {
            self.inner_calls = if pending.macro_depth == 0 { 0 } else { self.inner_calls + 1 };
            if self.inner_calls > MAX_INNER_CALLS {
                let message = format!("a macro leads to more than {MAX_INNER_CALLS} other calls");
                return Err(Error::of_kind(ErrorKind::Limit, message).at(&parser.ident()?.span));
            }
            self.pending.extend(expand_macro(parser, pending.macro_depth, lookup)?);
            return Ok(None);
        }
        let is_query = !parser.is_any(&["CREATE", "LOAD"]);
        let statement = parser.whole(Parser::byzer_statement)?;
        if let StatementKind::CreateView(view) = &statement.kind
            && is_query
            && self.pending.is_empty()
        {
            let kind = StatementKind::Query(Box::new(Query::all_of_table(view.name.clone())));
            self.epilogue = Some(Statement { kind, span: statement.span.clone() });
        }
        Ok(Some(statement))
    }
}

/// The statements of `text` that come before any `exit` or `quit`, last first.
fn split(name: &str, text: &str, macro_depth: usize) -> Vec<Pending> {
    let mut statements = Vec::new();
    let mut tokens = Lexer::new(text);
    let (mut first_line, mut counted) = (1, 0);
    while let Some(first) = tokens.find(|token| &text[token.range.clone()] != ";") {
        let last = tokens.by_ref().take_while(|token| &text[token.range.clone()] != ";").last();
        let start = first.range.start;
        first_line += text[counted..start].matches('\n').count();
        counted = start;
        let text = text[start..last.unwrap_or(first).range.end].to_owned();
        if ["exit", "quit"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
            break;
        }
        statements.push(Pending { source: SqlText { name: name.into(), first_line, text }, macro_depth });
    }
    statements.reverse();
    statements
}

/// Whether a statement is valid in Byzer and not in Spark. Its variables have no values yet, so names stand in.
fn is_byzer_only(text: &str) -> bool {
    let word = |token: Token| &text[token.range];
    let (before_last, _) = Lexer::new(text).map(word).fold(("", ""), |(_, last), next| (last, next));
    let is_candidate =
        |word: &str| ["!", "set", "load", "save", "connect"].iter().any(|first| word.eq_ignore_ascii_case(first));
    if !before_last.eq_ignore_ascii_case("as") && !Lexer::new(text).map(word).next().is_some_and(is_candidate) {
        return false;
    }
    // A variable may stand for a name or a number, and only one of them may parse.
    ["x", "1"].into_iter().any(|stand_in| {
        let source = SqlText { name: String::new(), first_line: 1, text: text.into() };
        replace_variables(source, &|_| Some(stand_in.into())).is_ok_and(|source| {
            let parser = || Parser::new(Arc::clone(&source));
            parser().at_byzer_only()
                || parser().whole(Parser::statement).is_err() && parser().whole(Parser::byzer_statement).is_ok()
        })
    })
}

/// The statements that `!name argument …` stands for, last first.
fn expand_macro(mut parser: Parser, depth: usize, lookup: Lookup) -> Result<Vec<Pending>> {
    let name = parser.ident()?;
    let built_in = || BUILT_IN_MACROS.iter().find(|(known, _)| name.is(known)).map(|(_, body)| (*body).into());
    let Some(body) = lookup(&name.text).or_else(built_in) else {
        if BRANCH_MACROS.iter().any(|known| name.is(known)) {
            return Err(Error::sql(format!("Stoa does not support Byzer's `!{name}`")).at(&name.span));
        }
        let error = Error::sql(format!("no macro named `{name}`")).at(&name.span);
        return Err(error.hint(format!("define it with `set {name} = '''…''';`")));
    };
    if depth == MAX_MACRO_DEPTH {
        return Err(Error::sql(format!("the macro `{name}` calls itself without end")).at(&name.span));
    }
    let mut arguments: Vec<String> = Vec::new();
    while !parser.at_end() {
        if matches!(parser.kind(0), TokenKind::Unclosed | TokenKind::Stray) {
            return Err(parser.expected("an argument"));
        }
        match arguments.last_mut() {
            Some(argument) if parser.is_adjacent() => *argument += &parser.take().text,
            _ => arguments.push(parser.take().text),
        }
    }
    let text = fill_arguments(&body, &arguments).map_err(|error| error.at(&name.span))?;
    let mut statements = split(&name.span.source.name, &text, depth + 1);
    for statement in &mut statements {
        statement.source.first_line = name.span.line();
    }
    Ok(statements)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the script's SETs, and tells what else it would do.
    fn trace(text: &str) -> String {
        let mut script = Script::new("", text);
        let mut variables = HashMap::from([("given".to_owned(), "7".to_owned())]);
        let mut steps = Vec::new();
        while let Some(statement) = script.next_statement(&|name| variables.get(name).cloned()) {
            steps.push(match statement.map(|statement| (statement.kind, statement.span)) {
                Ok((StatementKind::Set(set), _)) => {
                    let SetValue::Text(value) = set.value else { panic!("a query cannot run here") };
                    if !set.only_if_unset || !variables.contains_key(&set.key) {
                        variables.insert(set.key, value);
                    }
                    continue;
                }
                Ok((StatementKind::CreateView(view), _)) => format!("{} = {}", view.name, view.query.span.text()),
                Ok((StatementKind::Query(query), _)) => format!("print {}", query.span.text()),
                Ok((_, span)) => span.text().to_owned(),
                Err(error) => return format!("error: {}", error.to_string().lines().next().unwrap()),
            });
        }
        steps.join(" | ")
    }

    #[test]
    fn runs_scripts() {
        let cases = [
            (
                "select ';';-- it's; ${no}\n;; select 2 /* ${no} */ + 1",
                "print select ';' | print select 2 /* ${no} */ + 1",
            ),
            ("set a = 1; select ${a}; set a='x y' -- why\n; select ${a}", "print select 1 | print select 'x y'"),
            ("select 1 as exit; EXIT; select 2", "print select 1 as exit"),
            ("!cache t script; !desc t; !unCache t", "CACHE TABLE t | DESCRIBE t | UNCACHE TABLE t"),
            ("set v7=t; select '${given}' from ${v${given}}_1", "print select '7' from t_1"),
            ("select a from t as x; select 1 as y", "print select a from t as x | print select 1 as y"),
            (
                "select a from t as x; select a from x where a as y",
                "x = select a from t | y = select a from x where a | print y",
            ),
            ("select 1 from ${given}t limit ${given} as x; use d", "x = select 1 from 7t limit 7 | use d"),
            (r#"set m="a"; set m="b" where type="defaultParam"; select '${m}'"#, "print select 'a'"),
            (
                "set open='''load csv.`{0}.csv` as {1:t};''';!open a/b-1; !open \"c d\" u",
                "load csv.`a/b-1.csv` as t | load csv.`c d.csv` as u",
            ),
            ("set m='''set v=\"{}{}\"; select ${v} as r'''; !m 1 2", "r = select 12 | print r"),
            ("select 1;\n\nselect\n${x}", "error: the variable ${x} is not set (line 4)"),
            ("!if ''':a > 1'''; !fi", "error: Stoa does not support Byzer's `!if` (line 1)"),
            (
                "select '${date.toString('yyyy-MM-dd HH')}'",
                "error: Stoa does not support Byzer's `${date.toString(…)}` (line 1)",
            ),
            ("set m='''!m''';\n!m", "error: the macro `m` calls itself without end (line 2)"),
            ("set m='''use {1}''';!m a", "error: the macro uses {1}, but is given 1 arguments (line 1)"),
            ("set a='''${a}+1''' ; select ${a}", "error: replacing ${a} never ends (line 1)"),
            (r#"set a=`ls` where type="shell""#, r#"error: Stoa does not support `set … where type="shell"` (line 1)"#),
        ];
        for (text, expected) in cases {
            assert_eq!(trace(text), expected, "{text}");
        }
    }
}
