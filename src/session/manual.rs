//! Tests of the function reference: every example gives its result, and `docs/functions.md` lists the registry.

use std::fmt::Write;

use super::interface::Session;
use crate::column::Value;
use crate::function::{Function, catalog};

#[test]
fn every_example_gives_its_result() {
    let mut session = Session::new();
    let mut outcome = |sql: &str| {
        let query = if sql.starts_with("SELECT") { sql.into() } else { format!("SELECT {sql}") };
        let rows = session.query(&format!("SELECT nvl(string(result), 'NULL') FROM ({query}) AS example(result)"));
        rows.and_then(|rows| rows.into_values()).map_err(|error| error.to_string())
    };
    let examples = catalog().iter().map(|function| (function.example, outcome(function.example.0)));
    let wrong =
        Vec::from_iter(examples.filter(|((_, result), outcome)| *outcome != Ok(vec![vec![Value::from(*result)]])));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_two_functions_share_a_name() {
    let mut names = Vec::from_iter(catalog().iter().flat_map(Function::names));
    names.sort_unstable();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn the_reference_page_is_current() {
    const MARKER: &str = "<!-- The rest is written from the registry by `STOA_BLESS=1 cargo test --lib manual`. -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/functions.md");
    let page = std::fs::read_to_string(path).unwrap();
    let mut expected = page.split_once(MARKER).unwrap().0.to_owned() + MARKER;
    for family in catalog().chunk_by(|a, b| a.family == b.family) {
        writeln!(expected, "\n## {}\n\n| Function | Gives | Example | Result |\n|---|---|---|---|", family[0].family)
            .unwrap();
        for Function { usage, aliases, summary, example: (sql, result), .. } in family {
            let names = [usage].into_iter().chain(*aliases).map(|name| format!("`{name}`"));
            let cells =
                [Vec::from_iter(names).join(", "), summary.to_string(), format!("`{sql}`"), format!("`{result}`")];
            writeln!(expected, "| {} |", cells.map(|cell| cell.replace('|', r"\|")).join(" | ")).unwrap();
        }
    }
    if std::env::var_os("STOA_BLESS").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        assert!(page == expected, "docs/functions.md is out of date: run `STOA_BLESS=1 cargo test --lib manual`");
    }
}
