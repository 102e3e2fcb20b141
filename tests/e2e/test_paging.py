"""Counters of memory, `record --faults` and `paging`, against planted faults and getrusage."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.paths import BUILD, RANKSCOPE, REPOSITORY
from harness.processes import run
from harness.traces import Trace, columns, only, select

PLANTED = 20_000
FILE_PAGES = 2_000


def record(mpi, case, *options, ranks=2, before=(), **run_options):
    command = mpi.launch(*before, mpi.compile("paging.c"), case, ranks=ranks)
    return mpi.record(command, "paging.c", options, **run_options)


def tables_with_faults(trace):
    answer = trace.query("paging")
    if not answer["tables"]["regions"] and any("were refused" in text for text in answer["warnings"]):
        pytest.skip("perf events are forbidden here")
    return answer["tables"]


def usage(trace, moment, rank):
    """The program's own getrusage: minor and major faults."""
    return tuple(map(int, re.search(rf"usage {moment} {rank} (\d+) (\d+)", trace.result.stderr).groups()))


def assert_totals_are_getrusage(trace, tables):
    for row in tables["ranks"]:
        minor, major = usage(trace, "exit", row["rank"])
        # The recorder reads last, after the libraries' destructors.
        assert minor <= row["minor"] <= minor + 50
        assert major <= row["major"] <= major + 2
        sites = select(tables["sites"], rank=row["rank"])
        assert [sum(columns(sites, kind)) for kind in ("minor", "major")] == [row["minor"], row["major"]]


def assert_burst_is_charged(trace):
    tables = tables_with_faults(trace)
    row = only(select(tables["sites"], site=trace.site("burst")))
    assert (row["rank"], row["major"]) == (1, 0)
    assert row["minor"] == pytest.approx(PLANTED, rel=0.02)
    assert row["seconds"] > 0
    assert tables["regions"][0]["region"].startswith("anonymous mapping of ")
    assert_totals_are_getrusage(trace, tables)


def test_a_burst_is_charged_to_its_line(mpi):
    assert_burst_is_charged(record(mpi, "burst", "--faults"))


def test_the_others_wait_is_charged_to_the_burst(openmpi):
    trace = record(openmpi, "delay", "--faults")
    tables_with_faults(trace)
    on_core = float(re.search(r"share on a core (\S+)", trace.result.stderr)[1])
    trace.assert_wait_is_charged("paging", "burst", "Delay by paging", at_least=on_core / 2)


def test_a_user_who_is_not_root_gets_the_same(openmpi):
    if os.geteuid() != 0:
        pytest.skip("the other tests run without root already")
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        for file in (RANKSCOPE, openmpi.recorder):
            (home / file.relative_to(BUILD)).parent.mkdir(parents=True)
            shutil.copy(file, home / file.relative_to(BUILD))
        command = openmpi.launch(shutil.copy(openmpi.compile("paging.c"), home), "burst")
        nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", home / "bin" / "rankscope"]
        result = run(
            [*nobody, "record", "--faults", "-o", "run.trace", "--", *command],
            env=openmpi.environment | {"HOME": name, "TMPDIR": name},
            cwd=home,
        )
        assert_burst_is_charged(Trace(home / "run.trace", "paging.c", result))


@pytest.mark.parametrize("options", [(), ("--faults", "--sampler", "timer")], ids=["default", "fallback"])
def test_counters_alone_show_the_burst(openmpi, options):
    trace = record(openmpi, "burst", *options)
    answer = trace.query("paging")
    tables = answer["tables"]
    assert any("counts but no lines" in text for text in answer["warnings"]) == bool(options)
    assert set(columns(tables["sites"], "site", "what")) == {
        (None, "before recording began"),
        (None, "not attributed"),
    }
    assert_totals_are_getrusage(trace, tables)
    assert sum(columns(select(tables["peaks"], rank=1), "faults")) >= 0.98 * PLANTED
    assert sum(columns(select(tables["peaks"], rank=0), "faults")) < 0.1 * PLANTED
    quiet, busy = columns(tables["ranks"], "peak_resident_bytes")
    assert busy - quiet == pytest.approx(PLANTED * 4096, rel=0.05)


def test_faults_in_libraries_threads_and_system_calls(openmpi):
    trace = record(openmpi, "places", "--faults", ranks=1)
    tables = tables_with_faults(trace)
    for marker, pages in {"memset": 3000, "bss": 1000, "heap": 400, "thread": 1000}.items():
        assert only(select(tables["sites"], site=trace.site(marker)))["minor"] == pytest.approx(
            pages, rel=0.02
        )
    assert only(select(tables["sites"], what="in system calls"))["minor"] == pytest.approx(5000, rel=0.02)
    regions = dict(columns(tables["regions"], "region", "minor"))
    assert regions["[heap]"] >= 399
    assert regions["in_bss (static)"] == pytest.approx(1000, rel=0.02)


def test_faults_are_named_by_their_arrays_and_summed_over_ranks(openmpi):
    trace = record(openmpi, "arrays", "--faults")
    tables = tables_with_faults(trace)
    line = {marker: Path(trace.site(marker)).name for marker in ("named", "wrapper", "unnamed")}
    names = [
        f"field, allocated at {line['named']}",
        f"allocated at {line['wrapper']}, called from {line['unnamed']}",
    ]
    assert columns(tables["arrays"], "region")[:2] == names
    assert columns(tables["arrays"], "minor")[:2] == pytest.approx([2 * 2000, 3000], rel=0.02)
    assert columns(tables["lines"], "site", "ranks")[:2] == [
        (trace.site("both"), [0, 1]),
        (trace.site("one"), [1]),
    ]
    assert columns(tables["sites"], "site")[:2] == [trace.site("both")] * 2


def test_the_heaps_peak_needs_no_option_and_temporaries_no_room(openmpi):
    trace = record(openmpi, "arrays")
    rows = trace.table("paging", "heap")
    expected = [(trace.site("named"), 2 * 2000 * 4096, 2), (trace.site("wrapper"), 3000 * 4096, 1)]
    expected += [(trace.site("temporary"), 1 << 20, 1)]  # on rank 0, where it makes the peak
    assert columns(rows, "site", "bytes", "blocks") == expected
    assert rows[1]["called_from"] == trace.site("unnamed")
    assert sum(log.stat().st_size for log in trace.path.glob("*.log")) < 500_000


def test_input_read_through_a_mapping(openmpi):
    directory = openmpi.new_directory()
    trace = record(openmpi, "mapped", "--faults", cwd=directory)
    tables = tables_with_faults(trace)
    major = usage(trace, "after", 1)[1] - usage(trace, "before", 1)[1]
    if major < FILE_PAGES / 2:
        pytest.skip("this file system keeps its files in memory")
    for row in (
        only(select(tables["sites"], site=trace.site("mapped"))),
        only(select(tables["regions"], region=str(directory / "input.bin"))),
    ):
        assert row["rank"] == 1
        assert row["major"] == pytest.approx(major, rel=0.02)
    assert only(select(tables["ranks"], rank=1))["storage_read_bytes"] >= major * 4096
    assert_totals_are_getrusage(trace, tables)
    assert not any(
        row["bytes_read"] for row in trace.table("io", "files") if row["path"].endswith("input.bin")
    )


def test_faults_that_find_no_room_are_counted(openmpi):
    trace = record(openmpi, "unattended", "--faults", ranks=1)
    tables = tables_with_faults(trace)
    kept = only(select(tables["sites"], site=trace.site("unattended")))["minor"]
    lost = only(select(tables["sites"], what="lost"))["minor"]
    assert kept + lost == pytest.approx(2 * PLANTED, rel=0.02)
    assert any("found no room" in text for text in trace.query("paging")["warnings"])


def test_version_1_opens_without_its_binary(tmp_path):
    """The case `places`, whose loops touch these many pages."""
    trace = Trace(REPOSITORY / "tests/fixtures/v1/faults").copy(tmp_path / "copy")
    tables = trace.query("paging")["tables"]
    assert columns(tables["sites"], "caller", "minor")[0] == ("places", 3000)
    assert only(select(tables["sites"], caller="touch_in_thread"))["minor"] == 1000
    assert only(select(tables["sites"], what="in system calls"))["minor"] == pytest.approx(5000, rel=0.02)
