"""rankscope's analyses of MPI programs as pandas tables, and phases and states for mpi4py programs.

    import rankscope
    waits = rankscope.open("run.trace").waits(ranks=[0, 1])["waits"]
"""

from ._commands import VERSION as __version__
from ._commands import Trace, calibrate, doctor, record
from ._errors import Error, ProgramNotFound, TraceWarning
from ._marks import (
    entity,
    in_state,
    is_recorded,
    pause,
    paused,
    phase,
    phase_begin,
    phase_end,
    probe,
    resume,
    state,
)
from ._open import open as open  # noqa: F401
from ._result import Result

# Without `open`, so that `from rankscope import *` does not hide Python's own.
__all__ = [
    "Error",
    "ProgramNotFound",
    "Result",
    "Trace",
    "TraceWarning",
    "__version__",
    "calibrate",
    "doctor",
    "entity",
    "in_state",
    "is_recorded",
    "pause",
    "paused",
    "phase",
    "phase_begin",
    "phase_end",
    "probe",
    "record",
    "resume",
    "state",
]
