//! The trait that prints, and the pieces that every part of the grammar is made of.

use crate::column::{DataType, Value, Vector, Zone, print};
use crate::sql::ast::{Ident, Literal, Name};
use crate::sql::lexer::Lexer;
use crate::sql::quote::{literal, quoted};

pub trait ToSql {
    fn to_sql(&self) -> String;
}

/// A list, with commas between its items.
impl<T: ToSql> ToSql for [T] {
    fn to_sql(&self) -> String {
        list(self, T::to_sql)
    }
}

impl ToSql for Ident {
    fn to_sql(&self) -> String {
        quoted(&self.text)
    }
}

impl ToSql for Name {
    fn to_sql(&self) -> String {
        self.qualifier.iter().map(|part| part.to_sql() + ".").chain([self.last.to_sql()]).collect()
    }
}

impl ToSql for String {
    fn to_sql(&self) -> String {
        literal(self)
    }
}

impl ToSql for DataType {
    fn to_sql(&self) -> String {
        self.to_string().to_uppercase()
    }
}

impl ToSql for Literal {
    fn to_sql(&self) -> String {
        let (value, data_type) = match self {
            Self::Typed(text, data_type) => return format!("{} {}", data_type.to_sql(), literal(text)),
            Self::Value(Value::Null, _) => return "NULL".into(),
            Self::Value(value, data_type) => (value, data_type),
        };
        let constant = Vector::constant(data_type.clone(), value, 1);
        let text = print::to_string(constant.stored(), 0, data_type, &Zone::UTC, print::Notation::Cast);
        match data_type {
            DataType::Boolean | DataType::Int | DataType::Interval { .. } => text,
            DataType::TinyInt => text + "Y",
            DataType::SmallInt => text + "S",
            DataType::BigInt => text + "L",
            DataType::Decimal { scale: 0, .. } => text + "BD",
            DataType::Decimal { .. } => text,
            DataType::Float if value.as_double().is_some_and(f64::is_finite) => text + "F",
            DataType::Double if value.as_double().is_some_and(f64::is_finite) => text + "D",
            DataType::String => literal(&text),
            DataType::Timestamp => format!("TIMESTAMP '{text}Z'"),
            _ => format!("CAST({} AS {})", literal(&text), data_type.to_sql()),
        }
    }
}

pub fn list<T>(items: impl IntoIterator<Item = T>, print: impl Fn(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(print)).join(", ")
}

/// `words` if the flag is set, and else nothing.
pub fn when(flag: bool, words: &str) -> &str {
    if flag { words } else { "" }
}

/// `words` and then the part, if there is one.
pub fn clause<T: ToSql + ?Sized>(words: &str, part: Option<&T>) -> String {
    part.map_or(String::new(), |part| words.to_owned() + &part.to_sql())
}

/// `words` and then the list, unless it is empty.
pub fn list_clause<T: ToSql>(words: &str, items: &[T]) -> String {
    clause(words, Some(items).filter(|items| !items.is_empty()))
}

/// `words` and then the list in parentheses, unless it is empty.
pub fn tuple_clause<T: ToSql>(words: &str, items: &[T]) -> String {
    list_clause(&format!("{words}("), items) + when(!items.is_empty(), ")")
}

/// `a`, or `(a, b)`.
pub fn one_or_tuple<T: ToSql>(items: &[T]) -> String {
    if let [only] = items { only.to_sql() } else { format!("({})", items.to_sql()) }
}

/// The name of a function or format, which is quoted only if it would otherwise be read as something else.
pub fn word(name: &Ident) -> String {
    #[rustfmt::skip]
    const KEYWORDS: [&str; 24] = [
        "select", "with", "values", "table", "from", "where", "having", "union", "join", "on", "and", "or", "not", "as",
        "case", "when", "then", "else", "exists", "cast", "try_cast", "null", "true", "false",
    ];
    let is_plain = name.text.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain && !KEYWORDS.iter().any(|keyword| name.is(keyword)) { name.text.clone() } else { name.to_sql() }
}

/// Indents each line by the parentheses that are open at its start. Line breaks inside names are left alone.
pub fn indented(sql: &str) -> String {
    let (mut text, mut depth, mut copied) = (String::new(), 0_usize, 0);
    for token in Lexer::new(sql) {
        let (gap, token_text) = (&sql[copied..token.range.start], &sql[token.range.clone()]);
        depth = depth.saturating_sub(usize::from(token_text == ")"));
        text.extend([gap, &"  ".repeat(if gap.ends_with('\n') { depth } else { 0 }), token_text]);
        depth += usize::from(token_text == "(");
        copied = token.range.end;
    }
    text
}

/// A query in parentheses, on lines of its own.
pub fn subquery(query: &impl ToSql) -> String {
    format!("(\n{}\n)", query.to_sql())
}
