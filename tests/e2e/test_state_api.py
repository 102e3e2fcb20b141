"""Recording state variables through rankscope.h and its C++ and Fortran faces, with and without MPI."""

import signal

import pytest
from harness.paths import BUILD, PROGRAMS, REPOSITORY
from harness.processes import run
from harness.traces import Trace, columns, record_command

LINK = (f"-I{BUILD}/include", f"-L{BUILD}/lib", "-lrankscope", "-pthread")


@pytest.fixture(scope="module")
def record_case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("states")
    run(["cc", "-O2", PROGRAMS / "states.c", "-o", folder / "states", *LINK])

    def record(case, **options):
        command = record_command(folder / case, [folder / "states", case])
        return Trace(folder / case, result=run(command, **options))

    return record


def visits(trace, entity):
    rows = trace.table("states", "states", "--entity", entity, entity=entity)
    return dict(columns(rows, "state", "visits"))


def transitions(trace, entity):
    rows = trace.table("states", "transitions", "--entity", entity)
    return {(row["from"], row["to"]): row["count"] for row in rows}


def test_threads_without_mpi(record_case):
    trace = record_case("threads")
    assert "recorded states on 1 rank" in trace.result.stderr and "warning" not in trace.result.stderr
    trace.assert_whole(1)
    assert trace.summary()["threads"] == 4
    for worker in ("worker 2", "worker 10", "thread 3"):
        assert transitions(trace, worker) == {("a", "b"): 2, ("b", "c"): 2, ("c", "a"): 1}
    assert transitions(trace, "queue") == {("worker 10", "worker 2"): 1, ("worker 2", "nameless"): 1}
    assert visits(trace, "thread 0") == {"lead": 1, "tidy": 1} and not transitions(trace, "thread 0")
    for command in ("info", "report"):
        assert "rankscope states" in " ".join(trace.text(command).split())


def test_phases_without_mpi(record_case):
    trace = record_case("phases")
    trace.assert_whole(1)
    assert ("all", 1) in columns(trace.table("profile", "phases"), "phase", "visits")


def test_a_kill_loses_no_state(record_case):
    trace = record_case("killed", status=-signal.SIGKILL)
    assert not trace.summary()["complete"]
    assert visits(trace, "rank 0") == {"a": 50000, "b": 50000, "c": 50000}


def test_a_pause_keeps_only_the_last_state(record_case):
    trace = record_case("paused")
    assert visits(trace, "rank 0") == {"before": 1, "c": 1, "after": 1}
    assert transitions(trace, "rank 0") == {("c", "after"): 1}
    assert sum(log.stat().st_size for log in trace.path.glob("*.log")) < 100_000


def test_a_forked_child_leaves_the_trace_alone(record_case):
    assert visits(record_case("forks"), "rank 0") == {"a": 2, "b": 2, "c": 2}


@pytest.mark.parametrize("source", ["states_face.cpp", "states_face.F90"])
def test_states_around_mpi(mpi, source):
    trace = mpi.trace(source, flags=LINK)
    assert trace.calls("--phase", "all")["MPI_Barrier"] == 6
    for rank in ("rank 0", "rank 1"):
        assert transitions(trace, rank) == {("start", "meet"): 1, ("meet", "work"): 3, ("work", "meet"): 2}
        assert visits(trace, f"{rank} queue") == {"full": 1}
        assert visits(trace, f"{rank} cleaner") == {"stop": 1}


def test_a_table_of_states_is_recognised():
    trace = Trace(REPOSITORY / "tests/fixtures/states/small.csv")
    assert trace.summary()["duration_s"] == 5
    rows = trace.table("states", "states", entity="worker 10")
    assert dict(columns(rows, "state", "share")) == pytest.approx({"idle": 0.5, "busy": 0.5})
