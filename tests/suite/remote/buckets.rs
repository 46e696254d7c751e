//! Reading from a bucket, against a mock store.

use std::fs;

use super::mock::{KEY, Mock, Reply, SECRET};
use crate::support::{Folder, Outcome, late_fraction};

/// Files of every kind, in the subfolder `shop`.
pub fn exports() -> Folder {
    let folder = Folder::with(&[
        ("shop/a b+c&d%20华.csv", "\u{feff}n;day\r\n1,5;31.01.2024\r\n"),
        ("shop/empty.csv", ""),
        ("shop/bad.csv", "n,m\n1,2\n3,4\n5\n"),
        ("shop/lit[1].csv", "n\n7\n"),
        ("shop/late.csv", &late_fraction(700_000)),
        ("shop/days/_SUCCESS", "done"),
        ("shop/days/old/x.csv", "n\n100\n"),
        ("shop/days/dt=1/.hidden.csv", "n\n100\n"),
        ("shop/days/dt=1/empty.csv", ""),
        ("shop/days/dt=1/r=a%2Fb/x.csv", "n\n1\n"),
        ("shop/days/dt=2/r=c/x.CSV", "n\n2\n"),
        ("shop/days/dt=2/r=c/y.csv", "n\n3\n"),
        ("shop/days/dt=3/r=c/x.csv", "n\n4\n"),
        ("shop/days-2/x.csv", "n\n100\n"),
    ]);
    let script = "copy (select id, md5(string(id)) as text from range(40000)) to 'shop/packed.csv.gz';
        copy (select * from 'shop/packed.csv.gz') to 'shop/packed.csv.zst'; copy (select * from 'shop/packed.csv.gz') to 'shop/one.parquet';
        copy (select 1.5 as n) to 'shop/book.xlsx'; select id, id % 5 as k from range(1000) as t; save t as parquet.`shop/parts` partitionBy k";
    folder.run(&["-e", script]).ok();
    folder
}

/// Runs each script on `exports()` where they lie and in the bucket `shop`, and expects the same rows and words.
pub fn assert_reads_as_local(folder: &Folder, run: impl Fn(&[&str]) -> Outcome) {
    let scripts = [
        (0, "select *, input_file_name() from 'shop/a b+c&d%20华.csv'"),
        (0, "select * from 'shop/lit[1].csv'"),
        (0, "select sum(n), count(*), max(id) from csv.`shop/late.csv`"),
        (0, "select *, input_file_name() from 'shop/days'"),
        (0, "select * from read_csv('shop/days/') where dt = '2'"),
        (0, "select * from 'shop/days/dt=[12]/*/*.csv'"),
        (0, "select * from 'shop/da?s/**/x.csv'"),
        (0, "select * from 'shop/days/dt=*'"),
        (0, "select * from 'shop/days/dt={2,3}/r=c/*.csv'"),
        (0, "select max(text), sum(id) from 'shop/packed.csv.*'"),
        (0, "select * from 'shop/one.parquet' where id % 9999 = 0"),
        (0, "select * from 'shop/book.xlsx#1'"),
        (0, "select k, sum(id) from 'shop/parts' group by k order by k"),
        (0, "load csv.`shop/days/dt=2` where header='true' as t; select * from t"),
        (0, "create temporary view t(n int) using csv options (path 'shop/days/dt=3'); select * from t"),
        (
            0,
            "create or replace table t(id long) partitioned by (k int) stored as parquet location 'shop/parts';
             alter table t drop partition (k=1); show partitions t; select sum(id) from t where k < 3;
             alter table t add partition (k=1) partition (k=9) location 'shop/parts/k=0'; select sum(id) from t",
        ),
        (0, "create or replace view v as select * from 'shop/lit[1].csv'; select * from v"),
        (
            0,
            "create or replace table l(id long, text string); load data inpath 'shop/one.parquet' into table l; select max(text) from l",
        ),
        (1, "select * from 'shop/bad.csv'"),
        (1, "select * from 'shop/empty.csv'"),
        (1, "select * from 'shop/nowhere'"),
        (1, "select * from 'shop/*.tsv'"),
        (1, "select * from parquet.`shop/bad.csv`"),
    ];
    // The SQL that an error quotes is longer for a URL.
    let words = |outcome: &Outcome| outcome.stderr.lines().take_while(|line| !line.contains('|')).collect::<String>();
    for (number, (code, script)) in scripts.into_iter().enumerate() {
        let scheme = ["s3://", "obs://"][number % 2];
        let (local, remote) =
            (folder.run(&["-e", script]), run(&["-e", &script.replace("shop/", &format!("{scheme}shop/"))]));
        assert_eq!((local.code, remote.code), (Some(code), Some(code)), "{script}: {local:?} {remote:?}");
        assert_eq!(remote.stdout.replace(scheme, ""), local.stdout, "{script}");
        assert_eq!(words(&remote).replace(scheme, ""), words(&local), "{script}");
    }
}

#[test]
fn objects_read_as_files_do() {
    let folder = exports();
    let mock = Mock::of(&folder);
    assert_reads_as_local(&folder, |arguments| mock.run(&folder, arguments));
}

#[test]
fn only_what_a_query_needs_is_fetched() {
    let folder = Folder::with(&[("shop/n.csv", &late_fraction(700_000))]);
    let rows = "select id, id div 50000 as k, md5(string(id)) as text from range(200000) as t";
    folder.run(&["-e", &format!("{rows}; save t as parquet.`shop/t` partitionBy k")]).ok();
    let mock = Mock::of(&folder);
    let fetched = |sql, expected: &str| {
        assert_eq!(mock.run(&folder, &["--threads=2", "-e", sql]).ok(), format!("n\n{expected}\n"));
        mock.traffic().1
    };
    let all = fetched("select max(length(text) + id) as n from 's3://shop/t'", "200031");
    assert!(fetched("select max(id) as n from 's3://shop/t'", "199999") < all / 4);
    assert!(fetched("select max(length(text)) as n from 's3://shop/t' where id < 10", "32") < all / 3);
    assert!(fetched("select max(length(text)) as n from 's3://shop/t' where k = '2'", "32") < all / 3);
    let size = folder.read("shop/n.csv").len();
    assert!(fetched("select n from 's3://shop/n.csv' limit 1", "1") < size / 2);
    // The late fraction makes the statement read the text three times.
    assert_eq!(fetched("select max(n) as n from 's3://shop/n.csv'", "1.5") / size, 1);
}

#[test]
fn failures_are_retried_a_few_times() {
    let (folder, query) = (Folder::with(&[("shop/a.csv", "n\n1\n")]), ["-e", "select * from 's3://shop/a.csv'"]);
    let flaky = Mock::meddled(&folder, |number, reply| match number {
        0 => Reply::error(503, "SlowDown"),
        2 => Reply { body: b"n\n".into(), ..reply },
        _ => reply,
    });
    assert_eq!(flaky.run(&folder, &query).ok(), "n\n1\n");
    let cases = [
        (500, "InternalError", "the store keeps failing (HTTP 500, InternalError)", 5),
        (403, "InvalidAccessKeyId", "access is denied (HTTP 403, InvalidAccessKeyId)", 1),
        (307, "TemporaryRedirect", "which Stoa does not follow", 1),
    ];
    for (status, code, message, requests) in cases {
        let headers = "location: /shop/b.csv\r\n";
        let mock = Mock::meddled(&folder, move |_, _| Reply { headers: headers.into(), ..Reply::error(status, code) });
        let outcome = mock.run(&folder, &query);
        outcome.assert_fails(1, message);
        assert!(!outcome.stderr.contains(KEY) && !outcome.stderr.contains(SECRET));
        assert_eq!(mock.traffic().0, requests, "{code}");
    }
}

#[test]
fn an_object_that_changes_fails_the_query() {
    let text = late_fraction(200_000);
    let (folder, query) = (Folder::with(&[("shop/a.csv", &text)]), ["-e", "select count(*) from 's3://shop/a.csv'"]);
    let ignores_if_match = Mock::meddled(&folder, |number, reply| match number {
        0 | 1 => reply,
        _ => Reply { headers: reply.headers.replace("etag: \"", "etag: \"new"), ..reply },
    });
    ignores_if_match
        .run(&folder, &query)
        .assert_fails(1, "the object changed while it was being read (s3://shop/a.csv)");
    let path = folder.path("shop/a.csv");
    let rewritten = Mock::meddled(&folder, move |number, reply| {
        (number == 1).then(|| fs::write(&path, text.replace('1', "2")).unwrap());
        reply
    });
    rewritten.run(&folder, &query).assert_fails(1, "the object changed while it was being read (s3://shop/a.csv)");
}

#[test]
fn a_mount_wins_and_only_a_mount_is_written() {
    let folder = Folder::with(&[("shop/t/a.csv", "n\n1\n"), ("copy/t/a.csv", "n\n2\n")]);
    let mock = Mock::of(&folder);
    let mounted =
        ["--mount", "s3://shop=copy", "-e", "copy (select 3) to 's3://shop/b.csv'; select * from 's3://shop/t'"];
    assert_eq!((mock.run(&folder, &mounted).ok(), mock.traffic().0), ("n\n2\n".into(), 0));
    mock.run(&folder, &["-e", "create table t(n int) using csv location 's3://shop/t'"]).ok();
    let before = folder.names();
    let writes: [&[&str]; 5] = [
        &["-e", "select 1", "-o", "s3://shop/b.csv"],
        &["-e", "copy (select 1) to 's3://shop/b.csv'"],
        &["-e", "save overwrite t as csv.`obs://shop/t`"],
        &["-e", "insert overwrite table t values (1)"],
        &["-e", "create table u location 's3://shop/u' as select 1 as n"],
    ];
    writes.iter().for_each(|write| mock.run(&folder, write).assert_fails(1, "Stoa only reads buckets"));
    assert_eq!(folder.names(), before);
    assert!(!folder.path("s3:").exists() && !folder.path("obs:").exists());
}

#[test]
fn sql_for_spark_keeps_the_urls() {
    let folder = Folder::with(&[("shop/in/a.csv", "n\n1\n"), ("shop/in/b.csv", "n\n2\n")]);
    let mock = Mock::of(&folder);
    let print = |sql| mock.run(&folder, &["spark", "--print", "-e", sql]);
    let cases = [
        ("select * from 's3://shop/in/a.csv'", "path 's3://shop/in/a.csv'"),
        ("select * from 'obs://shop/in/*.csv'", "path 'obs://shop/in/{a.csv,b.csv}'"),
        ("create table t(n int) using csv location 's3a://shop/in'; table t", "path 's3a://shop/in/{a.csv,b.csv}'"),
        ("create table t(n int) using parquet location 's3://shop/new'", "LOCATION 's3://shop/new'"),
    ];
    for (sql, expected) in cases {
        let printed = print(sql).ok();
        assert!(printed.contains(expected) && !printed.contains("file:"), "{printed}");
    }
    print("load csv.`s3://shop/in` as t; save overwrite t as csv.`s3://shop/in`").assert_fails(1, "would empty");
}

#[test]
fn no_option_takes_a_url_for_a_local_path() {
    let (folder, create) = (Folder::with(&[]), "create table t using csv as select 1 as n; table t");
    for arguments in [&["-e", create, "--warehouse"][..], &["-e", "select 1", "-o"], &["demo"]] {
        folder.run(&[arguments, &["s3://shop/x"]].concat()).assert_fails(1, "only reads buckets");
        folder.run(&[arguments, &["hdfs://shop/x"]].concat()).assert_fails(1, "not on this machine");
    }
    assert_eq!(folder.names(), [""; 0]);
    folder.run(&["-e", create, "--warehouse", "s3://shop/w", "-o", "s3://shop/n.csv", "--mount", "s3://shop=."]).ok();
    assert!(folder.path("w/default.db/t").is_dir() && folder.read("n.csv") == "n\n1\n");
}
