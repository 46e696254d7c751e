//! What a stored table is: its name, columns and format, checked once and written as SQL.

use std::collections::BTreeMap;
use std::fmt;

use crate::column::{DataType, Field};
use crate::error::{Error, Result, Span};
use crate::format::{partitions_last, refuse_repeats};
use crate::sql::ast::{CreateTable, Ident, Name, Property, same_name};
use crate::sql::{literal, quoted};

/// Hive's table properties that say how files are read or written, with the options that they stand for.
const TEXT_PROPERTIES: &[(&str, &str)] = &[
    ("skip.header.line.count", "skipRows"),
    ("skip.footer.line.count", "skipFooter"),
    ("serialization.null.format", "nullValue"),
    ("serialization.encoding", "encoding"),
];
const PARQUET_PROPERTIES: &[(&str, &str)] = &[("parquet.compression", "compression")];

/// The options that Hive has clauses for.
const ROW_FORMAT: [(&str, &str); 2] = [("sep", "FIELDS TERMINATED BY"), ("nullValue", "NULL DEFINED AS")];

/// Both parts are in lower case, and safe as names of files.
#[derive(Clone, Debug, PartialEq)]
pub struct TableName {
    pub database: String,
    pub table: String,
}

impl TableName {
    /// `database` is the current one. Spark's own catalog may be named in front.
    pub fn of(name: &Name, database: &str) -> Result<Self> {
        let database = match name.qualifier.as_slice() {
            [] => database.into(),
            [database] => Self::part(database)?,
            [catalog, database] if catalog.is("spark_catalog") => Self::part(database)?,
            _ => {
                return Err(Error::sql(format!("`{name}` has more parts than a database and a table")).at(&name.span()));
            }
        };
        Ok(Self { database, table: Self::part(&name.last)? })
    }

    /// One part of a name, as it is stored.
    pub fn part(name: &Ident) -> Result<String> {
        if name.text.is_empty() || !name.text.chars().all(|c| c.is_alphanumeric() || c == '_') {
            let error = Error::sql(format!("`{name}` is not a valid name for a database or a stored table"));
            return Err(error.at(&name.span).hint("use only letters, digits and `_`"));
        }
        Ok(name.text.to_lowercase())
    }

    /// The name in full, as if it stood at `span`.
    pub fn written_at(&self, span: &Span) -> Name {
        let ident = |text: &String| Ident { text: text.clone(), span: span.clone() };
        Name { qualifier: vec![ident(&self.database)], last: ident(&self.table) }
    }

    pub fn to_sql(&self) -> String {
        format!("{}.{}", quoted(&self.database), quoted(&self.table))
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum TableFormat {
    Parquet,
    Csv,
    /// Hive's TEXTFILE, which has no quotes.
    Text,
}

impl TableFormat {
    pub fn named(name: &Ident) -> Result<Self> {
        match &*name.text.to_lowercase() {
            "parquet" => Ok(Self::Parquet),
            "csv" => Ok(Self::Csv),
            "textfile" | "hive" => Ok(Self::Text),
            _ => Err(Error::sql(format!("Stoa does not support storing rows as {name}"))
                .at(&name.span)
                .hint("the formats are parquet, csv and textfile")),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Csv => "csv",
            Self::Text => "textfile",
        }
    }

    /// The reader and writer that serve it.
    pub fn file_format(self) -> &'static str {
        if self == Self::Parquet { "parquet" } else { "csv" }
    }

    /// The options that stated ones are added to.
    pub fn defaults(self) -> Vec<(String, String)> {
        let defaults: &[(&str, &str)] = match self {
            Self::Parquet => &[],
            Self::Csv => &[("header", "false"), ("quote", "\"")],
            Self::Text => &[("header", "false"), ("quote", ""), ("sep", "\u{1}"), ("nullValue", r"\N")],
        };
        defaults.iter().map(|&(key, value)| (key.into(), value.into())).collect()
    }
}

#[derive(Clone)]
pub struct TableDefinition {
    pub name: TableName,
    /// Partition columns come last. Empty for CSV files that are to name their own.
    pub columns: Vec<Field>,
    /// By the column's name.
    pub comments: BTreeMap<String, String>,
    pub partitioned_by: Vec<String>,
    pub format: TableFormat,
    pub options: Vec<(String, String)>,
    /// Where an external table's files are. They are not the warehouse's to delete.
    pub location: Option<String>,
    pub comment: Option<String>,
    pub properties: BTreeMap<String, String>,
    /// The partitions that are not what their folders say: each has a location of its own, or has been dropped.
    pub exceptions: BTreeMap<String, Option<String>>,
}

impl TableDefinition {
    /// All that the statement says. Its columns are yet to be checked by [`Self::set_columns`].
    pub fn of(name: TableName, statement: &CreateTable) -> Result<Self> {
        let (paths, mut options): (Vec<_>, Vec<_>) = statement.storage.options.iter().partition(|it| it.key.is("path"));
        let mut locations = paths.iter().map(|path| &path.value).chain(&statement.location);
        let location = locations.next().cloned();
        if locations.next().is_some() || location.as_ref().map_or(statement.external, String::is_empty) {
            return Err(Error::sql("an external table needs one LOCATION"));
        }
        let format = statement.storage.format.as_ref().map_or(Ok(TableFormat::Parquet), TableFormat::named)?;
        if let Some(escape) = options.iter().find(|option| format == TableFormat::Text && option.key.is("escape")) {
            let error = Error::sql("Stoa does not support ESCAPED BY").at(&escape.key.span);
            return Err(error.hint("leave it out if no value holds the separator, or else write USING csv"));
        }
        // Beside STORED AS PARQUET, Hive ignores what ROW FORMAT says.
        options.retain(|it| format != TableFormat::Parquet || !ROW_FORMAT.iter().any(|(key, _)| it.key.is(key)));
        let columns = || statement.columns.iter();
        Ok(Self {
            name,
            columns: columns().map(|column| Field::new(&column.name.text, column.data_type.clone())).collect(),
            comments: columns().filter_map(|it| Some((it.name.text.clone(), it.comment.clone()?))).collect(),
            partitioned_by: statement.partitioned_by.iter().map(|column| column.text.clone()).collect(),
            format,
            options: options.into_iter().map(Property::pair).collect(),
            location,
            comment: statement.comment.clone(),
            properties: statement.properties.iter().map(Property::pair).collect(),
            exceptions: BTreeMap::new(),
        })
    }

    /// Checks that the format can store these columns, and moves the partition columns to the end.
    pub fn set_columns(&mut self, columns: &[Field]) -> Result<()> {
        refuse_repeats(columns)?;
        for Field { name, data_type } in columns {
            let innermost = std::iter::successors(Some(data_type), |outer| outer.element()).last();
            let is_storable = !matches!(innermost, Some(DataType::Null | DataType::Interval { .. }))
                && (self.format == TableFormat::Parquet || data_type.element().is_none());
            if !is_storable {
                let format = self.format.name();
                let error =
                    Error::sql(format!("a {format} table cannot store the column `{name}`, of type {data_type}"));
                return Err(error.hint("CAST it to another type"));
            }
        }
        let order = partitions_last(columns, &self.partitioned_by)?;
        self.columns = order.into_iter().map(|position| columns[position].clone()).collect();
        self.partitioned_by = self.partition_columns().iter().map(|column| column.name.clone()).collect();
        Ok(())
    }

    /// The columns that the files hold.
    pub fn data_columns(&self) -> &[Field] {
        &self.columns[..self.columns.len() - self.partitioned_by.len()]
    }

    pub fn partition_columns(&self) -> &[Field] {
        &self.columns[self.data_columns().len()..]
    }

    /// Whether the files are someone's exports, whose layout is found as that of any CSV file is.
    pub fn finds_layout(&self) -> bool {
        self.format == TableFormat::Csv && self.location.is_some()
    }

    /// The options, and the properties that stand for options.
    pub fn stated_options(&self) -> Vec<(String, String)> {
        let known = if self.format == TableFormat::Parquet { PARQUET_PROPERTIES } else { TEXT_PROPERTIES };
        let option = |&(property, option): &(&str, &str)| Some((option.into(), self.properties.get(property)?.clone()));
        known.iter().filter_map(option).chain(self.options.iter().cloned()).collect()
    }

    pub fn all_options(&self) -> Vec<(String, String)> {
        [self.format.defaults(), self.stated_options()].concat()
    }

    /// The statement that makes this table.
    pub fn to_sql(&self) -> String {
        self.to_sql_using(self.format.name())
    }

    /// The same, with another word after USING.
    pub fn to_sql_using(&self, format: &str) -> String {
        let list = |items: Vec<String>| format!("(\n  {})", items.join(",\n  "));
        let pair = |(key, value): (&String, &String)| format!("{} = {}", literal(key), literal(value));
        let column = |Field { name, data_type }: &Field| {
            let comment = self.comments.get(name).map(|comment| format!(" COMMENT {}", literal(comment)));
            format!("{} {}{}", quoted(name), data_type.to_string().to_uppercase(), comment.unwrap_or_default())
        };
        let mut lines = vec![format!("CREATE TABLE {}", self.name.to_sql())];
        if !self.columns.is_empty() {
            lines[0] += &format!(" {}", list(self.columns.iter().map(column).collect()));
        }
        let mut options = self.options.clone();
        if self.format == TableFormat::Text {
            lines.push("ROW FORMAT DELIMITED".into());
            for (option, clause) in ROW_FORMAT {
                let last = options.extract_if(.., |(key, _)| same_name(key, option)).last();
                lines.extend(last.map(|(_, value)| format!("  {clause} {}", literal(&value))));
            }
            lines.push("STORED AS TEXTFILE".into());
        } else {
            lines.push(format!("USING {format}"));
        }
        if !options.is_empty() {
            lines.push(format!("OPTIONS {}", list(options.iter().map(|(key, value)| pair((key, value))).collect())));
        }
        if !self.partitioned_by.is_empty() {
            let names: Vec<_> = self.partitioned_by.iter().map(|name| quoted(name)).collect();
            lines.push(format!("PARTITIONED BY ({})", names.join(", ")));
        }
        lines.extend(self.comment.as_ref().map(|comment| format!("COMMENT {}", literal(comment))));
        lines.extend(self.location.as_ref().map(|location| format!("LOCATION {}", literal(location))));
        if !self.properties.is_empty() {
            lines.push(format!("TBLPROPERTIES {}", list(self.properties.iter().map(pair).collect())));
        }
        lines.join("\n")
    }
}
