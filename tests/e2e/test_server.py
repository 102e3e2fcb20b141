"""The viewer's server: its guards, and that its answers agree with the commands."""

import json
import os

import pytest

from harness.paths import PROGRAMS
from harness.traces import rankscope
from harness.viewer import viewing


@pytest.fixture
def viewer(ring, tmp_path):
    with viewing(ring, cwd=tmp_path) as found:
        yield found


def source_of(viewer):
    index = viewer.json("trace")["files"].index(str(PROGRAMS / "ring.c"))
    return viewer.json(f"source?file={index}")


def test_the_printed_url_opens_the_page_on_loopback(viewer):
    assert viewer.url.hostname == "127.0.0.1"
    assert viewer.get(f"/?{viewer.url.query}", **{"X-Rankscope-Token": ""}) == (200, b"the page")
    assert viewer.get("/", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Rankscope-Token": ""},
        {"X-Rankscope-Token": "0" * 32},
        {"Host": "example.org"},
        {"Host": "localhost.example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_strangers_are_refused(viewer, headers):
    assert [viewer.get(path, **headers)[0] for path in ("/", "/api/trace")] == [403, 403]


def test_no_request_writes_a_file(viewer, tmp_path):
    for route in ("report?html=out", "export?as=chrome&output=out"):
        assert viewer.get(f"/api/command/{route}")[0] == 400
    assert not (tmp_path / "out").exists()


def test_a_bad_parameter_gets_its_reason(viewer):
    status, body = viewer.get("/api/tile?ranks=99")
    assert (status, "no rank 99" in json.loads(body)["error"]) == (400, True)


def test_a_port_in_use_is_an_error(viewer, ring, tmp_path):
    page = {"RANKSCOPE_UI": str(tmp_path / "page.html")}
    assert "--port" in rankscope("view", ring.path, "--port", viewer.url.port, env=page, status=2).stderr


def test_answers_agree_with_the_commands(viewer, ring):
    assert viewer.json("command/waits?ranks=1") == ring.query("waits", "--ranks", "1")
    detail = viewer.json("detail")
    assert sorted(detail["calls"]["start_s"]) == [event["start_s"] for event in ring.events()]
    assert sorted(detail["messages"]["start_s"]) == [message["send_start_s"] for message in ring.messages()]
    assert sum(detail["waits"]["end_s"]) - sum(detail["waits"]["start_s"]) == pytest.approx(ring.waited())
    matrix = viewer.json("matrix")
    cells = enumerate(zip(matrix["count"], matrix["bytes"]))
    assert {divmod(cell, matrix["size"]): pair for cell, pair in cells if pair[0]} == ring.pairs()
    assert viewer.json("search?function=finalize")["total"] == 2


def test_a_result_is_sorted_over_all_rows_and_then_paged(viewer, ring):
    page = "page.sort=end_s&page.descending=1&page.offset=3&page.rows=4"
    answer = viewer.json(f"result/events?table=events&{page}")
    ends = sorted((event["end_s"] for event in ring.events()), reverse=True)
    assert [event["end_s"] for event in answer["report"]["tables"]["events"]] == ends[3:7]
    assert answer["layouts"]["events"]["rows"] == len(ends)


def test_a_source_outside_the_roots_is_not_served(viewer):
    source = source_of(viewer)
    assert (source["text"], "--source-root" in source["problem"]) == (None, True)


def test_a_source_under_a_root_is_served(ring, tmp_path):
    with viewing(ring, "--source-root", PROGRAMS, cwd=tmp_path) as viewer:
        assert source_of(viewer)["text"] == (PROGRAMS / "ring.c").read_text()


def test_a_moved_source_is_found_but_no_link_out_of_its_root_is_followed(ring, tmp_path):
    moved = tmp_path / "ring.c"
    moved.write_text("moved")
    with viewing(ring, "--source-map", f"{PROGRAMS}={tmp_path}", cwd=tmp_path) as viewer:
        assert source_of(viewer)["text"] == "moved"
        moved.unlink()
        os.symlink(PROGRAMS / "ring.c", moved)
        assert source_of(viewer)["text"] is None


def test_the_html_report_is_one_page_that_keeps_names_as_text(ring, tmp_path):
    trace = ring.copy(tmp_path / "<script>.trace")
    page = tmp_path / "report.html"
    for _ in range(2):
        trace.text("report", "--html", page)
    text = page.read_text()
    assert "&lt;script>.trace" in text and "<script" not in text
    assert "Parallel efficiency" in text and text.count("<figure>") == 2
    assert "src=" not in text and "href=" not in text


def test_the_html_report_replaces_no_other_file(ring, tmp_path):
    notes = tmp_path / "notes.html"
    notes.write_text("mine")
    rankscope("report", ring.path, "--html", notes, status=2)
    assert notes.read_text() == "mine"
