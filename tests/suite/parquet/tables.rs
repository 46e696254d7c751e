//! Several files as one table: folders, declared columns, and files that differ.

use super::files::{Bench, own_file};

fn lake(files: &[(&str, &str)]) -> Bench {
    let mut bench = Bench::new();
    for (name, query) in files {
        bench.folder.write(format!("lake/{name}.parquet"), own_file(&mut bench.session, query));
    }
    bench
}

#[test]
fn matches_files_by_column_name() {
    let mut bench = lake(&[
        ("day=1/a", "SELECT 1 AS id, 'x' AS name"),
        ("day=2%2F3/b", "SELECT 'y' AS NAME, 2Y AS id, 0.5 AS late"),
        ("day=__HIVE_DEFAULT_PARTITION__/c", "SELECT 3000000000 AS id"),
    ]);
    let cases = [
        ("SELECT name, day FROM '${dir}/lake'", "x,1;y,2/3;NULL,NULL"),
        ("SELECT * FROM parquet.`${dir}/lake` WHERE day IS NOT NULL", "1,x,1;2,y,2/3"),
        ("SELECT right(input_file_name(), 9) FROM '${dir}/lake/*/[ab].parquet'", "a.parquet;b.parquet"),
        ("SELECT id FROM '${dir}/lake'", "error: out of the range of int"),
        (
            "SELECT * FROM read_parquet('${dir}/lake', mergeSchema => true)",
            "1,x,NULL,1;2,y,0.5,2/3;3000000000,NULL,NULL,NULL",
        ),
        ("SELECT * FROM read_parquet('${dir}/lake', header => true)", "error: no option `header`"),
    ];
    cases.into_iter().for_each(|(query, expected)| bench.expect(query, expected));
    let notes = bench.session.take_notes().join("\n");
    assert!(notes.contains("`late` of some Parquet files was left out") && notes.contains("`name` is NULL"), "{notes}");
}

#[test]
fn widens_to_declared_types_but_never_loses_a_digit() {
    let cases = [
        ("7Y", "BIGINT", "7"),
        ("7L", "SMALLINT", "7"),
        ("7", "DOUBLE", "7.0"),
        ("7", "DECIMAL(30,2)", "7.00"),
        ("-1.5", "DECIMAL(4,3)", "-1.500"),
        ("0.5F", "DOUBLE", "0.5"),
        ("array(1, NULL)", "ARRAY<BIGINT>", "\"[1, null]\""),
        ("70000", "SMALLINT", "error: out of the range of smallint"),
        ("10.5", "DECIMAL(4,3)", "error: out of the range of decimal(4,3)"),
        ("1.25", "DECIMAL(9,1)", "error: is decimal(9,1), but is stored as decimal(3,2)"),
        ("7L", "DOUBLE", "error: stored as bigint"),
        ("0.1D", "FLOAT", "error: stored as double"),
        ("7", "STRING", "error: stored as int"),
        ("7", "DATE", "error: stored as int"),
        ("7", "ARRAY<INT>", "error: stored as int"),
        ("array(7)", "INT", "error: stored as array<int>"),
    ];
    for (value, declared, expected) in cases {
        let mut bench = lake(&[("n=5/a", &format!("SELECT {value} AS c"))]);
        let view = format!(
            "CREATE TEMPORARY VIEW t (n INT, absent DATE, c {declared}) USING parquet OPTIONS (path '${{dir}}/lake')"
        );
        bench.session.execute(&view).unwrap();
        bench.expect("SELECT n + 1, absent FROM t", "6,NULL");
        bench.expect("SELECT c FROM t", expected);
    }
}

#[test]
fn refuses_folders_with_different_keys() {
    lake(&[("a", "SELECT 1 AS k"), ("k=2/b", "SELECT 1 AS x")])
        .expect("SELECT * FROM '${dir}/lake'", "error: same keys");
}
