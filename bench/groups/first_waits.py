"""`waits` and `report` on a trace with no index, against otf2-print merely reading EZTrace's trace of the
same program; and a second command against the first.

All traces are in the page cache, as they are just after a run.
"""

import os
from collections.abc import Callable, Iterator

from figures import Row
from workbench import PROGRAMS, RANKS, Tracer, Workbench

CALLS = 10_000_000
ROUNDS = 5


def measure_program(bench: Workbench, program: str, calls: int) -> Iterator[Row]:
    ours, theirs = (
        bench.run(tracer, program, calls // RANKS) for tracer in (Tracer.RANKSCOPE, Tracer.EZTRACE)
    )
    recorded = bench.recorded_calls(ours)

    def otf2_print() -> float:
        os.sync()
        return bench.execute("otf2-print", "--silent", theirs.trace / "eztrace_log.otf2").seconds

    def second_report() -> float:
        bench.execute(bench.rankscope, "report", ours.trace)
        return bench.execute(bench.rankscope, "report", ours.trace, "--limit", "0").seconds

    cases: dict[str, Callable[[], float]] = {
        "otf2-print": otf2_print,
        "first waits": lambda: bench.first_s("waits", ours.trace),
        "second waits": lambda: bench.execute(bench.rankscope, "waits", ours.trace, "--from", "1ms").seconds,
        "first report": lambda: bench.first_s("report", ours.trace),
        "second report": second_report,
        "report with a new filter": lambda: bench.indexed_s(
            bench.rankscope, "report", "--from", "1ms", trace=ours.trace
        ),
    }
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for order in bench.rounds(list(cases), ROUNDS):
        for name in order:
            seconds[name].append(cases[name]())
    for name, peer, target in (
        ("first waits", "otf2-print", 1 / 2),
        ("second waits", "first waits", 1 / 3),
        ("first report", "otf2-print", 0.6),
        ("second report", "first report", 0.2),
        ("report with a new filter", "first report", None),
    ):
        title = f"{name}, {program}, {calls / 1e6:g}M calls"
        yield Row(title, "s", seconds[name], peer, seconds[peer], ratio_at_most=target)
    index, logs = (
        (sum(f.stat().st_size for f in ours.trace.glob(name)) / recorded) for name in ("index", "*.log")
    )
    yield Row(f"index, {program}", "bytes/call", [index], "the logs", [logs], at_most=24)


def measure(bench: Workbench) -> Iterator[Row]:
    for program in PROGRAMS:
        yield from measure_program(bench, program, bench.scaled(CALLS))
