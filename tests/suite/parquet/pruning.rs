//! Skipping. A part is shown to be skipped by damaging it first: reading it would then fail.

use parquet::file::properties::WriterProperties;

use super::files::{Bench, Leaf, footer, foreign_file, own_file};

/// The file with some pages of one row group overwritten: those of the columns from `first` on.
fn spoilt(file: &[u8], group: usize, first: usize) -> Vec<u8> {
    let mut copy = file.to_vec();
    for (start, length) in footer(file).row_group(group).columns()[first..].iter().map(|column| column.byte_range()) {
        copy[start as usize..][..length as usize].fill(0xFF);
    }
    copy
}

/// Checks that `filter` gives the rows that it gives without pruning, and returns the row groups that it read.
fn groups_read(bench: &mut Bench, file: &[u8], filter: &str) -> String {
    bench.load(file).unwrap();
    let query = format!("SELECT c FROM t WHERE {filter}");
    let unpruned = bench.text(&format!("SELECT c FROM (SELECT c FROM t LIMIT 1000000) WHERE {filter}"));
    bench.expect(&query, &unpruned);
    let is_read = |&group: &usize| {
        bench.load(&spoilt(file, group, 0)).unwrap();
        bench.text(&query).contains("damaged")
    };
    (0..footer(file).num_row_groups()).filter(is_read).map(|group| group.to_string()).collect()
}

#[test]
fn skips_row_groups_that_statistics_rule_out() {
    let numbers = ("int32 c", "1 5|6 NULL 9|10 10|NULL NULL");
    let unsigned = ("int32 c (UINT_32)", "1 4000000000|2 3");
    let floats = ("double c", "1 2|3 NaN|NaN NaN|-0.0 -1");
    let texts = ("binary c (STRING)", "a é|b c");
    let cases = [
        (numbers, "c = 5", "0"),
        (numbers, "c < 6", "0"),
        (numbers, "c <= 6", "01"),
        (numbers, "9 < c", "2"),
        (numbers, "c BETWEEN 9 AND 10", "12"),
        (numbers, "c IN (0, 7, NULL)", "1"),
        (numbers, "c < 2 OR c > 9", "02"),
        (numbers, "c IS NULL", "13"),
        (numbers, "c IS NOT NULL", "012"),
        (numbers, "c > 9.5", "2"),
        (numbers, "c = 10L", "2"),
        (numbers, "c % 2 = 0", "0123"),
        (numbers, "NOT c IN (1, 2)", "0123"),
        (numbers, "string(c) < '2'", "0123"),
        (unsigned, "c > 3", "0"),
        (floats, "c > 100", "12"),
        (floats, "c = double('NaN')", "12"),
        (floats, "c = 0", "23"),
        (texts, "c > 'z'", "0"),
        (texts, "c = 'bb'", "01"),
        (("int32 c (DATE)", "0 1|2 3"), "c >= TIMESTAMP '1970-01-02 00:00:01'", "1"),
        (("int64 c (TIMESTAMP(NANOS,true))", "999 1999|2000 2001"), "c = TIMESTAMP '1970-01-01 00:00:00.000001'", "0"),
        (("int96 c", "2440588/0|2440589/0"), "c < TIMESTAMP '1970-01-02'", "01"),
    ];
    let mut bench = Bench::new();
    for ((column, cells), filter, expected) in cases {
        let groups: Vec<_> = cells.split('|').map(|group| vec![Leaf::flat(group.split(' '))]).collect();
        let file = foreign_file(&format!("optional {column};"), WriterProperties::builder(), &groups);
        assert_eq!(groups_read(&mut bench, &file, filter), expected, "{column}: {filter}");
    }
}

#[test]
fn a_sort_with_a_limit_decodes_other_columns_only_where_its_rows_are() {
    let keys = ["1 5", "6 NULL 9", "9 10", "2 3"];
    let groups = keys.map(|group| vec![Leaf::flat(group.split(' ')); 3]);
    let file =
        foreign_file("optional int32 c; optional int32 d; optional int32 e;", WriterProperties::builder(), &groups);
    let cases = [
        ("ORDER BY c DESC LIMIT 1", "10", "2"),
        ("ORDER BY c DESC LIMIT 2", "10;9", "12"),
        ("ORDER BY c LIMIT 2", "NULL;1", "01"),
        ("ORDER BY c NULLS LAST LIMIT 2", "1;2", "03"),
        ("WHERE c < 9 ORDER BY c DESC LIMIT 1", "6", "1"),
        ("WHERE c > 8 ORDER BY c LIMIT 5", "9;9;10", "12"),
    ];
    let mut bench = Bench::new();
    for (clauses, rows, read) in cases {
        let query = format!("SELECT least(d, e) FROM (SELECT * FROM t {clauses})");
        bench.load(&file).unwrap();
        bench.expect(&query, rows);
        let is_read = |&group: &usize| {
            bench.load(&spoilt(&file, group, 2)).unwrap();
            bench.text(&query).contains("damaged")
        };
        assert_eq!(String::from_iter((0..4).filter(is_read).map(|group| group.to_string())), read, "{clauses}");
    }
}

#[test]
fn writes_statistics_that_bound_its_values() {
    let cases = [
        ("(3), (NULL), (-4)", "c = -4 OR c = 3", "c > 3 OR c < -4"),
        ("('b'), ('é'), ('a')", "c = 'é'", "c < 'a' OR c > 'é' OR c IS NULL"),
        ("(1D), (-2D)", "c = 1", "c > 1 OR c < -2"),
        ("(double('NaN')), (1D)", "c > 5", "c IS NULL"),
        ("(true), (true)", "c = true", "c IS NULL"),
    ];
    let mut bench = Bench::new();
    for (rows, inside, outside) in cases {
        let file = own_file(&mut bench.session, &format!("SELECT * FROM VALUES {rows} AS v(c)"));
        assert_eq!([inside, outside].map(|filter| groups_read(&mut bench, &file, filter)), ["0", ""], "{rows}");
    }
}

#[test]
fn opens_no_file_that_its_folders_rule_out() {
    let mut bench = Bench::new();
    bench.folder.write("lake/dt=20240101/shop=1/a.parquet", "not Parquet");
    bench.folder.write("lake/dt=20240201/shop=2/b.parquet", own_file(&mut bench.session, "SELECT 7 AS c"));
    bench.folder.write("lake/dt=unknown/shop=3/c.parquet", "not Parquet");
    let view = "CREATE TEMPORARY VIEW t (c INT, shop INT) USING parquet OPTIONS (path '${dir}/lake')";
    bench.session.execute(view).unwrap();
    let cases = [
        ("dt = '20240201'", "7"),
        ("substr(dt, 1, 6) = '202402' AND c > 0", "7"),
        ("shop * 2 = 4", "7"),
        ("dt <> 'unknown' AND int(dt) > 20240101", "7"),
        ("input_file_name() LIKE '%b.parquet'", "7"),
        ("shop > 3", ""),
        ("shop = 2 OR c = 1", "error: a.parquet"),
    ];
    for (filter, expected) in cases {
        bench.expect(&format!("SELECT c FROM t WHERE {filter}"), expected);
    }
}
