"""PyTorch's profiles: a first `report` against Python merely parsing the file, and a real run on gloo."""

import json
import os
import random
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from figures import Row
from workbench import BenchError, Workbench

BYTES = 1_000_000_000
LAYERS = 400
PID = 2910249
KERNEL = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor{0}<float>, "
    "at::detail::Array<char*, 3> >(int, at::native::Functor{0}<float>, at::detail::Array<char*, 3>)"
)
LAUNCH = (
    '"queued": 0, "device": 0, "context": 1,\n      "stream": {stream}, "correlation": {number},\n'
    '      "registers per thread": 32,\n      "shared memory": 0,\n      "blocks per SM": 3.629630,\n'
    '      "warps per SM": 14.518518,\n      "grid": [392, 1, 1],\n      "block": [128, 1, 1],\n'
    '      "est. achieved occupancy %": 23'
)
COLLECTIVE = (
    ', "Collective name": "allreduce", "In msg nelems": 2049000, "dtype": "Float", "Process Group Name": "0"'
)


class Profile:
    """Writes the steps of a training run in the profiler's layout, and with its usual mix of events."""

    def __init__(self, file: TextIO) -> None:
        self.file, self.chance = file, random.Random(1)
        self.host = self.stream = 4458676423294.0
        self.number = self.kernels = 0

    def slice(
        self, category: str, name: str, place: tuple[int, int], start: float, length: float, more: str
    ) -> None:
        self.file.write(
            f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", '
            f'"pid": {place[0]}, "tid": {place[1]},\n'
            f'    "ts": {start:.3f}, "dur": {length:.3f},\n'
            f'    "args": {{\n      "External id": {self.number},{more}\n    }}\n  }},\n'
        )

    def flow(self, phase: str, place: tuple[int, int], time: float) -> None:
        self.file.write(
            f'  {{\n    "ph": "{phase}", "id": {self.number}, "pid": {place[0]}, "tid": {place[1]}, '
            f'"ts": {time:.3f},\n    "cat": "ac2g", "name": "ac2g"\n  }},\n'
        )

    def call(self, name: str, thread: int, start: float, length: float, phase: str = "f") -> None:
        self.number += 1
        self.slice(
            "cuda_runtime", name, (PID, thread), start, length, f' "cbid": 211, "correlation": {self.number}'
        )
        self.flow(phase, (PID, thread), start)

    def layer(self, index: int) -> None:
        thread = PID if index < LAYERS // 2 else PID + 1
        outer = "aten::conv" if thread == PID else "autograd::engine::evaluate_function: Backward"
        for depth, name in enumerate([outer, "aten::op", "aten::inner", "aten::impl"]):
            record = f'"Record function id": {self.number}, "Ev Idx": {self.number}'
            self.slice(
                "cpu_op", f"{name}{index % 40}", (PID, thread), self.host + depth, 60 - 2 * depth, record
            )
        self.call("cudaStreamIsCapturing", thread, self.host + 10, 1.5)
        self.call("cudaLaunchKernel", thread, self.host + 20, 9.25, "s")
        is_collective = index % 50 == 49
        stream, length = (40 if is_collective else 7), self.chance.uniform(2, 120)
        self.stream = max(self.stream + 1, self.host + 35)
        name = "ncclDevKernel_AllReduce_Sum_f32_RING_LL" if is_collective else KERNEL.format(index % 90)
        more = LAUNCH.format(stream=stream, number=self.number) + (COLLECTIVE if is_collective else "")
        self.slice("kernel", name, (0, stream), self.stream, length, more)
        self.flow("f", (0, stream), self.stream)
        self.kernels += 1
        self.stream += length
        self.host += 65

    def step(self, number: int) -> None:
        start = self.host
        self.host += 100
        for index in range(LAYERS):
            self.layer(index)
        end = max(self.host, self.stream) + 5
        self.call("cudaDeviceSynchronize", PID, self.host, end - self.host)
        self.slice(
            "user_annotation", f"ProfilerStep#{number}", (PID, PID), start, end + 1 - start, '"Ev Idx": 0'
        )
        self.host = end + 2


def write_profile(path: Path, size: int) -> int:
    """Gives the number of kernels."""
    job = {"rank": 0, "world_size": 1, "pg_config": [{"pg_name": "0", "ranks": [0]}]}
    with path.open("w") as file:
        file.write(
            f'{{\n  "schemaVersion": 1,\n  "distributedInfo": {json.dumps(job)},\n  "traceEvents": [\n'
        )
        profile, steps = Profile(file), 0
        while file.tell() < size:
            profile.step(steps := steps + 1)
        file.write('  {}\n  ],\n  "baseTimeNanoseconds": 1711964646000000000\n}\n')
    return profile.kernels


def timed(bench: Workbench, *command: str | Path) -> tuple[float, float, str]:
    """Seconds, the peak of resident megabytes, and the output."""
    peak = bench.scratch / "peak"
    os.sync()
    finished = bench.execute("/usr/bin/time", "-f", "%M", "-o", peak, *command)
    return finished.seconds, int(peak.read_text()) * 1024 / 1e6, finished.stdout


def measure(bench: Workbench) -> Iterator[Row]:
    path, cache = bench.scratch / "profile.json", bench.scratch / "cache"
    kernels = write_profile(path, bench.scaled(BYTES))
    commands: dict[str, list[str | Path]] = {
        "rankscope": ["env", f"XDG_CACHE_HOME={cache}", bench.rankscope, "report", path, "--format", "json"],
        "json.load": [
            sys.executable,
            "-c",
            "import json, os, sys; keep = json.load(open(sys.argv[1])); os._exit(0)",
            path,
        ],
    }
    runs: dict[str, list[tuple[float, float, str]]] = {name: [] for name in commands}
    for order in bench.rounds(list(commands), 3 if bench.quick else 1):
        shutil.rmtree(cache, ignore_errors=True)
        for name in order:
            runs[name].append(timed(bench, *commands[name]))
    regions = json.loads(runs["rankscope"][0][2])["tables"]["regions"]
    if (found := sum(row["calls"] for row in regions if "ernel" in row["function"])) != 2 * kernels:
        raise BenchError(f"the report has {found} kernels and launches, not {2 * kernels}")
    name = f"first report on {path.stat().st_size / 1e6:.0f} MB of PyTorch's JSON"
    path.unlink()
    (seconds, megabytes, _), (peer_seconds, peer_megabytes, _) = (zip(*samples) for samples in runs.values())
    yield Row(name, "s", list(seconds), "json.load", list(peer_seconds), ratio_at_most=1 / 3)
    yield Row("its peak memory", "MB", list(megabytes), "json.load", list(peer_megabytes), at_most=500)


def train(bench: Workbench, python: str, name: str) -> tuple[float, Path]:
    folder = bench.scratch / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return (
        float(bench.execute(python, Path(__file__).parents[1] / "gloo_training.py", folder, name).stdout),
        folder,
    )


def measure_gloo(bench: Workbench) -> Iterator[Row]:
    """A slow operator is planted on rank 1. The real gain is by the program's own timer."""
    python = os.environ.get("RANKSCOPE_TORCH_PYTHON")
    if python is None:
        print("gloo: skipped; set RANKSCOPE_TORCH_PYTHON to a Python that has PyTorch", file=sys.stderr)
        return
    seconds: dict[str, list[float]] = {"slow": [], "mended": []}
    predicted, wrong = [], []
    for order in bench.rounds(list(seconds), 5):
        for name in order:
            seconds[name].append(train(bench, python, name)[0])
        arguments: list[str | Path] = ["report", bench.scratch / "slow", "--gains", "--format", "json"]
        report: dict[str, Any] = json.loads(bench.execute(bench.rankscope, *arguments).stdout)
        first = report["findings"][0]
        wrong.append(float(first["ranks"] != [1] or "aten::sort" not in first["message"]))
        predicted.append(
            100 * max(row["share"] for row in report["tables"]["gains"] if row["fix"] == "trimmed")
        )
    real = [100 * (1 - mended / slow) for slow, mended in zip(seconds["slow"], seconds["mended"])]
    yield Row(
        "gloo: first findings that miss the rank or operator",
        "",
        [sum(wrong)],
        "runs",
        [len(wrong)],
        at_most=0,
    )
    yield Row("gloo: predicted gain", "%", predicted, "real", real)
    error = abs(statistics.median(predicted) - statistics.median(real))
    yield Row(
        "gloo: error of the predicted gain",
        "points",
        [error],
        "no prediction",
        [statistics.median(real)],
        at_most=5,
    )
