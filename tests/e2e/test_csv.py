"""Tables of enter and leave events, as programs, people and spreadsheets save them."""

import gzip
import random
from pathlib import Path

import pytest
from harness.traces import Trace, columns, rankscope
from pytest import approx

SMALL = (Path(__file__).parents[1] / "fixtures/csv/small.csv").read_text()
HEADER = "Timestamp (s),Event Type,Name,Process\n"
EVENTS = [
    (0, "main", 0, 0.01),
    (1, "main", 0, 0.01),
    (0, "MPI_Send", 0.0015, 0.004),
    (1, "solve(int, int)", 0.002, 0.00825),
]
SEMICOLONS = SMALL.replace(",", ";").replace("int;", "int,")


@pytest.fixture
def written(tmp_path):
    def write(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return Trace(tmp_path / "t.csv")

    return write


FORMS = {
    "plain": SMALL,
    "windows": "\ufeff" + SMALL.replace("\n", "\r\n"),
    "old mac": SMALL.replace("\n", "\r"),
    "utf-16 with tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "gzip": gzip.compress(SMALL.encode()),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "title and blank rows": "Run 7,,,\n\n" + SMALL.replace("\n", "\n,,,\n"),
    "letter case": SMALL.replace("Timestamp (ms),Event Type", "TIME_MS,event_type").replace("Enter", "ENTER"),
    "column order": "\n".join(";".join(line.split(";")[::-1]) for line in SEMICOLONS.splitlines()),
    "row order": "\n".join(SMALL.splitlines()[:1] + SMALL.splitlines()[:0:-1]),
    "unquoted commas": SMALL.replace('"', ""),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_events(written, form):
    answer = written(FORMS[form]).query("events")
    assert columns(answer["tables"]["events"], "rank", "function", "start_s", "end_s") == EVENTS
    assert answer["warnings"] == [
        "the trace does not say whom its MPI calls talk to, so no waits can be found"
    ]


def test_threads_and_nanoseconds_since_1970(written):
    rows = [
        f"17000000000000000{time},{kind},f,0,{thread}"
        for time, kind, thread in [(10, "Enter", 9), (11, "Enter", 10), (13, "Leave", 9), (18, "Leave", 10)]
    ]
    trace = written("\n".join(["Timestamp (ns),Event Type,Name,Process,Thread", *rows]))
    assert columns(trace.events(), "thread", "start_s", "end_s") == [(0, 0, 3e-9), (1, 1e-9, 8e-9)]


def test_huge_process_ids_become_few_ranks(written):
    trace = written(HEADER + "0,Instant,a,4000000000\n1,Instant,b,0\n")
    assert columns(trace.table("info", "ranks"), "rank", "pid") == [(0, None), (1, 4000000000)]


def test_odd_rows_are_counted(written):
    trace = written(
        HEADER + "0,Enter,a,0\n1,Enter,b,0\n2,MpiSend,,0\nx,Leave,b,0\n3,Leave,a,0\n4,Leave,c,0\n"
    )
    text = " ".join(trace.query("info")["warnings"])
    for part in (
        "'MpiSend' (1, from line 4)",
        "too large (1, from line 5)",
        "never began (1)",
        "their caller (1)",
    ):
        assert part in text
    assert columns(trace.events(), "function", "end_s") == [("a", 3), ("b", 3)]


def test_a_misspelt_rank_column(written):
    trace = written(HEADER.replace("Process", "Proces") + "0,Instant,a,0\n1,Instant,a,1\n")
    assert "--column rank=Proces" in rankscope("info", trace.path, status=2).stderr
    assert len(trace.table("info", "ranks", "--column", "rank=Proces")) == 2
    assert len(trace.table("info", "ranks", "--column", "rank=none")) == 1


@pytest.mark.parametrize("order", ["newest first", "by time and type", *range(4)])
def test_ties_resolve_in_any_order_of_rows(written, order):
    calls = [("main", 0, 0, 7), ("b", 1, 0, 2), ("a", 1, 2, 5), ("a", 1, 5, 7), ("c", 2, 6, 6)]
    rows = [f"{begin},Enter,{name},0" for name, _, begin, _ in calls]
    rows = sorted(rows + [f"{end},Leave,{name},0" for name, _, _, end in calls])
    if order == "newest first":
        rows.sort(key=lambda row: row[0], reverse=True)
    elif order != "by time and type":
        random.Random(order).shuffle(rows)
    trace = written(HEADER + "\n".join(rows))
    assert columns(trace.events(), "function", "depth", "start_s", "end_s") == calls


@pytest.mark.parametrize("last", ["3", "3,Leave,ma", "3,Leave,main,", "3,Leave,main,0"])
def test_a_cut_row(written, last):
    answer = written(HEADER + "0,Enter,main,0\n" + last).query("info")
    is_whole = last.endswith("0")
    assert columns(answer["tables"]["ranks"], "ending") == ["finished" if is_whole else "cut_off"]
    assert ("t.csv:3: the file ends within a row" in " ".join(answer["warnings"])) != is_whole


@pytest.mark.parametrize(
    "text, error",
    [
        (HEADER + '"1,234",Enter,a,0\n', "t.csv:2: Timestamp (s) is '1,234', which can be read in two ways"),
        (HEADER.replace("(s)", "(ticks)") + "1,Enter,a,0\n", "t.csv:1: unknown unit of time 'ticks'"),
        ("Timestamp (s),Name\n0,a\n", "as a table of events this lacks type"),
        ("Name,Start (s),End (s),Rank\na,0,1,0\n", "events need time, type and name"),
        (HEADER + "2024-02-30 10:00:00.1,Enter,a,0\n", "t.csv:2: the time '2024-02-30 10:00:00.1' is no"),
        (HEADER, "holds no events"),
    ],
)
def test_refusals(written, text, error):
    assert error in rankscope("info", written(text).path, status=2).stderr


def test_the_public_table(data):
    trace = Trace(data / "csv/foo-bar.csv")
    times = {row["function"]: (row["total_s"], row["self_s"]) for row in trace.table("profile", "functions")}
    assert times["foo()"] == approx((24, 24 - 2 - 10))
    assert times["Idle"] == approx((8 + 18, 8 + 18))
    assert trace.text("report")
