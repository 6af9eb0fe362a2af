"""Reports beside perf report and perf sched, and on 100 million rows in a small heap.

perf records once. Each tool then reads its own form of that recording, so importing is timed apart.
SCALE=0.2 makes every input a fifth of the size.
"""

import json
import os
import shutil
import sys

from measure import PERFQUET, ROOT, Bench

SCALE = float(os.environ.get("SCALE", "1"))
SAMPLE_HZ = 50_000
RECORD = ["perf", "record", "-N", "-q", "--no-bpf-event", "-m", "64M"]


def import_recording(bench: Bench) -> None:
    shutil.rmtree(bench.folder / "perfquet-data", ignore_errors=True)
    bench.row(
        "Importing the next recording",
        f"{bench.time([PERFQUET, 'import', 'perf.data']).wall_s:.2f} s",
    )


def samples(bench: Bench, stacks: bool) -> None:
    program = bench.compile("benchmarks/workloads/calls.c")
    seconds = 5e6 * SCALE / SAMPLE_HZ / 2
    work = ["sh", "-c", f'timeout {seconds} "$0" 1000000000000 2; true', program]
    options = ["-e", "cpu-clock", "-F", str(SAMPLE_HZ), *(["-g"] if stacks else [])]
    bench.time([*RECORD, *options, "--", *work])
    import_recording(bench)
    count = bench.report()["metrics"]["samples.cpu-clock"]
    report = [PERFQUET, "report"]
    # The text report lists hot symbols and the page draws the call tree. perf does likewise.
    full = ["perf", "report", "--stdio"]
    flat = [*full, "--no-children", "-g", "none"]
    commands = [report, flat, [*report, "--format", "html"], full]
    text_s, flat_s, page_s, full_s = bench.medians(commands, rounds=3, keep_output=False)
    what = f"{count / 1e6:.1f} million samples {'with' if stacks else 'without'} stacks"
    bench.race(f"Report on {what}", text_s, "perf report with no call graph", flat_s)
    bench.race("The same as a page, with its flame graph", page_s, "perf report", full_s)


def switches(bench: Bench) -> None:
    """Two processes on one CPU switch twice in each round of the pipe benchmark."""
    work = ["taskset", "-c", "0", "perf", "bench", "sched", "pipe", "-l", str(int(5e6 * SCALE))]
    events = ["-e", "sched:sched_switch", "-e", "sched:sched_waking", "-c", "1"]
    # As `perf sched record` does, with -a. perf mounts tracefs, and would leave it mounted.
    bench.time(["unshare", "-m", *RECORD, "-a", *events, "--", *work])
    import_recording(bench)
    report = bench.report()
    if not any(finding["check"] == "cpu-wait" for finding in report["findings"]):
        raise RuntimeError("the report found no waiting, so it cannot have replayed the switches")
    count = report["metrics"]["samples.sched:sched_switch"]
    peers = ["latency", "timehist"]
    commands = [
        [PERFQUET, "report", "--only", "contention"],
        *(["perf", "sched", p] for p in peers),
    ]
    ours_s, *peers_s = bench.medians(commands, rounds=3, keep_output=False)
    for peer, peer_s in zip(peers, peers_s, strict=True):
        what = f"Contention report on {count / 1e6:.1f} million switches"
        bench.race(what, ours_s, f"perf sched {peer}", peer_s)


def huge(bench: Bench, rows: int) -> None:
    home = ROOT / "build" / "current"
    java = [f"{home}/java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", f"{home}/lib/*"]
    store = f"huge-{rows}"
    bench.time([*java, ROOT / "benchmarks" / "workloads" / "Huge.java", store, str(rows)])
    for file in ["report.txt", "report.html"]:
        small = ["env", "PERFQUET_JAVA_OPTS=-Xmx512m", PERFQUET, "report", store, "-o", file]
        timing = bench.time(small)
        bench.row(
            f"{file} of {rows / 1e6:g} million rows in a 512 MB heap",
            f"{timing.wall_s:.1f} s, {timing.cpu_s:.1f} s of CPU, {timing.peak_mb:.0f} MB resident",
        )
    page = f"{(bench.folder / 'report.html').stat().st_size / 1e6:.1f} MB"
    if shutil.which("chromium"):
        browse = [sys.executable, f"{ROOT}/cli/src/test/python/drive_page.py", "report.html"]
        page += f", opens in {json.loads(bench.time(browse).out)['opened_ms'] / 1e3:.1f} s"
    bench.row("That page", page)


def run(bench: Bench) -> None:
    if shutil.which("perf") and os.geteuid() == 0:
        samples(bench, stacks=True)
        samples(bench, stacks=False)
        switches(bench)
    else:
        bench.row("Beside perf", "skipped: it needs perf, and root for the tracepoints")
    for rows in [10e6, 100e6]:
        huge(bench, int(rows * SCALE))
