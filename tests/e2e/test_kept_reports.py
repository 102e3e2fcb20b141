"""A report on a large trace is kept beside its index, and serves only the same question on the same run."""

import shutil

import pytest
from harness.generated import generated


@pytest.fixture
def trace(tmp_path):
    return generated(tmp_path / "run.trace", "halo2d", 12, 4000)


def test_the_same_question_gets_the_kept_answer(trace):
    first = trace.query("report")
    kept = trace.path / "index.reports"
    written = kept.stat()
    assert trace.query("report") == first
    assert "12 ranks" in trace.text("report", "--limit", "0")
    assert (kept.stat().st_ino, kept.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_another_question_is_worked_out(trace):
    trace.query("report")
    assert "2 of 12 ranks" in trace.text("report", "--ranks", "0,1")
    assert trace.table("report", "gains", "--gains")


def test_a_damaged_file_is_ignored(trace):
    first = trace.query("report")
    kept = trace.path / "index.reports"
    kept.write_bytes(kept.read_bytes().replace(b"12 ranks", b"13 ranks"))
    assert trace.query("report") == first


def test_another_run_in_the_same_place_is_worked_out(trace, tmp_path):
    trace.query("report")
    shutil.copy(trace.path / "index.reports", tmp_path)
    shutil.rmtree(trace.path)
    other = generated(trace.path, "halo2d", 6, 8000)
    shutil.copy(tmp_path / "index.reports", other.path)
    assert ": 6 ranks" in other.text("report")
