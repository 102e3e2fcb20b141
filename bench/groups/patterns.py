"""`patterns` with the whole library against `waits`, each on a trace with no index, and its growth.

The growth of `report` is here too, for the shapes in which its search for hand-written collectives counts.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from groups.causes import CALLS, ROUNDS, recorded
from workbench import PROGRAMS, BenchError, Workbench

MANY_RANKS = 4096
CALLS_PER_HALO = 13
WORKERS = 10_000
TASKS = 10
COMMUNICATORS = 50_000


def generated(bench: Workbench, shape: str, ranks: int, iterations: int) -> Path:
    trace = bench.scratch / f"{shape}-{ranks}-{iterations}.trace"
    size = ["--ranks", str(ranks), "--iterations", str(iterations)]
    bench.execute(bench.build / "bench" / "generate", "-o", trace, "--shape", shape, "--noise", "0.1", *size)
    return trace


def check_explained(bench: Workbench, trace: Path) -> None:
    """A search that finds nothing would be quick too."""
    answer = json.loads(bench.execute(bench.rankscope, "patterns", trace, "--format", "json").stdout)
    summary = answer["tables"]["summary"][0]
    if summary["share"] < 0.99:
        raise BenchError(f"the library does not explain {trace.name}: {summary}")


def compare(bench: Workbench, name: str, whole: Path, part: Path, parts: int) -> Iterator[Row]:
    check_explained(bench, whole)
    check_explained(bench, part)
    seconds: dict[tuple[str, Path], list[float]] = {
        case: [] for case in (("patterns", whole), ("waits", whole), ("patterns", part))
    }
    for order in bench.rounds(list(seconds), ROUNDS):
        for case in order:
            seconds[case].append(bench.first_s(*case))
    patterns, waits, small = seconds.values()
    yield Row(f"first patterns, {name}", "s", patterns, "first waits", waits, ratio_at_most=2)
    # Half as much again as linear growth allows for caches.
    yield Row("  its growth", "s", patterns, f"1/{parts} of the size", small, ratio_at_most=1.5 * parts)


def growth(bench: Workbench, name: str, whole: Path, tenth: Path) -> Iterator[Row]:
    check_explained(bench, whole)
    for command in ("patterns", "report"):
        bench.summary(tenth)  # for its index
        seconds: dict[Path, list[float]] = {whole: [], tenth: []}
        for order in bench.rounds(list(seconds), ROUNDS):
            for trace in order:
                seconds[trace].append(bench.first_s(command, trace))
        large, small = seconds.values()
        yield Row(f"first {command}, {name}", "s", large, "1/10 of the size", small, ratio_at_most=15)


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(CALLS)
    for program in PROGRAMS:
        whole, tenth = recorded(bench, program, calls), recorded(bench, program, calls // 10)
        yield from compare(bench, f"{program}, {calls / 1e6:g}M calls", whole, tenth, 10)
    iterations = calls // (MANY_RANKS * CALLS_PER_HALO)
    whole, eighth = (generated(bench, "halo3d", ranks, iterations) for ranks in (MANY_RANKS, MANY_RANKS // 8))
    yield from compare(bench, f"3-D halo, {MANY_RANKS} ranks", whole, eighth, 8)
    workers, copies = bench.scaled(WORKERS), bench.scaled(COMMUNICATORS)
    whole, tenth = (generated(bench, "master-worker", 1 + count, TASKS) for count in (workers, workers // 10))
    yield from growth(bench, f"{workers:,} workers", whole, tenth)
    whole, tenth = (generated(bench, "communicators", 4, count) for count in (copies, copies // 10))
    yield from growth(bench, f"{copies:,} communicators", whole, tenth)
