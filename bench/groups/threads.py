"""Time that recording adds to an empty parallel region under libgomp, to a free mutex, and to GROMACS."""

import re
from collections.abc import Iterator

from diagnosis import debian
from figures import Row
from workbench import Workbench

ROUNDS = 7
THREADS = 2


def gromacs_slowdown(bench: Workbench) -> Row:
    """By its own timer, in pairs of runs."""
    _, _, _, timer, _ = debian.prepare(bench, "gromacs", 0, bench.scratch)
    plain = ["gmx", "mdrun", "-ntmpi", "1", "-ntomp", str(THREADS), "-pin", "on", "-noconfout", "-nobackup"]
    recorded = [str(bench.rankscope), "record", "-o", "gromacs.trace", "--force", "--", *plain]
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for order in bench.rounds([plain, recorded], ROUNDS):
        for command in order:
            bench.execute(*command)
            seconds[command is recorded] += map(
                float, re.findall(timer, (bench.scratch / "md.log").read_text())
            )
    return Row("GROMACS on two threads", "s", seconds[True], "unrecorded", seconds[False], ratio_at_most=1.02)


def measure(bench: Workbench) -> Iterator[Row]:
    yield gromacs_slowdown(bench)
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
