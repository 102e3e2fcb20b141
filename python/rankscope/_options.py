"""Python's values as the words of a command line. Each function gives the words for one option."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from numbers import Integral, Real
from typing import Union

PathName = Union[str, "os.PathLike[str]"]
Time = Union[float, str, timedelta]
Number = Union[float, str]
Values = Union[float, PathName, Iterable[Union[float, PathName]]]
Settings = Union[str, Iterable[str], Mapping[str, Values]]
Points = Union[str, Mapping[str, Values], Iterable[Union[str, Mapping[str, Values]]]]


def _is_single(value: object) -> bool:
    return isinstance(value, (str, bytes, os.PathLike, Mapping)) or not isinstance(value, Iterable)


def _items(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not _is_single(value) else [value]


def _text(value: object) -> str:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_text(item)}" for key, item in value.items())
    return str(value) if _is_single(value) else ",".join(map(_text, _items(value)))


def flag(name: str, is_set: bool) -> list[str]:
    return [f"--{name}"] if is_set else []


def single(name: str, value: object) -> list[str]:
    if value is None:
        return []
    # Joined, a value that begins with "-" is not taken for an option; but "--name=" would take the next word.
    text = _text(value)
    return [f"--{name}={text}"] if text else [f"--{name}", ""]


def repeated(name: str, values: object) -> list[str]:
    return [word for value in _items(values) for word in single(name, value)]


def _setting(name: str, key: str, values: object) -> dict[str, object]:
    """A machine's times and rates need their units."""
    unit = "s" if key.endswith(("latency", "overhead")) else "B/s" if key.endswith("bandwidth") else ""
    if not unit or name not in ("set", "sweep"):
        return {key: values}
    return {key: [f"{float(one):.15g}{unit}" if isinstance(one, Real) else one for one in _items(values)]}


def settings(name: str, values: object) -> list[str]:
    if isinstance(values, Mapping):
        values = [_setting(name, str(key), item) for key, item in values.items()]
    return repeated(name, values)


def _in_unit(unit: str, factor: int = 1) -> Callable[[str, object], list[str]]:
    """Plain numbers have the units that results have: seconds, bytes and fractions."""

    def words(name: str, value: object) -> list[str]:
        return single(name, f"{float(value) * factor:.15g}{unit}" if isinstance(value, Real) else value)

    return words


time = _in_unit("s")
rate = _in_unit("B/s")
share = _in_unit("%", 100)


def ranks(name: str, values: object) -> list[str]:
    """As ranges, since 100,000 numbers would not fit in one word."""
    items = _items(values)
    numbers = sorted(int(item) for item in items if isinstance(item, Integral))
    if len(numbers) < len(items):
        return single(name, None if values is None else items)
    runs = ([n for _, n in run] for _, run in itertools.groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    return single(name, [f"{run[0]}-{run[-1]}" if len(run) > 1 else run[0] for run in runs])
