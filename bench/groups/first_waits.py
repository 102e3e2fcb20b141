"""`waits` on a trace with no index, against otf2-print merely reading EZTrace's trace of the same program.

Both traces are in the page cache, as they are just after a run.
"""

import os
from collections.abc import Iterator

from figures import Row
from workbench import PROGRAMS, RANKS, Run, Tracer, Workbench

CALLS = 10_000_000
ROUNDS = 5


def reading_s(bench: Workbench, tracer: Tracer, run: Run) -> float:
    if tracer is Tracer.EZTRACE:
        return bench.execute("otf2-print", "--silent", run.trace / "eztrace_log.otf2").seconds
    # Not missing_ok: an index kept anywhere else would make this a second `waits`.
    (run.trace / "index").unlink()
    return bench.execute(bench.rankscope, "waits", run.trace).seconds


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(CALLS)
    for program in PROGRAMS:
        seconds: dict[Tracer, list[float]] = {Tracer.RANKSCOPE: [], Tracer.EZTRACE: []}
        runs = {tracer: bench.run(tracer, program, calls // RANKS) for tracer in seconds}
        bench.recorded_calls(runs[Tracer.RANKSCOPE])
        for order in bench.rounds(list(seconds), ROUNDS):
            for tracer in order:
                os.sync()
                seconds[tracer].append(reading_s(bench, tracer, runs[tracer]))
        name = f"first waits, {program}, {calls / 1e6:g}M calls"
        yield Row(
            name, "s", seconds[Tracer.RANKSCOPE], "otf2-print", seconds[Tracer.EZTRACE], ratio_at_most=1
        )
