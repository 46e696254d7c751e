//! The formats, and files written with `-o`.

use std::fs;

use crate::support::{Folder, late_fraction};

#[test]
fn writes_each_format() {
    let two = "SELECT * FROM VALUES (1, 'a,\"b\"', 1e7), (20, NULL, 0.0005D) AS t(id, s, x)";
    let cases = [
        ("csv", two, "id,s,x\n1,\"a,\"\"b\"\"\",10000000.0\n20,,0.0005\n"),
        (
            "csv",
            "SELECT '' AS `a,b`, ' x' AS p, 'l\\nm' AS q, array(1, 2) AS r",
            "\"a,b\",p,q,r\n\"\",\" x\",\"l\nm\",\"[1, 2]\"\n",
        ),
        ("csv", "SELECT 1 AS n WHERE false", "n\n"),
        ("tsv", "SELECT 'a,b' AS s, 'c\\td' AS t", "s\tt\na,b\t\"c\td\"\n"),
        (
            "json",
            two,
            "[\n{\"id\":1,\"s\":\"a,\\\"b\\\"\",\"x\":10000000.0},\n{\"id\":20,\"s\":null,\"x\":0.0005}\n]\n",
        ),
        ("json", "SELECT 1 AS n WHERE false", "[]\n"),
        (
            "jsonl",
            "SELECT double('NaN') AS a, 1.50 AS a, array('x', NULL) AS l, DATE '2024-01-31' AS d, true AS b",
            "{\"a\":\"NaN\",\"a_1\":1.50,\"l\":[\"x\",null],\"d\":\"2024-01-31\",\"b\":true}\n",
        ),
        (
            "markdown",
            "SELECT 1 AS order_id, '<b>|_[x](y)\\nz' AS s; SELECT NULL AS n",
            "| order_id | s |\n| ---: | --- |\n| 1 | \\<b\\>\\|\\_\\[x\\](y)<br>z |\n\n| n |\n| --- |\n| NULL |\n",
        ),
        (
            "table",
            "SELECT * FROM VALUES (1, '绿茶'), (200, 'a\\n\u{1b}') AS t(id, s)",
            "┌─────┬───────────┐\n│  id │ s         │\n╞═════╪═══════════╡\n│   1 │ 绿茶      │\n│ 200 │ a\\n\\u{1b} │\n└─────┴───────────┘\n",
        ),
    ];
    let folder = Folder::with(&[]);
    for (format, sql, expected) in cases {
        assert_eq!(folder.run(&["--format", format, "-e", sql]).ok(), expected, "{sql} as {format}");
    }
}

#[test]
fn cells_that_grow_by_any_amount_leave_their_neighbours_whole() {
    let sql = r#"SELECT repeat('"', int(id % 150)) AS a, id AS b, nullif(repeat('\t', int(id % 90)), '') AS c,
                 repeat('x', int(id % 70)) AS `a name that is longer than one wide store` FROM range(700)"#;
    let (folder, null) = (Folder::with(&[]), "no value ".repeat(12));
    let row = |id: usize| {
        let tabs = Some("\t".repeat(id % 90)).filter(|tabs| !tabs.is_empty());
        ("\"".repeat(id % 150), id, tabs, "x".repeat(id % 70))
    };

    let csv = folder.run(&["--null", &null, "-e", sql]).ok();
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records().map(|record| record.unwrap());
    let expected = (0..700).map(row).map(|(a, b, c, d)| vec![a, b.to_string(), c.unwrap_or(null.clone()), d]);
    assert_eq!(Vec::from_iter(records), Vec::from_iter(expected));

    let json: Vec<serde_json::Value> =
        serde_json::from_str(&folder.run(&["--format", "json", "-e", sql]).ok()).unwrap();
    let object =
        |(a, b, c, d)| serde_json::json!({"a": a, "b": b, "c": c, "a name that is longer than one wide store": d});
    assert_eq!(json, Vec::from_iter((0..700).map(row).map(object)));
}

#[test]
fn long_results_keep_every_row() {
    let run =
        |format| Folder::with(&[]).run(&["--format", format, "-e", "SELECT id, 'row' AS s FROM range(10000)"]).ok();
    let rows: Vec<serde_json::Value> = serde_json::from_str(&run("json")).unwrap();
    assert!(rows.iter().map(|row| row["id"].as_i64().unwrap()).eq(0..10000));
    assert_eq!(run("table").matches("row").count(), 10000);
}

#[test]
fn a_file_takes_the_format_of_its_name() {
    let folder = Folder::with(&[("a.CSV", "old")]);
    let write = |arguments: &[&str]| folder.run(&[&["-e", "SELECT 1 AS a, 2 AS b", "-o"], arguments].concat()).ok();
    let cases: [(&[&str], &str); 4] = [
        (&["a.CSV"], "a,b\n1,2\n"),
        (&["a.tsv"], "a\tb\n1\t2\n"),
        (&["bare"], "a,b\n1,2\n"),
        (&["a.dat", "--format", "jsonl"], "{\"a\":1,\"b\":2}\n"),
    ];
    for (arguments, expected) in cases {
        assert_eq!((write(arguments), folder.read(arguments[0])), (String::new(), expected.into()));
    }
    for (name, magic) in [("a.csv.gz", [0x1f, 0x8b]), ("a.tsv.zst", [0x28, 0xb5])] {
        write(&[name]);
        assert!(fs::read(folder.path(name)).unwrap().starts_with(&magic));
        assert_eq!(folder.run(&["-e", &format!("SELECT b FROM '{name}'")]).ok(), "b\n2\n");
    }
    assert_eq!([write(&["/dev/stdout"]), write(&["/dev/null"])], ["a,b\n1,2\n", ""]);
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let cases = [
        ("data/old.csv", "SELECT 1 / (id - 900000) FROM range(1000000)", "zero"),
        ("new.csv", "SELECT 1; SELECT nothing", "nothing"),
        ("data/old.csv", "SELECT 1; SELECT 2", "several results"),
        ("data/old.csv", "SET a = 1", "nothing was written"),
        ("data/old.csv", "SELECT * FROM './data/../data/old.csv'", "also an input"),
        ("data/old.csv", "CACHE TABLE t AS SELECT * FROM 'data'; SELECT * FROM t", "also an input"),
        ("new.orc", "SELECT 1", ".orc"),
        ("absent/new.csv", "SELECT 1", "absent/new.csv"),
        ("data", "SELECT 1", "cannot write"),
        ("/dev/full", "SELECT 1", "cannot write"),
    ];
    let folder = Folder::with(&[("data/old.csv", "a,b\n1,2\n")]);
    for (path, sql, message) in cases {
        folder.run(&["-o", path, "-e", sql]).assert_fails(1, message);
        assert_eq!((folder.names(), folder.read("data/old.csv")), (vec!["data/old.csv".into()], "a,b\n1,2\n".into()));
    }
}

#[cfg(unix)]
#[test]
fn replacing_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(&[("private.csv", "old")]);
    fs::set_permissions(folder.path("private.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("private.csv", folder.path("link.csv")).unwrap();
    folder.run(&["-e", "SELECT 1 AS n", "-o", "link.csv"]).ok();
    assert_eq!(folder.read("private.csv"), "n\n1\n");
    assert_eq!(fs::metadata(folder.path("private.csv")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_late_change_of_type_leaves_no_trace_of_the_first_attempt() {
    // Enough rows that the output outgrows what is held back.
    let text = late_fraction(800_000);
    let (folder, expected) = (Folder::with(&[("late.csv", &text)]), text.replace(",1\n", ",1.0\n"));
    let sql = "SELECT * FROM 'late.csv'";
    assert!(folder.run(&["-e", sql]).ok() == expected, "in a pipe");
    folder.run(&["-e", sql, "-o", "out.csv"]).ok();
    assert!(folder.read("out.csv") == expected, "in a file");
    folder.run(&["-e", "SELECT 0 AS first; SELECT n FROM 'late.csv' WHERE id % 10 = 1", "-o", "out.md"]).ok();
    assert!(
        folder.read("out.md")
            == "| first |\n| ---: |\n| 0 |\n\n| n |\n| ---: |\n".to_owned() + &"| 1.0 |\n".repeat(80_000)
    );
}
