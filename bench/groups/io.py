"""What recording adds to a 4 KiB write through the page cache, from C and from Fortran, and to a real run."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from groups.replay_accuracy import Words, lammps
from groups.sampling import WORK_MS, lost_s
from workbench import RANKS, BenchError, Tracer, Workbench

BATCHES = 100
BATCH_BYTES = 256 * 4096
ROUNDS = 5
MPI_CALLS = 1_000_000
STEPS = 300
PEPTIDE_OUTPUT = "dump 1 all atom 10 dump.peptide\nrestart 50 a.restart b.restart\n"
WAYS = {
    "file_writes": {"write": "4 KiB write() from C", "fwrite": "4 KiB fwrite() from C"},
    "unit_writes": {"unit": "4 KiB write from Fortran", "flushed": "4 KiB write and flush from Fortran"},
}


def run_once(bench: Workbench, program: str) -> dict[tuple[str, str], float]:
    """The median batch of each way of writing, plain and recorded."""
    batches = bench.scaled(BATCHES)
    output = bench.execute(
        *(bench.rankscope, "record", "-o", "run.trace", "--force", "--"),
        *(bench.build / "mpirun", "-n", "1", bench.build / "bench" / program, str(batches)),
    ).stdout
    report = json.loads(bench.execute(bench.rankscope, "io", "run.trace", "--format", "json").stdout)
    recorded = sum(row["bytes_written"] for row in report["tables"]["files"])
    if recorded != (written := len(WAYS[program]) * batches * BATCH_BYTES):
        raise BenchError(f"the trace holds {recorded} bytes of {program}'s, and not {written}")
    samples = defaultdict(list)
    for way, side, nanoseconds in map(str.split, output.splitlines()):
        samples[way, side].append(float(nanoseconds))
    return {key: statistics.median(values) for key, values in samples.items()}


def added_to_an_mpi_call_s(bench: Workbench) -> float:
    run = bench.run(Tracer.RANKSCOPE, "halo", bench.scaled(MPI_CALLS), paired=True)
    return (run.traced_s - run.untraced_s) / run.calls


def share_lost_in_background(bench: Workbench) -> float:
    """What samples, counters and flushes take from a rank that only computes."""
    work_s = bench.scaled(WORK_MS) / 1000
    plain = bench.execute(bench.build / "mpirun", "-n", "1", bench.build / "bench" / "sampled", str(work_s))
    return (lost_s(bench, work_s) - float(plain.stdout)) / work_s


def estimated_slowdown(bench: Workbench, io_call_s: float) -> float:
    """Of the run in peptide.trace, in percent. One rank may do all the I/O while the others wait for it."""
    summary = bench.summary(Path("peptide.trace"))
    report = json.loads(bench.execute(bench.rankscope, "io", "peptide.trace", "--format", "json").stdout)
    io_calls = sum(row["calls"] for row in report["tables"]["ranks"])
    if not io_calls or summary["lost_events"] or not summary["complete"]:
        raise BenchError(f"the trace of LAMMPS has lost detail: {summary}, {io_calls} I/O calls")
    events_s = summary["calls"] / RANKS * added_to_an_mpi_call_s(bench) + io_calls * io_call_s
    return float(100 * (events_s / summary["duration_s"] + share_lost_in_background(bench)))


def peptide(bench: Workbench, io_call_s: float) -> Iterator[Row]:
    plain: Words = [
        bench.build / "mpirun",
        "-n",
        str(RANKS),
        *lammps(bench, "peptide", STEPS, output=PEPTIDE_OUTPUT),
    ]
    recorded: Words = [bench.rankscope, "record", "-o", "peptide.trace", "--force", "--", *plain]
    wall_s: dict[bool, list[float]] = {False: [], True: []}
    estimates = []
    for order in bench.rounds(list(wall_s), ROUNDS):
        for is_recorded in order:
            wall_s[is_recorded].append(bench.execute(*(recorded if is_recorded else plain)).seconds)
        estimates.append(estimated_slowdown(bench, io_call_s))
    paired = [100 * (ours / theirs - 1) for ours, theirs in zip(wall_s[True], wall_s[False])]
    yield Row("LAMMPS peptide slowed, by its events", "%", estimates, "paired wall times", paired, at_most=2)
    yield Row("  its wall time", "s", wall_s[True], "plain", wall_s[False])


def measure(bench: Workbench) -> Iterator[Row]:
    added_ns = []
    for program, ways in WAYS.items():
        runs = [run_once(bench, program) for _ in bench.rounds([program], ROUNDS)]
        for way, name in ways.items():
            recorded, plain = ([run[way, side] for run in runs] for side in ("recorded", "plain"))
            if program == "file_writes":
                added_ns.append(statistics.median(recorded) - statistics.median(plain))
            yield Row(name, "ns", recorded, "plain", plain, ratio_at_most=1.25)
    yield from peptide(bench, max(added_ns) / 1e9)
