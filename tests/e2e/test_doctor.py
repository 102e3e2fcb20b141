"""`rankscope doctor`, on a sound host and with planted faults."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness.installations import copy_of_build
from harness.paths import RANKSCOPE
from harness.processes import run

NOBODY = 65534


def doctor(folder, program=RANKSCOPE, before=(), **options):
    """Each check by its name."""
    result = run([*before, program, "doctor", folder, "--format", "json"], **options)
    return {row["check"]: row for row in json.loads(result.stdout)["tables"]["checks"]}


def path_with(folder, launcher):
    (folder / "mpirun").symlink_to(shutil.which(launcher))
    return {"PATH": str(folder)}


def test_a_sound_host_passes_and_the_folder_is_untouched(openmpi, mpich, tmp_path):
    checks = doctor(tmp_path / "not_made_yet.trace")
    for name in ("mpirun", "recorder", "folder", "rings"):
        assert checks[name]["status"] == "ok"
    assert (
        run(["findmnt", "-no", "FSTYPE", "-T", tmp_path]).stdout.split()[-1] in checks["file system"]["found"]
    )
    assert all(check["advice"] for check in checks.values() if check["status"] != "ok")
    assert list(tmp_path.iterdir()) == []


def test_the_launchers_library_is_found_through_links(mpi, tmp_path):
    found = doctor(tmp_path, env=path_with(tmp_path, mpi.launcher))["mpirun"]["found"]
    assert mpi.version() in found and mpi.is_installed_in(found)


def test_no_launcher_fails(tmp_path):
    text = run([RANKSCOPE, "doctor"], env={"PATH": ""}, cwd=tmp_path, status=1).stdout
    assert text.startswith("Recording cannot work here: see launcher.")
    assert "install openmpi-bin or mpich" in text


@pytest.mark.parametrize("fault, words", [("missing", "there is none"), ("damaged", "does not load")])
def test_a_bad_recorder_fails(mpich, tmp_path, fault, words):
    copy = copy_of_build(tmp_path / "copy")
    recorder = copy.parts / mpich.recorder.name
    recorder.unlink()
    if fault == "damaged":
        recorder.write_bytes(mpich.recorder.read_bytes()[:5000])
    check = doctor(tmp_path, copy.program, status=1)["recorder"]
    assert check["status"] == "failed" and words in check["found"]


def test_a_read_only_folder_fails():
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are private
        folder = Path(name)
        copy = copy_of_build(folder / "copy")
        folder.chmod(0o555)
        user = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
        check = doctor(folder / "run.trace", copy.program, status=1, cwd=folder, **user)["folder"]
    assert check["status"] == "failed" and "Permission denied" in check["found"]


def test_rings_and_the_clock_follow_the_recorders_variables(tmp_path):
    checks = doctor(tmp_path, env={"RANKSCOPE_CLOCK": "monotonic", "RANKSCOPE_RING_DIR": str(tmp_path)})
    assert checks["recorder's clock"]["found"] == "CLOCK_MONOTONIC"
    assert checks["rings"]["found"] == f"in {tmp_path}"
    assert (
        doctor(tmp_path, env={"RANKSCOPE_RING_DIR": str(tmp_path / "absent")})["rings"]["status"] == "limited"
    )


def test_low_limits_are_named(tmp_path):
    checks = doctor(tmp_path, before=["prlimit", "--nofile=100", "--fsize=4096"])
    assert [checks[name]["status"] for name in ("open files", "file size", "rings")] == ["limited"] * 3


def test_refused_perf_events_limit_recording_but_do_not_stop_it(tmp_path):
    refusing = ["strace", "-o", tmp_path / "calls", "-e", "inject=perf_event_open:error=EACCES"]
    checks = doctor(tmp_path, before=refusing, env={"ASAN_OPTIONS": "detect_leaks=0"})
    for name in ("samples", "page faults", "breakpoints"):
        assert checks[name]["status"] == "limited" and "Permission denied" in checks[name]["found"]


def test_a_missing_folder_is_named_unless_record_would_make_it(tmp_path):
    assert doctor(tmp_path / "run.trace")["folder"]["status"] == "ok"
    for typed in ("scrtach", "scrtach/run.trace"):
        assert "does not exist" in doctor(tmp_path / typed)["folder"]["found"]
