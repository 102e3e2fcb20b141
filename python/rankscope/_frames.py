"""Rows of JSON as pandas tables. Only this module imports pandas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

try:
    import pandas
except ImportError as problem:
    raise ImportError(
        "tables need pandas: 'pip install pandas' or 'apt install python3-pandas'; .json works without it"
    ) from problem

_FRACTIONAL_UNITS = ("seconds", "share", "ratio")
_KIND_OF_UNIT = {"identifier": int, "count": int, "bytes": int, "flag": bool}


def _dtype(values: Sequence[object], unit: str | None) -> str:
    """JSON writes 2.0 as 2, and an empty column shows no type, so the unit has a say."""
    kinds = {type(value) for value in values if value is not None}
    if unit in _FRACTIONAL_UNITS:
        kinds.add(float)
    elif not kinds and unit in _KIND_OF_UNIT:
        kinds.add(_KIND_OF_UNIT[unit])
    if kinds == {int}:
        return "Int64" if None in values else "int64"
    if kinds == {bool}:
        return "boolean" if None in values else "bool"
    return "float64" if kinds and kinds <= {int, float} else "object"


def frame(rows: Sequence[Mapping[str, Any]], units: Mapping[str, str | None]) -> pandas.DataFrame:
    columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else units)}
    table = pandas.DataFrame(
        {
            name: pandas.Series(values, dtype=_dtype(values, units.get(name)))
            for name, values in columns.items()
        }
    )
    table.attrs["units"] = dict(units)
    return table
