//! Folders of saved reports, and the files that reports share.

use crate::support::{Folder, Outcome, in_project};

const WEEKLY: &str = "-- @title Orders this week\n-- @include numbers\n-- @result count\nSELECT count(*) AS n FROM few";
const NUMBERS: &str = "-- @parameter n = 3: how many\nCREATE TEMPORARY VIEW few AS SELECT * FROM range(${n});";

#[test]
fn saved_reports_are_listed_and_run_by_name() {
    let folder = Folder::with(&[
        ("mine/weekly.sql", WEEKLY),
        ("mine/inputs/numbers.sql", NUMBERS),
        ("mine/rfm.SQL", "-- @title Ours\x1b[2J\nSELECT 'ours' AS whose"),
        ("mine/broken.sql", "-- @colum a"),
        ("mine/notes.txt", ""),
    ]);
    let listing = folder.run(&["report", "./mine"]).ok();
    assert!(
        listing.contains("weekly: Orders this week\n  saved in   ./mine/weekly.sql\n  parameter  n=3"),
        "{listing}"
    );
    assert!(listing.starts_with("sales: ") && listing.contains("broken: cannot be read"), "{listing}");
    assert!(listing.matches("rfm: ").count() == 1 && !listing.contains(['\x1b']) && !listing.contains("notes"));
    assert_eq!(folder.run(&["report", "--reports", "./mine"]).ok(), listing);

    assert_eq!(folder.run(&["report", "--reports", "mine", "weekly", "rfm"]).ok(), "n\n3\nwhose\nours\n");
    assert_eq!(folder.run(&["report", "mine", "weekly", "-d", "n=5"]).ok(), "n\n5\n");
    assert_eq!(Outcome::of(folder.command(&["report", "weekly"]).env("STOA_REPORTS", "mine")).ok(), "n\n3\n");
    folder.run(&["report", "mine", "weakly"]).assert_fails(1, "did you mean `weekly`?");
    folder.run(&["report", "--reports", "gone"]).assert_fails(1, "cannot list the saved reports");
}

#[test]
fn a_users_file_can_build_on_the_built_in_orders() {
    let report = "-- @include shop\n-- @require amount\nSELECT count(*) AS n FROM whole_orders WHERE is_return";
    let folder = Folder::with(&[("mine.sql", report)]);
    assert_eq!(folder.run(&["report", "mine.sql", "--data", &in_project("testdata/shop")]).ok(), "n\n2\n");
}

#[test]
fn refuses_shared_files_that_are_missing_or_circular() {
    let cases = [
        ("\n-- @include shpo", "did you mean `shop`?"),
        ("-- @include circle", "`circle` refers to itself"),
        ("-- @include shop\n-- @require amuont", "did you mean `amount`?"),
        ("-- @input t\n-- @column a: = {b}\n-- @column b: = {a}", "no column for `t.a`"),
    ];
    for (text, message) in cases {
        let folder =
            Folder::with(&[("mine.sql", text), ("inputs/circle.sql", "-- @include circle"), ("t.csv", "c\n1\n")]);
        folder.run(&["report", "mine.sql", "--data", "."]).assert_fails(1, message);
    }
}
