"""Turns mpi_functions.txt into C++: the readers' lists of functions, or the recorder's wrappers."""

import argparse
from dataclasses import dataclass
from pathlib import Path

FEW_WORDS, MANY_WORDS = 7, 13  # as Invocation::forward passes them on
COUNTS = {"send_count", "send_counts", "receive_count", "receive_counts", "size"}
# Each costs some kilobytes of code; see intercept_quickly.
FREQUENT = "Send Recv Isend Irecv Sendrecv Wait Waitall File_write_at File_read_at".split()


@dataclass
class Row:
    prefix: str
    name: str
    function_class: str
    behaviour: str
    roles: list[str]

    def places(self) -> dict[str, int]:
        return {role: at for at, roles in enumerate(self.roles) for role in roles.split("+") if role != "_"}

    def symbols(self) -> list[str]:
        names = [self.prefix + self.name]
        if COUNTS & set(self.places()):
            names.append(f"MPI_{self.name}_c")
        if self.function_class == "collective" and self.name.endswith("_init"):
            names.append(f"MPIX_{self.name}")
        return names

    def is_wide(self, symbol: str, role: str) -> bool:
        """Is the parameter an MPI_Count, or an array of them?"""
        return role in COUNTS and (symbol.endswith("_c") or "partitions" in self.roles)


def read_table(path: Path) -> list[Row]:
    rows: list[Row] = []
    function_class = behaviour = ""
    for raw in path.read_text().splitlines():
        line = raw.partition("#")[0].strip()
        if line.startswith("["):
            function_class, behaviour = line.strip("[]").split()
        elif line:
            names, text = line.split(":")
            for name in names.split():
                roles = text.split()
                if name.endswith("+"):
                    roles = [role for role in roles if role != "status"]
                    roles += ["_", "request"] if name.endswith("++") else ["request"]
                prefix = "MPIX_" if name.startswith("MPIX_") else "MPI_"
                rows.append(
                    Row(prefix, name.removeprefix(prefix).rstrip("+"), function_class, behaviour, roles)
                )
    return rows


def describe(row: Row, symbol: str) -> str:
    """The initialiser of a recorder `Function`."""
    places = row.places()
    parameters = ", ".join(
        f"{{Role::{role}, {index}, {str(row.is_wide(symbol, role)).lower()}}}"
        for role, index in places.items()
        if role != "size"
    )
    traits = ["many_words"] if len(row.roles) > FEW_WORDS else []
    if row.name.endswith("_init") and "request" in places:
        traits.append("persistent")
    if "flag" in places or (row.behaviour == "complete" and not row.name.startswith("Wait")):
        traits.append("polls")
    kind = f"rankscope::FunctionClass::{row.function_class}"
    return f'next_{symbol}, "P{symbol}", {kind}, {row.behaviour}, {" | ".join(traits) or 0}, {{{parameters}}}'


def wrapper(row: Row, name: str) -> str:
    words = [f"a{index}" for index in range(len(row.roles))]
    text = f"static constinit NextDefinitions next_{name};\n"
    text += f"static constexpr Function about_{name}({describe(row, name)});\n"
    for symbol, entry in ((name, "mpi"), ("P" + name, "pmpi")):
        given = f"Entry::{entry}, __builtin_return_address(0), __builtin_dwarf_cfa(), words"
        text += (
            f"RANKSCOPE_EXPORT int {symbol}({', '.join('Word ' + word for word in words)}) {{\n"
            f"  Word words[{MANY_WORDS if len(words) > FEW_WORDS else FEW_WORDS}] = {{{', '.join(words)}}};\n"
        )
        if name.removeprefix("MPI_") in FREQUENT:
            text += f"  return intercept_quickly<about_{name}>({given});\n}}\n"
        else:
            text += f"  Invocation call{{about_{name}, {given}}};\n  return intercept(call);\n}}\n"
    return text


def local_patterns() -> list[str]:
    lines = Path(__file__).with_name("mpi_local_calls.txt").read_text().splitlines()
    return [pattern for line in lines for pattern in line.partition("#")[0].split()]


def wrappers(rows: list[Row]) -> str:
    patterns = "".join(f'"{pattern.removeprefix("MPI")}", ' for pattern in local_patterns())
    parts = [
        '#include "recorder/mpi/behaviours.hpp"\n#include "recorder/mpi/intercept.hpp"',
        '#include "recorder/mpi/unknown_functions.hpp"',
        "using namespace rankscope::recorder;",
        f"static constexpr std::array patterns = {{{patterns}}};",
        "std::span<const char* const> rankscope::recorder::local_patterns() { return patterns; }",
    ]
    return "\n".join(parts + [wrapper(row, symbol) for row in rows for symbol in row.symbols()])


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
    parser.add_argument("--wrappers", action="store_true")
    parser.add_argument("--collectives", action="store_true")
    arguments = parser.parse_args()
    rows = read_table(Path(__file__).with_name("mpi_functions.txt"))
    if arguments.collectives:
        text = "".join(collective(row) for row in rows if row.function_class == "collective")
    else:
        text = wrappers(rows) if arguments.wrappers else classes(rows)
    arguments.output.write_text(text)


if __name__ == "__main__":
    main()
