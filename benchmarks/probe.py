"""What a region and a counter read cost, beside PAPI."""

import re
import shutil

from measure import PERFQUET, ROOT, Bench
from recording import RECORD, own_time


def emulated(bench: Bench) -> None:
    guest = ROOT / "scripts/arm64-guest"
    root = bench.time([guest, "root", "libpapi-dev"]).out.strip()
    main = bench.folder / "guest/main"
    main.parent.mkdir()
    allow = "sysctl kernel.perf_user_access=1 kernel.perf_event_paranoid=2"
    main.write_text(f"#!/bin/sh\n{allow}\n./read-cost\n")
    main.chmod(0o755)
    libraries = f"{root}/usr/lib/aarch64-linux-gnu"
    flags = [f"-iquote{root}/usr/include", f"{libraries}/libpapi.so", "-oguest/read-cost"]
    source = ROOT / "benchmarks/workloads/read-cost.c"
    bench.time(["aarch64-linux-gnu-gcc", "-O2", source, *flags, "-Wl,--allow-shlib-undefined"])
    # PAPI knows no counters for QEMU's default CPU.
    booted = bench.time(["env", "GUEST_CPU=neoverse-n1", guest, "run", "1", root, "guest"])
    counts = {k: int(v) for k, v in re.findall(r"^(guarded|papi) (\d+)$", booted.out, re.M)}
    bench.row(
        "Instructions in a guarded read, emulated PMU",
        str(counts["guarded"]),
        f"PAPI_read: {counts['papi']}",
        f"{counts['papi'] / counts['guarded']:.1f}x",
    )


def build_papi(bench: Bench) -> list[str]:
    """Uses conda-forge's PAPI where it can, as Debian's counts nothing on a CPU newer than it."""
    flags = ["-DPAPI", "-lpapi"]
    if shutil.which("micromamba"):
        home = bench.folder / "papi"
        bench.time(["micromamba", "create", "-qyp", home, "-c", "conda-forge", "papi"])
        flags += [f"-isystem{home}/include", f"-L{home}/lib", f"-Wl,-rpath,{home}/lib"]
    return [bench.compile("benchmarks/workloads/regions.c", *flags, name="papi-regions")]


def run(bench: Bench) -> None:
    flags = bench.time([PERFQUET, "doctor", "--cflags", "--libs"]).out.split()
    jar = bench.time([PERFQUET, "doctor", "--classpath"]).out.strip()
    jdk = bench.time([ROOT / "scripts/find-jdk"]).out.strip()
    bench.time(
        [f"{jdk}/bin/javac", "-cp", jar, "-d", ".", ROOT / "benchmarks/workloads/Regions.java"]
    )
    c = [bench.compile("benchmarks/workloads/regions.c", *flags)]
    java = [f"{jdk}/bin/java", "--enable-native-access=ALL-UNNAMED", "-cp", f"{jar}:.", "Regions"]
    papi = build_papi(bench)
    for language, program in (("C", c), ("Java", java)):
        under = [
            [*RECORD, "--region-events", name, "--", *program] for name in ("none", "task-clock")
        ]
        alone, timed, counted, peer = bench.medians([program, *under, papi], 3, own_time)
        bench.row(f"A region in {language}, no recorder", f"{alone:.1f} ns")
        bench.row(f"A region in {language}, no counters", f"{timed:.0f} ns")
        bench.row(
            f"A region in {language} with task-clock, by read(2)",
            f"{counted:.0f} ns, {counted - timed:.0f} for the reads",
            f"PAPI_read twice, from C: {peer:.0f} ns",
            f"{peer / counted:.2f}x",
        )
    emulated(bench)
