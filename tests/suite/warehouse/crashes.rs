//! Each statement is run once for every change that it makes to the file system, with a fault at that very step.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Folder, Outcome, in_project};

const SETUP: &str = "
    CREATE TABLE t PARTITIONED BY (a, b) AS SELECT id, id % 3 AS a, id % 2 AS b FROM range(12);
    CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 AS id; CREATE VIEW d.v AS SELECT * FROM d.t;
    COPY (SELECT id, id % 2 AS a FROM range(4)) TO 'out' (FORMAT parquet, PARTITION_BY a)";

const MANY_PARTITIONS: &str = "INSERT OVERWRITE t SELECT id + 100, a + 1, b FROM t";
const READ_TABLE: &str = "SELECT * FROM t ORDER BY id";

/// Statements, each with a script that shows all that it changes.
const STATEMENTS: [(&str, &str); 4] = [
    (MANY_PARTITIONS, READ_TABLE),
    ("CREATE OR REPLACE TABLE t AS SELECT 'new' AS id", READ_TABLE),
    ("DROP DATABASE d CASCADE", "SHOW DATABASES; CREATE DATABASE IF NOT EXISTS d; SHOW TABLES IN d"),
    ("COPY (SELECT 9 AS id, 1 AS a) TO 'out' (FORMAT parquet, PARTITION_BY a)", "SELECT * FROM 'out' ORDER BY id"),
];

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("libfaults.so");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", &in_project("tests/suite/warehouse/faults.rs"), "-o"]);
    assert!(rustc.arg(&library).status().unwrap().success());
    library
});

fn run_with_fault(folder: &Folder, script: &str, fault: &str, step: usize) -> Outcome {
    let mut command = folder.command(&["-e", script]);
    Outcome::of(command.env("LD_PRELOAD", &*LIBRARY).env("FAULT", fault).env("FAULT_STEP", step.to_string()))
}

/// After each fault, the next run must find the old rows and files or the new ones, and nothing else.
fn check(statement: &str, query: &str, fault: &str) {
    let start = Folder::with(&[]);
    start.sql(SETUP);
    let fresh = || Folder::copy_of(&start.path(""));
    let state = |folder: &Folder| (folder.sql(query), folder.layout(), folder.has_hidden_folder());
    let (old, new) = (state(&fresh()), state(&Some(fresh()).inspect(|folder| drop(folder.sql(statement))).unwrap()));
    let mut is_new = Vec::new();
    for step in 1.. {
        let folder = fresh();
        let outcome = run_with_fault(&folder, statement, fault, step);
        if outcome.code == Some(0) && !outcome.stderr.contains("fault at") {
            break;
        }
        if fault == "kill" {
            assert_eq!(outcome.code, None, "{outcome:?}");
            // Whoever clears up may die as well.
            run_with_fault(&folder, query, fault, 1 + step % 11);
        } else if outcome.code != Some(0) {
            outcome.assert_fails(1, "No space left on device");
        }
        let found = state(&folder);
        assert!(found == old || found == new, "{statement}, {fault} at step {step}: {outcome:?} left {found:#?}");
        // A failure is either undone, or says that it was not.
        if outcome.code.is_some() {
            let claims_new = outcome.code == Some(0) || outcome.stderr.contains("may have taken effect");
            assert_eq!(found == new, claims_new, "{statement}, {fault} at step {step}: {outcome:?}");
        }
        is_new.push(found == new);
    }
    assert!(is_new.contains(&false) && is_new.contains(&true), "{statement}: {is_new:?}");
}

#[test]
fn a_kill_at_any_step_leaves_one_whole_version() {
    STATEMENTS.iter().for_each(|(statement, query)| check(statement, query, "kill"));
}

#[test]
fn a_disk_that_fills_at_any_step_leaves_one_whole_version() {
    check(MANY_PARTITIONS, READ_TABLE, "full");
}

#[test]
fn a_refusal_of_any_one_step_leaves_one_whole_version() {
    STATEMENTS[..2].iter().for_each(|(statement, query)| check(statement, query, "refuse"));
}
