//! The page in a real browser, and the workbook in openpyxl.

use std::process::Command;

use crate::support::{Folder, in_project};

/// What one of the scripts beside this file prints about a file.
fn inspect(folder: &Folder, script: &str, file: &str) -> String {
    let mut python = Command::new(std::env::var("STOA_PYTHON").unwrap_or("python3".into()));
    let output =
        python.arg(in_project(&format!("tests/suite/documents/{script}"))).arg(folder.path(file)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs chromium on the path, and playwright in the Python that STOA_PYTHON names"]
fn the_demo_page_loads_offline_and_fits_a_phone() {
    let faulty = "<p style='width: 2000px'><img src='beside.png'><script>console.error('oops')</script>";
    let folder = Folder::with(&[("faulty.html", faulty)]);
    folder.run(&["demo"]).ok();
    assert_eq!(inspect(&folder, "load_page.py", "stoa-demo/report.html"), "");
    let faults = inspect(&folder, "load_page.py", "faulty.html");
    for fault in ["console: oops", "request: file:", "wider than the window", "no chart"] {
        assert!(faults.contains(fault), "{fault} in {faults}");
    }
}

#[test]
#[ignore = "needs openpyxl in the Python that STOA_PYTHON names"]
fn openpyxl_opens_the_workbook() {
    let script = "-- @result all\n-- @percent share
        SELECT '=1+1' AS `=A1`, 1200 AS units, 2024 AS year, 9.50 AS price, 0.125D AS share, DATE '2024-02-29' AS day,
               TIMESTAMP '2024-02-29 13:14:15' AS at, 9007199254740993 AS long, '绿茶' AS tea";
    let folder = Folder::with(&[]);
    folder.run_with_input(&["-o", "book.xlsx"], script).ok();
    let expected =
        "all\n=A1 s =1+1 General\nunits n 1200 #,##0\nyear n 2024 0\nprice n 9.5 #,##0.00\nshare n 0.125 0.00%
day d 2024-02-29 00:00:00 yyyy-mm-dd\nat d 2024-02-29 13:14:15 yyyy-mm-dd hh:mm:ss\nlong s 9007199254740993 General
tea s 绿茶 General\n";
    assert_eq!(inspect(&folder, "open_workbook.py", "book.xlsx"), expected);
}
