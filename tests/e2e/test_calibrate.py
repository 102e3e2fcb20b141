"""`rankscope calibrate`, and the recorder's measure of its own cost."""

import json

import pytest
from harness.paths import RANKSCOPE


def calibrate(mpi, path, launcher, *options, **run_options):
    return mpi.run([RANKSCOPE, "calibrate", "-o", path, *options, "--", *launcher], **run_options)


def test_it_finds_a_planted_eager_limit_and_replay_reads_the_file(openmpi, ring, tmp_path):
    path = tmp_path / "machine.toml"
    path.write_text("replace me")
    limit = {"OMPI_MCA_btl_vader_eager_limit": "10000"}
    result = calibrate(openmpi, path, openmpi.launch(ranks=3), "--force", env=limit)
    found = int(result.stderr.split("eager up to ")[1].split()[0].replace(",", ""))
    assert 10_000 - 100 < found <= 10_000  # Open MPI's limit includes its header.
    assert "all ranks ran on one host" in result.stderr
    assert "all ranks ran on one host" in path.read_text()

    def predicted(machine):
        options = ["--max-error", "inf%", "--format", "json"]
        replay = openmpi.run([RANKSCOPE, "replay", ring.path, "--machine", machine, *options])
        rows = json.loads(replay.stdout)["tables"]["prediction"]
        return next(row["predicted_s"] for row in rows if row["case"] == "machine")

    assert predicted(path) > predicted("ideal")


def test_it_measures_the_launchers_own_mpi(mpi, tmp_path):
    calibrate(mpi, tmp_path / "machine.toml", mpi.launch())
    [line] = [
        line for line in (tmp_path / "machine.toml").read_text().splitlines() if line.startswith("# MPI:")
    ]
    assert mpi.version() in line and mpi.is_installed_in(line)


def test_a_library_can_be_named(openmpi, mpich, tmp_path):
    path = tmp_path / "machine.toml"
    assert (
        "ran on 1 rank"
        in calibrate(
            mpich, path, mpich.launch(), "--mpi", openmpi.library(), status=2, env=openmpi.environment
        ).stderr
    )
    assert (
        "is not openmpi, mpich or" in calibrate(mpich, path, mpich.launch(), "--mpi", "lam", status=2).stderr
    )


def test_one_rank_is_refused(mpi, tmp_path):
    result = calibrate(mpi, tmp_path / "machine.toml", mpi.launch(ranks=1), status=2)
    assert "ran on 1 rank and needs 2" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "launcher, message",
    [("false", "'false' exited with 1"), ("true", "gave no timings"), ("./missing", "cannot run")],
)
def test_a_bad_launcher_leaves_the_old_file(openmpi, tmp_path, launcher, message):
    path = tmp_path / "machine.toml"
    path.write_text("mine")
    assert "--force" in calibrate(openmpi, path, [launcher], status=2).stderr
    assert message in calibrate(openmpi, path, [launcher], "--force", status=2).stderr
    assert path.read_text() == "mine"


def test_a_trace_carries_the_cost_of_its_recorder(ring):
    (run,) = ring.table("info", "run")
    assert int(run["recorder_cost_ns"]) > 0
