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


def slowdown(bench: Bench, what: str, options: list[str], program: list[str]) -> None:
    # perf records no wake-ups here, so neither does perfquet.
    ours_alike = [*RECORD, "--no-wakeups", *options, "--", *program]
    commands = [program, ours_alike, [*PERF, *options, "--", *program]]
    alone, ours, perf = bench.medians(commands, 5, own_time)
    points = 100 * (ours - perf) / alone
    bench.row(what, f"{ours / alone:.3f}x", f"perf: {perf / alone:.3f}x", f"{points:+.1f} points")


def loss(bench: Bench, what: str, options: list[str], program: list[str]) -> None:
    timing = bench.time([*RECORD, *options, "--", *program])
    report = bench.report()
    lost = sum(f["values"]["count"] for f in report["findings"] if f["check"] == "records-lost")
    metrics = report["metrics"]
    switches = metrics["voluntary_switches"] + metrics["involuntary_switches"]
    events = max(switches, metrics.get("samples.cpu-clock", 0))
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

    for threads, busy in ((1, "one CPU busy"), (len(os.sched_getaffinity(0)), "all CPUs busy")):
        for rate in (1_000, 10_000):
            options = ["-g", "-e", "cpu-clock", "-F", str(rate)]
            slowdown(bench, f"Slowdown at {rate:,} Hz, stacks, {busy}", options, work(2, threads))
    clock = ["-e", "cpu-clock", "-F", "1000"]
    slowdown(bench, "Slowdown of a program that only switches", clock, pipe(200_000))

    fastest = ["-g", "-e", "cpu-clock", "-c", "10000"]
    loss(bench, "Loss at 100 kHz with stacks", fastest, work(3))
    loss(bench, "Loss under context switches", clock, pipe(1_500_000))

    true = [[*RECORD, "true"], ["perf", "record", "true"], [*PERF, "true"]]
    ours, perf, perf_lean = bench.medians(true)
    bench.race("`record -- true`", ours, "perf", perf)
    bench.race("The same", ours, "perf --no-bpf-event", perf_lean)
