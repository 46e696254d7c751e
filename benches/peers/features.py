#!/usr/bin/env python3
"""Times each operator and family of functions in Stoa and DuckDB, on one table.

Both read the table from the same CSV file for every query, or with --cached both hold it in memory, which leaves
the feature alone on the clock. Each query gives one row, and the best of a few runs is shown.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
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
    "k": "CAST(h % 1000 AS INT)",
    "gap": "CAST(nullif(h % 10, 3) AS INT)",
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
    ("array_contains", False, "CAST(array_contains(array(k, gap, i), 4) AS INT)", ""),
    ("sort_array", False, "sort_array(array(k, gap, i))[1]", "list_sort([k, gap, i])[2]"),
    ("array_distinct", False, "size(array_distinct(array(k, gap, i)))", "len(list_distinct([k, gap, i]))"),
]

# Each is timed over the whole table and over a thousand groups. DuckDB's spelling follows where it has another.
AGGREGATES = [
    ("sum(m)", ""),
    ("stddev(x)", ""),
    ("corr(x, i)", ""),
    ("median(x)", ""),
    ("approx_count_distinct(i)", ""),
    ("mode(gap)", ""),
    ("max_by(n, x)", ""),
    ("first(i)", ""),
    ("size(collect_list(i))", "len(list(i))"),
    ("size(collect_set(gap))", "len(list(DISTINCT gap))"),
    ("length(listagg(n, ','))", ""),
]

WINDOWS = [
    "cume_dist() OVER (ORDER BY b)",
    "ntile(7) OVER (PARTITION BY k ORDER BY b)",
    "nth_value(x, 3) OVER (PARTITION BY k ORDER BY b)",
    "sum(x) OVER (PARTITION BY k)",
    "sum(m) OVER (ORDER BY b)",
    "max(x) OVER (PARTITION BY k ORDER BY b ROWS 1000 PRECEDING)",
    "avg(x) OVER (ORDER BY i RANGE 5000 PRECEDING)",
]

# A name, a query with a column `v`, and DuckDB's spelling if it has another.
OPERATORS = [
    ("IN subquery", "SELECT x AS v FROM t WHERE i IN (SELECT id * 3 FROM range(200000) AS r(id))", ""),
    ("NOT EXISTS", "SELECT x AS v FROM t WHERE NOT EXISTS (SELECT 1 FROM range(200000) AS r(id) WHERE id = i)", ""),
    ("correlated subquery", "SELECT x AS v FROM t WHERE x > (SELECT avg(x) FROM t AS u WHERE u.k = t.k)", ""),
    ("range join", "SELECT id AS v FROM t JOIN range(200) AS r(id) ON i >= id * 5000 AND i < id * 5000 + 5000", ""),
    ("INTERSECT", "SELECT i AS v FROM t INTERSECT SELECT i * 2 FROM t", ""),
    ("EXCEPT ALL", "SELECT i AS v FROM t EXCEPT ALL SELECT i * 2 FROM t", ""),
    ("CUBE", "SELECT avg(x) AS v FROM t GROUP BY CUBE (k, gap)", ""),
    ("FILTER", "SELECT sum(x) FILTER (WHERE gap > 4) AS v FROM t GROUP BY k", ""),
    ("PIVOT", "SELECT p + q AS v FROM (SELECT k, gap, x FROM t) PIVOT (sum(x) FOR gap IN (1 AS p, 2 AS q))", ""),
    ("UNPIVOT", "SELECT v FROM (SELECT i, k, gap FROM t) UNPIVOT (v FOR what IN (i, k, gap))", ""),
    ("explode", "SELECT explode(array(i, k, gap)) AS v FROM t", "SELECT unnest([i, k, gap]) AS v FROM t"),
]


def all_queries() -> dict[str, tuple[str, str]]:
    """By name, Stoa's and DuckDB's spelling of a query with a column `v`."""
    queries = {}
    for name, is_text, sql, other in EXPRESSIONS:
        ours, theirs = (f"octet_length({sql})", f"strlen({other or sql})") if is_text else (sql, other or sql)
        queries[name] = (f"SELECT {ours} AS v FROM t", f"SELECT {theirs.replace('array(', 'list_value(')} AS v FROM t")
    for sql, other in AGGREGATES:
        for by in ("", " GROUP BY k"):
            queries[sql + by] = (f"SELECT {sql} AS v FROM t{by}", f"SELECT {other or sql} AS v FROM t{by}")
    queries |= {sql: (f"SELECT {sql} AS v FROM t",) * 2 for sql in WINDOWS}
    return queries | {name: (sql, other or sql) for name, sql, other in OPERATORS}


def columns_of(sql: str) -> list[str]:
    words = set(re.findall(r"\w+", re.sub(r"'[^']*'", "", sql)))
    return [name for name in COLUMNS if name in words]


def write_table(columns: list[str], rows: int, path: Path) -> list[tuple[str, str]]:
    """Writes the columns as CSV, and returns their names and types."""
    hashed = f"SELECT id * 2654435761 % 4294967291 AS h FROM range({rows}) AS r(id)"
    table = duckdb.sql(f"SELECT {', '.join(f'{COLUMNS[name]} AS {name}' for name in columns)} FROM ({hashed})")
    assert table is not None, "a query gives a relation"
    table.write_csv(str(path))
    return [(name, str(kind).replace("VARCHAR", "STRING")) for name, kind in zip(columns, table.types, strict=True)]


def time_stoa(path: Path, fields: list[tuple[str, str]], queries: list[str], args: argparse.Namespace) -> list[float]:
    declared = ", ".join(f"{name} {kind}" for name, kind in fields)
    setup = f"CREATE TEMPORARY VIEW t ({declared}) USING csv OPTIONS (path '{path}', header 'true')"
    script = ";".join([setup, *(["CACHE TABLE t"] if args.cached else []), *queries])
    command = [str(args.bin), "--threads", str(args.threads), "--timing", "-e", script]
    timings = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return [float(seconds) for seconds in re.findall(r"([\d.]+) s", timings)][-len(queries) :]


def time_duckdb(path: Path, fields: list[tuple[str, str]], queries: list[str], args: argparse.Namespace) -> list[float]:
    options = f"auto_detect = false, header = true, quote = '\"', escape = '\"', columns = {dict(fields)}"
    timings = []
    with duckdb.connect(config={"threads": args.threads}) as db:
        db.execute("SET enable_progress_bar = false")
        db.execute(f"CREATE {'TABLE' if args.cached else 'VIEW'} t AS FROM read_csv('{path}', {options})")
        for query in queries:
            start = time.perf_counter()
            db.execute(query).fetchall()
            timings.append(time.perf_counter() - start)
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("target/release/stoa"))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cached", action="store_true", help="hold the table in memory")
    parser.add_argument("--only", default="", help="a regular expression for the names to time")
    args = parser.parse_args()
    chosen = {name: pair for name, pair in all_queries().items() if re.search(args.only, name)}

    # A file has few more columns than its queries read, so that the scan hides as little as it can.
    by_file: dict[tuple[str, ...], list[str]] = {}
    for name in sorted(chosen, key=lambda name: -len(columns_of(chosen[name][0]))):
        columns = columns_of(chosen[name][0])
        fits = (known for known in by_file if set(columns) <= set(known))
        by_file.setdefault(min(fits, key=len, default=tuple(columns)), []).append(name)

    print("| Feature | Stoa (ms) | DuckDB (ms) | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        for known, names in by_file.items():
            # In a file of one column, a NULL would be a blank line.
            fields = write_table(list(dict.fromkeys([*known, "k"])), args.rows, path)
            best = []
            for side, engine in enumerate((time_stoa, time_duckdb)):
                queries = [
                    f"SELECT max(v) FROM ({chosen[name][side]}) AS q" for name in names for _ in range(args.runs)
                ]
                seconds = engine(path, fields, queries, args)
                best.append([min(seconds[start : start + args.runs]) for start in range(0, len(seconds), args.runs)])
            for name, stoa, duck in zip(names, *best, strict=True):
                print(f"| {name} | {stoa * 1000:.0f} | {duck * 1000:.0f} | {duck / max(stoa, 0.001):.2f} |", flush=True)


if __name__ == "__main__":
    main()
