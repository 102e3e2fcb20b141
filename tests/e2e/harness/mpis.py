"""Compiles, launches and records programs under one MPI."""

import re
import tempfile
from pathlib import Path

from harness.paths import BUILD, PROGRAMS
from harness.processes import run
from harness.traces import Trace, record_command

# Both keep traffic in shared memory, and start sooner for not looking for network cards.
ENVIRONMENTS = {
    "openmpi": {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_btl_vader_single_copy_mechanism": "none",  # Containers often forbid the default.
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    },
    "mpich": {"UCX_TLS": "self,sm"},
}
MPI_NAMES = tuple(ENVIRONMENTS)
COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".F90": "mpif90"}

# A call that the compiler turns into a jump, or merges with another, has no line of its own.
FLAGS = ["-O2", "-g", "-pthread", "-fno-optimize-sibling-calls", "-fno-crossjumping", "-fno-tree-tail-merge"]


def sorted_lines(result):
    """Ranks print in any order."""
    return sorted(result.stdout.splitlines())


class Mpi:
    """One installed MPI. Programs and traces are made on first use and kept in `directory`."""

    def __init__(self, name, directory):
        self.name = name
        self.directory = directory
        self.environment = ENVIRONMENTS[name] | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        self.launcher = f"mpirun.{name}"
        self.recorder = BUILD / "lib" / "rankscope" / f"librankscope-{name}.so"
        self._programs = {}
        self._traces = {}

    def new_directory(self):
        return Path(tempfile.mkdtemp(dir=self.directory))

    def compile(self, source, *flags):
        """The path of the program, object or library built from a file of programs/."""
        if (source, flags) not in self._programs:
            path = PROGRAMS / source
            output = self.new_directory() / path.stem
            compiler = f"{COMPILERS[path.suffix]}.{self.name}"
            run([compiler, *FLAGS, path, "-o", output, *flags], cwd=output.parent)
            self._programs[source, flags] = output
        return self._programs[source, flags]

    def library(self):
        """The path of this MPI's shared library."""
        return re.search(r"=> (\S*/libmpi(ch)?\.so\S*)", run(["ldd", self.compile("ring.c")]).stdout)[1]

    def launch(self, *command, ranks=2):
        return [self.launcher, "-n", ranks, *command]

    def run(self, command, env=None, cwd=None, **options):
        return run(command, env=self.environment | (env or {}), cwd=cwd or self.new_directory(), **options)

    def record(self, command, source=None, options=(), **run_options):
        path = self.new_directory() / "run.trace"
        return Trace(path, source, self.run(record_command(path, command, options), **run_options))

    def record_and_compare(self, command, source=None, options=(), output=sorted_lines, **run_options):
        """Records a command, and checks that its `output` and exit status are those of a plain run."""
        plain = self.run(command, **run_options)
        expected = (plain.returncode, output(plain))
        trace = self.record(command, source, options, **run_options)
        assert (trace.result.returncode, output(trace.result)) == expected
        return trace

    def trace(self, source, *arguments, ranks=2, flags=()):
        """The trace of a test program that ran as it does unrecorded, with nothing lost or unmatched."""
        key = (source, arguments, ranks, flags)
        if key not in self._traces:
            command = self.launch(self.compile(source, *flags), *arguments, ranks=ranks)
            self._traces[key] = self.record_and_compare(command, source)
        self._traces[key].assert_whole(ranks)
        return self._traces[key]
