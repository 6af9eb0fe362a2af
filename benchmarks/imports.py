"""Importing beside Python's json.load and perf script."""

import gzip
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from measure import CORPUS, PERFQUET, Bench

TRAINING = CORPUS / "recorded" / "training.json.gz"
SHIFTED = re.compile(r'("ts": |"correlation": )(\d+)')
IMPORT_AND_REPORT = 'rm -rf perfquet-data && "$0" import -q "$1" && "$0" report'


def repeat_trace(path: Path, megabytes: int) -> None:
    """Writes a recorded training run over and over, each time later and with new ids."""
    head, opening, rest = gzip.decompress(TRAINING.read_bytes()).decode().partition('Events": [')
    events, closing, tail = rest.rpartition("]")
    parts = SHIFTED.split(events)
    numbers = [int(number) for number in parts[2::3]]
    with path.open("w") as out:
        out.write(head + opening)
        for turn in range(megabytes * 10**6 // len(events) + 1):
            parts[2::3] = [str(number + turn * 200_000) for number in numbers]
            out.write(("," if turn else "") + "".join(parts))
        out.write(closing + tail)


def kineto(bench: Bench) -> None:
    trace = bench.folder / "trace.json"
    for megabytes, opener in [(100, "open"), (500, "open"), (500, "gzip.open")]:
        if opener == "open":
            repeat_trace(trace, megabytes)
        else:
            bench.time(["gzip", trace])
            trace = trace.with_suffix(".json.gz")
        load = (
            f"import gzip, json, os, sys; t = json.load({opener}(sys.argv[1], 'rb')); os._exit(0)"
        )
        commands: list[list[str | Path]] = [
            ["sh", "-c", IMPORT_AND_REPORT, PERFQUET, trace],
            [sys.executable, "-c", load, trace],
        ]
        rounds = [[bench.time(command) for command in commands] for _ in range(3)]
        ours, peer = (sorted(c, key=lambda t: t.wall_s)[1] for c in zip(*rounds, strict=True))
        what = f"Import and report a {megabytes} MB PyTorch trace ({trace.suffix})"
        bench.race(what, ours.wall_s, "json.load", peer.wall_s)
        saving = f"{peer.peak_mb / ours.peak_mb:.1f}x"
        bench.row("Its peak memory", f"{ours.peak_mb:.0f} MB", f"{peer.peak_mb:.0f} MB", saving)


def small_heap(bench: Bench) -> None:
    trace = bench.folder / "huge.json"
    repeat_trace(trace, 2000)
    timing = bench.time(["env", "PERFQUET_JAVA_OPTS=-Xmx256m", PERFQUET, "import", trace])
    trace.unlink()
    figures = f"{timing.wall_s:.1f} s, {timing.peak_mb:.0f} MB resident"
    bench.row("Import a 2 GB trace with a 256 MB heap", figures)


def perf_data(bench: Bench, source: str, stacks: str) -> None:
    program = bench.compile(source)
    record = ["perf", "record", "-N", "-g", "-e", "cpu-clock", "-F", "25000"]
    bench.time([*record, "--", "sh", "-c", '"$0" 10000; "$0" 10000', program])
    ours: list[str | Path] = ["sh", "-c", 'rm -rf perfquet-data && "$0" import perf.data', PERFQUET]
    ours_s, peer_s = bench.medians([ours, ["perf", "script"]], rounds=3, keep_output=False)
    megabytes = (bench.folder / "perf.data").stat().st_size / 1e6
    bench.race(
        f"Import {megabytes:.0f} MB of perf.data with {stacks} stacks",
        ours_s,
        "perf script",
        peer_s,
    )


def text_tables(bench: Bench) -> None:
    tables: dict[str, tuple[str, Callable[[int], str]]] = {
        "Nsight Systems": (
            "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Device,Ctx,Strm,Name\n",
            lambda i: f'{9000 * i},5000,{i},64,1,1,128,1,1,H100 (0),1,7,"gemm<{i % 500}>(a, b)"',
        ),
        "rocprofv3": (
            "Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Name,Correlation_Id,"
            "Start_Timestamp,End_Timestamp\n",
            lambda i: f'KERNEL_DISPATCH,1,2,9,{i},"gemm<{i % 500}>",{i},{9000 * i},{9000 * i + 50}',
        ),
        "perf stat": (
            "",
            lambda i: f"{1 + i // 250}.001,CPU{i % 250},{7 * i},,cycles,1000000000,100.00,,",
        ),
    }
    for source, (header, line) in tables.items():
        table = bench.folder / "table.csv"
        table.write_text(header + "".join(f"{line(i)}\n" for i in range(1, 1_000_001)))
        timing = bench.time([PERFQUET, "import", table])
        bench.row(f"Import a million made-up rows of {source}", f"{timing.wall_s:.2f} s")


def run(bench: Bench) -> None:
    text_tables(bench)
    if TRAINING.exists():
        kineto(bench)
        small_heap(bench)
    else:
        bench.row("PyTorch traces", "skipped: the corpus is not beside the checkout")
    if shutil.which("perf"):
        perf_data(bench, "datasets/workloads/shared-cpu.c", "shallow")
        perf_data(bench, "benchmarks/workloads/deep-stacks.c", "deep")
    else:
        bench.row("perf.data", "skipped: perf is not installed")
