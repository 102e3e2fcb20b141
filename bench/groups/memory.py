"""Peak resident memory of a traced rank, less that of a plain one. A long run shows whether it grows."""

from collections.abc import Iterator

from figures import Row
from workbench import PROGRAMS, RANKS, Tracer, Workbench

CALLS_PER_RANK = (100_000, 5_000_000)
ROUNDS = 3


def measure(bench: Workbench) -> Iterator[Row]:
    for program in PROGRAMS:
        for calls in map(bench.scaled, CALLS_PER_RANK):
            rounds = [
                {tracer: bench.run(tracer, program, calls) for tracer in order}
                for order in bench.rounds(list(Tracer), ROUNDS)
            ]
            bench.recorded_calls(rounds[-1][Tracer.RANKSCOPE])
            ours, peer = (
                [(runs[tracer].peak_bytes - runs[Tracer.NONE].peak_bytes) / 1e6 for runs in rounds]
                for tracer in (Tracer.RANKSCOPE, Tracer.EZTRACE)
            )
            name = f"memory, {program}, {RANKS * calls / 1e6:g}M calls"
            yield Row(name, "MB", ours, "EZTrace", peer, at_most=16)
