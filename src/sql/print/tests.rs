use std::fs;
use std::path::Path;

use super::{ToSql, indented};
use crate::sql::Script;
use crate::sql::ast::{SetValue, Statement, StatementKind};

/// Shapes that a careless printer would turn into others.
const AWKWARD: &str = r"
    SELECT -(1), - -1, -(-a), a - (b - c), (a + b) * c, a | b & c, (a | b) & c, (a = b) = c, (a AND b) AND c, NOT NOT a;
    SELECT (NOT a) IS NULL, (a IS NOT NULL) = b, a BETWEEN (b AND c) AND (d OR e), position((a IN (1)), b), (-a)[0];
    SELECT 1Y, 1S, 1L, 2147483648, -0.0D, 1e300, 0.1F, 0.000, 15., 1e-30BD, 99999999999999999999, INTERVAL -1.5 SECONDS;
    SELECT `a``b`, `two
lines`.`;`, 'it\'s \\ \u0024{x} ; -- \n', `cast`(1), `not`(a, b), `a b`(), :`day`, timestampadd('day', 1, d) AS `select`;
    SELECT * FROM `csv`.`t`, (a JOIN b), range((a = 1)), VALUES (SELECT 1), 2 AS v (`x`);
    (SELECT 1 UNION SELECT 2) INTERSECT SELECT 3 EXCEPT ALL (WITH t AS (SELECT 1) TABLE t LIMIT 1) ORDER BY 1 DESC NULLS FIRST;
    SET `a b` = 'x;y'; SET empty =; RESET `a=b`; COPY 'a.csv' TO 'b.csv'; COPY SELECT 1 AS a TO 'b.csv' (HEADER)";

/// The scripts in a file: the whole of it, or each of its cases or examples.
fn scripts(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap();
    let case = |record: &str| {
        let mut lines =
            record.lines().skip_while(|line| !line.starts_with("statement ") && !line.starts_with("query "));
        lines.next();
        Vec::from_iter(lines.take_while(|line| *line != "----")).join("\n")
    };
    let between = |open, close| text.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0.into()));
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("slt") => text.split("\n\n").map(case).collect(),
        Some("md") => between("```sql", "```").collect(),
        Some("toml") => between("sql = \"\"\"", "\"\"\"").collect(),
        _ => vec![text],
    }
}

/// The statements that parse. Some cases are there to show a syntax error.
fn statements(text: &str) -> Vec<Statement> {
    let (mut script, mut variables, mut parsed) = (Script::new("", text), Vec::<(String, String)>::new(), Vec::new());
    loop {
        let known = |name: &str| variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        let Some(outcome) = script.next_statement(&|name| known(name).or(Some("1".into()))) else { return parsed };
        if let Ok(Statement { kind: StatementKind::Set(set), .. }) = &outcome
            && let SetValue::Text(value) = &set.value
        {
            variables.push((set.key.clone(), value.clone()));
        }
        parsed.extend(outcome);
    }
}

/// Gives how many statements were checked.
fn assert_round_trips(script: &str) -> usize {
    let statements = statements(script);
    for statement in &statements {
        let printed = indented(&statement.to_sql());
        let again = Script::new("", &printed).next_statement(&|_| None).unwrap();
        assert!(
            again.as_ref().is_ok_and(|again| again == statement),
            "{}\n{printed}\n{again:?}",
            statement.span.text()
        );
    }
    statements.len()
}

#[test]
fn every_sql_case_in_the_project_prints_as_the_same_tree() {
    let patterns = [
        "tests/cases/**/*.slt",
        "src/report/**/*.sql",
        "testdata/**/*.sql",
        "testdata/*.byzer",
        "docs/*.md",
        "benches/peers/*.toml",
    ];
    for pattern in patterns {
        let paths = glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")))).unwrap();
        let checked: usize = paths.flat_map(|path| scripts(&path.unwrap())).map(|text| assert_round_trips(&text)).sum();
        assert!(checked > 0, "{pattern} gives no statement");
    }
}

#[test]
fn awkward_shapes_print_as_the_same_tree() {
    assert_eq!(assert_round_trips(AWKWARD), 11);
    assert_eq!(assert_round_trips(&format!("SELECT {}1", "1 + ".repeat(900))), 1);
}
