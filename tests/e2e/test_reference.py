"""What is made from the list of commands: the reference, the manual page and shell completion."""

import json
import re
import shutil
import sys

import pytest

from harness.paths import BUILD, REPOSITORY
from harness.processes import run
from harness.traces import rankscope

COMMANDS = json.loads(rankscope("reference", "--format", "json").stdout)["commands"]
REFRESH = [sys.executable, REPOSITORY / "scripts/refresh_reference.py"]
GENERATED = ("docs/commands.md", "python/rankscope/_commands.py")


def test_the_committed_files_are_fresh():
    run([*REFRESH, "--check"])


@pytest.mark.parametrize("name", GENERATED)
def test_a_stale_file_is_named_with_the_way_out(name, tmp_path):
    for each in GENERATED:
        (tmp_path / each).parent.mkdir(parents=True)
        shutil.copy(REPOSITORY / each, tmp_path / each)
    (tmp_path / name).write_text((REPOSITORY / name).read_text().replace("Only these ranks", "Ranks"))
    message = run([*REFRESH, "--check", "--root", tmp_path], status=1).stderr
    assert f"{name} is stale" in message and "refresh_reference.py" in message


def test_the_description_has_what_the_parser_takes():
    listed = re.findall(r"^  ([a-z]+)  ", rankscope("--help").stdout, re.MULTILINE)
    assert [command["name"] for command in COMMANDS] == listed
    for command in COMMANDS:
        parsed = re.findall(
            r"^  (?:-\w,)?--([\w-]+)", rankscope(command["name"], "--help").stdout, re.MULTILINE
        )
        assert ["help", *(option["name"] for option in command["options"])] == parsed


def test_help_texts_keep_to_one_wording():
    for command in COMMANDS:
        for option in command["options"]:
            assert not re.search(r"\.$|\(default|be repeated", option["help"]), option
            assert re.fullmatch(r"[A-Z=|]*", option["value"] or ""), option


def test_the_manual_page_is_sound_and_has_every_option():
    page = run(["man", "--warnings", "-l", BUILD / "share/man/man1/rankscope.1"], env={"MANWIDTH": "80"})
    assert page.stderr == "" and "rankscope-mpi" in page.stdout
    text = " ".join(page.stdout.split())
    for command in COMMANDS:
        assert f"rankscope {command['name']} [OPTION]" in text
        for option in command["options"]:
            assert (
                " ".join(filter(None, [f"--{option['name']}", option["value"], option["help"][:5]])) in text
            )


COMPLETIONS = {
    "rankscope wai": "rankscope waits",
    "rankscope-mpi waits --ra": "rankscope-mpi waits --ranks",
    "rankscope vi": "rankscope view",
    "rankscope-mpi vi": "rankscope-mpi vi",
    "rankscope record --ra": "rankscope record --ra",
    "rankscope waits --format j": "rankscope waits --format json",
    "rankscope waits --format=c": "rankscope waits --format=csv",
    "rankscope reference --format z": "rankscope reference --format zsh",
    "rankscope export --as ch": "rankscope export --as chrome",
    "rankscope waits my": "rankscope waits my run.trace/",
    "rankscope waits --ranks my": "rankscope waits --ranks my",
    "rankscope replay --machine clus": "rankscope replay --machine cluster.toml",
    "rankscope record -o my": "rankscope record -o my run.trace/",
    "rankscope record -- mpirun ./ap": "rankscope record -- mpirun ./app",
}


def test_bash_completes_commands_options_values_and_files(tmp_path):
    (tmp_path / "my run.trace").mkdir()
    (tmp_path / "cluster.toml").touch()
    (tmp_path / "app").touch()
    # After each Tab, Ctrl-A goes back to make the line one that prints itself.
    keys = [f"source {BUILD}/share/bash-completion/completions/rankscope\n"]
    keys += [f"{typed}\t\x01echo \n" for typed in COMPLETIONS]
    (tmp_path / "keys").write_text("".join(keys))
    with (tmp_path / "keys").open() as stdin:
        quiet = {"INPUTRC": "/dev/null", "HISTFILE": "/dev/null", "TERM": "dumb"}
        shell = run(["bash", "--norc", "-i"], stdin=stdin, cwd=tmp_path, env=quiet, start_new_session=True)
    assert shell.stdout.splitlines() == list(COMPLETIONS.values())


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_zsh_loads_the_completion_and_gets_each_commands_options():
    script = f"""fpath=({BUILD}/share/zsh/site-functions $fpath)
        autoload compinit; compinit -u -D
        _arguments() {{ print -r -- ${{(M)${{${{@#\\*}}%%[=[]*}}:#--*}} }}
        for name in "$@"; do words=(rankscope $name ''); CURRENT=3; $_comps[rankscope-mpi]; done"""
    lines = run(["zsh", "-f", "-c", script, "zsh", *(command["name"] for command in COMMANDS)]).stdout
    expected = [["--help", *(f"--{option['name']}" for option in command["options"])] for command in COMMANDS]
    assert [line.split() for line in lines.splitlines()] == expected
