"""Turns mpi_functions.txt into C++: the readers' lists of functions, or the wrappers for one MPI."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

FEW_WORDS, MANY_WORDS = 7, 13  # as Invocation::forward passes them on
ROLE_OF_TYPE = {
    "MPI_Comm": "comm",
    "MPI_Comm*": "new_comm",
    "MPI_Win": "window",
    "MPI_Win*": "new_window",
    "MPI_File": "file",
    "MPI_File*": "new_file",
    "MPI_Message*": "message",
    "MPI_Request*": "request",
    "MPI_Status*": "status",
}


@dataclass
class Row:
    name: str
    function_class: str
    behaviour: str
    roles: list[str]


def read_table(path: Path) -> list[Row]:
    rows: list[Row] = []
    function_class = behaviour = ""
    for raw in path.read_text().splitlines():
        line = raw.partition("#")[0].strip()
        if line.startswith("["):
            function_class, behaviour = line.strip("[]").split()
        elif line:
            names, roles = line.split(":")
            rows += [Row(name, function_class, behaviour, roles.split()) for name in names.split()]
    return rows


def parameter_type(parameter: str) -> str:
    """'const MPI_Count counts[]' gives 'MPI_Count*'."""
    words = [word for word in re.findall(r"\w+", parameter) if word != "const"]
    return str(words[0]) + "*" * (parameter.count("*") + parameter.count("["))


def read_prototypes(header: str) -> dict[str, list[str]]:
    """The parameter types of each function in a preprocessed mpi.h."""
    found = re.findall(r"\bint\s+(MPIX?_\w+)\s*\(([^()]*)\)", header)
    return {
        name: [parameter_type(p) for p in parameters.split(",") if p.strip() not in ("", "void", "...")]
        for name, parameters in found
    }


def describe(row: Row, name: str, types: list[str]) -> str:
    """The initialiser of a recorder `Function`."""
    if len(row.roles) > len(types):
        raise SystemExit(f"{name}: the table gives {len(row.roles)} roles, mpi.h {len(types)} parameters")
    places: dict[str, int] = {}
    for index, c_type in enumerate(types):
        given = row.roles[index] if index < len(row.roles) else "_"
        for role in (ROLE_OF_TYPE.get(c_type, "_") if given == "_" else given).split("+"):
            if role != "_":
                places.setdefault(role, index)
    parameters = ", ".join(
        f"{{Role::{role}, {index}, {str(types[index].startswith('MPI_Count')).lower()}}}"
        for role, index in places.items()
    )
    traits = ["many_words"] if len(types) > FEW_WORDS else []
    if row.name.endswith("_init") and "request" in places:
        traits.append("persistent")
    if row.name.startswith("Test") or "flag" in places:
        traits.append("polls")
    kind = f"rankscope::FunctionClass::{row.function_class}"
    return f'"P{name}", {kind}, {row.behaviour}, {" | ".join(traits) or 0}, {{{parameters}}}'


def wrapper(row: Row, name: str, types: list[str]) -> str:
    # MPI_Pcontrol takes any further arguments, which another profiling tool may read.
    words = [f"a{index}" for index in range(6 if row.name == "Pcontrol" else len(types))]
    text = f"static constinit Function about_{name}({describe(row, name, types)});\n"
    for symbol, entry in ((name, "mpi"), ("P" + name, "pmpi")):
        text += (
            f"RANKSCOPE_EXPORT int {symbol}({', '.join('Word ' + word for word in words)}) {{\n"
            f"  Word words[{MANY_WORDS if len(words) > FEW_WORDS else FEW_WORDS}] = {{{', '.join(words)}}};\n"
            f"  Invocation call{{about_{name}, Entry::{entry}, __builtin_return_address(0), words}};\n"
            "  return intercept(call);\n}\n"
        )
    return text


def wrappers(rows: list[Row], header: str) -> str:
    prototypes = read_prototypes(header)
    parts = ['#include "recorder/mpi/behaviours.hpp"\nusing namespace rankscope::recorder;\n']
    for row in rows:
        for name in (f"MPI_{row.name}", f"MPI_{row.name}_c", f"MPIX_{row.name}"):
            if name in prototypes:
                parts.append(wrapper(row, name, prototypes[name]))
    return "\n".join(parts)


def classes(rows: list[Row]) -> str:
    return "".join(f'{{"{row.name}", FunctionClass::{row.function_class}}},\n' for row in rows)


def collective(row: Row) -> str:
    """The name of a collective, and the initialiser of its `NamedCollective`."""
    nonblocking = row.name.startswith("I")
    blocking_form = row.name.removeprefix("I").removesuffix("_init").capitalize()
    exchange = row.behaviour.removeprefix("neighbour_")
    flags = (exchange != row.behaviour, any(role.endswith("_counts") for role in row.roles), nonblocking)
    fields = [f'"MPI_{blocking_form}"', f"CollectiveOperation::{exchange}", *(str(f).lower() for f in flags)]
    return f'{{"{row.name}", {{{", ".join(fields)}}}}},\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--wrappers-for", type=Path, metavar="PREPROCESSED_MPI_H")
    parser.add_argument("--collectives", action="store_true")
    arguments = parser.parse_args()
    rows = read_table(Path(__file__).with_name("mpi_functions.txt"))
    header = arguments.wrappers_for
    if arguments.collectives:
        text = "".join(collective(row) for row in rows if row.function_class == "collective")
    else:
        text = wrappers(rows, header.read_text()) if header else classes(rows)
    arguments.output.write_text(text)


if __name__ == "__main__":
    main()
