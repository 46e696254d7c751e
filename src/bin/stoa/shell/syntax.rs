//! What the shell knows of SQL without parsing it: its keywords, its colours, and where a statement ends.

use stoa::{Lexer, TokenKind};

/// The words worth offering and colouring. The parser itself reserves none.
const KEYWORDS: &str = "\
    ALL ALTER ANALYZE AND ANTI AS ASC BETWEEN BIGINT BOOLEAN BY CACHE CASE CAST COLUMNS COPY CREATE CROSS CUBE CURRENT \
    DATABASE DATABASES DATE DECIMAL DESC DESCRIBE DISTINCT DOUBLE DROP ELSE END EXCEPT EXISTS EXPLAIN EXTERNAL FALSE \
    FILTER FLOAT FOLLOWING FROM FULL FUNCTIONS GROUP GROUPING HAVING ILIKE IN INNER INSERT INT INTERSECT INTERVAL INTO IS \
    JOIN LATERAL LEFT LIKE LIMIT LOAD LOCATION NOT NULL NULLS OFFSET ON OPTIONS OR ORDER OUTER OVER OVERWRITE PARTITION \
    PARTITIONED PARTITIONS PIVOT PRECEDING QUALIFY RANGE REPLACE RIGHT RLIKE ROLLUP ROW ROWS SAVE SELECT SEMI SET SHOW \
    STRING SUMMARIZE TABLE TABLES TEMPORARY THEN TIMESTAMP TRUE TRUNCATE UNBOUNDED UNION UNPIVOT USE USING VALUES VIEW \
    WHEN WHERE WINDOW WITH";

pub fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.split(' ')
}

/// Whether the text ends in a semicolon that no quote or comment holds, or has no SQL at all.
pub fn is_whole(sql: &str) -> bool {
    Lexer::new(sql).last().is_none_or(|token| &sql[token.range] == ";")
}

/// The text with a terminal's codes for colour.
pub fn coloured(sql: &str) -> String {
    const GREY: &str = "90";
    let (mut shown, mut end) = (String::new(), 0);
    let mut paint = |text: &str, colour: &str| match colour.is_empty() || text.trim().is_empty() {
        true => shown.push_str(text),
        false => shown.extend(["\x1b[", colour, "m", text, "\x1b[0m"]),
    };
    for token in Lexer::new(sql) {
        // Between tokens there are only white space and comments.
        paint(&sql[end..token.range.start], GREY);
        end = token.range.end;
        let text = &sql[token.range];
        let colour = match token.kind {
            TokenKind::Word if keywords().any(|keyword| keyword.eq_ignore_ascii_case(text)) => "1;34",
            TokenKind::Unclosed if text.starts_with("/*") => GREY,
            TokenKind::String | TokenKind::RawString | TokenKind::Block | TokenKind::Unclosed => "32",
            TokenKind::Number => "36",
            TokenKind::Variable => "35",
            TokenKind::Stray => "1;31",
            _ => "",
        };
        paint(text, colour);
    }
    paint(&sql[end..], GREY);
    shown
}
