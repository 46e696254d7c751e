//! The limits that docs/limits.md states: a refusal past each, and the right answer for large input below them.

use std::fs;

use stoa::{Session, Value};

use crate::support::Folder;

/// `count` copies of `pattern`, with `#` for the number of each and `%` for the next.
fn series(pattern: &str, count: usize, separator: &str) -> String {
    let copy = |number: usize| pattern.replace('#', &number.to_string()).replace('%', &(number + 1).to_string());
    Vec::from_iter((0..count).map(copy)).join(separator)
}

fn session_in(folder: &Folder) -> Session {
    let mut session = Session::new();
    session.mount("here://", folder.path(""));
    session
}

#[test]
fn refuses_what_is_past_a_limit() {
    let folder = Folder::with(&[("wide.csv", &"1,".repeat(100_002))]);
    // Members of 1 MB each, without a line end.
    let mut session = session_in(&folder);
    session.execute("COPY (SELECT repeat('x', 1048576) AS a) TO 'here://line.csv'").unwrap();
    let member = zstd::encode_all(&folder.read("line.csv").as_bytes()[2..][..1 << 20], 1).unwrap();
    folder.write("line.csv.zst", member.repeat(4096));
    // The first page's header follows the four bytes that every file starts with.
    session.execute("COPY (SELECT 1 AS n) TO 'here://page.parquet'").unwrap();
    let mut page = fs::read(folder.path("page.parquet")).unwrap();
    page[7..12].copy_from_slice(&[0x80, 0x80, 0x80, 0x80, 0x08]);
    folder.write("page.parquet", page);

    let cases = [
        (format!("SELECT {}1{}", "(".repeat(201), ")".repeat(201)), "nested too deeply"),
        (format!("SELECT {}", series("#", 1002, " + ")), "nested too deeply"),
        (format!("WITH {} SELECT 1", series("t# AS (SELECT 1)", 2001, ", ")), "WITH"),
        (format!("SELECT 1 FROM range(1) GROUP BY CUBE({})", series("id + #", 13, ", ")), "4096 grouping sets"),
        (format!("SET v0 = 1; {}", series("SET v% = ${v#}${v#}${v#}${v#}", 13, "; ")), "replacing"),
        ("set m = '''!m'''; !m".into(), "calls itself"),
        (format!("{}; set m30 = ''' '''; !m0", series("set m# = '''!m%; !m%'''", 30, "; ")), "10000 other calls"),
        (format!("{}SELECT 1{}", "SELECT *, *, *, * FROM (".repeat(30), ")".repeat(30)), "100000 columns"),
        ("SELECT count(*) FROM 'here://wide.csv'".into(), "100000 columns"),
        ("SELECT count(*) FROM 'here://line.csv.zst'".into(), "over 256 MB"),
        ("SELECT * FROM 'here://page.parquet'".into(), "over 256 MB"),
        ("SELECT repeat('ab', 2000000000)".into(), "512 MiB"),
        ("SELECT sequence(1, 2000000000)".into(), "elements"),
    ];
    for (sql, message) in cases {
        let error = session.execute(&sql).expect_err(message);
        assert!(error.message().contains(message), "{message}: {error}");
    }
}

#[test]
fn answers_large_statements_below_the_limits() {
    let wide = [series("c#", 5000, ","), series("#", 5000, ","), series("#", 5000, ",")].join("\n");
    let long = format!("a,b\n1,\"{}\"\n", "123,5678\n0".repeat(1_000_000));
    let folder = Folder::with(&[("wide.csv", &wide), ("long.csv", &long)]);
    let columns = series("c#", 5000, ", ");
    let cases = [
        (format!("SELECT count(*) FROM range(20000) WHERE id IN ({})", series("#", 10_000, ", ")), 10_000),
        (format!("SELECT sum(n) FROM ({})", series("SELECT # AS n", 1000, " UNION ALL ")), 499_500),
        (format!("SELECT sum(CASE {} END) FROM range(600)", series("WHEN id = # THEN %", 500, " ")), 125_250),
        (format!("SELECT DISTINCT {} FROM 'here://wide.csv'", series("c# + 1", 5000, ", ")), 5000),
        (format!("SELECT {columns}, count(*) FROM 'here://wide.csv' GROUP BY {columns}"), 2),
        (format!("SELECT {} FROM 'here://wide.csv'", series("sum(c#)", 5000, ", ")), 9998),
        (format!("SELECT {} FROM range(3)", series("sum(id * #)", 5000, ", ")), 14_997),
        ("SELECT length(b) FROM 'here://long.csv'".into(), 10_000_000),
    ];
    for (sql, last) in cases {
        let rows = session_in(&folder).query(&sql).unwrap().into_values().unwrap();
        assert_eq!((rows.len(), rows[0].last()), (1, Some(&Value::Int(last))), "{sql:.40}");
    }
}
