#!/usr/bin/env python3
"""Checks that each folder of src/ includes only the folders that src/layers.txt allows it."""

import argparse
import fnmatch
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

SOURCE_SUFFIXES = {".c", ".cpp", ".h", ".hpp", ".inc"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+/[^">]+)[">]')

Layers = dict[str, set[str]]


class Place(NamedTuple):
    row: str  # such as 'features/*'
    folder: str  # such as 'features/waits'


def read_layers(file: Path) -> Layers:
    """For each row, all the rows that it may use, directly or not."""
    lines = (line.partition("#")[0] for line in file.read_text(encoding="utf-8").splitlines())
    rows = {name.strip(): uses.split() for name, _, uses in (line.partition(":") for line in lines) if name}
    for used in {used for uses in rows.values() for used in uses}:
        if (family := f"{PurePath(used).parent}/*") in rows:
            rows.setdefault(used, rows[family])
    direct: Layers = {name: set() for name in rows}
    for name, uses in rows.items():
        for used in uses:
            if not (found := fnmatch.filter(rows, used)):
                raise ValueError(f"{name} uses '{used}', which has no row")
            direct[name].update(found)
    layers: Layers = {}
    try:
        for name in graphlib.TopologicalSorter(direct).static_order():
            layers[name] = direct[name].union(*(layers[used] for used in direct[name]))
    except graphlib.CycleError as error:
        raise ValueError(f"folders use each other in a cycle: {' -> '.join(reversed(error.args[1]))}")
    return layers


def place_of(path: PurePath, layers: Layers) -> Place | None:
    """By the innermost folder that has a row."""
    for folder in path.parents:
        for row in (str(folder), f"{folder.parent}/*"):
            if row in layers:
                return Place(row, str(folder))
    return None


def includes(file: Path) -> Iterator[tuple[int, PurePath]]:
    """Line number and path of each include that names a folder."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, PurePath(match[1])


def objection(source: Place, header: PurePath, layers: Layers) -> str | None:
    """Why `source` may not include `header`, if it may not."""
    if ".." in header.parts:
        return f"'{header}' is a relative path; write it from src/"
    used = place_of(header, layers)
    if used is None or used == source or used.row in layers[source.row]:
        return None
    allowed = ", ".join(sorted(layers[source.row])) or "no other folder"
    return f"{source.folder} may not include '{header}'; it may use {allowed}"


def violations(root: Path) -> Iterator[str]:
    declaration = root / "layers.txt"
    try:
        layers = read_layers(declaration)
    except (OSError, ValueError) as error:
        yield f"{declaration}: {error}"
        return
    for file in sorted(path for path in root.rglob("*") if path.suffix in SOURCE_SUFFIXES):
        source = place_of(file.relative_to(root), layers)
        if source is None:
            yield f"{file}: '{file.parent.relative_to(root)}' is not a layer; give it a row in {declaration}"
            continue
        for number, header in includes(file):
            if reason := objection(source, header, layers):
                yield f"{file}:{number}: {reason}"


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
