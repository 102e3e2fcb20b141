"""One recorder follows whichever MPI the program has loaded, and whatever that has."""

import re
import shutil
from pathlib import Path

import pytest
from harness.paths import BUILD
from harness.processes import run
from harness.traces import columns, hazards, only


def test_the_trace_names_the_library(mpi):
    about = only(mpi.trace("ring.c").table("info", "run"))
    assert (about["mpi"], about["mpi_path"]) == (mpi.abi, str(Path(mpi.library()).resolve()))
    assert mpi.version() in about["mpi_library"] and len(about["mpi_library"]) < 50


def test_the_analysis_runs_on_the_launchers_own_mpi(mpi, ring, tmp_path):
    rank = ["env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={tmp_path}/loaded", BUILD / "bin" / "rankscope-mpi"]
    result = mpi.run(mpi.launch(*rank, "waits", ring.path), env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert result.stdout == ring.text("waits")
    opened = [
        name for file in tmp_path.iterdir() for name in re.findall(r"opening file=(\S+)", file.read_text())
    ]
    assert [mpi.is_installed_in(name) for name in opened if "/libmpi." in name or "/libmpich." in name] == [
        True
    ] * 2


def test_a_library_is_known_under_the_name_of_another(mpich, tmp_path):
    """Both the file and the name within it become Open MPI's."""
    library = Path(mpich.library())
    for source, name in (library, "libmpi.so.40"), (mpich.compile("ring.c"), "ring"):
        renamed = source.read_bytes().replace(
            library.name.encode(), b"libmpi.so.40".ljust(len(library.name), b"\0")
        )
        Path(shutil.copy(source, tmp_path / name)).write_bytes(renamed)
    trace = mpich.record(mpich.launch(tmp_path / "ring"), env={"LD_LIBRARY_PATH": str(tmp_path)})
    trace.assert_whole(ranks=2)
    assert columns(trace.table("info", "run"), "mpi", "mpi_path") == [
        ("mpich", str(tmp_path / "libmpi.so.40"))
    ]


def test_a_program_on_an_unknown_abi_runs_unrecorded(openmpi, tmp_path):
    (tmp_path / "mpi.c").write_text(
        "int MPI_Init(void) { return 7; }\nint PMPI_Comm_rank(void) { return 0; }\n"
    )
    (tmp_path / "app.c").write_text("int MPI_Init(void);\nint main(void) { return MPI_Init(); }\n")
    run(["cc", "-shared", "-fPIC", "mpi.c", "-o", "libmpi.so"], cwd=tmp_path)
    run(["cc", "app.c", tmp_path / "libmpi.so", "-o", "app"], cwd=tmp_path)
    assert (
        f"runs unrecorded: its MPI ({tmp_path}/libmpi.so)"
        in openmpi.record([tmp_path / "app"], status=7).result.stderr
    )


@pytest.mark.parametrize(
    "case, function, message_bytes",
    [
        ("PERSISTENT", "MPI_Allreduce_init", []),
        ("PARTITIONED", "MPI_Psend_init", [128]),
        ("BUFFER", "MPI_Comm_flush_buffer", [16]),
        ("STATUS_ALL", "MPI_Request_get_status_all", [16]),
        ("STATUS_ANY", "MPI_Request_get_status_any", [16]),
        ("STATUS_SOME", "MPI_Request_get_status_some", [16]),
    ],
)
def test_waits_in_newer_calls(mpi, case, function, message_bytes):
    if function not in mpi.functions():
        pytest.skip(f"it lacks {function}")
    trace = mpi.trace("newer_calls.c", "newer", flags=(f"-D{case}",))
    times = trace.measured("wait")
    assert trace.calls()[function] > 0 and columns(trace.messages(), "bytes") == message_bytes
    waits = [row for row in trace.table("waits", "waits", rank=0) if row["kind"] != "wait_at_barrier"]
    lateness = times[1].enter - times[0].enter
    # Time without a core may fall between two polls, so only the time on a core is certain to be waiting.
    on_core = re.search(r"on a core (\S+)", trace.result.stderr)
    least = 0.7 * min(float(on_core[1]), lateness) if on_core else lateness - 0.08
    assert least <= sum(columns(waits, "seconds")) <= lateness + 0.08


@pytest.mark.parametrize("kind, function", [("arrivals", "MPI_Parrived"), ("wildcards", "MPI_Isendrecv")])
def test_what_a_newer_call_hides_is_named(mpi, kind, function):
    if function not in mpi.functions():
        pytest.skip(f"it lacks {function}")
    trace = mpi.record(mpi.launch(mpi.compile("newer_calls.c", f"-D{kind.upper()}"), "newer"))
    assert columns(trace.table("report", "unseen"), "kind", "ranks") == [(kind, [0])]
    assert hazards(trace) == []


def test_a_session(mpi):
    if "MPI_Session_init" not in mpi.functions():
        pytest.skip("it has no sessions")
    assert mpi.trace("session.c").pairs() == {(0, 1): (1, 4), (1, 0): (1, 4)}


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_an_unknown_function_is_timed_and_named_if_it_is_called(mpi, binding):
    library = mpi.compile("extended_mpi.c", "-DLIBRARY", "-shared", "-fPIC")
    trace = mpi.trace("extended_mpi.c", "novel", flags=(library, f"-Wl,-z,{binding}"))
    unseen = only(trace.table("info", "unseen", kind="unknown_functions"))
    assert unseen["ranks"] == [0] and "know MPIX_Meet, so" in unseen["detail"]
    events = trace.events(rank=0)
    assert columns(events, "function") == ["MPI_Init_thread", "MPIX_Meet", "MPI_Finalize"]
    assert events[1]["site"] == trace.site("meet")


def with_deep_plugin(mpi, case):
    plugin = mpi.compile("deep_plugin.c", "-DPLUGIN", "-shared", "-fPIC")
    command = mpi.launch(mpi.compile("deep_plugin.c", "-fPIC"), case)
    return mpi.record_and_compare(command, "deep_plugin.c", env={"PLUGIN": str(plugin)}), plugin


@pytest.mark.parametrize("case", ["now_bound", "lazily_bound"])
def test_a_plugin_with_deep_binding_is_recorded(mpi, case):
    trace, _ = with_deep_plugin(mpi, case)
    assert columns(trace.events(function="MPI_Allreduce"), "site") == [trace.site("allreduce")] * 4
    assert trace.table("info", "unseen", kind="plug_ins") == []


def test_a_plugin_that_ran_before_it_could_be_rebound_is_named(mpi):
    trace, plugin = with_deep_plugin(mpi, "self_announced")
    assert str(plugin) in only(trace.table("info", "unseen", kind="plug_ins"))["detail"]
