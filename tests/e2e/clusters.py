"""What a site would try of the binary archive. `make test-clusters` runs these, and the MPI cases, on it."""

import re
from pathlib import Path

import pytest
from harness.hosts import INTERFACE, two_hosts
from harness.installations import Installation, fixture_copy
from harness.jobs import wait_until
from harness.mpis import FLAGS, FURTHER_FOLDER
from harness.paths import BUILD, PROGRAMS, RANKSCOPE, REPOSITORY
from harness.processes import run
from harness.slurm import follow_the_manual, manual, on_hosts
from harness.traces import Trace, columns, only
from test_waits import PLANTED, assert_planted_wait

GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|util|resolv|anl)\.so|ld-linux")
BETWEEN_NODES = {"UCX_TLS": "self,tcp", "UCX_NET_DEVICES": INTERFACE}


def binaries():
    files = [
        file for folder in ("bin", "lib/rankscope") for file in (BUILD / folder).rglob("*") if file.is_file()
    ]
    assert len(files) > 5
    return files


def test_the_archive_needs_nothing_but_glibc_2_28():
    for file in binaries():
        versions = re.findall(r"Name: GLIBC_2\.(\d+)", run(["readelf", "--version-info", file]).stdout)
        assert max(map(int, versions), default=0) <= 28, file
        for name, path in re.findall(r"(\S+) => (\S+)", run(["ldd", file]).stdout):
            assert GLIBC.match(name) or Path(path).resolve().is_relative_to(BUILD), (file, name)


def test_the_archive_has_the_viewer_and_the_licences_of_its_libraries(tmp_path):
    assert b"<script" in Installation(BUILD).page(fixture_copy("v1/trace", tmp_path))
    for package in "elfutils", "tbb", "fmt":
        assert list((BUILD / "share/doc/rankscope/licences" / package).iterdir())


def test_a_user_without_root_loads_the_module_and_records(mpich):
    script = f"""
        eval "$(modulecmd sh use {BUILD}/share/modulefiles)"; eval "$(modulecmd sh load rankscope)"
        cd "$(mktemp -d)"; trap 'rm -rf "$PWD"' EXIT
        cat >ring; chmod +x ring
        rankscope record -- {mpich.launcher} -n 2 ./ring; rankscope report rankscope.trace
        command -v rankscope"""
    BUILD.chmod(0o755)
    with mpich.compile("ring.c").open() as program:
        result = mpich.run(
            ["sh", "-ec", script],
            cwd="/",
            stdin=program,
            user=65534,
            group=65534,
            env={"PATH": "/usr/bin:/bin", "HOME": "/"},
        )
    assert "Parallel efficiency" in result.stdout and result.stdout.endswith(f"{RANKSCOPE}\n")


@pytest.fixture(scope="module")
def on_aarch64(installed_mpi, tmp_path_factory):
    """The trace of planted waits, made by a recorder and a program that qemu runs."""
    folder = tmp_path_factory.mktemp("aarch64")
    root = Path(FURTHER_FOLDER) / "aarch64"
    libraries = root / "usr/lib/aarch64-linux-gnu"
    settings = [
        "RANKSCOPE_ONLY_RECORDER=ON",
        "CMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "CMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
    ]
    run(["cmake", "-GNinja", "-S", REPOSITORY, "-B", folder, *(f"-D{setting}" for setting in settings)])
    run(["cmake", "--build", folder], timeout=1800)
    headers = run(["pkg-config", "--cflags-only-I", "mpich"]).stdout.split()
    linking = [libraries / "libmpich.so.12", "-Wl,--allow-shlib-undefined"]
    run(["aarch64-linux-gnu-gcc", *FLAGS, *headers, PROGRAMS / "waits.c", *linking, "-o", folder / "waits"])
    guest = f"-E LD_PRELOAD={folder}/lib/rankscope/librankscope-recorder.so -E LD_LIBRARY_PATH={libraries}"
    rank = f"unset LD_PRELOAD; exec qemu-aarch64 -L {root} {guest} {folder}/waits every_kind"
    mpich = installed_mpi("mpich")
    trace = mpich.record(mpich.launch("sh", "-c", rank, ranks=3), "waits.c")
    trace.assert_whole(ranks=3)
    assert "aarch64" in only(trace.table("info", "run"))["mpi_path"]
    return trace


@pytest.mark.parametrize("marker", PLANTED)
def test_planted_wait_on_aarch64(on_aarch64, marker):
    assert_planted_wait(on_aarch64, marker, *PLANTED[marker])


class Cluster:
    """Two nodes under Slurm, each with its own FUSE mount `shared` of the folder `scratch`."""

    def __init__(self, slurm, hosts, mpi, scratch, shared):
        self.slurm, self.hosts, self.mpi, self.scratch, self.shared = slurm, hosts, mpi, scratch, shared

    def run(self, *words, env=None):
        return self.mpi.run(self.slurm.command(words, self.hosts.directory), env=env).stdout.strip()

    def submit(self, case, *options):
        """The id of the manual's job, with a rank on each node."""
        _, env = manual(self.mpi, self.hosts.directory, case, self.shared)
        words = ["sbatch", "--parsable", "--nodes=2", "--ntasks-per-node=1", "--open-mode=append", *options]
        return self.run(*words, "job.sh", env=env | BETWEEN_NODES)

    def wait_for_starts(self, job, count):
        output = self.hosts.directory / f"slurm-{job}.out"
        wait_until(
            lambda: output.exists() and len(re.findall(r"^\d+$", output.read_text(), re.M)) >= count, 0.1
        )

    def stopped_by(self, name):
        trace = Trace(self.scratch / name)
        assert sorted(columns(trace.table("info", "ranks"), "host")) == ["alpha", "beta"]
        assert trace.table("info", "unseen", kind="last_calls") == []
        return only(trace.table("hang", "job"))["stopped_by"]


@pytest.fixture
def cluster(mpich, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with two_hosts(tmp_path) as hosts, hosts.sharing(scratch) as shared, on_hosts(hosts) as slurm:
        yield Cluster(slurm, hosts, mpich, scratch, shared)
        for name in hosts.pids:
            assert ".ring" not in run(hosts.on(name, ["ls", "-R", "/dev/shm"])).stdout


def test_the_recipes_of_the_manual_on_two_nodes(cluster, mpich, tmp_path):
    trace = follow_the_manual(
        cluster.slurm, mpich, tmp_path, 2, cluster.scratch, cluster.shared, BETWEEN_NODES
    )
    assert set(columns(trace.table("info", "ranks"), "host")) == {"alpha", "beta"}


def test_an_array_on_two_nodes(cluster):
    cluster.submit("nothing", "--array=1-3")
    cluster.slurm.wait_for_jobs()
    traces = list(cluster.scratch.iterdir())
    assert len(traces) == 3 and "error" not in "".join(
        map(Path.read_text, cluster.hosts.directory.glob("*.out"))
    )
    for path in traces:
        Trace(path).assert_whole(ranks=2)


def test_a_job_that_is_requeued_and_then_cancelled(cluster):
    job = cluster.submit("sleeps", "--time=60", "--requeue")
    cluster.wait_for_starts(job, 1)
    cluster.run("scontrol", "requeue", job)
    cluster.wait_for_starts(job, 2)
    cluster.run("scancel", job)
    cluster.slurm.wait_for_jobs()
    assert [cluster.stopped_by(f"run-{job}-{restarts}.trace") for restarts in (0, 1)] == ["cancellation"] * 2


def test_a_job_that_reaches_its_time_limit(cluster):
    job = cluster.submit("sleeps", "--time=1")
    cluster.slurm.wait_for_jobs()
    assert cluster.stopped_by(f"run-{job}-0.trace") == "time_limit"
