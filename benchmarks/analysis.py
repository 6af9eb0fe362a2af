"""How soon a recording can be read and how much room it takes, beside perf."""

import shutil
import sys
import time
from pathlib import Path

from measure import PERFQUET, ROOT, Bench
from recording import RECORD

PERF = ["perf", "record", "--quiet", "--no-bpf-event", "-o", "perf.data"]
FAST = ["-e", "cpu-clock", "-F", "50000"]
REPORT = [PERFQUET, "report"]


def samples(bench: Bench) -> int:
    return sum(n for name, n in bench.report()["metrics"].items() if name.startswith("samples."))


def size(bench: Bench, what: str, program: list[str]) -> None:
    shutil.rmtree(bench.folder / "perfquet-data", ignore_errors=True)
    options = ["-g", "-e", "cpu-clock", "-F", "10000"]
    bench.time([*RECORD, *options, "--no-switches", "--", *program], keep_output=False)
    ours = sum(f.stat().st_size for f in bench.folder.rglob("*.parquet")) / samples(bench)
    bench.time([*PERF, *options, "-z", "--", *program], keep_output=False)
    count = len(bench.time(["perf", "script", "-i", "perf.data", "-F", "tid"]).out.split())
    perf = (bench.folder / "perf.data").stat().st_size / count
    bench.row(
        f"Bytes per sample, {samples(bench):,} of {what}, median depth {bench.stack_depth()}",
        f"{ours:.1f}",
        f"perf -z: {perf:.1f}",
        f"{perf / ours:.1f}x",
    )


def to_table(bench: Bench, program: list[str]) -> None:
    def since_exit(*commands: list[str]) -> float:
        for command in commands:
            bench.time(command, keep_output=False)
        return time.time() - (bench.folder / "ended").stat().st_mtime

    marked = ["-g", *FAST, "--", "sh", "-c", '"$@"; : >ended', "sh", *program]
    ours = since_exit([*RECORD, *marked])
    perf = since_exit([*PERF, *marked], ["perf", "script", "-i", "perf.data"])
    bench.race(f"From exit to a table, {samples(bench):,} samples", ours, "perf script", perf)


def run(bench: Bench) -> None:
    calls = bench.compile("benchmarks/workloads/calls.c")

    bench.time([*RECORD, "true"])
    small = [[PERFQUET, "--help"], [PERFQUET, "runs"], REPORT]
    bench.row(
        "`--help`, `runs`, `report` on a small run",
        ", ".join(f"{s:.2f} s" for s in bench.medians(small)),
    )
    source = ROOT / "cli/src/test/c/work.c"
    for scale in (1, 10):
        script = f"for _ in range({scale}): sorted(str(i * i) for i in range(12_000_000))"
        size(bench, "Python", [sys.executable, "-c", script])
        size(
            bench, "gcc", ["sh", "-c", f"for i in $(seq {40 * scale}); do cc -O2 -c {source}; done"]
        )
    # Unlike those two, a JVM can keep its frame pointers. It leaves the names of its code in /tmp.
    javac = Path(bench.time([ROOT / "scripts/find-jdk"]).out.strip(), "bin/javac")
    flags = ["PreserveFramePointer", "UnlockDiagnosticVMOptions", "DumpPerfMapAtExit"]
    sources = [str(path) for path in (ROOT / "formats/src/main").rglob("*.java")]
    paths = ["-cp", ":".join(map(str, (ROOT / "build/current/lib").iterdir())), "-d", "classes"]
    size(bench, "javac", [str(javac), *(f"-J-XX:+{flag}" for flag in flags), *paths, *sources])
    to_table(bench, ["sh", "-c", 'timeout 11 "$0" 1000000000000 2; true', calls])
