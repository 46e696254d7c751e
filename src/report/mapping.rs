//! Turns a file's columns into those that a report's input declares.

use super::declaration::{Column, Input, Kind, Need};
use super::locate::Sources;
use crate::sql::{Lexer, literal, quoted, string_value};
use crate::{DataType, Error, Field, Result, Session};

/// How one file, glob or folder is read as an input.
pub struct Mapping {
    pub path: String,
    /// A query that gives the declared columns.
    pub sql: String,
    /// For people: the path, and each column that is not there under its own name.
    pub summary: String,
}

/// Where a declared column comes from.
struct Origin {
    sql: String,
    /// The same without quotes or brackets.
    shown: String,
    data_type: DataType,
}

struct Mapper<'a> {
    session: &'a mut Session,
    input: &'a Input,
    sources: &'a Sources,
    path: &'a str,
    fields: Vec<Field>,
    /// The columns whose expressions are waiting for another column, so that none waits for itself.
    waiting: Vec<&'a str>,
}

pub fn map(session: &mut Session, input: &Input, sources: &Sources, path: &str) -> Result<Mapping> {
    let mut mapper = Mapper { session, input, sources, path, fields: Vec::new(), waiting: Vec::new() };
    mapper.fields = mapper.probe("*")?;
    let (mut items, mut renamed) = (Vec::new(), Vec::new());
    for column in input.columns.iter().filter(|column| column.need != Need::Unused) {
        let origin = mapper.origin(column)?;
        if let Some(origin) = origin.as_ref().filter(|origin| !origin.shown.eq_ignore_ascii_case(&column.name)) {
            renamed.push(format!("{} = {}", column.name, origin.shown));
        }
        items.push(match origin {
            Some(origin) => {
                format!("{} AS {}", finite(mapper.converted(column, &origin)?, column, &origin), quoted(&column.name))
            }
            None if column.need == Need::Optional => null(column),
            None => return Err(mapper.missing(column)),
        });
    }
    let items = if items.is_empty() { "*".into() } else { items.join(", ") };
    let summary = if renamed.is_empty() { path.into() } else { format!("{path} ({})", renamed.join(", ")) };
    Ok(Mapping { path: path.into(), sql: format!("SELECT {items} FROM {}", literal(path)), summary })
}

/// A query that gives the input's columns and no rows.
pub fn empty(input: &Input) -> String {
    format!("SELECT {} WHERE false", Vec::from_iter(input.columns.iter().map(null)).join(", "))
}

impl<'a> Mapper<'a> {
    /// The names and types of some expressions over the file. No row is read.
    fn probe(&mut self, items: &str) -> Result<Vec<Field>> {
        Ok(self.session.query(&format!("SELECT {items} FROM {} LIMIT 0", literal(self.path)))?.fields().to_vec())
    }

    fn named(&self, name: &str) -> Option<Origin> {
        let letters = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        let exact = self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
        let field = exact.or_else(|| self.fields.iter().find(|field| letters(&field.name) == letters(name)))?;
        Some(Origin { sql: quoted(&field.name), shown: field.name.clone(), data_type: field.data_type.clone() })
    }

    fn computed(&mut self, expression: &str) -> Result<Origin> {
        let sql = format!("({})", expression.trim());
        Ok(Origin { data_type: self.probe(&sql)?.swap_remove(0).data_type, sql, shown: expression.trim().into() })
    }

    /// What the user wrote for a column. People put names in quotes or leave them bare, where SQL wants backticks.
    fn mapped(&mut self, text: &str) -> Result<Origin> {
        if let Some(origin) = self.named(text).or_else(|| self.named(&string_value(text)?)) {
            return Ok(origin);
        }
        let backticks = |name: &str| format!("put a column's name between backticks, as in {}", quoted(name));
        let strings = Lexer::new(text).map(|token| &text[token.range]).filter(|word| word.starts_with('"'));
        let is_column = |name: &String| self.fields.iter().any(|field| field.name == *name);
        if let Some(name) = strings.filter_map(string_value).find(is_column) {
            let error = Error::sql(format!("\"{name}\" is text in SQL, and not the column of that name"));
            return Err(error.hint(backticks(&name) + ", or text between single quotes"));
        }
        self.computed(text).map_err(|error| {
            let is_bare = |name: &&String| {
                let holds = |part: &str| text.to_lowercase().contains(&part.to_lowercase());
                Lexer::new(name).nth(1).is_some() && holds(name) && !holds(&quoted(name))
            };
            let bare = self.fields.iter().map(|field| &field.name).find(is_bare);
            bare.map(|name| backticks(name)).into_iter().fold(error, Error::hint)
        })
    }

    fn origin(&mut self, column: &'a Column) -> Result<Option<Origin>> {
        let sources = self.sources;
        let given = |key: &str| sources.columns.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(key));
        if let Some((key, text)) =
            given(&format!("{}.{}", self.input.name, column.name)).or_else(|| given(&column.name))
        {
            let blame = |error: Error| {
                let blamed = Error::of_kind(error.kind(), format!("in --map {key}={text}: {}", error.message()));
                error.help().into_iter().fold(blamed, Error::hint).in_file(self.path.as_ref())
            };
            return self.mapped(text).map(Some).map_err(blame);
        }
        if self.goes_by_position() {
            let position = self.input.columns.iter().take_while(|other| other.name != column.name).count();
            return Ok(self.named(&format!("_c{position}")));
        }
        for name in [&column.name].into_iter().chain(&column.other_names) {
            let origin = match (name.strip_prefix('='), name.split_once(" beside ")) {
                (Some(expression), _) => self.derived(column, expression.trim())?,
                (None, Some((name, neighbour))) => self.named(neighbour).and(self.named(name)),
                (None, None) => self.named(name),
            };
            if origin.is_some() {
                return Ok(origin);
            }
        }
        Ok(None)
    }

    /// Whether the file has no header, and has all the declared columns but for optional ones at the end.
    fn goes_by_position(&self) -> bool {
        let lacking = self.input.columns.get(self.fields.len()..);
        self.fields.iter().enumerate().all(|(index, field)| field.name == format!("_c{index}"))
            && lacking.is_some_and(|columns| columns.iter().all(|column| column.need == Need::Optional))
    }

    /// A declared expression, if the file has what it names. `{name}` stands for another declared column.
    fn derived(&mut self, column: &'a Column, expression: &str) -> Result<Option<Origin>> {
        let mark = |other: &Column| format!("{{{}}}", other.name);
        let needed = Vec::from_iter(self.input.columns.iter().filter(|other| expression.contains(&mark(other))));
        if needed.is_empty() {
            return Ok(self.computed(expression).ok());
        }
        if self.waiting.contains(&column.name.as_str()) {
            return Ok(None);
        }
        let (mut sql, mut shown) = (expression.to_owned(), expression.to_owned());
        for other in needed {
            self.waiting.push(&column.name);
            let origin = self.origin(other);
            self.waiting.pop();
            let Some(origin) = origin? else { return Ok(None) };
            sql = sql.replace(&mark(other), &self.converted(other, &origin)?);
            shown = shown.replace(&mark(other), &origin.shown);
        }
        Ok(Some(Origin { shown, ..self.computed(&sql)? }))
    }

    fn converted(&self, column: &Column, Origin { sql, shown, data_type }: &Origin) -> Result<String> {
        let is_time = matches!(data_type, DataType::Date | DataType::Timestamp);
        let needed = match column.kind {
            Kind::Any => return Ok(sql.clone()),
            Kind::Number if data_type.is_numeric() => return Ok(sql.clone()),
            Kind::Number if is_time => "a number",
            Kind::Date | Kind::Timestamp if data_type.is_numeric() => "a date",
            kind => return Ok(format!("CAST({sql} AS {})", sql_type(kind))),
        };
        let message = format!("`{shown}` in {} is {data_type}, but `{}` must be {needed}", self.path, column.name);
        let name = &column.name;
        let hint = format!(
            "say how to convert it, as in --map '{name}=to_date(string({sql}), \"yyyyMMdd\")' or --map '{name}=timestamp_seconds({sql})'"
        );
        Err(Error::new(message).hint(if is_time { self.remedy(column) } else { hint }))
    }

    fn missing(&self, column: &Column) -> Error {
        let sought = Vec::from_iter(
            [&column.name]
                .into_iter()
                .chain(&column.other_names)
                .map(|name| name.trim_start_matches(['=', ' ']).replace(['{', '}'], "")),
        );
        let present = Vec::from_iter(self.fields.iter().map(|field| field.name.as_str()));
        let message = format!(
            "no column for `{}.{}`: looked for {} in {}, which has {}",
            self.input.name,
            column.name,
            sought.join(" or "),
            self.path,
            present.join(", "),
        );
        Error::sql(message).hint(self.remedy(column))
    }

    fn remedy(&self, column: &Column) -> String {
        format!("name the column with --map {}.{}=COLUMN", self.input.name, column.name)
    }
}

/// One NaN or infinity would take the place of every sum that it enters, so it is an error.
fn finite(value: String, column: &Column, Origin { shown, data_type, .. }: &Origin) -> String {
    if column.kind != Kind::Number || !matches!(data_type, DataType::Float | DataType::Double | DataType::String) {
        return value;
    }
    let name = &column.name;
    let fault = format!(
        "`{shown}` holds NaN or Infinity; if that means missing, pass --csv nullValue=NaN, or --map '{name}=nanvl(…, NULL)'"
    );
    // NaN is greater than any other number.
    format!("if(abs({value}) >= double('Infinity'), raise_error({}), {value})", literal(&fault))
}

fn sql_type(kind: Kind) -> &'static str {
    match kind {
        Kind::Any | Kind::Text => "STRING",
        Kind::Number => "DOUBLE",
        Kind::Date => "DATE",
        Kind::Timestamp => "TIMESTAMP",
    }
}

fn null(column: &Column) -> String {
    let value =
        if column.kind == Kind::Any { "NULL".into() } else { format!("CAST(NULL AS {})", sql_type(column.kind)) };
    format!("{value} AS {}", quoted(&column.name))
}
