//! Windows over a partition that does not fit in memory.

use stoa::{ErrorKind, Session, Value};

const ROWS: i64 = 600_000;

fn short_of_memory() -> Session {
    let mut session = Session::new();
    session.set_threads(2);
    session.set_memory_limit(12 << 20);
    let rows = format!("SELECT id, if(id < {ROWS}, 0, id) AS key, id DIV 100000 AS band FROM range({ROWS} + 1000)");
    session.execute(&format!("CREATE TEMPORARY VIEW t AS {rows}")).unwrap();
    session
}

#[test]
fn a_partition_may_be_larger_than_the_memory() {
    let cases = [
        ("row_number() OVER (w ORDER BY id DESC)", format!("{ROWS} - id")),
        ("rank() OVER (w ORDER BY band)", "band * 100000 + 1".into()),
        ("lead(id, 3, -1) OVER (w ORDER BY id)", format!("if(id + 3 < {ROWS}, id + 3, -1)")),
        ("sum(id) OVER (w ORDER BY id)", "id * (id + 1) DIV 2".into()),
        ("sum(id) OVER (w ORDER BY id ROWS 1 PRECEDING)", "greatest(2 * id - 1, 0)".into()),
        ("count(*) OVER (w ORDER BY key)", ROWS.to_string()),
    ];
    let heavy_keys = [("PARTITION BY key", "t"), ("", "(SELECT * FROM t WHERE key = 0)")];
    for ((call, expected), (partition, rows)) in cases.iter().zip(heavy_keys.iter().cycle()) {
        let call = call.replace("(w", &format!("({partition}"));
        let sql = format!("SELECT count_if(key = 0 AND n = {expected}) FROM (SELECT *, {call} AS n FROM {rows})");
        assert_eq!(short_of_memory().query(&sql).unwrap().into_values().unwrap(), [[Value::Int(ROWS)]], "{call}");
    }
    let needs_all = "SELECT *, max(id) OVER (ORDER BY id RANGE 5 PRECEDING) FROM t";
    assert_eq!(short_of_memory().execute(needs_all).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn pieces_give_what_whole_partitions_do() {
    let rows = "SELECT id, if(id < 150, 0, id % 9) AS key, if(id % 50 < 30, 7, id % 23) AS tie, \
                nullif(id * 7 % 11, 3) AS n, 'some long text ' || id * 13 % 17 AS s FROM range(230)";
    let mut calls = Vec::from_iter(
        ["row_number()", "rank()", "dense_rank()", "percent_rank()", "cume_dist()", "ntile(7)", "ntile(500)"]
            .into_iter()
            .chain(["lag(s)", "lead(n, 40, id)", "lag(n, -2)", "lag(n) IGNORE NULLS", "nth_value(s, 3)"])
            .map(|function| format!("{function} OVER (w)")),
    );
    let frames = ["", "ROWS UNBOUNDED PRECEDING", "ROWS BETWEEN 5 PRECEDING AND 2 PRECEDING", "RANGE 2 PRECEDING"];
    let ends = ["20 PRECEDING", "15 FOLLOWING", "UNBOUNDED FOLLOWING"];
    let frames = frames
        .map(String::from)
        .into_iter()
        .chain(ends.map(|end| format!("ROWS BETWEEN UNBOUNDED PRECEDING AND {end}")));
    for frame in frames {
        let aggregates =
            ["count(*)", "avg(n)", "max(s)", "first(n) IGNORE NULLS", "last(s)", "median(n)", "collect_list(n)"];
        let aggregates = aggregates.into_iter().chain(["sum(n) FILTER (WHERE id % 40 > 25)", "size(collect_set(s)"]);
        calls.extend(
            aggregates.map(|it| format!("{it} OVER (w {frame}){}", if it.starts_with("size") { ")" } else { "" })),
        );
    }
    for (call, window) in
        calls.iter().flat_map(|call| [(call, "(ORDER BY tie"), (call, "(PARTITION BY key ORDER BY tie")])
    {
        let [whole, in_pieces] = ["", "SET stoa.batchRows = 2; SET stoa.alwaysSpill = true;"].map(|setup| {
            let sql = format!("{setup} SELECT id, {} FROM ({rows}) ORDER BY id", call.replace("(w", window));
            Session::new().query(&sql).unwrap().into_values().unwrap()
        });
        assert_eq!(whole, in_pieces, "{call} {window}");
    }
}
