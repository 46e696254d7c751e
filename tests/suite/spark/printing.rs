//! What `--print` writes, and what it refuses. That Spark gives Stoa's rows for it is for `running` to show.

use crate::support::{Folder, Outcome, in_project};

const FILES: &[(&str, &str)] = &[
    ("plain.csv", "id,day\n1,31/01/2024\n"),
    ("titled.csv", "Sales in May\n\nid,amount\n1,2\n3,4\n"),
    ("german.csv", "id;amount\n1;2,5\n2;1.000,25\n"),
    ("dollars.csv", "id,amount\n1,$2.50\n"),
    ("total.csv", "item,amount\na,1\nTotal,1\n"),
    ("ragged.csv", "a,b\n1,2\n3\n"),
    ("list.csv", "n\n1\n\n2\n"),
    ("_hidden.csv", "n\n1\n"),
    ("a{1,2}*.csv", "n\n1\n"),
    ("broken name.csv", "\"a\n--b\"\n1\n"),
    ("parts/k=a/1.csv", "n\n1\n"),
    ("parts/k=b/2.csv", "n\n2\n"),
    ("copy/in/1.csv", "n\n1\n"),
    ("mine/notes.txt", "keep"),
];

fn print(folder: &Folder, sql: &str) -> Outcome {
    folder.run(&["spark", "--print", "--mount", "obs://bucket=copy", "-e", sql])
}

#[test]
fn states_what_spark_would_take_otherwise() {
    let cases = [
        ("SELECT * FROM 'plain.csv'", "CAST(`id` AS BIGINT)"),
        ("SELECT * FROM 'plain.csv'", "try_to_timestamp(`day`, 'd/M/yyyy')"),
        ("SELECT id FROM 'german.csv'", "sep ';'"),
        ("SELECT * FROM 'a{1,2}*.csv'", r"/a\\{1\\,2\\}\\*.csv'"),
        ("SELECT * FROM 'parts'", "/parts', header"),
        ("SELECT * FROM 'parts/*/*.csv'", "CAST('b' AS STRING) AS `k`"),
        ("SELECT * FROM 'obs://bucket/in'", "path 'obs://bucket/in'"),
        ("DROP TABLE IF EXISTS t; CREATE TABLE t (n INT) USING csv LOCATION 'copy/in'; TABLE t", "CAST(`n` AS INT)"),
        ("SELECT 1", "SET TIME ZONE 'UTC';"),
        ("SET TIME ZONE '+08:00'; SELECT 1", "SET TIME ZONE '+08:00';"),
        ("SET spark.sql.shuffle.partitions = 7; SELECT 1", "SET spark.sql.shuffle.partitions = 7;"),
        (r"SELECT '\u0024{x}''; --'", r"SELECT '\u0024{x}\'; --';"),
        ("SELECT TO_DATETIME('20240131T9', 'YYYYMMDDThh24')", r"'yyyyMMdd\'T\'H'"),
        ("select '1.5' > 1 as big as t", "CAST('1.5' AS DOUBLE) > 1"),
        ("CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT OVERWRITE t SELECT 1, 2", "OverwriteMode = dynamic"),
        (
            "CREATE TABLE t (n INT) PARTITIONED BY (k INT); INSERT OVERWRITE t PARTITION (k = 1) SELECT 1",
            "Mode = static",
        ),
    ];
    let folder = Folder::with(FILES);
    for (sql, expected) in cases {
        let printed = print(&folder, sql).ok();
        assert!(printed.contains(expected), "{sql}: {printed}");
    }
}

#[test]
fn refuses_what_cannot_be_stated_and_names_the_way_out() {
    let workbook = format!("SELECT * FROM '{}'", in_project("testdata/stock.xlsx#Deliveries"));
    let cases = [
        ("SELECT * FROM 'titled.csv'", "title rows", "Parquet"),
        (
            "SELECT sum(amount) FROM 'german.csv'",
            "`2,5` in the column `amount` is written with a decimal comma",
            "Parquet",
        ),
        ("SELECT sum(amount) FROM 'dollars.csv'", "currency sign", "Parquet"),
        ("SELECT * FROM read_csv('total.csv', skipFooter => 1)", "rows at the end", "Parquet"),
        ("SELECT count(*) FROM 'total.csv'", "looks like a total", "skipFooter"),
        ("SELECT count(*) FROM 'ragged.csv'", "line 3", "mode"),
        ("SELECT count(*) FROM read_csv('ragged.csv', mode => 'DROPMALFORMED')", "malformed rows", "Parquet"),
        ("SELECT count(*) FROM 'list.csv'", "empty line", "Parquet"),
        ("SELECT * FROM '_hidden.csv'", "passes over", "rename"),
        ("SELECT * FROM 'broken name.csv'", "line break", "rename"),
        (&workbook, "workbook", "Parquet"),
        ("SELECT to_datetime('1', concat('d', 'd'))", "TO_DATETIME", "to_timestamp"),
        ("select '007' as a union all select 7 as a as t", "text and numbers", "CAST"),
        ("CREATE TABLE t (n INT); INSERT OVERWRITE t SELECT n + 1 FROM t", "would empty `default.t`", "--print"),
        ("SELECT * FROM read_csv('titled.csv', sep => ',')", "line 1", "COPY read_csv('titled.csv', sep => ',') TO"),
        ("CREATE TEMPORARY TABLE t AS SELECT rand() AS r", "new random numbers", "CREATE TABLE"),
        ("COPY (SELECT 1) TO 'one.csv'", "only to folders", "--print"),
        ("INSERT OVERWRITE DIRECTORY 'mine' USING parquet SELECT 1 AS n", "notes.txt", "another folder"),
        (
            "CREATE TABLE t (n INT); CREATE TEMPORARY TABLE was AS TABLE t; INSERT INTO t VALUES (1); TABLE was",
            "no temporary tables",
            "CREATE TABLE",
        ),
    ];
    let folder = Folder::with(FILES);
    for (sql, cause, way_out) in cases {
        let outcome = print(&folder, sql);
        outcome.assert_fails(1, cause);
        assert!(
            outcome.stdout.is_empty() && outcome.stderr.split("hint:").nth(1).unwrap().contains(way_out),
            "{outcome:?}"
        );
    }
}

#[test]
fn changes_nothing() {
    let folder = Folder::with(FILES);
    folder.sql("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 AS n; CREATE TABLE e (n INT) LOCATION 'outside'");
    folder.sql("INSERT INTO e VALUES (1)");
    let before = folder.names();
    let script = "INSERT OVERWRITE d.t SELECT 2; INSERT OVERWRITE e SELECT 3; CREATE TABLE u LOCATION 'new' AS TABLE e;
                  CREATE OR REPLACE TABLE e AS SELECT 4 AS n; DROP TABLE d.t; DROP DATABASE d;
                  save overwrite u as parquet.`saved`";
    print(&folder, script).ok();
    assert_eq!(folder.names(), before);
    assert!(!folder.path("new").exists() && !folder.path("saved").exists());
    assert_eq!(folder.sql("TABLE d.t UNION ALL TABLE e"), "n\n1\n1\n");
}

#[test]
fn prints_every_built_in_report() {
    let mut arguments = super::every_report();
    arguments.push("--print".into());
    let printed = Outcome::of(Folder::with(&[]).command(&["spark"]).args(arguments)).ok();
    assert!(printed.contains("INSERT OVERWRITE TABLE `ads`.`order_by_date`"), "{printed}");
}
