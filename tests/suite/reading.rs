//! The rules of docs/reading-files.md, each on a file small enough to show here.

use std::io::Write;

use crate::support::Folder;

/// What a query must give: these rows under the header, or an error that says all of these.
#[derive(Clone, Copy)]
enum Gives {
    Rows(&'static str),
    Error(&'static [&'static str]),
}
use Gives::{Error, Rows};

/// Runs each query in a folder whose `t.csv` has the given content.
#[track_caller]
fn check(cases: &[(&str, &str, Gives)]) {
    for &(content, sql, expected) in cases {
        let outcome = Folder::with(&[("t.csv", content)]).run(&["--null", "?", "-e", sql]);
        let holds = match expected {
            Rows(rows) => outcome.code == Some(0) && outcome.stdout.lines().skip(1).eq(rows.split_terminator(" / ")),
            Error(words) => outcome.code == Some(1) && words.iter().all(|word| outcome.stderr.contains(word)),
        };
        assert!(holds, "{sql} on {:?}: {outcome:?}", content.chars().take(200).collect::<String>());
    }
}

const ALL: &str = "SELECT * FROM 't.csv'";
const TYPED: &str = "SELECT typeof(v), v FROM 't.csv'";
const SUM: &str = "SELECT sum(v) FROM 't.csv'";
const MAX: &str = "SELECT max(v) FROM 't.csv'";

fn with(options: &str) -> String {
    format!("SELECT * FROM read_csv('t.csv', {options})")
}

fn declared(columns: &str) -> String {
    format!("CREATE TEMPORARY VIEW t ({columns}) USING csv OPTIONS (path 't.csv'); SELECT * FROM t")
}

/// A file whose one column `v` holds these values, quoted.
fn column(values: &[&str]) -> String {
    values.iter().fold("v\n".to_owned(), |text, value| format!("{text}\"{value}\"\n"))
}

#[test]
fn finds_the_layout() {
    check(&[
        ("a|b\n1|x,y\n", ALL, Rows("1,\"x,y\"")),
        ("mug;1,5\ntea;2,25\n", ALL, Rows("mug,1.5 / tea,2.25")),
        ("id,tags\n1,a;b\n2,c;d\n", ALL, Rows("1,a;b / 2,c;d")),
        ("a,b\r1,2\r\n3,4\n\n , \na,b\n\u{FEFF}a,b\n5,6", ALL, Rows("1,2 / 3,4 / 5,6")),
        ("Sales,,\nMay 2024,,\n,,\nid,item,qty\n1,mug,2\n", ALL, Rows("1,mug,2")),
        ("Goods,,Counts,\nid,item,qty,left\n1,mug,2,3\n", ALL, Rows("1,mug,2,3")),
        ("Account;77\nFrom;2024-01-01\n\nday;text;sum\n02.01.2024;fee;1,5\n", ALL, Rows("2024-01-02,fee,1.5")),
        ("Staff\nBy name\nname;city\nAna;Oslo\n", ALL, Rows("Ana,Oslo")),
        ("id,qty\n1,2\nid,qty,item\n3,4,mug\n", ALL, Error(&["line 3", "3 fields"])),
        ("name,city\nAna,Oslo\nBo,Rome,Italy\nCy,Bern,Swiss\n", ALL, Error(&["line 3"])),
        ("a,b,\n1,2,\n3,4,\n", ALL, Rows("1,2 / 3,4")),
        ("a,b,\n1,2,\n3,4,x\n", ALL, Rows("1,2,? / 3,4,x")),
        ("a,b\n1,2,\n3,4,\n5,6,7\n", ALL, Error(&["line 4"])),
        ("a,b\n#1,2\n", ALL, Rows("#1,2")),
        ("a,b\n", ALL, Rows("")),
        ("\n\n", ALL, Error(&["empty"])),
        ("a\0,\0b\0\n\0", ALL, Error(&["encoding"])),
        ("PK\u{3}\u{4}", ALL, Error(&["Excel"])),
    ]);
}

#[test]
fn asks_about_totals_and_unclear_headers() {
    let totals = "item,qty\nmug,2\ntea,3\nTotal,5\n,\n\n";
    check(&[
        (totals, "SELECT count(*) FROM 't.csv'", Error(&["line 4", "skipFooter"])),
        (totals, &with("skipFooter => 1"), Rows("mug,2 / tea,3")),
        (totals, &with("skipFooter => 0"), Rows("mug,2 / tea,3 / \"Total\",5")),
        ("id,item,qty\n1,mug,2\n,GRAND TOTAL:,2\n", ALL, Error(&["skipFooter"])),
        ("id,item,qty\n1,mug,2\n合计,2\n", ALL, Error(&["line 3", "skipFooter => 1"])),
        ("\"item\",\"qty\"\n\"mug\",\"2\"\n\"Sum\",\"2\"\n", ALL, Error(&["skipFooter"])),
        ("shop,qty\nTotal Wine,2\n", ALL, Rows("Total Wine,2")),
        ("id,qty\n1,2\n\nExported today\nby Ana\n", &with("skipFooter => 2"), Rows("1,2")),
        ("region,2023,2024\nnorth,5,6\n", ALL, Error(&["line 1", "header => true"])),
        ("shop,2024-01-31\nnorth,5\n", ALL, Error(&["header"])),
        ("id,7\n1,5\n2,6\n", ALL, Error(&["header"])),
        ("region,2023,2024\nnorth,5,6\n", &with("header => true"), Rows("north,5,6")),
        ("a,b\nc,d\n", &with("header => false"), Rows("a,b / c,d")),
    ]);
}

#[test]
fn matches_declared_columns() {
    let pair = &declared("id INT, qty INT");
    check(&[
        ("qty,note,ID\n2,x,1\n", pair, Rows("1,2")),
        ("nr,count\n1,2\n", pair, Rows("1,2")),
        ("007,12.0\n2,NA\n", pair, Rows("7,12 / 2,?")),
        ("qty,count\n1,2\n", pair, Error(&["(id, qty)", "(qty, count)"])),
        ("id,qty\n1,12.5\n", pair, Error(&["line 2", "12.5"])),
        ("1,many\n2,3\n", pair, Error(&["line 1", "many"])),
        ("id,qty\n1,2147483648\n", pair, Error(&["line 2", "INT"])),
        ("id,qty\n1,2\n3,x\ny,4\n5\n", pair, Error(&["line 3"])),
        ("d;v\n2/24/2003 0:00;1.299,905\n", &declared("d DATE, v DECIMAL(6, 2)"), Rows("2003-02-24,1299.91")),
        ("d\n03/04/2024\n", &declared("d DATE"), Error(&["line 2", "dateFormat"])),
        ("a;v\n1;1.250\n", &declared("a INT, v DOUBLE"), Error(&["line 2", "thousands"])),
    ]);
}

#[test]
fn reads_quotes_and_nulls() {
    check(&[
        (
            "a,b\n \"x, y\" , \" z\"\n p\t,q\n",
            "SELECT concat('<', a, '+', b, '>') FROM 't.csv'",
            Rows("\"<x, y+ z>\" / <p+q>"),
        ),
        ("a,b\n\"x\r\ny\",1\n\"p\"q,2\n", ALL, Error(&["line 4", "quote => ''"])),
        ("a,b\n1,\"open\n2,\"shut\"\n", ALL, Error(&["line 2", "not closed"])),
        (&column(&["1", "null", "\\N", "#n/a", ""]), "SELECT count(v), count(*) FROM 't.csv'", Rows("1,5")),
        (&column(&["x", "null", "\\N", ""]), "SELECT count(v) FROM 't.csv'", Rows("4")),
    ]);
}

#[test]
fn reads_numbers_and_dates_where_the_column_settles_them() {
    let cases: &[(&[&str], &str)] = &[
        (&["$1,250.50", "($12.50)", "-$3"], "double,1250.5 / double,-12.5 / double,-3.0"),
        (&["1 250,5 €", "2,00-"], "double,1250.5 / double,-2.0"),
        (&["1,250", "1,250,000"], "bigint,1250 / bigint,1250000"),
        (&["1.250", "2.500"], "double,1.25 / double,2.5"),
        (&["-9223372036854775808"], "bigint,-9223372036854775808"),
        (&["9007199254740993", "0.5"], "string,9007199254740993 / string,0.5"),
        (&["+4915112345678"], "string,+4915112345678"),
        (&["555 123 456"], "string,555 123 456"),
        (&["192.168.100.101"], "string,192.168.100.101"),
        (
            &["2024/1/31", "31.01.2024", "31 Jan 2024", "January 31, 2024"],
            "date,2024-01-31 / date,2024-01-31 / date,2024-01-31 / date,2024-01-31",
        ),
        (&["1/31/2024 12:05 AM", "2/1/2024"], "timestamp,2024-01-31 00:05:00 / timestamp,2024-02-01 00:00:00"),
        (&["2024-01-31T23:00:00.25-01:00"], "timestamp,2024-02-01 00:00:00.25"),
    ];
    cases.iter().for_each(|(values, rows)| check(&[(&column(values), TYPED, Rows(rows))]));
}

#[test]
fn doubtful_columns_show_but_do_not_compute() {
    let odd = &column(&["1.5", "#DIV/0!", "10.25"]);
    check(&[
        (odd, "SELECT v, count(*) FROM 't.csv' WHERE v = '1.5' GROUP BY v", Rows("1.5,1")),
        (odd, "SELECT sum(try_cast(v AS DOUBLE)) FROM 't.csv'", Rows("11.75")),
        (odd, &with("nullValue => '#DIV/0!'"), Rows("1.5 / ? / 10.25")),
        (odd, SUM, Error(&["#DIV/0!", "line 3", "nullValue", "try_cast"])),
        (odd, "SELECT v FROM 't.csv' ORDER BY v", Error(&["#DIV/0!"])),
        (odd, "SELECT v FROM 't.csv' WHERE v < '2'", Error(&["#DIV/0!"])),
        (&column(&["2024-01-31", "2024-02-30", "2024-03-01"]), MAX, Error(&["2024-02-30", "line 3"])),
        (&column(&["13/1/2024", "1/13/2024"]), MAX, Error(&["1/13/2024", "dateFormat"])),
        (&column(&["1/31/24"]), MAX, Error(&["dateFormat"])),
        (&column(&["1.5", "2,5"]), SUM, Error(&["2,5", "decimal"])),
        (&column(&["$1.50", "€2.50"]), SUM, Error(&["€2.50", "currency"])),
        ("k;v\na;1.250\n", SUM, Error(&["1.250", "thousands"])),
        (&column(&["12", "A7", "9"]), MAX, Rows("A7")),
    ]);
}

#[test]
fn obeys_each_option() {
    let ragged = "a,b\n1,2\n3\n4,x,5\n6,\"open\n7,8\n";
    check(&[
        ("a;b,c\n1;2,3\n", &with("DELIMITER => ','"), Rows("1;2,3")),
        ("a\u{1}b\n1\u{1}2\n", &with("sep => '\\\\001'"), Rows("1,2")),
        ("a,b\n'x,y',\"z\n", &with("quote => \"'\""), Rows("\"x,y\",\"\"\"z\"")),
        ("a,b\n\"x^\"y\",1\n", &with("escape => '^'"), Rows("\"x\"\"y\",1")),
        ("# it\"s\na,b\n#1,2\n3,4\n", &with("comment => '#'"), Rows("3,4")),
        ("a,b\n-1,x\n2,-1\n", &with("nullValue => '-1'"), Rows("?,x / 2,?")),
        ("d,n\n20240131,20241399\n", &with("dateFormat => 'yyyyMMdd'"), Rows("2024-01-31,20241399")),
        ("d\n3/4/2024 9:30\n", &with("dateFormat => 'd/M/y'"), Rows("2024-04-03 09:30:00")),
        ("d\n1/2/24 9h30\n", &with("timestampFormat => \"M/d/yy H'h'mm\""), Rows("2024-01-02 09:30:00")),
        ("a\n1.50\n", &with("inferSchema => false, multiLine => true"), Rows("1.50")),
        ("x,y\na,b\n1,2\n", &with("skipRows => 1"), Rows("1,2")),
        ("a;b\n1.250;x\n", &with("thousands => '.'"), Rows("1250,x")),
        ("a,b\n007,1.50\n", &with("types => 'A INT, b STRING'"), Rows("7,1.50")),
        (ragged, &with("mode => 'dropMalformed'"), Rows("1,2 / 7,8")),
        (ragged, &with("mode => 'PERMISSIVE', types => 'b INT'"), Rows("1,2 / 3,? / 4,? / 6,? / 7,8")),
        ("a,b\nx,1\ny,z\nw,3\n", &with("mode => 'DROPMALFORMED', types => 'b INT'"), Rows("x,1 / w,3")),
        ("a\n1\n", &with("delimeter => ';'"), Error(&["did you mean `delimiter`"])),
        ("a\n1\n", &with("header => 'yes'"), Error(&["true or false"])),
        ("id\n1\n", &with("types => 'ids INT'"), Error(&["did you mean `id`"])),
    ]);
}

#[test]
fn a_row_deep_in_a_large_file_has_its_say() {
    let around = |usual: &str, deep: &str| {
        let rows = |count| format!("x,{usual}\n").repeat(count);
        format!("k,v\n{}y,{deep}\n{}", rows(70_000), rows(30_000))
    };
    let first = "SELECT typeof(v), v FROM 't.csv' WHERE k = 'x' GROUP BY v";
    check(&[
        (&around("03/04/2024", "25/04/2024"), first, Rows("date,2024-04-03")),
        (&around("03/04/2024", "04/25/2024 1:00"), first, Rows("timestamp,2024-03-04 00:00:00")),
        (&around("03/04/2024", "25/04/2024"), &declared("k STRING, v DATE").replace('*', "min(v)"), Rows("2024-04-03")),
        (&around("03/04/2024", "05/04/2024"), MAX, Error(&["line 2)", "dateFormat"])),
        (&around("1.250", "\"0,5\""), first, Rows("double,1250.0")),
        (&around("", "7"), SUM, Rows("7")),
        (&around("12", "012"), first, Rows("string,12")),
        (&around("1.5", "#REF!"), SUM, Error(&["#REF!", "line 70002"])),
        (&around("\"a\nb\"", "1,2"), "SELECT count(*) FROM 't.csv'", Error(&["line 140002"])),
    ]);
}

#[test]
fn reads_folders_streams_and_pipes_and_says_what_it_did() {
    let folder = Folder::with(&[
        ("in/A.CSV", "id,at\n1,2024-01-01 10:00 +0100\n"),
        ("in/b.csv", "id\n2\n3,x\n"),
        ("in/README.md", "notes"),
        ("in/old/c.csv", "id\n9\n"),
        ("parts/day=1/a.csv", "id\n1\n"),
        ("parts/day=2/a.csv", "id\n1,broken\n"),
        ("none/_SUCCESS", "x"),
    ]);
    let outcome = folder.run(&["-e", "SELECT sum(id), count(`at`) FROM read_csv('in', mode => 'DROPMALFORMED')"]);
    for note in ["`in/old` was left out", "README.md", "`at` is missing", "SET TIME ZONE", "dropped 1 malformed row"] {
        assert!(outcome.stderr.contains(note), "{note}: {outcome:?}");
    }
    assert!(outcome.ok().ends_with("\n3,1\n"));
    folder.run(&["-e", "SELECT count(*) FROM 'in/*.csv'"]).assert_fails(1, "b.csv, line 3");
    folder.run(&["-e", "SELECT * FROM 'none'"]).assert_fails(1, "no data file");
    let pruned = "SELECT id, day FROM read_csv('parts', types => 'id INT, day INT') WHERE day < 2";
    assert_eq!(folder.run(&["-e", pruned]).ok(), "id,day\n1,1\n");

    let text = crate::support::late_fraction(60_000);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    folder.write("z/a.csv.GZ", &gzip);
    folder.write("z/b.csv.zst", zstd::encode_all(text.as_bytes(), 1).unwrap());
    folder.write(
        "z/c.csv",
        "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect::<Vec<_>>(),
    );
    folder.write("cut.csv.gz", &gzip[..gzip.len() - 20]);
    folder.write("gbk.csv", b"a,b\n1,\xC4\xE3\n2,\x81\n");
    assert_eq!(folder.run(&["-e", "SELECT sum(n) AS n FROM 'z'"]).ok(), "n\n180001.5\n");
    let twice = "SELECT sum(n) AS n FROM '/dev/stdin'; SELECT count(*) AS n FROM '/dev/stdin'";
    assert_eq!(folder.run_with_input(&["-e", twice], &text).ok(), "n\n60000.5\nn\n60000\n");
    folder.run(&["-e", "SELECT count(*) FROM 'cut.csv.gz'"]).assert_fails(1, "cut.csv.gz");
    folder.run(&["--csv", "encoding=gbk", "-e", "SELECT b FROM 'gbk.csv'"]).assert_fails(1, "line 3");
}

#[test]
fn braces_give_a_choice_of_paths() {
    let files = [("k=1/a.csv", "n\n1\n"), ("k=2/a.csv", "n\n2\n"), ("k=3/a.csv", "n\n3\n"), ("{x,y}.csv", "n\n4\n")];
    let folder = Folder::with(&files);
    assert_eq!(folder.sql("SELECT * FROM 'k={3,1}/a.csv'; SELECT * FROM '{x,y}.csv'"), "n,k\n1,1\n3,3\nn\n4\n");
    folder.run(&["-e", "SELECT * FROM 'k={1,4}/a.csv'"]).assert_fails(1, "no file or folder `k=4/a.csv`");
}

#[test]
fn a_title_as_wide_as_the_table_is_never_its_header() {
    let ambiguous = Error(&["could be a title", "line 1", "skipRows => 1 skips", "skipRows => 0 keeps"]);
    check(&[
        ("Sales,,,Page 1\nid,name,qty,note\n1,Ann,9,x\n2,Bo,10,y\n", ALL, Rows("1,Ann,9,x / 2,Bo,10,y")),
        ("Sales,,Page 1\nid,name,qty\n1,Ann,9\n2,Bo,10\n", ALL, ambiguous),
        ("Sales,,2024-05-01\nid,name,qty\n1,Ann,9\n2,Bo,10\n", ALL, ambiguous),
        ("Staff,,,Page 1\nname,team,city,role\nAnn,a,b,c\nBo,d,e,f\n", ALL, ambiguous),
        ("Sales,,Page 1\nid,name,qty\n1,Ann,9\n", &with("skipRows => 1"), Rows("1,Ann,9")),
        ("name,,city\nAnn,x,Oslo\nBo,y,Rome\n", ALL, Rows("Ann,x,Oslo / Bo,y,Rome")),
    ]);
}

#[test]
fn every_row_of_a_batch_may_be_dropped() {
    let sql = with("header => true, types => 'd INT', mode => 'DROPMALFORMED'");
    check(&[("id,d,t\n1,bad,a\n", &sql, Rows("")), ("id,d,t\n1,bad,é\n", &sql, Rows(""))]);
}

#[test]
fn of_two_faults_the_earlier_is_named_even_if_types_are_in_doubt() {
    let rows = "1,a\n".repeat(3000);
    let text = [b"n,t\n", rows.as_bytes(), b"1.5,a\n1,\xFF\n1,a,b\n"].concat();
    let folder = Folder::with(&[]);
    folder.write("t.csv", text);
    let outcome = folder.run(&["-e", "SELECT max(n), max(t) FROM 't.csv'"]);
    assert!(outcome.stderr.contains("line 3003") && outcome.stderr.contains("encoding"), "{outcome:?}");
    folder.write("t.csv", [b"n,\xFF\n", rows.as_bytes(), b"1.5,a\n1,\xFF\n1,a,b\n"].concat());
    folder.run(&["-e", "SELECT * FROM 't.csv'"]).assert_fails(1, "the name of column 2");
}

#[test]
fn a_late_backslash_before_a_quote_names_the_escape_option() {
    let text = format!("n,t\n{}1,\"27\\\"\"\n", "1,a\n".repeat(80_000));
    check(&[(&text, "SELECT count(*) FROM 't.csv'", Error(&["line 80002", "escape =>"]))]);
}
