"""Where the build and the test programs are."""

import os
import re
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
BUILD = Path(os.environ.get("RANKSCOPE_BUILD", REPOSITORY / "build")).resolve()
RANKSCOPE = BUILD / "bin" / "rankscope"


def site(source, marker):
    """FILE:LINE of the line of a test program that ends with the comment `@marker`."""
    path = PROGRAMS / source
    lines = enumerate(path.read_text().splitlines(), start=1)
    numbers = [number for number, line in lines if re.search(rf"(//|!|#) @{marker}$", line)]
    assert len(numbers) == 1, f"{source} has {len(numbers)} lines marked @{marker}"
    return f"{path}:{numbers[0]}"
