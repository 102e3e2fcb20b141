"""Chrome and Perfetto JSON, in and out."""

import gzip
import json
from collections import Counter
from pathlib import Path

import pytest
from harness.traces import Trace, columns, rankscope, select
from pytest import approx

SMALL = Path(__file__).parents[1] / "fixtures/chrome/small.json"


def piece(name, ts, dur, **fields):
    return {"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": ts, "dur": dur, **fields}


@pytest.fixture
def written(tmp_path):
    def write(content):
        (tmp_path / "t.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return Trace(tmp_path / "t.json")

    return write


def warnings(trace):
    return " ".join(trace.query("info")["warnings"])


def exported(source, path, *options):
    rankscope("export", source, "--as", "chrome", "-o", path, *options)
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())[
        "traceEvents"
    ]


def test_every_kind_of_event():
    trace = Trace(SMALL)
    assert warnings(trace) == ""
    totals = dict(columns(trace.table("profile", "functions"), "function", "total_s"))
    assert [totals[name] for name in ("main", "saxpy", "write", "step")] == approx([100e-6, 5.5e-6, 70e-6, 0])
    assert trace.pairs() == {(1, 0): (1, 64)}
    assert trace.waited(kind="late_sender", site="halo.c:88") == approx(30e-6)
    assert trace.waited(kind="wait_at_barrier") == approx(20e-6)


@pytest.mark.parametrize("ending", ["]", "", ",\n", ",]"])
def test_the_array_form_needs_no_closing_bracket(written, ending):
    trace = written(json.dumps([piece("a", 0, 1), piece("b", 1, 1)])[:-1] + ending)
    assert trace.calls() == {"a": 1, "b": 1}
    assert warnings(trace) == ""


def test_slices_in_any_order_nest_and_overlaps_keep_their_length(written):
    trace = written([piece("inner", 0, 20), piece("astride", 50, 100), piece("outer", 0, 100)])
    assert columns(trace.events(), "function", "thread", "depth", "end_s") == [
        ("outer", 0, 0, 100e-6),
        ("inner", 0, 1, 20e-6),
        ("astride", 1, 0, 150e-6),
    ]
    assert "overlap without nesting" in warnings(trace)


def test_whole_numbers_may_have_a_point(written):
    assert written(json.loads(SMALL.read_text(), parse_int=float)).pairs() == {(1, 0): (1, 64)}


def test_nanoseconds_since_1970_survive(written):
    events = [
        piece("a", "@.001", 0.002, pid="host", tid="main"),
        piece("b", "@.008", 0.001, pid="host", tid="main"),
    ]
    text = json.dumps(events).replace('"@.001"', "1700000000000000.001").replace("@", "1700000000000000")
    assert columns(written(text).events(), "start_s", "end_s") == [(0, 2e-9), (7e-9, 8e-9)]


def test_unclosed_slices_and_unknown_phases(written):
    trace = written([piece("open", 0, 0, ph="B"), piece("a", 5, 5), piece("o", 6, 0, ph="O")])
    assert columns(trace.events(function="open"), "end_s") == [10e-6]
    assert "events of phase 'O' (1, from event 3)" in warnings(trace)
    assert "stay open until the trace ends (1)" in warnings(trace)


def test_a_cut_file_gives_its_readable_part(written):
    text = SMALL.read_text().split('"launch"')[0]
    trace = written(text)
    assert f"t.json: byte {len(text)}: the file ends within the JSON" in warnings(trace)
    assert columns([trace.summary()], "calls", "complete") == [(4, False)]


def test_a_folder_has_a_file_for_each_rank(tmp_path):
    for name, rank in (("a.json.gz", 1), ("b.json.gz", 0)):
        events = [piece("kernel", 0, 1, pid=0, cat="kernel"), piece(f"step{rank}", 0, 1, pid=50, tid=50)]
        content = {
            "distributedInfo": {"rank": rank},
            "traceEvents": events,
            "baseTimeNanoseconds": 3000 * rank,
        }
        (tmp_path / name).write_bytes(gzip.compress(json.dumps(content).encode()))
    assert columns(Trace(tmp_path).events(thread=0), "rank", "function", "start_s") == [
        (0, "step0", 0),
        (1, "step1", 3e-6),
    ]


@pytest.mark.parametrize(
    "text, error",
    [
        ('{"traceEvents":' + "[" * 100000, "nests more than 256 deep"),
        ('{"traceEvents":["' + "x" * (17 << 20), "longer than 16 MiB"),
        ('{"traceEvents":\n[{"ph" "X"}]}', "line 2, column 8"),
        ('{"traceEvents":[]}', "holds no events"),
    ],
    ids=["depth", "length", "syntax", "empty"],
)
def test_refusals(written, text, error):
    assert error in rankscope("info", written(text).path, status=2).stderr


def test_export_keeps_flows_counters_and_names(tmp_path):
    events = exported(SMALL, tmp_path / "out.json.gz")
    flows = [(e["ph"], e["pid"], e["tid"], e["ts"]) for e in events if e["ph"] in "sf"]
    assert flows == [("s", 1, 0, 40), ("f", 0, 0, 40), ("s", 1, 0, 72), ("f", 1, 1, 80)]
    assert columns(select(events, ph="C"), "name", "args") == [
        ("memory used", {"value": 3}),
        ("memory free", {"value": 5}),
    ]
    assert select(events, name="process_name")[1]["args"] == {"name": "rank 1 (node7)"}


def test_export_applies_filters(tmp_path):
    events = exported(SMALL, tmp_path / "out.json", "--ranks", "0", "--from", "30us", "--to", "48us")
    assert columns(select(events, ph="X"), "name", "ts", "dur") == [
        ("main", 30, 18),
        ("MPI_Recv", 30, 15),
        ("write", 30, 18),
    ]
    assert not select(events, ph="f")


def test_a_recorded_run_reads_back_with_its_messages_and_waits(ring, tmp_path):
    exported(ring.path, tmp_path / "out.json")
    copy = Trace(tmp_path / "out.json")
    assert copy.pairs() == ring.pairs()
    assert copy.calls() == ring.calls()
    assert copy.table("waits", "waits") == ring.table("waits", "waits")


def test_every_public_trace_keeps_its_slices(data):
    files = sorted(data.glob("chrome/*.json"))
    assert files
    for file in files:
        events = json.loads(file.read_text())["traceEvents"]
        # The profiler's own markers, and its copies of the host's calls on streams, are no part of the run.
        own = ("Trace", "gpu_user_annotation", "cuda_sync")
        names = [e["name"] for e in events if e["ph"] == "X" and e["cat"] not in own]
        calls = Trace(file).calls()
        del calls["(wait for gloo)"]
        assert calls == Counter(
            "ProfilerStep" if name.startswith("ProfilerStep#") else name for name in names
        )
        assert Trace(file).summary()["ranks"] == 1
        assert Trace(file).text("report")


@pytest.mark.parametrize(
    "options, error",
    [
        (["-o", "-"], "cannot write to standard output"),
        (["-o", "out", "--from", "2us", "--to", "3us"], "holds no event"),
    ],
)
def test_export_refusals(written, tmp_path, options, error):
    trace = written([piece("a", 0, 1), piece("b", 5, 1)])
    assert error in rankscope("export", trace.path, "--as", "chrome", *options, cwd=tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == [trace.path]


def test_a_running_total_stays_one(tmp_path):
    trace = Trace(SMALL.parents[1] / "paraver/small.prv")
    exported(trace.path, tmp_path / "out.json")
    assert (
        Trace(tmp_path / "out.json").table("counters", "counters")
        == trace.table("counters", "counters")
        != []
    )


def test_ranks_that_were_left_out_are_missing_and_take_no_time(written, tmp_path):
    events = json.loads(SMALL.read_text())["traceEvents"]
    trace = written(
        [
            *events,
            piece("idle", 0, 1, pid=9),
            piece("process_name", 0, 0, ph="M", pid=9, args={"name": "rank 2"}),
        ]
    )
    exported(trace.path, tmp_path / "out.json", "--ranks", "0-1")
    copy = Trace(tmp_path / "out.json")
    assert columns(copy.table("info", "ranks"), "ending") == ["finished", "finished", "missing"]
    late = copy.table("waits", "kinds", kind="late_sender")
    assert columns(late, "share") == [approx(30e-6 / (2 * copy.summary()["duration_s"]))]


def test_a_counter_keeps_its_unit(written, tmp_path):
    about = piece("counter_description", 0, 0, ph="M", args={"name": "heat", "unit": "J"})
    trace = written([about, piece("a", 0, 2), piece("heat", 1, 0, ph="C", args={"value": 3})])
    exported(trace.path, tmp_path / "out.json")
    assert columns(Trace(tmp_path / "out.json").table("counters", "counters"), "unit") == ["J"]
