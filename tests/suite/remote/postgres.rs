//! Saving to a real PostgreSQL server.

use std::process::Command;

use super::{EVERY_COLUMN, EVERY_TYPE, printed_by, relay, variable};
use crate::support::{Folder, Outcome};

fn psql(sql: &str) -> String {
    printed_by(Command::new("psql").env("PGTZ", "UTC").args(["-XqtA", "--pset=null=?", "--command", sql]))
}

fn url(host: &str, parameters: &str) -> String {
    format!("jdbc:postgresql://{host}:{}/postgres?{parameters}", variable("PGPORT"))
}

/// Runs a script in which `pg` is a connection to `url`.
fn run(url: &str, script: &str) -> Outcome {
    let (folder, password) = (Folder::with(&[]), variable("PGPASSWORD"));
    let connect = format!("connect jdbc where url='{url}' and user='stoa' and password='{password}' as pg;");
    Outcome::of(folder.command(&["-e", &(connect + script)]).env_remove("PGPASSWORD"))
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn its_own_client_reads_back_every_type() {
    psql(r#"drop schema if exists "My Shop" cascade; create schema "My Shop""#);
    let dates =
        "select array(date'0001-01-01' - 1, date'9999-12-31' + 1) as days, timestamp'1800-01-01 00:00:00Z' as old as d";
    let script = format!(
        r#"set time zone 'America/New_York'; {EVERY_TYPE} save every_type as jdbc.`pg.My Shop.all "types"`;
        {dates}; save d as jdbc.`pg.dates` where currentSchema="My Shop""#
    );
    run(&url("127.0.0.1", ""), &script).ok();
    let table = r#""My Shop"."all ""types""""#;
    let columns = |what| {
        let all = format!("from pg_attribute where attrelid = '{table}'::regclass and attnum > 0");
        psql(&format!("select string_agg({what}, '|' order by attnum) {all}"))
    };
    assert_eq!(columns("attname").trim_end(), EVERY_COLUMN);
    let types = "boolean|smallint|smallint|integer|bigint|real|double precision|double precision|double precision|\
        numeric(4,2)|numeric(38,2)|numeric(38,18)|text|text|text|date|timestamp with time zone|interval|interval|text[]|text";
    assert_eq!(columns("format_type(atttypid, atttypmod)").trim_end(), types);
    let hard = "t|-128|32767|-2147483648|9223372036854775807|0.1|0.30000000000000004|NaN|-Infinity|12.50|12.50|\
        12345678901234567890.123456789012345678|tab\t \"it's\" \\N 华\n||007|2024-02-29|2024-02-29 15:59:58.000001+00|\
        -1 years -2 mons|26:03:04.5|{\"a,\\\"b\\\"\\\\\",NULL,\"NULL\"}|?";
    assert_eq!(psql(&format!("table {table}")), format!("{hard}\n{}?\n", "?|".repeat(20)));
    assert_eq!(psql(r#"table "My Shop".dates"#), "{\"0001-12-31 BC\",10000-01-01}|1800-01-01 00:00:00+00\n");
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn a_save_that_fails_leaves_the_table_and_its_views() {
    psql(
        "drop table if exists kept cascade; create table kept as select 1::bigint as id; create view seen as table kept",
    );
    let (direct, port) = (url("127.0.0.1", ""), variable("PGPORT"));
    let cutting = direct.replace(&port, &relay::cutting(port.parse().unwrap(), 10 << 20).to_string());
    let (many, long_name) = ("select id + 1000000000000000 as id from range(1000000)", "n".repeat(64));
    let cases = [
        (&cutting, many, "overwrite", "cannot save to PostgreSQL"),
        (&cutting, many, "append", "cannot save to PostgreSQL"),
        (&direct, "select 'x' as id", "append", "invalid input syntax for type bigint"),
        (&direct, "select 'x' as id", "overwrite", "view seen depends on table kept"),
        (&direct, "select 2L as id", "errorIfExists", "already exists"),
        (&direct, &format!("select 2 as {long_name}"), "overwrite", "longer than PostgreSQL's 63 bytes"),
    ];
    for (url, query, mode, message) in cases {
        run(url, &format!("{query} as t; save {mode} t as jdbc.`pg.kept`")).assert_fails(1, message);
        assert_eq!(psql("table seen"), "1\n");
    }
    run(&direct, &format!("{many} as t; save overwrite t as jdbc.`pg.kept`")).ok();
    assert_eq!(psql("select count(*), min(id) from seen"), "1000000|1000000000000000\n");
}

#[test]
#[ignore = "needs .ci/with-servers"]
fn passwords_and_certificates_are_checked() {
    // The default shows whether the connection that adds a row has TLS.
    psql("create or replace function has_tls() returns boolean return (select ssl from pg_stat_ssl where pid = pg_backend_pid());
        drop table if exists tls; create table tls(n int, tls boolean default has_tls())");
    let trusting = |mode| format!("sslmode={mode}&sslrootcert={}", variable("STOA_TEST_AUTHORITY"));
    let cases = [
        ("127.0.0.1", "", Ok("t\n")),
        ("127.0.0.1", "sslmode=disable", Ok("f\n")),
        ("localhost", &trusting("verify-full"), Ok("t\n")),
        ("127.0.0.1", &trusting("verify-ca"), Ok("t\n")),
        ("127.0.0.1", &trusting("verify-full"), Err("not valid for name")),
        ("localhost", "sslmode=require", Err("UnknownIssuer")),
        ("localhost", "ssl=true", Err("UnknownIssuer")),
        ("127.0.0.1", "password=stoa-test-wrong", Err("password authentication failed")),
    ];
    for (host, parameters, expected) in cases {
        let url = url(host, parameters);
        let outcome = run(&url, &format!("select 1 as n as t; save append t as jdbc.`pg.tls` where url='{url}'"));
        outcome.assert_fails(expected.is_err().into(), expected.err().unwrap_or_default());
        assert!(!outcome.stderr.contains("stoa-test"), "{outcome:?}");
        assert_eq!(psql("delete from tls returning tls"), expected.unwrap_or_default(), "{parameters}");
    }
}
