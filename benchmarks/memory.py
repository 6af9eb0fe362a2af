"""The recorder's peak memory as a run grows."""

from collections.abc import Callable

from measure import PERFQUET, ROOT, Bench
from recording import ROUNDS_PER_SECOND, pipe


def run(bench: Bench) -> None:
    calls = bench.compile("benchmarks/workloads/calls.c")
    source = ROOT / "cli/src/test/c/work.c"
    cases: dict[str, Callable[[int], list[str]]] = {
        "default settings": lambda scale: [calls, str(3 * scale * ROUNDS_PER_SECOND), "1"],
        "default settings, compiling": lambda scale: (
            ["sh", "-c", f"for i in $(seq {40 * scale}); do cc -O2 -c {source}; done"]
        ),
        "100 kHz with stacks": lambda scale: (
            ["-g", "-e", "cpu-clock", "-c", "10000", calls, str(3 * scale * ROUNDS_PER_SECOND), "1"]
        ),
        "a storm of switches": lambda scale: pipe(scale * 700_000),
    }
    for what, arguments in cases.items():
        runs = [bench.time([PERFQUET, "record", "-q", *arguments(scale)]) for scale in (1, 2, 6)]
        peaks = ", ".join(f"{run.peak_mb:.0f} MB in {run.wall_s:.0f} s" for run in runs)
        bench.row(f"Peak memory, {what}", peaks)
