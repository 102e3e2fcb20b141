"""Builds the source archive, with and without the optional dependencies. `make test-packages` runs these."""

import os
from pathlib import Path

import pytest
from harness.installations import BUILD_TIMEOUT_S, USERS_CACHE, Installation, build_without, fixture_copy
from harness.paths import BUILD, site
from harness.processes import run
from harness.traces import columns

OPTIONAL_LIBRARIES = "otf2,zydis,brotli,zoltan,metis,scotch,p4est,libunwind,libiberty,gfortran,node"


def path_without_node(folder):
    """A PATH with every program of the present one, but those of Node.js."""
    folder.mkdir()
    for programs in os.environ["PATH"].split(":"):
        for program in Path(programs).glob("*"):
            if (
                program.name not in ("node", "nodejs", "npm", "npx")
                and not (folder / program.name).is_symlink()
            ):
                (folder / program.name).symlink_to(program)
    return {"PATH": str(folder)}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """The unpacked archive, after `make install` into ../prefix."""
    folder = tmp_path_factory.mktemp("archive")
    run(["tar", "-xf", max(BUILD.glob("rankscope-*.tar.gz"), key=os.path.getmtime)], cwd=folder)
    [source] = folder.iterdir()
    command = ["make", "install", f"PREFIX={folder / 'prefix'}"]
    run(
        command, cwd=source, env=USERS_CACHE | path_without_node(folder / "programs"), timeout=BUILD_TIMEOUT_S
    )
    return source


@pytest.fixture(scope="module")
def bare(archive, tmp_path_factory):
    return build_without(archive, "all", tmp_path_factory.mktemp("bare"))


def test_the_archive_needs_no_node(archive, openmpi, tmp_path):
    installed = Installation(archive.parent / "prefix")
    assert installed.page(fixture_copy("v1/trace", tmp_path)) == (BUILD / "ui" / "index.html").read_bytes()
    installed.assert_records_and_reports(openmpi)


def test_a_bare_build_reads_traces(bare, tmp_path):
    assert "Parallel efficiency" in bare.run("report", fixture_copy("v1/trace", tmp_path)).stdout
    assert bare.tables("mesh", fixture_copy("loads/data.0.json", tmp_path))["steps"]
    assert "greedy" in columns(bare.tables("balance", fixture_copy("v1/mesh", tmp_path))["methods"], "method")


@pytest.mark.parametrize(
    "command, package",
    [
        ("export {mesh} --as otf2 -o out", "libopen-trace-format2-dev"),
        ("balance {mesh} --method rcb", "libtrilinos-zoltan-dev"),
        ("balance {mesh} --method metis", "libmetis-dev"),
        ("balance {mesh} --method scotch", "libscotch-dev"),
        ("mesh {packed}", "libbrotli-dev"),
        ("mesh {packed.parent}", "libbrotli-dev"),
    ],
)
def test_a_bare_build_says_what_to_install(bare, tmp_path, command, package):
    packed = tmp_path / "loads" / "data.0.json.br"
    packed.parent.mkdir()
    packed.write_bytes(b"\x06")  # Brotli's empty stream
    words = command.format(mesh=fixture_copy("v1/mesh", tmp_path), packed=packed).split()
    assert package in bare.run(*words, status=2).stderr


def test_the_doctor_names_what_a_bare_build_lacks(bare):
    checks = bare.tables("doctor")["checks"]
    lacking = {
        check["check"] for check in checks if check["area"] == "build" and check["status"] == "limited"
    }
    assert lacking == set(OPTIONAL_LIBRARIES.split(",")) - {"p4est", "node"}


def test_a_build_without_any_mpi_records_each(bare, mpi):
    bare.assert_records_and_reports(mpi)


def test_statement_probes_ask_for_zydis(bare, mpich, tmp_path):
    probes = tmp_path / "probes.toml"
    probes.write_text(f'[[probe]]\nstatement = "{site("ring.c", "send")}"\n')
    _, result = bare.record(mpich, mpich.compile("ring.c"), "--probes", probes, status=2)
    assert "libzydis-dev" in result.stderr
