//! Statements. What only Byzer can say is printed as Byzer's, and all else as Spark's.

use super::expr::value;
use super::text::{ToSql, clause, list, list_clause, tuple_clause, when, word};
use crate::sql::ast::{
    ColumnDefinition, CreateTable, CreateView, Export, ExportTarget, Expr, Ident, IfExists, Insert, PartitionSpec,
    Property, Query, Relation, RelationKind, SaveMode, Set, SetValue, Show, Statement, StatementKind, Storage,
};
use crate::sql::quote::{literal, quoted};

impl ToSql for Statement {
    fn to_sql(&self) -> String {
        self.kind.to_sql()
    }
}

impl ToSql for StatementKind {
    fn to_sql(&self) -> String {
        let if_present = |flag: &bool| when(*flag, "IF EXISTS ");
        let if_absent = |flag: &bool| when(*flag, "IF NOT EXISTS ");
        match self {
            Self::Query(query) => query.to_sql(),
            Self::Explain { analyze, statement } => {
                format!("EXPLAIN {}{}", when(*analyze, "ANALYZE "), statement.to_sql())
            }
            Self::DescribeTable { name, extended } => {
                format!("DESCRIBE TABLE {}{}", when(*extended, "EXTENDED "), name.to_sql())
            }
            Self::DescribeQuery(query) => format!("DESCRIBE QUERY {}", query.to_sql()),
            Self::DescribeFunction(name) => format!("DESCRIBE FUNCTION {}", name.to_sql()),
            Self::Summarize(query) => format!("SUMMARIZE {}", query.to_sql()),
            Self::Show(show) => format!("SHOW {}", show.to_sql()),

            Self::Set(set) => set.to_sql(),
            Self::ShowSettings(key) => keyed("SET", key.as_deref()),
            Self::SetTimeZone(zone) => format!("SET TIME ZONE {}", zone.as_deref().map_or("LOCAL".into(), literal)),
            Self::Reset(key) => keyed("RESET", key.as_deref()),
            Self::Connect { name, options } => {
                format!("CONNECT jdbc{} AS {}", byzer_options(options), name.to_sql())
            }
            Self::Use(database) => format!("USE {}", database.to_sql()),

            Self::CreateDatabase { name, if_not_exists, comment, location } => {
                format!("CREATE DATABASE {}{}", if_absent(if_not_exists), name.to_sql())
                    + &clause(" COMMENT ", comment.as_ref())
                    + &clause(" LOCATION ", location.as_ref())
            }
            Self::DropDatabase { name, if_exists, cascade } => {
                format!("DROP DATABASE {}{}{}", if_present(if_exists), name.to_sql(), when(*cascade, " CASCADE"))
            }
            Self::CreateTable(table) => table.to_sql(),
            Self::CreateView(view) => view.to_sql(),
            Self::Drop { name, view, if_exists } => {
                format!("DROP {} {}{}", if *view { "VIEW" } else { "TABLE" }, if_present(if_exists), name.to_sql())
            }
            Self::Cache { name, query } => {
                format!("CACHE TABLE {}{}", name.to_sql(), clause(" AS\n", query.as_deref()))
            }
            Self::Uncache { name, if_exists } => format!("UNCACHE TABLE {}{}", if_present(if_exists), name.to_sql()),
            Self::ClearCache => "CLEAR CACHE".into(),
            Self::Refresh(name) => format!("REFRESH TABLE {}", name.to_sql()),

            Self::Insert(insert) => insert.to_sql(),
            Self::LoadData { path, overwrite, table, partition: spec } => {
                let (path, overwrite) = (literal(path), when(*overwrite, "OVERWRITE "));
                format!("LOAD DATA INPATH {path} {overwrite}INTO TABLE {}{}", table.to_sql(), partition(spec))
            }
            Self::AddPartitions { table, if_not_exists, partitions } => {
                let start = format!("ALTER TABLE {} ADD{}", table.to_sql(), when(*if_not_exists, " IF NOT EXISTS"));
                partitions.iter().fold(start, |text, (spec, location)| {
                    text + &partition(spec) + &clause(" LOCATION ", location.as_ref())
                })
            }
            Self::DropPartitions { table, if_exists, partitions } => {
                let partitions = list(partitions, |spec| partition(spec).trim_start().into());
                format!("ALTER TABLE {} DROP {}{partitions}", table.to_sql(), if_present(if_exists))
            }
            Self::Truncate { table, partition: spec } => {
                format!("TRUNCATE TABLE {}{}", table.to_sql(), partition(spec))
            }
            Self::Export(export) => export.to_sql(),
        }
    }
}

impl ToSql for Show {
    fn to_sql(&self) -> String {
        let like = |pattern: &Option<String>| clause(" LIKE ", pattern.as_ref());
        match self {
            Self::Databases { pattern } => format!("DATABASES{}", like(pattern)),
            Self::Tables { database, pattern, views_only } => {
                let kind = if *views_only { "VIEWS" } else { "TABLES" };
                format!("{kind}{}{}", clause(" IN ", database.as_ref()), like(pattern))
            }
            Self::Functions { pattern } => format!("FUNCTIONS{}", like(pattern)),
            Self::Columns(table) => format!("COLUMNS IN {}", table.to_sql()),
            Self::Partitions { table, partition: spec } => format!("PARTITIONS {}{}", table.to_sql(), partition(spec)),
            Self::CreateTable(table) => format!("CREATE TABLE {}", table.to_sql()),
            Self::TableProperties(table) => format!("TBLPROPERTIES {}", table.to_sql()),
        }
    }
}

/// Whether a setting's key or value is read back as it is without quotes.
fn is_bare(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "._:".contains(c))
}

fn keyed(verb: &str, key: Option<&str>) -> String {
    key.map_or(verb.into(), |key| format!("{verb} {}", if is_bare(key) { key.into() } else { quoted(key) }))
}

impl ToSql for Set {
    fn to_sql(&self) -> String {
        let start = keyed("SET", Some(&self.key));
        // Hive's SET has no way to quote its value.
        let (text, kind) = match &self.value {
            SetValue::Text(text) if is_bare(text) && !self.only_if_unset => return format!("{start} = {text}"),
            SetValue::Text(text) => (text.clone(), "text"),
            SetValue::Query(query) => (query.to_sql(), "sql"),
        };
        let default = when(self.only_if_unset, " AND type = 'defaultParam'");
        format!("{start} = {} WHERE type = '{kind}'{default}", literal(&text))
    }
}

impl ToSql for Property {
    fn to_sql(&self) -> String {
        format!("{} = {}", literal(&self.key.text), literal(&self.value))
    }
}

impl ToSql for ColumnDefinition {
    fn to_sql(&self) -> String {
        format!("{} {}{}", self.name.to_sql(), self.data_type.to_sql(), when(self.not_null, " NOT NULL"))
            + &clause(" COMMENT ", self.comment.as_ref())
    }
}

impl ToSql for Storage {
    fn to_sql(&self) -> String {
        self.format.iter().map(|format| format!("\nUSING {}", word(format))).collect::<String>()
            + &tuple_clause("\nOPTIONS ", &self.options)
    }
}

fn create(kind: &str, temporary: bool, if_exists: IfExists) -> String {
    let (replace, keep) = (if_exists == IfExists::Replace, if_exists == IfExists::Keep);
    ["CREATE ", when(replace, "OR REPLACE "), when(temporary, "TEMPORARY "), kind, when(keep, " IF NOT EXISTS")]
        .concat()
}

impl ToSql for CreateTable {
    fn to_sql(&self) -> String {
        [
            create(if self.external { "EXTERNAL TABLE" } else { "TABLE" }, self.temporary, self.if_exists),
            clause(" ", Some(&self.name)),
            clause(" LIKE ", self.like.as_ref()),
            tuple_clause(" ", &self.columns),
            self.storage.to_sql(),
            tuple_clause("\nPARTITIONED BY ", &self.partitioned_by),
            clause("\nLOCATION ", self.location.as_ref()),
            clause("\nCOMMENT ", self.comment.as_ref()),
            tuple_clause("\nTBLPROPERTIES ", &self.properties),
            clause(" AS\n", self.query.as_ref()),
        ]
        .concat()
    }
}

impl ToSql for CreateView {
    fn to_sql(&self) -> String {
        [
            create("VIEW", self.temporary, self.if_exists),
            clause(" ", Some(&self.name)),
            tuple_clause(" ", &self.columns),
            clause(" COMMENT ", self.comment.as_ref()),
            clause(" AS\n", Some(&self.query)),
        ]
        .concat()
    }
}

impl ToSql for (Ident, Option<Expr>) {
    fn to_sql(&self) -> String {
        self.1.iter().fold(self.0.to_sql(), |column, given| format!("{column} = {}", value(given)))
    }
}

fn partition(spec: &PartitionSpec) -> String {
    tuple_clause(" PARTITION ", spec)
}

impl ToSql for Insert {
    fn to_sql(&self) -> String {
        [
            format!("INSERT {} TABLE {}", if self.overwrite { "OVERWRITE" } else { "INTO" }, self.table.to_sql()),
            partition(&self.partition),
            when(self.if_partition_absent, " IF NOT EXISTS").into(),
            tuple_clause(" ", &self.columns),
            when(self.by_name, " BY NAME").into(),
            clause("\n", Some(&self.query)),
        ]
        .concat()
    }
}

impl ToSql for Export {
    fn to_sql(&self) -> String {
        let Self { query, target, mode, storage, partitioned_by } = self;
        match (target, mode) {
            (ExportTarget::Folder(path), SaveMode::Overwrite) if partitioned_by.is_empty() => {
                format!("INSERT OVERWRITE DIRECTORY {}{}\n{}", literal(path), storage.to_sql(), query.to_sql())
            }
            (ExportTarget::File(path), _) | (ExportTarget::Folder(path), SaveMode::Overwrite) => copy(self, path),
            (ExportTarget::Folder(path), _) => save(self, &storage.format.as_ref().map_or("csv".into(), word), path),
            (ExportTarget::Table(table), _) => save(self, "hive", &table.to_string()),
            (ExportTarget::Database(table), _) => save(self, "jdbc", table),
        }
    }
}

fn copy(Export { query, storage, partitioned_by, .. }: &Export, path: &str) -> String {
    let format = storage.format.iter().map(|format| format!("FORMAT {}", word(format)));
    let keys = Some(tuple_clause("PARTITION_BY ", partitioned_by)).filter(|keys| !keys.is_empty());
    let options = list(format.chain(storage.options.iter().map(Property::to_sql)).chain(keys), |option| option);
    let options = if options.is_empty() { options } else { format!(" ({options})") };
    format!("COPY {} TO {}{options}", exported(query), literal(path))
}

/// What COPY and `save` read: all of a table or file, or else a query.
fn exported(query: &Query) -> String {
    let is_source = |relation: &&Relation| {
        let is_named =
            !matches!(relation.kind, RelationKind::Values(_) | RelationKind::Derived(_) | RelationKind::Chain(..));
        is_named && relation.alias.is_none()
    };
    query.sole_relation().filter(is_source).map_or_else(|| query.to_sql(), Relation::to_sql)
}

fn save(Export { query, mode, storage, partitioned_by, .. }: &Export, format: &str, path: &str) -> String {
    let mode = match mode {
        SaveMode::ErrorIfExists => "errorIfExists",
        SaveMode::Overwrite => "overwrite",
        SaveMode::Append => "append",
        SaveMode::Ignore => "ignore",
    };
    let options = byzer_options(&storage.options);
    format!("SAVE {mode} {} AS {format}.{}{options}", exported(query), quoted(path),)
        + &list_clause(" PARTITIONBY ", partitioned_by)
}

fn byzer_options(options: &[Property]) -> String {
    let word = |position| if position == 0 { "WHERE" } else { "AND" };
    options.iter().enumerate().map(|(position, option)| format!(" {} {}", word(position), option.to_sql())).collect()
}
