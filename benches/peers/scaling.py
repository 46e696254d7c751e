#!/usr/bin/env python3
"""Times Stoa on one thread and on two, and on ten times the rows.

Two virtual cores may be halves of one real core. So two copies of the one-thread run are also timed side by side:
what they gain is all that the machine has to give. Runs take turns, and each figure is the median over the turns.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from race import HERE, stoa_script
from suite import Suite, Workload


def timed(binary: Path, work: Workload, threads: int, copies: int = 1) -> tuple[float, float]:
    """The seconds until all copies have ended, and the seconds of CPU that they took."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "--threads", str(threads), "-e", stoa_script(work), "-o"]
        start = time.perf_counter()
        processes = [subprocess.Popen([*command, f"{folder}/{copy}.{work.write or 'csv'}"]) for copy in range(copies)]
        endings = [os.wait4(process.pid, 0) for process in processes]
        wall = time.perf_counter() - start
    if any(status for _, status, _ in endings):
        raise SystemExit(f"{work.name} failed")
    return wall, sum(usage.ru_utime + usage.ru_stime for _, _, usage in endings)


def measure(binary: Path, work: Workload, larger: Workload, runs: int) -> str:
    figures = defaultdict(list)
    timed(binary, work, 2)
    for _ in range(runs):
        alone, _ = timed(binary, work, 1)
        wall, cpu = timed(binary, work, 2)
        figures["threads"].append(alone / wall)
        figures["copies"].append(2 * alone / timed(binary, work, 1, copies=2)[0])
        figures["serial"].append(max(0, 2 - cpu / wall))
    timed(binary, larger, 2)
    for _ in range(-(-runs // 3)):
        small = statistics.median(timed(binary, work, 2)[0] for _ in range(3))
        figures["growth"].append(timed(binary, larger, 2)[0] / small)
    median = {name: statistics.median(values) for name, values in figures.items()}
    return "{threads:.2f} | {copies:.2f} | {serial:.0%} | {growth:.1f}".format_map(median)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads to run (default: all that grow with the scale)")
    parser.add_argument("--bin", type=Path, default=Path("target/release/stoa"))
    parser.add_argument("--suite", type=Path, default=HERE / "reports.toml")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir(), "stoa-bench"))
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    suite, larger = (Suite(args.suite, args.data.resolve(), scale) for scale in (1, 10))
    print("| Workload | Two threads | Two copies | Time on one thread | Ten times the rows |\n|---|--:|--:|--:|--:|")
    for name in args.names or suite.names():
        works = suite.workload(name), larger.workload(name)
        if works[0].tables != works[1].tables:
            print(f"| `{name}` | {measure(args.bin, *works, args.runs)} |", flush=True)


if __name__ == "__main__":
    main()
