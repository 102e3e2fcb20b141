"""The replay of a halo exchange against SimGrid's replay of the same one, and its memory on many ranks.

Both sides run on one core, and both are charged only the marginal cost of a message, so neither's start-up
counts. For rankscope that is a sweep of many points less one of few, on a trace that is already indexed.
For SimGrid it is a trace of several iterations less one of a single iteration; that includes parsing its
text, and its model of the network is far richer. A second row gives both whole commands.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import BenchError, Workbench

RANKS = 1024
CORES = 32  # Of a node, on both sides.
ITERATIONS = 200
SIMGRID_ITERATIONS = 6
FEW_POINTS, MANY_POINTS = 2, 12
MANY_RANKS = 65_536
MANY_RANKS_ITERATIONS = 10
ROUNDS = 3
MACHINE = f"""
cores = {CORES}
placement = "block"

[within_node]
latency = "200ns"
bandwidth = "10GB/s"

[between_nodes]
latency = "1us"
bandwidth = "12.5GB/s"
"""


def halo(bench: Workbench, ranks: int, iterations: int) -> tuple[Path, int]:
    """A trace, now indexed, and the number of its messages."""
    trace = bench.scratch / f"halo-{ranks}-{iterations}"
    size = ["--ranks", str(ranks), "--iterations", str(iterations)]
    bench.execute(bench.build / "bench" / "generate", "-o", trace, "--shape", "halo2d", *size)
    return trace, int(bench.summary(trace)["messages"])


def on_one_core(bench: Workbench, *command: str | Path) -> float:
    return bench.execute("taskset", "-c", str(min(os.sched_getaffinity(0))), *command).seconds


def replay_command(bench: Workbench, trace: Path, *options: str) -> list[str | Path]:
    machine = bench.scratch / "machine.toml"
    machine.write_text(MACHINE)
    options = (*options, "--max-error", "inf%")
    return [bench.rankscope, "replay", trace, "--recorded-on", machine, "--format", "json", *options]


def simgrid_script(bench: Workbench, iterations: int) -> tuple[Path, int]:
    trace, messages = halo(bench, RANKS, iterations)
    folder = bench.scratch / f"simgrid-{iterations}"
    bench.execute(bench.rankscope, "export", trace, "--as", "simgrid", "-o", folder)
    (folder / "hostfile").write_text("".join(f"node-{rank // CORES}\n" for rank in range(RANKS)))
    platform = folder / "platform.xml"
    nodes = f'radical="0-{RANKS // CORES - 1}" core="{CORES}"'
    platform.write_text(re.sub(r'radical="\S+" core="\d+"', nodes, platform.read_text()))
    return folder / "run.sh", messages


def speed(bench: Workbench) -> Iterator[Row]:
    trace, messages = halo(bench, RANKS, bench.scaled(ITERATIONS))
    short, short_messages = simgrid_script(bench, 1)
    long, long_messages = simgrid_script(bench, 3 if bench.quick else SIMGRID_ITERATIONS)
    commands: dict[str, list[str | Path]] = {
        "short": [short],
        "long": [long],
        "plain": replay_command(bench, trace),
        "few": replay_command(bench, trace, "--sweep", f"cpu_speed=1..2:{FEW_POINTS}"),
        "many": replay_command(bench, trace, "--sweep", f"cpu_speed=1..2:{MANY_POINTS}"),
    }
    rounds = [
        {name: on_one_core(bench, *commands[name]) for name in order}
        for order in bench.rounds(list(commands), 1 if bench.quick else ROUNDS)
    ]
    ours = [(s["many"] - s["few"]) / (MANY_POINTS - FEW_POINTS) / messages * 1e9 for s in rounds]
    peer = [(s["long"] - s["short"]) / (long_messages - short_messages) * 1e9 for s in rounds]
    if min(ours + peer) <= 0:
        raise BenchError("more work took less time; the machine is too busy to measure on")
    yield Row(
        f"replay, each further message, {RANKS} ranks", "ns", ours, "SimGrid", peer, ratio_at_most=1 / 200
    )
    ours = [s["plain"] / messages * 1e9 for s in rounds]
    peer = [s["long"] / long_messages * 1e9 for s in rounds]
    yield Row(f"replay, whole command for each message, {RANKS} ranks", "ns", ours, "SimGrid", peer)


def peak_gb(bench: Workbench, *command: str | Path) -> float:
    peak = bench.scratch / "peak"
    report = json.loads(bench.execute("/usr/bin/time", "-f", "%M", "-o", peak, *command).stdout)
    if report["tables"].get("stops"):
        raise BenchError("the replay stopped early")
    return int(peak.read_text()) * 1024 / 1e9


def memory(bench: Workbench) -> Iterator[Row]:
    trace, messages = halo(bench, MANY_RANKS, bench.scaled(MANY_RANKS_ITERATIONS))
    ours = peak_gb(bench, *replay_command(bench, trace))
    opening = peak_gb(bench, bench.rankscope, "info", trace, "--format", "json")
    name = f"replay memory, {MANY_RANKS} ranks, {messages / 1e6:.1f}M messages"
    yield Row(name, "GB", [ours], "info alone", [opening], at_most=2)


def measure(bench: Workbench) -> Iterator[Row]:
    yield from speed(bench)
    yield from memory(bench)
