//! Tells one statement from another, and parses those that show things or change the session.

use super::cursor::Parser;
use crate::error::{Error, Result};
use crate::sql::ast::{Query, Relation, RelationKind, Set, SetValue, Show, Statement, StatementKind};
use crate::sql::lexer::TokenKind;

#[rustfmt::skip]
const FIRST_WORDS: [&str; 18] = [
    "SELECT", "WITH", "VALUES", "CREATE", "DROP", "ALTER", "INSERT", "TRUNCATE", "LOAD", "COPY", "SET", "RESET", "USE",
    "SHOW", "DESCRIBE", "EXPLAIN", "SUMMARIZE", "CACHE",
];

#[rustfmt::skip]
const MISSING_STATEMENTS: [&str; 22] = [
    "UPDATE", "DELETE", "MERGE", "GRANT", "REVOKE", "BEGIN", "COMMIT", "ROLLBACK", "DECLARE", "EXECUTE", "CALL", "ADD",
    "COMMENT", "REPLACE", "IMPORT", "EXPORT", "RUN", "TRAIN", "REGISTER", "INCLUDE", "SOURCE", "DFS",
];

impl Parser {
    pub fn statement(&mut self) -> Result<Statement> {
        let start = self.span();
        let kind = self.nested(Self::statement_kind)?;
        Ok(Statement { kind, span: self.since(&start) })
    }

    fn statement_kind(&mut self) -> Result<StatementKind> {
        type Rest = fn(&mut Parser) -> Result<StatementKind>;
        let statements: [(&str, Rest); 26] = [
            ("EXPLAIN", Self::explain),
            ("DESCRIBE", Self::describe),
            ("DESC", Self::describe),
            ("SUMMARIZE", |parser| Ok(StatementKind::Summarize(Box::new(parser.query_or_source()?)))),
            ("SHOW", |parser| parser.show().map(StatementKind::Show)),
            ("SET TIME ZONE", Self::time_zone),
            ("SET", Self::set),
            ("RESET", |parser| Ok(StatementKind::Reset(parser.setting_key()))),
            ("USE", Self::use_database),
            ("CACHE", Self::cache),
            ("UNCACHE TABLE", |parser| {
                Ok(StatementKind::Uncache { if_exists: parser.eat("IF EXISTS"), name: parser.name()? })
            }),
            ("CLEAR CACHE", |_| Ok(StatementKind::ClearCache)),
            ("REFRESH TABLE", Self::refresh),
            ("REFRESH", Self::refresh),
            ("MSCK REPAIR TABLE", Self::refresh),
            ("REPAIR TABLE", Self::refresh),
            ("ANALYZE TABLE", Self::refresh),
            ("CREATE", Self::create),
            ("DROP", Self::drop_object),
            ("ALTER", Self::alter),
            ("TRUNCATE TABLE", |parser| {
                Ok(StatementKind::Truncate { table: parser.name()?, partition: parser.partition()? })
            }),
            ("LOAD DATA", Self::load_data),
            ("LOAD", Self::byzer_load),
            ("CONNECT", Self::byzer_connect),
            ("SAVE", Self::byzer_save),
            ("COPY", Self::copy),
        ];
        if let Some(rest) = self.choose(&statements) {
            return rest(self);
        }
        if self.at_insert() {
            return self.insert();
        }
        if self.at_query(0) || self.is("(") {
            return Ok(StatementKind::Query(Box::new(self.query()?)));
        }
        if self.is_any(&MISSING_STATEMENTS) {
            return Err(self.unsupported(&format!("{} statements", self.text(0).to_uppercase())));
        }
        let error = self.expected("a statement");
        Err(if self.at_ident(0) && !self.is_any(&FIRST_WORDS) {
            error.suggest(self.text(0), FIRST_WORDS)
        } else {
            error
        })
    }

    fn explain(&mut self) -> Result<StatementKind> {
        let analyze = self.eat("ANALYZE");
        self.eat_any(&["EXTENDED", "FORMATTED", "COST", "CODEGEN"]);
        Ok(StatementKind::Explain { analyze, statement: Box::new(self.statement()?) })
    }

    /// Takes one of `words` unless it is the statement's last word, and so a name.
    fn eat_before_name(&mut self, words: &[&str]) -> bool {
        self.kind(1) != TokenKind::End && !self.is_at(1, ".") && self.eat_any(words)
    }

    fn describe(&mut self) -> Result<StatementKind> {
        if self.eat_before_name(&["FUNCTION"]) {
            self.eat_before_name(&["EXTENDED"]);
            return if self.at_end() {
                Err(self.expected("a function"))
            } else {
                Ok(StatementKind::DescribeFunction(self.take()))
            };
        }
        if self.eat_before_name(&["QUERY"]) || !self.eat_before_name(&["TABLE"]) && (self.at_query(0) || self.is("(")) {
            return Ok(StatementKind::DescribeQuery(Box::new(self.query()?)));
        }
        let extended = self.eat_before_name(&["EXTENDED", "FORMATTED"]);
        Ok(match self.unaliased_source()? {
            Relation { kind: RelationKind::Named(name), .. } => StatementKind::DescribeTable { name, extended },
            source => StatementKind::DescribeQuery(Box::new(Query::all_of(source))),
        })
    }

    fn unaliased_source(&mut self) -> Result<Relation> {
        let start = self.span();
        Ok(Relation { kind: self.source()?, alias: None, span: self.since(&start) })
    }

    /// A query, or all of a table or file.
    pub(super) fn query_or_source(&mut self) -> Result<Query> {
        if self.at_query(0) || self.is("(") { self.query() } else { self.unaliased_source().map(Query::all_of) }
    }

    fn show(&mut self) -> Result<Show> {
        if self.eat_any(&["DATABASES", "SCHEMAS", "NAMESPACES"]) {
            return Ok(Show::Databases { pattern: self.show_pattern() });
        }
        if let Some(views_only) = self.choose(&[("TABLES", false), ("VIEWS", true)]) {
            let database = if self.eat_any(&["FROM", "IN"]) { Some(self.ident()?) } else { None };
            return Ok(Show::Tables { database, pattern: self.show_pattern(), views_only });
        }
        if self.eat_any(&["FUNCTIONS", "ALL FUNCTIONS", "SYSTEM FUNCTIONS"]) {
            return Ok(Show::Functions { pattern: self.show_pattern() });
        }
        if self.eat_any(&["COLUMNS FROM", "COLUMNS IN"]) {
            let mut table = self.name()?;
            if self.eat_any(&["FROM", "IN"]) {
                table.qualifier = vec![self.ident()?];
            }
            return Ok(Show::Columns(table));
        }
        if self.eat("PARTITIONS") {
            return Ok(Show::Partitions { table: self.name()?, partition: self.partition()? });
        }
        if self.eat("CREATE TABLE") {
            return self.name().map(Show::CreateTable);
        }
        if self.eat("TBLPROPERTIES") {
            return self.name().map(Show::TableProperties);
        }
        Err(self.expected("DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, FUNCTIONS, TBLPROPERTIES or CREATE TABLE"))
    }

    fn show_pattern(&mut self) -> Option<String> {
        self.eat_before_name(&["LIKE"]);
        (self.at_string(0) || self.at_ident(0)).then(|| self.take().text)
    }

    fn use_database(&mut self) -> Result<StatementKind> {
        self.eat_before_name(&["DATABASE", "SCHEMA", "NAMESPACE"]);
        self.ident().map(StatementKind::Use)
    }

    fn cache(&mut self) -> Result<StatementKind> {
        self.eat("LAZY");
        self.expect("TABLE")?;
        let name = self.name()?;
        // These choose among Spark's storage levels.
        self.after("OPTIONS", Self::properties)?;
        let query = if self.eat("AS") || self.at_query(0) { Some(Box::new(self.query()?)) } else { None };
        Ok(StatementKind::Cache { name, query })
    }

    fn refresh(&mut self) -> Result<StatementKind> {
        let table = self.name()?;
        self.partition()?;
        if self.eat("COMPUTE STATISTICS") && !self.eat_any(&["NOSCAN", "FOR ALL COLUMNS"]) {
            self.list_after("FOR COLUMNS", Self::ident)?;
        }
        self.eat_any(&["ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS"]);
        Ok(StatementKind::Refresh(table))
    }

    fn time_zone(&mut self) -> Result<StatementKind> {
        if self.eat("LOCAL") {
            return Ok(StatementKind::SetTimeZone(None));
        }
        if !self.is("INTERVAL") {
            return Ok(StatementKind::SetTimeZone(Some(self.string()?)));
        }
        let start = self.span();
        let offset = self.interval()?;
        let (minutes, rest) = (offset.amount / 60_000_000, offset.amount % 60_000_000);
        if offset.smallest.counts_months() || rest != 0 {
            return Err(Error::sql("a time zone's offset is in hours and minutes").at(&self.since(&start)));
        }
        let sign = if minutes < 0 { '-' } else { '+' };
        Ok(StatementKind::SetTimeZone(Some(format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60))))
    }

    /// Tokens that touch each other, up to an `=`: `hivevar:day`, `spark.sql.ansi.enabled`.
    pub(super) fn setting_key(&mut self) -> Option<String> {
        let mut key = String::new();
        while !self.at_end() && !self.text(0).starts_with(['=', ';']) && (key.is_empty() || self.is_adjacent()) {
            key += &self.take().text;
        }
        Some(key).filter(|key| !key.is_empty())
    }

    /// Hive's SET, whose value is the rest of the statement as it stands, quotes included.
    fn set(&mut self) -> Result<StatementKind> {
        if self.is_any(&["VAR", "VARIABLE"]) && self.at_ident(1) {
            return Err(self
                .unsupported("SQL session variables")
                .hint("write `SET name = value`, and use it as ${name}"));
        }
        let key = self.setting_key();
        let Some(key) = key.clone().filter(|_| !self.at_end()) else {
            return Ok(StatementKind::ShowSettings(key.filter(|key| key != "-v")));
        };
        if !self.text(0).starts_with('=') {
            return Err(self.expected("`=`"));
        }
        let start = self.span();
        while !self.at_end() {
            // Left open, a quote would take the rest of the script for a value.
            if self.kind(0) == TokenKind::Unclosed {
                return Err(self.expected("a value"));
            }
            self.skip(1);
        }
        let value = SetValue::Text(self.since(&start).text()[1..].trim().to_owned());
        Ok(StatementKind::Set(Set { key, value, only_if_unset: false }))
    }
}
