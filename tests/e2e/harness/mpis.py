"""Compiles, launches and records programs under one MPI."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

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
# `make test-clusters` installs these from conda-forge, each in a folder under RANKSCOPE_TEST_MPIS. Each has
# that folder, the one with the headers, the family of the launcher, and the libraries for C and Fortran.
FURTHER_MPIS = {
    "openmpi5": ("openmpi5", "openmpi5", "openmpi", "mpi", "mpi_usempif08 mpi_usempi_ignore_tkr mpi_mpifh"),
    "mpich5": ("mpich5", "mpich5", "mpich", "mpi", "mpifort"),
    "standard": ("mpich5", "mpich5", "mpich", "mpi_abi", ""),
    "mvapich": ("mvapich", "mvapich", "mpich", "mpi", "mpifort"),
    "intel": ("intel", "mpich5", "mpich", "mpi", "mpifort"),
}
FURTHER_FOLDER = os.environ.get("RANKSCOPE_TEST_MPIS")
MPI_NAMES = (*ENVIRONMENTS, *(FURTHER_MPIS if FURTHER_FOLDER else ()))
COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".F90": "mpif90"}

# A call that the compiler turns into a jump, or merges with another, has no line of its own.
FLAGS = ["-O2", "-g", "-pthread", "-fno-optimize-sibling-calls", "-fno-crossjumping", "-fno-tree-tail-merge"]


def sorted_lines(result):
    """Ranks print in any order."""
    return sorted(result.stdout.splitlines())


def exported(library):
    lines = run(["nm", "--dynamic", "--defined-only", library]).stdout.splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines}


class Mpi:
    """One installed MPI. Programs and traces are made on first use and kept in `directory`."""

    def __init__(self, name, directory):
        self.name = self.family = self.abi = name
        self.directory = directory
        self.environment = ENVIRONMENTS[name] | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        self.launcher = f"mpirun.{name}"
        self.recorder = BUILD / "lib" / "rankscope" / "librankscope-recorder.so"
        self._programs = {}
        self._traces = {}

    def new_directory(self):
        return Path(tempfile.mkdtemp(dir=self.directory))

    def compiler(self, source, words):
        return [f"{COMPILERS[source.suffix]}.{self.name}", *words]

    def compile(self, source, *flags):
        """The path of the program, object or library built from a file of programs/."""
        if (source, flags) not in self._programs:
            path = PROGRAMS / source
            output = self.new_directory() / path.stem
            run(self.compiler(path, [*FLAGS, path, "-o", output, *flags]), cwd=output.parent)
            self._programs[source, flags] = output
        return self._programs[source, flags]

    def library(self):
        """The path of this MPI's shared library."""
        return re.search(r"=> (\S*/libmpi(ch|_abi)?\.so\S*)", run(["ldd", self.compile("ring.c")]).stdout)[1]

    def version(self):
        """As its launcher gives it."""
        return re.search(r"\d+\.\d+", self.run([self.launcher, "--version"]).stdout)[0]

    def is_installed_in(self, text):
        """Does the text name its library, or the one that has the launcher's own ABI?"""
        return str(Path(self.library()).resolve()).partition(".so")[0].removesuffix("_abi") + ".so" in text

    def functions(self):
        """The names of those that its library defines."""
        return {name[1:] for name in exported(self.library()) if name.startswith("PMPI")}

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


class FurtherMpi(Mpi):
    """One of FURTHER_MPIS. Their own compiler wrappers name a compiler that is not installed."""

    def __init__(self, name, directory):
        folder, headers, family, self.c_library, self.fortran_libraries = FURTHER_MPIS[name]
        super().__init__(family, directory)
        self.name = name
        self.abi = "standard" if name == "standard" else family
        self.prefix = Path(FURTHER_FOLDER).resolve() / folder
        self.headers = self.prefix.parent / headers / "include"
        self.launcher = str(self.prefix / "bin" / ("mpirun" if family == "openmpi" else "mpiexec.hydra"))
        self.environment |= {
            "openmpi5": {
                "OMPI_MCA_btl": "self,sm",
                "OMPI_MCA_smsc": "^cma",
                "PRTE_MCA_hwloc_default_binding_policy": "none",
                "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
            },
            "intel": {"I_MPI_ROOT": str(self.prefix), "I_MPI_FABRICS": "shm", "I_MPI_PIN": "0"},
        }.get(name, {})
        self.environment.pop("OMPI_MCA_oob_tcp_if_include", None)  # Open MPI 5 refuses loopback there.

    def version(self):
        if self.name != "mvapich":  # whose launcher gives that of MPICH
            return super().version()
        return re.search(r"\d+\.\d+", run([self.prefix / "bin" / "mpichversion"]).stdout)[0]

    def compiler(self, source, words):
        compiler = {".c": "gcc", ".cpp": "g++", ".F90": "gfortran"}[source.suffix]
        libraries = [self.c_library]
        if compiler == "gfortran":
            if not self.fortran_libraries:
                pytest.skip("the standard ABI has no Fortran bindings")
            if self.headers.parent.name == "mpich5" and any(
                str(word).startswith("-DUSE_MPI") for word in words
            ):
                pytest.skip("its Fortran modules are those of a later gfortran")
            libraries[:0] = self.fortran_libraries.split()
        folder = self.prefix / "lib"
        linking = [
            f"-L{folder}",
            f"-Wl,-rpath,{folder},--allow-shlib-undefined",
            *(f"-l{x}" for x in libraries),
        ]
        defines = ["-DMPI_ABI"] * (self.abi == "standard") + ["-DMPICH_SKIP_MPICXX"]
        return [compiler, f"-I{self.headers}", *defines, *words, *linking]


def find_mpi(name, directory):
    """None if it is not installed."""
    if name in FURTHER_MPIS:
        return FurtherMpi(name, directory)
    return Mpi(name, directory) if shutil.which(f"mpicc.{name}") else None
