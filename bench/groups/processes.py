"""A first command of rankscope-mpi: the memory of its largest process, and its speed with a core each."""

import os
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from groups.large import generate
from workbench import BenchError, Workbench

ROUNDS = 3
# The others are there for comparison.
WITH_TARGETS = ("report", "causes", "efficiency")


def run_first(bench: Workbench, size: int, command: str, trace: Path) -> tuple[float, float, str]:
    """Gives the seconds, the peak resident MB with mapped files, and the output."""
    (trace / "index").unlink(missing_ok=True)
    usage = bench.scratch / "usage"
    usage.write_text("")
    cores = sorted(os.sched_getaffinity(0))
    words: list[str | Path] = [bench.build / "mpirun"]
    for member in range(size):
        words += [":"] * (member > 0) + ["-n", "1", "taskset", "-c", str(cores[member % len(cores)])]
        words += ["/usr/bin/time", "--append", "-f", "%M", "-o", usage]
        words += [bench.build / "bin" / "rankscope-mpi", command, trace, "--format", "json"]
    os.sync()
    finished = bench.execute(*words)
    return finished.seconds, max(map(int, usage.read_text().split())) * 1024 / 1e6, finished.stdout


def measure_command(bench: Workbench, command: str, trace: Path) -> Iterator[Row]:
    has_targets = command in WITH_TARGETS
    runs: dict[int, list[tuple[float, float, str]]] = {1: [], 2: [], 8: []}
    for order in bench.rounds([1, 2], ROUNDS if has_targets else 1):
        for size in order:
            runs[size].append(run_first(bench, size, command, trace))
    runs[8].append(run_first(bench, 8, command, trace))
    if len({output for some in runs.values() for _, _, output in some}) > 1:
        raise BenchError(f"{command} gives different results on different numbers of processes")
    seconds = {size: [run[0] for run in some] for size, some in runs.items()}
    peaks = {size: [run[1] for run in some] for size, some in runs.items()}
    quarter, faster = (1 / 4, 1 / 1.6) if has_targets else (None, None)
    yield Row(
        f"first {command}, largest of 8 processes", "MB", peaks[8], "1", peaks[1], ratio_at_most=quarter
    )
    yield Row("  time on 2 processes", "s", seconds[2], "1", seconds[1], ratio_at_most=faster)


def measure(bench: Workbench) -> Iterator[Row]:
    trace = generate(bench, 64, bench.scaled(40_000_000))
    for command in (*WITH_TARGETS, "waits", "messages", "profile"):
        yield from measure_command(bench, command, trace)
