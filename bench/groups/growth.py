"""Ten times the threads, requests, communicators, files or reads, in recordings of bench/many.c; and the
memory that `io` takes for the last two. The group `large` has calls and ranks.

Each command builds the index, within 2 GB of private memory.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from groups.large import LIMITS
from workbench import RANKS, Workbench

ROUNDS = 3
BUDGET_MB = 1000
USUAL = ("report", "causes", "efficiency", "profile")
SHAPES = {
    "threads": (20_000, USUAL),
    "requests": (200_000, USUAL),
    "communicators": (100_000, USUAL),
    "files": (1_000_000, ("io", "report")),
    "reads": (5_000_000, ("io", "report")),
}


def record(bench: Workbench, shape: str, count: int) -> Path:
    trace = bench.scratch / f"{shape}-{count}.trace"
    program: list[str | Path] = [bench.build / "bench" / "many", shape, str(count)]
    # Its files are removed at once, and a disk would take minutes over them.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        launch: list[str | Path] = [bench.build / "mpirun", "-n", str(RANKS), *program]
        bench.execute(bench.rankscope, "record", "-o", trace, "--", *launch, directory=Path(folder))
    return trace


def run_first(bench: Workbench, command: str, trace: Path) -> tuple[float, float]:
    """Gives the seconds, and the peak resident MB with mapped files."""
    (trace / "index").unlink(missing_ok=True)
    usage = bench.scratch / "usage"
    finished = bench.execute(
        "/usr/bin/time", "-f", "%M", "-o", usage, *LIMITS, bench.rankscope, command, trace
    )
    return finished.seconds, int(usage.read_text()) * 1024 / 1e6


def measure_shape(bench: Workbench, shape: str, count: int, commands: tuple[str, ...]) -> Iterator[Row]:
    large, small = (record(bench, shape, size) for size in (count, count // 10))
    for command in commands:
        seconds: dict[Path, list[float]] = {large: [], small: []}
        peaks: dict[Path, list[float]] = {large: [], small: []}
        for order in bench.rounds(list(seconds), ROUNDS):
            for trace in order:
                time, peak = run_first(bench, command, trace)
                seconds[trace].append(time)
                peaks[trace].append(peak)
        title = f"first {command}, {count:,} {shape}"
        yield Row(title, "s", seconds[large], "a tenth", seconds[small], ratio_at_most=12)
        if command == "io":
            yield Row("  its memory", "MB", peaks[large], "a tenth", peaks[small], at_most=BUDGET_MB)
    for trace in (large, small):
        shutil.rmtree(trace)


def measure(bench: Workbench) -> Iterator[Row]:
    for shape, (count, commands) in SHAPES.items():
        yield from measure_shape(bench, shape, bench.scaled(count), commands)
