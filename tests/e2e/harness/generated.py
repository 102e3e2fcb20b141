"""Traces of any size, written without MPI."""

from harness.paths import BUILD
from harness.processes import run
from harness.traces import Trace


def generated(path, shape, ranks, iterations, *options):
    sizes = ["--shape", shape, "--ranks", ranks, "--iterations", iterations]
    run([BUILD / "bench" / "generate", "-o", path, *sizes, "--noise", "0.3", "--imbalance", "0.2", *options])
    return Trace(path)
