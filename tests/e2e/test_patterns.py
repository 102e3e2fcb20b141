"""`patterns` names what a real program does, and says where it went wrong."""

import importlib.util
import json
import shutil
import sys

import pytest
from harness.traces import Trace, columns, only, rankscope, select
from test_phases import LINK

TURNS = 10

# For each phase of patterns.c: the ranks that take part, the messages of one turn, and some parameters.
PERFORMED = {
    "all_to_all": (5, 20, ""),
    "butterfly": (8, 24, "order=rising"),
    "halo1d": (6, 10, "periodic=no"),
    "halo2d": (9, 36, "shape=3x3, periodic=yes"),
    "halo3d": (8, 48, "shape=2x2x2, periodic=yes"),
    "wavefront": (9, 12, "shape=3x3"),
    "transpose": (9, 6, ""),
    "ring": (7, 7, "direction=1, token=no"),
    "shift": (9, 9, "stride=3, periodic=yes"),
    "pairwise_exchange": (2, 2, ""),
    "pipeline": (5, 4, "direction=1"),
    "binomial_broadcast": (8, 7, "root=0, tree=halving"),
    "binomial_reduction": (8, 7, "root=0, tree=halving"),
    "linear_broadcast": (6, 5, "root=0"),
    "linear_reduction": (6, 5, "root=0"),
    "ping_pong": (2, 2, "first=0"),
    "persistent_halo2d": (9, 36, "shape=3x3, periodic=yes"),
}

SPREAD_IN_PYTHON = f"""
from mpi4py import MPI
world, data = MPI.COMM_WORLD, bytearray(8)
for turn in range({TURNS}):
    if world.rank > 0:
        world.Recv(data, source=0)
    for other in range(1, world.size if world.rank == 0 else 0):
        world.Send(data, dest=other)
"""

STENCIL_4D = """
pattern stencil4d "4-D stencil" {
  grid 4 periodic
  any order {
    for axis in 0..3 {
      for step in -1, 1 { send to along(axis, step); recv from along(axis, step) }
    }
  }
  barrier
}
"""


@pytest.fixture
def library(openmpi):
    return openmpi.trace("patterns.c", "library", ranks=9, flags=LINK)


@pytest.fixture
def lossy(openmpi):
    return openmpi.trace("patterns.c", "lossy", ranks=9, flags=LINK)


@pytest.mark.parametrize("phase", PERFORMED)
def test_each_pattern_is_named(library, phase):
    ranks, messages, parameters = PERFORMED[phase]
    row = only(library.table("patterns", "instances", "--phase", phase))
    assert (row["pattern"], row["ranks"]) == (phase.removeprefix("persistent_"), list(range(ranks)))
    assert (row["repeats"], row["messages"]) == (TURNS, TURNS * messages)
    assert parameters in (row["parameters"] or "")


def test_a_master_and_its_workers_are_one_instance(library):
    row = only(library.table("patterns", "instances", pattern="master_worker"))
    assert (row["ranks"], row["repeats"], row["messages"]) == ([0, 1, 2, 3], 1, 50 + 50 + 3)
    assert row["parameters"] == "master=0, first=master"


def test_a_program_of_known_patterns_is_explained_in_full(library):
    summary = only(library.table("patterns", "summary"))
    assert (summary["explained"], summary["broken"]) == (library.summary()["messages"], 0)
    assert library.table("patterns", "suggestions") == []


def test_a_pattern_may_ask_for_the_persistent_form(library, tmp_path):
    file = tmp_path / "kept.pattern"
    file.write_text(
        """pattern kept {
             grid 2 periodic
             any order { for axis in 0, 1 { for step in -1, 1 {
               send to along(axis, step) as persistent; recv from along(axis, step) as persistent
             } } }
           }"""
    )
    options = ("--file", file, "--only", "kept")
    assert only(library.table("patterns", "instances", *options))["repeats"] == TURNS
    assert library.table("patterns", "instances", *options, "--phase", "halo2d") == []


def test_a_dropped_message_is_located(lossy):
    tables = lossy.query("patterns")["tables"]
    assert columns(tables["broken"], "pattern", "kind", "source", "destination", "occurrence", "site") == [
        ("ring", "missing", 4, 5, 7, lossy.site("lossy"))
    ]
    assert sum(columns(select(tables["instances"], pattern="ring"), "repeats")) == TURNS - 1


@pytest.mark.parametrize(
    "pattern, phase, status",
    [
        ("halo2d", None, 0),
        ("halo2d(shape=3x3, periodic=yes)", "halo2d", 0),
        ("halo2d(periodic=no, shape=2x4)", None, 1),
        ("halo2d", "lossy_ring", 1),
        ("halo3d", None, 1),
        ("ring(size=9)", "lossy_ring", 1),
        ("hallo2d", None, 2),
    ],
)
def test_exit_status_of_an_expectation(lossy, pattern, phase, status):
    options = ("--phase", phase) if phase else ()
    result = rankscope(
        "patterns", lossy.path, "--expect", pattern, *options, "--format", "json", status=status
    )
    if status < 2:
        assert only(json.loads(result.stdout)["tables"]["expectations"])["met"] == (status == 0)


def test_a_pattern_from_the_manual_finds_a_4d_stencil(data, tmp_path):
    (tmp_path / "stencil.pattern").write_text(STENCIL_4D)
    trace = Trace(data / "otf2" / "tracer-stencil4d-32")
    tables = trace.query("patterns", "--file", tmp_path / "stencil.pattern", "--expect", "stencil4d")[
        "tables"
    ]
    assert columns(tables["instances"], "pattern", "parameters", "ranks", "repeats", "messages") == [
        ("stencil4d", "shape=4x2x2x2", list(range(32)), 2, 2 * 32 * 8)
    ]


def test_a_pattern_may_have_puts_and_name_their_line(openmpi, tmp_path):
    trace = openmpi.trace("patterns.c", "put_ring", ranks=4, flags=LINK)
    line = trace.site("put").rpartition("/")[2]
    file = tmp_path / "put.pattern"
    file.write_text(f'pattern handed_on {{ require size == 4; put to (me + 1) % size at "{line}" }}')
    row = only(trace.table("patterns", "instances", "--file", file))
    assert (row["pattern"], row["repeats"], row["bytes"]) == ("handed_on", TURNS, TURNS * 4 * 16 * 8)


def advises_a_broadcast(trace):
    answer = trace.query("patterns")
    assert columns(answer["tables"]["instances"], "pattern", "repeats") == [("linear_broadcast", TURNS)]
    return bool(select(answer["findings"], kind="hand_written_collective"))


@pytest.mark.parametrize(
    "library, program, is_advised", [("-g", "-g", True), ("-g0", "-g", False), ("-g0", "-g0", False)]
)
def test_a_collective_is_advised_only_for_code_that_the_user_has(openmpi, library, program, is_advised):
    compiled = openmpi.compile("spread.c", "-DSPREAD", "-shared", "-fPIC", library)
    shared = shutil.copy(compiled, compiled.parent / "libspread.so")
    trace = openmpi.trace("spread.c", ranks=4, flags=("-DMAIN", program, shared))
    assert advises_a_broadcast(trace) == is_advised


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_a_collective_is_advised_for_messages_sent_through_a_binding(openmpi, tmp_path):
    script = tmp_path / "spread.py"
    script.write_text(SPREAD_IN_PYTHON)
    assert advises_a_broadcast(openmpi.record(openmpi.launch(sys.executable, script, ranks=4)))
