"""Asks the rankscope program about a trace."""

import json
import re
import shutil
from collections import Counter, namedtuple

import pytest
from harness.paths import RANKSCOPE, site
from harness.processes import run

Interval = namedtuple("Interval", "enter leave")


def rankscope(*arguments, **options):
    return run([RANKSCOPE, *arguments], **options)


def record_command(directory, command, options=()):
    return [RANKSCOPE, "record", "-o", directory, *options, "--", *command]


def select(rows, **where):
    return [row for row in rows if all(row[column] == value for column, value in where.items())]


def columns(rows, *names):
    """The named columns, as a tuple for each row, or as plain values if there is one name."""
    return [tuple(row[name] for name in names) if len(names) > 1 else row[names[0]] for row in rows]


def only(rows):
    assert len(rows) == 1, rows
    return rows[0]


class Trace:
    """A trace folder, with the source of its program and the result of the run that made it."""

    def __init__(self, path, source=None, result=None):
        self.path = path
        self.source = source
        self.result = result

    def copy(self, path):
        """A copy without the index, as it might reach another machine."""
        shutil.copytree(self.path, path, ignore=shutil.ignore_patterns("index", "index.reports"))
        return Trace(path, self.source, self.result)

    def site(self, marker):
        return site(self.source, marker)

    def measured(self, name):
        """The program's own clock readings around the call `name`: an Interval for each rank."""
        found = re.findall(rf"^measured {name} (\d+) (\S+) (\S+)$", self.result.stderr, re.MULTILINE)
        assert found, f"the program did not measure {name}"
        return {int(rank): Interval(float(enter), float(leave)) for rank, enter, leave in found}

    def text(self, command, *options):
        return rankscope(command, self.path, *options).stdout

    def query(self, command, *options):
        return json.loads(self.text(command, "--format", "json", *options))

    def table(self, command, name, *options, **where):
        return select(self.query(command, *options)["tables"][name], **where)

    def summary(self):
        return only(self.table("info", "summary"))

    def events(self, *options, **where):
        return self.table("events", "events", *options, **where)

    def messages(self, **where):
        """Every matched message, in the order of sending."""
        rows = self.table("messages", "messages", "--each", **where)
        return sorted(rows, key=lambda row: row["send_start_s"])

    def pairs(self):
        rows = self.table("messages", "pairs")
        return {(row["source"], row["destination"]): (row["count"], row["bytes"]) for row in rows}

    def calls(self, *options):
        """How often each function was called, over all ranks."""
        return Counter(dict(columns(self.table("profile", "functions", *options), "function", "calls")))

    def waited(self, **where):
        return sum(columns(self.table("waits", "waits", **where), "seconds"))

    def assert_overloaded(self, rank, function):
        """On a busy machine, being kept off a core within MPI may truly cost more; `report` must say so."""
        causes = self.table("causes", "causes")
        costliest = next(row for row in causes if not (row["function"] or "MPI_").startswith("MPI_"))
        assert costliest["rank"] == rank and function in costliest["function"]
        findings = self.query("report")["findings"]
        if not {"descheduled", "shared_core"} & set(columns(findings, "kind")):
            assert (findings[0]["kind"], findings[0]["ranks"]) == ("cause", [rank])
            assert function in findings[0]["caller"]

    def assert_wait_is_charged(self, kind, marker, title, at_least=0.5):
        """Rank 0's wait for rank 1, which the program measured as "wait", goes to `kind` on that line."""
        waits = self.measured("wait")
        place = {"rank": 1, "site": self.site(marker), "kind": kind}
        cause = only(self.table("causes", "causes", **place))
        # The rest is the loop itself, or time off the core on a busy machine.
        assert at_least < cause["seconds"] / (waits[1].enter - waits[0].enter) < 1.05
        for options in (), ("--ranks", "1"):
            assert only(self.table(kind, "caused_waits", *options, **place))["seconds"] == cause["seconds"]
        assert self.table(kind, "caused_waits", "--ranks", "0", **place) == []
        for command in "causes", "report":
            findings = select(self.query(command)["findings"], kind="cause", site=place["site"], ranks=[1])
            assert only([row for row in findings if row["seconds"] == pytest.approx(cause["seconds"])])
            assert title in self.text(command, "--limit", "0")

    def assert_whole(self, ranks):
        summary = self.summary()
        expected = {"ranks": ranks, "complete": True, "unmatched": 0, "lost_events": 0}
        assert {column: summary[column] for column in expected} == expected


def hazards(trace):
    kinds = ("relies_on_buffering", "unreceived_message", "uncompleted_request")
    return [finding for finding in trace.query("report")["findings"] if finding["kind"] in kinds]
