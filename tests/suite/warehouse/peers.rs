//! Real Spark and DuckDB on Stoa's tables, and Stoa on theirs.

use std::process::Command;

use crate::support::{Folder, in_project, python, spark_environment};

const EVERY_TYPE: &str = "
    SELECT id, b, y, s, l, f, d, CAST(m AS DECIMAL(8, 2)) AS m, CAST(m AS DECIMAL(18, 4)) AS m18,
           CAST(m * 10000000000000000000000000 AS DECIMAL(38, 6)) AS m38, text, dt, ts, words, numbers, region, day
    FROM VALUES
      (1, true, -128Y, -32768S, -9223372036854775807L, 0.1F, 1.5E300, -123456.78, '绿茶, \"x\"', DATE '1969-12-31',
       TIMESTAMP '2024-02-29 01:02:03.456789', array('a', NULL), array(1, 2), 'a/b: 50% 华南', DATE '2024-01-01'),
      (2, false, 127Y, 32767S, 9223372036854775807L, float('NaN'), double('-Infinity'), 0.01, '', DATE '9999-12-31',
       TIMESTAMP '1969-12-31 23:59:59.5', array(), array(NULL), 'east', DATE '2024-01-02'),
      (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DATE '2024-01-02')
    AS t(id, b, y, s, l, f, d, m, text, dt, ts, words, numbers, region, day)";

#[test]
#[ignore = "needs Java, and pyspark and DuckDB in the Python that STOA_PYTHON names"]
fn spark_and_duckdb_read_a_partitioned_table_and_stoa_reads_theirs() {
    let folder = Folder::with(&[]);
    folder.sql(&format!("CREATE TABLE ours PARTITIONED BY (region, day) AS {EVERY_TYPE}"));
    let mut peers = Command::new(python());
    peers.args([&in_project("tests/suite/warehouse/peers.py"), "stoa-warehouse/default.db/ours", EVERY_TYPE]);
    peers.current_dir(folder.path("")).envs(spark_environment()).env("TZ", "UTC");
    let output = peers.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let expected = folder.sql(EVERY_TYPE);
    for peer in ["spark", "duckdb"] {
        let declared = format!("CREATE TABLE {peer} LIKE ours LOCATION '{peer}'; SELECT * FROM {peer} ORDER BY id");
        assert_eq!(folder.sql(&declared), expected, "{peer}");
        assert_eq!(folder.sql(&format!("SELECT * FROM '{peer}' ORDER BY id")), expected, "{peer}");
    }
}
