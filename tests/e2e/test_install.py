"""The present build, installed and moved, as a .deb, and from a clone. from_source.py tests the archive."""

import re
import shlex
import shutil
import sys

import pytest
from harness.installations import Installation, build_without, copy_of_build, fixture_copy, install
from harness.paths import BUILD, PROGRAMS, REPOSITORY
from harness.processes import run
from harness.traces import columns

PROJECT = PROGRAMS / "installed"
LANGUAGES = [("C", "marked.c", "mpicc.openmpi"), ("Fortran", "marked.F90", "mpif90.openmpi")]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(BUILD, tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    folder = tmp_path_factory.mktemp("deb")
    run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder], cwd=folder)
    [package] = folder.glob("rankscope_*.deb")
    return package


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_a_moved_tree_records_and_reports(installed, mpi):
    installed.assert_records_and_reports(mpi)


def test_a_moved_tree_calibrates(installed, openmpi, tmp_path):
    command = [installed.program, "calibrate", "-o", tmp_path / "machine.toml", "--"]
    # The benchmark itself reports the number of ranks, and a whole run of it would take seconds.
    assert "ran on 1 rank" in openmpi.run([*command, *openmpi.launch(ranks=1)], status=2).stderr


def test_a_moved_tree_balances(installed, tmp_path):
    mesh = fixture_copy("v1/mesh", tmp_path)
    methods = installed.tables("balance", mesh, "--method", "rcb,metis,scotch")["methods"]
    assert {"rcb", "metis", "scotch"} <= set(columns(methods, "method"))


def test_a_moved_tree_serves_the_page(installed, tmp_path):
    if not (BUILD / "ui" / "index.html").exists():
        pytest.skip("the viewer was not built")
    assert installed.page(fixture_copy("v1/trace", tmp_path)) == (BUILD / "ui" / "index.html").read_bytes()
    licences = (installed.prefix / "share/doc/rankscope/LICENSE.viewer").read_text()
    assert all(f"== {library} ==" in licences for library in ("preact", "d3-axis", "internmap"))


def test_everything_built_is_installed(installed):
    for folder in ("bin", "lib/rankscope", "include", "share"):
        assert files_under(BUILD / folder) <= files_under(installed.prefix / folder)
    for file in ("doc/rankscope/LICENSE", "man/man1/rankscope.1", "bash-completion/completions/rankscope"):
        assert (installed.prefix / "share" / file).stat().st_size > 0


def test_the_python_package_finds_the_program_of_its_tree(installed, tmp_path):
    script = "import rankscope, sys; print(rankscope.__file__); rankscope.open(sys.argv[1]).waits()"
    env = {"PYTHONPATH": str(installed.prefix / "lib/python3/dist-packages"), "PATH": "", "RANKSCOPE": ""}
    result = run(
        [sys.executable, "-B", "-c", script, fixture_copy("v1/trace", tmp_path)], env=env, cwd=tmp_path
    )
    assert result.stdout.startswith(str(installed.prefix))


def test_no_installed_file_names_the_checkout_or_the_build(installed):
    if re.search("^RANKSCOPE_SANITIZE:STRING=.", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE):
        pytest.skip("debugging information names the sources")
    paths = [bytes(REPOSITORY / folder) for folder in ("src", "include", "python", "ui")] + [bytes(BUILD)]
    for file in files_under(installed.prefix):
        content = (installed.prefix / file).read_bytes()
        assert [path for path in paths if path in content] == [], file


def assert_marks_its_phase(installed, openmpi, program):
    trace, _ = installed.record(openmpi, program)
    functions = installed.tables("profile", trace, "--phase", "marked")["functions"]
    assert ("MPI_Barrier", 2) in columns(functions, "function", "calls")


def configure(installed, folder, language, source, compiler, version, **options):
    settings = {"LANGUAGE": language, "SOURCE": source, f"CMAKE_{language}_COMPILER": compiler}
    settings |= {"VERSION": version, "CMAKE_PREFIX_PATH": installed.prefix}
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    return run(["cmake", "-GNinja", "-S", PROJECT, "-B", folder, *flags], **options)


@pytest.mark.parametrize("language, source, compiler", LANGUAGES)
def test_find_package(installed, openmpi, tmp_path, language, source, compiler):
    configure(installed, tmp_path, language, source, compiler, "0.1")
    run(["cmake", "--build", tmp_path])
    assert_marks_its_phase(installed, openmpi, tmp_path / "marked")


def test_find_package_refuses_a_later_version(installed, tmp_path):
    assert 'version "99"' in configure(installed, tmp_path, "NONE", "", "", "99", status=1).stderr


@pytest.mark.parametrize("language, source, compiler", LANGUAGES)
def test_pkg_config(installed, openmpi, tmp_path, language, source, compiler):
    path = {"PKG_CONFIG_PATH": str(installed.prefix / "lib" / "pkgconfig")}
    flags = shlex.split(run(["pkg-config", "--cflags", "--libs", "rankscope"], env=path).stdout)
    run([compiler, PROJECT / source, *flags, "-o", "marked"], cwd=tmp_path)
    assert_marks_its_phase(installed, openmpi, tmp_path / "marked")


def test_a_clone_records_and_reports_once_it_is_gone(openmpi, tmp_path):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this is no git checkout")
    if not shutil.which("ccache") or BUILD != (REPOSITORY / "build").resolve():
        pytest.skip("ccache does not hold the default build, and a cold one is too slow")
    run(["git", "clone", "--depth=1", REPOSITORY.as_uri(), tmp_path / "clone"])
    installed = build_without(tmp_path / "clone", "node", tmp_path)  # npm would need the network
    shutil.rmtree(tmp_path / "clone")
    installed.assert_records_and_reports(openmpi)
    assert "install Node.js" in installed.run("view", fixture_copy("v1/trace", tmp_path), status=2).stderr


def test_the_deb_records_and_reports(deb, installed, openmpi, tmp_path):
    run(["dpkg-deb", "-x", deb, tmp_path])
    assert files_under(tmp_path / "usr") == files_under(installed.prefix)
    Installation(tmp_path / "usr").assert_records_and_reports(openmpi)


def test_the_deb_insists_on_no_mpi_or_partitioner(deb):
    depends, recommends, suggests = (
        run(["dpkg-deb", "--field", deb, field]).stdout for field in ("Depends", "Recommends", "Suggests")
    )
    assert "libc6" in depends and "libdw" in depends
    assert not re.search("mpi|metis|scotch|zoltan", depends)
    assert "libmetis" in recommends and "mpich" in suggests


def test_a_plugin_without_its_library_is_left_out_and_says_what_to_install(tmp_path):
    """As when the .deb is installed without what it recommends."""
    copy = copy_of_build(tmp_path / "copy")
    plugin = copy.parts / "balancer-metis.so"
    plugin.write_bytes(plugin.read_bytes().replace(b"libmetis.so", b"libnotis.so"))
    result = copy.run("balance", fixture_copy("v1/mesh", tmp_path), "--method", "greedy,metis")
    assert re.search("metis is left out: .*libnotis.so.*; install libmetis", result.stderr)
    assert "greedy" in result.stdout
