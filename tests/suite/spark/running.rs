//! Real Spark must give what Stoa gives. Starting it is slow, so each test asks much of one start.

use std::process::Command;
use std::time::Duration;

use super::every_report;
use crate::manual::run_examples;
use crate::support::{Folder, Outcome, in_project, spark_environment};

const ONE_PROCESS: &str = "local[1]";
const SEPARATE_EXECUTORS: &str = "local-cluster[2,1,1024]";

const SMALL_JOBS: [&str; 4] = ["--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"];

/// Files that Spark misreads under its defaults, or under a path that is not escaped.
const FILES: &[(&str, &str)] = &[
    (
        "it's {a,b} [1] $x 50%.csv",
        "id,\"${env:HOME}; `x`\",zip\n1,\"say \"\"hi\"\" \\\",007\n2,\"\",\n3,  padded ,NA\n",
    ),
    ("excel.csv", "\u{feff}item;note;qty\r\ntea;\"two\nlines\";NA\r\n;;\r\nitem;note;qty\r\njam;\" a\r\nb \";2\r\n"),
    ("dates.csv", "day,at\n31/01/2024,2/24/2003 3:05 PM\n01/02/2024,2003-02-25 10:00:00 -0500\n"),
    ("months/1.csv", "a,b\n1,x\n"),
    ("months/2.csv", "b,c,a\ny,true,2.5\n"),
    ("parts/k=01/a b+c.csv", "n\n1\n"),
    ("parts/k=a%2Fb/é.csv", "n\n2\n"),
];

const QUERIES: &str = r#"
    SELECT * FROM "it's {a,b} [1] $x 50%.csv" ORDER BY id;
    SELECT * FROM 'excel.csv' ORDER BY qty;
    SELECT *, input_file_name() AS file FROM 'months/*.csv' ORDER BY a;
    SELECT *, input_file_name() AS file FROM 'parts' ORDER BY n;
    CREATE TEMPORARY VIEW in_utc AS SELECT hour(TIMESTAMP '2024-01-01 00:00:00Z') AS hour;
    SET TIME ZONE 'Asia/Shanghai';
    SELECT *, to_datetime('24/02/2003 13', 'DD/MM/YYYY HH24') FROM 'dates.csv', in_utc ORDER BY day;
    SELECT n, n IN (SELECT * FROM VALUES 1, NULL) AS open, '\u0024{env:HOME}''; --' AS text FROM 'parts' ORDER BY n;
    SET spark.sql.ansi.enabled = false;
    SELECT '1.5' > 1 AS loose, 1 / 0 AS none"#;

/// Each step of a job that loads one day, and may be run again.
const JOB: &str = "
    CREATE DATABASE IF NOT EXISTS dw;
    CREATE TABLE IF NOT EXISTS dw.lines (n INT, at TIMESTAMP) PARTITIONED BY (day STRING);
    INSERT OVERWRITE dw.lines PARTITION (day) SELECT ${n} + id, timestamp_seconds(id), '${day}' FROM range(2);
    INSERT OVERWRITE dw.lines PARTITION (day = 'empty ${day}') SELECT 1, NULL WHERE false;
    SELECT day, count(*) AS lines FROM dw.lines GROUP BY day ORDER BY day";

fn on_spark(folder: &Folder, master: &str, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Outcome {
    let mut command = folder.command(&["spark", "--master", master]);
    Outcome::within(Duration::from_mins(30), command.args(SMALL_JOBS).args(arguments).envs(spark_environment()))
}

/// The rows, with tabs between their cells, that `spark-sql` gives for what `--print` wrote.
fn through_spark_sql(folder: &Folder, arguments: &[&str]) -> String {
    folder.write("printed.sql", Outcome::of(folder.command(&["spark", "--print"]).args(arguments)).ok());
    let mut command = Command::new("spark-sql");
    command.args(["--master", ONE_PROCESS, "-S", "-f", "printed.sql"]).args(SMALL_JOBS);
    command.args(["--conf", "spark.sql.catalogImplementation=in-memory"]).envs(spark_environment());
    let output = command.current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().filter(|line| !line.starts_with("spark.sql.")).map(|line| format!("{line}\n")).collect()
}

fn assert_same_reports(master: &str) {
    let arguments = &every_report();
    let expected = Outcome::of(Folder::with(&[]).command(&[]).args(arguments)).ok();
    assert_eq!(on_spark(&Folder::with(&[]), master, arguments).ok(), expected);
}

#[test]
#[ignore = "needs Java, and pyspark in the Python that STOA_PYTHON names"]
fn every_report_gives_stoas_rows() {
    assert_same_reports(ONE_PROCESS);
}

#[test]
#[ignore = "needs Java, and pyspark in the Python that STOA_PYTHON names"]
fn every_report_gives_stoas_rows_on_separate_executors() {
    assert_same_reports(SEPARATE_EXECUTORS);
}

#[test]
#[ignore = "needs Java, and pyspark in the Python that STOA_PYTHON names"]
fn short_reports_on_separate_executors_extend_a_warehouse() {
    let (here, there, shop) = (Folder::with(&[]), Folder::with(&[]), in_project("testdata/shop"));
    let reports = |day| ["report", "order-warehouse", "worst-rated", "--data", &shop, "-d", day];
    here.run(&reports("dt=1")).ok();
    there.run(&reports("dt=1")).ok();
    assert_eq!(on_spark(&there, SEPARATE_EXECUTORS, &reports("dt=2")).ok(), here.run(&reports("dt=2")).ok());
    let tables = ["ods.order_goods", "dw.fact_order_goods", "dw.dim_date", "ads.order_by_date"];
    let all = tables.map(|table| format!("SELECT * FROM {table} ORDER BY ALL;")).concat();
    assert_eq!(there.sql(&all), here.sql(&all));
    assert_eq!(
        there.sql("SELECT dt, count(*) AS n FROM ods.order_goods GROUP BY dt ORDER BY dt"),
        "dt,n\n1,239\n2,239\n"
    );
}

#[test]
#[ignore = "needs Java, and pyspark in the Python that STOA_PYTHON names"]
fn short_printed_script_runs_in_spark_sql_and_extends_a_warehouse() {
    let (here, there) = (Folder::with(FILES), Folder::with(FILES));
    for (n, day) in [("n=1", "day=a/1"), ("n=5", "day=b")] {
        [&here, &there].iter().for_each(|folder| drop(folder.run(&["-e", JOB, "-d", n, "-d", day]).ok()));
    }
    let arguments = ["-e", &format!("{JOB}; {QUERIES}"), "-d", "n=10", "-d", "day=b"];
    // As spark-sql prints them: no header, and no quotes.
    let cell = |value: &serde_json::Value| match value {
        serde_json::Value::Null => "NULL".into(),
        value => value.as_str().map_or(value.to_string(), |text| text.replace("\r\n", "\n")),
    };
    let row = |line: &str| {
        let values = line.strip_prefix('{').and_then(|line| line.strip_suffix('}')).unwrap();
        let keys = regex::Regex::new(r#"(^|,)"(?:[^"\\]|\\.)*":"#).unwrap();
        let values: Vec<_> = serde_json::from_str(&format!("[{}]", keys.replace_all(values, "$1"))).unwrap();
        Vec::from_iter(values.iter().map(cell)).join("\t") + "\n"
    };
    let expected: String = Outcome::of(here.command(&arguments).arg("--format=jsonl")).ok().lines().map(row).collect();
    assert_eq!(through_spark_sql(&there, &arguments), expected);
    let all = "SELECT day, n, at FROM dw.lines ORDER BY n";
    assert_eq!(there.sql(all), here.sql(all));
    assert_eq!(there.sql("SELECT sum(n) AS n FROM dw.lines"), "n\n24\n");
}

#[test]
#[ignore = "needs Java, and pyspark in the Python that STOA_PYTHON names"]
fn scripts_give_the_same_results_tables_and_files() {
    let stores = r#"
        CREATE TABLE t PARTITIONED BY (k) AS SELECT * FROM 'parts';
        INSERT OVERWRITE t SELECT n + 10, k FROM t WHERE k = '01';
        CREATE TABLE text (n INT, s STRING) PARTITIONED BY (k STRING) STORED AS TEXTFILE;
        INSERT INTO text SELECT n, if(n = 2, '', NULL), k FROM t;
        SELECT * FROM t JOIN text USING (n, k) ORDER BY n;
        COPY (SELECT * FROM t ORDER BY n) TO 'copy.csv';
        SELECT 1Y, 0.1F, -1e300, double('NaN'), 1.50, DATE '0001-01-01', array(TIMESTAMP '1969-12-31 23:59:59.5', NULL),
               INTERVAL '-1-6' YEAR TO MONTH, INTERVAL '1 02:03:04.5' DAY TO SECOND, NULL, '', 'a\nb\u2028' AS x, true AS x"#;
    let byzer = r#"
        load csv.`months/2.csv` where header="true" as m;
        set most = `select max(a) from m` where type="sql";
        select a + 1 as a, coalesce(b, 0) as b from m as m;
        select * from m l join m r on l.a = r.a as twice;
        save overwrite m as parquet.`saved` partitionBy b;
        load parquet.`saved` as saved;
        select *, ${most} as most from saved, twice as result"#;
    let (here, there) = (Folder::with(FILES), Folder::with(FILES));
    for script in [&format!("{stores}; {QUERIES}"), byzer] {
        let arguments = ["-e", script, "--format", "jsonl"];
        assert_eq!(on_spark(&there, ONE_PROCESS, &arguments).ok(), here.run(&arguments).ok());
    }
    let stored = "SELECT * FROM t ORDER BY n; SELECT * FROM text ORDER BY n; TABLE 'saved'; TABLE 'copy.csv'";
    assert_eq!(there.sql(stored), here.sql(stored));

    let failing = "INSERT OVERWRITE t PARTITION (k = '01') SELECT 1 DIV (n - 2) FROM t";
    on_spark(&there, ONE_PROCESS, &["-e", failing]).assert_fails(1, "DIVIDE_BY_ZERO");
    assert_eq!(there.sql(stored), here.sql(stored));
}

#[test]
#[ignore = "needs Java, and pyspark in the Python that STOA_PYTHON names"]
fn the_manuals_examples_run() {
    let environment = spark_environment();
    run_examples("spark", &environment.each_ref().map(|(name, value)| (*name, value.as_str())));
}
