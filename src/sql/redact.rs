//! Hides the keys and passwords in SQL that is about to be shown or kept.
//!
//! This looks at text, not tokens: a secret is one also in a comment, a macro's body or a statement that does not parse.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::error::{Error, Place, Span, SqlText};

pub const MASK: &str = "***";

/// How the name of a secret ends, wherever it stands.
const SECRET: &str =
    r"(?:passw(?:or)?d|pwd|secret|(?:secret|access|api)[._-]?key(?:[._-]?id)?|(?:session|security)[._-]?token)";

/// Endings that mean a secret in the name of a variable, but something else in that of a column.
const SECRET_VARIABLE: &str = r"(?:\b|_)(?:pw|pass|token|credentials?|ak|sk)";

/// A string, up to the end of the text if it is never closed.
const STRING: &str = r#"(?:'''.*?'''|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`[^`]*`?|[“‘][^”’\n]*.)"#;

/// The options of a database that are safe to show. Any other may be a misspelt `password`.
const PLAIN_OPTIONS: [&str; 10] =
    ["url", "driver", "user", "dbtable", "truncate", "batchsize", "ssl", "sslmode", "sslrootcert", "currentschema"];

struct Patterns {
    /// In each, the first group is a secret.
    secrets: [Regex; 4],
    secret_name: Regex,
    database_statement: Regex,
    option: Regex,
    assignment: Regex,
    variable: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let regex = |pattern: &str| Regex::new(&format!("(?is){pattern}")).expect("the pattern is valid");
    let value = format!(r"(?:{STRING}|[^\s;,)])+");
    Patterns {
        secrets: [
            // Digits and a slash are a port, and then the `@` is in the path.
            regex(r#"://([^\s/:@'"`]*:(?:\d*|(?:/|\d*[^\d/\s"`])[^\s"`]*))@"#),
            // The rest of the URL goes too, in case an `&` in the password is not escaped.
            regex(&format!(r#"[?&][\w.-]*{SECRET}=((?:[^"'`\n]|["'`][^\s;,)"'`])+)"#)),
            regex(&format!(r#"(?:^|[^?&\w.-])[\w.-]*{SECRET}['"`]?\s*(?:=>|==?)\s*({value})"#)),
            regex(&format!(r#"[(,]\s*['"`]?[\w.-]*{SECRET}['"`]?\s+({STRING}+)"#)),
        ],
        secret_name: regex(&format!("(?:{SECRET}|{SECRET_VARIABLE})$")),
        database_statement: regex(&format!(r"\b(?:connect\s+\w+|jdbc\s*[.\s])(?:{STRING}|[^;])*")),
        option: regex(&format!(r#"\b(?:where|options|and)\s+['"`]?([\w.]+)['"`]?[\s=:]+({value})"#)),
        assignment: regex(&format!(r"\bset\s+`?([\w.:-]+)`?\s*=\s*({STRING}+|[^;\n]+)")),
        variable: regex(r"^\$\{(?:\w+:)?([\w.-]+)\}$"),
    }
});

/// Whether a variable or property of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    PATTERNS.secret_name.is_match(name)
}

/// Where the secrets lie, without their quotes, in order and apart.
fn secrets(text: &str) -> Vec<Range<usize>> {
    let Patterns { secrets, database_statement, option, assignment, variable, .. } = &*PATTERNS;
    let values = secrets.iter().flat_map(|pattern| pattern.captures_iter(text));
    let mut found: Vec<_> = values.filter_map(|groups| Some(unquoted(text, groups.get(1)?.range()))).collect();
    for statement in database_statement.find_iter(text) {
        let options = option.captures_iter(statement.as_str());
        let unknown = options.filter(|groups| !PLAIN_OPTIONS.contains(&&*groups[1].to_lowercase()));
        let placed = |value: regex::Match| statement.start() + value.start()..statement.start() + value.end();
        found.extend(unknown.filter_map(|groups| Some(unquoted(text, placed(groups.get(2)?)))));
    }
    // `${name}` gives nothing away, but the statement that sets it does.
    let referred: Vec<_> = found.iter().filter_map(|value| variable.captures(&text[value.clone()])).collect();
    for groups in assignment.captures_iter(text) {
        if is_secret_name(&groups[1]) || referred.iter().any(|name| groups[1].rsplit(':').next() == Some(&name[1])) {
            found.extend(groups.get(2).map(|value| unquoted(text, value.range())));
        }
    }
    found.retain(|value| !value.is_empty() && !variable.is_match(&text[value.clone()]));
    found.sort_by_key(|value| value.start);
    found.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
    found
}

fn unquoted(text: &str, value: Range<usize>) -> Range<usize> {
    let inside = |quote| text[value.clone()].strip_prefix(quote)?.strip_suffix(quote).map(|_| str::len(quote));
    let width = ["'''", "'", "\"", "`"].into_iter().find_map(inside).unwrap_or(0);
    value.start + width..value.end - width
}

fn masked(text: &str, secrets: &[Range<usize>]) -> String {
    let mut masked = text.to_owned();
    secrets.iter().rev().for_each(|secret| masked.replace_range(secret.clone(), MASK));
    masked
}

/// `text`, which is SQL or a URL, with `***` in place of each key and password. A `${variable}` stays.
///
/// ```
/// let sql = r#"connect jdbc where url="jdbc:postgresql://db/shop" and password="hunter2" as shop"#;
/// assert_eq!(stoa::redact(sql), sql.replace("hunter2", "***"));
/// ```
pub fn redact(text: &str) -> String {
    masked(text, &secrets(text))
}

/// The error with no secret in its words or in the SQL that it quotes.
pub fn redact_error(error: Error) -> Error {
    let (mut message, mut hint) = (error.message().to_owned(), error.help().map(String::from));
    let mut place = error.place().cloned();
    if let Some(Place::Sql(span)) = &mut place {
        let secrets = secrets(&span.source.text);
        if secrets.iter().any(|secret| secret.start <= span.range.start + 3 && span.range.start < secret.end) {
            // A syntax error repeats the token that it points at.
            (message, hint) = (message.split(", found ").next().unwrap_or_default().into(), None);
        }
        let moved = |position: usize| {
            let before = secrets.iter().take_while(|secret| secret.start < position);
            before.fold(position, |moved, secret| moved + MASK.len() - (secret.end.min(position) - secret.start))
        };
        let SqlText { name, first_line, text } = &*span.source;
        let source = Arc::new(SqlText { name: name.clone(), first_line: *first_line, text: masked(text, &secrets) });
        *span = Span { source, range: moved(span.range.start)..moved(span.range.end) };
    }
    let error = Error::of_kind(error.kind(), redact(&message));
    hint.iter().map(|hint| redact(hint)).fold(error, Error::hint).placed(place)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each case the secrets stand between `«` and `»`.
    #[test]
    fn hides_secrets_and_nothing_else() {
        let cases = [
            r#"connect jdbc where url="jdbc:postgresql://h:5432/d" and user="u" and password="«a\"; b»" as d; select 1"#,
            r#"connect jdbc where pasword='«x y»' and user="u" as d"#,
            r#"conect jdbc options `password`="«x»""#,
            r#"connect jdbc where password=«"never closed as d;»"#,
            r#"connect jdbc where password=«"a"b" as d»"#,
            r#"connect jdbc where password=«“a b”» as d"#,
            r#"save t as jdbc.`t` where url="jdbc:postgresql://h/d?user=u&password=«it's a&b»";"#,
            "jdbc:postgresql://h/d?password=«x»",
            "select * from 'obs://«AK:s/k+@x»@bucket/a.csv'",
            "-- set fs.obs.secret.key = «a b»\nset fs.s3a.access.key='«k»'; set db_pw=«x»; set month=5",
            "create table t using csv options (path 'a', accessKey '«k»', 'fs.obs.session.token'='«t»')",
            r#"set m='''connect jdbc where password="«x»" as d''';"#,
            r#"set x="«y»"; set z="z"; connect jdbc where password="${x}" as d"#,
            r#"connect jdbc where password="${env:PGPASSWORD}" as d"#,
            "select password, pass from 'hdfs://b:8020/a@b.csv' where pass = 1 and token = 'x' and secretary = 'y'",
        ];
        let marked = Regex::new("«.*?»").unwrap();
        for case in cases {
            assert_eq!(redact(&case.replace(['«', '»'], "")), marked.replace_all(case, MASK));
        }
    }
}
