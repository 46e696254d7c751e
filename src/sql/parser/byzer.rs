//! Byzer's statements: `set … where`, `load`, `connect`, `save` and `select … as name`.

use super::cursor::Parser;
use crate::error::{Error, Result, Span, SqlText};
use crate::sql::ast::{
    CreateTable, CreateView, Export, ExportTarget, Ident, IfExists, Name, Property, Query, ResultTable, SaveMode, Set,
    SetValue, Statement, StatementKind, Storage,
};
use crate::sql::lexer::TokenKind;

const SAVE_MODES: [(&str, SaveMode); 4] = [
    ("OVERWRITE", SaveMode::Overwrite),
    ("APPEND", SaveMode::Append),
    ("IGNORE", SaveMode::Ignore),
    ("ERRORIFEXISTS", SaveMode::ErrorIfExists),
];

impl Parser {
    /// A statement of a Byzer script, in which SET takes the quotes off its value and a query's last `as x` names it.
    pub fn byzer_statement(&mut self) -> Result<Statement> {
        let start = self.span();
        let kind = if self.quoted_set_value().is_some() {
            self.byzer_set()?
        } else if (self.at_query(0) || self.is("("))
            && !self.at_insert()
            && let Some(name) = self.take_result_name()
        {
            temporary_view(name, self.query()?)
        } else {
            return self.statement();
        };
        Ok(Statement { kind, span: self.since(&start) })
    }

    /// Whether the statement's first words show that it is Byzer's alone.
    pub fn at_byzer_only(&self) -> bool {
        let is_byzer_set = |value| self.kind(value) == TokenKind::Block || self.kind(value + 1) != TokenKind::End;
        self.is_any(&["!", "SAVE", "CONNECT"])
            || (self.is("LOAD") && !self.is("LOAD DATA"))
            || self.quoted_set_value().is_some_and(is_byzer_set)
    }

    /// How far ahead the value lies, if this is `set key = "value"` with or without options.
    fn quoted_set_value(&self) -> Option<usize> {
        let value = 1
            + (0..)
                .take_while(|&ahead| self.is("SET") && self.kind(ahead) != TokenKind::End)
                .find(|&ahead| self.is_at(ahead, "="))?;
        let is_quoted = self.at_string(value) || self.kind(value) == TokenKind::Backticked;
        let is_last = self.kind(value + 1) == TokenKind::End;
        let has_options = self.is_at(value + 1, "WHERE") || self.is_at(value + 1, "OPTIONS");
        (has_options || is_quoted && is_last).then_some(value)
    }

    fn byzer_set(&mut self) -> Result<StatementKind> {
        self.expect("SET")?;
        let key = self.setting_key().ok_or_else(|| self.expected("a name"))?;
        self.expect("=")?;
        let Ident { text, span } = self.take();
        let options = self.byzer_options()?;
        let mut set = Set { key, value: SetValue::Text(text.clone()), only_if_unset: false };
        for Property { key, value } in options.iter().filter(|option| option.key.is("type")) {
            match value.to_lowercase().as_str() {
                "text" | "conf" => {}
                "defaultparam" => set.only_if_unset = true,
                "sql" => set.value = SetValue::Query(Box::new(embedded_query(&text, &span)?)),
                _ => {
                    let error = Error::sql(format!("Stoa does not support `set … where type=\"{value}\"`"));
                    return Err(error.at(&key.span).hint("the types are text, conf, defaultParam and sql"));
                }
            }
        }
        Ok(StatementKind::Set(set))
    }

    /// `where a="1" and b="2"`.
    fn byzer_options(&mut self) -> Result<Vec<Property>> {
        let mut options = Vec::new();
        while self.eat_any(if options.is_empty() { &["WHERE", "OPTIONS"] } else { &["AND"] }) {
            options.push(self.property()?);
        }
        Ok(options)
    }

    pub(super) fn byzer_load(&mut self) -> Result<StatementKind> {
        let start = self.span();
        let (format, path) = self.format_and_path()?;
        let span = self.since(&start);
        let mut options = self.byzer_options()?;
        self.expect("AS")?;
        let name = self.ident()?;
        if format.is("hive") {
            return Ok(temporary_view(name, Query::all_of_table(table_name(&path, &span))));
        }
        options.push(Property { key: Ident { text: "path".into(), span }, value: path });
        Ok(StatementKind::CreateTable(Box::new(CreateTable {
            temporary: true,
            if_exists: IfExists::Replace,
            storage: Storage { format: Some(format), options },
            ..CreateTable::named(name.into())
        })))
    }

    pub(super) fn byzer_connect(&mut self) -> Result<StatementKind> {
        if !self.eat("JDBC") {
            return Err(self.unsupported("connections other than `jdbc`"));
        }
        let options = self.byzer_options()?;
        self.expect("AS")?;
        Ok(StatementKind::Connect { name: self.ident()?, options })
    }

    /// `shop.totals`, or ``jdbc.`totals` where url="…"``.
    pub fn result_table(&mut self) -> Result<ResultTable> {
        if self.is("JDBC :") {
            let hint = "write it as in `save`: jdbc.`totals` where url=\"jdbc:sqlite:shop.db\"";
            return Err(self.error("a url names only the database, not the table").hint(hint));
        } else if !self.eat("JDBC .") {
            return self.name().map(ResultTable::Named);
        }
        Ok(ResultTable::Database(self.name()?.to_string(), self.byzer_options()?))
    }

    pub(super) fn byzer_save(&mut self) -> Result<StatementKind> {
        let mode = if self.is_at(1, "AS") { None } else { self.choose(&SAVE_MODES) }.unwrap_or(SaveMode::ErrorIfExists);
        let query = Query::all_of_table(self.name()?);
        self.expect("AS")?;
        let start = self.span();
        let (format, path) = self.format_and_path()?;
        let (target, format) = match &*format.text {
            "hive" => (ExportTarget::Table(table_name(&path, &self.since(&start))), None),
            "jdbc" => (ExportTarget::Database(path), None),
            "excel" | "xlsx" => {
                let error = Error::sql(format!("Stoa does not support `save … as {format}`")).at(&format.span);
                return Err(error.hint("write a workbook with COPY (SELECT …) TO 'book.xlsx'"));
            }
            _ => (ExportTarget::Folder(path), Some(format)),
        };
        let mut options = self.byzer_options()?;
        let partitioned_by = self.list_after("PARTITIONBY", Self::ident)?;
        options.extend(self.byzer_options()?);
        // How many files Spark's tasks should write.
        options.retain(|option| !option.key.is("fileNum"));
        let storage = Storage { format, options };
        Ok(StatementKind::Export(Box::new(Export { query, target, mode, storage, partitioned_by })))
    }
}

fn embedded_query(text: &str, place: &Span) -> Result<Query> {
    let source = SqlText { name: place.source.name.clone(), first_line: place.line(), text: text.into() };
    Parser::new(source.into()).whole(Parser::query)
}

fn temporary_view(name: Ident, query: Query) -> StatementKind {
    let (name, if_exists) = (name.into(), IfExists::Replace);
    let view = CreateView { name, temporary: true, if_exists, columns: Vec::new(), comment: None, query };
    StatementKind::CreateView(Box::new(view))
}

/// The name in ``hive.`db.table` ``.
fn table_name(path: &str, span: &Span) -> Name {
    let ident = |text: &str| Ident { text: text.into(), span: span.clone() };
    match path.split_once('.') {
        Some((database, table)) => Name { qualifier: vec![ident(database)], last: ident(table) },
        None => ident(path).into(),
    }
}
