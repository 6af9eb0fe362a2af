"""Prints a store's tables as JSON, once for each independent reader, with no options."""

import json
import sys
from datetime import datetime

import duckdb
import pandas
import polars
import pyarrow.parquet

store, *tables = sys.argv[1:]


def plain(value):
    if isinstance(value, datetime):
        return round(value.timestamp() * 1e6)
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        return dict(value)
    return None if value in ([], {}) else value


def rows(table):
    return [{k: plain(v) for k, v in row.items() if k != "date"} for row in table.to_pylist()]


result = {}
for name in tables:
    folder = f"{store}/{name}"
    query = duckdb.sql(f"select * from '{folder}/*/*.parquet'")
    result[name] = {
        "pyarrow": rows(pyarrow.parquet.read_table(folder)),
        "duckdb": rows(query.to_arrow_table()),
        "pandas": len(pandas.read_parquet(folder)),
        "polars": len(polars.read_parquet(folder)),
    }
    pyarrow.parquet.read_table(folder, page_checksum_verification=True)
print(json.dumps(result))
