"""`patterns` with the whole library against `waits`, each on a trace with no index, and its growth."""

import json
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from groups.causes import CALLS, ROUNDS, recorded
from workbench import PROGRAMS, BenchError, Workbench

MANY_RANKS = 4096
CALLS_PER_HALO = 13


def generated(bench: Workbench, ranks: int, iterations: int) -> Path:
    trace = bench.scratch / f"halo3d-{ranks}.trace"
    shape = ["--shape", "halo3d", "--ranks", str(ranks), "--iterations", str(iterations), "--noise", "0.1"]
    bench.execute(bench.build / "bench" / "generate", "-o", trace, *shape)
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
    yield Row(f"first patterns, {name}", "s", patterns, "first waits", waits, ratio_at_most=3)
    # Half as much again as linear growth allows for caches.
    yield Row("  its growth", "s", patterns, f"1/{parts} of the size", small, ratio_at_most=1.5 * parts)


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(CALLS)
    for program in PROGRAMS:
        whole, tenth = recorded(bench, program, calls), recorded(bench, program, calls // 10)
        yield from compare(bench, f"{program}, {calls / 1e6:g}M calls", whole, tenth, 10)
    iterations = calls // (MANY_RANKS * CALLS_PER_HALO)
    whole, eighth = generated(bench, MANY_RANKS, iterations), generated(bench, MANY_RANKS // 8, iterations)
    yield from compare(bench, f"3-D halo, {MANY_RANKS} ranks", whole, eighth, 8)
