"""OpenMP under GCC's and LLVM's runtimes, and pthreads. Waits are checked against the program's own clock."""

import functools
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness.jobs import running, wait_until
from harness.paths import PROGRAMS
from harness.processes import run
from harness.traces import Trace, columns, only, rankscope, select

SOURCE = "teams.c"
CLANG = shutil.which("clang-14") or "clang"
COMPILERS = {"libgomp": "gcc", "libomp": CLANG}
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
MACHINE = ("descheduled", "shared_core")


@pytest.fixture(params=COMPILERS)
def compiler(request):
    return COMPILERS[request.param]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def built(compiler, source=SOURCE, flags=()):
        output = tmp_path_factory.mktemp("teams") / Path(source).stem
        with_mpi = "-DWITH_MPI" in flags
        command = ["mpicc.openmpi" if with_mpi else compiler, "-O2", "-g", "-fopenmp", PROGRAMS / source]
        run([*command, "-o", output, *flags], env={"OMPI_CC": compiler}, cwd=output.parent)
        return output

    return built


def record(openmpi, program, case, env=PASSIVE, options=()):
    return openmpi.record([program, case], SOURCE, options, env=env)


def assert_planted(trace, name, function, kind, **where):
    planted = trace.measured(f"{name}_until")[0].enter - trace.measured(f"{name}_from")[0].enter
    rows = trace.table("waits", "waits", thread=0, function=function, kind=kind, **where)
    assert max(columns(rows, "seconds")) == pytest.approx(planted, rel=0.05), name


def first_finding(trace, *options):
    findings = trace.query("report", *options)["findings"]
    return next(finding for finding in findings if finding["kind"] not in MACHINE)


@pytest.mark.parametrize("policy", ["active", "passive"])
def test_planted_waits_in_openmp(openmpi, build, compiler, policy):
    trace = record(openmpi, build(compiler), "constructs", {"OMP_WAIT_POLICY": policy})
    trace.assert_whole(ranks=1)
    assert_planted(trace, "barrier", "omp barrier", "wait_at_thread_barrier")
    assert_planted(trace, "critical", "omp critical", "lock_contention")
    assert_planted(trace, "lock", "omp_set_lock", "lock_contention")
    assert_planted(trace, "ordered", "omp ordered", "wait_for_thread")
    assert_planted(trace, "taskwait", "omp taskwait", "wait_for_thread")
    assert_planted(trace, "end", "omp end parallel", "wait_at_thread_barrier")
    assert trace.table("waits", "waits", site=trace.site("lock"), thread=0)
    region = only(trace.table("efficiency", "regions"))
    assert columns([region], "site", "caller", "count", "threads") == [
        (trace.site("region"), "constructs", 1, 2)
    ]
    assert not [name for name in trace.calls() if name.startswith(("pthread", "sched"))]
    assert trace.calls()["omp task"] == 1
    # A thread that spins in the runtime is not computing.
    assert sum(columns(trace.table("profile", "computation"), "seconds")) < 0.2


def test_a_chrome_export_keeps_threads_and_their_waits(openmpi, build, tmp_path):
    trace = record(openmpi, build("gcc"), "constructs")
    rankscope("export", trace.path, "--as", "chrome", "-o", tmp_path / "run.json")

    def facts(run):
        waits = run.table("waits", "waits")
        shares = only(run.table("efficiency", "efficiency"))
        return {(row["kind"], row["thread"], row["site"]): row["seconds"] for row in waits} | {
            name: shares[name] for name in ("threads", "parallel", "thread_balance")
        }

    assert facts(Trace(tmp_path / "run.json")) == pytest.approx(facts(trace), abs=1e-3)


def test_planted_waits_in_pthreads(openmpi, build):
    trace = record(openmpi, build("gcc"), "pthreads")
    assert_planted(trace, "barrier", "pthread_barrier_wait", "wait_at_thread_barrier")
    assert_planted(trace, "mutex", "pthread_mutex_lock", "lock_contention")
    assert_planted(trace, "condition", "pthread_cond_wait", "wait_for_thread")
    assert_planted(trace, "join", "pthread_join", "wait_for_thread")
    assert only(trace.table("waits", "waits", function="pthread_join"))["site"] == trace.site("join")
    assert trace.calls()["pthread_mutex_lock"] == 1  # the others did not block


def test_planted_waits_in_other_locks_and_semaphores(openmpi, build):
    trace = record(openmpi, build("gcc"), "other_locks")
    assert_planted(trace, "read", "pthread_rwlock_rdlock", "lock_contention")
    assert_planted(trace, "write", "pthread_rwlock_wrlock", "lock_contention")
    assert_planted(trace, "spin", "pthread_spin_lock", "lock_contention")
    assert_planted(trace, "timed", "pthread_mutex_lock", "lock_contention")
    assert_planted(trace, "semaphore", "sem_wait", "wait_for_thread")
    assert trace.calls()["pthread_spin_lock"] == 1  # the other did not block


def test_planted_waits_in_cpp_have_the_users_lines(openmpi, build):
    trace = openmpi.record([build("g++", "futures.cpp", ("-std=c++20",))], "futures.cpp")
    assert_planted(trace, "future", "futex wait", "wait_for_thread", site=trace.site("future"))
    assert_planted(trace, "latch", "futex wait", "wait_for_thread", site=trace.site("latch"))
    assert_planted(trace, "lock", "pthread_rwlock_rdlock", "lock_contention", site=trace.site("lock"))


@pytest.mark.parametrize("begins_early", [False, True])
def test_odd_uses_of_system_calls_and_locks_do_not_change(openmpi, build, begins_early):
    plug_in, early = (
        build("gcc", "odd_waits.c", (f"-D{part}", "-shared", "-fPIC")) for part in ("LIBRARY", "EARLY")
    )
    program = build("gcc", "odd_waits.c", ("-Wl,--no-as-needed", early) * begins_early)
    trace = openmpi.record_and_compare([program], env={"ODD_PLUG_IN": str(plug_in)})
    trace.assert_whole(ranks=1)
    assert trace.calls()["futex wait"] == 4  # none of the child's


def test_a_sanitizer_within_the_program_sees_each_lock_once(openmpi, build):
    if not Path(run([CLANG, "-print-file-name=libclang_rt.tsan-x86_64.a"]).stdout.strip()).is_absolute():
        pytest.skip("Clang's ThreadSanitizer is not installed")
    program = build(CLANG, flags=("-fsanitize=thread",))
    assert "ThreadSanitizer" not in openmpi.record(["setarch", "-R", program, "free_locks"]).result.stderr


def test_a_wait_for_a_python_lock_has_the_scripts_line(openmpi):
    trace = openmpi.record([sys.executable, PROGRAMS / "python_locks.py"], "python_locks.py")
    for name in "lock", "event":
        assert_planted(trace, name, "sem_wait", "wait_for_thread", site=trace.site(name))


def test_work_of_a_thread_from_before_mpi_init_is_named(openmpi, build):
    trace = openmpi.record(openmpi.launch(build("gcc", flags=("-DWITH_MPI",)), "old_thread", ranks=1))
    assert columns(trace.table("report", "unseen"), "kind", "ranks") == [("threads", [0])]


def assert_withheld(trace, kind):
    assert columns(trace.table("report", "unseen"), "kind") == [kind]
    assert only(trace.table("profile", "time", category="computation"))["seconds"] is None


def test_handing_out_chunks_is_no_computation(openmpi, build):
    assert_withheld(record(openmpi, build("gcc"), "chunks"), "openmp_runtime")


def test_a_static_runtime_is_named(openmpi, build):
    archive = run(["gcc", "-print-file-name=libgomp.a"]).stdout.strip()
    program = build("gcc", flags=(archive, "-Wl,--as-needed"))
    assert_withheld(record(openmpi, program, "slow"), "static_openmp")


def test_an_mpi_program_that_is_only_input_does_not_keep_threads_unrecorded(openmpi, build, tmp_path):
    data = tmp_path / "data"
    data.write_bytes(build("gcc", flags=("-DWITH_MPI",)).read_bytes())
    assert openmpi.record([build("gcc"), data, "relays"], SOURCE).calls()["pthread_join"] == 20


def test_threads_that_follow_each_other_count_as_one_and_a_sleeper_as_none(openmpi, build):
    trace = record(openmpi, build("gcc"), "relays")
    assert trace.calls()["pthread_join"] == 20
    assert only(trace.table("efficiency", "efficiency"))["threads"] in (2, 3)  # 2 if no two ever overlapped


def test_tiny_regions_are_folded_and_still_counted(openmpi, build, compiler):
    trace = record(openmpi, build(compiler), "tiny", {"OMP_NUM_THREADS": "1"})
    counts = dict(columns(trace.table("efficiency", "regions"), "site", "count"))
    assert counts == {trace.site("tiny"): 20_000, trace.site("rarer"): 5_000}
    assert sum(log.stat().st_size for log in trace.path.glob("*.log")) < 25_000


def test_every_share_of_folded_regions_is_counted(openmpi, build, compiler):
    trace = record(openmpi, build(compiler), "tiny", PASSIVE | {"OMP_NUM_THREADS": "2"})
    assert trace.calls()["omp parallel"] == 2 * 25_000
    assert only(trace.table("efficiency", "efficiency"))["threads"] == 2


def test_results_do_not_change(openmpi, build, compiler):
    trace = openmpi.record_and_compare([build(compiler), "results"], SOURCE, env=PASSIVE)
    assert trace.result.stdout == f"{4950 + 735 + 4950} 3 10 {2 * 610} 4\n"
    trace.assert_whole(ranks=1)
    assert trace.query("report")["warnings"] == []
    assert (2, 2) in columns(trace.table("efficiency", "regions"), "count", "threads")
    assert only(trace.table("efficiency", "efficiency"))["threads"] == 4


def test_a_leak_checker_finds_nothing_of_the_recorders(openmpi, build):
    program = build("gcc", flags=("-fsanitize=address",))
    openmpi.record_and_compare([program, "serial"], env=PASSIVE, status=None)


def test_a_fork_handler_may_join_threads(openmpi, build):
    command = openmpi.launch(build("gcc", flags=("-DWITH_MPI",)), "fork_with_pool", ranks=1)
    assert openmpi.record(command).calls()["pthread_join"] == 1


def test_gccs_calls_on_llvms_runtime_count_once(openmpi, build):
    libomp = run(["ldd", build(CLANG)]).stdout.split("libomp.so.5 => ")[1].split()[0]
    trace = record(openmpi, build("gcc"), "serial", PASSIVE | {"LD_PRELOAD": libomp})
    assert trace.calls()["omp parallel"] == 10


def test_another_ompt_tool_keeps_working(openmpi, build):
    tool = build(CLANG, "ompt_tool.c", ("-shared", "-fPIC"))
    trace = record(openmpi, build(CLANG), "serial", PASSIVE | {"OMP_TOOL_LIBRARIES": str(tool)})
    assert trace.result.stdout == "10 shares on 2 threads\n"
    assert trace.calls()["omp parallel"] == 10


def test_each_library_keeps_its_own_late_runtime(openmpi, build, tmp_path):
    library = build("gcc", "bundled_runtime.c", ("-shared", "-fPIC", f"-Wl,-rpath,{tmp_path}"))
    runtime = Path(run(["gcc", "-print-file-name=libgomp.so.1"]).stdout.strip())
    for letter in "AB":
        name = f"libgomp-{letter}.so"  # as long as the name that it replaces
        for original, copy in (runtime, name), (library, f"{letter}.so"):
            (tmp_path / copy).write_bytes(
                original.read_bytes().replace(b"libgomp.so.1\0", name.encode() + b"\0")
            )
    script = f"""import ctypes
a = ctypes.CDLL("{tmp_path}/A.so")
b = ctypes.CDLL("{tmp_path}/B.so")
ctypes.CDLL("{runtime}", ctypes.RTLD_GLOBAL)
print(a.sum_of_threads(), b.sum_of_threads(), a.sum_of_threads())"""
    trace = openmpi.record([sys.executable, "-c", script], env=PASSIVE)
    assert trace.result.stdout == "3 3 3\n"
    assert trace.calls()["omp parallel"] == 2 * 5


def test_a_rank_has_the_cores_of_all_its_threads(openmpi, build, compiler):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    places = ",".join(f"{{{cpu}}}" for cpu in cpus)
    trace = record(
        openmpi, build(compiler), "serial", PASSIVE | {"OMP_PROC_BIND": "true", "OMP_PLACES": places}
    )
    assert only(trace.table("info", "ranks"))["cpus"] == cpus


def test_only_can_leave_threads_out(openmpi, build):
    command = openmpi.launch(build("gcc", flags=("-DWITH_MPI",)), "serial", ranks=1)
    for groups, shares in ("collectives", 0), ("collectives,threads", 10):
        assert (
            openmpi.record(command, options=("--only", groups), env=PASSIVE).calls()["omp parallel"] == shares
        )


def test_a_slow_thread_is_named_and_its_fix_predicted(openmpi, build, compiler):
    trace = record(openmpi, build(compiler), "slow")
    finding = first_finding(trace)
    assert (finding["kind"], finding["caller"]) == ("thread_imbalance", "slow_share")
    assert (
        "Thread 1 is late" in finding["message"] and trace.site("slow").split("/")[-1] in finding["message"]
    )
    assert trace.table("causes", "critical_path")[0]["function"] == "slow_share"
    # One thread works 11 times as long as the other, and so even shares take 6 parts of the 11.
    gain = only(trace.table("report", "gains", "--gains", fix="balanced"))
    assert gain["share"] == pytest.approx(5 / 11, abs=0.12)


def test_serial_code_is_named(openmpi, build, compiler):
    trace = record(openmpi, build(compiler), "serial")
    finding = first_finding(trace)
    assert (finding["kind"], finding["caller"]) == ("serial_code", "serial_part")
    row = only(trace.table("efficiency", "efficiency"))
    assert row["thread_serial"] < 0.7
    factors = row["mpi_parallel"] * row["thread_serial"] * row["thread_balance"] * row["thread_overhead"]
    assert factors == pytest.approx(row["parallel"])


@pytest.mark.parametrize("case, thread", [("slow", 0), ("slow_off_main", 1)])
def test_a_wait_in_mpi_is_charged_to_the_worker_that_caused_it(openmpi, build, compiler, case, thread):
    command = openmpi.launch(build(compiler, flags=("-DWITH_MPI",)), case)
    trace = openmpi.record(command, SOURCE, env=PASSIVE)
    trace.assert_whole(ranks=2)
    assert trace.waited(rank=0, thread=thread, function="MPI_Allreduce") > 0.4
    cause = select(trace.query("report")["findings"], kind="cause")[0]
    assert (cause["ranks"], cause["caller"]) == ([1], "slow_share")
    row = only(trace.table("efficiency", "efficiency"))
    assert row["threads"] == 4 and row["parallel"] < 0.6


def diagnose(openmpi, command, directory):
    """The deadlock that is found while the job runs, which must be the same after SIGKILL."""

    def deadlocks():
        result = rankscope("hang", trace.path, status=None)
        return "stuck in a deadlock" in result.stdout and " for thread" in result.stdout

    with running(openmpi, ["env", "OMP_WAIT_POLICY=passive", *command], directory, SOURCE) as (trace, _):
        wait_until(deadlocks, pause=0.2)
    return (
        Trace(trace.path, SOURCE),
        only(select(trace.query("hang")["findings"], kind="deadlock"))["message"],
    )


def test_locks_in_the_wrong_order_are_a_deadlock(openmpi, build, tmp_path):
    trace, message = diagnose(openmpi, [build("gcc"), "inverted_locks"], tmp_path)
    assert "Thread 0 of rank 0 waits in pthread_mutex_lock" in message
    assert f"{trace.site('inverted').split('/')[-1]}) for thread 0" in message


def test_a_deadlock_through_a_barrier_a_lock_and_mpi(openmpi, build, compiler, tmp_path):
    command = openmpi.launch(build(compiler, flags=("-DWITH_MPI",)), "receive_in_critical")
    trace, message = diagnose(openmpi, command, tmp_path)
    assert "0 -> 1 -> 0" in message and "MPI_Recv" in message
    places = trace.table("hang", "places")
    assert set(columns(places, "function")) == {"omp end parallel", "omp critical", "MPI_Recv"}
