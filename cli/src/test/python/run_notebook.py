"""Runs a notebook, and prints what it printed and how many plots it drew. Usage: NOTEBOOK"""

import sys
from pathlib import Path

import nbclient
import nbformat

path = Path(sys.argv[1])
notebook = nbformat.read(path, as_version=4)
nbclient.execute(notebook, cwd=path.parent)
outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
print("plots", sum("image/png" in output.get("data", {}) for output in outputs))
print("".join(output.get("text", "") for output in outputs))
