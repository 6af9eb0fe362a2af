"""A long recording of the whole host while short-lived processes come and go.

SOAK_MINUTES sets its length. It needs the right to record every CPU. On a host that has other
work, SOAK_APART=1 records only those processes.
"""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from measure import ROOT, Bench

ON_REQUEST = True

STEPS = 10
CHURN = "while :; do ls / | sort | wc -l; date; sleep 0.1; done >/dev/null"


def resident_mb(process: Path) -> float:
    return int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def run(bench: Bench) -> None:
    minutes = float(os.environ.get("SOAK_MINUTES", "20"))
    # A copy, so that the checkout can be rebuilt meanwhile.
    home = bench.folder / "installation"
    shutil.copytree(ROOT / "build" / "current", home, symlinks=True)
    perfquet = ["bash", "-c", f'home={home}; source "$home/launch.sh"', "perfquet"]

    churn = subprocess.Popen(["bash", "-c", CHURN])
    target = f"-p{churn.pid}" if os.environ.get("SOAK_APART") else "-a"
    recorder = subprocess.Popen([*perfquet, "record", "-q", target, "-g"], cwd=bench.folder)
    process = Path("/proc") / str(recorder.pid)
    try:
        for step in range(1, STEPS + 1):
            memory, descriptors = [], []
            until = time.monotonic() + minutes * 60 / STEPS
            while time.monotonic() < until:
                time.sleep(1)
                memory.append(resident_mb(process))
                descriptors.append(len(os.listdir(process / "fd")))
            sealed = len(list(bench.folder.glob("perfquet-data/samples/*/2*.parquet")))
            bench.row(
                f"Up to minute {minutes * step / STEPS:g}",
                f"{min(memory):.0f} to {max(memory):.0f} MB",
                "",
                f"{min(descriptors)} to {max(descriptors)} descriptors, {sealed} segments sealed",
            )
    finally:
        churn.kill()
        churn.wait()
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()
    bench.row("verify", bench.time([*perfquet, "verify"]).out.strip())
