"""Every step from recording to export, on inputs of unusual shape."""

import json
from collections.abc import Sequence
from pathlib import Path

from measure import PERFQUET, ROOT, Bench
from recording import RECORD

STEPS = [
    ["report"],
    ["report", "-o", "report.html"],
    ["export", "--format", "perfetto", "-o", "export.json"],
]
OUTPUTS = [
    *(["report", "--format", name] for name in ("json", "markdown", "csv", "junit", "prometheus")),
    *(["export", "--table", "samples", "--format", name, "-o", "out"] for name in ("csv", "arrow")),
    ["export", "--format", "folded"],
    ["verify"],
]


def follow(bench: Bench, what: str, make: Sequence[str | Path]) -> None:
    made = bench.time(make, keep_output=False)
    lost = any(finding["check"] == "records-lost" for finding in bench.report()["findings"])
    steps = ", ".join(f"{bench.time([PERFQUET, *step]).wall_s:.2f} s" for step in STEPS)
    note = ", with a loss" if lost else ""
    bench.row(f"{what}: report, page, Perfetto", steps, "", f"made in {made.wall_s:.1f} s{note}")


def kernels(bench: Bench) -> Path:
    def kernel(i: int) -> dict[str, object]:
        arguments = {"device": 0, "stream": 7, "correlation": i}
        name = f"void gemm<float, {i % 10_000}>(float*)"
        return dict(ph="X", cat="kernel", name=name, pid=0, tid=7, ts=10 * i, dur=8, args=arguments)

    trace = bench.folder / "trace.json"
    trace.write_text(
        json.dumps({"schemaVersion": 1, "traceEvents": [*map(kernel, range(500_000))]})
    )
    return trace


def run(bench: Bench) -> None:
    home = ROOT / "build/current"
    workloads = ROOT / "benchmarks/workloads"
    stacks = [*RECORD, "-g", "--"]
    follow(bench, "A JVM with 500 threads", [*stacks, home / "java", workloads / "Crowd.java"])
    many = "seq 10000 | xargs -P4 -n1 expr 1 +"
    follow(bench, "10,000 short processes", [*stacks, "sh", "-c", many])
    deep = [bench.compile("benchmarks/workloads/deep-stacks.c"), "10000", "120"]
    follow(bench, "10 s at 10 kHz, 120 calls deep", [*RECORD, "-g", "-F", "10000", *deep])
    if bench.stack_depth() < 120:
        raise RuntimeError("the stacks were cut short, so that was not a test of deep ones")
    follow(bench, "10,000 kernel names", [PERFQUET, "import", kernels(bench)])
    java: list[str | Path] = [
        home / "java",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "-cp",
        f"{home}/lib/*",
    ]
    host: list[str | Path] = [
        *java,
        "-Dcpus=256",
        workloads / "Huge.java",
        "perfquet-data",
        "3000000",
    ]
    follow(bench, "3 million made-up rows from 256 CPUs", host)
    for output in OUTPUTS:
        wall_s = bench.time([PERFQUET, *output], keep_output=False).wall_s
        bench.row(f"The same: `{' '.join(output)}`", f"{wall_s:.2f} s")
