"""The check of includes between folders, on source trees with planted violations."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECKER = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"


def check(root: Path, includes: dict[str, str]) -> subprocess.CompletedProcess[str]:
    """Checks a tree in which each file includes one header, on its second line."""
    for name, header in includes.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f'#include <sys/types.h>\n#include "{header}"\n')
    return subprocess.run([sys.executable, CHECKER, root], capture_output=True, text=True)


def test_direct_and_indirect_uses_pass(tmp_path: Path) -> None:
    result = check(
        tmp_path,
        {
            "ingest/match.cpp": "trace/model/trace.hpp",
            "app/cli/main.cpp": "base/error.hpp",
            "recorder/mpi/send.cpp": "recorder/core/ring.hpp",
            "features/causes/causes.cpp": "features/waits/feature.hpp",
        },
    )
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "source, header",
    [
        ("recorder/core/ring.cpp", "base/error.hpp"),
        ("trace/model/trace.hpp", "ingest/match.hpp"),
        ("features/waits/waits.cpp", "ingest/match.hpp"),
        ("interchange/otf2/read.cpp", "interchange/paraver/read.hpp"),
        ("base/error.cpp", "../trace/trace.hpp"),
    ],
)
def test_forbidden_include_is_reported_at_its_line(tmp_path: Path, source: str, header: str) -> None:
    result = check(tmp_path, {source: header})
    assert result.returncode == 1
    assert f"{source}:2: " in result.stderr
    assert header in result.stderr


def test_cycle_between_analyses_is_reported(tmp_path: Path) -> None:
    result = check(
        tmp_path,
        {
            "analysis/a/a.cpp": "analysis/b/b.hpp",
            "analysis/b/b.cpp": "analysis/c/c.hpp",
            "analysis/c/c.cpp": "analysis/a/a.hpp",
        },
    )
    assert result.returncode == 1
    assert "analysis/a -> analysis/b -> analysis/c -> analysis/a" in result.stderr


def test_folder_without_a_row_is_reported(tmp_path: Path) -> None:
    result = check(tmp_path, {"utilities/misc.cpp": "base/error.hpp"})
    assert result.returncode == 1
    assert "'utilities' is not a layer" in result.stderr
