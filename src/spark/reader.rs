//! Views over a table's files: one that reads each kind of file, and one above them that gives the table's columns.
//!
//! Delimited files are read as text, and converted by casts and patterns, whose rules are the same in both engines.

use std::path::Path;

use super::paths::Paths;
use super::script::{Mode, Script};
use crate::column::{DataType, Field};
use crate::error::Result;
use crate::format::outline::{Delimited, Outline, Shape, Spelling, misread};
use crate::sql::ast::same_name;
use crate::sql::{ToSql, literal, quoted};
use crate::storage::{DataFile, is_hidden, name_of, parent_of};

/// As the `nullValue`, it leaves NULL to the fields that are empty and not quoted. Spark's default takes `""` too.
const NO_TEXT: &str = "\0";

const NULL_WORDS: &str = r"'', 'null', '\\n', 'na', 'n/a', '#n/a'";

/// A table's files, and what Stoa has found in them.
pub struct Files<'a> {
    /// What the views are named after.
    pub name: &'a str,
    /// The file, glob or folder that was asked for.
    pub root: &'a Path,
    pub fields: &'a [Field],
    pub outline: &'a Outline,
    /// Whether Parquet files may yet appear in an empty folder.
    pub awaits_parquet: bool,
}

/// Files that one `path` option names.
struct Group<'a> {
    path: String,
    shape: &'a Shape,
    /// The keys that Spark will find in the folders' names.
    keys: Vec<&'a str>,
    /// The values of the folders that it is not shown.
    values: &'a [(String, Option<String>)],
}

impl<'a> Files<'a> {
    /// The name of the view, and whether it will see files that are added later.
    pub fn define(&self, script: &mut Script, paths: &Paths, hiding: &[String]) -> Result<(String, bool)> {
        self.outline.files.iter().try_for_each(|(file, _)| check_name(&file.path))?;
        let mode = Mode { zone: self.outline.zone.clone(), ansi: true };
        let whole = self.whole(paths)?;
        let is_whole = whole.is_some();
        let groups = whole.map_or_else(|| self.listed(paths), |group| Ok(vec![group]))?;
        let mut selects = Vec::from_iter(groups.iter().map(|group| self.select(group, script, &mode, hiding)));
        if selects.is_empty() {
            selects.push(format!("SELECT {}\nWHERE false", self.items(|_| None)));
        }
        Ok((script.view(self.name, format!("AS\n{}", selects.join("\nUNION ALL\n")), &mode, hiding), is_whole))
    }

    fn whole(&self, paths: &Paths) -> Result<Option<Group<'a>>> {
        static PARQUET: Shape = Shape::Parquet { wall_clocks: Vec::new() };
        let files = &self.outline.files;
        let (shape, keys) = match files.first() {
            Some((file, shape)) => (shape, file.partition.iter().map(|(key, _)| key.as_str()).collect()),
            None if self.awaits_parquet => (&PARQUET, Vec::new()),
            None => return Ok(None),
        };
        if files.iter().any(|(_, other)| other != shape) {
            return Ok(None);
        }
        let path = paths.whole(self.root, &Vec::from_iter(files.iter().map(|(file, _)| file)))?;
        Ok(path.map(|path| Group { path, shape, keys, values: &[] }))
    }

    fn listed(&self, paths: &Paths) -> Result<Vec<Group<'a>>> {
        let files = &self.outline.files;
        let belong_together = |(a, one): &(DataFile, Shape), (b, other): &(DataFile, Shape)| {
            one == other && parent_of(&a.path) == parent_of(&b.path) && a.partition == b.partition
        };
        let group = |run: &'a [(DataFile, Shape)]| {
            let path = paths.listing(&Vec::from_iter(run.iter().map(|(file, _)| file)))?;
            Ok(Group { path, shape: &run[0].1, keys: Vec::new(), values: &run[0].0.partition })
        };
        files.chunk_by(belong_together).map(group).collect()
    }

    /// The table's columns, each from `value` or else NULL.
    fn items(&self, value: impl Fn(usize) -> Option<String>) -> String {
        let item = |(column, Field { name, data_type }): (usize, &Field)| match value(column)
            .unwrap_or_else(|| cast("NULL", data_type))
        {
            value if value == quoted(name) => value,
            value => format!("{value} AS {}", quoted(name)),
        };
        Vec::from_iter(self.fields.iter().enumerate().map(item)).join(",\n  ")
    }

    fn select(&self, group: &Group, script: &mut Script, mode: &Mode, hiding: &[String]) -> String {
        let is_key = |name: &str| group.keys.iter().any(|key| same_name(key, name));
        let stated = |field: &Field| group.values.iter().rfind(|(key, _)| same_name(key, &field.name));
        let declared = |field: &Field| format!("{} {}", quoted(&field.name), field.data_type.to_sql());
        let mut options = vec![("path", group.path.clone())];
        let (format, schema, cells, filter) = match group.shape {
            Shape::Parquet { wall_clocks } => {
                let (mut schema, mut cells) = (Vec::new(), Vec::new());
                for (column, field) in self.fields.iter().enumerate() {
                    let (name, is_wall_clock) = (quoted(&field.name), wall_clocks.contains(&column));
                    schema.extend(
                        stated(field).is_none().then(|| declared(field) + if is_wall_clock { "_NTZ" } else { "" }),
                    );
                    cells.push(Some(if is_wall_clock { cast(&name, &field.data_type) } else { name }));
                }
                ("parquet", schema, cells, String::new())
            }
            Shape::Delimited(shape) => {
                let header =
                    shape.names.as_ref().filter(|names| are_usable(names) && !names.iter().any(|it| is_key(it)));
                let name = |field: usize| quoted(&header.map_or(format!("_c{field}"), |names| names[field].clone()));
                let names = Vec::from_iter((0..shape.width).map(name));
                let keys = self.fields.iter().filter(|field| is_key(&field.name)).map(declared);
                let cell = |((field, held), spelling): ((&Field, &Option<usize>), &Result<Spelling>)| match held {
                    _ if is_key(&field.name) => Some(quoted(&field.name)),
                    Some(held) => {
                        Some(converted(text(&names[*held], shape), &field.data_type, spelling.as_ref().ok()?))
                    }
                    None => None,
                };
                let cells = self.fields.iter().zip(&shape.fields).zip(&self.outline.spellings).map(cell).collect();
                options.extend(csv_options(shape, header.is_some()));
                if shape.encoding.is_some() {
                    script.set("spark.sql.legacy.javaCharsets", "true");
                }
                (
                    "csv",
                    names.iter().map(|name| format!("{name} STRING")).chain(keys).collect(),
                    cells,
                    filter(shape, &names),
                )
            }
        };
        let options = Vec::from_iter(options.iter().map(|(key, value)| format!("{key} {}", literal(value))));
        let definition = format!("({})\nUSING {format}\nOPTIONS ({})", schema.join(", "), options.join(", "));
        let view = script.view(&format!("{}_files", self.name), definition, mode, hiding);
        let items = self.items(|column| match stated(&self.fields[column]) {
            Some((_, value)) => Some(cast(&literal(value.as_deref()?), &self.fields[column].data_type)),
            None => cells[column].clone(),
        });
        format!("SELECT {items}\nFROM {}{filter}", quoted(&view))
    }
}

fn check_name(file: &Path) -> Result<()> {
    let cause = match name_of(file) {
        name if is_hidden(&name) || name.ends_with("._COPYING_") => "it passes over a file of such a name",
        name if name.contains(':') => "it takes the colon in the file's name for part of a URL",
        _ => return Ok(()),
    };
    Err(misread(cause).in_file(file).hint("rename the file"))
}

fn cast(value: &str, to: &DataType) -> String {
    format!("CAST({value} AS {})", to.to_sql())
}

/// Whether a header's names can be those of a view's columns.
fn are_usable(names: &[String]) -> bool {
    let is_new = |(at, name): (usize, &String)| !names[..at].iter().any(|earlier| same_name(earlier, name));
    names.iter().all(|name| !name.is_empty() && name != "_corrupt_record") && names.iter().enumerate().all(is_new)
}

/// With `checks_header`, Spark fails on a file whose header is not the view's columns.
fn csv_options(shape: &Delimited, checks_header: bool) -> Vec<(&'static str, String)> {
    let character = |character: Option<char>| character.unwrap_or('\0').to_string();
    let mut options = vec![
        ("header", shape.skips_line.to_string()),
        ("enforceSchema", (!checks_header).to_string()),
        // Spark reads backslash escapes in this option.
        ("sep", shape.separator.to_string().replace('\\', r"\\")),
        ("quote", character(shape.quote)),
        ("escape", character(shape.escape.or(shape.quote))),
        ("nullValue", NO_TEXT.into()),
        ("ignoreLeadingWhiteSpace", shape.trims.to_string()),
        ("ignoreTrailingWhiteSpace", shape.trims.to_string()),
        ("multiLine", shape.row_end.is_some().to_string()),
        ("mode", "FAILFAST".into()),
    ];
    options.extend(shape.row_end.map(|end| ("lineSep", end.into())));
    options.extend(shape.comment.map(|comment| ("comment", comment.into())));
    options.extend(shape.encoding.map(|encoding| ("encoding", encoding.into())));
    options
}

/// Leaves out the rows that Stoa skips and Spark does not.
fn filter(shape: &Delimited, names: &[String]) -> String {
    let has_content = shape.has_blank_rows.then(|| format!("coalesce({}) IS NOT NULL", names.join(", ")));
    let is_data = shape.repeated_header.as_ref().map(|cells| {
        let differs = names.iter().zip(cells).map(|(name, cell)| format!("coalesce({name}, '') <> {}", literal(cell)));
        format!("({})", Vec::from_iter(differs).join(" OR "))
    });
    let conditions = Vec::from_iter(has_content.into_iter().chain(is_data));
    if conditions.is_empty() { String::new() } else { format!("\nWHERE {}", conditions.join(" AND ")) }
}

fn text(field: &str, shape: &Delimited) -> String {
    let text = if shape.empty_is_text { format!("coalesce({field}, '')") } else { field.into() };
    shape.null_value.iter().fold(text, |text, null| format!("nullif({text}, {})", literal(null)))
}

fn converted(mut text: String, to: &DataType, spelling: &Spelling) -> String {
    if *to == DataType::String {
        return text;
    } else if spelling.has_null_words {
        text = format!("if(lower(trim({text})) IN ({NULL_WORDS}), NULL, {text})");
    }
    if spelling.has_zero_fractions {
        text = cast(&text, &DataType::Decimal { precision: 38, scale: 0 });
    }
    let read = |pattern: &String| {
        let instant = format!("try_to_timestamp({text}, {})", literal(pattern));
        if *to == DataType::Date { cast(&instant, to) } else { instant }
    };
    // The cast comes last, so that what fits no pattern is an error.
    let ways = Vec::from_iter(spelling.patterns.iter().map(read).chain([cast(&text, to)]));
    if let [only] = &ways[..] { only.clone() } else { format!("coalesce({})", ways.join(", ")) }
}

/// What stands for `input_file_name()`, which in Spark gives a URL. `None` if the files lie at different depths.
pub fn file_name(outline: &Outline) -> Option<String> {
    let paths = Vec::from_iter(outline.files.iter().map(|(file, _)| file.path.to_string_lossy()));
    let parts = Vec::from_iter(paths.iter().map(|path| Vec::from_iter(path.split_inclusive('/'))));
    let [first, _, ..] = &parts[..] else { return Some(literal(paths.first().map_or("", |path| path))) };
    let shared =
        (0..first.len() - 1).take_while(|&at| parts.iter().all(|other| other.get(at) == first.get(at))).count();
    let (start, depth) = (literal(&first[..shared].concat()), first.len() - shared);
    parts.iter().all(|other| other.len() == first.len()).then(|| {
        format!("concat({start}, substring_index(url_decode(replace(input_file_name(), '+', '%2B')), '/', -{depth}))")
    })
}
