//! Statements that write rows: INSERT, LOAD DATA and COPY.

use super::cursor::Parser;
use crate::error::Result;
use crate::sql::ast::{
    Cte, Export, ExportTarget, Ident, Insert, Query, QueryBody, Relation, SaveMode, StatementKind, Storage,
};

/// What may come before the word INSERT, and belongs to its query.
struct Prelude {
    with: Vec<Cte>,
    from: Option<Relation>,
}

impl Parser {
    /// Whether the statement is an INSERT, which WITH and Hive's FROM may precede.
    pub(super) fn at_insert(&self) -> bool {
        let mut ahead = 0;
        let has_prelude = self.is_any(&["WITH", "FROM"]);
        while has_prelude && !matches!(self.text(ahead), "" | ";") && !self.is_insert_at(ahead) {
            ahead = if self.is_at(ahead, "(") { self.after_closing(ahead + 1) } else { ahead + 1 };
        }
        self.is_insert_at(ahead) || self.is("INSERT")
    }

    fn is_insert_at(&self, ahead: usize) -> bool {
        self.is_at(ahead, "INSERT INTO") || self.is_at(ahead, "INSERT OVERWRITE")
    }

    pub(super) fn insert(&mut self) -> Result<StatementKind> {
        let prelude = Prelude { with: self.with_clause()?, from: self.after("FROM", Self::joined_relations)? };
        self.expect("INSERT")?;
        let Some(overwrite) = self.choose(&[("INTO", false), ("OVERWRITE", true)]) else {
            return Err(self.expected("INTO or OVERWRITE"));
        };
        if overwrite && self.eat_any(&["LOCAL DIRECTORY", "DIRECTORY"]) {
            return self.insert_directory(prelude);
        }
        self.eat("TABLE");
        let (table, partition, if_partition_absent) = (self.name()?, self.partition()?, self.eat("IF NOT EXISTS"));
        let has_columns = self.is("(") && !self.at_parenthesized_query();
        let columns = if has_columns { self.tuple(Self::ident)? } else { Vec::new() };
        let by_name = !has_columns && self.eat("BY NAME");
        let query = self.inserted_query(prelude)?;
        let insert = Insert { table, overwrite, partition, if_partition_absent, columns, by_name, query };
        Ok(StatementKind::Insert(Box::new(insert)))
    }

    fn inserted_query(&mut self, prelude: Prelude) -> Result<Query> {
        let start = self.span();
        let mut query = match prelude.from {
            None => self.query()?,
            from => {
                let mut query = Query::of(QueryBody::Select(self.select(from)?), self.since(&start));
                self.order_and_limit(&mut query)?;
                query
            }
        };
        if self.is("INSERT") {
            return Err(self
                .unsupported("several INSERTs in one statement")
                .hint("give each its own FROM, and a semicolon"));
        }
        if !prelude.with.is_empty() {
            query = Query { with: prelude.with, ..Query::of(QueryBody::Nested(Box::new(query)), self.since(&start)) };
        }
        Ok(query)
    }

    fn insert_directory(&mut self, prelude: Prelude) -> Result<StatementKind> {
        let start = self.span();
        let path = if self.at_string(0) { Some(self.string()?) } else { None };
        let mut storage = Storage::default();
        while self.storage_clause(&mut storage)? {}
        let path = path.or_else(|| storage.take_option("path").map(|path| path.text));
        let Some(path) = path else { return Err(self.expected("the directory's path in quotes")) };
        storage.format.get_or_insert(Ident { text: "textfile".into(), span: start });
        let (query, target) = (self.inserted_query(prelude)?, ExportTarget::Folder(path));
        let export = Export { query, target, mode: SaveMode::Overwrite, storage, partitioned_by: Vec::new() };
        Ok(StatementKind::Export(Box::new(export)))
    }

    pub(super) fn load_data(&mut self) -> Result<StatementKind> {
        self.eat("LOCAL");
        self.expect("INPATH")?;
        let (path, overwrite) = (self.string()?, self.eat("OVERWRITE"));
        self.expect("INTO TABLE")?;
        Ok(StatementKind::LoadData { path, overwrite, table: self.name()?, partition: self.partition()? })
    }

    /// `COPY (query) TO 'file' [(FORMAT csv, sep ';', PARTITION_BY (a, b))]`.
    pub(super) fn copy(&mut self) -> Result<StatementKind> {
        let query = self.query_or_source()?;
        self.expect("TO")?;
        let path = self.string()?;
        let (mut storage, mut partitioned_by) = (Storage::default(), Vec::new());
        if self.eat_any(&["(", "WITH (", "OPTIONS ("]) {
            loop {
                if self.eat("PARTITION_BY") {
                    partitioned_by = self.one_or_tuple(Self::ident)?;
                } else {
                    storage.options.push(self.property()?);
                }
                if !self.eat(",") {
                    break self.expect(")")?;
                }
            }
        }
        storage.format = storage.take_option("format").map(|name| Ident { text: name.text.to_lowercase(), ..name });
        let target = if partitioned_by.is_empty() { ExportTarget::File(path) } else { ExportTarget::Folder(path) };
        Ok(StatementKind::Export(Box::new(Export {
            query,
            target,
            mode: SaveMode::Overwrite,
            storage,
            partitioned_by,
        })))
    }
}
