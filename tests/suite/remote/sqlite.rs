//! Saving to SQLite.

use std::process::Command;

use rusqlite::Connection;

use super::{EVERY_COLUMN, EVERY_TYPE, printed_by};
use crate::support::{Folder, in_project, late_fraction};

const CONNECT: &str = r#"connect jdbc where url="jdbc:sqlite:shop.db" and driver="org.sqlite.JDBC" as shop;"#;

fn cell(folder: &Folder, query: &str) -> String {
    Connection::open(folder.path("shop.db")).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn each_mode_does_what_it_says_or_nothing() {
    let folder = Folder::with(&[("late.csv", &late_fraction(200_000))]);
    let state = "select (select group_concat(name) from sqlite_master) || ' ' || group_concat(n) from t";
    folder.run(&["-e", r#"select 1 as n as rows; save rows as jdbc.`t` where url="jdbc:sqlite:shop.db""#]).ok();
    Connection::open(folder.path("shop.db")).unwrap().execute_batch("create unique index i on t(n)").unwrap();
    let steps = [
        ("select 2 as n", "", "", "already exists", "t,i 1"),
        ("select 2 as n", "ignore", "", "", "t,i 1"),
        ("select 2 as N", "append", "", "", "t,i 1,2"),
        ("select 3 as m", "append", "", "no column named `m`", "t,i 1,2"),
        ("select 3 - id as n from range(2)", "append", "", "UNIQUE constraint failed", "t,i 1,2"),
        ("select 9 / (99999 - id) as m from range(100000)", "overwrite", "", "by zero", "t,i 1,2"),
        ("select 3 as n", "overwrite", "where idCol='n'", "the option `idCol`", "t,i 1,2"),
        ("select 3 as n, 4 as N", "overwrite", "", "already exists", "t,i 1,2"),
        ("select 3 as n", "overwrite", "", "", "t,i 3"),
        ("select 4.5 as n", "overwrite", "where truncate='true'", "", "t,i 4.5"),
        ("select n from 'late.csv' where id % 100000 = 0 or n > 1", "overwrite", "", "", "t 1.0,1.0,1.5"),
    ];
    for (query, mode, options, error, expected) in steps {
        let script = format!("{CONNECT} {query} as rows; save {mode} rows as jdbc.`shop.t` {options}");
        folder.run(&["-e", &script]).assert_fails(i32::from(!error.is_empty()), error);
        assert_eq!(cell(&folder, state), expected, "{script}");
    }
}

#[test]
fn into_names_a_table_in_a_database() {
    let (folder, data) = (Folder::with(&[("connect.sql", CONNECT)]), in_project("testdata/shop"));
    let report = ["report", "merge-branches", "--data", &data, "--only", "data"];
    let rows = (folder.run(&report).ok().lines().count() - 1).to_string();
    for (into, table) in [(r#"jdbc.`a "b"` where url="jdbc:sqlite:shop.db""#, r#""a ""b""""#), ("shop.c", "c")] {
        folder.run(&[&report[..], &["-i", "connect.sql", "--into", into]].concat()).ok();
        assert_eq!(cell(&folder, &format!("select count(*) || '' from {table}")), rows);
    }
    assert_eq!(folder.names(), ["connect.sql", "shop.db"]);
}

#[test]
fn a_bad_target_is_refused() {
    let folder = Folder::with(&[("a.csv", &late_fraction(200))]);
    let cases = [
        ("jdbc.`shp.t`", "nothing says which database `shp.t` is in"),
        ("jdbc.`t` where url='jdbc:sqlite::memory:'", "must name a file"),
        ("jdbc.`t` where url='jdbc:mysql://127.0.0.1/d'", "does not support saving to the database"),
        ("jdbc.`t` where url='jdbc:sqlite:a.csv'", "file is not a database"),
        ("jdbc.`shop.t` partitionBy n", "`partitionBy` does not apply"),
    ];
    for (target, message) in cases {
        folder.run(&["-e", &format!("{CONNECT} select 1 as n as t; save t as {target}")]).assert_fails(1, message);
    }
    assert_eq!((folder.names(), folder.read("a.csv")), (vec!["a.csv".into()], late_fraction(200)));
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn its_own_client_reads_back_every_type() {
    let folder = Folder::with(&[]);
    folder.run(&["-e", &format!("{CONNECT} {EVERY_TYPE} save every_type as jdbc.`shop.t`")]).ok();
    let sqlite = |query: &str| printed_by(Command::new("sqlite3").arg(folder.path("shop.db")).arg(query));
    assert_eq!(sqlite("select group_concat(name, '|') from pragma_table_info('t')").trim_end(), EVERY_COLUMN);
    let literals = EVERY_COLUMN.split('|').map(|name| format!("quote(\"{}\")", name.replace('"', "\"\"")));
    let literals =
        literals.collect::<Vec<_>>().join(", ").replace(r#"quote("double")"#, "nullif(double = 0.1 + 0.2, 0) is 1");
    let hard = "1|-128|32767|-2147483648|9223372036854775807|0.1|1|'NaN'|-Inf|12.5|12.5|\
        '12345678901234567890.123456789012345678'|'tab\t \"it''s\" \\N 华\n'|''|'007'|'2024-02-29'|\
        '2024-02-29 15:59:58.000001'|'INTERVAL ''-1-2'' YEAR TO MONTH'|'INTERVAL ''1 02:03:04.5'' DAY TO SECOND'|\
        '[\"a,\\\"b\\\"\\\\\",null,\"NULL\"]'|NULL";
    let nulls = format!("{}0{}", "NULL|".repeat(6), "|NULL".repeat(14));
    // Newer clients spell infinity as a number.
    let rows = sqlite(&format!("select {literals} from t")).replace("9.0e+999", "Inf");
    assert_eq!(rows, format!("{hard}\n{nulls}\n"));
}
