"""Copies and files in memory are recorded, and what cannot be is named."""

import shutil
from pathlib import Path

import pytest
from harness.traces import columns, only, select


def recorded(mpi, case, ranks=2, **options):
    return mpi.record(mpi.launch(mpi.compile("blind_spots.c"), case, ranks=ranks), "blind_spots.c", **options)


def unseen(trace):
    return columns(trace.table("report", "unseen"), "kind", "ranks")


def test_a_copy_in_the_kernel_is_a_read_and_a_write(openmpi):
    calls = recorded(openmpi, "copies", ranks=1).table("io", "calls")
    copies = [row for row in calls if row["function"] in ("sendfile", "copy_file_range")]
    assert [(Path(row["path"]).name, row["action"], row["offset"], row["bytes"]) for row in copies] == [
        ("source", "read", 1000, 5000),
        ("target", "write", 0, 5000),
        ("source", "read", 6000, 4000),
        ("target", "write", 20000, 4000),
        ("source", "read", 300, 700),
    ]


def test_only_the_programs_own_files_in_shared_memory_count(mpi):
    trace = recorded(mpi, "shared_memory")
    files = trace.table("io", "files")
    assert columns(files, "bytes_written") == [10000, 10000]
    assert all(path.startswith("/dev/shm/scratch-") for path in columns(files, "path"))
    assert unseen(trace) == []


@pytest.mark.parametrize("case, kind", [("mapped", "mapped_files"), ("child", "child_processes")])
def test_io_that_is_no_call_is_named(openmpi, case, kind):
    trace = recorded(openmpi, case)
    assert unseen(trace) == [(kind, [1])]
    assert "Not seen on rank 1" in trace.text("io")


def test_the_daemon_of_a_singleton_is_no_child_of_the_programs(openmpi):
    assert unseen(openmpi.record([openmpi.compile("blind_spots.c"), "child"])) == []


def test_the_time_in_a_gpus_runtime_is_unknown(openmpi, tmp_path):
    runtime = shutil.copy(openmpi.compile("library.c", "-shared", "-fPIC"), tmp_path / "libcudart.so.12")
    trace = recorded(openmpi, "gpu", env={"GPU_RUNTIME": str(runtime)})
    assert unseen(trace) == [("device", [1])]
    assert only(trace.table("report", "time", category="device_runtime"))["seconds"] is None
    assert only(trace.table("report", "time", "--ranks", "0", category="device_runtime"))["seconds"] == 0


def test_profile_has_the_calls_on_files_and_the_sleep(openmpi):
    trace = recorded(openmpi, "slow")
    tables = trace.query("profile")["tables"]
    by_rank = [
        only(trace.table("io", "sites", "--ranks", rank, function="pwrite"))["seconds"] for rank in ("0", "1")
    ]
    expected = pytest.approx((min(by_rank), sum(by_rank) / 2, max(by_rank)), abs=1e-8)
    for rows in select(tables["functions"], function="pwrite"), select(tables["tree"], name="pwrite"):
        assert only(rows)["calls"] == 300
        assert only(columns(rows, "min_per_rank_s", "mean_per_rank_s", "max_per_rank_s")) == expected
    assert only(select(tables["sites"], function="pwrite"))["site"] == trace.site("pwrite")
    asleep = only(select(tables["time"], category="asleep"))["seconds"]
    assert only(select(tables["tree"], name="(asleep)"))["total_s"] == asleep > 0.5
