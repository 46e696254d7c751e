//! The library's interface, beyond what its doctests show.

use std::thread;

use stoa::{DataType, ErrorKind, Field, Format, Output, Session, Value, Vector};

use crate::support::{Folder, late_fraction};

const ENDLESS: &str = "SELECT id FROM range(1000000000000000)";

fn cell(session: &mut Session, sql: &str) -> Value {
    session.query(sql).unwrap().into_values().unwrap().remove(0).remove(0)
}

#[test]
fn another_thread_sees_progress_and_cancels() {
    let mut session = Session::new();
    let (monitor, canceller) = (session.monitor(), session.canceller());
    assert_eq!(monitor.progress(), None);
    let running = std::thread::spawn(move || session.execute("SELECT max(id % 7) FROM range(9000000000000)"));
    let fraction = || monitor.progress().and_then(|progress| progress.fraction).unwrap_or(0.0);
    while fraction() == 0.0 && !running.is_finished() {
        std::thread::yield_now();
    }
    let seen = fraction();
    canceller.cancel();
    assert_eq!(running.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(seen > 0.0 && seen < 0.5 && monitor.progress().is_none(), "{seen}");
}

#[test]
fn parameters_and_registered_columns_keep_their_values() {
    let cases = [
        (DataType::Boolean, Value::Boolean(true)),
        (DataType::BigInt, Value::Int(i64::MIN)),
        (DataType::Double, Value::Double(0.1)),
        (DataType::Decimal { precision: 30, scale: 2 }, Value::Decimal { unscaled: 10_i128.pow(25), scale: 2 }),
        (DataType::String, "'; DROP VIEW t; -- ${x} :v".into()),
        (DataType::Date, Value::Date(-1)),
        (DataType::Timestamp, Value::Timestamp(1)),
        (DataType::array(DataType::String), Value::Array(vec!["a".into(), Value::Null])),
        (DataType::Int, Value::Null),
    ];
    let mut session = Session::new();
    for (data_type, value) in cases {
        session.set_parameter("v", value.clone());
        session.register("t", [("c", Vector::of(data_type.clone(), [value.clone()]).unwrap())]).unwrap();
        let rows = session.query("SELECT c, :v FROM t").unwrap();
        assert_eq!(rows.fields()[0], Field::new("c", data_type));
        assert_eq!(rows.into_values().unwrap(), [[value.clone(), value]]);
    }
}

#[test]
fn refuses_what_cannot_be_a_table_or_a_result() {
    let mut session = Session::new();
    let numbers = |count| Vector::from(vec![0_i64; count]);
    assert!(session.register("t", [("a", numbers(1)), ("b", numbers(2))]).is_err());
    assert!(session.register("t", [("a", numbers(1)), ("A", numbers(1))]).is_err());
    assert!(session.register("t", []).is_err());
    for sql in ["", "SET a = 1", "SELECT :unset", "SELECT * FROM t"] {
        assert_eq!(session.query(sql).err().map(|error| error.kind()), Some(ErrorKind::Sql), "{sql}");
    }
}

#[test]
fn an_endless_result_streams_in_order_and_stops_when_dropped() {
    let mut session = Session::new();
    let mut next = 0;
    for batch in session.query(ENDLESS).unwrap().take(500) {
        for &id in batch.unwrap().columns()[0].integers().unwrap() {
            assert_eq!(id, next);
            next += 1;
        }
    }
    assert!(next >= 500);
    assert_eq!(cell(&mut session, "SELECT 1"), Value::Int(1));
}

#[test]
fn an_error_after_the_first_batches_ends_the_iteration() {
    let mut session = Session::new();
    let batches: Vec<_> = session.query("SELECT 1 / (id - 2000000) FROM range(2000001)").unwrap().collect();
    let (last, earlier) = batches.split_last().unwrap();
    assert!(!earlier.is_empty() && earlier.iter().all(Result::is_ok));
    assert_eq!(last.as_ref().unwrap_err().kind(), ErrorKind::Data);
}

#[test]
fn cancelling_stops_one_script_and_keeps_the_session() {
    let mut session = Session::new();
    session.execute("CREATE TEMPORARY VIEW v AS SELECT 5").unwrap();
    let canceller = session.canceller();
    let worker = thread::spawn(move || (session.execute(ENDLESS), session));
    while !worker.is_finished() {
        canceller.cancel();
        thread::yield_now();
    }
    let (outcome, mut session) = worker.join().unwrap();
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(cell(&mut session, "SELECT * FROM v"), Value::Int(5));
}

#[test]
fn cached_tables_count_against_the_memory_limit_until_dropped() {
    let mut session = Session::new();
    session.set_memory_limit(1 << 20);
    let cache = |name| format!("CACHE TABLE {name} AS SELECT id FROM range(100000)");
    session.execute(&cache("a")).unwrap();
    assert_eq!(session.execute(&cache("b")).unwrap_err().kind(), ErrorKind::Limit);
    session.execute(&format!("DROP TABLE a; {}", cache("b"))).unwrap();
}

#[test]
fn streamed_types_are_final_from_the_start() {
    for rows in [200_000, 800_000] {
        let folder = Folder::with(&[("late.csv", &late_fraction(rows))]);
        let mut session = Session::new();
        let result = session.query(&format!("SELECT id, n FROM '{}'", folder.path("late.csv").display())).unwrap();
        assert_eq!(result.fields()[1].data_type, DataType::Double);
        let sum: f64 = result.map(|batch| batch.unwrap().columns()[1].doubles().unwrap().iter().sum::<f64>()).sum();
        assert_eq!(sum, rows as f64 + 0.5);
    }
}

#[test]
fn a_table_follows_its_file_unless_it_is_cached() {
    let (folder, mut session) = (Folder::with(&[("t.csv", "n,s\n0,x\n")]), Session::new());
    session.execute(&format!("CREATE TEMPORARY VIEW t AS SELECT * FROM '{}'", folder.path("t.csv").display())).unwrap();
    // Step `n` first writes `n` to the file.
    let steps = [("", 1), ("CACHE TABLE t;", 2), ("", 2), ("REFRESH TABLE t;", 4), ("", 4), ("UNCACHE TABLE t;", 6)];
    for (n, (sql, expected)) in (1..).zip(steps) {
        folder.write("t.csv", format!("n,s\n{n},x\n"));
        assert_eq!(cell(&mut session, &format!("{sql} SELECT n FROM t")), Value::Int(expected), "step {n}");
    }
}

#[test]
fn a_file_is_not_finished_after_a_failed_query() {
    let folder = Folder::with(&[]);
    let mut output = Output::file(folder.path("out"), Some(Format::Markdown)).unwrap();
    assert!(Session::new().write("SELECT 1; SELECT 1 / id FROM range(2)", &mut output).is_err());
    assert!(output.finish().is_err());
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn deep_sql_runs_on_a_small_stack() {
    let sum = format!("SELECT id{} FROM range(1)", " + 1".repeat(900));
    let steps = format!("select 0 as n as t; {}", "select n + 1 as n from t as t;".repeat(200));
    let run = move || [sum, steps].map(|sql| cell(&mut Session::new(), &sql));
    let results = thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
    assert_eq!(results, [Value::Int(900), Value::Int(200)]);
}

#[test]
fn a_limit_hides_no_fault_and_shifts_no_seeded_rand() {
    let (folder, mut session) = (Folder::with(&[]), Session::new());
    session.set_threads(1);
    let [csv, parquet] = ["t.csv", "t.parquet"].map(|name| folder.path(name).display().to_string());
    let rows = "SELECT id, if(id = 50000, 5000000000, id * 7919 % 1000003) AS v FROM range(60000)";
    let view = format!("CREATE TEMPORARY VIEW t (id BIGINT, v INT) USING parquet OPTIONS (path '{parquet}')");
    session.execute(&format!("COPY ({rows}) TO '{csv}'; COPY ({rows}) TO '{parquet}'; {view}")).unwrap();
    let error = session.execute("SELECT * FROM t ORDER BY id LIMIT 1").unwrap_err();
    assert!(error.to_string().contains("out of the range"), "{error}");

    let best = |from: &str| format!("SELECT r FROM (SELECT v, rand(1) AS r FROM {from} ORDER BY v DESC LIMIT 1)");
    assert_eq!(cell(&mut session, &best(&format!("'{csv}'"))), cell(&mut session, &best(&format!("'{parquet}'"))));
}
