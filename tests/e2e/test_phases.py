"""Marked phases, pauses, groups of functions, call paths, and the iterations of unmarked programs."""

import pytest
from harness.paths import BUILD, REPOSITORY
from harness.traces import Trace, columns, only, rankscope, select

LINK = (f"-I{BUILD}/include", f"-L{BUILD}/lib", "-lrankscope")


def marked(mpi, case):
    return mpi.trace("phases.c", case, flags=LINK)


def recorded(mpi, case, *options):
    return mpi.record(mpi.launch(mpi.compile("phases.c", *LINK), case), "phases.c", options)


def visits(trace):
    return dict(columns(trace.table("profile", "phases"), "phase", "visits"))


def matched_sizes(trace):
    """The sizes of the matched messages, after checking that both ends of each agree on it."""
    received = dict(columns(trace.events(rank=1, function="MPI_Recv"), "end_s", "bytes"))
    messages = [row for row in trace.messages() if row["receive_end_s"] is not None]
    assert all(received.get(row["receive_end_s"], row["bytes"]) == row["bytes"] for row in messages)
    return columns(messages, "bytes")


def path_of(tree, node):
    return ([] if node["parent"] is None else path_of(tree, tree[node["parent"]])) + [node["name"]]


def test_phases_nest(mpi):
    trace = marked(mpi, "nested")
    assert visits(trace).items() >= {"all": 1, "all/solve": 1, "all/solve/halo": 3, "all/halo": 1}.items()
    assert trace.calls("--phase", "solve") == {"MPI_Barrier": 6, "MPI_Bcast": 6}
    assert trace.calls("--phase", "solve/halo") == {"MPI_Barrier": 6}
    assert trace.calls("--phase", "halo") == {"MPI_Barrier": 8}
    assert trace.calls("--phase", "halo:2-3") == {"MPI_Barrier": 4}
    assert trace.query("info")["warnings"] == []


@pytest.mark.parametrize("source", ["scoped_phases.cpp", "module_phases.F90"])
def test_the_other_faces(openmpi, source):
    trace = openmpi.trace(source, flags=LINK)
    assert visits(trace).items() >= {"solve": 1, "solve/halo": 3}.items()
    assert trace.calls("--phase", "solve") == {"MPI_Barrier": 6}
    assert trace.calls()["MPI_Barrier"] == 8


def test_a_phase_may_begin_before_mpi_init(openmpi):
    trace = marked(openmpi, "nested")
    calls = trace.calls("--phase", "all")
    assert (calls["MPI_Barrier"], calls["MPI_Bcast"], calls["MPI_Finalize"]) == (8, 6, 2)


def test_a_mismatched_end_closes_the_phases_within_and_warns(openmpi):
    trace = marked(openmpi, "mismatched")
    assert trace.calls("--phase", "inner") == trace.calls("--phase", "outer") == {"MPI_Barrier": 2}
    assert "'outer' ends before a phase within it" in only(trace.query("info")["warnings"])


def test_an_unknown_phase_is_refused_with_the_choices(openmpi):
    error = rankscope("waits", marked(openmpi, "nested").path, "--phase", "solv", status=2).stderr
    assert "all/solve/halo" in error and "did you mean 'solve'?" in error


def test_messages_and_collectives_match_after_pauses_at_different_moments(mpi):
    trace = recorded(mpi, "pauses")
    assert matched_sizes(trace) == [1, 2, 5, 9, 10]
    first, last = sorted(trace.events(site=trace.site("after_pauses")), key=lambda row: row["start_s"])
    expected = min(last["start_s"], first["end_s"]) - first["start_s"]
    assert trace.waited(site=trace.site("after_pauses")) == pytest.approx(expected, abs=1e-6)
    report = trace.query("report")
    assert "paused" in only(report["warnings"])


@pytest.mark.parametrize("form", ["chrome", "otf2"])
@pytest.mark.parametrize("words", [["pauses"], ["resumes", "--only", "p2p"]])
def test_unrecorded_time_stays_so_in_an_export(openmpi, tmp_path, form, words):
    trace = recorded(openmpi, *words)
    rankscope("export", trace.path, "--as", form, "-o", tmp_path / "out")
    copy = Trace(tmp_path / "out")
    ours, theirs = (
        dict(columns(one.table("profile", "time"), "category", "seconds")) for one in (trace, copy)
    )
    assert theirs["unrecorded"] == pytest.approx(ours["unrecorded"], abs=1e-6) and ours["unrecorded"] > 0
    assert (theirs["computation"] is None) == ("--only" in words)
    if "pauses" in words:
        assert {1, 2, 9, 10} <= set(matched_sizes(copy))
        site = trace.site("after_pauses")
        assert copy.waited(site=site) == pytest.approx(trace.waited(site=site), abs=1e-6)


def test_a_recording_may_begin_paused(mpi):
    trace = recorded(mpi, "resumes", "--paused")
    assert matched_sizes(trace) == [3, 4]
    assert trace.calls()["MPI_Barrier"] == 4


@pytest.mark.parametrize(
    "group, expected",
    [("p2p", {"MPI_Send": 4, "MPI_Recv": 4}), ("collectives", {"MPI_Barrier": 8})],
)
def test_only_the_chosen_groups_are_recorded(openmpi, group, expected):
    trace = recorded(openmpi, "resumes", "--only", group)
    assert trace.calls() == expected | {"MPI_Init_thread": 2, "MPI_Finalize": 2}
    assert group in only(trace.query("info")["warnings"])


def test_callers_tell_the_users_of_a_wrapper_apart(mpi):
    trace = recorded(mpi, "wrapped", "--callers")
    tree = trace.table("profile", "tree")
    barriers = select(tree, name="MPI_Barrier")
    assert {tuple(path_of(tree, node)[-4:-1]): node["calls"] for node in barriers} == {
        ("wrapped", "predict", "synchronise"): 2,
        ("wrapped", "correct", "synchronise"): 6,
    }
    assert {path_of(tree, node)[0] for node in barriers} == {"main"}
    sites = trace.table("profile", "sites", function="MPI_Barrier")
    assert columns(sites, "site", "calls") == [(trace.site("wrapper"), 8)]


def test_samples_name_the_function_and_line_that_compute(openmpi):
    trace = recorded(openmpi, "computes")
    assert columns(trace.table("profile", "computation"), "function", "site")[0] == (
        "burn",
        trace.site("burn"),
    )
    tree = trace.table("profile", "tree")
    assert path_of(tree, only(select(tree, name="burn")))[-2:] == ["computes", "burn"]


def test_the_iterations_of_heat_are_its_steps(openmpi):
    trace = openmpi.record(
        openmpi.launch(openmpi.compile(REPOSITORY / "examples/heat/heat.c"), "--steps", 60)
    )
    assert columns(trace.table("efficiency", "iterations"), "iteration") == list(range(1, 61))
    step = {"MPI_Irecv": 4, "MPI_Isend": 4, "MPI_Waitall": 2, "MPI_Allreduce": 2}
    for number in (1, 30, 60):
        assert trace.calls("--phase", f"iteration:{number}") == step
    assert trace.calls("--phase", "setup") == {"MPI_Init": 2}
    assert trace.calls("--phase", "finish") == {"MPI_Finalize": 2}
