"""The manual's links lead somewhere, and the commands and options that it shows exist."""

import json
import re

import pytest

from harness.paths import REPOSITORY
from harness.traces import rankscope

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])
OPTIONS = {
    command["name"]: {"help", *(option["name"] for option in command["options"])}
    for command in json.loads(rankscope("reference", "--format", "json").stdout)["commands"]
}
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    """Those that GitHub gives the headings."""
    headings = re.findall(r"(?m)^#+ (.*)$", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as the file that it names and its anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCED.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def unknown_usage(text):
    """What rankscope would refuse in the text's command lines, and in spans such as `record --faults`."""
    lines = re.findall(r"(?m)^(?:    |\$ |srun ).*?(?<![\w(])rankscope(?:-mpi)? ([a-z]+)(.*)$", text)
    lines += re.findall(r"`rankscope(?:-mpi)? ([a-z]+)([^`]*)`", text)
    lines += [span for span in re.findall(r"`([a-z]+)( --[^`]*)`", text) if span[0] in OPTIONS]
    unknown = [command for command, _ in lines if command not in OPTIONS]
    for command, rest in lines:
        own = re.split(r" -- | && | # ", rest)[0]
        named = set(re.findall(r" --([\w-]+)", own))
        unknown += [f"{command} --{option}" for option in sorted(named - OPTIONS.get(command, named))]
    return unknown


@each_page
def test_links_resolve(page):
    assert broken_links(page) == []


@each_page
def test_commands_and_options_exist(page):
    assert unknown_usage(page.read_text()) == []


def test_every_page_is_at_most_two_links_from_the_readme():
    near = {target for target, _ in links(REPOSITORY / "README.md") if target in PAGES}
    assert set(PAGES) <= near | {target for page in near for target, _ in links(page)}


def test_planted_mistakes_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# I/O, at last\n[a](#io-at-last) [b](#io) [c](gone.md)\n")
    assert broken_links(page) == ["page.md#io", "gone.md#"]
    text = "    rankscope record --fast -- mpirun --oversubscribe\n`rankscope wait` `view --ranks 0`"
    assert unknown_usage(text) == ["wait", "record --fast", "view --ranks"]
