"""Filters, and the three output formats."""

import contextlib
import csv
import os
import pty
import re

import pytest
from harness.paths import RANKSCOPE
from harness.processes import run, started
from harness.traces import columns, only, rankscope, select

FIRST_TABLES = {
    "info": ("summary", "ranks threads calls messages unmatched duration_s complete lost_events"),
    "events": (
        "events",
        "rank thread function start_s end_s count site caller depth peer tag communicator bytes",
    ),
    "profile": ("functions", "function calls total_s self_s"),
    "messages": ("pairs", "source destination count bytes"),
    "waits": ("waits", "kind rank site caller seconds"),
    "efficiency": ("efficiency", "run parallel load_balance communication serialisation transfer"),
}
COMMANDS = [*FIRST_TABLES, "report"]


@pytest.fixture
def trace(openmpi):
    return openmpi.trace("waits.c", "every_kind", ranks=3)


def csv_rows(trace, command, *options):
    return list(csv.DictReader(trace.text(command, "--format", "csv", *options).splitlines()))


def on_terminal(arguments, width, cwd):
    """The lines that the program shows on a terminal, without their colours."""
    screen, terminal = pty.openpty()
    run(["stty", "cols", width, "rows", 24], stdin=terminal)
    shown = b""
    with started([RANKSCOPE, *arguments], env={"COLUMNS": str(width)}, stdout=terminal, cwd=cwd) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Reading fails once the other end is closed.
            while block := os.read(screen, 4096):
                shown += block
        os.close(screen)
        assert process.wait() == 0
    return re.sub(r"\x1b\[[0-9;]*m", "", shown.decode()).splitlines()


@pytest.mark.parametrize("command", COMMANDS)
def test_json_has_the_same_envelope_for_every_command(trace, command):
    answer = trace.query(command)
    assert (answer["schema"], answer["command"], answer["warnings"]) == (1, command, [])
    assert isinstance(answer["tables"], dict) and isinstance(answer["findings"], list)


@pytest.mark.parametrize("command", FIRST_TABLES)
def test_csv_and_json_hold_the_same_first_table(trace, command):
    name, promised = FIRST_TABLES[command]
    rows, lines = trace.table(command, name), csv_rows(trace, command)
    assert len(lines) == len(rows) > 0
    assert set(lines[0]) == set(rows[0]) >= set(promised.split())
    for row, line in zip(rows, lines):
        for column, value in row.items():
            if type(value) in (int, float):
                assert float(line[column]) == pytest.approx(value, abs=1e-9)
            elif value is None or isinstance(value, str):
                assert line[column] == (value or "")


def test_csv_gives_the_table_that_is_named(ring):
    sites = csv_rows(ring, "profile", "--table", "sites")
    assert columns(select(sites, function="MPI_Bcast"), "site", "calls") == [(ring.site("bcast"), "2")]


def test_info_counts_what_the_program_did(ring):
    assert columns([ring.summary()], "threads", "calls", "messages") == [(2, 20, 3)]
    assert columns(ring.table("info", "ranks"), "rank", "threads", "calls") == [(0, 1, 10), (1, 1, 10)]
    events = ring.events()
    assert min(columns(events, "start_s")) == 0
    assert all(event["start_s"] <= event["end_s"] for event in events)


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("command", COMMANDS)
def test_text_fits_the_terminal(trace, command, width):
    lines = on_terminal([command, trace.path.name], width, cwd=trace.path.parent)
    assert lines and [line for line in lines if len(line) > width] == []


def test_text_has_units(trace):
    assert re.search(r"\d ms\b", trace.text("waits"))
    assert re.search(r"\d ?%", trace.text("efficiency"))


@pytest.mark.parametrize("ranks, expected", [("1", {1}), ("0-1", {0, 1}), ("0,2", {0, 2})])
def test_rank_filter(trace, ranks, expected):
    assert trace.events("--ranks", ranks) == [event for event in trace.events() if event["rank"] in expected]
    assert trace.calls("--ranks", ranks)["MPI_Finalize"] == len(expected)


def test_a_rank_still_waits_for_one_that_is_filtered_out(trace):
    assert trace.table("waits", "waits", "--ranks", "0") == trace.table("waits", "waits", rank=0)


@pytest.mark.parametrize("unit, scale", [("s", 1), ("ms", 1000)])
def test_a_window_clips_durations(trace, unit, scale):
    line = trace.site("recv")
    start, length = only(trace.events(site=line))["start_s"], trace.waited(site=line) / 2
    window = ["--from", f"{(start + length / 2) * scale:.6f}{unit}"]
    window += ["--to", f"{(start + 3 * length / 2) * scale:.6f}{unit}"]

    assert columns(trace.events(*window, rank=0), "site") == [line]
    clipped = pytest.approx(length, abs=1e-5)
    assert only(trace.table("waits", "waits", *window, rank=0))["seconds"] == clipped
    assert only(trace.table("profile", "sites", *window, site=line))["total_s"] == clipped


@pytest.mark.parametrize(
    "options",
    [
        ["--ranks", "two"],
        ["--ranks", "1-0"],
        ["--from", "soon"],
        ["--from", "2s", "--to", "1s"],
        ["--format", "yaml"],
        ["--table", "absent"],
    ],
    ids=" ".join,
)
def test_bad_options_are_refused(ring, options):
    result = rankscope("profile", ring.path, *options, status=2)
    assert result.stdout == "" and result.stderr.startswith("error:")
