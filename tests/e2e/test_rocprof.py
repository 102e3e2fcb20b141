"""The JSON of rocprofv3, written here by its schema. Times are in milliseconds."""

import gzip
import json

import pytest
from harness.traces import Trace, columns, only, rankscope
from pytest import approx

MS = 1e-3
KINDS = {
    "NONE": [],
    "HIP_RUNTIME_API": ["hipMemcpy", "hipLaunchKernel", "hipDeviceSynchronize"],
    "MARKER_CORE_API": ["roctxMarkA", "roctxRangePushA", "roctxRangeStartA"],
    "RCCL_API": ["ncclAllReduce"],
}
KERNELS = ["", "jacobi(double*) [clone .kd]", "ncclDevKernel_Generic(ncclDevComm*)"]
CPU, GPUS = 70, [91, 85]


def results(rank=0, booted=10**12, version=6, gpus=(0,)):
    """A copy of 10 ms; a kernel of 20 ms on each GPU, or 50 ms on rank 1; an all-reduce that ends at 70."""
    pid, lists = 500 + rank, {name: [] for name in ("hip_api", "kernel_dispatch", "memory_copy")}

    def add(name, begin, end, correlation, **more):
        times = {"start_timestamp": booted + round(begin * 1e6), "end_timestamp": booted + round(end * 1e6)}
        ids = {"thread_id": pid, "correlation_id": {"internal": correlation, "external": 0}}
        stream = {"stream_id": {"handle": 4}} if version > 6 else {}
        lists.setdefault(name, []).append({**times, **ids, **stream, **more})

    def call(name, function, begin, end, correlation):
        kind, operations = next((i, names) for i, names in enumerate(KINDS.values()) if function in names)
        add(name, begin, end, correlation, kind=kind, operation=operations.index(function))

    def kernel(number, gpu, launched, begin, end, correlation):
        call("hip_api", "hipLaunchKernel", launched, launched + 0.01, correlation)
        info = {"agent_id": {"handle": GPUS[gpu]}, "queue_id": {"handle": 2}, "kernel_id": number}
        add("kernel_dispatch", begin, end, correlation, dispatch_info=info)

    call("hip_api", "hipMemcpy", 0, 10, 1)
    add("memory_copy", 0, 10, 1, src_agent_id={"handle": CPU}, dst_agent_id={"handle": GPUS[gpus[-1]]})
    call("marker_api", "roctxRangePushA", 10, 12, 2)
    call("marker_api", "roctxRangeStartA", 11, 14, 3)
    for gpu in gpus:
        kernel(1, gpu, 10.5 + gpu / 10, 11, 31 + 30 * rank, 10 + gpu)
    call("rccl_api", "ncclAllReduce", 12.5, 13.5, 4)
    kernel(2, gpus[0], 13, 31 + 30 * rank, 70, 5)
    call("hip_api", "hipDeviceSynchronize", 15, 70, 6)
    process = {
        "metadata": {"pid": pid, "config": {"environment": {"TOKEN": "hunter2"}}},
        "agents": [
            {"id": {"handle": handle}, "type": 1 if handle == CPU else 2, "node_id": node}
            for node, handle in enumerate([CPU, *GPUS])
        ],
        "strings": {
            "buffer_records": [{"kind": kind, "operations": names} for kind, names in KINDS.items()],
            "marker_api": [{"key": 2, "value": "sweep"}, {"key": 3, "value": "overlapping"}],
        },
        "kernel_symbols": [{"kernel_id": i, "formatted_kernel_name": name} for i, name in enumerate(KERNELS)],
        "buffer_records": lists,
    }
    if version > 6:
        process["metadata"]["node"] = {"hostname": f"node{rank}"}
    return {"rocprofiler-sdk-tool": [process]}


def write(path, content, **options):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content, **options))
    return Trace(path)


def devices(trace):
    return columns(trace.table("efficiency", "devices"), "device", "compute_s", "communication_s", "copy_s")


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_process_with_two_gpus_is_one_rank(tmp_path, sort_keys):
    trace = write(tmp_path / "results.json", results(gpus=(0, 1)), sort_keys=sort_keys, indent=1)
    trace.assert_whole(1)
    assert devices(trace) == [approx((0, 20 * MS, 39 * MS, 0)), approx((1, 20 * MS, 0, 10 * MS))]
    assert trace.waited(kind="wait_for_device") == approx((10 + 55) * MS)
    row = only(trace.table("profile", "sites", function="jacobi(double*)"))
    assert (row["calls"], row["caller"]) == (2, "sweep")
    assert (trace.calls()["overlapping"], trace.calls()["Memcpy HtoD"]) == (1, 1)
    trace.text("export", "--as", "chrome", "-o", tmp_path / "out.json")
    assert "hunter2" not in trace.text("info", "--format", "json") + (tmp_path / "out.json").read_text()


@pytest.mark.parametrize("version", [6, 7])
def test_hosts_that_were_booted_years_apart_make_one_run(tmp_path, version):
    for rank in 0, 1:
        folder = tmp_path / f"node{rank}" if version == 6 else tmp_path
        write(folder / f"{500 + rank}_results.json", results(rank, 10 ** (12 + 5 * rank), version))
    trace = Trace(tmp_path)
    trace.assert_whole(2)
    assert trace.waited(kind="wait_at_nxn", rank=0) == approx(30 * MS)
    first = trace.query("report")["findings"][0]
    assert (first["ranks"], first["caller"]) == ([1], "sweep") and "jacobi" in first["message"]
    assert trace.table("report", "gains", "--gains", fix="trimmed")[0]["gain_s"] == approx(30 * MS, rel=0.01)


def test_kernels_alone_gzipped(tmp_path):
    content = results()
    lists = content["rocprofiler-sdk-tool"][0]["buffer_records"]
    for name in set(lists) - {"kernel_dispatch"}:
        lists[name] = []
    (tmp_path / "results.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
    trace = Trace(tmp_path / "results.json.gz")
    assert devices(trace) == [approx((0, 20 * MS, 39 * MS, 0))]
    assert only(trace.table("report", "efficiency", "--gains"))["device_parallel"] == approx(20 / 59)


def test_two_runs_in_one_folder_are_refused(tmp_path):
    for run in 1, 2:
        write(tmp_path / "node" / f"{run}_results.json", results(booted=run * 10**12))
    assert "2_results.json: its process began after" in rankscope("info", tmp_path, status=2).stderr


def test_odd_records_are_counted_and_a_cut_file_is_refused(tmp_path):
    content = results()
    lists = content["rocprofiler-sdk-tool"][0]["buffer_records"]
    lists["hip_api"].append({"start_timestamp": "soon"})
    lists["scratch_memory"] = [{}, {}]
    warnings = " ".join(write(tmp_path / "results.json", content).query("info")["warnings"])
    assert "impossible times (1)" in warnings and "'scratch_memory' (2)" in warnings
    (tmp_path / "cut.json").write_text(json.dumps(content)[:-200])
    assert "the file ends within the JSON" in rankscope("info", tmp_path / "cut.json", status=2).stderr
