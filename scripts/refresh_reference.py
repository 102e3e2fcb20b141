#!/usr/bin/env python3
"""Writes docs/commands.md and the Python package's methods from the built program's list of commands."""

import argparse
import ast
import json
import keyword
import os
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("RANKSCOPE_BUILD", ROOT / "build")) / "bin" / "rankscope"
PAGE = Path("docs/commands.md")
MODULE = Path("python/rankscope/_commands.py")
PROGRAM_HELP = "The path of the rankscope program"

Description = dict[str, Any]

# By the name of an option's value: its type, and the function of _options.py that spells it.
KINDS = {
    "TIME": ("Time", "time"),
    "RATE": ("Number", "rate"),
    "PERCENT": ("Number", "share"),
    "FACTOR": ("Number", "single"),
    "N": ("int", "single"),
    "HZ": ("int", "single"),
    "LIST": ("Values", "single"),
    "GROUPS": ("Values", "single"),
    "WHAT": ("Values", "single"),
    "HOW": ("Values", "single"),
}

OPENING = '''"""A method or function for each command. Do not edit; scripts/refresh_reference.py writes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from . import _options
from ._options import Number, PathName, Points, Settings, Time, Values
from ._program import find_program, launch
from ._result import Result
from ._traces import OtherTrace, Traces, answer

VERSION = "{version}"


class Trace(Traces):
    """One or more traces, with a method for each analysis. `rankscope.open` makes it."""
'''


def reference(form: str) -> str:
    return subprocess.check_output([PROGRAM, "reference", "--format", form], encoding="utf-8")


def python_name(described: Description) -> str:
    name: str = described["name"].replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def kind_of(option: Description) -> tuple[str, str]:
    value = option["value"]
    if value is None:
        return "bool", "flag"
    if option["name"] == "ranks":
        return "int | str | Iterable[int]", "ranks"
    if not option["repeats"]:
        return ("PathName", "single") if option["is_path"] else KINDS.get(value, ("str", "single"))
    if "=" in value:
        return "Settings", "settings"
    return "Points" if value == "SETTING" else "Values", "repeated"


def parameter(option: Description) -> str:
    kind = kind_of(option)[0]
    return f"{python_name(option)}: " + ("bool = False" if kind == "bool" else f"{kind} | None = None")


def words(options: Iterable[Description]) -> str:
    calls = (f'*_options.{kind_of(each)[1]}("{each["name"]}", {python_name(each)}),' for each in options)
    return f"[{' '.join(calls)}]"


def docstring(
    command: Description, first: dict[str, str], options: Iterable[Description], margin: str
) -> str:
    helps = first | {
        python_name(o): o["help"] + ("; one or several" if o["repeats"] else "") for o in options
    }
    lines = [f"{margin}\"\"\"{command['help']}.", "", f"{margin}Args:"]
    wrapper = textwrap.TextWrapper(110, initial_indent=margin + " " * 4, subsequent_indent=margin + " " * 8)
    for name, text in helps.items():
        lines += wrapper.wrap(f"{name}: {text}.")
    return "\n".join([*lines, f'{margin}"""']).replace("\\", "\\\\")


def method(command: Description) -> str:
    options = [option for option in command["options"] if option["name"] != "format"]
    takes_several = command["operands"]["most"] != 1
    others = {"others": "More traces, as paths or opened"} if takes_several else {}
    parameters = ["self", "*others: OtherTrace" if others else "*", *map(parameter, options)]
    return f"""
    def {python_name(command)}({", ".join(parameters)}) -> Result:
{docstring(command, others, options, " " * 8)}
        return self._analyse("{command["name"]}", {"others" if others else "()"}, {words(options)})
"""


def launcher(command: Description) -> str:
    """`output` must be given, so that the caller knows what was written."""
    options, operand = command["options"], command["operands"]["name"].lower()
    parameters = ["output: PathName" if each["name"] == "output" else parameter(each) for each in options]
    example = command["operands"]["help"].removeprefix("After --, ")
    first = {operand: f"As a list of words, {example}", "program": PROGRAM_HELP}
    gives_trace = command["name"] == "record"
    return f"""
def {python_name(command)}({operand}: Sequence[PathName | int], *, {", ".join(parameters)},
        program: PathName | None = None) -> {"Trace" if gives_trace else "None"}:
{docstring(command, first, options, " " * 4)}
    {"moved_to = " if gives_trace else ""}launch(
        find_program(program), "{command["name"]}", {words(options)}, {operand})
    {"return Trace(moved_to or output, program=program)" if gives_trace else ""}
"""


def inquiry(command: Description) -> str:
    """A command that gives tables but reads no trace."""
    options = [option for option in command["options"] if option["name"] != "format"]
    first = {"paths": command["operands"]["help"], "program": PROGRAM_HELP}
    parameters = ["*paths: PathName", *map(parameter, options), "program: PathName | None = None"]
    return f"""
def {python_name(command)}({", ".join(parameters)}) -> Result:
{docstring(command, first, options, " " * 4)}
    return answer(find_program(program), "{command["name"]}", {words(options)}, paths)
"""


def function(command: Description) -> str:
    if (command["operands"] or {}).get("are_a_command"):
        return launcher(command)
    gives_tables = any("csv" in option["suggestions"] for option in command["options"])
    return inquiry(command) if gives_tables else ""


def module() -> str:
    described = json.loads(reference("json"))
    commands = described["commands"]
    methods = [method(command) for command in commands if command["is_analysis"]]
    functions = [function(command) for command in commands if not command["is_analysis"]]
    return "".join([OPENING.format(version=described["version"]), *methods, *functions])


def stale(root: Path) -> list[Path]:
    """Code is compared as a tree, so that the version of black does not matter."""
    is_fresh = {
        PAGE: (root / PAGE).read_text(encoding="utf-8") == reference("markdown"),
        MODULE: ast.dump(ast.parse((root / MODULE).read_bytes())) == ast.dump(ast.parse(module())),
    }
    return [path for path in is_fresh if not is_fresh[path]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout that holds the files")
    options = parser.parse_args()
    if not PROGRAM.exists():
        parser.error(f"{PROGRAM} is missing; 'make' builds it")
    if options.check:
        for path in (paths := stale(options.root)):
            print(f"error: {path} is stale; run 'make', then scripts/refresh_reference.py", file=sys.stderr)
        return 1 if paths else 0
    black = ["black", "--quiet", "--config", str(ROOT / "python/pyproject.toml"), "-"]
    code = subprocess.check_output(black, input=module(), encoding="utf-8")
    (options.root / MODULE).write_text(code, encoding="utf-8")
    (options.root / PAGE).write_text(reference("markdown"), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
