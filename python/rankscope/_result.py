"""What a command answers."""

from __future__ import annotations

import html
import importlib.util
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_SHOWN = 10
_FINDING_UNITS = {
    "kind": None,
    "title": None,
    "message": None,
    "seconds": "seconds",
    "share": "share",
    "ranks": None,
    "site": "site",
    "caller": "function",
    "next": None,
    "start_s": "seconds",
    "end_s": "seconds",
    "part_of": "identifier",
}


def _frame(rows: Sequence[Mapping[str, Any]], units: Mapping[str, str | None]) -> DataFrame:
    from ._frames import frame

    return frame(rows, units)


def _printable(text: str) -> str:
    """Text from a trace must not steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


class Result(Mapping[str, "DataFrame"]):
    """A command's tables by name, as `result["waits"]` or `result.waits`.

    Attributes:
        json: What `--format json` prints. It needs no pandas.
        command: The command's name.
        sentences: The summary that its text begins with.
        warnings: Reasons to doubt the result.
        check_failed: Whether a check that was asked for failed, such as `expect=` or `fail_over=`.
    """

    def __init__(self, json: dict[str, Any], check_failed: bool = False) -> None:
        self.json = json
        self.command: str = json["command"]
        self.sentences: list[str] = json["summary"]
        self.warnings: list[str] = json["warnings"]
        self.check_failed = check_failed
        self._frames: dict[str, DataFrame] = {}

    @property
    def tables(self) -> dict[str, DataFrame]:
        """All the tables, in the command's order."""
        return dict(self)

    @cached_property
    def findings(self) -> DataFrame:
        """A row for each finding, in the command's order."""
        return _frame(self.json["findings"], _FINDING_UNITS)

    def __getitem__(self, name: str) -> DataFrame:
        if name not in self:
            raise KeyError(self._no_table(name))
        if name not in self._frames:
            self._frames[name] = _frame(self.json["tables"][name], self.json["columns"][name])
        return self._frames[name]

    def __getattr__(self, name: str) -> DataFrame:
        if name.startswith("_"):  # copy and pickle ask before there is a `json`
            raise AttributeError(name)
        if name not in self:
            raise AttributeError(self._no_table(name))
        return self[name]

    def __contains__(self, name: object) -> bool:
        return name in self.json["tables"]

    def __iter__(self) -> Iterator[str]:
        return iter(self.json["tables"])

    def __len__(self) -> int:
        return len(self.json["tables"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and (self.json, self.check_failed) == (
            other.json,
            other.check_failed,
        )

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]

    def __repr__(self) -> str:
        parts = ["\n".join(self._notes())]
        for heading, table in self._shown():
            shown = (
                ""
                if table is None
                else "\n" + table.to_string(max_rows=_ROWS_SHOWN, max_colwidth=70, line_width=110)
            )
            parts.append(heading + shown)
        return _printable("\n\n".join(parts))

    def _repr_html_(self) -> str:
        parts = [f"<p>{html.escape(note)}</p>" for note in self._notes()]
        for heading, table in self._shown():
            parts.append(f"<h4>{html.escape(heading)}</h4>")
            parts.append("" if table is None else table.to_html(max_rows=_ROWS_SHOWN))
        return "".join(parts)

    def _no_table(self, name: str) -> str:
        return f"{self.command} has no table {name!r}; it has {', '.join(self) or 'none'}"

    def _notes(self) -> list[str]:
        return [
            f"rankscope {self.command}{': the check failed' if self.check_failed else ''}",
            *self.sentences,
            *(
                f"finding: {finding['title']}: {finding['message']}"
                for finding in self.json["findings"][:_ROWS_SHOWN]
            ),
            *(f"warning: {warning}" for warning in self.warnings),
        ]

    def _shown(self) -> Iterator[tuple[str, DataFrame | None]]:
        has_pandas = importlib.util.find_spec("pandas") is not None
        for name, rows in self.json["tables"].items():
            heading = f"[{name!r}] {len(rows):,} row{'' if len(rows) == 1 else 's'}"
            yield heading, self[name] if rows and has_pandas else None
