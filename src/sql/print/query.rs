//! Queries and their FROM clauses, a clause to a line.

use super::expr::operand;
use super::text::{ToSql, clause, list, list_clause, one_or_tuple, subquery, tuple_clause, when, word};
use crate::sql::ast::{
    Alias, Cte, Expr, GroupBy, Grouping, Ident, Join, JoinCondition, JoinKind, LateralView, Name, Pivot, Query,
    QueryBody, Relation, RelationKind, Select, SelectItem, SetOperator, Step, Unpivot, Window,
};
use crate::sql::parser::with_stack;
use crate::sql::quote::quoted;

impl ToSql for Query {
    fn to_sql(&self) -> String {
        with_stack(|| {
            [
                list_clause("WITH ", &self.with) + when(!self.with.is_empty(), "\n"),
                self.body.to_sql(),
                list_clause("\nORDER BY ", &self.order_by),
                clause("\nLIMIT ", self.limit.as_ref()),
                clause("\nOFFSET ", self.offset.as_ref()),
            ]
            .concat()
        })
    }
}

impl ToSql for Cte {
    fn to_sql(&self) -> String {
        format!("{} AS {}", self.alias.to_sql(), subquery(&self.query))
    }
}

impl ToSql for Alias {
    fn to_sql(&self) -> String {
        self.name.to_sql() + &tuple_clause(" ", &self.columns)
    }
}

impl ToSql for QueryBody {
    fn to_sql(&self) -> String {
        match self {
            Self::Select(select) => select.to_sql(),
            Self::Nested(query) => subquery(&**query),
            Self::SetOperation { operator, all, inputs } => {
                let operator = match operator {
                    SetOperator::Union => "UNION",
                    SetOperator::Intersect => "INTERSECT",
                    SetOperator::Except => "EXCEPT",
                };
                Vec::from_iter(inputs.iter().map(Query::to_sql)).join(&format!("\n{operator}{}\n", when(*all, " ALL")))
            }
        }
    }
}

impl ToSql for Select {
    fn to_sql(&self) -> String {
        [
            format!("SELECT {}{}", when(self.distinct, "DISTINCT "), self.items.to_sql()),
            clause("\nFROM ", self.from.as_ref()),
            clause("\nWHERE ", self.filter.as_ref()),
            clause("\nGROUP BY ", self.group_by.as_ref()),
            clause("\nHAVING ", self.having.as_ref()),
            list_clause("\nWINDOW ", &self.windows),
            clause("\nQUALIFY ", self.qualify.as_ref()),
        ]
        .concat()
    }
}

impl ToSql for (Ident, Window) {
    fn to_sql(&self) -> String {
        format!("{} AS {}", self.0.to_sql(), self.1.to_sql())
    }
}

impl ToSql for SelectItem {
    fn to_sql(&self) -> String {
        match &self.aliases[..] {
            [] => self.expr.to_sql(),
            aliases => format!("{} AS {}", self.expr.to_sql(), one_or_tuple(aliases)),
        }
    }
}

impl ToSql for GroupBy {
    fn to_sql(&self) -> String {
        match self {
            Self::All => "ALL".into(),
            Self::Elements(elements) => elements.to_sql(),
        }
    }
}

impl ToSql for Grouping {
    fn to_sql(&self) -> String {
        match self {
            Self::Keys(keys) => one_or_tuple(keys),
            Self::Rollup(groups) => format!("ROLLUP ({})", rows(groups)),
            Self::Cube(groups) => format!("CUBE ({})", rows(groups)),
            Self::Sets { keys, sets } => {
                format!("{}{}GROUPING SETS ({})", keys.to_sql(), when(!keys.is_empty(), " "), sets.to_sql())
            }
        }
    }
}

fn rows(rows: &[Vec<Expr>]) -> String {
    list(rows, |row| one_or_tuple(row))
}

impl ToSql for Relation {
    fn to_sql(&self) -> String {
        let source = match &self.kind {
            RelationKind::Named(name) => name.to_sql(),
            RelationKind::File { format: None, path } => path.to_sql(),
            RelationKind::File { format: Some(format), path } => format!("{format}.{}", quoted(path)),
            RelationKind::Function { name, args, options } => {
                let options = options.iter().map(|(key, value)| format!("{} => {}", key.to_sql(), value.to_sql()));
                // Bare, `a = 1` would be an option.
                format!("{}({})", word(name), list(args.iter().map(operand).chain(options), |argument| argument))
            }
            RelationKind::Values(values) => format!("VALUES {}", rows(values)),
            RelationKind::Derived(query) => subquery(&**query),
            RelationKind::Chain(inner, steps) if steps.is_empty() => format!("({})", with_stack(|| inner.to_sql())),
            RelationKind::Chain(first, steps) => {
                steps.iter().fold(first.to_sql(), |chain, step| chain + "\n" + &step.to_sql())
            }
        };
        source + &clause(" AS ", self.alias.as_ref())
    }
}

impl ToSql for Step {
    fn to_sql(&self) -> String {
        match self {
            Self::Join(join) => join.to_sql(),
            Self::LateralView(view) => view.to_sql(),
            Self::Pivot(pivot) => pivot.to_sql(),
            Self::Unpivot(unpivot) => unpivot.to_sql(),
        }
    }
}

impl ToSql for Join {
    fn to_sql(&self) -> String {
        let kind = match self.kind {
            JoinKind::Inner => when(self.condition == JoinCondition::None, "CROSS "),
            JoinKind::Left => "LEFT ",
            JoinKind::Right => "RIGHT ",
            JoinKind::Full => "FULL ",
            JoinKind::Semi => "LEFT SEMI ",
            JoinKind::Anti => "LEFT ANTI ",
        };
        let condition = match &self.condition {
            JoinCondition::None | JoinCondition::Natural => String::new(),
            JoinCondition::On(condition) => clause(" ON ", Some(condition)),
            JoinCondition::Using(columns) => tuple_clause(" USING ", columns),
        };
        let natural = when(self.condition == JoinCondition::Natural, "NATURAL ");
        format!("{natural}{kind}JOIN {}{}{condition}", when(self.lateral, "LATERAL "), self.right.to_sql())
    }
}

impl ToSql for LateralView {
    fn to_sql(&self) -> String {
        format!("LATERAL VIEW {}{}({})", when(self.outer, "OUTER "), word(&self.generator), self.args.to_sql())
            + &clause(" ", self.table.as_ref())
            + &list_clause(" AS ", &self.columns)
    }
}

impl ToSql for Pivot {
    fn to_sql(&self) -> String {
        let columns = list(&self.columns, operand);
        let columns = if self.columns.len() == 1 { columns } else { format!("({columns})") };
        format!("PIVOT ({} FOR {columns} IN ({}))", self.aggregates.to_sql(), self.values.to_sql())
            + &clause(" AS ", self.alias.as_ref())
    }
}

impl ToSql for Unpivot {
    fn to_sql(&self) -> String {
        let source =
            |(columns, label): &(Vec<Name>, Option<Ident>)| one_or_tuple(columns) + &clause(" AS ", label.as_ref());
        format!(
            "UNPIVOT {}({} FOR {} IN ({})){}",
            when(self.include_nulls, "INCLUDE NULLS "),
            one_or_tuple(&self.value_columns),
            self.name_column.to_sql(),
            list(&self.sources, source),
            clause(" AS ", self.alias.as_ref()),
        )
    }
}
