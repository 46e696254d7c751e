//! The FROM clause: tables, files, joins, LATERAL VIEW, PIVOT and UNPIVOT.

use super::cursor::Parser;
use crate::column::DataType;
use crate::error::Result;
use crate::sql::ast::{
    Alias, BinaryOperator, Call, Expr, ExprKind, Ident, Join, JoinCondition, JoinKind, LateralView, Literal, Name,
    Pivot, Query, QueryBody, Relation, RelationKind, Select, Step, Unpivot,
};
use crate::sql::lexer::TokenKind;

const JOIN_KINDS: [(&str, JoinKind); 12] = [
    ("INNER", JoinKind::Inner),
    ("CROSS", JoinKind::Inner),
    ("LEFT SEMI", JoinKind::Semi),
    ("LEFT ANTI", JoinKind::Anti),
    ("LEFT OUTER", JoinKind::Left),
    ("LEFT", JoinKind::Left),
    ("RIGHT OUTER", JoinKind::Right),
    ("RIGHT", JoinKind::Right),
    ("FULL OUTER", JoinKind::Full),
    ("FULL", JoinKind::Full),
    ("SEMI", JoinKind::Semi),
    ("ANTI", JoinKind::Anti),
];

/// The words that make ``word.`path` `` a file rather than a table of a database.
const FILE_FORMATS: [&str; 10] = ["csv", "tsv", "parquet", "json", "text", "orc", "avro", "excel", "xlsx", "delta"];

impl Parser {
    pub(super) fn joined_relations(&mut self) -> Result<Relation> {
        self.chain(|parser| {
            let start = parser.span();
            let first = parser.relation()?;
            let mut steps = Vec::new();
            while let Some(step) = parser.step()? {
                steps.push(step);
                parser.grow()?;
            }
            if steps.is_empty() {
                return Ok(first);
            }
            Ok(Relation { kind: RelationKind::Chain(Box::new(first), steps), alias: None, span: parser.since(&start) })
        })
    }

    fn step(&mut self) -> Result<Option<Step>> {
        Ok(Some(if self.eat("LATERAL VIEW") {
            Step::LateralView(self.lateral_view()?)
        } else if self.eat("PIVOT") {
            Step::Pivot(self.pivot()?)
        } else if self.eat("UNPIVOT") {
            Step::Unpivot(self.unpivot()?)
        } else {
            return Ok(self.join()?.map(Step::Join));
        }))
    }

    fn join(&mut self) -> Result<Option<Box<Join>>> {
        let is_comma = self.eat(",");
        let natural = !is_comma && self.eat("NATURAL");
        let kind = if is_comma { None } else { self.choose(&JOIN_KINDS) };
        if natural || kind.is_some() {
            self.expect("JOIN")?;
        } else if !is_comma && !self.eat("JOIN") {
            return Ok(None);
        }
        let lateral = self.eat("LATERAL");
        let right = self.relation()?;
        let condition = if natural {
            JoinCondition::Natural
        } else if !is_comma && self.eat("ON") {
            JoinCondition::On(self.expr()?)
        } else if !is_comma && self.eat("USING") {
            JoinCondition::Using(self.tuple(Self::ident)?)
        } else {
            JoinCondition::None
        };
        Ok(Some(Box::new(Join { kind: kind.unwrap_or(JoinKind::Inner), lateral, right, condition })))
    }

    /// One table, file, function or subquery, with its alias.
    pub(super) fn relation(&mut self) -> Result<Relation> {
        let start = self.span();
        let kind = if self.at_parenthesized_query() {
            RelationKind::Derived(self.subquery()?)
        } else if self.is("(") {
            let inner = self.nested(|parser| parser.parenthesized(Self::joined_relations))?;
            RelationKind::Chain(Box::new(inner), Vec::new())
        } else if self.eat("VALUES") {
            RelationKind::Values(self.list(Self::row)?)
        } else {
            self.source()?
        };
        let span = self.since(&start);
        let mut relation = Relation { kind, alias: None, span };
        if self.eat("TABLESAMPLE") {
            relation = self.sample(relation)?;
        }
        Ok(Relation { alias: self.alias()?.or(relation.alias), ..relation })
    }

    /// `TABLESAMPLE (n ROWS)` is a limit, and `TABLESAMPLE (n PERCENT)` a random filter.
    fn sample(&mut self, table: Relation) -> Result<Relation> {
        if self.is("( BUCKET") {
            return Err(self.unsupported("sampling by bucket").hint("write TABLESAMPLE (10 PERCENT)"));
        }
        self.expect("(")?;
        let (amount, span) = (self.value_expr()?, table.span.clone());
        let alias = match &table.kind {
            RelationKind::Named(name) => Some(Alias { name: name.last.clone(), columns: Vec::new() }),
            _ => None,
        };
        let mut select = Box::new(Select { from: Some(table), ..Select::star(&span) });
        let mut limit = None;
        if self.eat("ROWS") {
            limit = Some(amount);
        } else {
            self.expect("PERCENT")?;
            let node = |kind| Box::new(Expr { kind, span: span.clone() });
            let random =
                ExprKind::Call(Box::new(Call::plain(Ident { text: "rand".into(), span: span.clone() }, Vec::new())));
            let hundred = ExprKind::Literal(Literal::Value(100.into(), DataType::Int));
            let percentile = ExprKind::Binary(BinaryOperator::Multiply, node(random), node(hundred));
            select.filter = Some(*node(ExprKind::Binary(BinaryOperator::Less, node(percentile), Box::new(amount))));
        }
        self.expect(")")?;
        if self.is("REPEATABLE (") {
            return Err(self.unsupported("REPEATABLE samples").hint("filter with `WHERE rand(seed) < 0.1`"));
        }
        let query = Query { limit, ..Query::of(QueryBody::Select(select), span.clone()) };
        Ok(Relation { kind: RelationKind::Derived(Box::new(query)), alias, span })
    }

    /// A table, a file or a table function.
    pub(super) fn source(&mut self) -> Result<RelationKind> {
        if self.at_string(0) {
            return Ok(RelationKind::File { format: None, path: self.take().text });
        }
        if self.is_any(&FILE_FORMATS) && self.is_at(1, ".") && self.kind(2) == TokenKind::Backticked {
            let (format, path) = self.format_and_path()?;
            return Ok(RelationKind::File { format: Some(format), path });
        }
        if !self.at_ident(0) || self.is_any(&["SELECT", "WHERE", "GROUP BY", "ORDER BY", "JOIN", "ON"]) {
            return Err(self.expected("a table"));
        }
        if !self.is_at(1, "(") {
            return self.name().map(RelationKind::Named);
        }
        let name = self.lower_case_word()?;
        let (mut args, mut options) = (Vec::new(), Vec::new());
        for (option, value) in self.table_arguments()? {
            match option {
                Some(option) => options.push((option, value)),
                None => args.push(value),
            }
        }
        Ok(RelationKind::Function { name, args, options })
    }

    /// ``csv.`path` ``.
    pub(super) fn format_and_path(&mut self) -> Result<(Ident, String)> {
        let format = self.lower_case_word()?;
        self.expect(".")?;
        Ok((format, self.ident()?.text))
    }

    pub(super) fn lower_case_word(&mut self) -> Result<Ident> {
        let mut word = self.ident()?;
        word.text.make_ascii_lowercase();
        Ok(word)
    }

    fn table_arguments(&mut self) -> Result<Vec<(Option<Ident>, Expr)>> {
        if self.eat("( )") {
            return Ok(Vec::new());
        }
        self.tuple(|parser| {
            let option = (parser.at_ident(0) && matches!(parser.text(1), "=>" | "=")).then(|| parser.take());
            parser.skip(usize::from(option.is_some()));
            Ok((option, parser.expr()?))
        })
    }

    fn alias(&mut self) -> Result<Option<Alias>> {
        let name = if self.eat("AS") { Some(self.ident()?) } else { self.bare_alias() };
        let Some(name) = name else { return Ok(None) };
        let columns = if self.is("(") { self.tuple(Self::ident)? } else { Vec::new() };
        Ok(Some(Alias { name, columns }))
    }

    fn lateral_view(&mut self) -> Result<Box<LateralView>> {
        let outer = self.eat("OUTER");
        let generator = self.lower_case_word()?;
        let args = self.tuple(Self::expr)?;
        let table = self.bare_alias();
        let mut columns: Vec<_> =
            if self.eat("AS") { Some(self.ident()?) } else { self.bare_alias() }.into_iter().collect();
        if !columns.is_empty() {
            columns.extend(self.list_after(",", Self::ident)?);
        }
        Ok(Box::new(LateralView { outer, generator, args, table, columns }))
    }

    fn pivot(&mut self) -> Result<Box<Pivot>> {
        let aggregates = self.expect("(").and_then(|()| self.list(Self::select_item))?;
        self.expect("FOR")?;
        let columns = self.one_or_tuple(Self::operand)?;
        self.expect("IN")?;
        let values = self.tuple(Self::select_item)?;
        self.expect(")")?;
        Ok(Box::new(Pivot { aggregates, columns, values, alias: self.alias()? }))
    }

    fn unpivot(&mut self) -> Result<Box<Unpivot>> {
        let include_nulls = self.choose(&[("INCLUDE NULLS", true), ("EXCLUDE NULLS", false)]) == Some(true);
        self.expect("(")?;
        let value_columns = self.one_or_tuple(Self::ident)?;
        self.expect("FOR")?;
        let name_column = self.ident()?;
        self.expect("IN")?;
        let sources = self.tuple(Self::unpivot_source)?;
        self.expect(")")?;
        Ok(Box::new(Unpivot { include_nulls, value_columns, name_column, sources, alias: self.alias()? }))
    }

    fn unpivot_source(&mut self) -> Result<(Vec<Name>, Option<Ident>)> {
        let columns = self.one_or_tuple(Self::name)?;
        self.eat("AS");
        Ok((columns, (self.at_ident(0) || self.at_string(0)).then(|| self.take())))
    }
}
