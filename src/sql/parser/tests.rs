use super::cursor::Parser;
use crate::error::{Place, Result, SqlText};
use crate::sql::ast::Statement;

fn parse(sql: &str) -> Result<Statement> {
    Parser::new(SqlText { name: String::new(), first_line: 1, text: sql.into() }.into()).whole(Parser::statement)
}

#[test]
fn spellings_of_one_meaning_give_one_tree() {
    let cases = [
        ("SELECT a OR b AND NOT c = 1 + 2 * -d", "SELECT a OR (b AND (NOT (c = (1 + (2 * (-d))))))"),
        ("SELECT a - b - c || d, a | b & c >> 1", "SELECT ((a - b) - c) || d, a | (b & (c >> 1))"),
        ("SELECT a = b IS NULL, a BETWEEN 1 AND 2 AND b", "SELECT (a = b) IS NULL, (a BETWEEN 1 AND 2) AND b"),
        ("SELECT a NOT IN (1), a IS DISTINCT FROM b", "SELECT NOT (a IN (1)), NOT (a <=> b)"),
        ("SELECT -a::INT, 'a' \"b\" r'\\'", "SELECT -CAST(a AS INTEGER), 'ab\\\\'"),
        ("SELECT /*+ BROADCAST(t) */ t. a b FROM t u LIMIT ALL", "SELECT t.`a` AS b FROM t AS u"),
        ("SELECT trim(LEADING 'x' FROM s), position(a IN b)", "SELECT ltrim('x', s), position(a, b)"),
        ("SELECT DATEADD(day, 1, d), date_add(day, 1)", "SELECT timestampadd('DAY', 1, d), date_add(`day`, 1)"),
        ("SELECT INTERVAL '1 02:03' DAY TO MINUTE", "SELECT INTERVAL '1 day 2 hours 3 minutes'"),
        ("SELECT INTERVAL -'1-6' YEAR TO MONTH", "SELECT INTERVAL -1 YEAR '-6' MONTHS"),
        ("SELECT interval - 1, 1.5e1BD", "SELECT `interval` - 1, 15."),
        ("SELECT ((SELECT 1) + 1), ((a))", "SELECT (SELECT 1) + 1, a"),
        ("SELECT 1 FROM a, b GROUP BY x, y WITH ROLLUP", "SELECT 1 FROM a CROSS JOIN b GROUP BY ROLLUP (x, y)"),
        ("FROM t SELECT a DISTRIBUTE BY a SORT BY a DESC", "SELECT a FROM t ORDER BY a DESC NULLS LAST"),
        ("FROM t INSERT INTO u SELECT a WHERE b", "INSERT INTO TABLE u SELECT a FROM t WHERE b"),
        ("VALUES 1, (2)", "SELECT * FROM VALUES (1), 2"),
        ("DESC 'a.csv'", "DESCRIBE QUERY SELECT * FROM 'a.csv'"),
        ("SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE", "SET TIME ZONE '-03:30'"),
        (
            "CREATE TABLE t (a int) PARTITIONED BY (p string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001'",
            "CREATE TABLE t (a int, p varchar(3)) USING textfile OPTIONS (sep = '\\u0001') PARTITIONED BY (p)",
        ),
        (
            "load csv.`a` where header=\"true\" and sep=';' as t",
            "CREATE OR REPLACE TEMP VIEW t USING CSV OPTIONS (header true, 'sep' ';', path 'a')",
        ),
        ("save overwrite t as parquet.`o` partitionBy a", "COPY t TO 'o' (FORMAT PARQUET, PARTITION_BY (a))"),
    ];
    for (one, other) in cases {
        assert_eq!(parse(one).unwrap(), parse(other).unwrap(), "{one}");
    }
}

#[test]
fn errors_point_at_their_cause() {
    let cases = [
        ("SELECT a, FROM t", "FROM", "expected an expression"),
        ("SELECT (a", "", "expected `)`"),
        ("SELECT 'a", "'", "never closed"),
        ("SELEC 1", "SELEC", "did you mean `SELECT`?"),
        ("SELECT 1 AS \"a b\"", "\"a b\"", "backticks"),
        ("SELECT a – the first", "–", "en dash"),
        ("SELECT a WHERE b = ‘x’", "‘", "curly quote"),
        ("SELECT a，b", "，", "full-width comma"),
        ("SELECT 128Y", "128Y", "out of range"),
        ("SELECT 1::DECIMAL(39, 0)", "DECIMAL(39, 0)", "from 1 to 38"),
        ("SELECT 1::STRNG", "STRNG", "did you mean `STRING`?"),
        ("SELECT INTERVAL 1 MONTH 2 DAYS", "INTERVAL 1 MONTH 2 DAYS", "separate interval"),
        ("SELECT INTERVAL '1 25' DAY TO HOUR", "INTERVAL '1 25' DAY TO HOUR", "not a valid interval"),
        ("SELECT transform(a, x -> x + 1)", "->", "lambda"),
        ("CREATE TABLE t (m MAP<STRING, INT>)", "MAP", "the type MAP"),
        ("WITH RECURSIVE t AS (SELECT 1) SELECT 1", "RECURSIVE", "recursive"),
        ("DELETE FROM t", "DELETE", "DELETE statements"),
        ("SET a = it's; SELECT 1", "'", "never closed"),
    ];
    for (sql, place, words) in cases {
        let error = parse(sql).unwrap_err();
        assert!(error.to_string().contains(words), "{sql}: {error}");
        assert!(matches!(error.place(), Some(Place::Sql(span)) if span.text() == place), "{sql}: {error:?}");
    }
}

#[test]
fn length_is_free_and_depth_is_limited() {
    let cases = [
        ("SELECT 1 IN (", "1, ", "1", "", ")", true),
        ("", "SELECT 1 UNION ALL ", "SELECT 1", "", "", true),
        ("SELECT CASE ", "WHEN a THEN 1 + 1 ", "END", "", "", true),
        ("SELECT ", "a = 1 AND b OR ", "c", "", "", true),
        ("SELECT ", "1 + ", "1", "", "", false),
        ("SELECT ", "(", "1", ")", "", false),
        ("SELECT ", "f(", "1", ")", "", false),
        ("SELECT ", "NOT - ", "a", "", "", false),
        ("SELECT a", "", "", "::INT", "", false),
        ("", "SELECT * FROM (", "SELECT 1", ")", "", false),
        ("", "SELECT (", "SELECT 1", ")", "", false),
        ("SELECT * FROM ", "(", "t", ")", "", false),
        ("SELECT * FROM t", "", "", ", t", "", false),
        ("", "EXPLAIN ", "SELECT 1", "", "", false),
    ];
    for (start, open, middle, close, end, is_allowed) in cases {
        let sql = [start, &open.repeat(10_000), middle, &close.repeat(10_000), end].concat();
        let outcome = parse(&sql).map(drop).map_err(|error| error.message().to_owned());
        let expected = if is_allowed { Ok(()) } else { Err("the statement is nested too deeply".to_owned()) };
        assert_eq!(outcome, expected, "{start}{open}{middle}{close}{end}");
    }
}
