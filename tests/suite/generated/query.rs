//! Random tables, and random queries over them whose rows are fully determined.

use fastrand::Rng;

use super::expression::{KINDS, Kind, Typed, aggregate, any, column, condition, expression, literal, pick};

/// A query that may give more rows than this is cut, so that joins of joins stay small.
const MOST_ROWS: usize = 150;

/// A query whose columns are `c0`, `c1` and so on.
#[derive(Clone)]
struct Relation {
    sql: String,
    kinds: Vec<Kind>,
    most_rows: usize,
}

pub struct Generator {
    rng: Rng,
    tables: Vec<Relation>,
    aliases: usize,
}

impl Generator {
    /// Also returns the statements that define its tables.
    pub fn new(seed: u64) -> (Self, String) {
        let (mut rng, mut tables, mut setup) = (Rng::with_seed(seed), Vec::new(), String::new());
        for table in 0..4 {
            let kinds: Vec<Kind> = (0..rng.usize(2..6)).map(|_| pick(&mut rng, &KINDS)).chain([Kind::Small]).collect();
            let (rows, null_percent) = (pick(&mut rng, &[1, 3, 12, 40, 120]), pick(&mut rng, &[0, 10, 40]));
            let mut row = |_| format!("({})", list(kinds.iter().map(|&kind| literal(&mut rng, kind, null_percent))));
            let (values, names) =
                (list((0..rows).map(&mut row)), list((0..kinds.len()).map(|index| format!("c{index}"))));
            setup += &format!(
                "CREATE OR REPLACE TEMPORARY VIEW t{table} AS SELECT * FROM (VALUES {values}) AS v({names});\n"
            );
            tables.push(Relation { sql: format!("SELECT * FROM t{table}"), kinds, most_rows: rows });
        }
        (Self { rng, tables, aliases: 0 }, setup)
    }

    /// A query whose columns are all text that both engines spell alike.
    pub fn query(&mut self) -> String {
        let depth = self.rng.u8(1..5);
        let (from, scope, _) = self.source(depth);
        let text = |(name, kind): &Typed| match kind {
            Kind::Double => format!("CAST(CAST({name} * 4 AS BIGINT) AS STRING)"),
            _ => format!("CAST({name} AS STRING)"),
        };
        let shown = self.rng.usize(1..=scope.len());
        format!("SELECT {} FROM {from}", list(scope.iter().rev().take(shown).map(text)))
    }

    /// A relation as an item of FROM, with its columns and its most rows.
    fn source(&mut self, depth: u8) -> (String, Vec<Typed>, usize) {
        let relation = self.relation(depth);
        self.aliased(&relation)
    }

    fn aliased(&mut self, relation: &Relation) -> (String, Vec<Typed>, usize) {
        self.aliases += 1;
        let column = |(index, &kind): (usize, &Kind)| (format!("r{}.c{index}", self.aliases), kind);
        let scope = relation.kinds.iter().enumerate().map(column).collect();
        (format!("({}) AS r{}", relation.sql, self.aliases), scope, relation.most_rows)
    }

    fn relation(&mut self, depth: u8) -> Relation {
        let Some(inner) = depth.checked_sub(1) else { return pick(&mut self.rng, &self.tables) };
        let relation = match self.rng.u8(..14) {
            0 | 1 => self.filter(inner),
            2..=5 => self.join(inner),
            6 | 7 => self.group(inner),
            8 | 9 => self.window(inner),
            10 => self.set_operation(inner),
            11 | 12 => self.subquery(inner),
            _ => self.read_twice(inner),
        };
        let limit = if self.rng.u8(..10) == 0 { self.rng.usize(..20) } else { MOST_ROWS };
        if relation.most_rows <= limit {
            return relation;
        }
        let (from, scope, _) = self.aliased(&relation);
        let rest = format!("FROM {from} ORDER BY {} LIMIT {limit} OFFSET {}", self.order(&scope), self.rng.usize(..2));
        select(&scope, &rest, limit)
    }

    fn items(&mut self, scope: &[Typed]) -> Vec<Typed> {
        (0..self.rng.usize(2..6)).map(|_| any(&mut self.rng, scope)).collect()
    }

    fn order(&mut self, keys: &[Typed]) -> String {
        let mut way =
            || format!("{} NULLS {}", pick(&mut self.rng, &["ASC", "DESC"]), pick(&mut self.rng, &["FIRST", "LAST"]));
        list(keys.iter().map(|(key, _)| format!("{key} {}", way())))
    }

    fn filter(&mut self, depth: u8) -> Relation {
        let (from, scope, rows) = self.source(depth);
        let mut items = self.items(&scope);
        let mut test = condition(&mut self.rng, &scope, 2);
        let divisor = column(&mut self.rng, &scope, Kind::Small);
        // The remainder fails on any row that slips past the filter.
        if self.rng.u8(..3) == 0 && !divisor.starts_with("CAST") {
            items.push((format!("(17 % {divisor})"), Kind::Small));
            test = format!("{divisor} <> 0");
        }
        select(&items, &format!("FROM {from} WHERE {test}"), rows)
    }

    /// Mostly equalities between the two sides, and sometimes more.
    fn link(&mut self, left: &[Typed], right: &[Typed]) -> String {
        let mut terms = Vec::new();
        for _ in 0..pick(&mut self.rng, &[1, 1, 1, 2]) {
            let (key, kind) = pick(&mut self.rng, left);
            let operator = pick(&mut self.rng, &["=", "=", "=", "=", "IS NOT DISTINCT FROM", "<", ">="]);
            terms.push(format!("({key} {operator} {})", column(&mut self.rng, right, kind)));
        }
        if self.rng.u8(..3) == 0 {
            terms.push(condition(&mut self.rng, &[left, right].concat(), 1));
        }
        terms.join(" AND ")
    }

    fn join(&mut self, depth: u8) -> Relation {
        let (mut from, mut scope, mut rows) = self.source(depth);
        for _ in 0..pick(&mut self.rng, &[1, 1, 2]) {
            let depth = self.rng.u8(..=depth);
            let (right, columns, right_rows) = self.source(depth);
            let kind = pick(&mut self.rng, &["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"]);
            from += &format!(" {kind} JOIN {right} ON {}", self.link(&scope, &columns));
            if !matches!(kind, "SEMI" | "ANTI") {
                scope.extend(columns);
                rows = (rows + 1) * (right_rows + 1);
            }
            if rows > 2000 {
                break;
            }
        }
        let test = if self.rng.bool() { condition(&mut self.rng, &scope, 1) } else { "true".into() };
        select(&self.items(&scope), &format!("FROM {from} WHERE {test}"), rows)
    }

    fn group(&mut self, depth: u8) -> Relation {
        let (from, mut scope, rows) = self.source(depth);
        self.rng.shuffle(&mut scope);
        let mut items: Vec<Typed> = scope.iter().take(self.rng.usize(..4)).cloned().collect();
        let keys = list(items.iter().map(|(key, _)| key.clone()));
        let by = match self.rng.u8(..8) {
            _ if items.is_empty() => String::new(),
            // Over no rows, Spark gives no grand total where DuckDB does.
            0 => format!("GROUP BY {} ({keys}) HAVING count(*) > 0", pick(&mut self.rng, &["ROLLUP", "CUBE"])),
            1 => format!("GROUP BY {keys} HAVING count(*) > 1"),
            _ => format!("GROUP BY {keys}"),
        };
        for _ in 0..self.rng.usize(usize::from(items.is_empty())..4) {
            let distinct = pick(&mut self.rng, &["", "", "DISTINCT "]);
            let filter = format!(" FILTER (WHERE {})", condition(&mut self.rng, &scope, 0));
            let filter = pick(&mut self.rng, &["", "", &filter]);
            items.push(aggregate(&mut self.rng, &scope, (distinct, filter)));
        }
        select(&items, &format!("FROM {from} {by}"), if by.is_empty() { 1 } else { rows * 8 })
    }

    fn window(&mut self, depth: u8) -> Relation {
        let (from, mut scope, rows) = self.source(depth);
        self.rng.shuffle(&mut scope);
        let partition = match self.rng.usize(..3) {
            0 => String::new(),
            keys => format!("PARTITION BY {} ", list(scope.iter().rev().take(keys).map(|(key, _)| key.clone()))),
        };
        // Rows that tie on every column are interchangeable, so any order among them gives the same rows.
        let total = format!(" OVER ({partition}ORDER BY {}", self.order(&scope));
        let partial = format!(" OVER ({partition}ORDER BY {}", self.order(&scope[..1]));
        let start = pick(&mut self.rng, &["UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW"]);
        let end = pick(&mut self.rng, &["CURRENT ROW", "2 FOLLOWING", "UNBOUNDED FOLLOWING"]);
        let (value, kind) = pick(&mut self.rng, &scope);
        let call = match self.rng.u8(..8) {
            0 => {
                (format!("CAST({}{total}) AS BIGINT)", pick(&mut self.rng, &["row_number()", "ntile(3)"])), Kind::Small)
            }
            1 => {
                (format!("CAST({}{partial}) AS BIGINT)", pick(&mut self.rng, &["rank()", "dense_rank()"])), Kind::Small)
            }
            2 => (format!("{}({value}, {}){total})", pick(&mut self.rng, &["lag", "lead"]), self.rng.u8(..3)), kind),
            3 => aggregate(&mut self.rng, &scope, ("", &format!(" OVER ({partition})"))),
            4 if matches!(scope[0].1, Kind::Small | Kind::Double) => {
                aggregate(&mut self.rng, &scope, ("", &format!("{partial} RANGE BETWEEN {start} AND {end})")))
            }
            5 => aggregate(&mut self.rng, &scope, ("", &format!("{partial})"))),
            _ => aggregate(&mut self.rng, &scope, ("", &format!("{total} ROWS BETWEEN {start} AND {end})"))),
        };
        let is_count = call.1 == Kind::Small;
        scope.truncate(5);
        scope.push(call);
        let relation = select(&scope, &format!("FROM {from}"), rows);
        if !is_count || self.rng.bool() {
            return relation;
        }
        let (from, scope, _) = self.aliased(&relation);
        select(&scope, &format!("FROM {from} WHERE {} <= 2", scope[scope.len() - 1].0), rows)
    }

    fn set_operation(&mut self, depth: u8) -> Relation {
        let (left, (from, scope, rows)) = (self.relation(depth), self.source(depth));
        let items: Vec<Typed> =
            left.kinds.iter().map(|&kind| (expression(&mut self.rng, &scope, kind, 0), kind)).collect();
        let operation = pick(&mut self.rng, &["UNION", "INTERSECT", "EXCEPT"]);
        let right = select(&items, &format!("FROM {from}"), rows).sql;
        let sql = format!("({}) {operation} {}({right})", left.sql, pick(&mut self.rng, &["", "ALL "]));
        Relation { sql, most_rows: left.most_rows + rows, ..left }
    }

    fn subquery(&mut self, depth: u8) -> Relation {
        let ((from, scope, rows), (inner, columns, _)) = (self.source(depth), self.source(depth / 2));
        let link =
            if self.rng.u8(..3) > 0 { self.link(&scope, &columns) } else { condition(&mut self.rng, &columns, 1) };
        let (not, (value, kind)) = (pick(&mut self.rng, &["", "NOT "]), pick(&mut self.rng, &scope));
        let item = match self.rng.u8(..3) {
            0 => (format!("({not}EXISTS (SELECT 1 FROM {inner} WHERE {link}))"), Kind::Flag),
            1 => {
                let candidate = column(&mut self.rng, &columns, kind);
                (format!("({value} {not}IN (SELECT {candidate} FROM {inner} WHERE {link}))"), Kind::Flag)
            }
            _ => {
                let (call, kind) = aggregate(&mut self.rng, &columns, ("", ""));
                (format!("(SELECT {call} FROM {inner} WHERE {link})"), kind)
            }
        };
        let mut items = self.items(&scope);
        if item.1 == Kind::Flag && self.rng.bool() {
            return select(&items, &format!("FROM {from} WHERE {}", item.0), rows);
        }
        items.push(item);
        select(&items, &format!("FROM {from}"), rows)
    }

    fn read_twice(&mut self, depth: u8) -> Relation {
        let shared = self.relation(depth);
        let name = format!("w{}", self.aliases);
        let reader = Relation { sql: format!("SELECT * FROM {name}"), ..shared.clone() };
        let ((left, mut scope, rows), (right, columns, _)) = (self.aliased(&reader), self.aliased(&reader));
        let rest = format!("FROM {left} LEFT JOIN {right} ON {}", self.link(&scope, &columns));
        scope.extend(columns);
        let joined = select(&self.items(&scope), &rest, rows * rows);
        Relation { sql: format!("WITH {name} AS ({}) {}", shared.sql, joined.sql), ..joined }
    }
}

fn select(items: &[Typed], rest: &str, most_rows: usize) -> Relation {
    let named = list(items.iter().enumerate().map(|(index, (item, _))| format!("{item} AS c{index}")));
    Relation { sql: format!("SELECT {named} {rest}"), kinds: items.iter().map(|item| item.1).collect(), most_rows }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
