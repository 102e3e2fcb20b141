"""Time that tracing adds to each call of a rank, writing the trace included.

The main figure pairs traced and untraced blocks within one run (see harness.h), and adds how much longer
than a plain run the job takes to end, which is where the final flush falls. Pairing cannot see start-up, nor
work that slows both halves alike, so the difference between whole runs is shown too. It misses nothing, but
carries all of the machine's noise.
"""

from collections.abc import Iterator

from figures import Row
from workbench import PROGRAMS, Run, Tracer, Workbench

CALLS_PER_RANK = 2_000_000
ROUNDS = 7
TARGETS = {"ping_pong": 0.15, "halo": 0.2}


def paired_ns(traced: Run, plain: Run) -> float:
    added_s = traced.traced_s - traced.untraced_s + traced.shutdown_s - plain.shutdown_s
    return 1e9 * added_s / traced.calls


def whole_run_ns(traced: Run, plain: Run) -> float:
    return 1e9 * (traced.wall_s - plain.wall_s) / traced.calls


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(CALLS_PER_RANK)
    for program in PROGRAMS:
        rounds = [
            {tracer: bench.run(tracer, program, calls, paired=True) for tracer in order}
            for order in bench.rounds(list(Tracer), ROUNDS)
        ]
        # Had the untraced blocks been recorded too, pairing would show no cost at all.
        bench.recorded_calls(rounds[-1][Tracer.RANKSCOPE])
        for name, added_ns, target in (
            (f"time added to a call, {program}", paired_ns, TARGETS[program]),
            ("  from whole runs", whole_run_ns, None),
        ):
            ours = [added_ns(runs[Tracer.RANKSCOPE], runs[Tracer.NONE]) for runs in rounds]
            peer = [added_ns(runs[Tracer.EZTRACE], runs[Tracer.NONE]) for runs in rounds]
            yield Row(name, "ns", ours, "EZTrace", peer, ratio_at_most=target)
