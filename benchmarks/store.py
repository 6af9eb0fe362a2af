"""Commands in a store of 100,000 pruned runs and a fresh one, as months of cron leave it."""

from measure import PERFQUET, ROOT, Bench

ON_REQUEST = True

RUNS = 100_000


def run(bench: Bench) -> None:
    record = [PERFQUET, "record", "--label", "team=search"]
    bench.time([*record, "--max-size", "0", "true"])
    run_id = bench.report()["run_id"]
    copies = ROOT / "benchmarks" / "workloads" / "Copies.java"
    bench.time([ROOT / "build/current/java", copies, "perfquet-data", run_id, str(RUNS - 2)])
    bench.time([*record, "--name", "fresh", "true"])

    bench.row("runs, building the index", f"{bench.time([PERFQUET, 'runs']).wall_s:.1f} s")
    for arguments in (
        "runs",
        "runs --last 20",
        "report",
        "report name=fresh",
        "prune --max-age 30d",
        "prune --max-size 100GiB",
    ):
        seconds = bench.medians([[PERFQUET, *arguments.split()]], rounds=3, keep_output=False)[0]
        bench.row(f"{arguments}, among {RUNS:,} runs", f"{seconds:.2f} s")
