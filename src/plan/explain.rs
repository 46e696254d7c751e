//! EXPLAIN: a plan as an indented tree, one line for each node.

use std::sync::Arc;

use hashbrown::HashMap;

use super::node::{AggregateCall, Join, JoinKind, Plan, SharedPlan, Side, SortKey};
use crate::column::print::{self, Notation};
use crate::column::{DataType, Zone};
use crate::expr::{Column, ColumnId, Expr};
use crate::sql::with_stack;

/// Shows `plan`. What `annotate` gives for a node ends its line. A shared source is shown under its first reader.
pub fn explain(plan: &Plan, annotate: &dyn Fn(&Plan) -> Option<String>) -> String {
    let mut labels = Labels::default();
    labels.assign(plan);
    let mut text = String::new();
    labels.tree(plan, "", annotate, &mut text);
    text
}

/// What each column is called: its name, with a number from its second use on.
#[derive(Default)]
struct Labels {
    labels: HashMap<ColumnId, String>,
    uses: HashMap<Arc<str>, usize>,
    first_readers: HashMap<*const SharedPlan, *const Plan>,
}

fn list<T>(items: impl IntoIterator<Item = T>, separator: &str, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(separator)
}

/// The clauses that are not empty, each after its keyword.
fn clauses<const N: usize>(head: &str, clauses: [(&str, String); N]) -> String {
    let given = clauses.iter().filter(|(_, text)| !text.is_empty());
    given.fold(head.to_owned(), |line, (keyword, text)| format!("{line}{keyword}{text}"))
}

impl Labels {
    fn assign(&mut self, plan: &Plan) {
        plan.for_each_node(&mut |node| {
            match node {
                Plan::Shared { source, .. } if !self.first_readers.contains_key(&Arc::as_ptr(source)) => {
                    self.first_readers.insert(Arc::as_ptr(source), node);
                    self.assign(&source.plan);
                }
                Plan::Project { columns, .. } | Plan::Aggregate { keys: columns, .. } => {
                    // A column that is handed on under its own name keeps its label.
                    for (column, value) in columns {
                        let source = value.as_column().filter(|source| source.name == column.name);
                        self.labels.extend(source.map(|source| (column.id, self.column(source))));
                    }
                }
                _ => {}
            }
            for column in node.definitions() {
                self.labels.entry(column.id).or_insert_with(|| {
                    let name = column.name.replace(['\n', '\r'], " ");
                    match self.uses.entry(column.name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
                        1 => name,
                        uses => format!("{name}#{uses}"),
                    }
                });
            }
        });
    }

    fn tree(&self, plan: &Plan, indent: &str, annotate: &dyn Fn(&Plan) -> Option<String>, text: &mut String) {
        text.push_str(&clauses(&self.node(plan), [("  -- ", annotate(plan).unwrap_or_default())]));
        text.push('\n');
        let inputs = match plan {
            Plan::Shared { source, .. } if std::ptr::eq(self.first_readers[&Arc::as_ptr(source)], plan) => {
                vec![&source.plan]
            }
            _ => plan.inputs(),
        };
        for (index, input) in inputs.iter().enumerate() {
            let (branch, trunk) = if index + 1 == inputs.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            text.extend([indent, branch]);
            with_stack(|| self.tree(input, &format!("{indent}{trunk}"), annotate, text));
        }
    }

    fn node(&self, plan: &Plan) -> String {
        let number = |count: Option<usize>| count.map(|count| count.to_string()).unwrap_or_default();
        let defined =
            |columns: &[(Column, Expr)]| list(columns, ", ", |(column, value)| self.named(self.expr(value), column));
        match plan {
            Plan::Scan(scan) => {
                let names = |columns: &[(Column, usize)]| self.columns(columns.iter().map(|(column, _)| column));
                let filters = list(&scan.filters, " AND ", |filter| self.condition(filter));
                let head = format!("Scan {}", scan.table.label());
                clauses(
                    &head,
                    [(": ", names(&scan.columns)), (" checking ", names(&scan.unreturned)), (" where ", filters)],
                )
            }
            Plan::Filter { condition, .. } => format!("Filter {}", self.expr(condition)),
            Plan::Project { columns, .. } => clauses("Project", [(" ", defined(columns))]),
            Plan::Join(join) => self.join(join),
            Plan::Aggregate { keys, aggregates, .. } => {
                let calls = list(aggregates, ", ", |(column, call)| self.named(self.aggregate(call), column));
                clauses("Aggregate", [(" ", calls), (" by ", defined(keys))])
            }
            Plan::Window { partition, order, calls, .. } => {
                let calls = list(calls, ", ", |(column, call)| {
                    self.named(format!("{}({})", call.function.name, self.exprs(&call.arguments)), column)
                });
                clauses(
                    "Window",
                    [(" ", calls), (" partition by ", self.exprs(partition)), (" order by ", self.keys(order))],
                )
            }
            Plan::Sort { keys, limit, distinct, .. } => {
                let name = if *distinct { "Sort distinct" } else { "Sort" };
                clauses(name, [(" by ", self.keys(keys)), (" keep ", number(*limit))])
            }
            Plan::Limit { offset, count, .. } => {
                clauses("Limit", [(" ", number(*count)), (" offset ", number(Some(*offset).filter(|&rows| rows > 0)))])
            }
            Plan::Union { columns, .. } => clauses("Union", [(": ", self.columns(columns))]),
            Plan::Expand { columns, rows, .. } => {
                let rows = list(rows, ", ", |row| format!("({})", self.exprs(row)));
                format!("Expand {rows} AS ({})", self.columns(columns))
            }
            Plan::Explode { array, position, element, outer, .. } => {
                let kind = if *outer { "Explode outer" } else { "Explode" };
                format!("{kind} {} AS ({})", self.expr(array), self.columns([position, element]))
            }
            Plan::Shared { source, .. } => {
                clauses("Shared", [(" ", source.name.clone()), (": ", self.columns(plan.definitions()))])
            }
        }
    }

    fn join(&self, join: &Join) -> String {
        let kind = match &join.kind {
            JoinKind::Mark { column, null_aware: true } => format!("Null-aware mark join AS {}", self.column(column)),
            JoinKind::Mark { column, .. } => format!("Mark join AS {}", self.column(column)),
            JoinKind::Inner if join.keys.is_empty() && join.condition.is_none() => "Cross join".to_owned(),
            other => format!("{other:?} join"),
        };
        let keys = list(&join.keys, " AND ", |key| {
            format!(
                "{} {} {}",
                self.operand(&key.left),
                if key.null_safe { "<=>" } else { "=" },
                self.operand(&key.right)
            )
        });
        let side = if join.build == Side::Left { "left" } else { "right" };
        clauses(&kind, [(" on ", keys), (" where ", self.exprs(&join.condition)), (", building the ", side.to_owned())])
    }

    fn aggregate(&self, call: &AggregateCall) -> String {
        let arguments = if call.arguments.is_empty() { "*".to_owned() } else { self.exprs(&call.arguments) };
        let head = format!("{}({}{arguments})", call.function.name, if call.distinct { "DISTINCT " } else { "" });
        clauses(&head, [(" FILTER ", list(&call.filter, "", |filter| format!("(WHERE {})", self.expr(filter))))])
    }

    fn keys(&self, keys: &[SortKey]) -> String {
        list(keys, ", ", |key| {
            let suffix = match (key.direction.descending, key.direction.nulls_first) {
                (false, true) => "",
                (false, false) => " NULLS LAST",
                (true, false) => " DESC",
                (true, true) => " DESC NULLS FIRST",
            };
            self.expr(&key.expr) + suffix
        })
    }

    fn column(&self, column: &Column) -> String {
        self.labels.get(&column.id).cloned().unwrap_or_else(|| column.name.to_string())
    }

    fn columns<'a>(&self, columns: impl IntoIterator<Item = &'a Column>) -> String {
        list(columns, ", ", |column| self.column(column))
    }

    fn named(&self, value: String, column: &Column) -> String {
        let label = self.column(column);
        if value == label { value } else { format!("{value} AS {label}") }
    }

    fn exprs<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> String {
        list(exprs, ", ", |expr| self.expr(expr))
    }

    /// An operand of AND or OR.
    fn condition(&self, expr: &Expr) -> String {
        if matches!(expr, Expr::And(_) | Expr::Or(_)) { format!("({})", self.expr(expr)) } else { self.expr(expr) }
    }

    fn operand(&self, expr: &Expr) -> String {
        if infix(expr).is_some() { format!("({})", self.expr(expr)) } else { self.condition(expr) }
    }

    fn expr(&self, expr: &Expr) -> String {
        if let Some((left, symbol, right)) = infix(expr) {
            return format!("{} {symbol} {}", self.operand(left), self.operand(right));
        }
        match expr {
            Expr::Column(column) => self.column(column),
            Expr::Literal(value) if !value.stored().is_valid(0) => "NULL".to_owned(),
            Expr::Literal(value) => {
                let text = print::to_string(value.stored(), 0, value.data_type(), &Zone::UTC, Notation::Plain);
                match value.data_type() {
                    DataType::String => format!("'{}'", text.escape_debug()),
                    DataType::Date => format!("DATE '{text}'"),
                    DataType::Timestamp => format!("TIMESTAMP '{text}Z'"),
                    _ => text.replace(['\n', '\r'], " "),
                }
            }
            Expr::Call { function, arguments, .. } => match (function.name, &arguments[..]) {
                (name @ ("cast" | "try_cast"), [value]) => {
                    format!("{name}({} AS {})", self.expr(value), function.returns)
                }
                ("in", [value, options @ ..]) => format!("{} IN ({})", self.operand(value), self.exprs(options)),
                ("[]", [array, index]) => format!("{}[{}]", self.operand(array), self.expr(index)),
                (name, _) => format!("{name}({})", self.exprs(arguments)),
            },
            Expr::And(operands) => list(operands, " AND ", |operand| self.condition(operand)),
            Expr::Or(operands) => list(operands, " OR ", |operand| self.condition(operand)),
            Expr::Case { branches, otherwise } => {
                let branches = list(branches, " ", |(test, result)| {
                    format!("WHEN {} THEN {}", self.expr(test), self.expr(result))
                });
                format!("CASE {branches} ELSE {} END", self.expr(otherwise))
            }
            Expr::Tentative(condition) => format!("tentative({})", self.expr(condition)),
            Expr::Coalesce(operands) => format!("coalesce({})", self.exprs(operands)),
        }
    }
}

/// The parts of a call of an operator that stands between its operands.
fn infix(expr: &Expr) -> Option<(&Expr, &str, &Expr)> {
    let Expr::Call { function, arguments, .. } = expr else { return None };
    let [left, right] = &arguments[..] else { return None };
    (!function.name.starts_with(|first: char| first.is_alphabetic() || first == '[')).then_some((
        left,
        function.name,
        right,
    ))
}
