#!/usr/bin/env python3
"""Times every built-in report on ten million rows beside DuckDB, and checks that all their results agree.

DuckDB runs the report's own SQL, translated by sqlglot, and writes each result as CSV. Stoa is timed as a whole
process, and DuckDB from its first statement to its last. Both find the files' types themselves.
"""

from __future__ import annotations

import argparse
import csv
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from itertools import zip_longest
from pathlib import Path

import duckdb
import sqlglot
from sqlglot import exp
from suite import Suite

HERE = Path(__file__).resolve().parent
SPEC = tomllib.loads((HERE / "built_in.toml").read_text())
KINDS = {"date": "DATE", "text": "VARCHAR"}

# What sqlglot does not translate: Spark's text is first respelt, and DuckDB is given the functions that it lacks.
SPELLINGS = {
    r"(FROM range\(.*?\))": r"\1 AS numbers(id)",
    r"(trunc\(\w+), 'MM'": r"\1, 'MONTH'",
    r"sequence\((min\(day\))": r"days(\1",
    r"SELECT posexplode\((.*)\) AS \(place, name\)": r"SELECT explode(places(\1)) AS place, explode(\1) AS name",
}
MACROS = """
CREATE MACRO raise_error(text) AS error(text);
CREATE MACRO crc32(text) AS hash(text);
CREATE MACRO get(list, place) AS list[place + 1];
CREATE MACRO weekday(day) AS isodow(day) - 1;
CREATE MACRO places(list) AS range(len(list));
CREATE MACRO days(first, last) AS generate_series(first, last, INTERVAL 1 DAY)::DATE[];
"""


def with_variables(report: str) -> str:
    """Puts the defaults of parameters, and what the file sets itself, in place of each `${name}`."""
    setting = re.compile(r"^SET (\w+) = (.*);$", re.MULTILINE)
    variables = re.findall(r"^-- @parameter (\w+) = (.*?): ", report, re.MULTILINE) + setting.findall(report)
    report = re.sub(r"\$\{\w+_is_one_file\}", "true", setting.sub("", report))
    for name, value in reversed(variables):
        report = report.replace(f"${{{name}}}", value)
    return report


def adapt(node: exp.Expr) -> exp.Expr:
    """Turns CACHE TABLE and `stack` into what DuckDB has for them."""
    if isinstance(node, exp.Cache):
        return exp.Create(this=node.this, kind="TABLE", expression=node.expression.transform(adapt))
    if isinstance(node, exp.Select) and isinstance(node.selects[-1], exp.Aliases):
        call, names = node.selects[-1].this, node.selects[-1].aliases
        if isinstance(call, exp.Stack):
            lists = [exp.array(*call.expressions[n :: len(names)]) for n in range(len(names))]
            columns = [exp.Explode(this=values).as_(name.name) for values, name in zip(lists, names, strict=True)]
            node.set("expressions", node.selects[:-1] + columns)
    return node


def translated(report: str) -> list[str]:
    for spark, plain in SPELLINGS.items():
        report = re.sub(spark, plain, report)
    statements = sqlglot.parse(with_variables(report), read="spark")
    return [statement.transform(adapt).sql("duckdb", comments=False) for statement in statements if statement]


def inputs(report: str, tables: dict[str, str], paths: dict[str, Path]) -> Iterator[str]:
    """A view for each input that has a file, and an empty table for each other."""
    for name, declarations in re.findall(r"^-- @input (\w+).*\n((?:-- @column .*\n)*)", report, re.MULTILINE):
        if name in tables:
            yield f"CREATE VIEW \"{name}\" AS SELECT {SPEC['views'].get(tables[name], '*')} FROM '{paths[name]}'"
        else:
            columns = (f"{column} {KINDS[kind]}" for column, kind in re.findall(r"@column (\w+) (\w+)", declarations))
            yield f"CREATE TABLE {name} ({', '.join(columns)})"


def run_duckdb(statements: list[str], folder: Path) -> None:
    with chdir(folder), duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false;" + MACROS)
        for number, sql in enumerate(statements):
            is_query = sql.lstrip().startswith(("SELECT", "WITH"))
            db.execute(f"COPY ({sql}) TO 'result-{number:02}.csv'" if is_query else sql)


def run_stoa(command: list[str], folder: Path) -> None:
    with (folder / "stoa.csv").open("wb") as out:
        subprocess.run(command, stdout=out, cwd=folder, check=True)


def timed(job: Callable[[], None]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    job()
    return time.perf_counter() - start, sum(os.times()[:4]) - used


def is_same(ours: str, theirs: str) -> bool:
    """Numbers may differ in how they are printed, and by one in a fraction's last place, as halves round differently."""
    last_place = 10 ** -max(2, *(len(text.partition(".")[2]) for text in (ours, theirs)))
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-12, abs_tol=1.5 * last_place)
    except ValueError:
        return ours == theirs


def difference(folder: Path) -> str:
    def lines(pattern: str) -> Iterator[str]:
        for path in sorted(folder.glob(pattern)):
            with path.open(encoding="utf-8") as file:
                yield from file

    for ours, theirs in zip_longest(lines("stoa.csv"), lines("result-*.csv"), fillvalue="\n"):
        if ours != theirs and not all(
            is_same(*pair) for pair in zip_longest(*csv.reader([ours, theirs]), fillvalue="?")
        ):
            return f"Stoa has {ours!r} where DuckDB has {theirs!r}"
    return ""


def race(name: str, binary: str, suite: Suite, runs: int) -> tuple[float, str]:
    """Prints a line of medians, and gives the ratio of the times and any difference between the results."""
    report = subprocess.run([binary, "report", name, "--sql"], capture_output=True, text=True, check=True).stdout
    spec = SPEC["reports"][Path(name).stem]
    paths = {role: suite.table(table).path for role, table in spec["inputs"].items()}
    command = [
        binary,
        "report",
        name,
        "-S",
        *spec.get("arguments", []),
        *(f"--table={r}={p}" for r, p in paths.items()),
    ]
    script = spec["duckdb"].split(";") if "duckdb" in spec else translated(report)
    statements = [*inputs(report, spec["inputs"], paths), *script]
    with tempfile.TemporaryDirectory() as scratch:
        jobs = partial(run_duckdb, statements, Path(scratch)), partial(run_stoa, command, Path(scratch))
        rounds = [[seconds for job in jobs for seconds in timed(job)] for _ in range(runs)]
        theirs, their_cpu, ours, our_cpu = map(statistics.median, zip(*rounds, strict=True))
        size = sum(path.stat().st_size for path in paths.values()) / 1e6
        cells = "".join(f"{figure:>10.2f}" for figure in (theirs, ours, theirs / ours, their_cpu, our_cpu))
        print(f"{Path(name).stem:<18}{size:>6.0f}{cells}", flush=True)
        return theirs / ours, difference(Path(scratch))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="reports to run, or full paths of changed copies (default: all)")
    parser.add_argument("--bin", type=os.path.abspath, required=True, help="the stoa binary")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "stoa-bench"), help="for the files")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the row counts")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--each", type=float, default=0, help="fail if any report's ratio is lower")
    args = parser.parse_args()

    suite = Suite(HERE / "reports.toml", args.data.resolve(), args.scale)
    for name, table in SPEC["tables"].items():
        suite.spec["tables"].setdefault(name, {}).update(table)
    print(
        f"{'report':<18}{'MB':>6}" + "".join(f"{h:>10}" for h in ("DuckDB s", "Stoa s", "ratio", "its CPU", "our CPU"))
    )
    failures = 0
    for name in args.names or SPEC["reports"]:
        ratio, fault = race(name, args.bin, suite, args.runs)
        if fault:
            print(f"    {fault}")
        failures += bool(fault) or ratio < args.each
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
