"""Runs the benchmark programs plainly, under rankscope and under EZTrace."""

import enum
import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

PROGRAMS = ("ping_pong", "halo")
RANKS = 2
# Shared memory is the fastest transport, and so the one on which a tracer shows most.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
# MPI_Init, MPI_Barrier and the like, which the programs make besides the calls that they count.
SETUP_CALLS_PER_RANK = 10


class BenchError(Exception):
    """A measurement could not be made, or would not mean what it says."""


class Tracer(enum.Enum):
    NONE = "plain"
    RANKSCOPE = "rankscope"
    EZTRACE = "EZTrace"


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    ended_at_s: float


@dataclass(frozen=True)
class Run:
    """One run of a benchmark program. Calls, times and memory are those of a rank, the largest."""

    trace: Path
    calls: int
    traced_s: float
    untraced_s: float
    shutdown_s: float  # From the last timed call until the launcher and the tracer have exited.
    wall_s: float
    peak_bytes: int


@dataclass(frozen=True)
class Workbench:
    build: Path
    scratch: Path
    quick: bool

    def scaled(self, amount: int) -> int:
        return amount // 10 if self.quick else amount

    def rounds(self, contenders: Sequence[T], count: int) -> Iterator[list[T]]:
        """The contenders once for each round, rotated so that none always goes first."""
        for number in range(min(count, 3) if self.quick else count):
            first = number % len(contenders)
            yield [*contenders[first:], *contenders[:first]]

    def execute(self, *command: str | Path, directory: Path | None = None) -> Finished:
        words = [str(word) for word in command]
        environment = {**MPI_SETTINGS, **os.environ}
        start = time.monotonic()
        try:
            result = subprocess.run(
                words, cwd=directory or self.scratch, env=environment, capture_output=True, text=True
            )
        except FileNotFoundError:
            raise BenchError(f"{words[0]} is missing; 'make bench' provides it") from None
        end = time.monotonic()
        if result.returncode != 0:
            raise BenchError(f"{shlex.join(words)} exited with {result.returncode}\n{result.stderr}")
        return Finished(result.stdout, end - start, end)

    @property
    def rankscope(self) -> Path:
        return self.build / "bin" / "rankscope"

    def first_s(self, command: str, trace: Path) -> float:
        """The time of a command that has to build the index."""
        # Not missing_ok: an index kept anywhere else would make this a second command.
        (trace / "index").unlink()
        os.sync()
        return self.execute(self.rankscope, command, trace).seconds

    def indexed_s(self, *command: str | Path, trace: Path) -> float:
        """The time of a command that finds the index, but no report that was kept."""
        (trace / "index.reports").unlink(missing_ok=True)
        return self.execute(*command, trace).seconds

    def summary(self, trace: Path) -> dict[str, Any]:
        report = json.loads(self.execute(self.rankscope, "info", trace, "--format", "json").stdout)
        return dict(report["tables"]["summary"][0])

    def run(self, tracer: Tracer, program: str, calls: int, paired: bool = False) -> Run:
        """Makes `calls` calls on each rank, with default settings. Replaces this tracer's last trace."""
        directory = self.scratch / tracer.value
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        # Otherwise the kernel would write back the previous run's trace during this one.
        os.sync()

        trace = directory / f"{program}_trace"
        command: list[str | Path] = [self.build / "mpirun", "-n", str(RANKS)]
        if tracer is Tracer.RANKSCOPE:
            command = [self.rankscope, "record", "-o", trace, "--", *command]
        elif tracer is Tracer.EZTRACE:
            command += ["eztrace", "-t", "openmpi"]
        command += [self.build / "bench" / program, str(calls), *(["--paired"] if paired else [])]
        finished = self.execute(*command, directory=directory)

        ranks = [json.loads(line) for line in finished.stdout.splitlines() if line.startswith("{")]
        if len(ranks) != RANKS:
            raise BenchError(f"{program} reported from {len(ranks)} ranks, not {RANKS}")
        largest = {key: max(rank[key] for rank in ranks) for key in ranks[0]}
        shutdown_s = finished.ended_at_s - largest.pop("finished_at_s")
        return Run(trace=trace, shutdown_s=shutdown_s, wall_s=finished.seconds, **largest)

    def recorded_calls(self, run: Run) -> int:
        """The calls in rankscope's trace of `run`, having checked that they are the ones the program made."""
        summary = self.summary(run.trace)
        recorded, made = int(summary["calls"]), RANKS * run.calls
        if not made <= recorded <= made + RANKS * SETUP_CALLS_PER_RANK:
            raise BenchError(f"the trace holds {recorded} calls, but the program made {made}")
        if not summary["complete"] or summary["lost_events"] or summary["unmatched"]:
            raise BenchError(f"the trace has lost detail: {summary}")
        return recorded
