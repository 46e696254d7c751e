//! CREATE, DROP and ALTER.

use super::cursor::Parser;
use crate::error::{Error, Result};
use crate::sql::ast::{
    ColumnDefinition, CreateTable, CreateView, Ident, IfExists, Name, PartitionSpec, Property, StatementKind, Storage,
};
use crate::sql::lexer::TokenKind;

const DATABASE: [&str; 3] = ["DATABASE", "SCHEMA", "NAMESPACE"];

/// The clauses of `ROW FORMAT DELIMITED`, with the CSV options that they set.
const ROW_FORMAT: [(&str, &str); 3] =
    [("FIELDS TERMINATED BY", "sep"), ("ESCAPED BY", "escape"), ("NULL DEFINED AS", "nullValue")];

/// The properties of Hive's text SerDes, with the CSV options that they set.
const SERDE_PROPERTIES: [(&str, &str); 7] = [
    ("separatorChar", "sep"),
    ("field.delim", "sep"),
    ("quoteChar", "quote"),
    ("escapeChar", "escape"),
    ("escape.delim", "escape"),
    ("serialization.null.format", "nullValue"),
    ("serialization.encoding", "encoding"),
];

impl Parser {
    pub(super) fn create(&mut self) -> Result<StatementKind> {
        if self.eat_any(&DATABASE) {
            return self.create_database();
        }
        let mut if_exists = if self.eat("OR REPLACE") { IfExists::Replace } else { IfExists::Fail };
        if self.is("GLOBAL") {
            return Err(self.unsupported("global temporary views").hint("leave out GLOBAL"));
        }
        let temporary = self.eat_any(&["TEMPORARY", "TEMP"]);
        let external = self.eat("EXTERNAL");
        let is_view = self.table_or_view("CREATE")?;
        if if_exists == IfExists::Fail && self.eat("IF NOT EXISTS") {
            if_exists = IfExists::Keep;
        }
        let name = self.name()?;
        let after_columns = if self.is("(") { self.after_closing(1) } else { 0 };
        if is_view && !(temporary && self.is_at(after_columns, "USING")) {
            return self.create_view(name, temporary, if_exists);
        }
        let mut table = Box::new(CreateTable { temporary, external, if_exists, ..CreateTable::named(name) });
        table.like = self.after("LIKE", Self::name)?;
        if self.is("(") && !self.at_parenthesized_query() {
            table.columns = self.tuple(Self::column_definition)?;
        }
        while self.table_clause(&mut table)? {}
        if self.eat("AS") || self.at_query(0) || self.is("(") {
            table.query = Some(self.query()?);
        }
        Ok(StatementKind::CreateTable(table))
    }

    /// Whether the object of `verb` is a view.
    fn table_or_view(&mut self, verb: &str) -> Result<bool> {
        if self.is_any(&["FUNCTION", "MACRO", "INDEX", "MATERIALIZED", "PROCEDURE", "ROLE"]) {
            return Err(self.unsupported(&format!("{verb} {}", self.text(0).to_uppercase())));
        }
        self.choose(&[("TABLE", false), ("VIEW", true)]).ok_or_else(|| self.expected("TABLE, VIEW or DATABASE"))
    }

    fn create_database(&mut self) -> Result<StatementKind> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let name = self.ident()?;
        let (mut comment, mut location) = (None, None);
        loop {
            if self.eat("COMMENT") {
                comment = Some(self.string()?);
            } else if self.eat("LOCATION") {
                location = Some(self.string()?);
            } else if self.eat_any(&["WITH DBPROPERTIES", "WITH PROPERTIES"]) {
                self.properties()?;
            } else {
                return Ok(StatementKind::CreateDatabase { name, if_not_exists, comment, location });
            }
        }
    }

    fn create_view(&mut self, name: Name, temporary: bool, if_exists: IfExists) -> Result<StatementKind> {
        let column = |parser: &mut Self| {
            let name = parser.ident()?;
            parser.after("COMMENT", Self::string)?;
            Ok(name)
        };
        let columns = if self.is("(") { self.tuple(column)? } else { Vec::new() };
        let comment = self.after("COMMENT", Self::string)?;
        self.after("TBLPROPERTIES", Self::properties)?;
        self.expect("AS")?;
        let query = self.query()?;
        Ok(StatementKind::CreateView(Box::new(CreateView { name, temporary, if_exists, columns, comment, query })))
    }

    pub fn column_definition(&mut self) -> Result<ColumnDefinition> {
        let name = self.ident()?;
        self.eat(":");
        let mut column = ColumnDefinition { name, data_type: self.type_name()?, not_null: false, comment: None };
        loop {
            if self.eat("NOT NULL") {
                column.not_null = true;
            } else if self.eat("COMMENT") {
                column.comment = Some(self.string()?);
            } else if self.is_any(&["DEFAULT", "GENERATED", "PRIMARY", "UNIQUE", "REFERENCES", "CHECK"]) {
                return Err(self.unsupported(&format!("{} in a column's definition", self.text(0).to_uppercase())));
            } else {
                return Ok(column);
            }
        }
    }

    /// Reads one clause of CREATE TABLE, if one comes next. They may come in any order.
    fn table_clause(&mut self, table: &mut CreateTable) -> Result<bool> {
        if self.eat("PARTITIONED BY") {
            self.expect("(")?;
            loop {
                if self.is_at(1, "(") {
                    return Err(self.unsupported("partitioning by a function of a column"));
                } else if self.at_ident(1) {
                    let column = self.column_definition()?;
                    table.partitioned_by.push(column.name.clone());
                    table.columns.push(column);
                } else {
                    table.partitioned_by.push(self.ident()?);
                }
                if !self.eat(",") {
                    break self.expect(")")?;
                }
            }
        } else if self.eat("LOCATION") {
            table.location = Some(self.string()?);
        } else if self.eat("COMMENT") {
            table.comment = Some(self.string()?);
        } else if self.eat("TBLPROPERTIES") {
            table.properties.extend(self.properties()?);
        } else if self.is_any(&["CLUSTERED BY", "CLUSTER BY", "SKEWED BY"]) {
            return Err(self.unsupported("bucketed tables").hint("leave the clause out: results do not depend on it"));
        } else {
            return self.storage_clause(&mut table.storage);
        }
        Ok(true)
    }

    /// Reads USING, STORED AS, ROW FORMAT or OPTIONS, if one comes next.
    pub(super) fn storage_clause(&mut self, storage: &mut Storage) -> Result<bool> {
        if self.is("STORED BY") || self.is("STORED AS INPUTFORMAT") {
            return Err(self
                .unsupported("Hive's storage classes")
                .hint("write STORED AS PARQUET or STORED AS TEXTFILE"));
        }
        if self.eat_any(&["USING", "STORED AS"]) {
            // A source may be named by its package, as `com.databricks.spark.csv` is.
            let mut format = self.name()?.last;
            format.text.make_ascii_lowercase();
            // The CSV SerDe's tables are STORED AS TEXTFILE, but quote their fields.
            let has_csv_serde = storage.format.as_ref().is_some_and(|known| known.is("csv")) && format.is("textfile");
            if !has_csv_serde {
                storage.format = Some(format);
            }
        } else if self.eat("OPTIONS") {
            storage.options.extend(self.properties()?);
        } else if self.eat("ROW FORMAT") {
            let span = self.span();
            let format = if self.eat("SERDE") { self.serde(storage)? } else { self.delimited(storage)? };
            storage.format.get_or_insert(Ident { text: format.into(), span });
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn delimited(&mut self, storage: &mut Storage) -> Result<&'static str> {
        self.expect("DELIMITED")?;
        loop {
            let span = self.span();
            if let Some(option) = self.choose(&ROW_FORMAT) {
                storage.options.push(Property { key: Ident { text: option.into(), span }, value: self.string()? });
            } else if self.eat_any(&["COLLECTION ITEMS TERMINATED BY", "MAP KEYS TERMINATED BY"]) {
                self.string()?;
            } else if self.eat("LINES TERMINATED BY") {
                if self.string()? != "\n" {
                    return Err(Error::sql("lines can only be terminated by '\\n'").at(&self.since(&span)));
                }
            } else {
                return Ok("textfile");
            }
        }
    }

    fn serde(&mut self, storage: &mut Storage) -> Result<&'static str> {
        let formats = [("OpenCSVSerde", "csv"), ("LazySimpleSerDe", "textfile"), ("ParquetHiveSerDe", "parquet")];
        let Some((_, format)) = formats.into_iter().find(|(class, _)| self.text(0).contains(class)) else {
            return Err(self.unsupported(&format!("the SerDe {}", self.text(0))));
        };
        self.string()?;
        for mut property in self.after("WITH SERDEPROPERTIES", Self::properties)?.unwrap_or_default() {
            if let Some((_, option)) = SERDE_PROPERTIES.iter().find(|(key, _)| property.key.is(key)) {
                property.key.text = (*option).into();
                storage.options.push(property);
            }
        }
        Ok(format)
    }

    /// `(key 'value', 'other.key' = 1)`.
    pub(super) fn properties(&mut self) -> Result<Vec<Property>> {
        self.tuple(Self::property)
    }

    pub(super) fn property(&mut self) -> Result<Property> {
        let key = if self.at_string(0) {
            self.take()
        } else {
            let name = self.name()?;
            Ident { text: name.to_string(), span: name.span() }
        };
        self.eat_any(&["=", "=>"]);
        let value = match self.kind(0) {
            _ if self.at_string(0) => self.string()?,
            TokenKind::Word | TokenKind::Number | TokenKind::Backticked => self.take().text,
            _ if self.is_any(&[",", ")"]) && key.is("header") => "true".into(),
            _ => return Err(self.expected(&format!("a value for `{key}`"))),
        };
        Ok(Property { key, value })
    }

    pub(super) fn drop_object(&mut self) -> Result<StatementKind> {
        if self.eat_any(&DATABASE) {
            let (if_exists, name) = (self.eat("IF EXISTS"), self.ident()?);
            let cascade = self.choose(&[("CASCADE", true), ("RESTRICT", false)]) == Some(true);
            return Ok(StatementKind::DropDatabase { name, if_exists, cascade });
        }
        self.eat_any(&["TEMPORARY", "TEMP"]);
        let (view, if_exists, name) = (self.table_or_view("DROP")?, self.eat("IF EXISTS"), self.name()?);
        self.eat("PURGE");
        Ok(StatementKind::Drop { name, view, if_exists })
    }

    pub(super) fn alter(&mut self) -> Result<StatementKind> {
        if !self.eat("TABLE") {
            return Err(self.unsupported("ALTER of anything but a table's partitions"));
        }
        let table = self.name()?;
        if self.eat("RECOVER PARTITIONS") {
            return Ok(StatementKind::Refresh(table));
        }
        if self.is_any(&["ADD PARTITION", "ADD IF NOT EXISTS"]) && self.eat("ADD") {
            let if_not_exists = self.eat("IF NOT EXISTS");
            let mut partitions = Vec::new();
            while partitions.is_empty() || self.eat(",") || self.is("PARTITION") {
                partitions.push((self.required_partition()?, self.after("LOCATION", Self::string)?));
            }
            return Ok(StatementKind::AddPartitions { table, if_not_exists, partitions });
        }
        if self.is_any(&["DROP PARTITION", "DROP IF EXISTS"]) && self.eat("DROP") {
            let (if_exists, partitions) = (self.eat("IF EXISTS"), self.list(Self::required_partition)?);
            self.eat("PURGE");
            return Ok(StatementKind::DropPartitions { table, if_exists, partitions });
        }
        let change = format!("ALTER TABLE … {} {}", self.text(0), self.text(1)).to_uppercase();
        Err(self.unsupported(change.trim_end()).hint("ALTER TABLE can ADD PARTITION and DROP PARTITION"))
    }

    pub(super) fn partition(&mut self) -> Result<PartitionSpec> {
        if self.is("PARTITION") { self.required_partition() } else { Ok(Vec::new()) }
    }

    fn required_partition(&mut self) -> Result<PartitionSpec> {
        self.expect("PARTITION")?;
        self.tuple(|parser| Ok((parser.ident()?, parser.after("=", Self::value_expr)?)))
    }
}
