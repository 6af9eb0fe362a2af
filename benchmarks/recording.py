"""What recording costs the program, and what it loses, beside `perf record`."""

import os
import re
import subprocess

from measure import PERFQUET, Bench, Timing

RECORD = [PERFQUET, "record", "--quiet"]
PERF = ["perf", "record", "--quiet", "--no-bpf-event", "--switch-events", "-o", "perf.data"]
ROUNDS_PER_SECOND = 450_000


def pipe(loops: int) -> list[str]:
    """Two processes that wake each other on one CPU, as fast as the kernel can switch."""
    return ["taskset", "-c", "0", "perf", "bench", "--format=simple", "sched", "pipe", f"-l{loops}"]


def own_time(timing: Timing) -> float:
    return float(timing.out)


def slowdown(
    bench: Bench, what: str, options: list[str], program: list[str], wakeups: bool = False
) -> None:
    """Both tools record wake-ups, or neither does. perf mounts tracefs for them, and leaves it."""
    our_options = [*RECORD, *options, "--wakeups" if wakeups else "--no-wakeups"]
    traced = ["-e", "sched:sched_wakeup"]
    their_options = ["unshare", "-m", *PERF, *options, *traced] if wakeups else [*PERF, *options]
    commands = [program, [*our_options, "--", *program], [*their_options, "--", *program]]
    alone, ours, perf = bench.medians(commands, 5, own_time)
    points = 100 * (ours - perf) / alone
    bench.row(what, f"{ours / alone:.3f}x", f"perf: {perf / alone:.3f}x", f"{points:+.1f} points")


def loss(bench: Bench, what: str, options: list[str], program: list[str]) -> None:
    timing = bench.time([*RECORD, *options, "--", *program])
    report = bench.report()
    lost = sum(f["values"]["count"] for f in report["findings"] if f["check"] == "records-lost")
    metrics = report["metrics"]
    switches = metrics["voluntary_switches"] + metrics["involuntary_switches"]
    events = max(switches, *(n for name, n in metrics.items() if name.startswith("samples.")))
    bench.time([*PERF, *options, "--", *program])
    stats = subprocess.run(["perf", "report", "--stats"], cwd=bench.folder, capture_output=True)
    perf_lost = re.search(rb"LOST events: +(\d+)", stats.stdout)
    bench.row(
        f"{what} ({events * 1e9 / metrics['wall_ns']:,.0f}/s)",
        f"{lost:,} lost, {timing.peak_mb:.0f} MB",
        f"perf: {int(perf_lost[1]) if perf_lost else 0} overflows",
    )


def run(bench: Bench) -> None:
    calls = bench.compile("benchmarks/workloads/calls.c")

    def work(seconds: float, threads: int = 1) -> list[str]:
        return [calls, str(int(seconds * ROUNDS_PER_SECOND)), str(threads)]

    cpus = len(os.sched_getaffinity(0))
    for threads, seconds, busy in (
        (1, 2, "one CPU"),
        (cpus, 2, "all CPUs"),
        (cpus, 10, "all CPUs"),
    ):
        for rate in (1_000, 10_000):
            options = ["-g", "-e", "cpu-clock", "-F", str(rate)]
            what = f"Slowdown at {rate:,} Hz, stacks, {busy} busy for {seconds} s"
            slowdown(bench, what, options, work(seconds, threads))
    clock = ["-e", "cpu-clock/freq=1000/"]
    slowdown(bench, "Slowdown of a program that only switches", clock, pipe(200_000))
    slowdown(bench, "The same with wake-ups, the default", clock, pipe(200_000), wakeups=True)

    storm = bench.compile("benchmarks/workloads/storm.c")
    fastest = ["-g", "-e", "cpu-clock", "-c", "10000"]
    loss(bench, "Loss at a period of 10 us, with stacks", fastest, work(3))
    # A timer this fast can outrun a virtual machine. Page faults reach the rate anywhere.
    faults = ["-g", "-e", "page-faults", "-c", "1"]
    loss(bench, "Loss on page faults, with stacks", faults, [storm, "faults", "100000", "10"])
    loss(bench, "Loss under context switches", clock, [storm, "switches", "400000", "10"])

    true = [[*RECORD, "true"], ["perf", "record", "true"], [*PERF, "true"]]
    ours, perf, perf_lean = bench.medians(true)
    bench.race("`record -- true`", ours, "perf", perf)
    bench.race("The same", ours, "perf --no-bpf-event", perf_lean)
