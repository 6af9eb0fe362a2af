"""The gate's speed on large stores, and its error rates on a busy machine."""

import json
import os
import shutil
import subprocess

from measure import PERFQUET, ROOT, Bench

ON_REQUEST = True

BUSY = "while :; do ./steps $((RANDOM % 200)); sleep 0.0$((RANDOM % 5)); done"


def plant(bench: Bench, store: str, runs: int) -> None:
    home = ROOT / "build" / "current"
    flags = [
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "--enable-native-access=ALL-UNNAMED",
        "--sun-misc-unsafe-memory-access=allow",
    ]
    source = ROOT / "benchmarks" / "workloads" / "Nightly.java"
    bench.time([home / "java", *flags, "-cp", f"{home}/lib/*", source, store, str(runs)])


def speed(bench: Bench) -> None:
    for side in ("old", "new"):
        record = [PERFQUET, "record", "--repeat", "10", "--label", f"v={side}"]
        bench.time([*record, "--", "./steps", "300"])
    compare = [PERFQUET, "compare", "v=old", "v=new", "--tolerance", "50%"]
    bench.row("compare 10 against 10, saving their metrics", f"{bench.time(compare).wall_s:.2f} s")
    bench.row("the same from saved metrics", f"{bench.medians([compare])[0]:.2f} s")

    plant(bench, "nightly", 10_000)
    trend = [PERFQUET, "trend", "--store", "nightly", "--format", "json"]
    bench.row("trend over 10,000 runs, saving their metrics", f"{bench.time(trend).wall_s:.1f} s")
    shutil.rmtree(bench.folder / "nightly" / "_index")
    rebuilt = bench.time(trend)
    bench.row("the same, rebuilding the index", f"{rebuilt.wall_s:.1f} s")
    found = len(json.loads(rebuilt.out)["metrics"][0]["change_points"])
    indexed_s = bench.medians([trend])[0]
    bench.row("the same with the index", f"{indexed_s:.2f} s", "", f"{found} steps of 19 found")


def errors(bench: Bench) -> None:
    def failures(new: str, times: int) -> int:
        command = [PERFQUET, "bench", "./steps 30", new]
        results = (
            subprocess.run(command, cwd=bench.folder, capture_output=True, check=False)
            for _ in range(times)
        )
        return sum(result.returncode != 0 for result in results)

    noise = [
        subprocess.Popen(["bash", "-c", BUSY], cwd=bench.folder) for _ in os.sched_getaffinity(0)
    ]
    try:
        same = failures("./steps 30", 50)
        bench.row("bench of a command against itself, every CPU busy", f"{same} of 50 fail")
        bench.row("the same with 15% more work", f"{failures('./steps 36', 10)} of 10 fail")
    finally:
        for process in noise:
            process.kill()
            process.wait()


def run(bench: Bench) -> None:
    bench.compile("cli/src/test/c/steps.c")
    speed(bench)
    errors(bench)
