"""Runs each line of standard input, which is SQL as a JSON string, in DuckDB, and prints its rows or its error."""

import json
import sys

import duckdb

db = duckdb.connect(config={"threads": 1})
for line in sys.stdin:
    try:
        reply = {"Ok": db.execute(json.loads(line)).fetchall()}
    except duckdb.Error as error:
        reply = {"Err": str(error)}
    print(json.dumps(reply), flush=True)
