"""Has Spark and DuckDB check a table that Stoa wrote, and each write the same rows for Stoa to read.

Arguments: the table's folder, and the Spark SQL query that filled it. It writes `spark` and `duckdb` here.
"""

import sys

import duckdb
from pyspark.sql import SparkSession

stoa, query = sys.argv[1:]

settings = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
}
with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
    expected, found = spark.sql(query), spark.read.parquet(stoa)
    assert found.dtypes == expected.dtypes, found.dtypes
    # As text, since NaN is not equal to itself.
    assert repr(found.orderBy("id").collect()) == repr(expected.orderBy("id").collect()), found.collect()
    expected.write.partitionBy("region", "day").parquet("spark")

duckdb.sql("SET TimeZone = 'UTC'")
ours, sparks = (duckdb.read_parquet(f"{folder}/**/*.parquet", hive_partitioning=True) for folder in (stoa, "spark"))
# Spark's INT96 timestamps have no zone in DuckDB.
sparks = sparks.select("* REPLACE (ts::TIMESTAMPTZ AS ts)")
assert ours.types == sparks.types, ours.types
ours_text, sparks_text = (table.order("id").select("COLUMNS(*)::VARCHAR").fetchall() for table in (ours, sparks))
assert ours_text == sparks_text, ours_text
sparks.to_parquet("duckdb", partition_by=["region", "day"])
