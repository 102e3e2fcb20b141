"""For `spack dev-build rankscope@0.1.0` in the unpacked source archive."""

from typing import Any

from spack.package import CMakePackage, conflicts, depends_on, variant, version

REQUIRED = "boost cli11 cpp-httplib eigen elfutils fmt nlohmann-json sqlite tbb tomlplusplus xxhash zlib-api"
# Each variant, and the package that it needs.
OPTIONAL = {
    "brotli": "brotli",
    "libunwind": "libunwind",
    "metis": "metis",
    "otf2": "otf2@3:",
    "scotch": "scotch~mpi",
}


class Rankscope(CMakePackage):  # type: ignore[misc]
    """Records an unmodified MPI program, under any MPI, and says why it is slow or stuck."""

    version("0.1.0")

    conflicts("%gcc@:11")
    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    for library in REQUIRED.split():
        depends_on(library)
    for part, package in OPTIONAL.items():
        variant(part, default=True, description=f"Build with {part}")
        depends_on(package, when=f"+{part}")

    def cmake_args(self) -> list[str]:
        left_out = ["openmpi", "mpich", "zoltan", "p4est", "zydis", "gfortran", "node"]
        left_out += [part for part in OPTIONAL if self.spec.satisfies(f"~{part}")]
        return [self.define("RANKSCOPE_WITHOUT", ",".join(left_out))]

    def setup_run_environment(self, env: Any) -> None:
        env.prepend_path("PYTHONPATH", self.prefix.lib.python3.join("dist-packages"))
