//! Writers and readers side by side, in processes and in one program.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use stoa::{ErrorKind, Session, Value};

use crate::support::Folder;

const ROUNDS: usize = 12;

/// Repeats each of `writes` in a process of its own, and `read` for as long as they last.
fn race(folder: &Folder, writes: [&str; 2], read: &(dyn Fn() + Sync)) {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                read();
            }
        });
        let writers = writes.map(|write| scope.spawn(move || folder.sql(&format!("{write};").repeat(ROUNDS))));
        let outcomes = writers.map(|writer| writer.join());
        is_over.store(true, Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });
}

#[test]
fn two_writers_take_turns_and_a_reader_sees_whole_versions() {
    let folder = Folder::with(&[]);
    folder.sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT 0 AS version, id AS p FROM range(20)");
    let next = "INSERT OVERWRITE t SELECT version + 1, p FROM t";
    let read =
        "SELECT count(*) AS n, count(DISTINCT version) AS versions FROM (SELECT * FROM t UNION ALL SELECT * FROM t)";
    race(&folder, [next, next], &|| assert_eq!(folder.sql(read), "n,versions\n40,1\n"));
    assert_eq!(folder.sql("SELECT DISTINCT version FROM t"), format!("version\n{}\n", 2 * ROUNDS));
    assert!(!folder.has_hidden_folder());
}

#[test]
fn statements_that_read_each_others_tables_do_not_wait_for_ever() {
    let folder = Folder::with(&[]);
    folder.sql("CREATE TABLE a AS SELECT * FROM range(9); CREATE TABLE b LOCATION 'b' AS SELECT * FROM range(9)");
    let writes = [
        "CREATE OR REPLACE TABLE a AS SELECT id FROM b JOIN a USING (id)",
        "INSERT OVERWRITE b SELECT id FROM a JOIN b USING (id)",
    ];
    race(&folder, writes, &|| assert_eq!(folder.sql("SELECT count(*) AS n FROM a, b"), "n\n81\n"));
}

#[test]
fn a_commit_waits_for_a_reader_that_has_yet_to_open_its_files() {
    let folder = Folder::with(&[]);
    let (mut reader, mut writer) = (Session::new(), Session::new());
    reader.set_warehouse(folder.path("w")).unwrap();
    writer.set_warehouse(folder.path("w")).unwrap();
    writer.execute("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS n, id AS p FROM range(200)").unwrap();
    // Enough text that the first rows leave long before the last file is opened.
    let rows = reader.query("SELECT n, repeat('x', 100000) FROM t").unwrap();
    let (canceller, waiting) = (writer.canceller(), folder.path("w/default.db/.t.stoa.stoa-work/waiting"));
    let overwrite = |session: &mut Session| session.execute("INSERT OVERWRITE t SELECT 2, id FROM range(200)");
    let until_waiting = || {
        while !waiting.exists() {
            thread::yield_now();
        }
    };
    thread::scope(|scope| {
        let cancelled = scope.spawn(|| overwrite(&mut writer));
        until_waiting();
        canceller.cancel();
        assert_eq!(cancelled.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
    thread::scope(|scope| {
        scope.spawn(|| overwrite(&mut writer).unwrap());
        until_waiting();
        let seen: Vec<_> = rows.into_values().unwrap().into_iter().map(|mut row| row.swap_remove(0)).collect();
        assert_eq!(seen, vec![Value::Int(1); 200]);
    });
    assert_eq!(reader.query("SELECT sum(n) FROM t").unwrap().into_values().unwrap(), [[Value::Int(400)]]);
}
