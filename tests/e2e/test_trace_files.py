"""Traces that are missing, damaged, too new or read-only."""

import json
import os
import random
import shutil

import pytest
from harness.paths import RANKSCOPE
from harness.processes import run
from harness.traces import rankscope


@pytest.fixture
def trace(ring, tmp_path):
    return ring.copy(tmp_path / "copy.trace")


def error_for(path, command="info"):
    """What the error says apart from the path, which it must name."""
    result = rankscope(command, path, status=2)
    assert result.stdout == "" and result.stderr.startswith("error:") and str(path) in result.stderr
    return result.stderr.replace(str(path), "")


def noise(data):
    return random.Random(0).randbytes(len(data))


def rewrite(paths, change):
    paths = [path for path in paths if path.is_file()]
    assert paths
    for path in paths:
        path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    "command", ["info", "events", "profile", "messages", "waits", "efficiency", "report"]
)
def test_a_missing_trace(tmp_path, command):
    assert error_for(tmp_path / "absent.trace", command)


def test_an_empty_folder(tmp_path):
    assert error_for(tmp_path)


def test_a_file_that_is_no_trace(tmp_path):
    (tmp_path / "notes").write_text("hello\n")
    assert error_for(tmp_path / "notes")


def test_a_trace_without_logs(trace):
    for log in trace.path.glob("*.log"):
        log.unlink()
    assert error_for(trace.path)


@pytest.mark.parametrize(
    "text", ["", '{"format": "ranksc', "[]", '{"format": "rankscope", "version": "one"}']
)
def test_a_damaged_manifest(trace, text):
    (trace.path / "trace.json").write_text(text)
    assert error_for(trace.path)


def test_a_newer_version(trace):
    rewrite([trace.path / "trace.json"], lambda data: json.dumps(json.loads(data) | {"version": 3}).encode())
    assert "newer" in error_for(trace.path)


def test_logs_of_noise(trace):
    rewrite(trace.path.glob("*.log"), noise)
    assert error_for(trace.path)


@pytest.mark.parametrize("place", [0.25, 0.5, 0.75, 0.95])
def test_a_changed_byte_in_a_log_is_noticed(trace, place):
    def flip(data):
        at = int(place * len(data))
        return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]

    rewrite([min(trace.path.glob("*.log"))], flip)
    result = rankscope("info", trace.path, "--format", "json", status=None)
    if result.returncode == 0:
        assert json.loads(result.stdout)["warnings"]
    else:
        assert error_for(trace.path)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], noise],
    ids=["emptied", "cut", "noise"],
)
def test_a_damaged_index_is_rebuilt(trace, damage):
    expected = trace.events()
    index = trace.path / "index"
    rewrite([index, *index.rglob("*")], damage)
    assert trace.events() == expected


def test_the_index_of_other_logs_is_not_used(openmpi, trace):
    other = openmpi.trace("process.c", "children")
    assert trace.calls() != other.calls()
    for log in trace.path.glob("*.log"):
        log.unlink()
    shutil.copytree(other.path, trace.path, ignore=shutil.ignore_patterns("index"), dirs_exist_ok=True)
    assert trace.calls() == other.calls()


def test_a_read_only_trace_is_indexed_in_the_users_cache(ring, trace, tmp_path):
    files = sorted(trace.path.iterdir())
    for path in [*files, trace.path]:
        path.chmod(0o555)
    # Root obeys permissions only without this capability.
    obey = (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    )
    if run([*obey, "test", "!", "-w", trace.path], status=None).returncode != 0:
        pytest.skip("cannot make a folder read-only")

    cache = tmp_path / "cache"
    result = run(
        [*obey, RANKSCOPE, "events", trace.path, "--format", "json"], env={"XDG_CACHE_HOME": str(cache)}
    )
    assert json.loads(result.stdout)["tables"]["events"] == ring.events()
    assert sorted(trace.path.iterdir()) == files
    assert any(path.is_file() for path in cache.rglob("*"))
