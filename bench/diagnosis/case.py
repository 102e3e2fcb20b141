"""A program that can be run with its fault and without, and the report that would be right."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    """Both commands print their own time, which `timer` finds."""

    name: str
    faulty: list[str]
    fixed: list[str]
    kinds: tuple[str, ...]  # Of the first finding; any of them is right.
    ranks: list[int]
    function: str  # A regular expression.
    fixes: tuple[
        str, ...
    ]  # Of these rows of the table gains, the fixed program carries out the last there is.
    trips: int | None = None
    timer: str = r"took +([0-9.E+-]+)"
    is_clean_when_fixed: bool = True
    traits: list[str] = field(default_factory=list)
