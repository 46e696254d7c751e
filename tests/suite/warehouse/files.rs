//! Which files each statement reads, writes and leaves alone.

use std::fs;
use std::path::Path;

use crate::support::{Folder, Outcome, in_project, late_fraction};

const HOME: &str = "stoa-warehouse/default.db";

#[test]
fn a_warehouse_of_the_first_format_still_opens() {
    let folder = Folder::copy_of(Path::new(&in_project("testdata/warehouse-1")));
    let run = |script| folder.run(&["--warehouse", "warehouse", "--mount", "obs://exports=exports", "-f", script]).ok();
    assert_eq!(run("read.sql"), folder.read("expected.csv"));
}

#[test]
fn refuses_a_definition_that_is_damaged_or_of_a_later_format() {
    let table = "\nCREATE TABLE t (a INT)";
    let cases = [(r#"-- stoa {"format":2}"#, "use a later version"), ("-- stoa {", "is damaged"), ("", "is damaged")];
    for (header, message) in cases {
        let folder = Folder::with(&[(&format!("{HOME}/t.stoa"), &format!("{header}{table}"))]);
        folder.run(&["-e", "SELECT * FROM t"]).assert_fails(1, message);
    }
}

#[test]
fn tables_are_found_from_any_working_folder() {
    let (home, elsewhere) = (Folder::with(&[("raw/a.csv", "n\n1\n"), ("b.csv", "n\n2\n")]), Folder::with(&[]));
    home.sql(
        "CREATE DATABASE shop; USE shop; CREATE TABLE raw USING csv LOCATION 'raw'; CREATE TABLE own AS SELECT 3 AS n;
         CREATE VIEW every AS SELECT int(n) AS n FROM raw UNION ALL SELECT * FROM 'b.csv' UNION ALL SELECT * FROM own",
    );
    let (warehouse, query) =
        (home.path("stoa-warehouse"), ["--database", "shop", "-e", "SELECT sum(n) AS n FROM every"]);
    assert_eq!(Outcome::of(elsewhere.command(&query).arg("--warehouse").arg(&warehouse)).ok(), "n\n6\n");
    assert_eq!(Outcome::of(elsewhere.command(&query).env("STOA_WAREHOUSE", &warehouse)).ok(), "n\n6\n");
    elsewhere.run(&query).assert_fails(1, "no database named `shop`");
}

#[test]
fn nothing_is_made_until_something_is_stored() {
    let folder = Folder::with(&[]);
    folder.sql("SELECT 1; SHOW TABLES; SHOW DATABASES; USE default; DROP TABLE IF EXISTS t; DROP DATABASE IF EXISTS d");
    let failing = [
        "SELECT * FROM t",
        "INSERT INTO t VALUES (1)",
        "CREATE TABLE t AS SELECT 1 / 0",
        "CREATE TABLE t (a INT) USING csv OPTIONS (sepp ';')",
        "CREATE TABLE t USING csv OPTIONS (path 'missing.csv')",
        "INSERT OVERWRITE DIRECTORY 'a/b' SELECT 1 / 0",
        "COPY (SELECT 1 / 0) TO 'a.csv'",
    ];
    failing.iter().for_each(|statement| folder.run(&["-e", statement]).assert_fails(1, "error"));
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn rows_lie_in_hives_folders_whatever_their_values() {
    let folder = Folder::with(&[]);
    folder.sql("CREATE TABLE T PARTITIONED BY (`../k`) AS SELECT 1 AS n, explode(array('../../x', '/', '')) AS `../k`");
    let partitions = ["%2F", "..%2F..%2Fx", "__HIVE_DEFAULT_PARTITION__"];
    let files = partitions.map(|value| format!("{HOME}/t/%2E.%2Fk={value}/part.parquet"));
    assert_eq!(folder.layout(), [&files[..], &[format!("{HOME}/t.stoa")]].concat());
    folder.run(&["-e", "INSERT INTO t VALUES (2, 'fits'), (3, repeat('x', 300))"]).assert_fails(1, "too long");
    assert_eq!(folder.sql("SELECT count(*) AS n FROM t; DROP TABLE t"), "n\n3\n");
    assert!(folder.names().is_empty());
}

#[test]
fn files_that_others_add_count_under_any_spelling_of_their_partition() {
    let folder = Folder::with(&[]);
    folder.sql("CREATE TABLE t (n INT) PARTITIONED BY (mon INT) STORED AS TEXTFILE");
    for (name, text) in [("MON=01/a", "1\n"), ("mon=2/b", "2\n"), ("mon=2/_SUCCESS", "x"), ("notes/c", "x")] {
        folder.write(format!("{HOME}/t/{name}"), text);
    }
    let outcome =
        folder.run(&["-e", "SELECT sum(n) AS n FROM t; INSERT OVERWRITE t VALUES (10, 1); SELECT sum(n) AS n FROM t"]);
    assert!(outcome.stderr.contains("notes` was left out"), "{outcome:?}");
    assert_eq!(outcome.ok(), "n\n3\nn\n12\n");
}

#[test]
fn never_deletes_or_moves_what_it_did_not_write() {
    let theirs = [
        ("data/dt=1/a.txt", "1\n"),
        ("data/dt=2/b.txt", "2\n"),
        ("load.txt", "3\n"),
        ("stoa-warehouse/d.db/hidden/.notes", "x"),
        ("stoa-warehouse/d.db/spark/part-0.parquet", "x"),
    ];
    let folder = Folder::with(&theirs);
    folder.sql(
        "CREATE DATABASE d; CREATE EXTERNAL TABLE d.e (n INT) PARTITIONED BY (dt INT) STORED AS TEXTFILE LOCATION 'data';
         CREATE TABLE d.m (n INT) PARTITIONED BY (dt INT) STORED AS TEXTFILE;
         ALTER TABLE d.m ADD PARTITION (dt = 1) LOCATION 'data/dt=1'",
    );
    let refused = [
        ("INSERT OVERWRITE d.e VALUES (9, 1)", "`a.txt`, which Stoa did not write"),
        ("LOAD DATA INPATH 'load.txt' OVERWRITE INTO TABLE d.e PARTITION (dt = 2)", "did not write"),
        ("TRUNCATE TABLE d.e", "external"),
        ("TRUNCATE TABLE d.m", "LOCATION of its own"),
        ("INSERT OVERWRITE DIRECTORY 'data' SELECT 1", "did not write"),
        ("INSERT OVERWRITE DIRECTORY '.' SELECT 1", "did not write"),
        ("INSERT OVERWRITE DIRECTORY 'load.txt' SELECT 1", "not a folder"),
        ("COPY (SELECT * FROM 'load.txt') TO 'load.txt'", "also an input"),
        ("CREATE TABLE d.hidden (n INT)", "is not Stoa's"),
        ("CREATE TABLE d.spark (n INT)", "is not Stoa's"),
        ("CREATE TABLE d.c LOCATION 'data' AS SELECT 1 AS n", "holds other files"),
    ];
    refused.iter().for_each(|(statement, message)| folder.run(&["-e", statement]).assert_fails(1, message));
    folder.run(&["-e", "SELECT * FROM d.e", "-o", "data/dt=1/a.txt"]).assert_fails(1, "also an input");
    folder.sql(
        "LOAD DATA LOCAL INPATH 'load.txt' INTO TABLE d.m PARTITION (dt = 3); ALTER TABLE d.m DROP PARTITION (dt = 1);
         ALTER TABLE d.e DROP PARTITION (dt = 2); DROP DATABASE d CASCADE",
    );
    assert_eq!(folder.names(), theirs.map(|(name, _)| name));
    theirs.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
}

#[test]
fn a_journal_from_elsewhere_cannot_reach_outside_its_folder() {
    for (path, message) in [("../keep.csv", "outside its folder"), ("link/keep.csv", "through a link")] {
        let journal = format!(r#"{{"format":1,"leaving":["{path}"],"arriving":[]}}"#);
        let folder =
            Folder::with(&[("keep.csv", "1\n"), ("in/.stoa-work/journal", &journal), ("in/.stoa-work/old/x", "")]);
        std::os::unix::fs::symlink("..", folder.path("in/link")).unwrap();
        folder.run(&["-e", "SELECT * FROM 'in'"]).assert_fails(1, message);
        assert_eq!(folder.read("keep.csv"), "1\n");
    }
}

#[test]
fn exports_have_the_bytes_that_their_options_ask_for() {
    let cases = [
        ("COPY t TO 'out/x.csv'", "x.csv", "a,b\n1.5,\"it's \"\"x\"\"\"\n2.5,\n"),
        (
            "COPY t TO 'out/x.txt' (HEADER false, DELIMITER '.', quote \"'\", NULL '-')",
            "x.txt",
            "'1.5'.'it''s \"x\"'\n'2.5'.-\n",
        ),
        ("COPY t TO 'out/x' (FORMAT jsonl)", "x", "{\"a\":1.5,\"b\":\"it's \\\"x\\\"\"}\n{\"a\":2.5,\"b\":null}\n"),
        ("INSERT OVERWRITE DIRECTORY 'out' SELECT * FROM t", "part.txt", "1.5\u{1}it's \"x\"\n2.5\u{1}\\N\n"),
        (
            "INSERT OVERWRITE LOCAL DIRECTORY 'out' USING csv OPTIONS (escape '\\\\') SELECT * FROM t",
            "part.csv",
            "1.5,\"it's \\\"x\\\"\"\n2.5,\n",
        ),
        (
            "select * from t where b is null as u; save u as csv.`out` where header=\"true\" partitionBy a",
            "a=2.5/part.csv",
            "b\n\n",
        ),
    ];
    for (statement, name, expected) in cases {
        let folder = Folder::with(&[]);
        fs::create_dir(folder.path("out")).unwrap();
        folder.sql(&format!("CREATE TEMP VIEW t (a, b) AS VALUES (1.5, 'it\\'s \"x\"'), (2.5, NULL); {statement}"));
        assert_eq!(folder.layout(), [format!("out/{name}")], "{statement}");
        assert_eq!(folder.read(&folder.names()[0]), expected, "{statement}");
    }
}

#[test]
fn a_restart_discards_what_was_staged() {
    let folder = Folder::with(&[("late.csv", &late_fraction(300_000))]);
    let script = "CREATE TABLE t AS SELECT * FROM 'late.csv'; SELECT count(*) AS c, sum(n) AS n FROM t";
    assert_eq!(folder.run(&["--memory-limit", "20MB", "-e", script]).ok(), "c,n\n300000,300000.5\n");
    assert!(folder.names().len() > 4, "little memory makes several files: {:?}", folder.names());
}

#[test]
fn five_thousand_partitions_need_few_descriptors_and_a_query_opens_only_its_own() {
    let folder = Folder::with(&[]);
    let limited = |script: &str| {
        let mut shell = assert_cmd::Command::new("sh");
        shell.args(["-c", r#"ulimit -n 64 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_stoa"), "--threads", "4"]);
        Outcome::of(
            shell.args(["--warehouse", "w", "--memory-limit", "64MB", "-e", script]).current_dir(folder.path("")),
        )
    };
    let load = "CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 5000 AS p FROM range(50000)";
    assert_eq!(
        limited(&format!("{load}; SELECT count(*) AS n, count(DISTINCT p) AS p FROM t")).ok(),
        "n,p\n50000,5000\n"
    );
    assert_eq!(folder.names().len(), 5001);
    // Even listing this partition would fail.
    std::os::unix::fs::symlink("nowhere", folder.path("w/default.db/t/p=8/broken")).unwrap();
    assert_eq!(limited("SELECT count(*) AS n FROM t WHERE p = 7").ok(), "n\n10\n");
    limited("SELECT count(*) FROM t WHERE p = 8").assert_fails(1, "broken");
}

#[test]
fn runs_a_script_for_buckets_on_a_local_copy() {
    let folder = Folder::with(&[
        ("copy/data/User/part1.csv", "1,5,2016-01-26\n2,3,\n"),
        ("copy/data/User/part2.csv", "3,5,2016-01-27\n"),
        ("copy/data/User/jobs/log.txt", "not a row\n"),
    ]);
    let create = r#"create table user(user_id int, rank int, register_time date) USING csv OPTIONS (path "obs://bucket/data/User")"#;
    let run = |script| folder.run(&["--mount", "obs://bucket=copy", "-e", script]).ok();
    folder.run(&["-e", create]).assert_fails(1, "--mount obs://bucket=FOLDER");
    run(create);
    assert_eq!(
        run("select rank, count(register_time) as n from user group by rank order by rank"),
        "rank,n\n3,0\n5,2\n"
    );
    run("insert overwrite directory 'obs://bucket/out' using parquet select * from user");
    assert_eq!(folder.sql("SELECT count(*) AS n FROM 'copy/out'"), "n\n3\n");
}

#[test]
fn into_stores_any_one_result() {
    let folder = Folder::with(&[]);
    let into = |table, script| folder.run(&["--into", table, "-e", script]);
    assert_eq!(into("t", "SELECT 1 AS a, 'x' AS b").ok() + &into("t", "SELECT 'y' AS b, a + 1 AS a FROM t").ok(), "");
    into("names", "SHOW TABLES").ok();
    into("t", "SELECT 1 AS other").assert_fails(1, "no column named `other`");
    into("t", "SET x = 1").assert_fails(1, "no query gave a result");
    for script in ["SELECT 7 a, '' b; SELECT 8 a, '' b", "SELECT 7 a, '' b; SET m = '''SHOW TABLES'''; !m"] {
        into("t", script).assert_fails(1, "several results");
    }
    into("t", "SELECT 2 a, 'y' b; SET name = gone; DROP TABLE IF EXISTS ${name}").ok();
    into("t", "SELECT 7 a, '' b; SELEC 8").assert_fails(1, "syntax error");
    assert_eq!(folder.sql("SELECT * FROM t; SELECT tableName FROM names"), "a,b\n2,y\ntableName\nt\n");

    let report = ["report", "merge-branches", "--data", &in_project("testdata/shop"), "--into", "lines"];
    folder.run(&report).assert_fails(1, "--only: data");
    folder.run(&[&report[..], &["--only", "data"]].concat()).ok();
    assert_eq!(folder.sql("SELECT count(*) AS n FROM lines"), "n\n50\n");
}

#[test]
fn the_daily_job_counts_no_order_twice() {
    let (folder, shop) = (Folder::with(&[]), in_project("testdata/shop"));
    let expected = fs::read_to_string(in_project("testdata/expected/order-warehouse.csv")).unwrap();
    for day in ["dt=20240801", "dt=20240801", "dt=20240802"] {
        assert_eq!(folder.run(&["report", "order-warehouse", "--data", &shop, "-d", day]).ok(), expected);
    }
    let lines = folder.sql("SELECT dt, count(*) AS n FROM dw.fact_order_goods GROUP BY dt ORDER BY dt");
    assert_eq!(lines, "dt,n\n20240801,239\n20240802,239\n");
}

#[test]
fn show_create_table_makes_the_same_table() {
    let definitions = [
        "(`a``b` ARRAY<DECIMAL(9, 2)> COMMENT 'it\\'s \\u0024{x}', p DATE) PARTITIONED BY (p) COMMENT 'a\\nb' TBLPROPERTIES (k = 'v')",
        "(a INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' NULL DEFINED AS '\\\\N'",
        "(a INT) USING csv OPTIONS (header true, sep ';') LOCATION 'outside'",
    ];
    for definition in definitions {
        let folder = Folder::with(&[]);
        let shown = |script: &str| {
            let json =
                folder.run(&["--format", "jsonl", "-e", &format!("{script}; SHOW CREATE TABLE t; DROP TABLE t")]).ok();
            serde_json::from_str::<serde_json::Value>(&json).unwrap()["createtab_stmt"].as_str().unwrap().to_owned()
        };
        let first = shown(&format!("CREATE TABLE t {definition}"));
        assert_eq!(shown(&first), first);
    }
}
