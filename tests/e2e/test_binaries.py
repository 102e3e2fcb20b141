"""What the recorder exports, and what it and the program link."""

import re
import runpy
from fnmatch import fnmatchcase

import pytest
from harness.mpis import exported
from harness.paths import RANKSCOPE, REPOSITORY
from harness.processes import run

FORMAT = REPOSITORY / "src" / "format"
GENERATOR = runpy.run_path(str(FORMAT / "generate.py"))

# The C types that a parameter in each role may have. A count is an int, or an MPI_Count if it is wide.
ROLES_OF_TYPES = {
    "MPI_Comm": "comm peer_comm",
    "MPI_Comm*": "new_comm freed_comm",
    "MPI_Win": "window",
    "MPI_Win*": "new_window freed_window",
    "MPI_File": "file",
    "MPI_File*": "new_file freed_file",
    "MPI_Message*": "message",
    "MPI_Request": "request_value",
    "MPI_Request*": "request",
    "MPI_Status*": "status",
    "MPI_Session*": "session",
    "MPI_Group": "group",
    "MPI_Op": "reduction",
    "MPI_Offset": "offset",
    "MPI_Datatype": "send_type receive_type element_type file_type",
    "MPI_Datatype*": "send_types receive_types",
    "MPI_Count": "wide_send_count wide_receive_count",
    "MPI_Count*": "wide_send_counts wide_receive_counts",
    "int": "send_count receive_count destination source send_tag receive_tag partitions root count mode",
    "int*": "send_counts receive_counts flag index indices done_count",
    "char*": "path text_tag",
    "void*": "send_buffer receive_buffer",
}


def is_local(function):
    return any(fnmatchcase(function, pattern) for pattern in GENERATOR["local_patterns"]())


def parameter_type(parameter):
    """'const MPI_Count counts[]' gives 'MPI_Count*'."""
    words = [word for word in re.findall(r"\w+", parameter) if word != "const"]
    return words[0] + "*" * (parameter.count("*") + parameter.count("["))


def prototypes(mpi):
    found = re.findall(
        r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)", mpi.compile("headers.c", "-E", "-P").read_text()
    )
    return {
        name: [parameter_type(p) for p in text.split(",") if p.strip() not in ("", "void", "...")]
        for name, text in found
    }


def test_the_table_agrees_with_the_header(mpi):
    declared = prototypes(mpi)
    rows = GENERATOR["read_table"](FORMAT / "mpi_functions.txt")
    pairs = [(row, symbol) for row in rows for symbol in row.symbols() if symbol in declared]
    assert len(pairs) > 150
    for row, symbol in pairs:
        types = declared[symbol]
        assert len(row.roles) == len(types) or symbol == "MPI_Pcontrol", symbol
        for role, place in row.places().items():
            if role != "size":
                named = "wide_" * row.is_wide(symbol, role) + role
                assert named in ROLES_OF_TYPES[types[place]].split(), symbol
        for c_type in "MPI_Comm", "MPI_Comm*", "MPI_Request*", "MPI_Status*":
            assert all(role != "_" for role, given in zip(row.roles, types) if given == c_type), symbol


def test_the_constants_agree_with_the_header(mpi):
    program = mpi.compile("abi.cpp", "-std=c++20", f"-I{REPOSITORY / 'src'}")
    assert mpi.run([program]).stdout == mpi.abi + "\n"


def test_every_call_is_wrapped_or_listed_as_local(mpi):
    functions = {name for name in mpi.functions() if name.startswith("MPI_")}
    assert "MPI_Send" in functions
    wanted = {prefix + name for name in functions if not is_local(name) for prefix in ("", "P")}
    assert sorted(wanted - exported(mpi.recorder)) == []


def test_the_local_list_hides_no_call_that_communicates():
    calls = "Comm_dup Comm_split Comm_spawn Cart_create Cart_sub Win_create Win_fence Win_flush Reduce Test"
    calls += " File_open File_set_view File_set_size File_read File_sync File_seek_shared Buffer_detach"
    assert [name for name in calls.split() if is_local(f"MPI_{name}")] == []


def test_the_recorder_exports_no_cpp_symbol(openmpi):
    assert [name for name in exported(openmpi.recorder) if name.startswith(("_Z", "__cxa", "__gxx"))] == []


def test_the_recorder_needs_only_libc(openmpi):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "--dynamic", openmpi.recorder]).stdout)
    if any(name.startswith(("libasan", "libubsan")) for name in needed):
        pytest.skip("the recorder was built with sanitizers")
    parts_before_glibc_2_34 = ("ld-linux", "libdl.", "libpthread.", "librt.")
    assert [name for name in needed if not name.startswith(parts_before_glibc_2_34)] == ["libc.so.6"]


def test_the_program_links_no_mpi():
    assert "libmpi" not in run(["ldd", RANKSCOPE]).stdout
