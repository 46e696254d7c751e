#!/usr/bin/env python3
"""Time each family of scalar functions in Stoa and DuckDB, on a table that both hold in memory.

Each expression is reduced to one number, and the best of a few runs is shown. Needs the `duckdb` package.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import time
from pathlib import Path

import duckdb

COLUMNS = {
    "i": "CAST(h % 1000000 AS INT)",
    "b": "h",
    "x": "CAST(h % 10000000 AS DOUBLE) / 1000",
    "m": "CAST(CAST(h % 10000000 AS DOUBLE) / 100 AS DECIMAL(12,2))",
    "d": "DATE '2000-01-01' + CAST(h % 9000 AS INT)",
    "ts": "CAST(DATE '2000-01-01' AS TIMESTAMP) + INTERVAL 1 SECOND * (h % 800000000)",
    "n": "CAST(h % 1000000 AS STRING)",
    "day": "concat(1 + h % 12, '/', 1 + h % 28, '/', 1900 + h % 127, ' 0:00')",
    "iso": "CAST(DATE '2000-01-01' + CAST(h % 9000 AS INT) AS STRING)",
    "s": "concat('upload/Goods/', h % 97, '/item-', h % 100003, '.jpg')",
    "j": "concat('{\"coupon\":', h % 50, ',\"channel\":\"app', h % 100003, '\"}')",
    "a": "array(h % 7, h % 5, h % 1000, h % 3)",
}

# A name, whether the result is text, the expression, and DuckDB's spelling if it has another.
EXPRESSIONS = [
    ("integer arithmetic", False, "i * 3 + i - 7", ""),
    ("remainder", False, "b % 1000", ""),
    ("double arithmetic", False, "x * 1.19e0 + x / 3e0", ""),
    ("decimal arithmetic", False, "m * 1.19 + m", ""),
    ("integer comparison", False, "CAST(i < 500000 AS INT)", ""),
    ("text equality", False, "CAST(n = '123456' AS INT)", ""),
    ("text order", False, "CAST(iso >= '2012-06-01' AS INT)", ""),
    ("IN", False, "CAST(i IN (1, 22, 333, 4444, 55555, 6, 77, 888, 9999, 10) AS INT)", ""),
    ("greatest", False, "greatest(i, b, 1000)", ""),
    ("round", False, "round(x, 2)", ""),
    ("floor", False, "floor(x)", ""),
    ("sqrt and ln", False, "sqrt(x) + ln(x + 1)", ""),
    ("text to integer", False, "CAST(n AS INT)", ""),
    ("text to double", False, "CAST(n AS DOUBLE)", ""),
    ("text to decimal", False, "CAST(n AS DECIMAL(12,2))", ""),
    ("text to date", False, "CAST(iso AS DATE)", ""),
    ("double to decimal", False, "CAST(x AS DECIMAL(12,2))", ""),
    ("integer to text", True, "CAST(i AS STRING)", ""),
    ("double to text", True, "CAST(x AS STRING)", ""),
    ("timestamp to text", True, "CAST(ts AS STRING)", ""),
    ("length", False, "length(s)", ""),
    ("substr", True, "substr(s, 8, 10)", ""),
    ("right", True, "right(day, 4)", ""),
    ("split_part", True, "split_part(day, '/', 2)", ""),
    ("trim", True, "trim(s)", ""),
    ("concat", True, "concat(n, '-', iso)", ""),
    ("concat_ws", True, "concat_ws('-', n, iso)", ""),
    ("replace", True, "replace(day, ' 0:00', '')", ""),
    ("upper", True, "upper(s)", ""),
    ("lpad", True, "lpad(n, 10, '0')", ""),
    ("translate", True, "translate(day, '/:', '-.')", ""),
    ("instr", False, "instr(s, 'item')", ""),
    ("LIKE", False, "CAST(s LIKE '%item-77%' AS INT)", ""),
    ("LIKE with _", False, "CAST(s LIKE '%/_/item%' AS INT)", ""),
    ("levenshtein", False, "levenshtein(n, '123456')", ""),
    ("RLIKE", False, "CAST(s RLIKE '-[0-9]+7[.]' AS INT)", "CAST(regexp_matches(s, '-[0-9]+7[.]') AS INT)"),
    ("regexp_extract", True, "regexp_extract(s, 'item-([0-9]+)', 1)", ""),
    ("regexp_replace", True, "regexp_replace(day, '[ :]', '')", "regexp_replace(day, '[ :]', '', 'g')"),
    ("format_string", True, "format_string('%s-%06d', n, i)", "printf('%s-%06d', n, i)"),
    ("format_number", True, "format_number(x, 2)", "format('{:,.2f}', x)"),
    ("md5", True, "md5(n)", ""),
    ("sha2", True, "sha2(n, 256)", "sha256(n)"),
    ("base64", True, "base64(s)", "base64(encode(s))"),
    ("JSON", True, "get_json_object(j, '$.channel')", "json_extract_string(j, '$.channel')"),
    ("date parts", False, "year(d) + month(d) + day(d)", ""),
    ("hour", False, "hour(ts)", ""),
    ("date_trunc", False, "date_trunc('month', ts)", ""),
    ("adding months", False, "d + INTERVAL 1 MONTH", ""),
    ("date_format", True, "date_format(ts, 'yyyy-MM-dd HH:mm')", "strftime(ts, '%Y-%m-%d %H:%M')"),
    ("to_timestamp", False, "to_timestamp(day, 'M/d/yyyy H:mm')", "strptime(day, '%m/%d/%Y %H:%M')"),
    ("split", False, "size(split(day, '/'))", "len(string_split(day, '/'))"),
    ("making arrays", False, "array(i, i, 3)[1]", "[i, i, 3][2]"),
    ("array_contains", False, "CAST(array_contains(a, 4) AS INT)", ""),
    ("sort_array", False, "sort_array(a)[1]", "list_sort(a)[2]"),
    ("array_distinct", False, "size(array_distinct(a))", "len(list_distinct(a))"),
]


def table_query(expressions: list[str], rows: int) -> str:
    """The query that makes the columns which the expressions use."""
    words = set(re.findall(r"\w+", re.sub(r"'[^']*'", "", " ".join(expressions))))
    columns = ", ".join(f"{sql} AS {name}" for name, sql in COLUMNS.items() if name in words)
    return f"SELECT {columns} FROM (SELECT id * 2654435761 % 4294967291 AS h FROM range({rows}) AS r(id)) AS hashed"


def time_stoa(binary: Path, table: str, queries: list[str], threads: int) -> list[float]:
    script = ";".join([f"CACHE TABLE t AS {table}", *queries])
    command = [str(binary), "--threads", str(threads), "--timing", "-e", script]
    timings = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return [float(seconds) for seconds in re.findall(r"([\d.]+) s", timings)][-len(queries) :]


def time_duckdb(table: str, queries: list[str], threads: int) -> list[float]:
    connection = duckdb.connect(config={"threads": threads})
    connection.execute(f"CREATE TABLE t AS {table.replace('array(', 'list_value(')}")
    timings = []
    for query in queries:
        start = time.perf_counter()
        connection.execute(query).fetchall()
        timings.append(time.perf_counter() - start)
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("target/release/stoa"))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="a regular expression for the names to time")
    args = parser.parse_args()
    chosen = [entry for entry in EXPRESSIONS if re.search(args.only, entry[0])]
    table = table_query([sql for _, _, sql, _ in chosen], args.rows)
    ours: list[str] = []
    theirs: list[str] = []
    for _, is_text, sql, other in chosen:
        ours += [f"SELECT max({'octet_length' if is_text else ''}({sql})) FROM t"] * args.runs
        theirs += [f"SELECT max({'strlen' if is_text else ''}({other or sql})) FROM t"] * args.runs
    timings = time_stoa(args.bin, table, ours, args.threads), time_duckdb(table, theirs, args.threads)
    print("| Function | Stoa (ms) | DuckDB (ms) | Ratio |\n|---|--:|--:|--:|")
    for index, (name, *_) in enumerate(chosen):
        stoa, duck = (min(seconds[index * args.runs :][: args.runs]) for seconds in timings)
        print(f"| {name} | {stoa * 1000:.0f} | {duck * 1000:.0f} | {duck / stoa:.1f} |")


if __name__ == "__main__":
    main()
