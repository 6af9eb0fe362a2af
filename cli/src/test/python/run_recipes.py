"""Runs a page's SQL in a store, and prints each heading's rows as JSON. Usage: PAGE STORE"""

import json
import os
import re
import sys
from pathlib import Path

import duckdb

page = Path(sys.argv[1]).read_text()
os.chdir(sys.argv[2])
recipes = re.findall(r"^#+ ([^\n]*).*?```sql(.*?)```", page, re.S | re.M)
assert len(recipes) == page.count("```sql")
print(json.dumps({heading: duckdb.execute(sql).fetchall() for heading, sql in recipes}))
