"""What a recorded job asks of a network file system, which a bindfs mount stands for, as strace counts it."""

import contextlib
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import RANKS, BenchError, Workbench

SHORT_S, LONG_S = 0.5, 4.5
KINDS = {"opens": "open|creat|getdents", "stats": "stat|access", "writes": "write|truncate", "syncs": "sync"}


@contextlib.contextmanager
def network_folder(bench: Workbench) -> Iterator[Path]:
    server, mounted = bench.scratch / "server", bench.scratch / "network"
    server.mkdir()
    mounted.mkdir()
    with subprocess.Popen(["bindfs", "-f", server, mounted]) as daemon:
        while not mounted.is_mount():
            if daemon.poll() is not None:
                raise BenchError("bindfs cannot mount a folder; it needs FUSE")
            time.sleep(0.02)
        try:
            yield mounted
        finally:
            daemon.terminate()


def count_calls(bench: Workbench, trace: Path, seconds: float) -> Counter[str]:
    watched = "trace=%file,%fstat,getdents64,write,writev,pwrite64,pwritev,ftruncate,fdatasync,fsync"
    bench.execute(
        *("strace", "-f", "--seccomp-bpf", "-y", "-e", watched, "-o", "strace.txt"),
        *(bench.rankscope, "record", "-o", trace, "--", bench.build / "mpirun", "-n", str(RANKS)),
        *(bench.build / "bench" / "sampled", str(seconds)),
    )
    lines = (bench.scratch / "strace.txt").read_text(errors="replace").splitlines()
    calls = [found[1] for line in lines if str(trace) in line and (found := re.match(r"\d+ +(\w+)\(", line))]
    return Counter(kind for call in calls for kind, names in KINDS.items() if re.search(names, call))


def measure(bench: Workbench) -> Iterator[Row]:
    with network_folder(bench) as network:
        short, long = (
            count_calls(bench, network / f"{seconds}.trace", seconds) for seconds in (SHORT_S, LONG_S)
        )
        logs = len(list((network / f"{LONG_S}.trace").glob("*.log")))
        first, summary = (bench.summary(network / f"{seconds}.trace") for seconds in (SHORT_S, LONG_S))
    yield Row("logs of one node", "files", [logs], "ranks", [summary["ranks"]], at_most=1)
    for kind in KINDS:
        rate = (long[kind] - short[kind]) / RANKS / (summary["duration_s"] - first["duration_s"])
        once = short[kind] - rate * RANKS * first["duration_s"]
        yield Row(f"{kind} for each rank and second", "calls", [rate], "the job's start and end", [once])
