"""Compares each TABLE.arrow and TABLE.csv with the store's Parquet, and parses report.prom.

Usage: STORE. It prints each table's rows, and the textfile's series, as JSON.
"""

import csv
import json
import sys
from pathlib import Path

import pyarrow.ipc
import pyarrow.parquet
from prometheus_client.parser import text_string_to_metric_families

rows = {}
for file in Path().glob("*.arrow"):
    stored = pyarrow.parquet.read_table(Path(sys.argv[1], file.stem), partitioning=None)
    exported = pyarrow.ipc.open_file(file).read_all()
    exported.validate(full=True)
    assert exported.schema.types == stored.schema.types, file
    assert exported.to_pylist() == stored.to_pylist(), file
    with file.with_suffix(".csv").open(newline="") as text:
        for line, row in zip(csv.DictReader(text), stored.to_pylist(), strict=True):
            assert list(line) == list(row), file
            for name, value in row.items():
                if value is None:
                    assert line[name] == "", (file, name)
                elif type(value) in (int, float):
                    assert type(value)(line[name]) == value, (file, name)
                elif type(value) is list:
                    assert len(json.loads(line[name])) == len(value), (file, name)
                assert type(value) is not str or not line[name].startswith("="), (file, name)
    rows[file.stem] = stored.num_rows

families = text_string_to_metric_families(Path("report.prom").read_text())
series = [[s.name, s.labels, s.value] for family in families for s in family.samples]
print(json.dumps({"rows": rows, "series": series}))
