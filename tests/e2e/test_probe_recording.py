"""What probes record, against the counts that programs/probed.* plant."""

import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from harness.paths import BUILD, PROGRAMS, REPOSITORY, site
from harness.processes import run
from harness.traces import Trace, columns, only, record_command

LINK = (f"-I{BUILD}/include", f"-L{BUILD}/lib", "-lrankscope")
FAULTS = ["minor_faults"]
BYTES = ["bytes_read", "bytes_written"]


def at(marker):
    return site("probed.c", marker)


def write_probes(folder, probes):
    path = folder / "probes.toml"
    tables = [{"name": name} | keys for name, keys in probes.items()]
    lines = [["[[probe]]", *(f"{key} = {json.dumps(value)}" for key, value in t.items())] for t in tables]
    path.write_text("".join(line + "\n" for table in lines for line in table))
    return path


def skip_without_breakpoints(trace):
    if "gives no hardware breakpoints" in trace.result.stderr:
        pytest.skip("this machine allows no hardware breakpoints")
    return trace


def record(mpi, case, probes, ranks=1, flags=(), source="probed.c", **options):
    """The run must print and end as it does without rankscope."""
    command = mpi.launch(mpi.compile(source, *LINK, *flags), case, ranks=ranks)
    chosen = ("--probes", write_probes(mpi.new_directory(), probes)) if probes else ()
    return skip_without_breakpoints(mpi.record_and_compare(command, source, chosen, **options))


def records(trace, name, *fields, **where):
    return columns(trace.table("probes", f"probe.{name}", **where), *fields)


def tally(trace, name):
    return only(columns(trace.table("probes", "definitions", probe=name), "hits", "records", "lost"))


def assert_faults(found, planted):
    """The first run of some code, or a deeper stack, may add a fault of its own."""
    assert len(found) == len(planted)
    assert all(0 <= one - other <= 3 for one, other in zip(found, planted)), found


PLANTED = {
    "touch": {"statement": at("touch"), "fields": FAULTS + BYTES + ["resident:change"]},
    "copy": {"statement": at("copy"), "fields": BYTES},
    "step": {"phase": "step", "fields": BYTES + ["cpu_time", "cpu"]},
    "barrier": {"calls": at("barrier")},
}


def assert_planted(trace):
    sizes = [(100, 100), (200, 200), (300, 300)]
    for rank in (0, 1):
        faults = records(trace, "touch", *FAULTS, rank=rank)
        assert_faults(faults, [1000 + rank, 2000 + rank, 3000 + rank])
        assert faults[1:] == [2000 + rank, 3000 + rank]
        assert records(trace, "touch", *BYTES, rank=rank) == [(0, 0)] * 3
        assert records(trace, "copy", *BYTES, rank=rank) == sizes
        assert records(trace, "step", *BYTES, rank=rank) == sizes
        assert records(trace, "barrier", "hit", rank=rank) == [1, 2, 3]
    assert min(records(trace, "touch", "resident_change")) > 500 * 4096
    assert min(records(trace, "step", "cpu_time")) > 0


@pytest.mark.parametrize("flags", [(), ("-O0", "-no-pie")], ids=["optimised", "plain"])
def test_planted_faults_and_bytes(openmpi, flags):
    assert_planted(record(openmpi, "planted", PLANTED, ranks=2, flags=flags))


@pytest.mark.skipif(os.getuid() != 0, reason="the other tests already run without root")
def test_needs_no_root(openmpi):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        for file in (BUILD / "bin" / "rankscope", openmpi.recorder):
            (home / file.relative_to(BUILD)).parent.mkdir(parents=True)
            shutil.copy(file, home / file.relative_to(BUILD))
        command = openmpi.launch(shutil.copy(openmpi.compile("probed.c", *LINK), home), "planted")
        nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", home / "bin" / "rankscope"]
        options = ["--probes", write_probes(home, PLANTED), "-o", "run.trace"]
        result = openmpi.run(
            [*nobody, "record", *options, "--", *command], {"HOME": name, "TMPDIR": name}, home
        )
        assert_planted(skip_without_breakpoints(Trace(home / "run.trace", result=result)))


def test_ranks_and_every_nth(openmpi):
    probes = {"some": {"function": "work", "ranks": [1], "every": 4}, "all": {"function": "work"}}
    trace = record(openmpi, "calls", probes, ranks=2)
    assert records(trace, "some", "rank", "hit") == [(1, 1), (1, 5), (1, 9)]
    assert (tally(trace, "some"), tally(trace, "all")) == ((10, 3, 0), (20, 20, 0))


def test_every_thread_from_its_start(openmpi):
    trace = record(openmpi, "threads", {"work": {"function": "work"}})
    assert Counter(records(trace, "work", "thread")) == {1: 10, 2: 20, 3: 30}


def test_hits_of_threads_that_block_signals_are_counted_as_lost(openmpi):
    trace = record(openmpi, "deaf", {"work": {"function": "work"}})
    assert tally(trace, "work") == (60, 0, 60)
    assert "blocked the signal" in " ".join(trace.query("probes")["warnings"])


def test_recursion_is_part_of_the_outermost_hit(openmpi):
    probes = {"whole": {"function": "descend"}, "line": {"statement": at("descend")}}
    trace = record(openmpi, "recursion", {name: keys | {"fields": FAULTS} for name, keys in probes.items()})
    assert_faults(records(trace, "whole", *FAULTS), [50, 30])
    assert_faults(records(trace, "line", *FAULTS), [40, 20])


def test_a_hit_that_longjmp_leaves_is_lost(openmpi):
    trace = record(openmpi, "jumps", {"jump": {"function": "may_jump", "fields": FAULTS}})
    assert records(trace, "jump", "hit") == [2, 4, 6]
    assert_faults(records(trace, "jump", *FAULTS), [7, 7, 7])
    assert tally(trace, "jump") == (6, 3, 3)
    assert "lost 3 hits whose end never came" in " ".join(trace.query("probes")["warnings"])


def test_says_why_a_probe_was_never_hit(openmpi):
    trace = record(openmpi, "planted", {"main": {"function": "main"}, "none": {"calls": at("touch")}})
    warnings = " ".join(trace.query("probes")["warnings"])
    assert "placed in MPI_Init, and function main did not begin after that" in warnings
    assert f"no recorded MPI or I/O call was made at {at('touch')}" in warnings


@pytest.mark.parametrize("case", ["handler", "reset", "blocked_handler"])
def test_the_program_does_not_see_the_signal_of_breakpoints(openmpi, case):
    trace = record(openmpi, case, {"work": {"function": "work"}}, source="own_signals.c")
    if case == "blocked_handler":
        assert "SIGURG, so hits are lost" in " ".join(trace.query("probes")["warnings"])
    else:
        assert tally(trace, "work") == (10, 10, 0)


@pytest.mark.parametrize("case", ["handler", "blocked"])
def test_the_program_does_not_see_the_signal_of_the_timer(openmpi, case):
    command = openmpi.launch(openmpi.compile("own_signals.c"), case, ranks=1)
    openmpi.record_and_compare(command, options=("--sampler", "timer"))


def test_an_argument_that_names_a_program_is_not_searched(openmpi):
    command = openmpi.launch(openmpi.compile("probed.c", *LINK), "calls", openmpi.compile("own_signals.c"))
    probes = write_probes(openmpi.new_directory(), {"work": {"function": "work"}})
    trace = skip_without_breakpoints(openmpi.record(command, options=("--probes", probes)))
    assert tally(trace, "work") == (20, 20, 0)


def test_errno_sigtrap_fork_and_exec_are_untouched(openmpi):
    trace = record(openmpi, "touchy", {"work": {"function": "work", "fields": BYTES}})
    assert "errno kept 1, traps 1\nchild\nstatus 0\n" in trace.result.stdout
    assert tally(trace, "work") == (3, 3, 0)


def test_records_survive_a_kill(openmpi):
    trace = record(
        openmpi, "killed", {"work": {"function": "work", "every": 3}}, status=None, output=lambda _: 0
    )
    assert records(trace, "work", "hit") == [1, 4, 7, 10]
    assert tally(trace, "work") == (10, 4, 0)


def test_a_function_in_a_shared_library(openmpi):
    library = openmpi.compile("probed.c", *LINK, "-shared", "-fPIC")
    folder = openmpi.new_directory()
    run(["mpicc.openmpi", library, "-o", folder / "program"])
    probes = write_probes(folder, {"work": {"function": "work", "binary": str(library)}})
    trace = openmpi.record(openmpi.launch(folder / "program", "calls", ranks=1), options=("--probes", probes))
    assert tally(skip_without_breakpoints(trace), "work") == (10, 10, 0)


def test_macros_need_no_probe_file(openmpi):
    trace = record(openmpi, "macros", {})
    expected = [(0, 0.0, "even"), (1, 0.5, "odd"), (2, 1.0, "even"), (3, 1.5, "odd")]
    assert records(trace, "point", "step", "half", "parity") == expected
    assert records(trace, "pair", "level") == [0, 11, 22, 33]
    assert records(trace, "bare", "wall_time") == [0]
    assert records(trace, "unsigned", "most", "signed") == [(2.0**64, 2**63 - 1)]


def test_a_probe_file_thins_macros_and_gives_them_fields(openmpi):
    trace = record(
        openmpi, "macros", {"pair": {"macro": "pair", "every": 3, "fields": FAULTS + ["level:change"]}}
    )
    assert records(trace, "pair", "hit", "level_change") == [(1, 0), (4, 3)]
    assert_faults(records(trace, "pair", *FAULTS), [50, 50])


def test_macros_in_cpp_without_mpi(tmp_path):
    run(["c++", PROGRAMS / "probed_macros.cpp", "-o", tmp_path / "program", *LINK])
    run(record_command(tmp_path / "run.trace", [tmp_path / "program"]))
    found = records(Trace(tmp_path / "run.trace"), "typed", "size", "ratio", "name", "word")
    assert found == [(4, 0.5, "mesh", "text")]
    assert records(Trace(tmp_path / "run.trace"), "unsigned", "most") == [2.0**64]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran(openmpi, level):
    lines = f"{site('probed.F90', 'first')}-{site('probed.F90', 'last').rpartition(':')[2]}"
    probes = {"dump": {"statement": lines, "fields": BYTES}, "sum": {"calls": site("probed.F90", "sum")}}
    trace = record(openmpi, "", probes, source="probed.F90", flags=(level,))
    written = records(trace, "dump", "bytes_written")
    # The optimiser may lift some of the lines' code out of the loop, which is a hit of its own.
    assert written == [800, 1600, 2400] or (level, written) == ("-O2", [0, 800, 1600, 2400])
    assert records(trace, "sum", "hit") == [1, 2, 3]
    assert records(trace, "step", "step", "scheme", "time") == [(n, "euler", n / 4) for n in (1, 2, 3)]


def test_an_inlined_loop_is_one_hit_and_its_body_many(openmpi):
    source = "probed_loop.F90"
    lines = f"{site(source, 'first')}-{site(source, 'last').rpartition(':')[2]}"
    for probes in ({"whole": {"function": "relax"}}, {"whole": {"statement": lines}}):
        trace = record(
            openmpi, "", probes | {"body": {"statement": site(source, "body")}}, 1, ("-O2",), source
        )
        assert tally(trace, "whole") == (5, 5, 0)
        assert tally(trace, "body") == (5 * 98, 5 * 98, 0)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the loop is written for x86-64")
def test_a_loop_with_nothing_before_it_is_refused(openmpi, tmp_path):
    options = ("--probes", write_probes(tmp_path, {"spin": {"function": "spin"}}))
    command = record_command(tmp_path / "run.trace", [openmpi.compile("probed.c", *LINK), "calls"], options)
    assert "this code begins with a loop" in openmpi.run(command, status=2).stderr


def test_version_1(tmp_path):
    """It is a recording of the case `macros`, with a probe on `touch`."""
    trace = Trace(REPOSITORY / "tests/fixtures/v1/probes").copy(tmp_path / "run.trace")
    assert records(trace, "point", "half", "parity") == [(0, "even"), (0.5, "odd"), (1, "even"), (1.5, "odd")]
    assert_faults(records(trace, "touch", *FAULTS), [50] * 4)


def test_io_calls_at_a_site(openmpi):
    trace = record(openmpi, "files", {"out": {"calls": at("write"), "call": "write", "fields": BYTES}})
    assert records(trace, "out", *BYTES) == [(0, 1), (0, 2), (0, 3)]
