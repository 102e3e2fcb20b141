"""The rows of the table `time`, against strace and getrusage in the very same run."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from figures import Row
from workbench import Workbench

RUN_MS = 2500
ROUNDS = 3
WORK = {"little computation": 1_000_000, "much computation": 30_000_000}
STRACE = ("strace", "--seccomp-bpf", "-f", "-T", "-e", "trace=pwrite64,fsync", "-y", "-o", "strace.log")
SPINNING = ("env", "OMPI_MCA_mpi_yield_when_idle=0")
# A rank that yields while it waits is in the kernel within MPI too, which the row must leave out.
# getrusage moves by ticks and cannot tell such short stretches apart, so there the peer is the CPU clock
# around the page faults.
YIELDING = ("env", "OMPI_MCA_mpi_yield_when_idle=1")


@dataclass(frozen=True)
class Spent:
    table: dict[str, float]
    all_s: float  # Ranks times the run time.
    system_s: float
    touching_s: float


def record(bench: Workbench, way: str, work: int, ranks: int, around: Sequence[str]) -> Spent:
    program = (str(bench.build / "bench" / "spent"), way, str(bench.scaled(RUN_MS) / 1000), str(work))
    launch = (str(bench.build / "mpirun"), "-n", str(ranks), *around, *program)
    output = bench.execute(bench.rankscope, "record", "-o", "run.trace", "--force", "--", *launch).stdout
    tables = json.loads(bench.execute(bench.rankscope, "report", "run.trace", "--format", "json").stdout)[
        "tables"
    ]
    table = {row["category"]: row["seconds"] for row in tables["time"]}
    printed = [float(word) for word in output.split()]
    return Spent(table, ranks * tables["efficiency"][0]["time_s"], sum(printed[::2]), sum(printed[1::2]))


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
    every_run = []
    for name, work in WORK.items():
        writing, straced, faulting, yielding = [], [], [], []
        for _ in bench.rounds([name], ROUNDS):
            writing.append(record(bench, "io", work, 1, STRACE))
            straced.append(straced_s(bench))
            faulting.append(record(bench, "kernel", work, 2, SPINNING))
            yielding.append(record(bench, "kernel", work, 2, YIELDING))
        yield from errors(
            f"time in I/O, with {name}", [run.table["io"] for run in writing], "strace", straced
        )
        kernel = [run.table["kernel"] for run in faulting]
        yield from errors(
            f"time in the kernel, with {name}", kernel, "getrusage", [run.system_s for run in faulting]
        )
        kernel = [run.table["kernel"] for run in yielding]
        yield from errors(
            "  and with MPI yielding", kernel, "CPU clock", [run.touching_s for run in yielding]
        )
        every_run += writing + faulting + yielding
    gap = max(100 * abs(sum(run.table.values()) / run.all_s - 1) for run in every_run)
    yield Row("sum of the rows against all time, at worst", "%", [gap], "none", [0], at_most=0.01)
