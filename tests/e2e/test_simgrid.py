"""`export --as simgrid`, as SimGrid's own replay takes it."""

import re
import shutil

import pytest
from harness.processes import run
from harness.traces import Trace, rankscope
from pytest import approx

pytestmark = pytest.mark.skipif(not shutil.which("smpirun"), reason="SimGrid is not installed")

# Rank 0 computes for 2 s and sends; rank 1 then computes for 3 s and sends back.
PIPELINE = """#Paraver (01/01/2024 at 00:00):6000000000_ns:1(2):1:2(1:1,1:1)
2:1:1:1:1:2000000000:50000001:1
2:1:1:1:1:2000000100:50000001:0
2:2:1:2:1:0:50000001:2
2:2:1:2:1:2500000000:50000001:0
2:2:1:2:1:5500000000:50000001:1
2:2:1:2:1:6000000000:50000001:0
2:1:1:1:1:2000000100:50000001:2
2:1:1:1:1:6000000000:50000001:0
3:1:1:1:1:2000000000:2000000000:2:1:2:1:0:2500000000:8:7
3:2:1:2:1:5500000000:5500000000:1:1:1:1:2000000100:6000000000:8:7
"""


def export(trace, folder, *options, status=0):
    return rankscope("export", trace.path, "--as", "simgrid", "-o", folder, *options, status=status)


def simulated_s(folder):
    """SimGrid reports a deadlock and still exits with 0, but then gives no time."""
    result = run([folder / "run.sh"])
    found = re.search(r"Simulation time (\S+)", result.stderr)
    assert found and "eadlock" not in result.stderr, result.stderr
    return float(found[1])


def actions(folder, name):
    lines = [
        line.split() for file in sorted(folder.glob("ranks/*")) for line in file.read_text().splitlines()
    ]
    return [words for words in lines if words[1] == name]


def test_computation_is_kept_and_waiting_is_not(tmp_path):
    (tmp_path / "t.prv").write_text(PIPELINE)
    export(Trace(tmp_path / "t.prv"), tmp_path / "out")
    assert simulated_s(tmp_path / "out") == approx(2 + 3, abs=1e-3)


def test_a_late_exit_from_init_is_a_first_computation(tmp_path):
    (tmp_path / "t.csv").write_text(
        "Timestamp (s),Event Type,Name,Process\n"
        "0,Enter,MPI_Init,0\n1,Leave,MPI_Init,0\n2,Enter,MPI_Finalize,0\n6,Leave,MPI_Finalize,0\n"
        "0,Enter,MPI_Init,1\n3,Leave,MPI_Init,1\n5,Enter,MPI_Finalize,1\n6,Leave,MPI_Finalize,1\n"
    )
    export(Trace(tmp_path / "t.csv"), tmp_path / "out")
    assert simulated_s(tmp_path / "out") == approx(5 - 1, abs=1e-3)


@pytest.mark.parametrize(
    "source, case, ranks",
    [
        ("point_to_point.c", "wildcards", 3),
        ("point_to_point.c", "open_ends", 3),
        ("point_to_point.c", "completions", 2),
        ("point_to_point.c", "send_modes", 2),
        ("point_to_point.c", "persistent", 2),
        ("point_to_point.c", "probes", 2),
    ],
)
def test_every_message_is_replayed(openmpi, tmp_path, source, case, ranks):
    trace = openmpi.trace(source, case, ranks=ranks)
    export(trace, tmp_path / "out")
    sends = actions(tmp_path / "out", "send") + actions(tmp_path / "out", "isend")
    assert len(sends) == sum(row["source"] != row["destination"] for row in trace.messages())
    assert simulated_s(tmp_path / "out") > 0


@pytest.mark.parametrize(
    "source, case, ranks, warning",
    [
        ("collectives.c", "blocking", 3, "with equal counts"),
        ("collectives.c", "immediate", 3, "non-blocking collectives"),
        ("communicators.c", "constructors", 4, "of a rank to itself"),
        ("communicators.c", "intercommunicators", 4, "as point-to-point messages"),
    ],
)
def test_collectives_are_replayed_with_a_warning(openmpi, tmp_path, source, case, ranks, warning):
    assert warning in export(openmpi.trace(source, case, ranks=ranks), tmp_path / "out").stderr
    assert simulated_s(tmp_path / "out") > 0


def test_chosen_ranks_are_numbered_from_zero(openmpi, tmp_path):
    trace = openmpi.trace("point_to_point.c", "open_ends", ranks=3)
    assert "partner is not written" in export(trace, tmp_path / "out", "--ranks", "1-2").stderr
    assert [words[0] for words in actions(tmp_path / "out", "init")] == ["0", "1"]
    assert simulated_s(tmp_path / "out") > 0


def test_only_an_earlier_export_is_replaced(ring, tmp_path):
    export(ring, tmp_path / "out")
    export(ring, tmp_path / "out", "--force")
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "notes.txt is no part" in export(ring, tmp_path / "out", "--force", status=2).stderr
