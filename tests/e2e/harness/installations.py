"""Uses an installed rankscope as its user would, away from the checkout."""

import json
import os
import shutil
import urllib.request
from pathlib import Path

from harness.paths import BUILD, REPOSITORY
from harness.processes import run, started
from harness.traces import columns, only

BUILD_TIMEOUT_S = 3600  # without ccache
# Read before conftest.py gives the tests an empty one, in which ccache would find nothing.
USERS_CACHE = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))}


class Installation:
    def __init__(self, prefix):
        self.prefix = prefix
        self.program = prefix / "bin" / "rankscope"
        self.parts = prefix / "lib" / "rankscope"

    def run(self, *arguments, **options):
        return run([self.program, *arguments], cwd=self.prefix.parent, **options)

    def tables(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)["tables"]

    def record(self, mpi, program, *options, **run_options):
        trace = mpi.new_directory() / "run.trace"
        command = [self.program, "record", "-o", trace, *options, "--", *mpi.launch(program)]
        return trace, mpi.run(command, **run_options)

    def assert_records_and_reports(self, mpi):
        trace, _ = self.record(mpi, mpi.compile("ring.c"))
        summary = only(self.tables("info", trace)["summary"])
        assert columns([summary], "ranks", "complete", "unmatched") == [(2, True, 0)]
        assert summary["messages"] > 0
        assert "Parallel efficiency" in self.run("report", trace).stdout

    def page(self, trace):
        with started([self.program, "view", trace, "--no-browser"], cwd=self.prefix.parent) as server:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(server.stdout.readline().strip(), timeout=30) as response:
                return response.read()


def install(build, folder):
    """Installs under `folder`, and then moves the tree."""
    run(["cmake", "--install", build, "--prefix", folder / "first"])
    return Installation((folder / "first").rename(folder / "moved"))


def build_without(source, parts, folder):
    run(["cmake", "--preset", "default", f"-DRANKSCOPE_WITHOUT={parts}"], cwd=source)
    run(["cmake", "--build", "build"], cwd=source, env=USERS_CACHE, timeout=BUILD_TIMEOUT_S)
    return install(source / "build", folder)


def copy_of_build(folder):
    """The program and its parts, for a test to damage."""
    for part in ("bin", "lib/rankscope"):
        shutil.copytree(BUILD / part, folder / part)
    return Installation(folder)


def fixture_copy(name, folder):
    """Opening a trace writes its index, which does not belong in the checkout."""
    source = REPOSITORY / "tests" / "fixtures" / name
    return (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / source.name)
