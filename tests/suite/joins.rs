//! Each kind of index that a join may choose, against a join that has none and tries every pair.

use stoa::{Session, Value};

const TABLES: &str = "
    CREATE TEMPORARY VIEW facts AS
    SELECT id, nullif(id * 7 % 11, 3) AS k, nullif(id * 13 % 50, 9) AS v, id * 37 AS sparse FROM range(300);
    CREATE TEMPORARY VIEW bands AS
    SELECT id, nullif(id % 6, 4) AS k, nullif(id * 17 % 45, 5) AS low, nullif(id * 17 % 45 + id % 4, 8) AS high
    FROM range(200);
    CREATE TEMPORARY VIEW once AS SELECT nullif(id * 111, 222) AS k, 'seen' AS flag FROM range(60);
    CREATE TEMPORARY VIEW twice AS SELECT id div 2 * 111 AS k, 'seen' AS flag FROM range(60)";

fn rows(session: &mut Session, query: &str) -> Vec<Vec<Value>> {
    session.query(query).and_then(|rows| rows.into_values()).unwrap_or_else(|error| panic!("{query}: {error}"))
}

#[test]
fn an_index_finds_what_trying_every_pair_does() {
    let cases = [
        ("bands", "b.id", "f.k = b.k AND f.v BETWEEN low AND high"),
        ("bands", "b.id", "f.k <=> b.k AND f.v > low"),
        ("bands", "b.id", "string(f.k) = string(b.k) AND high >= f.v"),
        ("bands", "b.id", "f.k = b.k AND string(f.v) < string(high) AND f.id % 2 = b.id % 2"),
        ("bands", "b.id", "f.v >= low AND f.v < high"),
        ("once", "flag", "f.sparse = b.k"),
        ("once", "flag", "f.sparse <=> b.k AND length(flag) < f.v"),
        ("twice", "flag", "f.sparse = b.k"),
    ];
    for setup in ["SET stoa.batchRows = 4096", "SET stoa.batchRows = 7", "SET stoa.alwaysSpill = true"] {
        let mut session = Session::new();
        session.execute(&format!("{TABLES}; {setup}")).unwrap();
        for (table, column, condition) in cases {
            for kind in ["INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"] {
                let shown = if kind.contains(' ') { "f.id".into() } else { format!("f.id, {column}") };
                let query =
                    |on: &str| format!("SELECT {shown} FROM facts f {kind} JOIN {table} b ON {on} ORDER BY ALL");
                let expected = rows(&mut session, &query(&format!("int({condition}) = 1")));
                assert!(!expected.is_empty(), "{}", query(condition));
                assert_eq!(rows(&mut session, &query(condition)), expected, "{setup}; {}", query(condition));
            }
        }
    }
}

#[test]
fn a_zero_keeps_its_sign_on_the_collected_side() {
    let query = "SELECT string(z) FROM range(100) f
                 JOIN (SELECT id, 0D AS z FROM range(1) UNION ALL SELECT id, double('-0.0') FROM range(1, 2)) b USING (id)
                 ORDER BY id";
    assert_eq!(rows(&mut Session::new(), query), [["0.0".into()], ["-0.0".into()]]);
}
