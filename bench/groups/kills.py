"""SIGKILL for a random rank of a hybrid job at a random moment, against the program's own counts.

Every other trace is on a network file system, where the ranks share a log and keepers bring their rings.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Row
from groups.file_system import network_folder
from workbench import MPI_SETTINGS, RANKS, BenchError, Workbench

KILLS = 200
# In the order of the program's counts.
FUNCTIONS = ("MPI_Sendrecv_replace", "MPI_Allreduce", "region", "pwrite")
SETTINGS = {
    "OMP_WAIT_POLICY": "passive",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def read_counters(folder: Path) -> list[list[int]]:
    return [list(array("q", path.read_bytes())) for path in sorted(folder.glob("counter.*"))]


def run_and_kill(bench: Workbench, trace: Path, folder: Path, generator: random.Random) -> None:
    launch: list[str | Path] = [
        bench.build / "mpirun",
        "-n",
        str(RANKS),
        bench.build / "bench" / "hybrid_counter",
        "60",
    ]
    # A killed MPI cannot remove its files.
    scratch = {"TMPDIR": str(folder), "OMPI_MCA_btl_vader_backing_directory": str(folder)}
    environment = MPI_SETTINGS | SETTINGS | scratch | dict(os.environ)
    with subprocess.Popen(
        [bench.rankscope, "record", "-o", trace, "--", *launch],
        cwd=folder,
        env=environment,
        stderr=subprocess.DEVNULL,
    ) as job:
        while sum(any(counts[2:3]) for counts in read_counters(folder)) < RANKS:
            if job.poll() is not None:
                raise BenchError("hybrid_counter ended before it was killed")
            time.sleep(0.01)
        # A few live long enough for the recorder's timer to write to the log too.
        time.sleep(generator.uniform(0, 0.7 if generator.random() < 0.1 else 0.06))
        os.kill(generator.choice(read_counters(folder))[0], signal.SIGKILL)


def tables(bench: Workbench, *command: str | Path) -> Any:
    return json.loads(bench.execute(bench.rankscope, *command, "--format", "json").stdout)["tables"]


def losses(bench: Workbench, trace: Path, folder: Path) -> Iterator[str]:
    info = tables(bench, "info", trace)
    # The counters are mapped files, and what a thread would have done next is no lost record.
    unseen = [row for row in info["unseen"] if row["kind"] not in ("mapped_files", "other_threads")]
    if (
        unseen
        or info["summary"][0]["lost_events"]
        or any(row["ending"] == "cut_off" for row in info["ranks"])
    ):
        yield f"the trace tells of a loss: {unseen}, {info['ranks']}"
    for rank, counts in enumerate(read_counters(folder)):
        chosen = (trace, "--ranks", str(rank))
        sites = tables(bench, "profile", *chosen)["sites"] + tables(bench, "io", *chosen)["sites"]
        calls = {row["function"]: row["calls"] for row in sites}
        calls["region"] = sum(row["count"] for row in tables(bench, "efficiency", *chosen).get("regions", []))
        for function, begun, completed in zip(FUNCTIONS, counts[1::2], counts[2::2]):
            if not completed <= calls.get(function, 0) <= begun:
                yield f"rank {rank} completed {completed} of {function}, not {calls.get(function, 0)}"


def measure(bench: Workbench) -> Iterator[Row]:
    kills, failed = bench.scaled(KILLS), 0
    with network_folder(bench) as network:
        for seed in range(kills):
            folder = bench.scratch / "job"
            folder.mkdir()
            trace = (network if seed % 2 else bench.scratch) / "killed.trace"
            run_and_kill(bench, trace, folder, random.Random(seed))
            found = list(losses(bench, trace, folder))
            for loss in found:
                print(f"kill {seed}: {loss}", file=sys.stderr)
            failed += bool(found)
            for used in (trace, folder):
                shutil.rmtree(used)
    yield Row("kills of a hybrid job that lost something", "kills", [failed], "in all", [kills], at_most=0)
