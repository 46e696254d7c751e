"""The Spark application behind `stoa spark`: it runs the statements that Stoa sends over a Unix socket.

Each request is a line with a statement as a JSON string. Each line of the reply starts with a mark: `+` for a row of a
query, whose one column is text, and then `.` for success, or `!` and the error as a JSON string.
"""

import json
import socket
import sys

from pyspark.sql import SparkSession

with socket.socket(socket.AF_UNIX) as stoa, SparkSession.builder.getOrCreate() as spark:
    stoa.connect(sys.argv[1])
    replies = stoa.makefile("w", encoding="utf-8", newline="\n")
    for request in stoa.makefile("r", encoding="utf-8", newline="\n"):
        statement = json.loads(request)
        try:
            result = spark.sql(statement)
            if statement.startswith("SELECT"):
                replies.writelines(f"+{row[0]}\n" for row in result.toLocalIterator(prefetchPartitions=True))
            replies.write(".\n")
        except Exception as error:  # noqa: BLE001 - whatever failed, the caller reports it
            replies.write(f"!{json.dumps(str(error))}\n")
        replies.flush()
