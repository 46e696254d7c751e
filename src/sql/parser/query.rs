//! Queries: WITH, set operations, SELECT and the clauses after FROM.

use super::cursor::Parser;
use crate::error::Result;
use crate::sql::ast::{
    Alias, Cte, Expr, ExprKind, GroupBy, Grouping, Ident, OrderKey, Query, QueryBody, Relation, Select, SelectItem,
    SetOperator,
};

/// What may follow a select item or a table, and so is not its alias.
#[rustfmt::skip]
const NEVER_ALIASES: [&str; 38] = [
    "SELECT", "FROM", "WHERE", "GROUP BY", "HAVING", "WINDOW", "QUALIFY", "ORDER BY", "SORT BY", "CLUSTER BY",
    "DISTRIBUTE BY", "LIMIT", "OFFSET", "UNION", "INTERSECT", "EXCEPT", "MINUS", "JOIN", "INNER", "CROSS", "LEFT",
    "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL", "ON", "USING", "LATERAL", "PIVOT (", "UNPIVOT", "TABLESAMPLE", "FOR",
    "AS", "INSERT", "CASE", "WITH", "INTO",
];

/// Each level holds more tightly than the one before.
const SET_OPERATORS: [&[(&str, SetOperator)]; 2] = [
    &[("UNION", SetOperator::Union), ("EXCEPT", SetOperator::Except), ("MINUS", SetOperator::Except)],
    &[("INTERSECT", SetOperator::Intersect)],
];

/// What may follow a query in parentheses inside a larger query.
#[rustfmt::skip]
const CONTINUES_QUERY: [&str; 9] =
    [")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER BY", "SORT BY", "LIMIT", "OFFSET"];

impl Parser {
    pub(super) fn at_query(&self, ahead: usize) -> bool {
        let is_column_named_values = self.is_at(ahead, "VALUES ,") || self.is_at(ahead, "VALUES )");
        ["SELECT", "WITH", "VALUES", "FROM", "TABLE"].iter().any(|word| self.is_at(ahead, word))
            && !is_column_named_values
    }

    /// Whether the parentheses that come next hold a query, as `((SELECT 1) UNION …)` does and `((SELECT 1) + 1)` does not.
    pub(super) fn at_parenthesized_query(&self) -> bool {
        let open = (0..).take_while(|&ahead| self.is_at(ahead, "(")).count();
        if open == 0 || !self.at_query(open) {
            return false;
        }
        let mut after = open;
        (1..open).all(|_| {
            after = self.after_closing(after);
            CONTINUES_QUERY.iter().any(|phrase| self.is_at(after, phrase))
        })
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parenthesized(Self::query).map(Box::new)
    }

    pub fn query(&mut self) -> Result<Query> {
        self.nested(|parser| {
            let start = parser.span();
            let with = parser.with_clause()?;
            let mut query = parser.set_operation(0)?;
            query.with = with;
            parser.order_and_limit(&mut query)?;
            query.span = parser.since(&start);
            Ok(query)
        })
    }

    pub(super) fn with_clause(&mut self) -> Result<Vec<Cte>> {
        if self.is("WITH RECURSIVE") && !self.is_at(2, "AS") {
            self.skip(1);
            return Err(self.unsupported("recursive WITH queries"));
        }
        self.list_after("WITH", |parser| {
            let name = parser.ident()?;
            let has_columns = parser.is("(") && !parser.at_parenthesized_query();
            let columns = if has_columns { parser.tuple(Self::ident)? } else { Vec::new() };
            parser.eat("AS");
            Ok(Cte { alias: Alias { name, columns }, query: *parser.subquery()? })
        })
    }

    fn set_operation(&mut self, level: usize) -> Result<Query> {
        let Some(operators) = SET_OPERATORS.get(level) else { return self.query_term() };
        self.chain(|parser| {
            let mut left = parser.set_operation(level + 1)?;
            while let Some(next) = parser.choose(operators) {
                let keeps_repeats = parser.set_quantifier() == Some(false);
                let right = parser.set_operation(level + 1)?;
                let span = left.span.to(&right.span);
                if let QueryBody::SetOperation { operator, all, inputs } = &mut left.body
                    && (*operator, *all) == (next, keeps_repeats)
                {
                    inputs.push(right);
                    left.span = span;
                    if next == SetOperator::Union {
                        continue;
                    }
                } else {
                    let inputs = vec![left, right];
                    left = Query::of(QueryBody::SetOperation { operator: next, all: keeps_repeats, inputs }, span);
                }
                parser.grow()?;
            }
            Ok(left)
        })
    }

    fn query_term(&mut self) -> Result<Query> {
        let start = self.span();
        let body = if self.is("(") {
            QueryBody::Nested(self.subquery()?)
        } else if self.is("SELECT") {
            QueryBody::Select(self.select(None)?)
        } else if self.is("VALUES") || self.eat("TABLE") {
            Query::all_of(self.relation()?).body
        } else if self.eat("FROM") {
            let from = self.joined_relations()?;
            if self.is("SELECT") { QueryBody::Select(self.select(Some(from))?) } else { Query::all_of(from).body }
        } else {
            return Err(self.expected("a query"));
        };
        Ok(Query::of(body, self.since(&start)))
    }

    /// `from` is the FROM clause where, as Hive allows, it came first.
    pub(super) fn select(&mut self, from: Option<Relation>) -> Result<Box<Select>> {
        self.expect("SELECT")?;
        let mut select = Box::new(Select { distinct: self.set_quantifier() == Some(true), from, ..Select::default() });
        select.items = self.list(Self::select_item)?;
        if select.from.is_none() {
            select.from = self.after("FROM", Self::joined_relations)?;
        }
        select.filter = self.after("WHERE", Self::expr)?;
        select.group_by = self.after("GROUP BY", Self::group_by)?;
        select.having = self.after("HAVING", Self::expr)?;
        self.window_clause(&mut select)?;
        select.qualify = self.after("QUALIFY", Self::expr)?;
        Ok(select)
    }

    fn window_clause(&mut self, select: &mut Select) -> Result<()> {
        select.windows.extend(self.list_after("WINDOW", |parser| {
            let name = parser.ident()?;
            parser.expect("AS")?;
            Ok((name, parser.window()?))
        })?);
        Ok(())
    }

    pub(super) fn select_item(&mut self) -> Result<SelectItem> {
        let expr = self.expr()?;
        let aliases =
            if self.eat("AS") { self.one_or_tuple(Self::ident)? } else { self.bare_alias().into_iter().collect() };
        Ok(SelectItem { expr, aliases })
    }

    /// An alias with no AS before it.
    pub(super) fn bare_alias(&mut self) -> Option<Ident> {
        let ends_item = self.is_at(1, ",") || (self.is_at(1, "FROM") && !self.is_any(&["UNION", "AS", "SELECT"]));
        (self.at_ident(0) && (!self.is_any(&NEVER_ALIASES) || (ends_item && !self.is("FROM")))).then(|| self.take())
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        if !self.is("ALL ,") && self.eat("ALL") {
            return Ok(GroupBy::All);
        }
        let elements = self.list(Self::grouping)?;
        if !self.is_any(&["WITH ROLLUP", "WITH CUBE", "GROUPING SETS"]) {
            return Ok(GroupBy::Elements(elements));
        }
        let groups = elements.into_iter().map(|element| match element {
            Grouping::Keys(keys) => Ok(keys),
            _ => Err(self.error("this cannot follow ROLLUP, CUBE or GROUPING SETS")),
        });
        let groups = groups.collect::<Result<Vec<_>>>()?;
        Ok(GroupBy::Elements(vec![if self.eat("WITH ROLLUP") {
            Grouping::Rollup(groups)
        } else if self.eat("WITH CUBE") {
            Grouping::Cube(groups)
        } else {
            self.grouping_sets(groups.concat())?
        }]))
    }

    fn grouping(&mut self) -> Result<Grouping> {
        if self.is("GROUPING SETS") {
            return self.grouping_sets(Vec::new());
        }
        if !self.is_any(&["ROLLUP (", "CUBE ("]) {
            return self.key_group().map(Grouping::Keys);
        }
        let grouping = if self.take().is("CUBE") { Grouping::Cube } else { Grouping::Rollup };
        self.tuple(Self::key_group).map(grouping)
    }

    fn grouping_sets(&mut self, keys: Vec<Expr>) -> Result<Grouping> {
        self.expect("GROUPING SETS")?;
        Ok(Grouping::Sets { keys, sets: self.nested(|parser| parser.tuple(Self::grouping))? })
    }

    /// `()`, `a` or `(a, b)`.
    fn key_group(&mut self) -> Result<Vec<Expr>> {
        if self.eat("( )") { Ok(Vec::new()) } else { self.row() }
    }

    /// The items of `(a, b)`, or a lone expression.
    pub(super) fn row(&mut self) -> Result<Vec<Expr>> {
        Ok(match self.expr()? {
            Expr { kind: ExprKind::Row(items), .. } => items,
            only => vec![only],
        })
    }

    pub(super) fn order_and_limit(&mut self, query: &mut Query) -> Result<()> {
        // With one process there is nothing to distribute.
        self.list_after("DISTRIBUTE BY", Self::expr)?;
        if self.eat_any(&["ORDER BY", "SORT BY", "CLUSTER BY"]) {
            query.order_by = self.list(Self::order_key)?;
        }
        if let QueryBody::Select(select) = &mut query.body {
            self.window_clause(select)?;
        }
        if !self.eat("LIMIT ALL") {
            query.limit = self.after("LIMIT", Self::expr)?;
        }
        if query.limit.is_some() && self.is(",") {
            return Err(self.expected("OFFSET").hint("write `LIMIT count OFFSET skipped`"));
        }
        query.offset = self.after("OFFSET", Self::expr)?;
        Ok(())
    }

    pub(super) fn order_key(&mut self) -> Result<OrderKey> {
        let expr = self.expr()?;
        let descending = self.choose(&[("ASC", false), ("DESC", true)]) == Some(true);
        let nulls_first = self.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]).unwrap_or(!descending);
        Ok(OrderKey { expr, descending, nulls_first })
    }
}
