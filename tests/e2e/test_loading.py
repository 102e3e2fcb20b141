"""The recorder gets into a process however that starts, and leaves it as it was."""

import ctypes.util
import re
import shlex
import shutil
import sys

import pytest
from harness.paths import PROGRAMS
from harness.processes import run
from harness.traces import columns, only

RING_PAIRS = {(0, 1): (2, 28), (1, 0): (1, 16)}


def script(path, command):
    path.write_text(f"#!/bin/sh\nset -e\nls / >/dev/null\n{shlex.join(map(str, command))}\necho done\n")
    path.chmod(0o755)
    return path


def assert_ring(trace):
    trace.assert_whole(ranks=2)
    assert trace.pairs() == RING_PAIRS
    assert len(list(trace.path.glob("*.log"))) == 2


def test_ranks_started_by_a_script(mpi, tmp_path):
    assert_ring(mpi.record_and_compare(mpi.launch(script(tmp_path / "rank.sh", [mpi.compile("ring.c")]))))


def test_launcher_started_by_a_script(mpi, tmp_path):
    assert_ring(mpi.record_and_compare([script(tmp_path / "job.sh", mpi.launch(mpi.compile("ring.c")))]))


def test_two_programs_in_one_launch(mpi):
    first, second = mpi.compile("ring.c"), mpi.compile("ring.c", "-O0")
    trace = mpi.record_and_compare(mpi.launch(first, ":", "-n", 1, second, ranks=1), "ring.c")
    assert_ring(trace)
    assert columns(trace.events(function="MPI_Bcast"), "site") == [trace.site("bcast")] * 2


def test_a_program_started_without_a_launcher(mpi):
    trace = mpi.record_and_compare([mpi.compile("process.c"), "callback"])
    trace.assert_whole(ranks=1)


def test_children_of_a_rank_add_no_records(mpi):
    trace = mpi.trace("process.c", "children")
    for rank in (0, 1):
        calls = columns(sorted(trace.events(rank=rank), key=lambda call: call["start_s"]), "function")
        # Before that, the libraries that some MPIs bring read files as they are loaded.
        own = calls[calls.index("MPI_Init_thread") :]
        assert own == ["MPI_Init_thread", *3 * ["MPI_Sendrecv_replace"], "MPI_Finalize"]
    assert trace.calls()["MPI_Sendrecv_replace"] == 6
    assert not [row for row in trace.table("io", "sites") if "process.c" in (row["site"] or "")]


def test_input_read_before_main(mpi):
    assert mpi.trace("process.c", "constructor").summary()["messages"] == 2


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal"])
def test_a_preloaded_allocator_stays_loaded(mpi, allocator):
    library = ctypes.util.find_library(allocator) or pytest.skip(f"{allocator} is not installed")
    rank = f'grep -q {allocator} /proc/$$/maps && exec "$0" constructor'
    command = mpi.launch("sh", "-c", rank, mpi.compile("process.c"))
    mpi.record_and_compare(command, env={"LD_PRELOAD": library}).assert_whole(ranks=2)


def test_errno_is_kept_while_the_log_is_written(mpi):
    assert mpi.trace("process.c", "keeps_errno").calls()["MPI_Send"] == 2 * 200_000


def test_calls_from_a_callback_are_nested(mpi):
    trace = mpi.trace("process.c", "callback")
    outer = only(trace.events(rank=0, function="MPI_Finalize", depth=0))
    inner = only(trace.events(rank=0, function="MPI_Barrier", depth=1, site=trace.site("callback")))
    assert outer["start_s"] <= inner["start_s"] <= inner["end_s"] <= outer["end_s"]


@pytest.fixture
def host(mpi):
    """A program that links no MPI."""
    program = mpi.compile("plugin_host.c", "-Wl,--as-needed", "-ldl")
    assert "libmpi" not in run(["ldd", program]).stdout
    return program


def test_mpi_opened_privately_and_called_through_its_handle(mpi, host):
    trace = mpi.record_and_compare(mpi.launch(host, "handle", mpi.library()), "plugin_host.c")
    trace.assert_whole(ranks=2)
    expected = [(f"MPI_{name.title()}", trace.site(name)) for name in ("init", "barrier", "finalize")]
    assert columns(trace.events(rank=1), "function", "site") == expected


def test_mpi_brought_in_by_a_private_plugin(mpi, host):
    assert_ring(mpi.record_and_compare(mpi.launch(host, "plugin", mpi.compile("ring.c", "-shared", "-fPIC"))))


def assert_nothing_recorded(trace, reason):
    # The trace's own path must not supply the word.
    message = trace.result.stderr.replace(str(trace.path), "")
    assert "nothing was recorded" in message and reason in message


def test_a_static_mpi_is_explained(mpich):
    flags = run(["pkg-config", "--cflags", "--static", "--libs", "mpich"]).stdout
    flags = flags.replace("-lmpich", "-l:libmpich.a").split()
    program = mpich.new_directory() / "ring"
    if run(["cc", PROGRAMS / "ring.c", "-o", program, *flags, "-lm"], status=None).returncode != 0:
        pytest.skip("MPICH cannot be linked statically")
    assert_nothing_recorded(mpich.record_and_compare(mpich.launch(program)), "static")


def test_a_program_without_mpi_is_explained(mpi):
    assert_nothing_recorded(mpi.record_and_compare(mpi.launch("echo", "hello")), "MPI")


def test_a_failed_launch_is_not_blamed_on_linking(mpi):
    assert_nothing_recorded(mpi.record(mpi.launch("./mistyped"), status=None), "the command failed")


def test_the_launcher_of_another_mpi_is_suspected(openmpi, mpich, tmp_path):
    source = tmp_path / "empty.c"
    source.write_text("#include <mpi.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n")
    run(["mpicc.mpich", source, "-o", tmp_path / "empty"])
    assert "use the launcher of" in openmpi.record(openmpi.launch(tmp_path / "empty")).result.stderr
    assert "warning" not in mpich.record(mpich.launch(tmp_path / "empty")).result.stderr


@pytest.mark.parametrize("is_linked", [True, False])
def test_a_function_that_the_library_lacks_is_not_found(openmpi, is_linked):
    """The recorder has wrappers for the large counts of MPI 4, which Open MPI 4 lacks."""
    plugin = openmpi.compile("optional_calls.c", "-shared", "-fPIC", "-DPLUGIN")
    program = [openmpi.compile("optional_calls.c", "-Wl,-z,now")]
    if not is_linked:
        library = openmpi.compile("optional_calls.c", "-shared", "-fPIC", "-Wl,-z,now")
        call = "import ctypes as c, sys; a = sys.argv; "
        call += "c.CDLL(a[1]).main(2, (c.c_char_p * 3)(b'', a[2].encode()))"
        program = [sys.executable, "-c", call, library]
    trace = openmpi.record_and_compare(openmpi.launch(*program, plugin, ranks=1))
    assert trace.result.stdout.startswith("1 0 0\n")


def test_thread_sanitizer_finds_the_programs_races_and_no_others(openmpi):
    program = openmpi.compile("checked.c", "-fsanitize=thread")
    launch = openmpi.launch("setarch", "-R", program, ranks=1)  # it needs addresses in a known range
    openmpi.record_and_compare([*launch, "clean"]).assert_whole(ranks=1)
    assert "unguarded" in openmpi.record([*launch, "racy"], status=66).result.stderr


def test_valgrind_finds_nothing_more(mpich):
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    command = mpich.launch("valgrind", "--leak-check=full", mpich.compile("checked.c"), "clean", ranks=1)
    errors = re.compile(r"ERROR SUMMARY: \d+ errors").findall
    mpich.record_and_compare(command, output=lambda result: only(errors(result.stderr))).assert_whole(ranks=1)
