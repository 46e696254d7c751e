//! Statements. Spark's, Hive's and Byzer's ways to say the same thing share one variant.

use super::name::{Ident, Name};
use super::query::{Expr, Query};
use crate::column::DataType;
use crate::error::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Box<Query>),
    Explain {
        analyze: bool,
        statement: Box<Statement>,
    },
    /// `DESCRIBE [TABLE] [EXTENDED] t`.
    DescribeTable {
        name: Name,
        extended: bool,
    },
    /// `DESCRIBE [QUERY] SELECT …`. A file or table function arrives as `SELECT *` of it.
    DescribeQuery(Box<Query>),
    DescribeFunction(Ident),
    /// A table or file arrives as `SELECT *` of it.
    Summarize(Box<Query>),
    Show(Show),

    Set(Set),
    /// `SET` or `SET key`.
    ShowSettings(Option<String>),
    /// The zone's name, or an offset as `+08:00`; `None` for `LOCAL`.
    SetTimeZone(Option<String>),
    /// `RESET` or `RESET key`.
    Reset(Option<String>),
    Use(Ident),
    /// Byzer's `connect jdbc where … as name`.
    Connect {
        name: Ident,
        options: Vec<Property>,
    },

    CreateDatabase {
        name: Ident,
        if_not_exists: bool,
        comment: Option<String>,
        location: Option<String>,
    },
    DropDatabase {
        name: Ident,
        if_exists: bool,
        cascade: bool,
    },
    /// Also `CREATE TEMPORARY VIEW … USING` and Byzer's `load`, which replaces a temporary table.
    CreateTable(Box<CreateTable>),
    /// Also Byzer's `select … as name`, which replaces a temporary view.
    CreateView(Box<CreateView>),
    /// `DROP TABLE`, or with `view`, `DROP VIEW`.
    Drop {
        name: Name,
        view: bool,
        if_exists: bool,
    },
    /// `CACHE [LAZY] TABLE t [AS query]`.
    Cache {
        name: Name,
        query: Option<Box<Query>>,
    },
    Uncache {
        name: Name,
        if_exists: bool,
    },
    ClearCache,
    /// `REFRESH TABLE`, `MSCK REPAIR TABLE`, `ANALYZE TABLE`, `ALTER TABLE … RECOVER PARTITIONS`: metastore upkeep.
    Refresh(Name),

    Insert(Box<Insert>),
    /// `LOAD DATA [LOCAL] INPATH`.
    LoadData {
        path: String,
        overwrite: bool,
        table: Name,
        partition: PartitionSpec,
    },
    AddPartitions {
        table: Name,
        if_not_exists: bool,
        /// Each with its LOCATION, if one was given.
        partitions: Vec<(PartitionSpec, Option<String>)>,
    },
    DropPartitions {
        table: Name,
        if_exists: bool,
        partitions: Vec<PartitionSpec>,
    },
    Truncate {
        table: Name,
        partition: PartitionSpec,
    },
    /// `COPY … TO`, `INSERT OVERWRITE DIRECTORY` and Byzer's `save`.
    Export(Box<Export>),
}

/// A `pattern` is Spark's: `*` stands for any text and `|` separates alternatives.
#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Databases { pattern: Option<String> },
    Tables { database: Option<Ident>, pattern: Option<String>, views_only: bool },
    Functions { pattern: Option<String> },
    Columns(Name),
    Partitions { table: Name, partition: PartitionSpec },
    CreateTable(Name),
    TableProperties(Name),
}

/// `SET key = value`, which sets a setting or a script variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Set {
    /// As written, with any prefix such as `hivevar:`.
    pub key: String,
    pub value: SetValue,
    /// Byzer's `type="defaultParam"`: a value that is already set stays.
    pub only_if_unset: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetValue {
    Text(String),
    /// Byzer's `type="sql"`: the first cell of the result.
    Query(Box<Query>),
}

/// An entry of OPTIONS or TBLPROPERTIES. Numbers and booleans are kept as their text.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub key: Ident,
    pub value: String,
}

impl Property {
    pub fn pair(&self) -> (String, String) {
        (self.key.text.clone(), self.value.clone())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub name: Ident,
    pub data_type: DataType,
    pub not_null: bool,
    pub comment: Option<String>,
}

/// What to do when the thing to be created exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfExists {
    Fail,
    /// `IF NOT EXISTS`.
    Keep,
    /// `OR REPLACE`.
    Replace,
}

/// How rows are stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage {
    /// The word after USING or STORED AS, in lower case; `textfile` where there is only `ROW FORMAT DELIMITED`.
    pub format: Option<Ident>,
    /// OPTIONS, and what ROW FORMAT says under the names of the CSV options: `sep`, `escape`, `quote`, `nullValue`.
    pub options: Vec<Property>,
}

impl Storage {
    /// Removes an option, and gives its value at the place of its key.
    pub fn take_option(&mut self, key: &str) -> Option<Ident> {
        let option = self.options.remove(self.options.iter().position(|option| option.key.is(key))?);
        Some(Ident { text: option.value, span: option.key.span })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub name: Name,
    pub temporary: bool,
    pub external: bool,
    pub if_exists: IfExists,
    /// Includes, last, the columns that Hive's `PARTITIONED BY (dt string)` declares.
    pub columns: Vec<ColumnDefinition>,
    /// Each names one of `columns`, or of the columns of `query`.
    pub partitioned_by: Vec<Ident>,
    /// Byzer's `load` gives its path as the option `path`.
    pub storage: Storage,
    pub location: Option<String>,
    pub comment: Option<String>,
    pub properties: Vec<Property>,
    /// `CREATE TABLE t LIKE other`.
    pub like: Option<Name>,
    pub query: Option<Query>,
}

impl CreateTable {
    /// `CREATE TABLE name`, with no clause.
    pub fn named(name: Name) -> Self {
        Self {
            name,
            temporary: false,
            external: false,
            if_exists: IfExists::Fail,
            columns: Vec::new(),
            partitioned_by: Vec::new(),
            storage: Storage::default(),
            location: None,
            comment: None,
            properties: Vec::new(),
            like: None,
            query: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: Name,
    pub temporary: bool,
    pub if_exists: IfExists,
    /// New names for the query's columns, if any.
    pub columns: Vec<Ident>,
    pub comment: Option<String>,
    /// `query.span.text()` is the SQL to store.
    pub query: Query,
}

/// `PARTITION (region = 'west', mon)`: a column without a value is dynamic. Empty if there is no such clause.
pub type PartitionSpec = Vec<(Ident, Option<Expr>)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: Name,
    pub overwrite: bool,
    pub partition: PartitionSpec,
    /// `IF NOT EXISTS` after the partition: do nothing if it is there.
    pub if_partition_absent: bool,
    /// The columns that the query fills; empty for all.
    pub columns: Vec<Ident>,
    /// `BY NAME`: the query's column names say which columns it fills.
    pub by_name: bool,
    pub query: Query,
}

impl Insert {
    /// An insert with no clause.
    pub fn of(table: Name, overwrite: bool, query: Query) -> Self {
        let (partition, columns) = Default::default();
        Self { table, overwrite, partition, if_partition_absent: false, columns, by_name: false, query }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub query: Query,
    pub target: ExportTarget,
    pub mode: SaveMode,
    pub storage: Storage,
    pub partitioned_by: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExportTarget {
    /// `COPY … TO`.
    File(String),
    /// `INSERT OVERWRITE DIRECTORY`, and Byzer's `save`.
    Folder(String),
    /// Byzer's ``save … as hive.`db.table` ``.
    Table(Name),
    /// Byzer's ``save … as jdbc.`connection.table` ``.
    Database(String),
}

/// The table that a script's result is stored in.
#[derive(Clone, Debug)]
pub enum ResultTable {
    /// In the warehouse, unless the name starts with a connection's.
    Named(Name),
    /// What follows `as jdbc.` in a `save`.
    Database(String, Vec<Property>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SaveMode {
    ErrorIfExists,
    Overwrite,
    Append,
    Ignore,
}

impl StatementKind {
    /// Whether running it gives rows to show.
    pub fn gives_result(&self) -> bool {
        matches!(
            self,
            Self::Query(_)
                | Self::Explain { .. }
                | Self::DescribeTable { .. }
                | Self::DescribeQuery(_)
                | Self::DescribeFunction(_)
                | Self::Summarize(_)
                | Self::Show(_)
                | Self::ShowSettings(_)
        )
    }
}
