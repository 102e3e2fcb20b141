"""How often `patterns` names the pair and line of one message that is dropped, added or misdirected.

The faults are planted in an export of LAMMPS, and of each trace in the folder `RANKSCOPE_PATTERN_TRACES`,
such as recordings of the NAS benchmarks. A third lie in the first message of a pair and line, and a third in
the last.
"""

import bisect
import json
import os
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from figures import Row
from groups.replay_accuracy import lammps
from workbench import BenchError, Workbench

FAULTS = 30
KINDS = ("missing", "extra", "misdirected")
SEED = 1
Event = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """Its times are stretched, so that another fits between any two."""

    rank: int
    start: int
    end: int
    name: str
    arguments: str

    def text(self) -> str:
        times = f'"ts":{self.start},"dur":{self.end - self.start}'
        return f'{{"ph":"X","pid":{self.rank},"tid":0,"name":"{self.name}",{times},"args":{self.arguments}}}'


@dataclass(frozen=True)
class Message:
    send: Call
    receive: Call
    arguments: str

    @property
    def stream(self) -> tuple[int, int, str]:
        return self.send.rank, self.receive.rank, json.loads(self.send.arguments)["site"]

    def text(self, number: int) -> str:
        flow = f'"tid":0,"cat":"mpi_message","id":{number}'
        start = f'"pid":{self.send.rank},"ts":{self.send.start + 1},"args":{self.arguments}'
        end = f'"pid":{self.receive.rank},"ts":{self.receive.end - 1},"bp":"e"'
        return f'{{"ph":"s",{flow},{start}}},\n{{"ph":"f",{flow},{end}}}'


def only_keys(event: Event, *keys: str) -> str:
    return json.dumps({key: value for key, value in event.get("args", {}).items() if key in keys})


class Traffic:
    """The messages and collectives of an exported trace."""

    def __init__(self, events: list[Event]) -> None:
        self.header = [json.dumps(event) for event in events if event.get("name", "").startswith("mpi_")]
        slices = [event for event in events if event["ph"] == "X" and event.get("cat") == "mpi"]
        self.calls: dict[int, list[Call]] = {}
        for event in sorted(slices, key=lambda event: float(event["ts"])):
            start, end = 8 * round(event["ts"] * 1000), 8 * round((event["ts"] + event["dur"]) * 1000)
            arguments = only_keys(event, "site", "caller", "operation", "communicator", "root")
            call = Call(event["pid"], start, end + 2 - 4 * (end > start), event["name"], arguments)
            self.calls.setdefault(call.rank, []).append(call)
        flows = [event for event in events if event.get("cat") == "mpi_message"]
        ends = {event["id"]: self.call_at(event) for event in flows if event["ph"] == "f"}
        self.messages = [
            Message(self.call_at(event), ends[event["id"]], only_keys(event, "bytes", "tag", "communicator"))
            for event in flows
            if event["ph"] == "s"
        ]
        self.streams: dict[tuple[int, int, str], list[Message]] = {}
        for message in sorted(self.messages, key=lambda message: message.send.start):
            self.streams.setdefault(message.stream, []).append(message)

    def call_at(self, flow: Event) -> Call:
        calls, time = self.calls[flow["pid"]], 8 * round(flow["args"].get("call", flow["ts"]) * 1000)
        after = bisect.bisect_right(calls, time, key=lambda call: call.start)
        return calls[after - 1]

    def receive_after(self, rank: int, time: int) -> Call:
        calls = self.calls[rank]
        before = calls[min(bisect.bisect_left(calls, time, key=lambda call: call.end), len(calls) - 1)]
        start = max(before.end, time) + 1
        return Call(rank, start, start + 2, "MPI_Recv", "{}")

    def plant(self, kind: str, chance: random.Random) -> tuple[list[Message], Event]:
        """The messages with one fault, and the row of the table `broken` that names it."""
        victim = chance.choice(self.messages)
        victim = chance.choice([victim, self.streams[victim.stream][0], self.streams[victim.stream][-1]])
        source, destination, site = victim.stream
        row = {"kind": kind, "source": source, "destination": destination, "intended": None, "site": site}
        kept = [message for message in self.messages if message is not victim]
        if kind == "missing":
            return kept, row
        if kind == "extra":
            send = replace(victim.send, start=victim.send.end + 1, end=victim.send.end + 3)
            receive = self.receive_after(destination, max(victim.receive.end, send.end))
            return [*self.messages, Message(send, receive, victim.arguments)], row
        wrong = chance.choice(sorted(set(self.calls) - {source, destination}))
        # It may not overtake the messages before it between those ranks, or their receives would get it.
        pair = (one for one in kept if (one.send.rank, one.receive.rank) == (source, wrong))
        earlier = [one.receive.end for one in pair if one.send.start < victim.send.start]
        astray = replace(victim, receive=self.receive_after(wrong, max([victim.send.end, *earlier])))
        return [*kept, astray], {**row, "destination": wrong, "intended": destination}

    def write(self, messages: list[Message], path: Path) -> None:
        calls = {call for calls in self.calls.values() for call in calls if "operation" in call.arguments}
        calls.update(call for message in messages for call in (message.send, message.receive))
        lines = [call.text() for call in sorted(calls, key=lambda call: (call.start, call.rank))]
        lines += [message.text(number) for number, message in enumerate(messages)]
        path.write_text("[\n" + ",\n".join(self.header + lines) + "\n]\n")


def ask(bench: Workbench, trace: Path, *options: str) -> tuple[int, dict[str, list[Event]]]:
    command = [str(bench.rankscope), "patterns", str(trace), "--format", "json", *options]
    environment = {**os.environ, "XDG_CACHE_HOME": str(bench.scratch / "cache")}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    if result.returncode > 1:
        raise BenchError(result.stderr)
    return result.returncode, json.loads(result.stdout)["tables"]


def names_only(tables: dict[str, list[Event]], fault: Event) -> bool:
    return [{key: row[key] for key in fault} for row in tables["broken"]] == [fault]


def count_misses(bench: Workbench, trace: Path) -> Iterator[Row]:
    path = bench.scratch / f"{trace.stem}.json"
    bench.execute(bench.rankscope, "export", trace, "--as", "chrome", "-o", path, "--force")
    traffic = Traffic(json.loads(path.read_text())["traceEvents"])
    whole = ask(bench, trace)[1]
    yield Row(f"{trace.stem}: false breaks", "", [len(whole["broken"])], "none", [0], at_most=0)
    chance = random.Random(SEED)
    plain, expected = [], []
    for number in range(len(KINDS) if bench.quick else FAULTS):
        messages, fault = traffic.plant(KINDS[number % len(KINDS)], chance)
        traffic.write(messages, path)
        plain.append(names_only(ask(bench, path)[1], fault))
        names = {row["pattern"] for row in whole["instances"] if fault["site"] in row["sites"].split(", ")}
        status, tables = ask(bench, path, *(f"--expect={name}" for name in sorted(names)))
        expected.append(status == 1 and names_only(tables, fault))
    for name, found, target in (("  faults missed", plain, 5), ("  with --expect", expected, 0)):
        yield Row(name, "%", [100 * found.count(False) / len(found)], "none", [0], at_most=target)


def measure(bench: Workbench) -> Iterator[Row]:
    melt = bench.scratch / "lammps.trace"
    launch: list[str | Path] = [bench.build / "mpirun", "-n", "8"]
    bench.execute(bench.rankscope, "record", "-o", melt, "--", *launch, *lammps(bench, "melt", 100))
    folder = os.environ.get("RANKSCOPE_PATTERN_TRACES")
    for trace in (melt, *(sorted(Path(folder).resolve().glob("*.trace")) if folder else ())):
        yield from count_misses(bench, trace)
