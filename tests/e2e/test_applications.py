"""Debian's LAMMPS and HPC Challenge, which are built with Open MPI, give their usual results."""

import re
import shutil
from pathlib import Path

import pytest
from harness.traces import columns, hazards

LAMMPS_EXAMPLES = Path("/usr/share/lammps/examples")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
TIMEOUT_S = 600

needs_lammps = pytest.mark.skipif(
    not (shutil.which("lmp") and LAMMPS_EXAMPLES.exists()), reason="LAMMPS or its examples are not installed"
)
needs_hpcc = pytest.mark.skipif(
    not (shutil.which("hpcc") and HPCC_INPUT.exists()), reason="hpcc is not installed"
)


def thermodynamics(result):
    """The rows of energies that LAMMPS prints, in either of its styles."""
    rows = re.findall(
        r"^(?: +\d+(?: +[-\d.e]+){5} *|(?:TotEng|PotEng|E_\w+) += .*)$", result.stdout, re.MULTILINE
    )
    assert rows
    return rows


def record_lammps(openmpi, directory, example, ranks, steps=None):
    shutil.copytree(LAMMPS_EXAMPLES / example, directory, dirs_exist_ok=True)
    script = directory / f"in.{example}"
    if steps:
        script.write_text(re.sub(r"(?m)^run\s+\d+", f"run {steps}", script.read_text()))
    command = openmpi.launch("lmp", "-in", script, "-log", "none", ranks=ranks)
    trace = openmpi.record_and_compare(command, output=thermodynamics, cwd=directory, timeout=TIMEOUT_S)
    trace.assert_whole(ranks)
    assert hazards(trace) == []
    return trace


@needs_lammps
def test_melt_on_two_ranks_has_the_messages_that_score_p_counts(openmpi, tmp_path):
    trace = record_lammps(openmpi, tmp_path, "melt", ranks=2)
    pairs = trace.table("messages", "pairs")
    assert (sum(columns(pairs, "count")), sum(columns(pairs, "bytes"))) == (2_112, 60_147_408)
    assert len(trace.table("efficiency", "iterations")) == pytest.approx(250, abs=1)
    callers = columns(trace.table("profile", "sites", function="MPI_Send"), "caller")
    assert any("CommBrick::forward_comm" in (caller or "") for caller in callers)


@needs_lammps
def test_melt_on_eight_ranks(openmpi, tmp_path):
    trace = record_lammps(openmpi, tmp_path, "melt", ranks=8)
    assert {source for source, _ in trace.pairs()} == set(range(8))
    assert trace.query("report")["warnings"] == []
    patterns = trace.query("patterns")["tables"]
    assert patterns["summary"][0]["share"] >= 0.95
    assert max(patterns["instances"], key=lambda row: row["messages"])["pattern"] == "halo3d"


@needs_lammps
@pytest.mark.parametrize("ranks", [2, 8])
def test_peptide(openmpi, tmp_path, ranks):
    assert record_lammps(openmpi, tmp_path, "peptide", ranks, steps=20).summary()["messages"] > 0


@needs_lammps
def test_report_points_to_the_overloaded_rank_of_an_unbalanced_melt(openmpi, tmp_path):
    script = (LAMMPS_EXAMPLES / "melt" / "in.melt").read_text()
    script = "processors 2 1 1\n" + re.sub(r"(?m)^run\s+\d+", "balance 0.9 x 0.15\nrun 1500", script)
    (tmp_path / "in.melt").write_text(script)
    command = openmpi.launch("lmp", "-in", "in.melt", "-log", "none")
    # At the default rate, a run this short has too few samples to rank its functions.
    trace = openmpi.record(command, options=["--sample-rate", "250"], cwd=tmp_path)
    trace.assert_overloaded(1, "PairLJCut::compute")


@needs_hpcc
@pytest.mark.parametrize("ranks", [2, 8])
def test_hpcc(openmpi, tmp_path, ranks):
    text = HPCC_INPUT.read_text()
    for name, value in {"Ns": 200, "NBs": 20, "Ps": 2, "Qs": ranks // 2}.items():
        text = re.sub(rf"(?m)^\d+(?= +{name}$)", str(value), text)
    (tmp_path / "hpccinf.txt").write_text(text)

    trace = openmpi.record(openmpi.launch("hpcc", ranks=ranks), cwd=tmp_path, timeout=TIMEOUT_S)
    results = (tmp_path / "hpccoutf.txt").read_text()
    assert "Success=1" in results and f"CommWorldProcs={ranks}" in results and "FAILED" not in results
    trace.assert_whole(ranks)
