"""The check of includes between folders, on source trees with planted violations."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CHECKER = ROOT / "scripts" / "check_layers.py"
LAYERS = (ROOT / "src" / "layers.txt").read_text()


def check(root: Path, includes: dict[str, str], layers: str = LAYERS) -> subprocess.CompletedProcess[str]:
    """Checks a tree in which each file includes one header, on its second line."""
    (root / "layers.txt").write_text(layers)
    for name, header in includes.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f'#include <sys/types.h>\n#include "{header}"\n')
    return subprocess.run([sys.executable, CHECKER, root], capture_output=True, text=True)


def test_the_sources_keep_to_their_layers() -> None:
    result = subprocess.run([sys.executable, CHECKER], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_direct_and_indirect_uses_pass(tmp_path: Path) -> None:
    result = check(
        tmp_path,
        {
            "trace/link/messages.cpp": "trace/model/trace.hpp",
            "app/cli/main.cpp": "base/error.hpp",
            "recorder/mpi/send.cpp": "recorder/core/ring.hpp",
            "features/causes/causes.cpp": "engine/waits/wait_states.hpp",
        },
    )
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "source, header",
    [
        ("recorder/core/ring.cpp", "base/error.hpp"),
        ("trace/model/trace.hpp", "trace/link/link.hpp"),
        ("engine/waits/wait_states.cpp", "engine/delays/delays.hpp"),
        ("engine/time/samples.cpp", "report/report.hpp"),
        ("features/causes/causes.cpp", "features/waits/feature.hpp"),
        ("features/common/target.cpp", "features/waits/feature.hpp"),
        ("features/waits/waits.cpp", "app/commands/commands.hpp"),
        ("interchange/otf2/read.cpp", "interchange/paraver/read.hpp"),
        ("base/error.cpp", "../trace/trace.hpp"),
    ],
)
def test_forbidden_include_is_reported_at_its_line(tmp_path: Path, source: str, header: str) -> None:
    result = check(tmp_path, {source: header})
    assert result.returncode == 1
    assert f"{source}:2: " in result.stderr
    assert header in result.stderr


@pytest.mark.parametrize(
    "layers, message",
    [("a: b\nb: c\nc: a\n", "a -> b -> c -> a"), ("a: d\n", "a uses 'd', which has no row")],
)
def test_faulty_declaration_is_reported(tmp_path: Path, layers: str, message: str) -> None:
    result = check(tmp_path, {}, layers)
    assert result.returncode == 1
    assert message in result.stderr


def test_folder_without_a_row_is_reported(tmp_path: Path) -> None:
    result = check(tmp_path, {"utilities/misc.cpp": "base/error.hpp"})
    assert result.returncode == 1
    assert "'utilities' is not a layer" in result.stderr


def test_fmt_join_comes_with_its_header():
    """Debian's fmt has it in format.h, but that of conda-forge and Spack only in ranges.h."""
    texts = {file: file.read_text() for file in (ROOT / "src").rglob("*.?pp")}
    assert [file for file, text in texts.items() if "fmt::join" in text and "fmt/ranges.h" not in text] == []


def headers_of(file: Path, seen: set[Path]) -> set[Path]:
    """Those of src/ that it includes, directly or not."""
    for name in re.findall(r'#include "(.*)"', file.read_text()):
        if (header := ROOT / "src" / name).exists() and header not in seen:
            seen.add(header)
            headers_of(header, seen)
    return seen


def test_calls_that_glibc_2_28_lacks_come_with_their_stand_ins():
    users = [
        file for file in (ROOT / "src").rglob("*.cpp") if re.search(r"\b(gettid|tgkill)\(", file.read_text())
    ]
    stand_ins = ROOT / "src/recorder/core/old_glibc.hpp"
    assert users and [file for file in users if stand_ins not in headers_of(file, set())] == []
