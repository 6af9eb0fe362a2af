"""What GPU tracing costs and keeps up with, on OpenCL and on the stand-in for CUDA."""

import subprocess

from launches import build_standin
from measure import Bench
from recording import RECORD, own_time


def watchdog(bench: Bench) -> None:
    program = bench.compile("cli/src/test/c/opencl.c", "-lOpenCL")
    policy = ["--deadline", "kernel:spin=300ms", "--on-overrun", "signal"]
    late_ms = []
    for _ in range(5):
        command = [*RECORD, *policy, program, "endless"]
        signalled_ns = int(
            subprocess.run(command, cwd=bench.folder, capture_output=True).stdout.split()[1]
        )
        report = bench.report()
        # The endless kernel starts when the one before it ends.
        ((started_ns,),) = bench.query("select max(end_ns) from gpu_ops", report["run_id"])
        late_ms.append(
            (signalled_ns - report["run"]["start_monotonic_ns"] - started_ns) / 1e6 - 300
        )
    bench.row(
        "From a kernel's deadline to its signal", f"{min(late_ms):.0f} to {max(late_ms):.0f} ms"
    )


def rate(bench: Bench) -> None:
    program = build_standin(bench, "cli/src/test/c/cuda.c")
    for seconds in (10, 60):
        timing = bench.time([*RECORD, "--", *program, "rate", str(1000 * seconds)])
        ((rows,),) = bench.query("select count(end_ns) from gpu_ops", bench.report()["run_id"])
        bench.row(
            f"{200_000 * seconds:,} stand-in CUDA launches in {timing.wall_s:.0f} s",
            f"{200_000 * seconds - rows:,} lost, {timing.peak_mb:.0f} MB",
        )


def run(bench: Bench) -> None:
    enqueue = bench.compile("benchmarks/workloads/enqueue.c", "-lOpenCL")
    commands = [[enqueue], [enqueue, "events"], [*RECORD, "--no-samples", enqueue]]
    alone, floor, ours = bench.medians(commands, 9, own_time)
    bench.row(
        f"Added to an OpenCL enqueue of {alone:.0f} ns",
        f"{ours - alone:.0f} ns",
        f"profiling events alone: {floor - alone:.0f} ns",
    )
    watchdog(bench)
    rate(bench)
