"""Paraver traces: a small one whose answers follow from the definitions, and public ones."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from harness.traces import Trace, columns, only, rankscope
from pytest import approx

SMALL = Path(__file__).parents[1] / "fixtures/paraver/small.prv"
HEADER = "#Paraver (01/01/2024 at 12:00):1000_ns:1(2):1:2(1:1,1:1),1\nc:1:1:2:1:2\n"


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "t.prv").write_text(text)
        shutil.copy(SMALL.with_suffix(".pcf"), tmp_path / "t.pcf")
        return Trace(tmp_path / "t.prv")

    return write


def warnings(trace):
    return " ".join(trace.query("info")["warnings"])


def test_calls_messages_and_names():
    trace = Trace(SMALL)
    assert trace.query("info")["warnings"] == []
    assert columns([trace.summary()], "ranks", "threads", "calls", "duration_s") == [(2, 3, 5, 1e-6)]
    assert trace.pairs() == {(1, 0): (1, 64)}
    assert trace.calls()["solve_all"] == 2
    assert columns(trace.table("info", "ranks"), "host") == ["node7", "node7"]


def test_waits_fall_on_the_completing_call_and_follow_the_root():
    waits = columns(Trace(SMALL).table("waits", "waits"), "kind", "rank", "site", "seconds")
    assert waits == [
        ("late_sender", 0, "halo.c:88", approx(250e-9)),
        ("late_broadcast", 0, None, approx(200e-9)),
    ]


def test_useful_time_is_the_running_state_over_the_whole_trace():
    row = only(Trace(SMALL).table("efficiency", "efficiency"))  # the ranks run for 400 and 800 of 1000 ns
    assert (row["parallel"], row["load_balance"], row["communication"]) == approx((0.6, 0.75, 0.8))
    row = only(Trace(SMALL).table("efficiency", "efficiency", "--to", "200ns"))
    assert row["parallel"] == approx((140 + 200) / 2 / 200)


def test_counters_add_up(tmp_path):
    rankscope("export", SMALL, "--as", "chrome", "-o", tmp_path / "out.json")
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    readings = [(e["name"], e["ts"], e["args"]["value"]) for e in events if e["ph"] == "C"]
    assert readings == [("PAPI_TOT_INS", 0.05, 10), ("PAPI_TOT_INS", 0.4, 40)]


def test_gzipped_under_any_name_and_without_companions(tmp_path):
    (tmp_path / "run").write_bytes(gzip.compress(SMALL.read_bytes().replace(b"\n", b"\r\n")))
    trace = Trace(tmp_path / "run")
    assert trace.waited(kind="late_sender") == approx(250e-9)
    assert trace.calls()["MPI_Wait"] == 1
    assert "no .pcf file" in warnings(trace)


def test_a_header_without_a_unit_counts_microseconds(written):
    assert written(SMALL.read_text().replace("_ns", "")).waited(kind="late_sender") == approx(250e-6)


def test_a_second_application_gets_the_next_ranks(written):
    trace = written("#Paraver (d):10_ns:0:2:1(1:1),0:1(1:1),0\n1:1:1:1:1:0:10:1\n1:1:2:1:1:0:5:1\n")
    assert columns(trace.table("efficiency", "ranks"), "rank", "useful_s") == [(0, 10e-9), (1, 5e-9)]


def test_a_chop_through_a_collective_does_not_shift_the_later_ones(written):
    def barrier(task, enter, leave):
        return f"2:1:1:{task}:1:{enter}:50000002:8:50100004:1\n2:1:1:{task}:1:{leave}:50000002:0\n"

    trace = written(
        HEADER
        + "2:1:1:1:1:20:50000002:0\n"
        + barrier(2, 10, 20)
        + barrier(1, 100, 310)
        + barrier(2, 300, 310)
    )
    assert columns(trace.table("waits", "waits"), "rank", "seconds") == [(0, approx(200e-9))]


def test_a_cut_file_gives_its_readable_part(written):
    trace = written(SMALL.read_text().split("2:2:1:2:1:700")[0] + "2:2:1:2:1:7")
    assert "t.prv:20: the file ends within a line" in warnings(trace)
    assert not trace.summary()["complete"]
    assert trace.waited(kind="late_sender") == approx(250e-9)


def test_unknown_and_malformed_records_are_counted(written):
    text = warnings(
        written(SMALL.read_text() + "2:1:1:1:1:990:77000000:1:77000000:2\n1:1:1:4000000000:1:0:1:1\n")
    )
    assert "events of type 77000000 (2)" in text
    assert "a thread that the header lacks (1, from line 26)" in text


@pytest.mark.parametrize(
    "text, error",
    [
        (
            "#Paraver (d):10_ns:0:1:4000000000(1:1)\n",
            "t.prv:1:24: in the Paraver header, expected the number of tasks",
        ),
        (HEADER + "1" * (17 << 20), "t.prv:3: the line is longer than 16 MiB"),
        (HEADER + "2:1:1:1:1:5:60000019:1\n" * 10001, "nest more than 10000 deep"),
        (HEADER, "holds no events"),
    ],
    ids=["tasks", "line", "depth", "empty"],
)
def test_refusals(written, text, error):
    assert error in rankscope("info", written(text).path, status=2).stderr


def test_every_running_thread_counts(written):
    states = "1:1:1:1:1:0:1000:1\n1:1:1:1:2:0:200:2\n1:1:1:1:2:200:500:1\n1:1:1:1:2:500:600:5\n"
    trace = written("#Paraver (01/01/2024 at 12:00):1000_ns:1(2):1:1(2:1),0\n" + states)
    row = only(trace.table("efficiency", "efficiency"))
    assert (row["threads"], row["parallel"], row["mpi_parallel"]) == approx((2, (1000 + 300) / 2000, 1))
    assert row["thread_balance"] is None and columns(trace.table("report", "unseen"), "kind") == [
        "thread_waits"
    ]


def test_the_waits_of_openmp(written):
    # The worker joins at 120, holds a lock until 400 and is done at 500. The first thread is done at 900.
    states = {1: [(0, 100), (110, 200), (410, 900), (910, 1000)], 2: [(120, 150), (151, 400), (401, 500)]}
    events = [
        (1, 100, "60000001:3"),
        (1, 110, "60000018:3"),
        (2, 120, "60000018:3"),
        (2, 150, "60000006:3"),
        (2, 151, "60000006:6:60000032:77"),
        (1, 200, "60000006:3"),
        (2, 400, "60000006:5"),
        (2, 401, "60000006:0:60000032:0"),
        (1, 410, "60000006:6:60000032:77"),
        (2, 500, "60000018:0"),
        (1, 900, "60000018:0"),
        (1, 910, "60000001:0"),
    ]
    lines = [f"1:1:1:1:{thread}:{begin}:{end}:1" for thread in states for begin, end in states[thread]]
    lines += [f"2:1:1:1:{thread}:{time}:{pairs}" for thread, time, pairs in events]
    trace = written("#Paraver (01/01/2024 at 12:00):1000_ns:1(2):1:1(2:1),0\n" + "\n".join(lines) + "\n")
    waits = {(row["kind"], row["thread"]): row["seconds"] for row in trace.table("waits", "waits")}
    assert waits == approx({("lock_contention", 0): 200e-9, ("wait_at_thread_barrier", 1): 400e-9})
    assert columns(trace.table("efficiency", "regions"), "count", "threads") == [(1, 2)]
    assert trace.table("report", "unseen") == []


def test_imagemagick_has_its_published_efficiencies(data):
    runs = [data / f"paraver/imagemagick/omp{threads}.prv.gz" for threads in (1, 4)]
    rows = json.loads(rankscope("efficiency", *runs, "--format", "json").stdout)["tables"]["efficiency"]
    found = [100 * share for row in columns(rows, "parallel", "computation_scaling") for share in row]
    assert found == approx([99.5348, 100, 48.8539, 87.53], abs=0.01)


def test_epoch_has_its_published_efficiencies(data):
    runs = [data / f"paraver/epoch/epoch_{ranks}proc.prv.gz" for ranks in (1, 2, 4, 8)]
    rows = json.loads(rankscope("efficiency", *runs, "--format", "json").stdout)["tables"]["efficiency"]
    published = [
        (99.9256, 100, 99.9256, 100),
        (99.3783, 99.7609, 99.6164, 95.5003),
        (97.3500, 98.6876, 98.6446, 92.3904),
        (95.7077, 98.2807, 97.3820, 81.3409),
    ]
    found = columns(rows, "parallel", "load_balance", "communication", "computation_scaling")
    assert [[100 * share for share in row] for row in found] == [approx(row, abs=0.01) for row in published]
    replayed = [(100, 99.9256), (99.8424, 99.7737), (99.2035, 99.4366), (98.2820, 99.0843)]
    found = columns(rows, "serialisation", "transfer")
    assert [[100 * share for share in row] for row in found] == [approx(row, abs=0.02) for row in replayed]


def test_every_public_trace_has_a_message_for_each_communication_record(data):
    files = sorted(data.glob("paraver/*/*.prv*"))
    assert files
    for file in files:
        text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert columns([Trace(file).summary()], "messages", "unmatched") == [(text.count(b"\n3:"), 0)]
        assert Trace(file).text("report")


def test_a_folder_stands_for_its_only_trace(tmp_path):
    assert Trace(SMALL.parent).calls() == Trace(SMALL).calls()
    for name in ("a.prv", "b.prv"):
        shutil.copy(SMALL, tmp_path / name)
    assert "holds 2 Paraver traces; name one" in rankscope("info", tmp_path, status=2).stderr


@pytest.mark.parametrize("suffix", [".pcf", ".row"])
def test_a_companion_names_its_trace(suffix):
    assert f"name {SMALL} instead" in rankscope("info", SMALL.with_suffix(suffix), status=2).stderr
