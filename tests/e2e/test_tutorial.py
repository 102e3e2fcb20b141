"""The commands of the README and the tutorial run, and say what those pages say they do."""

import os
import re

from harness.paths import BUILD, RANKSCOPE, REPOSITORY
from harness.traces import Trace


def test_the_hybrid_run_of_the_readme(openmpi, tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    (script,) = re.findall(r"(?s)```sh\n(.*?)```", (REPOSITORY / "README.md").read_text())
    assert "2 ranks with 4 threads" in openmpi.run(["sh", "-ec", script], cwd=tmp_path).stdout
    findings = Trace(tmp_path / "run.trace").table("report", "findings", kind="serial_code")
    assert [finding["caller"] for finding in findings] == ["deposit"]


def test_the_tutorial(openmpi, tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    env = {"PATH": f"{RANKSCOPE.parent}:{BUILD}:{os.environ['PATH']}"}
    printed = {}
    for command in re.findall(r"(?m)^\$ (.*)$", (REPOSITORY / "docs" / "tutorial.md").read_text()):
        result = openmpi.run(["sh", "-c", command], env=env, cwd=tmp_path, status=None)
        # A loaded machine may make either run the slower, so a check may go either way.
        assert result.returncode in ((0, 1) if "--fail-over" in command else (0,)), result.stderr
        printed.setdefault(command.split()[1], " ".join(result.stdout.split()))

    slow = Trace(tmp_path / "slow.trace")
    slow.assert_overloaded(1, "relax")
    assert "tag.rows uneven even" in printed["diff"]
    before, after = slow.table("diff", "runs", tmp_path / "fixed.trace")
    assert after["load_balance"] > before["load_balance"]
