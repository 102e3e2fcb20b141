"""`causes` against `waits`, each on a trace with no index, and how its time grows with the trace."""

from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import PROGRAMS, RANKS, Tracer, Workbench

CALLS = 10_000_000
ROUNDS = 5


def recorded(bench: Workbench, program: str, calls: int) -> Path:
    run = bench.run(Tracer.RANKSCOPE, program, calls // RANKS)
    bench.recorded_calls(run)
    return run.trace.rename(bench.scratch / f"{program}-{calls}.trace")


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(CALLS)
    for program in PROGRAMS:
        whole, tenth = recorded(bench, program, calls), recorded(bench, program, calls // 10)
        seconds: dict[tuple[str, Path], list[float]] = {
            case: [] for case in (("causes", whole), ("waits", whole), ("causes", tenth))
        }
        for order in bench.rounds(list(seconds), ROUNDS):
            for case in order:
                seconds[case].append(bench.first_s(*case))
        causes, waits, small = seconds.values()
        name = f"first causes, {program}, {calls / 1e6:g}M calls"
        yield Row(name, "s", causes, "first waits", waits, ratio_at_most=3)
        # Linear growth gives 10; the rest allows for caches.
        yield Row("  its growth", "s", causes, "a tenth of the calls", small, ratio_at_most=15)
