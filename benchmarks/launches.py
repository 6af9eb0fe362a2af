"""What tracing adds to a CUDA launch, beside CUPTI's floor, torch.profiler and Nsight Systems."""

import importlib.util
import re
import shutil
import sys

from measure import PERFQUET, ROOT, Bench, Timing

ROUNDS = 3


def build_standin(bench: Bench, source: str) -> list[str]:
    """Returns the command that runs a program on the stand-in for the driver and CUPTI."""
    flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"]
    standin = bench.compile("cli/src/test/c/standin-cuda.c", *flags, name="libcuda.so.1")
    program = bench.compile(source, standin, f"-Wl,-rpath,{bench.folder}")
    return ["env", f"PERFQUET_CUPTI={standin}", program]


def launch_ns(timing: Timing) -> float:
    """Nsight Systems prints lines of its own around the program's."""
    return float(re.findall(r"^[\d.]+$", timing.out, re.M)[0])


def added(bench: Bench, what: str, program: list[str], peers: dict[str, list[str]]) -> None:
    floor = bench.compile("benchmarks/workloads/cupti-floor.c", "-shared", "-fPIC")
    peers = {"CUPTI's floor": ["env", f"CUDA_INJECTION64_PATH={floor}", *program], **peers}
    commands = [program, [PERFQUET, "record", "-q", "--", *program], *peers.values()]
    alone, ours, *theirs = bench.medians(commands, ROUNDS, launch_ns)
    for peer, cost in zip(peers, theirs, strict=True):
        bench.row(
            f"Added to a launch of {alone:,.0f} ns, {what}",
            f"{ours - alone:,.0f} ns",
            f"{peer}: {cost - alone:,.0f} ns",
            f"{ours - cost:+,.0f} ns",
        )


def run(bench: Bench) -> None:
    # The stand-in's floor is next to nothing, so this is the cost of perfquet's own callbacks.
    added(bench, "on the stand-in", build_standin(bench, "benchmarks/workloads/launches.c"), {})
    if not (shutil.which("nvidia-smi") and importlib.util.find_spec("torch")):
        bench.row("On a real GPU", "skipped: it needs an NVIDIA GPU and PyTorch")
        return
    program = [sys.executable, str(ROOT / "cli/src/test/python/torch_work.py"), "launches"]
    peers = {"torch.profiler, CUDA only": [*program, "profiled"]}
    if shutil.which("nsys"):
        options = ["-t", "cuda", "-s", "none", "-f", "true", "-o", "trace"]
        peers["Nsight Systems"] = ["nsys", "profile", *options, *program]
    else:
        bench.row("Beside Nsight Systems", "skipped: nsys is not on the PATH")
    added(bench, "in PyTorch", program, peers)
