"""Time that recording adds to an empty parallel region of two threads under libgomp, and to a free mutex."""

from collections.abc import Iterator

from figures import Row
from workbench import Workbench

ROUNDS = 7
THREADS = 2


def measure(bench: Workbench) -> Iterator[Row]:
    settings = ["env", f"OMP_NUM_THREADS={THREADS}", "OMP_WAIT_POLICY=active", "OMP_PROC_BIND=true"]
    plain = [*settings, str(bench.build / "bench" / "thread_costs")]
    recorded = [str(bench.rankscope), "record", "-o", "threads.trace", "--force", "--", *plain]
    rounds = [
        {command is recorded: bench.execute(*command).stdout.split() for command in order}
        for order in bench.rounds([plain, recorded], ROUNDS)
    ]
    for column, name, share, target in (
        (0, "time added to a parallel region, for each thread", THREADS, 150),
        (1, "time added to an uncontended mutex", 1, 5),
    ):
        without = [float(times[False][column]) for times in rounds]
        added = [(float(times[True][column]) - base) / share for times, base in zip(rounds, without)]
        yield Row(name, "ns", added, "unrecorded", without, at_most=target)
