"""Bytes on disk for each recorded call."""

from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import PROGRAMS, RANKS, BenchError, Tracer, Workbench

CALLS_PER_RANK = 1_000_000
ROUNDS = 3


def total_bytes(trace: Path, pattern: str) -> int:
    total = sum(file.stat().st_size for file in trace.glob(pattern))
    if total == 0:
        raise BenchError(f"{trace} has no {pattern}")
    return total


def bytes_per_call(bench: Workbench, tracer: Tracer, program: str) -> float:
    run = bench.run(tracer, program, bench.scaled(CALLS_PER_RANK))
    if tracer is Tracer.RANKSCOPE:
        return total_bytes(run.trace, "*.log") / bench.recorded_calls(run)
    return total_bytes(run.trace, "*/*.evt") / (RANKS * run.calls)


def measure(bench: Workbench) -> Iterator[Row]:
    for program in PROGRAMS:
        sizes: dict[Tracer, list[float]] = {Tracer.RANKSCOPE: [], Tracer.EZTRACE: []}
        for order in bench.rounds(list(sizes), ROUNDS):
            for tracer in order:
                sizes[tracer].append(bytes_per_call(bench, tracer, program))
        ours, peer = sizes[Tracer.RANKSCOPE], sizes[Tracer.EZTRACE]
        yield Row(f"log size of a call, {program}", "B", ours, "EZTrace", peer, at_most=10)
