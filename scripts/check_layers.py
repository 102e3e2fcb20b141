#!/usr/bin/env python3
"""Checks that each folder of src/ includes only the folders below it."""

import argparse
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

# A layer may include itself, the layers in its row, and what those may include.
USES: dict[str, list[str]] = {
    "api": [],
    "base": [],
    "format": [],
    "recorder": ["format"],
    "symbols": ["base", "format"],
    "logs": ["format", "symbols"],
    "probes": ["format", "symbols"],
    "launch": ["logs", "probes"],
    "trace": ["base", "format"],
    "resources": ["trace"],
    "ingest": ["trace", "logs", "resources"],
    "sequences": ["trace"],
    "scaling": ["trace"],
    "interchange": ["ingest", "simulation", "trace", "mesh", "sequences", "scaling"],
    "report": ["base"],
    "simulation": ["resources"],
    "mesh": ["trace"],
    "balancers": ["mesh"],
    "tiles": ["analysis"],
    "analysis": ["trace", "report", "simulation", "balancers", "sequences", "scaling", "probes"],
    "commands": ["ingest", "interchange", "tiles"],
    "server": ["commands", "tiles", "launch"],
    "doctor": ["launch", "report", "recorder", "balancers"],
    "cli": ["server", "doctor", "mpi_programs"],
    "mpi_programs": ["commands"],
}

SOURCE_SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".inc"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+/[^">]+)[">]')


def usable_from(layer: str) -> set[str]:
    return {layer}.union(*(usable_from(used) for used in USES[layer]))


def folder_of(path: PurePath) -> str:
    """The layer and its first subfolder, such as 'analysis/waits'."""
    return "/".join(path.parent.parts[:2])


def includes(file: Path) -> Iterator[tuple[int, PurePath]]:
    """Line number and path of each include that names a folder."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, PurePath(match[1])


def objection(source: PurePath, header: PurePath) -> str | None:
    """Why `source` may not include `header`, if it may not. Both are relative to src/."""
    layer, used = source.parts[0], header.parts[0]
    if ".." in header.parts:
        return f"'{header}' is a relative path; write it from src/"
    if used not in USES:
        return None
    if used not in usable_from(layer):
        allowed = ", ".join(sorted(usable_from(layer) - {layer})) or "no other folder"
        return f"{layer} may not include '{header}'; it may use {allowed}"
    if layer == used == "interchange" and folder_of(header) not in (
        "interchange/common",
        layer,
        folder_of(source),
    ):
        return f"{folder_of(source)} may not include '{header}'; formats do not use each other"
    return None


def violations(root: Path) -> Iterator[str]:
    analysis_uses: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for file in sorted(path for path in root.rglob("*") if path.suffix in SOURCE_SUFFIXES):
        source = file.relative_to(root)
        if source.parts[0] not in USES:
            yield f"{file}: '{source.parts[0]}' is not a layer; give it a row in scripts/check_layers.py"
            continue
        for number, header in includes(file):
            if reason := objection(source, header):
                yield f"{file}:{number}: {reason}"
            elif source.parts[0] == header.parts[0] == "analysis" and folder_of(source) != folder_of(header):
                analysis_uses.add(folder_of(source), folder_of(header))
    try:
        analysis_uses.prepare()
    except graphlib.CycleError as error:
        yield f"{root}: analyses include each other in a cycle: {' -> '.join(reversed(error.args[1]))}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1] / "src")
    root = parser.parse_args().root
    if not root.is_dir():
        parser.error(f"{root} is not a directory")
    found = list(violations(root))
    for violation in found:
        print(f"error: {violation}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
