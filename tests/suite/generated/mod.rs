//! Random queries must give one answer however the engine is set up, and that answer must be DuckDB's.
//!
//! `STOA_SEEDS=100..5000` chooses the seeds. Each gives a set of tables and twenty queries.

mod expression;
mod query;

use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::process::{Command, Stdio};

use query::Generator;
use stoa::Session;

use crate::support::in_project;

const QUERIES_PER_SEED: usize = 20;

/// Threads, and the settings under test.
const SETUPS: [(usize, &str); 4] = [
    (1, "SET stoa.optimizer = false"),
    (8, "SET stoa.batchRows = 7"),
    (1, "SET stoa.batchRows = 1"),
    (2, "SET stoa.batchRows = 4; SET stoa.alwaysSpill = true"),
];

/// Sorted rows, or the error.
type Answer = Result<Vec<Vec<Option<String>>>, String>;

fn seeds() -> Range<u64> {
    let range = std::env::var("STOA_SEEDS").unwrap_or("0..15".into());
    let (start, end) = range.split_once("..").expect("STOA_SEEDS is a range such as 0..100");
    start.parse().unwrap()..end.parse().unwrap()
}

fn session(threads: usize, setup: &str) -> Session {
    let mut session = Session::new();
    session.set_threads(threads);
    session.execute(setup).unwrap();
    session
}

fn answer(session: &mut Session, sql: &str) -> Answer {
    let rows = session.query(sql).and_then(|rows| rows.into_values()).map_err(|error| error.to_string())?;
    let mut rows: Vec<_> =
        rows.iter().map(|row| Vec::from_iter(row.iter().map(|cell| cell.as_str().map(String::from)))).collect();
    rows.sort();
    Ok(rows)
}

/// Describes how two answers differ, with the first rows that only one has.
fn difference(ours: &Answer, other: &Answer) -> Option<String> {
    let (Ok(ours), Ok(other)) = (ours, other) else {
        return Some(format!("errors: {:?}, {:?}", ours.as_ref().err(), other.as_ref().err()));
    };
    let same = ours.iter().zip(other).take_while(|(a, b)| a == b).count();
    (ours != other).then(|| {
        format!("{} and {} rows; first {:?} and {:?}", ours.len(), other.len(), ours.get(same), other.get(same))
    })
}

fn report(mut failures: Vec<String>) {
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} failures, the shortest:\n\n{}",
        failures.len(),
        failures[..failures.len().min(6)].join("\n\n")
    );
}

#[test]
fn answers_do_not_depend_on_the_setup() {
    let mut failures = Vec::new();
    for seed in seeds() {
        let (mut generator, tables) = Generator::new(seed);
        let mut plain = session(1, &tables);
        let mut others = SETUPS.map(|(threads, settings)| session(threads, &format!("{tables}{settings}")));
        for sql in (0..QUERIES_PER_SEED).map(|_| generator.query()) {
            let expected = answer(&mut plain, &sql);
            let mut differences =
                others.iter_mut().map(|other| difference(&expected, &answer(other, &sql))).zip(SETUPS);
            failures.extend(
                differences.find_map(|(found, setup)| Some(format!("seed {seed}, {setup:?}: {}\n{sql}", found?))),
            );
        }
    }
    report(failures);
}

#[test]
#[ignore = "needs DuckDB in the Python that STOA_PYTHON names"]
fn answers_equal_duckdbs() {
    let mut duckdb = Command::new(std::env::var("STOA_PYTHON").unwrap_or("python3".into()))
        .arg(in_project("tests/suite/generated/ask_duckdb.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut replies = BufReader::new(duckdb.stdout.take().unwrap()).lines();
    let mut ask = |sql: &str| -> Answer {
        writeln!(duckdb.stdin.as_mut().unwrap(), "{}", serde_json::json!(sql)).unwrap();
        serde_json::from_str(&replies.next().expect("DuckDB answers").unwrap()).unwrap()
    };
    let (mut failures, mut compared, mut refused) = (Vec::new(), 0, 0);
    for seed in seeds() {
        let (mut generator, tables) = Generator::new(seed);
        let mut stoa = session(2, &tables);
        ask(&tables).unwrap();
        for sql in (0..QUERIES_PER_SEED).map(|_| generator.query()) {
            // DuckDB lacks some joins, and may compute a remainder before the filter that guards it.
            let Ok(mut theirs) = ask(&sql) else {
                refused += 1;
                continue;
            };
            theirs.sort();
            compared += 1;
            failures.extend(
                difference(&answer(&mut stoa, &sql), &Ok(theirs)).map(|found| format!("seed {seed}: {found}\n{sql}")),
            );
        }
    }
    assert!(duckdb.wait().unwrap().success());
    println!("{compared} queries compared, {refused} refused by DuckDB");
    assert!(refused * 10 < compared);
    report(failures);
}
