#!/usr/bin/env python3
"""Times reports on a bucket beside Polars, and a save of a million rows to SQLite and PostgreSQL.

Run it under .ci/with-servers. Each time is the median of several runs after an untimed one. Stoa is timed as a whole
process, and Polars without its start. The two must give the same rows. Needs curl and the packages in requirements.txt.
"""

from __future__ import annotations

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
from race import HERE, difference
from suite import Suite, Table, Workload

BUCKET = "bench"
ROWS = 1_000_000

# What `stoa report funnel --only devices` computes.
STEPS = ["home_page", "search_page", "payment_page", "payment_confirmation"]
FUNNEL_REPORT = f"""
SELECT device, sum(users) AS users, sum(buyers) AS buyers, round(sum(buyers) / sum(users)::double, 4) AS conversion
FROM (SELECT device, sex, substr(first_day, 1, 7) AS month, count(*) AS users, count(payment_confirmation) AS buyers
      FROM (SELECT user_id, min(visit_date) AS first_day, min(device) AS device, min(sex) AS sex
            FROM visitor GROUP BY user_id) u
      {" ".join(f"LEFT JOIN (SELECT DISTINCT user_id, 1 AS {s} FROM {s}) {s}_ USING (user_id)" for s in STEPS)}
      GROUP BY 1, 2, 3) segments
GROUP BY device ORDER BY device"""

ORDERS = f"""
select id, concat('sku-', id % 5000) as sku, cast(id % 9999 / 100 as decimal(8, 2)) as price, id / 7 as share,
       date'2024-01-01' + int(id % 366) as day, timestamp_seconds(1704067200 + id) as at from range({ROWS}) as orders"""


def put(key: str, *source: str | Path) -> None:
    keys = f"{os.environ['AWS_ACCESS_KEY_ID']}:{os.environ['AWS_SECRET_ACCESS_KEY']}"
    signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", keys, "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    url = f"{os.environ['AWS_ENDPOINT_URL']}/{BUCKET}/{key}"
    # The bucket itself may exist already.
    # A server that has just started answers 500 until it has made its volumes.
    curl = ["curl", "-sf", "--retry", "6", "--noproxy", "*"]
    subprocess.run([*curl, *signed, *source, url], check=bool(key), capture_output=True)


def uploaded(table: Table) -> str:
    put(table.path.name, "--upload-file", table.path)
    return f"s3://{BUCKET}/{table.path.name}"


def in_polars(urls: dict[str, str], sql: str, out: Path) -> None:
    names = ["AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
    options = {name.lower(): os.environ[name] for name in names} | {"aws_allow_http": "true"}
    context = pl.SQLContext()
    for name, url in urls.items():
        scan = pl.scan_parquet if url.endswith(".parquet") else pl.scan_csv
        context.register(name, scan(url, storage_options=options, credential_provider=None))
    context.execute(sql).sink_csv(out)


def medians(jobs: list[Callable[[], object]], runs: int) -> list[float]:
    """The jobs take turns, so that a busy moment slows them alike."""

    def timed(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    rounds = [[timed(job) for job in jobs] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def stoa_arguments(work: Workload, urls: dict[str, str], is_report: bool) -> list[str]:
    if is_report:
        tables = [f"--table={name.replace('visitor', 'user')}={url}" for name, url in urls.items()]
        return ["report", "funnel", "--only=devices", "--map=date=visit_date", *tables]
    views = [f"CREATE TEMPORARY VIEW `{name}` AS SELECT * FROM '{url}'" for name, url in urls.items()]
    return ["-e", ";".join([*views, work.sql_for("stoa")])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=lambda text: Path(text).resolve(), required=True, help="the stoa binary")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "stoa-bench"))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the row counts of the objects")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    suite = Suite(HERE / "reports.toml", args.data.resolve(), args.scale)

    def stoa(*arguments: str | Path) -> Callable[[], object]:
        return partial(subprocess.run, [args.bin, "-S", *arguments], check=True)

    put("", "--request", "PUT")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, database = Path(folder, "stoa.csv"), Path(folder, "polars.csv"), Path(folder, "orders.db")
        for name in ["report funnel", "funnel", "top_liked_brands", "orders_by_month_parquet"]:
            work, is_report = suite.workload(name.split()[-1]), name.startswith("report")
            urls = {table.name: uploaded(table) for table in work.tables}
            peer = partial(in_polars, urls, FUNNEL_REPORT if is_report else work.sql_for("polars"), theirs)
            own, other = medians([stoa(*stoa_arguments(work, urls, is_report), "-o", ours), peer], args.runs)
            if fault := difference(theirs, ours, work.ordered):
                sys.exit(f"{name}: {fault}")
            megabytes = sum(table.bytes for table in work.tables) / 1e6
            print(f"{name:<26}{megabytes:6.0f} MB   stoa {own:.3f}s   polars {other:.3f}s   ratio {other / own:.2f}")

        count = "SELECT count(*) FROM orders"
        server = "{PGHOST}:{PGPORT}/{PGDATABASE}".format_map(os.environ)
        counters: dict[str, Callable[[], int]] = {
            f"sqlite:{database}": lambda: sqlite3.connect(database).execute(count).fetchone()[0],
            f"postgresql://{server}": lambda: int(subprocess.check_output(["psql", "-XtAc", count])),
        }
        for url, saved in counters.items():
            save = stoa("-e", f"{ORDERS}; save overwrite orders as jdbc.`orders` where url='jdbc:{url}'")
            [seconds] = medians([save], args.runs)
            print(f"{url.split(':')[0]:<26}{saved():,} rows in {seconds:.2f}s")


if __name__ == "__main__":
    main()
