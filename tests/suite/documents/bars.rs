//! The column of bars beside a charted table.

use crate::support::Folder;

/// The last column of each row.
fn bars(chart: &str, rows: &str) -> Vec<String> {
    let sql = format!("SELECT * FROM VALUES {rows} AS t(k, v, w)");
    let table = Folder::with(&[]).run(&["--format", "table", "--chart", chart, "-e", &sql]).ok();
    let cell = |line: &str| Some(line.rsplit('│').nth(1)?[1..].trim_end().into());
    table.lines().skip(3).filter_map(cell).collect()
}

#[test]
fn bars_are_to_scale() {
    let cases: [(&str, &str, &[&str]); 5] = [
        (
            "bar",
            "('a', 160, 0), ('b', 20, 0), ('c', 0.01, 0), ('d', 0, 0), ('e', NULL, 0)",
            &[&"█".repeat(20), "██▌", "▏", "", ""],
        ),
        ("pie: w", "('a', 9, 1), ('b', 1, 4)", &["█████", &"█".repeat(20)]),
        ("line", "(2023, 1, 0), (2024, 4, 0)", &["█████", &"█".repeat(20)]),
        ("bar", "('a', -2, 0), ('b', -0.25, 0), ('c', 7, 0)", &["████", "   ▐", "    ██████████████"]),
        ("bar", "('a', double('NaN'), 0), ('b', -1e308, 0), ('c', 1e308, 0)", &["", "█████████", "         █████████"]),
    ];
    for (chart, rows, expected) in cases {
        assert_eq!(bars(chart, rows), expected, "{chart} of {rows}");
    }
}

#[test]
fn a_year_is_a_label_beside_other_numbers() {
    let sql = "SELECT * FROM VALUES (2023, 'a', 1), (2024, 'a', 4) AS t(year, kind, orders)";
    let table = Folder::with(&[]).run(&["--format", "table", "--chart", "bar", "-e", sql]).ok();
    assert!(table.contains("1 │ █████ "), "{table}");
}

#[test]
fn a_script_may_declare_its_charts_and_other_formats_get_no_bars() {
    let script = "-- @result a: Units\n-- @chart bar\nSELECT 'x' AS k, 1 AS n;";
    let run = |format| Folder::with(&[]).run_with_input(&["--format", format], script).ok();
    assert!(run("table").starts_with("Units\n") && run("table").contains("│ x │ 1 │ ████"));
    assert_eq!(run("csv"), "k,n\nx,1\n");
    let misspelt = Folder::with(&[]).run_with_input(&[], &script.replace("bar", "barr"));
    assert!(misspelt.stderr.contains("no chart named `barr`") && misspelt.ok() == "k,n\nx,1\n");
}

#[test]
fn refuses_a_chart_that_cannot_be_drawn() {
    let cases = [
        ("donut", "SELECT 1", 2, "choose from: bar, line"),
        ("bar", "SELECT 'a' AS k", 1, "needs a column of numbers"),
        ("bar: revnue", "SELECT 'a' AS k, 1 AS revenue", 1, "did you mean `revenue`?"),
        ("bar: k by n", "SELECT 'a' AS k, 1 AS n", 1, "cannot measure `k`"),
    ];
    for (chart, sql, code, message) in cases {
        for format in ["table", "html"] {
            Folder::with(&[]).run(&["--format", format, "--chart", chart, "-e", sql]).assert_fails(code, message);
        }
    }
}
