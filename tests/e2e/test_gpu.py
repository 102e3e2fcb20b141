"""Runs with GPUs, NCCL and gloo: what is read of PyTorch's profiles, and what is made of it."""

import json
import random

import pytest
from harness.profiles import ALLREDUCE, SEND_RECV, Profile, written
from harness.traces import Trace, columns, only, rankscope, select
from pytest import approx

MS = 1e-3
PAIR = {"0": [0, 1]}


def near(milliseconds, within=0.1):
    return approx(milliseconds * MS, abs=within * MS)


def reasons(trace, rank=0):
    return dict(columns(trace.table("efficiency", "device_idle", rank=rank), "reason", "seconds"))


def findings(trace, *options):
    return trace.query("report", *options)["findings"]


def gain(trace, fix):
    return trace.table("report", "gains", "--gains", fix=fix)[0]["share"]


def predicted(trace, *options):
    return only(trace.table("replay", "prediction", *options, case="what_if"))["predicted_s"]


def unseen(trace):
    return columns(trace.table("info", "unseen"), "kind", "ranks")


def training(rank, extra=(10, 40), size=2, steps=range(5), **facts):
    """A step: gemm for 50 ms, sort for `extra` ms, and an all-reduce of 5 ms once both have come."""
    profile = Profile(rank, size, groups={"0": list(range(size))}, **facts)
    length = 57 + max(extra)
    for index, step in enumerate(steps):
        at = index * length
        profile.step(step, at, at + length)
        profile.host("train.py(20): train_step", at + 0.1, at + length - 0.1, "python_function")
        profile.host("aten::linear", at + 0.9, at + 1.1)
        profile.host("aten::addmm", at + 0.95, at + 1.05)
        profile.kernel("gemm", at + 0.99, at + 1, at + 51)
        profile.host("model.py(7): rank_items", at + 1.5, at + 2.5, "python_function")
        profile.host("torch/functional.py(99): sort", at + 1.6, at + 2.4, "python_function")
        profile.host("aten::sort", at + 1.9, at + 2.1)
        profile.kernel("radix_sort", at + 2, at + 51, at + 51 + extra[rank])
        profile.nccl(at + 3, at + 51 + extra[rank], at + length - 1)
        profile.call("cudaDeviceSynchronize", at + 4, at + length - 1)
    return profile


@pytest.fixture
def slow_rank(tmp_path):
    return written(tmp_path / "run", training(0), training(1))


def test_the_waits_of_nccl_and_of_hosts(slow_rank):
    assert slow_rank.waited(kind="wait_at_nxn", rank=0, function=ALLREDUCE) == approx(5 * 30 * MS)
    assert slow_rank.waited(kind="wait_at_nxn", rank=1) == 0
    assert slow_rank.waited(kind="wait_for_device") == approx(2 * 5 * 92 * MS)
    slow_rank.assert_whole(2)
    assert len(slow_rank.table("profile", "iterations")) == 5


def test_the_devices_time_and_efficiency(slow_rank):
    names = "compute_s", "communication_s", "overlap_s", "copy_s", "idle_s"
    assert columns(slow_rank.table("efficiency", "devices"), *names) == [
        approx((0.3, 0.175, 0, 0, 0.01)),
        approx((0.45, 0.025, 0, 0, 0.01)),
    ]
    row = only(slow_rank.table("report", "efficiency"))
    assert (row["device_parallel"], row["device_load_balance"]) == approx((75 / 97, 75 / 90))
    lost = {name: seconds for name, seconds in reasons(slow_rank).items() if seconds}
    assert lost == approx({"other_rank": 0.15, "communication": 0.025, "host": 0.01})
    assert slow_rank.query("report")["summary"][1].startswith("Device efficiency 77.3%")
    time = dict(columns(slow_rank.table("report", "time"), "category", "seconds"))
    assert (time["waiting"], time["device_runtime"]) == approx((0.92, 30e-6))
    assert sum(filter(None, time.values())) == approx(2 * 5 * 97 * MS)


def test_the_cause_is_the_kernel_that_differs_with_its_operator_and_line(slow_rank):
    cause = only(slow_rank.table("causes", "causes"))
    assert (cause["rank"], cause["function"], cause["site"]) == (1, "radix_sort", "model.py:7")
    assert cause["seconds"] == approx(0.15)
    first = findings(slow_rank)[0]
    assert (first["kind"], first["ranks"]) == ("cause", [1])
    assert "radix_sort in aten::sort" in first["message"]
    path = slow_rank.table("causes", "critical_path", rank=1)
    assert columns(path[:2], "function", "seconds") == [("gemm", near(250)), ("radix_sort", near(200))]
    assert only(slow_rank.table("profile", "sites", function="gemm"))["through"] == "aten::linear"


@pytest.mark.parametrize(
    "what_if, step",
    [
        (["--faster", "function:radix_sort=4"], 67),
        (["--faster", "function:aten::linear=2"], 72),
        (["--faster", "gpu:1=2"], 67),
        (["--faster", "gpu:all=2"], 52),
        (["--balance", "iteration"], 82),
        (["--latency", "x2", "--bandwidth", "x0.5"], 102),
    ],
)
def test_what_ifs(slow_rank, what_if, step):
    assert predicted(slow_rank, *what_if) == near(5 * step, 0.5)


def test_gains_are_those_of_the_mended_runs(slow_rank, tmp_path):
    assert gain(slow_rank, "trimmed") == approx(30 / 97, abs=1e-3)
    assert gain(slow_rank, "balanced") == approx(15 / 97, abs=1e-3)
    mended = written(tmp_path / "mended", training(0, (10, 10)), training(1, (10, 10)))
    tables = json.loads(rankscope("diff", slow_rank.path, mended.path, "--format", "json").stdout)["tables"]
    assert only(select(tables["sites"], function="radix_sort"))["change_s"] == approx(-0.15)


def test_diff_compares_runs_and_never_a_window_with_itself(slow_rank, tmp_path):
    mended = written(tmp_path / "mended", training(0, (10, 10)), training(1, (10, 10)))
    for end in ("200ms", "400ms"):
        refused = rankscope("diff", slow_rank.path, mended.path, "--to", end, status=2)
        assert "--to cuts" in refused.stderr and "--phase" in refused.stderr
    for options, before, after in [("--from 100ms --to 1s", 385, 235), ("--phase iteration:2-3", 194, 134)]:
        summary = only(slow_rank.table("diff", "summary", mended.path, *options.split()))
        assert (summary["before_s"], summary["after_s"]) == (near(before), near(after))


def test_a_saved_replay_is_a_gpu_run_too(slow_rank, tmp_path):
    slow_rank.text("replay", "--faster", "function:radix_sort=2", "--save", tmp_path / "saved")
    saved = Trace(tmp_path / "saved")
    assert saved.waited(kind="wait_at_nxn") == near(5 * 15)
    assert columns(saved.table("efficiency", "devices"), "compute_s") == [near(275), near(350)]


@pytest.mark.parametrize("kind", ["chrome", "otf2"])
def test_an_export_reads_back_with_its_devices_and_waits(slow_rank, tmp_path, kind):
    slow_rank.text("export", "--as", kind, "-o", tmp_path / "copy")
    copy = Trace(tmp_path / "copy")
    assert copy.table("efficiency", "devices") == slow_rank.table("efficiency", "devices")
    for wait in "wait_at_nxn", "wait_for_device":
        assert copy.waited(kind=wait) == approx(slow_rank.waited(kind=wait))


def test_overlapped_buckets_are_charged_to_the_delay_before_them(tmp_path):
    def rank(number):
        profile, late = Profile(number, 2, groups=PAIR), 10 * number
        for at in 0, 100, 200:
            profile.step(at, at, at + 100)
            profile.kernel("prepare", at, at + 1, at + 2 + late)
            for bucket in range(3):
                ready = at + 27 + 25 * bucket
                profile.kernel("backward", at + 0.1 + bucket / 10, ready - 25 + late, ready + late)
                profile.nccl(at + 0.15 + bucket / 10, ready + late, ready + 12)
            profile.kernel("update", at + 0.9, at + 89, at + 99)
            profile.call("cudaStreamSynchronize", at + 1, at + 99)
        return profile

    trace = written(tmp_path, rank(0), rank(1))
    assert columns(trace.table("causes", "causes")[:1], "function", "seconds") == [("prepare", near(90))]
    assert only(trace.table("efficiency", "devices", rank=1))["overlap_s"] == approx(3 * 4 * MS)


def test_several_windows_of_a_rank_are_one_rank(tmp_path):
    windows = [training(r, steps=range(s, s + 5), offset=1000 * s) for s in (20, 0) for r in (0, 1)]
    trace = written(tmp_path, *windows)
    trace.assert_whole(2)
    assert trace.waited(kind="wait_at_nxn") == approx(0.3)
    assert only(trace.table("efficiency", "efficiency"))["device_parallel"] == approx(75 / 97)
    assert gain(trace, "trimmed") == approx(30 / 97, abs=1e-3)
    assert predicted(trace, "--faster", "gpu:all=2") == near(10 * 52, 1)


def test_a_windows_first_kernel_needs_no_launch(tmp_path):
    def window(rank, first):
        profile, work = Profile(rank, 2, offset=1000 * first, groups=PAIR), (20, 90)[rank]
        for step in range(3):
            at = 100 * step
            profile.step(first + step, at, at + 100)
            profile.work("gemm", at, at + work, None)
            profile.work(ALLREDUCE, at + work, at + 99.99, None, 20, **{"Process Group Name": "0"})
            profile.call("cudaDeviceSynchronize", at + 0.1, at + 99.99)
        return profile

    trace = written(tmp_path, *(window(rank, first) for rank in (0, 1) for first in (0, 5, 10)))
    assert gain(trace, "trimmed") == approx(0.7, abs=1e-3)
    assert predicted(trace, "--faster", "gpu:1=4.5") == near(9 * 30)


@pytest.mark.parametrize("size", [2, 4])
def test_a_profile_does_not_say_how_its_job_ended(tmp_path, size):
    trace = written(tmp_path, training(0, size=size), training(1, size=size))
    assert only(trace.table("hang", "job"))["state"] == "unknown"
    assert trace.text("hang").startswith("A profile covers only") and "finished" not in trace.text("hang")


def test_states_show_the_hosts_waits_for_the_gpu(slow_rank):
    shares = dict(columns(slow_rank.table("states", "states", entity="rank 0"), "state", "share"))
    assert shares["wait_for_device"] == approx(92 / 97)


def test_only_the_steps_that_all_ranks_have_are_matched(tmp_path):
    trace = written(tmp_path, training(0, steps=range(5)), training(1, steps=range(1, 6), offset=97))
    assert trace.waited(kind="wait_at_nxn") == approx(4 * 30 * MS)
    assert unseen(trace) == [("partners", [0, 1])]


@pytest.mark.parametrize("hosts", [("a", "b"), ("", "")])
def test_clocks_are_aligned_by_the_collectives(tmp_path, hosts):
    trace = written(tmp_path, training(0, host_name=hosts[0]), training(1, host_name=hosts[1], offset=5000))
    assert trace.waited(kind="wait_at_nxn") == near(150)


@pytest.mark.parametrize("files, missing", [(2, [2, 3]), (1, [])])
def test_missing_ranks_are_unseen_and_what_needs_them_is_withheld(tmp_path, files, missing):
    trace = written(tmp_path, *(training(rank, size=4) for rank in range(files)))
    assert unseen(trace) == [("ranks", missing)]
    assert not trace.summary()["complete"]
    assert only(trace.table("efficiency", "efficiency"))["device_load_balance"] is None
    assert reasons(trace)["other_rank"] is None
    assert trace.table("report", "gains", "--gains") == []
    assert predicted(trace, "--faster", "gpu:all=2") is None


def test_collectives_are_matched_within_their_group_and_messages_by_their_peer(tmp_path):
    profiles = []
    for rank, (arrives, leaves) in enumerate([(1, 9), (8, 9), (3, 30), (25, 30)]):
        pair = [rank // 2 * 2, rank // 2 * 2 + 1]
        profile = Profile(rank, 4, groups={"0": [0, 1, 2, 3], f"pair{pair[0]}": pair})
        profile.nccl(0, arrives, leaves, group=f"pair{pair[0]}")
        if rank in (0, 3):
            action, peer = ("recv", {"Src Rank": 3}) if rank == 0 else ("send", {"Dst Rank": 0})
            profile.nccl(0.5, leaves, 31, action=action, **peer)
        profiles.append(profile)
    trace = written(tmp_path, *profiles)
    assert sorted(columns(trace.table("waits", "waits"), "rank", "kind", "seconds", "waits_for")) == [
        (0, "late_sender", approx(21 * MS), [3]),
        (0, "wait_at_nxn", approx(7 * MS), [1]),
        (2, "wait_at_nxn", approx(22 * MS), [3]),
    ]
    assert trace.pairs() == {(3, 0): (1, 4000)}


@pytest.mark.parametrize("kernel", [ALLREDUCE, SEND_RECV])
def test_kernels_without_a_group_are_not_matched_against_their_times_or_names(tmp_path, kernel):
    profiles = [Profile(rank, 2) for rank in (0, 1)]
    for profile, begins in zip(profiles, [(0, 10, 20), (0, 10, 50) if kernel == ALLREDUCE else (1, 11, 21)]):
        for begin in begins:
            profile.kernel(kernel, begin, begin + 0.01, begin + 2)
    trace = written(tmp_path, *profiles)
    assert (trace.waited(), unseen(trace)) == (0, [("partners", [0, 1])])


def test_launch_bound_steps(tmp_path):
    profile = Profile()
    profile.step(1, 0, 100)
    for index in range(1000):
        at = index / 10
        profile.host("aten::add", at, at + 0.09)
        profile.kernel("add", at + 0.08, at + 0.085, at + 0.095)
    trace = written(tmp_path, profile)
    first = findings(trace)[0]
    assert (first["kind"], first["seconds"]) == ("device_idle", near(90))
    assert "aten::add" in first["message"] and "Launch-bound" in trace.text("report")
    assert predicted(trace, "--faster", "gpu:all=10") == near(100)
    assert len(trace.table("profile", "iterations")) == 1


def test_an_instant_host_saves_slow_launches_and_frees(tmp_path):
    profile = Profile()
    profile.work("loaded_late", 39.9, 49.9, profile.call("cudaLaunchKernel", 0, 40))
    profile.call("cudaFree", 45, 90)
    profile.kernel("next", 90, 90.005, 100)
    assert gain(written(tmp_path, profile), "instant_host") == approx(0.8, abs=1e-3)


def test_blocking_copies(tmp_path):
    profile = Profile()
    for at in 0, 50:
        profile.host("aten::to", at, at + 30)
        profile.work(
            "Memcpy HtoD (Pageable -> Device)", at, at + 30, profile.call("cudaMemcpyAsync", at, at + 30)
        )
        profile.kernel("gemm", at + 30, at + 30.01, at + 50)
        profile.call("cudaStreamSynchronize", at + 31, at + 50)
    trace = written(tmp_path, profile)
    first = only(findings(trace))
    assert (first["kind"], first["seconds"]) == ("blocking_copy", near(60))
    assert "cudaMemcpyAsync in aten::to" in first["message"]
    assert gain(trace, "free_copies") == approx(0.6, abs=0.01)


def test_communication_that_nothing_overlaps(tmp_path):
    profiles = [Profile(rank, 2, groups=PAIR) for rank in (0, 1)]
    for profile in profiles:
        profile.kernel("gemm", 0, 0.01, 60)
        profile.nccl(1, 60, 100)
        profile.call("cudaDeviceSynchronize", 2, 100)
    trace = written(tmp_path, *profiles)
    assert columns(findings(trace), "kind", "seconds") == [("exposed_communication", near(80))]
    assert gain(trace, "ideal_network") == approx(0.4, abs=0.01)


def test_a_gpu_that_is_slower_in_every_kernel(tmp_path):
    profiles = [Profile(rank, 2, groups=PAIR) for rank in (0, 1)]
    for profile, length in zip(profiles, (2, 3)):
        for index in range(40):
            profile.kernel(f"layer{index}", index / 100, 1 + index * length, 1 + (index + 1) * length)
        profile.nccl(0.9, 1 + 40 * length, 122)
        profile.call("cudaDeviceSynchronize", 2, 122)
    trace = written(tmp_path, *profiles)
    assert columns(select(findings(trace), kind="load_imbalance"), "ranks", "seconds") == [([1], near(40))]
    assert only(trace.table("report", "gains", "--gains", kind="load_imbalance", fix="trimmed"))[
        "gain_s"
    ] == near(40)


def test_an_event_holds_a_stream_even_if_it_did_not_in_the_recording(tmp_path):
    profile = Profile()
    profile.kernel("producer", 0, 0.01, 10, stream=20)
    recorded = profile.call("cudaEventRecord", 1)
    profile.kernel("first", 2, 2.01, 30)
    wait = {"wait_on_stream": 20, "wait_on_cuda_event_record_corr_id": recorded, "stream": 7}
    profile.add(
        "cuda_sync",
        "Stream Wait Event",
        0,
        7,
        3,
        3,
        {**wait, "correlation": profile.call("cudaStreamWaitEvent", 3)},
    )
    profile.kernel("consumer", 4, 30, 35)
    assert predicted(written(tmp_path, profile), "--faster", "function:first=100") == near(15)


def test_a_graph_and_a_full_queue(tmp_path):
    profile = Profile()
    graph = profile.call("cudaGraphLaunch", 0)
    for index in range(300):
        profile.work("node", 0.01 + index, 1.01 + index, graph)
    profile.work("last", 300.01, 301, profile.call("cudaLaunchKernel", 1, 20.02))
    trace = written(tmp_path, profile)
    assert trace.waited(kind="wait_for_device", function="cudaLaunchKernel") == near(19)
    assert predicted(trace, "--faster", "gpu:all=100") == near(3)


def test_autograds_thread_runs_within_the_call_that_waits_for_it(tmp_path):
    profile = Profile()
    profile.step(1, 0, 60)
    profile.kernel("forward", 0, 0.01, 20)
    profile.call("cudaDeviceSynchronize", 1, 20)
    profile.host("autograd::engine::evaluate_function: MmBackward0", 21, 23, thread=9)
    profile.host("MmBackward0", 21.5, 22.5, thread=9)
    profile.kernel("backward", 22, 22.01, 60, thread=9)
    profile.call("cudaDeviceSynchronize", 24, 60)
    trace = written(tmp_path, profile)
    assert predicted(trace, "--faster", "function:forward=2") == near(50)
    assert only(trace.table("profile", "sites", function="backward"))["through"] == "MmBackward0"


def test_gloo_names_the_slow_operator_and_predicts_its_fix(tmp_path):
    def rank(number):
        profile, late = Profile(number, 2, groups=PAIR), 30 * number
        for at in 0, 80, 160:
            profile.step(at, at, at + 80)
            profile.host("aten::sort", at, at + 1 + late)
            for bucket in 0, 1:
                posted = at + 21 + 20 * bucket
                profile.host("aten::mm", posted - 19 + late, posted + late)
                profile.host("c10d::allreduce_", posted + late, posted + late + 0.1)
                shapes = {"Input Dims": [[16, 8]], "Input type": ["double"]}
                profile.host(
                    "gloo:all_reduce",
                    posted + late + 0.05,
                    posted + 33,
                    "user_annotation",
                    1 + bucket,
                    **shapes,
                )
            profile.host("aten::add_", at + 74, at + 80)
        return profile

    trace = written(tmp_path, rank(0), rank(1))
    assert trace.waited(kind="wait_at_nxn", rank=0, thread=0) == near(3 * (71 - 41.1))
    first = findings(trace)[0]
    assert first["ranks"] == [1] and "in aten::sort" in first["message"]
    assert gain(trace, "trimmed") == approx(30 / 80, abs=0.01)
    row = only(trace.table("messages", "collectives"))
    assert row["bytes_sent"] == row["bytes_received"] == 12 * 16 * 8 * 8


def gloo(profile, operation, begin, end):
    profile.host(f"c10d::{operation}", begin, begin + 0.002)
    profile.host(f"gloo:{operation.rstrip('_')}", begin + 0.001, end, "user_annotation", 1)


def test_a_larger_batch_is_one_finding_and_comes_first(tmp_path):
    profiles = [Profile(rank, 2, groups=PAIR) for rank in (0, 1)]
    for profile, length in zip(profiles, (5, 15)):
        for at in 0, 100, 200:
            profile.step(at, at, at + 100)
            for index in range(6):
                profile.host(f"aten::op{index}", at + index * length, at + (index + 1) * length)
            gloo(profile, "allreduce_", at + 6 * length, at + 92)
            profile.host("aten::add_", at + 92, at + 100)
    trace = written(tmp_path, *profiles)
    assert columns(findings(trace)[:1], "kind", "ranks", "seconds") == [("load_imbalance", [1], near(180))]
    gains = trace.table("report", "gains", "--gains", kind="load_imbalance")
    # Mended, a step takes 40 or 70 ms. Predictions are to be within 5 points.
    assert dict(columns(gains, "fix", "share")) == approx({"trimmed": 0.6, "balanced": 0.3}, abs=0.05)


def test_the_stages_of_a_pipeline_hold_each_other_up(tmp_path):
    first, second = profiles = [Profile(rank, 2, groups=PAIR) for rank in (0, 1)]
    for at in 0, 41, 82:
        for profile in profiles:
            profile.step(at, at, at + 41)
        first.host("aten::mm", at, at + 10)
        gloo(first, "send", at + 10, at + 10.01)
        gloo(first, "recv_", at + 10.02, at + 40.9)
        first.host("aten::add_", at + 40.9, at + 41)
        gloo(second, "recv_", at, at + 10.02)
        second.host("aten::mm", at + 10.02, at + 40.8)
        gloo(second, "send", at + 40.8, at + 40.9)
    trace = written(tmp_path, *profiles)
    message = findings(trace)[0]["message"]
    assert "Ranks 0-1 hold each other up by turns in aten::mm" in message and "Rank 1 causes" in message
    text = trace.text("report", "--gains")
    assert "No finding has a fix" in text and "Predicted gains" not in text


def test_sizes_that_the_profile_lacks_are_null(tmp_path):
    profiles = [Profile(rank, 2, groups=PAIR) for rank in (0, 1)]
    for profile in profiles:
        profile.kernel("ncclDevKernel_Broadcast(ncclDevComm*)", 0, 1, 2, **{"Process Group Name": "0"})
    trace = written(tmp_path, *profiles)
    rows = trace.table("messages", "collectives")
    assert columns(rows, "calls", "bytes_sent", "bytes_received") == [(2, None, None)]
    assert "record_shapes" in only(trace.query("messages")["warnings"])


def test_an_outline_names_nccls_kernels_as_other_commands_do(tmp_path):
    profiles = [Profile(rank, 2, groups=PAIR) for rank in (0, 1)]
    for profile in profiles:
        profile.kernel(ALLREDUCE + "(ncclDevComm*)", 0, 1, 2, **{"Process Group Name": "0"})
    assert f"a {ALLREDUCE}\n" in written(tmp_path, *profiles).text("patterns")


def test_gloo_without_its_launches_leaves_the_computation_unknown(data):
    trace = Trace(data / "chrome/cpu-only.json")
    assert ("gloo_launches", [0]) in unseen(trace)
    assert only(trace.table("report", "time", category="computation"))["seconds"] is None


def test_ranges_nest_between_the_frames_that_open_and_close_them(tmp_path):
    profile = Profile()
    for name, begin, end in ("__enter__", 0, 2), ("__exit__", 8, 10):
        profile.host(f"torch/autograd/profiler.py(1): {name}", begin, end, "python_function")
    profile.host("forward", 1, 9, "user_annotation")
    profile.host("aten::mm", 3, 7)
    trace = written(tmp_path, profile)
    assert trace.query("info")["warnings"] == []
    assert columns(trace.events(function="aten::mm"), "thread", "depth", "caller") == [(0, 1, "forward")]


@pytest.mark.parametrize("seed", range(8))
def test_random_runs_keep_their_accounts(tmp_path, seed):
    """Streams in order, with collectives that end together; the sums are made here as the run is."""
    choose = random.Random(seed).randint
    size = choose(1, 4)
    profiles = [Profile(rank, size, groups={"0": list(range(size))}) for rank in range(size)]
    hosts, streams, computed, waited = [0] * size, [0] * size, [0] * size, [0] * size

    def queue(rank):
        hosts[rank] += choose(1, 6)
        return max(streams[rank], hosts[rank] + 0.005)

    for profile in profiles:
        profile.host("aten::empty", 0, 0.5)
    for _ in range(30):
        for rank, profile in enumerate(profiles):
            for _ in range(choose(0, 3)):
                begin, length = queue(rank), choose(1, 9)
                profile.kernel(f"k{choose(0, 3)}", hosts[rank], begin, begin + length)
                streams[rank], computed[rank] = begin + length, computed[rank] + length
        begins = [queue(rank) for rank in range(size)]
        streams = [max(begins) + choose(1, 3)] * size
        for rank, profile in enumerate(profiles):
            profile.nccl(hosts[rank], begins[rank], streams[rank])
            waited[rank] += max(begins) - begins[rank]
            if choose(0, 2) == 0:
                profile.call("cudaStreamSynchronize", hosts[rank] + 0.5, streams[rank])
                hosts[rank] = streams[rank]
    trace = written(tmp_path, *profiles)
    assert columns(trace.table("efficiency", "devices"), "compute_s") == [near(time) for time in computed]
    assert sum(columns(trace.table("causes", "causes"), "seconds")) == near(sum(waited))
    assert sum(columns(trace.table("causes", "critical_path"), "seconds")) == near(streams[0])
    lost = reasons(trace)
    assert (lost["other_rank"], sum(lost.values())) == (near(waited[0]), near(streams[0] - computed[0]))
    assert trace.table("replay", "prediction")[0]["predicted_s"] == near(streams[0])


def test_the_eight_rank_trace_has_its_known_values(data):
    trace = Trace(data / "chrome/dlrm-8-ranks")
    known = {
        "compute_s": [1034, 1246, 1068, 1240, 1126, 1041, 1051, 1059],
        "communication_s": [5798, 11336, 3492, 9774, 6587, 6251, 3558, 1746],
        "overlap_s": [261, 280, 275, 324, 37, 40, 269, 166],
    }
    devices = trace.table("efficiency", "devices")
    for name, microseconds in known.items():
        assert [1e6 * value for value in columns(devices, name)] == approx(microseconds, rel=0.01)
    waits = trace.table("waits", "waits", kind="wait_at_nxn")
    waited = [1e6 * sum(columns(select(waits, rank=rank), "seconds")) for rank in range(8)]
    assert waited == approx([5580, 11125, 3280, 9571, 6370, 6041, 3342, 1534], rel=0.01)
    assert len(trace.table("profile", "iterations")) == 1
    assert abs(trace.table("replay", "prediction")[0]["error"]) < 0.05
    assert not [name for name in trace.calls() if "PyTorch Profiler" in name]


def test_one_rank_of_a_newer_run_has_its_known_values(data):
    trace = Trace(data / "chrome/nccl-groups.json.gz")
    row = only(trace.table("efficiency", "devices"))
    assert [1e6 * row[name] for name in ("compute_s", "communication_s", "overlap_s")] == approx(
        [115656, 46876, 7317], rel=0.01
    )
    assert len(trace.table("profile", "iterations")) == 3
    assert sum(columns(trace.table("messages", "collectives"), "calls")) == 21
    assert unseen(trace) == [("ranks", [])]


@pytest.mark.parametrize(
    "name",
    ["chrome/alexnet.json", "chrome/event-sync.json.gz", "chrome/rocm.json", "otf2/fastotf2-mi300"],
)
def test_public_traces_of_one_process_replay_as_they_ran(data, name):
    trace = Trace(data / name)
    assert abs(trace.table("replay", "prediction")[0]["error"]) < 0.01
    assert 0 < only(trace.table("report", "efficiency"))["device_parallel"] < 1


def test_score_p_has_copies_and_waits_for_the_device(data):
    """The counts are those that otf2-print gives for rank 0."""
    trace = Trace(data / "otf2/casita-2_cloverleaf_oaccregions_cudafull")
    calls = trace.calls("--ranks", "0")
    assert (calls["Memcpy to the device"], calls["Memcpy from the device"]) == (900, 739)
    assert all(columns(trace.table("efficiency", "devices"), "copy_s"))
    assert reasons(trace)["unknown"] == 0
    assert trace.waited(kind="wait_for_device") > 0
