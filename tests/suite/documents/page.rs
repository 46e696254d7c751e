//! What a page says and draws.

use regex::Regex;

use crate::support::{Folder, late_fraction};

fn page(folder: &Folder, arguments: &[&str]) -> String {
    folder.run(&[arguments, &["-o", "page.html"]].concat()).ok();
    folder.read("page.html")
}

fn charted(chart: &str, sql: &str) -> String {
    page(&Folder::with(&[]), &["--chart", chart, "-e", sql])
}

/// The first group of each match.
fn found(html: &str, pattern: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(html).map(|groups| groups[1].into()).collect()
}

/// The words in the first element of this name.
fn words(html: &str, element: &str) -> String {
    let inner = &found(html, &format!("(?s)<{element}(?: [^>]*)?>(.*?)</{element}>"))[0];
    let text = Regex::new("<[^>]*>").unwrap().replace_all(inner, " ").replace("&#x2f;", "/");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn marks_are_to_scale() {
    let (bar, column) = (r#"<rect class="mark" (x="\S+ width="\S+)"#, r#"<rect class="mark c.*? y="(\S+)%""#);
    let (line, slice) = (r#"<polyline points="(.*?) ""#, r#"dasharray="(\S+)"#);
    let cases: [(&str, &str, &str, &[&str]); 7] = [
        ("bar", "('a', 30), ('b', -10)", bar, &[r#"x="25.0%" width="75.0%""#, r#"x="0.0%" width="25.0%""#]),
        ("bar", "('2024-01', 40), ('2024-02', NULL), ('2024-03', 10)", column, &["0.0", "75.0"]),
        // Dates are sorted and lie as far apart as they are, and a NULL breaks the line.
        (
            "line",
            "(DATE '2024-01-05', 4), (DATE '2024-01-01', 0), (DATE '2024-01-02', 2)",
            line,
            &["16.67,100 33.33,50 83.33,0"],
        ),
        ("line", "(1, 4), (2, 0), (3, NULL), (4, 1), (5, 2)", line, &["10,0 30,100", "70,75 90,50"]),
        ("pie", "('a', 3), ('b', 1)", slice, &["75.0", "25.0"]),
        ("pie", "('a', 3), ('b', -1)", r#"remark">(.*)<"#, &["Drawn as bars, since some values are negative."]),
        ("funnel", "('a', 80), ('b', 20), ('c', 0), ('d', 0)", r#"onward">(.*)<"#, &["25.0% go on", "0.0% go on", ""]),
    ];
    for (chart, rows, pattern, expected) in cases {
        assert_eq!(
            found(&charted(chart, &format!("SELECT * FROM VALUES {rows}")), pattern),
            expected,
            "{chart} of {rows}"
        );
    }
}

#[test]
fn columns_become_series_labels_and_panels() {
    let cases = [
        ("bar", "SELECT 10 AS gross, 7 AS net", "Gross 10 Net 7"),
        ("bar", "SELECT * FROM VALUES ('a', 1, 2), ('b', 3, 4) t(k, x, y)", "X Y a 1 2 b 3 4"),
        // The second measure is too small for the first one's axis.
        ("bar", "SELECT * FROM VALUES ('a', 1000, 2), ('b', 3000, 4) t(k, x, y)", "X a 1,000 b 3,000"),
        ("bar: y by x", "SELECT * FROM VALUES ('a', 5000, 2), ('b', 3000, 4) t(k, x, y)", "5000 2 3000 4"),
        (
            "bar",
            "SELECT * FROM VALUES ('a', 'p', 1), ('a', 'q', 2), (NULL, 'q', 3) t(k, s, n)",
            "N: p q a 1 2 (none) – 3",
        ),
        // Rows with the same labels are not added up.
        ("bar", "SELECT * FROM VALUES ('a', 'p', 1), ('a', 'p', 2) t(k, s, n)", "a · p 1 a · p 2"),
        (
            "heatmap",
            "SELECT * FROM VALUES ('b', 10, 1), ('b', 9, 2), ('a', 9, 3) t(day, hour, n)",
            "Hour Day 9 10 b 2 1 a 3",
        ),
        ("heatmap", "SELECT * FROM VALUES (2, 'x', 7), (1, 'x', 8) t(f, r, n)", "R F x 2 7 1 8"),
    ];
    for (chart, sql, expected) in cases {
        assert_eq!(words(&charted(chart, sql), "figure"), expected, "{sql}");
    }
    let pie = charted("pie", "SELECT concat('k', id) AS k, id AS n FROM range(11)");
    assert!(words(&pie, "ul").starts_with("k10 10 18.2%") && words(&pie, "ul").ends_with("4 others 6 10.9%"));
}

#[test]
fn long_runs_of_dates_are_labelled_by_year_month_or_week() {
    let cases = [
        (1500, "2024 2025 2026 2027"),
        (130, "2023-12 2024-01 2024-02 2024-03"),
        (20, "2023-11-15 2023-11-22 2023-11-29"),
    ];
    for (days, expected) in cases {
        let html = charted("line", &format!("SELECT DATE '2023-11-15' + int(id), id FROM range({days})"));
        let medium = &found(&html, r#"(?s)labels medium(.*?)</div>"#)[0];
        assert_eq!(found(medium, ">([^<]+)</span>").join(" "), expected);
    }
}

#[test]
fn a_report_gets_its_title_figures_and_footer() {
    let report = "-- @title Tea\n-- @input t\n-- @column day date\n-- @column amount number
        CACHE TABLE kept AS SELECT * FROM t WHERE day < DATE '2025-01-01';
        -- @result totals: In all\n-- @chart figures\n-- @percent large
        SELECT sum(amount) AS net_revenue, avg(if(amount > 5, 1, 0)) AS large, max(year(day)) AS year FROM kept;
        -- @result late left-out: Too late\nSELECT count(*) AS lines FROM t WHERE amount = 9;
        -- @result none left-out: Unseen\nSELECT count(*) AS lines FROM kept WHERE amount < 0";
    let rows = "day,amount\n2024-03-01,1200.5\n2024-01-31,3\nbroken\n2025-06-01,9\n";
    let folder = Folder::with(&[("tea.sql", report), ("t.csv", rows)]);
    let arguments = ["report", "tea.sql", "--table", "t=t.csv", "--csv", "mode=DROPMALFORMED"];
    let html = page(&folder, &arguments);
    assert_eq!([words(&html, "h1"), words(&html, "dl")], ["Tea", "Net revenue 1,203.50 Large 50.0% Year 2024"]);
    let footer = words(&html, "footer");
    for expected in ["t.csv 3 2024-01-31 to 2024-03-01 day", "dropped 1 malformed row of t.csv", "Too late Lines 1"] {
        assert!(footer.contains(expected), "{expected} in {footer}");
    }
    assert!(!html.contains("Unseen") && words(&html, "pre").starts_with("CACHE TABLE kept"));
    let only = page(&folder, &[&arguments[..], &["--only", "totals"]].concat());
    assert!(words(&only, "footer").contains("t.csv 3 2024-01-31"));
    folder.write("t.csv", "d,amount\n20240301,1\n20240131,2\n");
    let mapped = page(&folder, &[&arguments[..], &["--map", "day=to_date(string(d), 'yyyyMMdd')"]].concat());
    assert!(words(&mapped, "footer").contains("t.csv 2 Dates covered 2024-01-31 to 2024-03-01 day"));
}

#[test]
fn the_footer_names_what_was_read_and_what_is_not_shown() {
    let (late, init) = (late_fraction(30_000), "CACHE TABLE cached AS SELECT * FROM 'd/a.csv'");
    let files = [("d/a.csv", "at,n\n2024-01-31 20:00:00Z,1\n"), ("d/b.csv", "at,n\n2024-03-01 00:00:00Z,2\n")];
    let folder = Folder::with(&[files[0], files[1], ("late.csv", &late), ("init.sql", init)]);
    folder.run(&["-e", "SELECT 1 AS a; SELECT * FROM range(3)", "-o", "b.xlsx"]).ok();
    let cases: [(&[&str], &str); 9] = [
        (&["-e", "SELECT * FROM 'b.xlsx#Result 1', 'b.xlsx#Result 2'"], "b.xlsx#Result 1 1 b.xlsx#Result 2 3"),
        (&["-e", "SET TIME ZONE '+08:00'; SELECT max(at) FROM 'd'"], "d a.csv, b.csv 2 2024-02-01 to 2024-03-01 at"),
        (
            &["-e", "SELECT count(*) FROM 'd/a.csv' x JOIN 'd/a.csv' y USING (n)"],
            "d/a.csv 1 The dates covered are not known",
        ),
        (&["-i", "init.sql", "-e", "SELECT n FROM cached"], "d/a.csv 1"),
        (&["-e", "SELECT DATE '2024-05-06' AS day"], "2024-05-06 day"),
        // The query starts again when it meets the fraction.
        (&["-e", "SELECT * FROM 'late.csv'"], "late.csv 30,000 The dates"),
        (&["-e", "SELECT * FROM range(1001)"], "Left out The table shows the first 1,000 of 1,001 rows."),
        (&["--chart", "line", "-e", "SELECT * FROM 'late.csv'"], "The chart shows the first 20,000 of 30,000 rows."),
        (
            &["--chart", "bar", "-e", "SELECT concat('k', id), id FROM range(50)"],
            "The chart shows the first 40 of 50 rows.",
        ),
    ];
    for (arguments, expected) in cases {
        let footer = words(&page(&folder, arguments), "footer");
        assert!(footer.contains(expected), "{expected} in {footer}");
    }
}

#[test]
fn text_stays_text_and_secrets_stay_out() {
    let text = "\"><script>alert(1)</script>{{ 7*7 }}\u{1b}[2J\u{202e}";
    let folder = Folder::with(&[("<i>.csv", &format!("<u>k,<b>n\n\"{}\",1\nb,2\n", text.replace('"', "\"\"")))]);
    for chart in ["bar", "line", "pie", "funnel", "heatmap"] {
        let sql = "SET fs.s3a.secret.key = hunter2; SELECT * FROM '<i>.csv' WHERE '${env:CARGO_PKG_NAME}' <> '</pre>'";
        let html = page(&folder, &["--chart", chart, "-e", sql]);
        for raw in ["<script", "<u>", "<b>n", "<i>", "\u{1b}", "\u{202e}", "hunter2", env!("CARGO_PKG_NAME")] {
            assert!(!html.contains(raw), "{raw} in a {chart}");
        }
        assert!(html.contains("&quot;&gt;&lt;script&gt;") && html.contains(r"{{ 7*7 }}\u{1b}[2J\u{202e}"));
    }
}

#[test]
fn any_values_give_a_finite_drawing() {
    let values = [
        "0",
        "NULL",
        "-5",
        "double('NaN')",
        "double('Infinity')",
        "1e308",
        "-1e299",
        "5e-324",
        "1e-300",
        "9223372036854775807",
    ];
    let queries = values.iter().flat_map(|first| {
        let labelled = move |second| format!("SELECT * FROM VALUES (2023, double({first})), (2024, double({second}));");
        values
            .iter()
            .map(labelled)
            .chain([format!("SELECT 'a', double({first});"), "SELECT 'a', 1 WHERE false;".into()])
    });
    let script = String::from_iter(queries);
    for chart in ["bar", "line", "pie", "funnel", "heatmap"] {
        let html = charted(chart, &script);
        assert_eq!(
            found(&html, r#"\s((?:[xy]\d?|c[xy]|width|height|points|style|stroke-\w+)="[^"]*(?:NaN|inf))"#),
            [""; 0]
        );
        assert_eq!(html.matches("No rows").count(), values.len());
    }
}

#[test]
fn a_failure_leaves_the_old_document() {
    for name in ["old.html", "old.xlsx"] {
        let folder = Folder::with(&[(name, "old")]);
        for (sql, message) in [("SELECT 1; SELECT 1 / 0", "zero"), ("SET a = 1", "nothing was written")] {
            folder.run(&["-e", sql, "-o", name]).assert_fails(1, message);
            assert_eq!((folder.names(), folder.read(name)), (vec![name.into()], "old".into()));
        }
        folder.run(&["-e", "SELECT 1", "--format", &name[4..], "-o", "/dev/full"]).assert_fails(1, "cannot write");
    }
}
