//! Workbooks, as another library reads them.

use calamine::{Data, Reader, Xlsx, open_workbook};

use crate::support::{Folder, late_fraction};

fn sheets(folder: &Folder) -> Vec<(String, calamine::Range<Data>)> {
    open_workbook::<Xlsx<_>, _>(folder.path("book.xlsx")).unwrap().worksheets()
}

fn described(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) => format!("Date({})", time.as_f64()),
        other => format!("{other:?}"),
    }
}

#[test]
fn cells_are_typed_and_lose_no_digit() {
    let cases = [
        ("42", "Float(42.0)", ""),
        ("-999999999999999", "Float(-999999999999999.0)", ""),
        ("1234567890123456", r#"String("1234567890123456")"#, "15 digits"),
        ("CAST(12.5 AS DECIMAL(38, 20))", "Float(12.5)", ""),
        ("12345678901234.56", r#"String("12345678901234.56")"#, "15 digits"),
        ("0.1F", "Float(0.1)", ""),
        ("0.1D + 0.2D", "Float(0.30000000000000004)", ""),
        ("double('NaN')", r#"String("NaN")"#, "NaN"),
        ("true", "Bool(true)", ""),
        ("int(NULL)", "Empty", ""),
        ("DATE '2024-01-31'", "Date(45322)", ""),
        ("DATE '1900-03-01'", "Date(61)", ""),
        ("DATE '1899-12-31'", r#"String("1899-12-31")"#, "calendar"),
        ("TIMESTAMP '2024-01-31 10:00:00Z'", "Date(45322.75)", ""),
        ("TIMESTAMP '1900-02-28 00:00:00.000001'", r#"String("1900-02-28 00:00:00.000001")"#, "calendar"),
        ("'=1+1'", r#"String("=1+1")"#, ""),
        ("'007'", r#"String("007")"#, ""),
        ("' <绿茶> & _x0041_'", r#"String(" <绿茶> & _x0041_")"#, ""),
        ("array(1, 2)", r#"String("[1, 2]")"#, ""),
    ];
    let folder = Folder::with(&[]);
    for (value, expected, note) in cases {
        let outcome =
            folder.run(&["-e", &format!("SET TIME ZONE '+08:00'; SELECT {value} AS v, 1"), "-o", "book.xlsx"]);
        assert!(outcome.stderr.contains(note) && outcome.stderr.is_empty() == note.is_empty(), "{value}: {outcome:?}");
        assert_eq!(described(&sheets(&folder)[0].1[(1, 0)]), expected, "{value}");
    }
}

#[test]
fn each_result_gets_a_sheet_with_a_name_that_excel_takes() {
    let long = "a-name-that-is-longer-than-excel-allows";
    let names = ["History", "totals", "TOTALS", long, &format!("{long}-too")];
    let script = String::from_iter(names.map(|name| format!("-- @result {name}\nSELECT 1 AS n WHERE false;\n")));
    let folder = Folder::with(&[("a.sql", &format!("SELECT 1;\n{script}")), ("'b[1].sql", "-- @result x\nSELECT 1")]);
    let names = |arguments: &[&str]| {
        folder.run(&[arguments, &["-o", "book.xlsx"]].concat()).ok();
        Vec::from_iter(sheets(&folder).into_iter().map(|(name, _)| name))
    };
    let expected = ["Result 1", "History (2)", "totals", "TOTALS (2)", &long[..31], &format!("{} (2)", &long[..27])];
    assert_eq!(names(&["a.sql"]), expected);
    assert_eq!(names(&["report", "'b[1].sql", "a.sql"])[..3], ["_b_1_ x", "a Result 2", "a History"]);
}

#[test]
fn a_late_change_of_type_leaves_one_whole_sheet() {
    let folder = Folder::with(&[("late.csv", &late_fraction(200_000))]);
    folder.run(&["-e", "COPY (SELECT n FROM 'late.csv' WHERE id % 10 = 0) TO 'book.xlsx'"]).ok();
    let [(_, sheet)] = &sheets(&folder)[..] else { panic!("expected one sheet") };
    assert_eq!((sheet.height(), sheet.used_cells().filter(|cell| *cell.2 == 1.5).count()), (20_001, 1));
}

#[test]
fn what_does_not_fit_is_an_error() {
    let wide = format!("SELECT {}1", "1, ".repeat(16_384));
    let cases = [
        ("SELECT NULL FROM range(1048576)", "1048575 rows"),
        ("SELECT repeat('😀', id * 16384) AS long FROM range(2)", "`long` in row 2 has more than the 32767 characters"),
        (&wide, "16384 columns"),
    ];
    let folder = Folder::with(&[]);
    for (sql, message) in cases {
        folder.run_with_input(&["-o", "book.xlsx"], sql).assert_fails(1, message);
        assert_eq!(folder.names(), [""; 0]);
    }
}
