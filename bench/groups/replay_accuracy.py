"""How near replay's predictions come to real runs, beside two that need no model of the network.

"No change" predicts the recorded time, and "ideal network" that of a replay in which messages are free. Real
runs are recorded too, so that every time spans MPI_Init to MPI_Finalize. The machine must be otherwise idle.
"""

import json
import re
import shutil
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from figures import Row
from workbench import RANKS, BenchError, Workbench

Words = Sequence[str | Path]

SHARED_MEMORY = tuple("--mca pml ob1 --mca btl self,vader".split())
TCP = tuple("--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo".split())
LAMMPS_EXAMPLES = Path("/usr/share/lammps/examples")
IN_SAMPLE_ROUNDS = 3
ROUNDS = 5
LEAST_SLOWDOWN = 1.5


@dataclass(frozen=True)
class Times:
    """Of one recorded run, in seconds."""

    recorded: float
    predicted: float
    ideal: float


def launcher(bench: Workbench, transport: Words) -> Words:
    return [bench.build / "mpirun", "-n", str(RANKS), *transport]


def calibrate(bench: Workbench, name: str, transport: Words) -> tuple[Path, float]:
    machine = bench.scratch / f"{name}.toml"
    finished = bench.execute(bench.rankscope, "calibrate", "-o", machine, "--", *launcher(bench, transport))
    return machine, finished.seconds


def record(bench: Workbench, program: Words, transport: Words = SHARED_MEMORY) -> Path:
    """Replaces the last trace."""
    trace = bench.scratch / "run.trace"
    bench.execute(
        bench.rankscope, "record", "-o", trace, "--force", "--", *launcher(bench, transport), *program
    )
    return trace


def replay(bench: Workbench, trace: Path, *options: str | Path) -> tuple[float, float]:
    """The recorded time, and that predicted with all of the options."""
    options = (*options, "--max-error", "inf%")  # A bad prediction must count, not go missing.
    report = json.loads(bench.execute(bench.rankscope, "replay", trace, "--format", "json", *options).stdout)
    row = [row for row in report["tables"]["prediction"] if row["case"] in ("machine", "what_if")][-1]
    return row["recorded_s"], row["predicted_s"]


def predict(bench: Workbench, trace: Path, machine: Path) -> Times:
    return Times(*replay(bench, trace, "--machine", machine), replay(bench, trace, "--machine", "ideal")[1])


def real_time(bench: Workbench, program: Words, transport: Words = SHARED_MEMORY) -> float:
    return replay(bench, record(bench, program, transport), "--machine", "ideal")[0]


def lammps(bench: Workbench, example: str, steps: int, box: int = 10, output: str = "") -> Words:
    if not (LAMMPS_EXAMPLES / example).is_dir():
        raise BenchError(f"{LAMMPS_EXAMPLES / example} is missing; install lammps and lammps-examples")
    shutil.copytree(LAMMPS_EXAMPLES / example, bench.scratch, dirs_exist_ok=True)
    text = (bench.scratch / f"in.{example}").read_text()
    text = re.sub(r"(?m)^run\s+\d+", f"{output}run {bench.scaled(steps)}", text)
    script = bench.scratch / f"in.{example}-{box}"
    script.write_text(text.replace("block 0 10 0 10 0 10", "block" + f" 0 {box}" * 3))
    return ["lmp", "-in", script, "-log", "none", "-screen", "none"]


def compare(name: str, runs: list[Times], real: list[float], at_most: float) -> Iterator[Row]:
    """Each run's predictions against its entry of `real`."""

    def errors(predictions: list[float]) -> list[float]:
        return [100 * abs(predicted / truth - 1) for predicted, truth in zip(predictions, real)]

    predicted = [run.predicted for run in runs]
    ours = errors(predicted)
    yield Row(name, "ms", [1e3 * time for time in predicted], "real", [1e3 * time for time in real])
    yield Row("  error", "%", ours, "no change", errors([run.recorded for run in runs]), at_most=at_most)
    yield Row("  error", "%", ours, "ideal network", errors([run.ideal for run in runs]))


def in_sample(name: str, runs: list[Times]) -> Iterator[Row]:
    return compare(f"calibrated replay, {name}", runs, [run.recorded for run in runs], at_most=5)


def tutorial(bench: Workbench, machine: Path) -> Iterator[Row]:
    heat: Words = [bench.build / "examples" / "heat", "--steps", str(bench.scaled(1000))]
    runs: list[Times] = []
    gains: list[Times] = []
    fixed: list[float] = []
    for order in bench.rounds([False, True], ROUNDS):
        for is_fixed in order:
            if is_fixed:
                fixed.append(real_time(bench, [*heat, "--balanced"]))
                continue
            trace = record(bench, heat)
            run = predict(bench, trace, machine)
            balanced = replay(bench, trace, "--machine", machine, "--balance", "all")[1]
            runs.append(run)
            gains.append(Times(0, run.predicted - balanced, run.recorded - run.ideal))
    yield from in_sample("heat", runs)
    real_gain = statistics.median(run.recorded for run in runs) - statistics.median(fixed)
    yield from compare("gain of the tutorial's fix", gains, [real_gain] * len(gains), at_most=10)


def over_tcp(bench: Workbench, name: str, program: Words, machine: Path) -> Iterator[Row]:
    runs: list[Times] = []
    real: list[float] = []
    for order in bench.rounds([SHARED_MEMORY, TCP], ROUNDS):
        for transport in order:
            if transport is TCP:
                real.append(real_time(bench, program, TCP))
            else:
                runs.append(predict(bench, record(bench, program), machine))
    yield from compare(f"predicted for TCP, {name}", runs, [statistics.median(real)] * len(runs), at_most=15)
    # Were TCP hardly slower, any prediction would do.
    recorded_ms, real_ms = [1e3 * run.recorded for run in runs], [1e3 * time for time in real]
    yield Row("  shared memory", "ms", recorded_ms, "TCP", real_ms, ratio_at_most=1 / LEAST_SLOWDOWN)


def measure(bench: Workbench) -> Iterator[Row]:
    shared, shared_s = calibrate(bench, "shared", SHARED_MEMORY)
    for example, steps in (("melt", 250), ("peptide", 300)):
        program = lammps(bench, example, steps)
        runs = [predict(bench, record(bench, program), shared) for _ in range(IN_SAMPLE_ROUNDS)]
        yield from in_sample(f"LAMMPS {example}", runs)
    yield from tutorial(bench, shared)

    tcp, tcp_s = calibrate(bench, "tcp", TCP)
    programs = bench.build / "bench"
    yield from over_tcp(bench, "latency-bound", [programs / "halo", str(bench.scaled(100_000))], tcp)
    yield from over_tcp(bench, "bandwidth-bound", [programs / "transpose", str(bench.scaled(1500))], tcp)
    yield from over_tcp(bench, "LAMMPS melt, 32 atoms", lammps(bench, "melt", 4000, box=2), tcp)
    yield Row("time to calibrate, TCP", "s", [tcp_s], "shared memory", [shared_s], at_most=30)
