"""How soon a recording answers and how much room it takes, beside perf on the same data."""

import shutil
import sys
import time

from measure import PERFQUET, ROOT, Bench
from recording import RECORD, ROUNDS_PER_SECOND, pipe

PERF = ["perf", "record", "--quiet", "--no-bpf-event", "-o", "perf.data"]
FASTEST = ["-e", "cpu-clock", "-c", "10000"]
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
        f"Bytes per sample with stacks, {what}",
        f"{ours:.1f}",
        f"perf -z: {perf:.1f}",
        f"{perf / ours:.1f}x",
    )


def to_table(bench: Bench, program: list[str]) -> None:
    def since_exit(*commands: list[str]) -> float:
        for command in commands:
            bench.time(command, keep_output=False)
        return time.time() - (bench.folder / "ended").stat().st_mtime

    marked = ["-g", *FASTEST, "--", "sh", "-c", '"$@"; : >ended', "sh", *program]
    ours = since_exit([*RECORD, *marked])
    perf = since_exit([*PERF, *marked], ["perf", "script", "-i", "perf.data"])
    bench.race(f"From exit to a table, {samples(bench):,} samples", ours, "perf script", perf)


def profile(bench: Bench, what: str, options: list[str], program: list[str]) -> None:
    bench.time([*PERF, *FASTEST, *options, "--", *program])
    bench.time([PERFQUET, "import", "perf.data"])
    peer = ["perf", "report", "--stdio", "-i", "perf.data"]
    ours, perf = bench.medians([REPORT, peer], 1, keep_output=False)
    bench.race(f"Report on {samples(bench):,} samples {what}", ours, "perf report", perf)


def contention(bench: Bench) -> None:
    # perf mounts tracefs and leaves it there.
    apart = ["unshare", "-m"]
    events = ["-a", "-m", "64M", "-e", "sched:sched_switch,sched:sched_wakeup"]
    bench.time([*apart, *PERF, *events, "--", *pipe(5_000_000)])
    bench.time([PERFQUET, "import", "perf.data"])
    ((rows,),) = bench.query(
        "select count(*) from switches where kind = 'in'", bench.report()["run_id"]
    )
    peers = [[*apart, "perf", "sched", view, "-i", "perf.data"] for view in ("latency", "timehist")]
    ours, latency, timehist = bench.medians([REPORT, *peers], 1, keep_output=False)
    bench.race(
        f"Report on {rows:,} switches", ours, "perf sched, the faster view", min(latency, timehist)
    )


def run(bench: Bench) -> None:
    calls = bench.compile("benchmarks/workloads/calls.c")

    def work(seconds: int) -> list[str]:
        return [calls, str(seconds * ROUNDS_PER_SECOND), "2"]

    bench.time([*RECORD, "true"])
    small = [[PERFQUET, "--help"], [PERFQUET, "runs"], REPORT]
    bench.row(
        "`--help`, `runs`, `report` on a small run",
        ", ".join(f"{s:.2f} s" for s in bench.medians(small)),
    )
    size(bench, "Python", [sys.executable, "-c", "sorted(str(i * i) for i in range(12_000_000))"])
    source = ROOT / "cli/src/test/c/work.c"
    size(bench, "gcc", ["sh", "-c", f"for i in $(seq 40); do cc -O2 -c {source}; done"])
    to_table(bench, work(3))
    profile(bench, "with stacks", ["-g"], work(14))
    profile(bench, "without stacks", [], work(14))
    contention(bench)
