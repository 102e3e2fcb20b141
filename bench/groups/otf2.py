"""A first `waits` on an OTF2 archive, against otf2-print merely reading the same archive."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import PROGRAMS, RANKS, BenchError, Tracer, Workbench

EVENTS = 10_000_000
EVENTS_PER_CALL = 3  # Enter, Leave and at least one record of its message.
ROUNDS = 5


def reading_s(bench: Workbench, reader: str, anchor: Path) -> float:
    if reader == "otf2-print":
        return bench.execute("otf2-print", "--silent", anchor).seconds
    cache = bench.scratch / "cache"
    shutil.rmtree(cache, ignore_errors=True)
    return bench.execute("env", f"XDG_CACHE_HOME={cache}", bench.rankscope, "waits", anchor).seconds


def make_archive(bench: Workbench, program: str, events: int) -> Path:
    """An export, since EZTrace would leave out the receives and so spare rankscope their matching."""
    run = bench.run(Tracer.RANKSCOPE, program, events // EVENTS_PER_CALL // RANKS)
    bench.execute(bench.rankscope, "export", run.trace, "--as", "otf2", "-o", run.trace.parent / "otf2")
    return run.trace.parent / "otf2" / "traces.otf2"


def measure(bench: Workbench) -> Iterator[Row]:
    wanted = bench.scaled(EVENTS)
    for program in PROGRAMS:
        anchor = make_archive(bench, program, wanted)
        definitions = bench.execute("otf2-print", "-G", anchor).stdout
        events = sum(map(int, re.findall(r"# Events: (\d+)", definitions)))
        if events < 0.99 * wanted:
            raise BenchError(f"the archive holds {events} events, not {wanted}")
        seconds: dict[str, list[float]] = {"rankscope": [], "otf2-print": []}
        for order in bench.rounds(list(seconds), ROUNDS):
            for reader in order:
                os.sync()
                seconds[reader].append(reading_s(bench, reader, anchor))
        name = f"first waits on OTF2, {program}, {events / 1e6:.1f}M events"
        yield Row(name, "s", seconds["rankscope"], "otf2-print", seconds["otf2-print"], ratio_at_most=1.5)
