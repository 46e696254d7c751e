//! Sessions in a program that runs other people's SQL: each in its own folders, and many at once.

use std::io::ErrorKind::PermissionDenied;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::thread;

use stoa::{ErrorKind, Session, Value};

use crate::support::Folder;

/// `in` and `links` are allowed, and `inner` is not.
fn confined() -> (Folder, Session) {
    let folder = Folder::with(&[
        ("in/a.csv", "n\n1\n"),
        ("in/parts/k=1/b.csv", "n\n2\n"),
        ("inner/secret.csv", "n\n99\n"),
        ("links/mixed/a.csv", "n\n1\n"),
        ("links/table/k=1/a.csv", "n\n1\n"),
    ]);
    let links = [
        ("in/a.csv", "links/good.csv"),
        ("inner/secret.csv", "links/mixed/b.csv"),
        ("inner", "links/door"),
        ("inner", "links/table/k=2"),
        ("inner/new.csv", "links/dangling.csv"),
    ];
    links.iter().for_each(|(target, link)| symlink(folder.path(target), folder.path(link)).unwrap());
    let mut session = Session::new();
    session.confine([folder.path("in"), folder.path("links")]).unwrap();
    session.set_variable("top", folder.path("").to_str().unwrap().trim_end_matches('/')).unwrap();
    session.set_warehouse(folder.path("in/warehouse")).unwrap();
    session.mount("obs://in", folder.path("in"));
    session.mount("obs://out", folder.path("inner"));
    (folder, session)
}

#[test]
fn everything_works_inside_the_folders() {
    let (_folder, mut session) = confined();
    let cases = [
        ("", "'${top}/in/a.csv'", 1),
        ("", "'${top}/in/parts/../*.csv'", 1),
        ("", "'${top}/in/parts'", 2),
        ("", "'${top}/links/good.csv'", 1),
        ("", "'obs://in/a.csv'", 1),
        ("COPY (SELECT 3 AS n) TO '${top}/in/new.csv';", "'${top}/in/new.csv'", 3),
        ("INSERT OVERWRITE DIRECTORY '${top}/in/x/y' USING parquet SELECT 4 AS n;", "'${top}/in/x/y'", 4),
        ("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 5 AS n;", "d.t", 5),
        ("CREATE TABLE e (n INT) USING csv PARTITIONED BY (k INT) LOCATION '${top}/in/parts';", "e", 2),
    ];
    for (before, table, sum) in cases {
        let rows = session.query(&format!("{before} SELECT sum(n) FROM {table}")).unwrap().into_values().unwrap();
        assert_eq!(rows, [[Value::Int(sum)]], "{table}");
    }
}

#[test]
fn nothing_outside_is_read_written_or_named() {
    let (folder, mut session) = confined();
    assert!(Command::new("mkfifo").arg(folder.path("in/pipe")).status().unwrap().success());
    session.execute("CREATE TABLE t (n INT) USING csv PARTITIONED BY (k INT); RESET stoa.optimizer").unwrap();
    let statements = [
        "SELECT * FROM '@'",
        "SELECT * FROM parquet.`@`",
        "SELECT * FROM read_csv('@')",
        "CREATE TEMPORARY TABLE u USING csv OPTIONS (path '@'); SELECT * FROM u",
        "load csv.`@` as u; select * from u as v",
        "CREATE TABLE u (n INT) USING csv LOCATION '@'",
        "ALTER TABLE t ADD PARTITION (k = 1) LOCATION '@'",
        "LOAD DATA INPATH '@' INTO TABLE t PARTITION (k = 1)",
        "COPY (SELECT 1) TO '@' (FORMAT csv)",
        "INSERT OVERWRITE DIRECTORY '@' USING csv SELECT 1 AS n",
        "select 1 as n as u; save overwrite u as csv.`@`",
    ];
    let paths = [
        "${top}/inner",
        "${top}/inner/a.csv",
        "${top}/inner/*.csv",
        "${top}/in*/a.csv",
        "${top}/in/../inner",
        "${top}/in/absent/../../inner",
        "${top}/in/*/../../inner",
        "${top}/inner/../in/a.csv",
        "${top}/in/pipe",
        "${top}/links/door",
        "${top}/links/door/secrets.csv",
        "${top}/links/mixed/b.csv",
        "${top}/links/dangling.csv",
        "file://${top}/inner",
        "obs://out",
        "obs://in/../inner",
        "/dev/null",
    ];
    let listings = [
        "SELECT * FROM '${top}/links/mixed'",
        "SELECT * FROM '${top}/links/mixed/*.csv'",
        "SELECT * FROM '${top}/links/d*/*.csv'",
        "SELECT * FROM '${top}/in/.*/inner/*.csv'",
        "CREATE TABLE l (n INT) USING csv PARTITIONED BY (k INT) LOCATION '${top}/links/table'; SELECT * FROM l",
    ];
    let all = statements.iter().flat_map(|sql| paths.map(|path| sql.replace('@', path)));
    for sql in all.chain(listings.map(String::from)) {
        let error = session.execute(&sql).expect_err(&sql);
        assert_eq!(error.kind(), ErrorKind::Io(PermissionDenied), "{sql}: {error}");
        assert!(!error.to_string().contains("secret"), "{sql}: {error}");
    }
    assert_eq!((folder.path("inner").read_dir().unwrap().count(), &*folder.read("inner/secret.csv")), (1, "n\n99\n"));
}

#[test]
fn a_warehouse_outside_is_empty_and_the_environment_is_hidden() {
    let (folder, mut session) = confined();
    let mut free = Session::new();
    [&mut free, &mut session].into_iter().for_each(|it| it.set_warehouse(folder.path("inner")).unwrap());
    free.execute("CREATE DATABASE d; CREATE TABLE t AS SELECT '${env:PATH}' AS path").unwrap();
    assert!(session.query("SHOW TABLES").unwrap().into_values().unwrap().is_empty());
    let cases = [
        ("SELECT * FROM t", "no table"),
        ("DROP TABLE t", "no table"),
        ("DROP DATABASE d", "may not use"),
        ("CREATE TABLE u (n INT)", "may not use"),
        ("RESET; SELECT '${env:PATH}'", "not set"),
    ];
    for (sql, message) in cases {
        let error = session.execute(sql).unwrap_err();
        assert!(error.message().contains(message), "{sql}: {error}");
    }
}

#[test]
fn sessions_move_to_threads_and_run_at_once() {
    let start = |number: i64| {
        let (folder, mut session) = confined();
        session.set_parameter("number", number);
        thread::spawn(move || {
            session.execute("CREATE TABLE t AS SELECT :number * n AS n FROM '${top}/in/a.csv', range(20000)").unwrap();
            let rows = session.query("SELECT sum(n) FROM t").unwrap().into_values().unwrap();
            drop(folder);
            rows
        })
    };
    for (thread, number) in Vec::from_iter((0..16).map(start)).into_iter().zip(0..) {
        assert_eq!(thread.join().unwrap(), [[Value::Int(number * 20000)]]);
    }
}
