"""Measured figures, their targets, and the table that shows them."""

import math
import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One quantity, with a sample for each round. Lower is better.

    The target is on rankscope's median (`at_most`), or on its ratio to the peer's (`ratio_at_most`).
    A row with neither is there for context.
    """

    name: str
    unit: str
    ours: list[float]
    peer_name: str
    peer: list[float]
    at_most: float | None = None
    ratio_at_most: float | None = None

    @property
    def ratio(self) -> float | None:
        peer = statistics.median(self.peer)
        return statistics.median(self.ours) / peer if peer > 0 else None

    @property
    def met(self) -> bool | None:
        if self.ratio_at_most is not None:
            return self.ratio is not None and self.ratio <= self.ratio_at_most
        return None if self.at_most is None else statistics.median(self.ours) <= self.at_most

    @property
    def target(self) -> str:
        if self.ratio_at_most is not None:
            return f"ratio <= {self.ratio_at_most:g}"
        return "" if self.at_most is None else f"<= {self.at_most:g} {self.unit}"


def summary(samples: list[float], unit: str) -> str:
    """The median to three digits, and the range if there are several samples."""
    median = statistics.median(samples)
    decimals = min(3, max(0, 2 - math.floor(math.log10(abs(median))))) if median else 0
    spread = f" ({min(samples):.{decimals}f} to {max(samples):.{decimals}f})" if len(samples) > 1 else ""
    return f"{median:.{decimals}f} {unit}{spread}"


def cells(row: Row) -> list[str]:
    return [
        row.name,
        summary(row.ours, row.unit),
        row.peer_name,
        summary(row.peer, row.unit),
        "" if row.ratio is None else f"{row.ratio:.2f}",
        row.target,
        {True: "met", False: "MISSED", None: ""}[row.met],
    ]


def render(rows: list[Row]) -> str:
    header = ["median (range)", "rankscope", "peer", "peer's figure", "ratio", "target", "result"]
    table = [header, *map(cells, rows)]
    widths = [max(map(len, column)) for column in zip(*table)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)
