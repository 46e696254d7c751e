//! The sqllogictest format, as `tests/cases/README.md` describes it: reading records, and judging their outcome.

use regex::{Regex, RegexBuilder};

use crate::support::Outcome;

/// What the binary is told to print for NULL.
pub const NULL: &str = "__slt_null__";

const TOLERANCE: f64 = 1e-9;

type Row = Vec<String>;

pub struct Record {
    pub line: usize,
    pub sql: String,
    pub expected: Expected,
}

pub enum Expected {
    Success,
    Failure(Regex),
    Rows { types: String, in_any_order: bool, rows: Vec<Row> },
}

/// The records that apply to Stoa. Panics on a malformed one.
pub fn parse(text: &str) -> Vec<Record> {
    let mut lines = text.split('\n').zip(1..);
    let (mut records, mut applies) = (Vec::new(), true);
    while let Some((header, line)) = lines.find(|(text, _)| !text.trim().is_empty() && !text.starts_with('#')) {
        let words: Vec<_> = header.split_whitespace().collect();
        if let [condition @ ("skipif" | "onlyif"), engine, ..] = words[..] {
            applies &= (engine == "stoa") == (condition == "onlyif");
            continue;
        }
        let body: Vec<_> = lines.by_ref().map(|(text, _)| text).take_while(|text| !text.is_empty()).collect();
        let (sql, rest) = body.split_at(body.iter().position(|text| *text == "----").unwrap_or(body.len()));
        assert!(!sql.is_empty(), "line {line}: no SQL");
        let expected = match words[..] {
            ["statement", "ok"] => Expected::Success,
            ["statement" | "query", "error", ..] => {
                let pattern = header.trim_end().splitn(3, ' ').nth(2).unwrap_or("");
                Expected::Failure(RegexBuilder::new(pattern).case_insensitive(true).build().unwrap())
            }
            ["query", types] | ["query", types, "rowsort" | "nosort"] => Expected::Rows {
                types: types.into(),
                in_any_order: words.get(2) == Some(&"rowsort"),
                rows: rest.iter().skip(1).map(|row| row.split('\t').map(String::from).collect()).collect(),
            },
            _ => panic!("line {line}: not a record: {header:?}"),
        };
        if std::mem::replace(&mut applies, true) {
            records.push(Record { line, sql: sql.join("\n"), expected });
        }
    }
    records
}

impl Expected {
    /// Says what happened instead, unless the outcome is the expected one.
    pub fn judge(&self, Outcome { code, stdout, stderr }: &Outcome) -> Result<(), String> {
        match (self, code) {
            _ if stderr.contains("panicked") => Err(stderr.clone()),
            (Self::Failure(pattern), Some(1)) if pattern.is_match(stderr) => Ok(()),
            (Self::Failure(pattern), _) => {
                Err(format!("expected an error matching /{pattern}/, got exit {code:?}: {stderr}"))
            }
            (Self::Success, Some(0)) => Ok(()),
            (Self::Rows { types, in_any_order, rows }, Some(0)) => compare(types, *in_any_order, rows.clone(), stdout),
            _ => Err(format!("exit {code:?}: {stderr}")),
        }
    }
}

fn compare(types: &str, in_any_order: bool, mut expected: Vec<Row>, stdout: &str) -> Result<(), String> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(stdout.as_bytes());
    let records = reader.records().map(|record| Ok(record?.iter().map(cell).collect()));
    let mut actual: Vec<Row> = records.collect::<csv::Result<_>>().map_err(|cause| format!("not CSV: {cause}"))?;
    if actual.is_empty() || actual.remove(0).len() != types.len() {
        return Err(format!("no header of {} columns: {stdout:.200}", types.len()));
    }
    // One spelling for each number, so that 1.0E7 and 10000000.0 sort to the same place.
    let spelling = |(letter, cell): (char, &String)| {
        real(letter, cell).map_or(cell.clone(), |number| format!("{:.7e}", number + 0.0))
    };
    for rows in [&mut expected, &mut actual].into_iter().filter(|_| in_any_order) {
        rows.sort_by_cached_key(|row| (Vec::from_iter(types.chars().zip(row).map(spelling)), row.clone()));
    }
    let same_cell = |(letter, (a, b)): (char, (&String, &String))| match (real(letter, a), real(letter, b)) {
        (Some(a), Some(b)) => (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()),
        _ => a == b,
    };
    let same_row = |(a, b): (&Row, &Row)| a.len() == b.len() && types.chars().zip(a.iter().zip(b)).all(same_cell);
    if expected.len() == actual.len() && expected.iter().zip(&actual).all(same_row) {
        return Ok(());
    }
    let show = |rows: &[Row]| Vec::from_iter(rows.iter().take(30).map(|row| row.join("\t"))).join("\n");
    Err(format!("expected {} rows:\n{}\ngot {}:\n{}", expected.len(), show(&expected), actual.len(), show(&actual)))
}

/// The number in a cell of a column that is compared with a tolerance.
fn real(letter: char, cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|number: &f64| letter == 'R' && number.is_finite())
}

fn cell(value: &str) -> String {
    match value {
        NULL => "NULL".into(),
        "" => "(empty)".into(),
        _ => value.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r"),
    }
}

#[test]
fn tells_right_outcomes_from_wrong() {
    let cases = [
        ("query I\nq\n----\n1\n2", 0, "a\n1\n2\n", true),
        ("query I\nq\n----\n1\n2", 0, "a\n2\n1\n", false),
        ("query I rowsort\nq\n----\n1\n2", 0, "a\n2\n1\n", true),
        ("query I\nq\n----\n1", 0, "a\n1\n1\n", false),
        ("query I\nq\n----\n1", 0, "a\n1.0\n", false),
        ("query R\nq\n----\n1.0E7", 0, "a\n10000000.000001\n", true),
        ("query R\nq\n----\n1.0E7", 0, "a\n10000000.1\n", false),
        ("query T\nq\n----\nNULL", 0, "a\n\"\"\n", false),
        ("query T\nq\n----", 0, "", false),
        ("statement ok\nq", 1, "", false),
        ("query error BY zero\nq", 1, "", true),
        ("query error overflow\nq", 1, "", false),
        ("query error zero\nq", 101, "", false),
    ];
    for (record, code, stdout, passes) in cases {
        let outcome = Outcome { code: Some(code), stdout: stdout.into(), stderr: "division by zero".into() };
        assert_eq!(parse(record)[0].expected.judge(&outcome).is_ok(), passes, "{record:?} on {stdout:?}");
    }
}
