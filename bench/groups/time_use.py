"""The rows of the table `time`, against strace and getrusage in the very same run."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import Workbench

RUN_MS = 4000
ROUNDS = 3
WORK = {"little computation": 1_000_000, "much computation": 30_000_000}
STRACE = ("strace", "--seccomp-bpf", "-f", "-T", "-e", "trace=pwrite64,fsync", "-y", "-o", "strace.log")


def record(bench: Workbench, way: str, work: int, *around: str) -> tuple[dict[str, float], float, float]:
    """The table, the run time, and the program's own system time."""
    program: list[str | Path] = [
        bench.build / "bench" / "spent",
        way,
        str(bench.scaled(RUN_MS) / 1000),
        str(work),
    ]
    launch = (bench.build / "mpirun", "-n", "1", *around, *program)
    output = bench.execute(bench.rankscope, "record", "-o", "run.trace", "--force", "--", *launch).stdout
    tables = json.loads(bench.execute(bench.rankscope, "report", "run.trace", "--format", "json").stdout)[
        "tables"
    ]
    table = {row["category"]: row["seconds"] for row in tables["time"]}
    return table, tables["efficiency"][0]["time_s"], float(output)


def straced_s(bench: Workbench) -> float:
    """Another thread's call can split a line in two, of which only the first has the path."""
    total, on_file = 0.0, set()
    for line in (bench.scratch / "strace.log").read_text().splitlines():
        thread = line.split()[0]
        if "spent.dat" in line:
            on_file.add(thread)
        if thread in on_file and (taken := re.search(r"<([\d.]+)>$", line)):
            total += float(taken[1])
            on_file.remove(thread)
    return total


def errors(name: str, ours: list[float], peer_name: str, peer: list[float]) -> Iterator[Row]:
    yield Row(name, "s", ours, peer_name, peer)
    percent = [100 * abs(a / b - 1) for a, b in zip(ours, peer)]
    yield Row("  its error", "%", percent, peer_name, [0], at_most=10)


def measure(bench: Workbench) -> Iterator[Row]:
    gaps = []
    for name, work in WORK.items():
        io, straced, kernel, counted = [], [], [], []
        for _ in bench.rounds([name], ROUNDS):
            table, time_s, _system_s = record(bench, "io", work, *STRACE)
            io.append(table["io"])
            straced.append(straced_s(bench))
            gaps.append(100 * abs(sum(table.values()) / time_s - 1))
            table, time_s, system_s = record(bench, "kernel", work)
            kernel.append(table["kernel"])
            counted.append(system_s)
            gaps.append(100 * abs(sum(table.values()) / time_s - 1))
        yield from errors(f"time in I/O, with {name}", io, "strace", straced)
        yield from errors(f"time in the kernel, with {name}", kernel, "getrusage", counted)
    yield Row("sum of the rows less the run time, at worst", "%", [max(gaps)], "none", [0], at_most=0.01)
