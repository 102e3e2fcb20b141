"""Every command on 100 million calls, and on 16,384 ranks, with 2 GB of private memory and 1,024 open files;
against the same on a tenth of the size.

`waits` comes first and builds the index. The limit is `ulimit -d`, which counts all private memory that a
process has asked for, used or not.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import Workbench

LIMITS = ("prlimit", "--data=2000000000", "--nofile=1024")
ROUNDS = 3
CALLS_AN_ITERATION = 9  # of a 2-D halo, on each rank
COMMANDS = (
    "waits info events profile messages efficiency causes patterns report hang replay io paging states model"
).split()


def generate(bench: Workbench, ranks: int, calls: int) -> Path:
    trace = bench.scratch / f"{ranks}-{calls}.trace"
    size = ("--ranks", str(ranks), "--iterations", str(calls // ranks // CALLS_AN_ITERATION))
    bench.execute(bench.build / "bench" / "generate", "-o", trace, *size, "--noise", "0.2")
    os.sync()
    return trace


def compare(bench: Workbench, title: str, large: Path, small: Path) -> Iterator[Row]:
    def limited_s(command: str, trace: Path) -> float:
        if command == "waits":
            (trace / "index").unlink(missing_ok=True)
        os.sync()
        return bench.indexed_s(*LIMITS, bench.rankscope, command, trace=trace)

    for command in COMMANDS:
        seconds: dict[Path, list[float]] = {large: [], small: []}
        for order in bench.rounds(list(seconds), ROUNDS):
            for trace in order:
                seconds[trace].append(limited_s(command, trace))
        yield Row(f"{command}, {title}", "s", seconds[large], "a tenth", seconds[small], ratio_at_most=12)
    for trace in (large, small):
        shutil.rmtree(trace)


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(100_000_000)
    yield from compare(
        bench, f"{calls / 1e6:g}M calls", *(generate(bench, 16, n) for n in (calls, calls // 10))
    )
    each = bench.scaled(1000)
    yield from compare(bench, "16,384 ranks", *(generate(bench, n, n * each) for n in (16_384, 1_640)))
