"""What the package raises and warns of."""

from __future__ import annotations

from collections.abc import Sequence


class Error(Exception):
    """A command failed. The message is the command's own."""

    def __init__(self, message: str, command: Sequence[str] = (), status: int | None = None) -> None:
        super().__init__(message)
        self.command = list(command)
        self.status = status


class ProgramNotFound(Error):
    """The rankscope program is missing, or cannot be started."""


class TraceWarning(UserWarning):
    """A command's warning, such as that the trace is incomplete."""
