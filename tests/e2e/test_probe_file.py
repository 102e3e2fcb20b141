"""Probe files from end to end: what is refused before the job starts, and what `probes` then shows."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness.paths import PROGRAMS, site
from harness.processes import run
from harness.traces import Trace, columns, only, rankscope, record_command, select
from harness.viewer import viewing

SOURCE = "probed.cpp"


def line(marker, source=SOURCE):
    return Path(site(source, marker)).name


def probe_file(folder, *probes):
    path = folder / "probes.toml"
    tables = ("".join(f"{key} = {json.dumps(value)}\n" for key, value in probe.items()) for probe in probes)
    path.write_text("".join(f"[[probe]]\n{table}" for table in tables))
    return path


def answer_of(trace):
    if "perf_event" in trace.result.stderr + " ".join((answer := trace.query("probes"))["warnings"]):
        pytest.skip("this machine allows no hardware breakpoints")
    return answer


def listed(binary, *options):
    return json.loads(rankscope("probes", "--list", binary, "--format", "json", *options).stdout)["tables"]


def lines_by_objdump(binary, source):
    rows = run(["objdump", "--dwarf=decodedline", "--wide", binary]).stdout
    return {int(n) for n in re.findall(rf"^\S*{source} +(\d+) +0x.* x$", rows, re.MULTILINE)}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_records_hold_the_planted_faults(openmpi, tmp_path, level):
    fields = ["minor_faults", "resident:level", "cpu"]
    path = probe_file(
        tmp_path,
        {"name": "line", "statement": line("statement"), "fields": fields, "ranks": "0-1"},
        {"function": "touch", "ranks": [1], "every": 2, "fields": ["minor_faults"]},
        {"function": "grid::tally", "ranks": [0]},
        {"function": "never", "ranks": [1]},
        {"name": "sync", "calls": line("barrier")},
    )
    trace = openmpi.record(openmpi.launch(openmpi.compile(SOURCE, level)), options=("--probes", path))
    text = path.read_text()
    path.unlink()
    answer = answer_of(trace)
    tables = answer["tables"]
    records = tables["probe.line"]
    assert list(records[0]) == ["rank", "thread", "hit", "start_s", "minor_faults", "resident_level", "cpu"]
    assert columns(records, "rank", "hit") == [(rank, hit) for rank in (0, 1) for hit in range(1, 7)]
    assert all(0 <= row["minor_faults"] - 100 * (row["rank"] + 1) <= 10 for row in records)
    assert columns(tables["probe.touch"], "rank", "hit") == [(1, 1), (1, 3), (1, 5)]
    counts = [("line", 12, 12), ("touch", 6, 3), ("grid::tally", 7, 7), ("never", 0, 0), ("sync", 12, 12)]
    assert columns(tables["definitions"], "probe", "hits", "records") == counts
    assert "'never' was never hit" in only([text for text in answer["warnings"] if "was never hit" in text])
    assert "\n".join(columns(tables["file"], "text")) == text

    faults = columns(records, "minor_faults")
    summary = only(select(tables["summary"], probe="line", field="minor_faults"))
    expected = (12, sum(faults), min(faults), max(faults), 1)
    assert columns([summary], "count", "total", "min", "max", "top_rank") == [expected]
    by_rank = select(tables["ranks"], probe="line", field="minor_faults")
    assert columns(by_rank, "rank", "total") == [(0, sum(faults[:6])), (1, sum(faults[6:]))]
    between = (records[8]["start_s"] + records[9]["start_s"]) / 2
    later = trace.table("probes", "probe.line", "--ranks", "1", "--from", f"{between:.9f}")
    assert later == records[9:]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran_inside_the_launcher(openmpi, tmp_path, level):
    source = "probed_module.F90"
    path = probe_file(
        tmp_path,
        {"function": "Solver::RELAX"},
        {"statement": line("print", source)},
        {"calls": line("barrier", source), "call": "mpi_barrier"},
    )
    command = record_command(tmp_path / "run.trace", [openmpi.compile(source, level)], ("--probes", path))
    trace = Trace(tmp_path / "run.trace", result=openmpi.run(openmpi.launch(*command, ranks=3)))
    assert columns(answer_of(trace)["tables"]["definitions"], "records") == [15, 15, 15]


def test_libraries_are_probed_whether_linked_or_opened_later_and_one_that_never_is_is_warned_of(
    openmpi, tmp_path
):
    linked = openmpi.compile("library.c", "-shared", "-fPIC")
    plugin = openmpi.compile("library.c", "-shared", "-fPIC", "-Dlibrary_barrier=plugin_barrier")
    unused = openmpi.compile("library.c", "-shared", "-fPIC", "-Dlibrary_barrier=unused_barrier")
    path = probe_file(
        tmp_path,
        {"function": "library_barrier"},
        {"function": "plugin_barrier", "binary": str(plugin)},
        {"calls": line("barrier", "library.c"), "binary": str(plugin)},
        {"function": "unused_barrier", "binary": str(unused)},
    )
    command = openmpi.launch(openmpi.compile("modules.c", linked, "-ldl"), "barriers", plugin)
    trace = openmpi.record(command, options=("--probes", path))
    answer = answer_of(trace)
    assert columns(answer["tables"]["definitions"], "records") == [2, 2, 2, 0]
    assert "unused_barrier" in only([text for text in answer["warnings"] if "was never loaded" in text])


@pytest.mark.parametrize(
    "probes, message",
    [
        ([{"statement": line("comment")}], f":2: there is no code .* with code is {line('statement')}$"),
        ([{"statement": "probe.cpp:3"}], ":2: there is no source file .*did you mean 'probed.cpp'"),
        ([{"function": "tuoch"}], ":2: there is no function .*did you mean 'touch'"),
        ([{"calls": line("barrier"), "call": "MPI_Barier"}], "did you mean 'MPI_Barrier'"),
        ([{"function": "main", "binary": "gone"}], ":2: gone: cannot read"),
        ([{"function": "touch", "name": name} for name in "abcde"], ":14: rank 0 would need 5 hardware"),
    ],
)
def test_a_bad_probe_starts_nothing_and_replaces_nothing(openmpi, ring, tmp_path, probes, message):
    old = ring.copy(tmp_path / "old.trace").path
    before = sorted(old.iterdir())
    for folder in (old, tmp_path / "new.trace"):
        options = ("--force", "--probes", probe_file(tmp_path, *probes))
        result = openmpi.run(record_command(folder, [openmpi.compile(SOURCE, "-O2")], options), status=2)
        assert re.search(message, result.stderr.strip()), result.stderr
    assert sorted(old.iterdir()) == before and not (tmp_path / "new.trace").exists()


def test_the_list_agrees_with_objdump_also_from_a_separate_debug_file(openmpi, tmp_path):
    program = shutil.copy(openmpi.compile(SOURCE, "-O2"), tmp_path / "app")
    tables = listed(program)
    ranges = [
        text.split("-")
        for text in only(select(tables["lines"], file=str(PROGRAMS / SOURCE)))["lines"].split(",")
    ]
    lines = {n for ends in ranges for n in range(int(ends[0]), int(ends[-1]) + 1)}
    assert lines == lines_by_objdump(program, SOURCE)
    touch = only(listed(program, "--filter", "TOUCH")["functions"])
    assert (touch["function"], touch["site"]) == ("grid::touch(long)", site(SOURCE, "touch"))

    run(["objcopy", "--only-keep-debug", program, tmp_path / "lines.debug"])
    run(["strip", "--strip-debug", program])
    assert columns(listed(program, "--filter", "touch")["functions"], "function", "site") == [
        ("grid::touch(long)", None)
    ]
    run(["objcopy", f"--add-gnu-debuglink={tmp_path / 'lines.debug'}", program])
    assert listed(program)["lines"] == tables["lines"]


def test_the_viewer_gets_lines_of_the_traces_own_binaries_only(openmpi, tmp_path):
    program = shutil.copy(openmpi.compile(SOURCE, "-O2"), tmp_path / "app")
    with viewing(openmpi.record(openmpi.launch(program)), cwd=tmp_path) as viewer:
        route = f"probe-lines?file={viewer.json('trace')['files'].index(str(PROGRAMS / SOURCE))}"
        assert viewer.json(route) == {"lines": sorted(lines_by_objdump(program, SOURCE))}
        first = line("statement").partition(":")[2]
        offered = viewer.json(f"{route.replace('lines', 'variables')}&first={first}")["variables"]
        assert "argv" in offered["variable"]
        status, body = viewer.get(f"/api/command/probes?list={program}")
        assert status == 400 and b"offers no command" in body
        program.unlink()
        assert viewer.json(route) == {"lines": []}
