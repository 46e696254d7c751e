//! Random expressions, in the SQL that Stoa and DuckDB read alike. None of them can fail.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Small,
    /// Integers too far apart to be packed as keys.
    Wide,
    /// Multiples of a quarter, so that sums are exact in any order.
    Double,
    Decimal,
    Text,
    Date,
    Flag,
}

pub const KINDS: [Kind; 9] = {
    use Kind::*;
    [Small, Small, Small, Wide, Double, Decimal, Text, Date, Flag]
};

/// An expression or a column's name, with its kind.
pub type Typed = (String, Kind);

const TEXTS: [&str; 8] =
    ["", "a", "ab", "Zoë", "twelve bytes", "a long shared prefix 1", "a long shared prefix 2", "绿茶礼盒绿茶礼盒"];

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

pub fn literal(rng: &mut Rng, kind: Kind, null_percent: u8) -> String {
    let (value, name) = match kind {
        Kind::Small => (rng.i64(-2..6).to_string(), "BIGINT"),
        Kind::Wide => ((rng.i64(-3..4) * 70_000_000_019).to_string(), "BIGINT"),
        Kind::Double => ((f64::from(rng.i32(-6..12)) / 4.0).to_string(), "DOUBLE"),
        Kind::Decimal => (format!("{}.{}5", rng.i32(0..3), rng.i32(0..3)), "DECIMAL(20, 2)"),
        Kind::Text => (format!("'{}'", pick(rng, &TEXTS)), "STRING"),
        Kind::Date => (format!("'202{}-0{}-28'", rng.i32(3..5), rng.i32(1..4)), "DATE"),
        Kind::Flag => (rng.bool().to_string(), "BOOLEAN"),
    };
    format!("CAST({} AS {name})", if rng.u8(..100) < null_percent { "NULL" } else { &value })
}

/// One of the columns of this kind, or else a literal.
pub fn column(rng: &mut Rng, scope: &[Typed], kind: Kind) -> String {
    let fitting: Vec<_> = scope.iter().filter(|column| column.1 == kind).collect();
    if fitting.is_empty() { literal(rng, kind, 10) } else { pick(rng, &fitting).0.clone() }
}

/// Mostly a bare column.
pub fn any(rng: &mut Rng, scope: &[Typed]) -> Typed {
    let kind = pick(rng, &KINDS);
    if rng.u8(..3) > 0 { pick(rng, scope) } else { (expression(rng, scope, kind, 2), kind) }
}

pub fn expression(rng: &mut Rng, scope: &[Typed], kind: Kind, depth: u8) -> String {
    if depth == 0 {
        return if rng.u8(..5) == 0 { literal(rng, kind, 10) } else { column(rng, scope, kind) };
    }
    let form = rng.u8(..8);
    let mut part = |kind| {
        let depth = rng.u8(..depth);
        expression(rng, scope, kind, depth)
    };
    match (kind, form) {
        (Kind::Flag, 2..) => condition(rng, scope, depth),
        (_, 0) => format!("CASE WHEN {} THEN {} ELSE {} END", part(Kind::Flag), part(kind), part(kind)),
        (_, 1) => format!("coalesce({}, {})", part(kind), part(kind)),
        (_, 2) => format!("nullif({}, {})", part(kind), part(kind)),
        (Kind::Small | Kind::Wide | Kind::Double, 3) => format!("({} + {})", part(kind), part(kind)),
        (Kind::Small, 4) => format!("(({} % 7) * ({} % 5))", part(kind), part(kind)),
        (Kind::Small, 5) => format!("CAST(length({}) AS BIGINT)", part(Kind::Text)),
        (Kind::Small, 6) => format!("CAST(month({}) AS BIGINT)", part(Kind::Date)),
        (Kind::Small, 7) => {
            let divisor = part(kind);
            format!("CASE WHEN {divisor} <> 0 THEN 17 % {divisor} END")
        }
        (Kind::Text, 3) => format!("({} || {})", part(kind), part(kind)),
        (Kind::Text, 4) => format!("substr({}, 2, 14)", part(kind)),
        (Kind::Text, 5) => format!("CAST({} AS STRING)", part(Kind::Wide)),
        _ => format!("greatest({}, {})", part(kind), part(kind)),
    }
}

pub fn condition(rng: &mut Rng, scope: &[Typed], depth: u8) -> String {
    let (form, kind, inner) = (rng.u8(..10), pick(rng, scope).1, depth.saturating_sub(1));
    let operator = pick(rng, &["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"]);
    let left = expression(rng, scope, kind, inner);
    match form {
        0 if depth > 0 => format!("({} AND {})", condition(rng, scope, inner), condition(rng, scope, inner)),
        1 | 2 if depth > 0 => format!("({} OR {})", condition(rng, scope, inner), condition(rng, scope, inner)),
        3 if depth > 0 => format!("(NOT {})", condition(rng, scope, inner)),
        4 => format!("({left} IS {}NULL)", pick(rng, &["", "NOT "])),
        5 => format!("({left} {}IN ({}, {}))", pick(rng, &["", "NOT "]), literal(rng, kind, 0), literal(rng, kind, 15)),
        6 => format!("({} LIKE '{}')", column(rng, scope, Kind::Text), pick(rng, &["a%", "%e%", "_%1"])),
        _ => format!("({left} {operator} {})", expression(rng, scope, kind, 0)),
    }
}

/// A call of an aggregate function, and the casts that give its result one type in both engines.
pub fn aggregate(rng: &mut Rng, scope: &[Typed], modifiers: (&str, &str)) -> Typed {
    let ((value, kind), (distinct, suffix)) = (any(rng, scope), modifiers);
    match (rng.u8(..6), kind) {
        (0, _) => (format!("count(*){suffix}"), Kind::Small),
        (1, _) => (format!("count({distinct}{value}){suffix}"), Kind::Small),
        (2 | 3, Kind::Small) => (format!("CAST(sum({distinct}{value}){suffix} AS BIGINT)"), kind),
        (2 | 3, Kind::Double) => (format!("sum({distinct}{value}){suffix}"), kind),
        (2 | 3, Kind::Decimal) => (format!("CAST(sum({distinct}{value}){suffix} AS DECIMAL(20, 2))"), kind),
        (4, Kind::Double) => (format!("(floor(avg({distinct}{value}){suffix} * 4) / 4)"), kind),
        _ => (format!("{}({value}){suffix}", pick(rng, &["min", "max"])), kind),
    }
}
