//! Reading workbooks, most of which `rust_xlsxwriter` makes here.

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::support::{Folder, Outcome, in_project};

/// Rows end in `;` and cells in `|`. A cell is a number, `'text`, `@date or time`, `=formula>result`,
/// `value^n` (merged over n rows), or else text.
fn fill(sheet: &mut Worksheet, rows: &str) {
    for (row, cells) in (0..).zip(rows.split(';')) {
        for (column, cell) in (0..).zip(cells.split('|')).filter(|(_, cell)| !cell.is_empty()) {
            let (cell, height) = cell.split_once('^').map_or((cell, 1), |(cell, n)| (cell, n.parse().unwrap()));
            if height > 1 {
                sheet.merge_range(row, column, row + height - 1, column, "", &Format::new()).unwrap();
            }
            let written = if let Ok(number) = cell.parse::<f64>() {
                sheet.write(row, column, number)
            } else if let Ok(flag) = cell.parse::<bool>() {
                sheet.write(row, column, flag)
            } else if let Some(moment) = cell.strip_prefix('@') {
                let format = Format::new().set_num_format("d/m/yy h:mm");
                sheet.write_with_format(row, column, ExcelDateTime::parse_from_str(moment).unwrap(), &format)
            } else if cell.starts_with('=') {
                let (formula, result) = cell.split_once('>').unwrap_or((cell, "0"));
                sheet.write(row, column, Formula::new(formula).set_result(result))
            } else {
                sheet.write(row, column, cell.trim_start_matches('\''))
            };
            written.unwrap();
        }
    }
}

/// A sheet whose name starts with `_` is hidden.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut book = Workbook::new();
    for (name, rows) in sheets {
        fill(book.add_worksheet().set_name(*name).unwrap().set_hidden(name.starts_with('_')), rows);
    }
    book.save_to_buffer().unwrap()
}

/// The workbook with some of its XML replaced.
fn edited(book: &[u8], from: &str, to: &str) -> Vec<u8> {
    let (mut parts, mut out) = (ZipArchive::new(Cursor::new(book)).unwrap(), ZipWriter::new(Cursor::new(Vec::new())));
    for index in 0..parts.len() {
        let (mut part, mut xml) = (parts.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut xml).unwrap();
        out.start_file(String::from_utf8_lossy(part.name_raw()), SimpleFileOptions::default()).unwrap();
        out.write_all(xml.replace(from, to).as_bytes()).unwrap();
    }
    out.finish().unwrap().into_inner()
}

fn query(book: &[u8], sql: &str) -> Outcome {
    let folder = Folder::with(&[]);
    folder.write("b.xlsx", book);
    folder.run(&["-e", sql])
}

#[test]
fn cells_are_read_by_the_rules_for_csv() {
    let cases = [
        ("zip|n|x|ok;'007|1|0.1|true;'120|2|-2.5e-9|false", "", "*", "zip,n,x,ok;007,1,0.1,true;120,2,-2.5E-9,false"),
        (
            "n|x|d|t;1|1.5|@2024-01-31|@2024-01-31 08:05:00",
            "",
            "typeof(n) || typeof(x) || typeof(d) || typeof(t) a",
            "a;bigintdoubledatetimestamp",
        ),
        (
            "t|at;@2024-02-29|@08:05:09;@1999-12-31 23:59:59.5|@23:00:00",
            "",
            "*",
            "t,at;2024-02-29 00:00:00,08:05:09;1999-12-31 23:59:59.5,23:00:00",
        ),
        ("x|id;1e21|123456789012345", "", "x / 1e20 a, id + 1 b", "a,b;10.0,123456789012346"),
        (";|Sales in May;;|city|n;|Oslo|1;;|city|n;|Rome|2", "", "*", "city,n;Oslo,1;Rome,2"),
        ("Oslo|1;Rome|2", "", "*", "_c0,_c1;Oslo,1;Rome,2"),
        ("a|a|;x|y|z", "", "*", "a,a_1,_c2;x,y,z"),
        ("s|n;say \"a,b\"|1;two\nlines |2", "", "*", "s,n;\"say \"\"a,b\"\"\",1;\"two\nlines\",2"),
        ("k|n;a|1.5;b|N/A;c|=NA()>#N/A;d|;e| ", "", "count(*) a, count(n) b", "a,b;5,1"),
        ("n;1;;2", "", "count(*) a, sum(n) b", "a,b;3,3"),
        ("k|n;a|2;b|=B2*2>4;c|=B2-2>0", "", "sum(n) a", "a;6"),
        ("k|n|f;a|2|=B2*2", "", "sum(n) a", "a;2"),
        ("k|n;a|1;Total|=SUM(B2)", ", skipFooter => 1", "sum(n) a", "a;1"),
        ("two\nlines|x|y;k|n;a|1", ", skipRows => 1", "*", "k,n;a,1"),
        ("k|n;a|1.234;b|'1,000.5", "", "sum(n) a", "a;1001.734"),
        ("k|n;a|1.234;b|'2,5", ", decimal => ','", "sum(n) a", "a;3.734"),
        ("k|n;a|1", ", inferSchema => false", "typeof(n) a", "a;string"),
        ("k|n; a |' 2 ;a|3", "", "count(DISTINCT k) a, sum(n) b", "a,b;1,5"),
        ("k|n|so far;a|2|=SUM(B$2:B2)>2", "", "*", "k,n,so far;a,2,2"),
        ("k|n;a|1;b|2;|=SUM(B2:B3)>3", ", skipFooter => 1", "sum(n) a", "a;3"),
        ("region^2|sales;|q1|q2;North|1|2", ", skipRows => 1", "*", "region,q1,q2;North,1,2"),
        ("region|n;North^2|1;|2;|3", "", "*", "region,n;North,1;North,2;,3"),
        ("id|n;7^2|1;|2", ", merged => 'fill'", "*", "id,n;7,1;7,2"),
        ("fee|n;7^2|1;|2", ", merged => 'first'", "*", "fee,n;7,1;,2"),
    ];
    for (rows, options, items, expected) in cases {
        let sql = format!("SELECT {items} FROM read_xlsx('b.xlsx'{options})");
        assert_eq!(query(&workbook(&[("May", rows)]), &sql).ok(), expected.replace(';', "\n") + "\n", "{rows}");
    }
}

#[test]
fn errors_name_the_sheet_and_the_row() {
    let cases = [
        ("k|n;a\nb\r\nc|1;;Total |1", "looks like a total", 4),
        ("|n;a|1;Total|1", "skipFooter", 3),
        (";region|2023|2024;North|5|6", "could be a header or data", 2),
        ("k|n;a|1.5;b|=1/0>#DIV/0!;c|2.5", "`#DIV/0!` is not a number", 3),
        ("k|n;a|1.234;b|'2,5", "decimal comma", 3),
        ("k|n;a|=1+1", "stores no result for a formula in the column `n`", 2),
        ("k|n;a|1;b|=1/0>#DIV/0!;c|2", "`#DIV/0!` is not a number", 3),
        ("k|n;a|1;b|2;|=SUM(B2:B3)>3;Printed in May", "sums up rows above it", 4),
        ("k^2|n;|q1|q2;North|1|2", "skipRows => 1 names the columns", 1),
        ("k|n;a|5^2;b|", "merged => 'fill'", 3),
    ];
    for (rows, message, row) in cases {
        let outcome = query(&workbook(&[("May", rows)]), "SELECT sum(n) FROM 'b.xlsx'");
        outcome.assert_fails(1, message);
        outcome.assert_fails(1, &format!("b.xlsx, sheet `May`, row {row})"));
    }
}

#[test]
fn reads_what_openpyxl_wrote() {
    let book = std::fs::read(in_project("testdata/stock.xlsx")).unwrap();
    let stock = "read_xlsx('b.xlsx', sheet => 'Stock', skipFooter => 1)";
    assert_eq!(
        query(&book, &format!("SELECT depot, sku, units * price AS worth, counted + 1 AS due FROM {stock}")).ok(),
        "depot,sku,worth,due\nNorth,007,30.0,2024-05-31\nNorth,012,30.0,2024-06-01\n上海,007,,2024-06-01\n"
    );
    assert_eq!(
        query(&book, "SELECT * FROM 'b.xlsx#Deliveries'").ok(),
        "sku,arrived,slot,journey,whole\n007,2024-06-03 14:30:15,14:00:00,26:05:00,true\n\
         012,2024-06-04 00:00:00,00:00:00,00:45:00,false\n"
    );
    let formulas = query(&book, &format!("SELECT value FROM {stock}"));
    formulas.assert_fails(1, "no result for a formula in the column `value` (b.xlsx, sheet `Stock`, row 4)");
}

#[test]
fn dates_may_count_from_1904() {
    let book = edited(&workbook(&[("May", "d;@2020-01-30")]), "<workbookPr ", "<workbookPr date1904=\"1\" ");
    assert_eq!(query(&book, "SELECT * FROM 'b.xlsx'").ok(), "d\n2024-01-31\n");
}

#[test]
fn a_sheet_is_never_guessed() {
    let one = workbook(&[("Empty", ""), ("_Lookup", "n;1"), ("Data", "n;2")]);
    assert_eq!(query(&one, "SELECT * FROM 'b.xlsx'; SELECT * FROM 'b.xlsx#_lookup'").ok(), "n\n2\nn\n1\n");
    let book = workbook(&[("May", "n;5"), ("June", "n;6"), ("1", "n;7")]);
    query(&book, "SELECT * FROM 'b.xlsx'").assert_fails(1, "several sheets with data: `May`, `June`, `1`");
    query(&book, "SELECT * FROM 'b.xlsx#Jume'").assert_fails(1, "did you mean `June`?");
    query(&book, "SELECT * FROM read_xlsx('b.xlsx', shet => 1)").assert_fails(1, "did you mean `sheet`?");
    let cases = [
        ("SELECT * FROM read_xlsx('b.xlsx', sheet => 'june')", 6),
        ("SELECT * FROM read_excel('b.xlsx', sheet => 2)", 6),
        ("SELECT * FROM xlsx.`b.xlsx#1`", 7),
        ("CREATE TEMPORARY VIEW t (n INT) USING excel OPTIONS (path 'b.xlsx', sheet 'May'); SELECT * FROM t", 5),
        ("load excel.`b.xlsx` where sheetName=\"June\" and useHeader=\"true\" as t; select * from t", 6),
    ];
    for (sql, n) in cases {
        assert_eq!(query(&book, sql).ok(), format!("n\n{n}\n"), "{sql}");
    }
}

#[test]
fn a_folder_of_workbooks_is_one_table_and_no_output() {
    let folder = Folder::with(&[("in/~$a.xlsx", "held by Excel")]);
    folder.write("in/a.xlsx", workbook(&[("One", "k|n;a|1")]));
    folder.write("in/b.XLSX", workbook(&[("Two", "n|k;2.5|b")]));
    for path in ["in", "in/*.xlsx"] {
        assert_eq!(folder.run(&["-e", &format!("SELECT * FROM '{path}'")]).ok(), "k,n\na,1.0\nb,2.5\n");
    }
    folder.run(&["-e", "SELECT * FROM 'in'", "--format", "csv", "-o", "in/a.xlsx"]).assert_fails(1, "also an input");

    let mut session = stoa::Session::new();
    session.confine([in_project("testdata")]).unwrap();
    let error = session.execute(&format!("SELECT * FROM '{}#One'", folder.path("in/a.xlsx").display())).unwrap_err();
    assert_eq!(error.kind(), stoa::ErrorKind::Io(std::io::ErrorKind::PermissionDenied));
}

#[test]
fn a_report_gives_the_same_from_a_workbook() {
    let csv = std::fs::read_to_string(in_project("testdata/shop/comment.csv")).unwrap();
    let rows = Vec::from_iter(csv.lines()).join(";").replace(',', "|");
    let folder = Folder::with(&[]);
    folder.write("exports/comment.xlsx", workbook(&[("Export", &rows)]));
    folder.write("all.xlsx", workbook(&[("Notes", "see the next sheet"), ("Comments", &rows)]));
    let expected = std::fs::read_to_string(in_project("testdata/expected/worst-rated.csv")).unwrap();
    for source in [["--data", "exports"], ["--table", "comment=all.xlsx#Comments"]] {
        assert_eq!(folder.run(&["report", "worst-rated", source[0], source[1]]).ok(), expected);
    }
}

#[test]
fn damage_is_an_error_and_never_another_answer() {
    let book = workbook(&[("May", "k|n;a|1234;b|5678")]);
    let folder = Folder::with(&[]);
    let read = |bytes: &[u8]| {
        folder.write("b.xlsx", bytes);
        stoa::Session::new().query(&format!("SELECT * FROM '{}'", folder.path("b.xlsx").display()))?.into_values()
    };
    let sound = read(&book).unwrap();
    for at in (0..book.len()).step_by(7) {
        let mut flipped = book.clone();
        flipped[at] ^= 0x10;
        assert!(read(&flipped).ok().is_none_or(|rows| rows == sound), "byte {at}");
    }
    for bytes in [&book[..book.len() / 2], b"", b"k,n\na,1\n", &edited(&book, "r=\"A3\"", "r=\"A1\"")] {
        assert!(read(bytes).unwrap_err().message().contains("not a workbook, or is damaged"));
    }
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    let book = workbook(&[("May", "n;1")]);
    let padded = edited(&book, "<sheetData>", &format!("<sheetData>{}", " ".repeat(129 << 20)));
    query(&padded, "SELECT * FROM 'b.xlsx'").assert_fails(1, "unpacks to more than 100 times");
    let far = String::from_iter((3..70_000).map(|row| format!("<row><c r=\"XFD{row}\"><v>1</v></c></row>")));
    query(&edited(&book, "</sheetData>", &(far + "</sheetData>")), "SELECT * FROM 'b.xlsx'")
        .assert_fails(1, "spans more");

    let folder = Folder::with(&[]);
    folder.write("b.xlsx", workbook(&[("May", &format!("{};", "x".repeat(30_000)).repeat(200))]));
    let outcome = folder.run(&["--memory-limit", "4MB", "-e", "SELECT count(*) FROM 'b.xlsx'"]);
    outcome.assert_fails(1, "not enough memory for the cells of a sheet");
}
