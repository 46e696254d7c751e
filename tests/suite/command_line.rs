//! Options, exit codes and messages.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::support::Folder;

fn folder() -> Folder {
    Folder::with(&[
        ("one.sql", "\u{feff}SELECT 1 AS n;\r\n"),
        ("init.sql", "SET x = 5; CREATE TEMPORARY VIEW v AS SELECT 2 AS n; SELECT 'unseen'"),
        ("typo.sql", "SELECT 1 AS n;\n\nSELECT revnue\nFROM VALUES (1) AS t(revenue);\nSELECT 3"),
        ("gaps.csv", "id,n\n1,-\n2,4\n"),
        ("ragged.csv", "id,n\n1,2\n3,4\n5,6,7\n8,9\n"),
    ])
}

#[test]
fn runs_sql_from_each_source_under_each_option() {
    let cases: &[(&[&str], &str)] = &[
        (&["-e", "SELECT 1 AS n; SET a = 1; SELECT 2 AS m"], "n\n1\nm\n2\n"),
        (&["-c", "-- a comment first\nSELECT 1 AS n"], "n\n1\n"),
        (&["-f", "one.sql"], "n\n1\n"),
        (&["one.sql", "-S", "--threads", "3", "--database", "default"], "n\n1\n"),
        (&["-S", "--master", "yarn", "--queue", "daily", "--executor-memory=4g", "-f", "one.sql"], "n\n1\n"),
        (&["-e", ""], ""),
        (&["-e", "SELECT ${a} + ${hivevar:b} AS n", "-d", "a=1", "--hivevar", "b=2"], "n\n3\n"),
        (&["-e", "SELECT '${hiveconf:a}${hivevar:a}' AS s", "-hiveconf", "a=x=", "-d", "a=y"], "s\nx=y\n"),
        (&["-e", "SELECT 1 / 0 AS n", "--hiveconf", "spark.sql.ansi.enabled=false", "--null", "-"], "n\n-\n"),
        (&["-i", "init.sql", "-e", "SELECT n * ${x} AS n FROM v"], "n\n10\n"),
        (&["--csv", "nullValue=-", "-e", "SELECT sum(n) AS n FROM 'gaps.csv'"], "n\n4\n"),
        (&["--csv", "sep=;", "-e", "SELECT max(id) AS n FROM read_csv('gaps.csv', sep => ',')"], "n\n2\n"),
    ];
    let folder = folder();
    for (arguments, expected) in cases {
        assert_eq!(folder.run(arguments).ok(), *expected, "{arguments:?}");
    }
    assert_eq!(folder.run_with_input(&[], "SELECT 7 AS n").ok(), "n\n7\n");
    let twice =
        "CREATE TEMPORARY VIEW t AS SELECT * FROM '/dev/stdin'; SELECT sum(a) AS n FROM t; SELECT max(a) AS n FROM t";
    assert_eq!(folder.run_with_input(&["-e", twice], "a,b\n1,x\n2,y\n").ok(), "n\n3\nn\n2\n");
}

#[test]
fn fails_with_1_and_misuse_with_2() {
    let cases: &[(&[&str], i32, &str)] = &[
        (&["--frobnicate"], 2, "--frobnicate"),
        (&["-e", "SELECT 1", "-f", "one.sql"], 2, "cannot be used with"),
        (&["-e", "SELECT 1", "report"], 2, "not both"),
        (&["–format", "csv"], 2, "en or em dash"),
        (&["--format", "xml"], 2, "the formats are"),
        (&["--threads", "0"], 2, "--threads"),
        (&["--memory-limit", "lots"], 2, "such as 2GB"),
        (&["-d", "a"], 2, "NAME=VALUE"),
        (&["absent.sql"], 1, "absent.sql"),
        (&["--csv", "encodng=gbk", "one.sql"], 1, "did you mean `encoding`?"),
        (&["-e", "SELECT ${unset}"], 1, "-d unset=value"),
        (&["-e", "SELECT count(*) FROM 'ragged.csv'"], 1, "ragged.csv, line 4"),
        (&["--memory-limit", "1MB", "-e", "CACHE TABLE t AS SELECT * FROM range(1000000)"], 1, "not enough memory"),
    ];
    let folder = folder();
    for (arguments, code, message) in cases {
        folder.run(arguments).assert_fails(*code, message);
    }
}

#[test]
fn an_error_shows_its_place_and_stops_the_script() {
    let outcome = folder().run(&["typo.sql"]);
    outcome.assert_fails(1, "typo.sql:3:8\n  |\n3 | SELECT revnue\n  |        ^^^^^^\nhint: did you mean `revenue`?\n");
    assert_eq!(outcome.stdout, "n\n1\n");
}

#[test]
fn messages_hold_no_control_codes() {
    let outcome = folder().run(&["-e", "SELECT CAST('\u{1b}[2J' AS INT)"]);
    outcome.assert_fails(1, "[2J");
    assert!(!outcome.stderr.contains('\u{1b}'), "{outcome:?}");
}

#[test]
fn notes_and_times_go_to_standard_error() {
    let sql = "SELECT count(*) AS n FROM read_csv('ragged.csv', mode => 'DROPMALFORMED')";
    let (folder, stdout) = (folder(), "n\n3\n");
    for (flag, has_note, has_time) in [("--timing", true, true), ("-S", false, false)] {
        let outcome = folder.run(&["-e", sql, flag]);
        assert_eq!(
            (outcome.stderr.contains("note: "), outcome.stderr.contains("time: ")),
            (has_note, has_time),
            "{outcome:?}"
        );
        assert_eq!(outcome.ok(), stdout);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stoa"));
    command.args(["-e", "SELECT * FROM range(1000000000000)"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut start = [0; 5];
    child.stdout.take().unwrap().read_exact(&mut start).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((&start, output.status.code(), &output.stderr[..]), (b"id\n0\n", Some(0), &b""[..]));
}

#[test]
fn describes_files_and_functions_and_explains_queries() {
    let cases = [
        ("DESCRIBE 'gaps.csv'", "id,bigint,\n"),
        ("DESCRIBE 'gaps.csv'", "# separator,\",\",\n"),
        ("DESCRIBE FUNCTION UCASE", "Function: upper\n"),
        ("EXPLAIN SELECT id FROM 'gaps.csv'", "Scan gaps.csv"),
        ("EXPLAIN ANALYZE SELECT id FROM 'gaps.csv'", " 2 rows, "),
    ];
    let folder = folder();
    for (sql, part) in cases {
        let output = folder.run(&["-e", sql]).ok();
        assert!(output.contains(part), "{sql}: {output}");
    }
}
