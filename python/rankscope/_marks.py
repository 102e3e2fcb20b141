"""Phases, states and probes of a running program, as <rankscope/rankscope.h> has them for C.

Each goes to the recorder that `rankscope record` preloads, and does nothing if there is none.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from numbers import Integral, Real


class _Value(ctypes.Structure):
    """rankscope_value."""

    _fields_ = [
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("integer", ctypes.c_int64),
        ("real", ctypes.c_double),
        ("text", ctypes.c_char_p),
    ]


class _ThreadStates(threading.local):
    def __init__(self) -> None:
        self.states: dict[tuple[str | None, str], str | None] = {}


_INTEGER, _REAL, _TEXT = 1, 2, 3
_open_pauses: list[None] = []
_of_thread = _ThreadStates()
_of_entities: dict[tuple[str | None, str], str | None] = {}


@cache
def _hook(name: str) -> Callable[..., None] | None:
    # PyDLL keeps the interpreter's lock, so that a mark does not hand the core to another thread.
    try:
        hook = ctypes.PyDLL(None)[f"rankscope_record_{name}"]
    except AttributeError:
        return None
    hook.restype = None
    return hook


def _encoded(text: object) -> bytes | None:
    """Any object has a text, so that a program cannot fail only when it is recorded."""
    return None if text is None else str(text).encode(errors="replace")


def _mark(name: str, *texts: str | None) -> None:
    if hook := _hook(name):
        hook(*map(_encoded, texts))


def is_recorded() -> bool:
    """Whether this process runs under `rankscope record`."""
    return _hook("phase_begin") is not None


def phase_begin(name: str) -> None:
    """Begins a phase on the calling thread, for where `phase` does not fit."""
    _mark("phase_begin", name)


def phase_end(name: str) -> None:
    """Ends the phase that `phase_begin` began."""
    _mark("phase_end", name)


@contextmanager
def phase(name: str) -> Iterator[None]:
    """A named part of the run: a `with` block, or each call of a decorated function. Phases nest."""
    phase_begin(name)
    try:
        yield
    finally:
        phase_end(name)


class _Restore(AbstractContextManager[None]):
    def __init__(self, name: str | None, variable: str, entity: str | None) -> None:
        self._name, self._variable, self._entity = name, variable, entity

    def __enter__(self) -> None:
        return None

    def __exit__(self, *problem: object) -> None:
        state(self._name, variable=self._variable, entity=self._entity)


def state(
    name: str | None, *, variable: str = "state", entity: str | None = None
) -> AbstractContextManager[None]:
    """From now on, `variable` of the calling thread, or of `entity`, is in this state; None ends that.

    As a `with` block, it returns to the state before at the block's end. `in_state` decorates a function.
    """
    known = _of_thread.states if entity is None else _of_entities
    before = known.get((entity, variable))
    known[entity, variable] = name
    if entity is None:
        _mark("state", variable, name)
    else:
        _mark("entity_state", entity, variable, name)
    return _Restore(before, variable, entity)


@contextmanager
def in_state(name: str, *, variable: str = "state", entity: str | None = None) -> Iterator[None]:
    """`state` for each call of a decorated function."""
    with state(name, variable=variable, entity=entity):
        yield


def entity(name: str) -> None:
    """Names the calling thread, such as "philosopher 3", for the states that it sets from now on."""
    _mark("entity", name)


def pause() -> None:
    """Stops the recording of this process, like MPI_Pcontrol(0)."""
    _mark("pause", None)


def resume() -> None:
    """Restarts the recording of this process, like MPI_Pcontrol(1)."""
    _mark("resume", None)


@contextmanager
def paused() -> Iterator[None]:
    """Pauses for a `with` block or a decorated function. The last of several such blocks to end resumes."""
    _open_pauses.append(None)
    pause()
    try:
        yield
    finally:
        _open_pauses.pop()
        if not _open_pauses:
            resume()


def _value(name: str, value: object) -> _Value:
    if isinstance(value, Integral) and -(2**63) <= int(value) < 2**63:
        return _Value(_encoded(name), _INTEGER, integer=int(value))
    if isinstance(value, Real) and not isinstance(value, Integral):
        return _Value(_encoded(name), _REAL, real=float(value))
    return _Value(_encoded(name), _TEXT, text=_encoded(value))


def probe(name: str, /, **values: float | str) -> None:
    """A record of these values at this moment, like RANKSCOPE_PROBE. An integer past 64 bits becomes text."""
    if hook := _hook("probe"):
        hook(_encoded(name), len(values), (_Value * len(values))(*(_value(*item) for item in values.items())))
