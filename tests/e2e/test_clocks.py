"""One rank's clock is 5 s ahead, in a job that never finalises."""

import pytest
from harness.jobs import scratch_in
from harness.processes import run
from harness.traces import only

TIME_NAMESPACE = ["unshare", "--time", "--monotonic", "5"]


def corrected_clocks(mpi, directory, wrapper):
    program = [mpi.compile("clocks.c"), "ping_pong"]
    command = mpi.launch(*program, ":", "-n", 1, *wrapper, *program, ranks=1)
    trace = mpi.record(command, options=["--clock", "monotonic"], status=None, env=scratch_in(directory))
    messages, summary = trace.messages(), trace.summary()
    assert (len(messages), summary["unmatched"], summary["complete"]) == (400, 0, False)
    assert all(message["send_start_s"] <= message["receive_end_s"] for message in messages)
    clocks = only(trace.table("info", "clocks"))
    assert clocks["clocks"] == 2
    assert 0 < summary["clock_error_s"] == clocks["remaining_error_s"] < 0.1
    return clocks, summary


def test_offset_and_drift(mpi, tmp_path):
    shim = mpi.compile("skewed_clock.c", "-shared", "-fPIC", "-Wl,--as-needed")
    wrapper = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{shim}" exec "$@"', "sh"]
    clocks, summary = corrected_clocks(mpi, tmp_path, wrapper)
    error = summary["clock_error_s"]
    assert clocks["largest_offset_s"] == pytest.approx(5, abs=2 * error + 1e-3)
    # The messages span at least 0.95 s, and the correction may be off by `error` at each end.
    assert clocks["largest_drift_ppm"] == pytest.approx(100, abs=1e6 * 2 * error / 0.95)


def test_time_namespaces(mpi, tmp_path):
    if run([*TIME_NAMESPACE, "true"], status=None).returncode != 0:
        pytest.skip("cannot make a time namespace")
    clocks, summary = corrected_clocks(mpi, tmp_path, [*TIME_NAMESPACE, "--fork"])
    # The wall clock, which both ranks share, has removed the offset already.
    assert clocks["largest_offset_s"] <= 2 * summary["clock_error_s"] + 1e-3
