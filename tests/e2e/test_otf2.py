"""OTF2 archives: other tools' and damaged ones are read, and our own read back the same."""

import re
import shutil

import pytest
from harness.processes import kill_tree, run, started
from harness.traces import Trace, columns, only, rankscope, record_command

pytestmark = pytest.mark.skipif(not shutil.which("otf2-print"), reason="OTF2's tools are not installed")

# From OTF2's own Python reader: MPI calls, messages, bytes, and seconds of each of WAITS.
WAITS = ("late_sender", "wait_at_barrier", "wait_at_nxn")
PUBLIC = {
    "pipit-ping-pong": (40, 16, 8355840, 4.51232e-5, 0, 0),
    "pipit-ping-pong-papi": (40, 16, 8355840, 4.63289e-5, 0, 0),
    "casita-4_mpi_ls_barr": (26, 3, 12, 30.020573, 21.409267, 0),
    "casita-10_scorep_mpi_tags": (96, 18, 72, 0.2313476, 0, 0),
    "casita-2_cloverleaf_oaccregions_cudafull": (1424, 302, 61212400, 0.0104483, 0.0279356, 0.0078097),
    "sstmacro-mpi-coverage": (7010, 1440, 23592600, 0.2394198, 0, 0.0347377),
    "tracer-stencil4d-32": (1216, 512, 67108864, 0.0028744, 0.0077884, 0),
    "sst-ember": (16, 0, 0, 0, 0, 0),
    "casita-1_scorep-ompt-host-nested": (0, 0, 0, 0, 0, 0),
    "fastotf2-mi300": (0, 0, 0, 0, 0, 0),
}
TABLES = {
    "info": ["summary", "communicators", "files"],
    "profile": ["functions", "sites"],
    "messages": ["pairs", "collectives"],
    "waits": ["waits", "kinds"],
    "counters": ["counters"],
}


def exported(trace, path, *options):
    rankscope("export", trace.path, "--as", "otf2", "-o", path, *options)
    for strictness in ([], ["-Werror", "--silent"]):
        assert run(["otf2-print", *strictness, path / "traces.otf2"]).stderr == ""
    return Trace(path)


def without_paths(waits):
    """An archive holds no call paths, so there the callers of a wrapper share a row."""
    sums = {}
    for row in waits:
        key = tuple(row[name] for name in ("kind", "rank", "thread", "function", "site", "caller"))
        nanoseconds, count = sums.get(key, (0, 0))
        sums[key] = (nanoseconds + round(1e9 * row["seconds"]), count + row["count"])
    return sums.items()


def answers(trace):
    tables = {command: trace.query(command)["tables"] for command in TABLES}
    found = {name: tables[command][name] for command, names in TABLES.items() for name in names}
    found["events"] = [row | {"thread_name": None} for row in trace.events()]
    found["messages"] = trace.messages()
    found["waits"] = without_paths(found["waits"])
    return {name: sorted(map(str, rows)) for name, rows in found.items()}


def warnings(trace):
    return "\n".join(trace.query("info")["warnings"])


@pytest.fixture
def planted(openmpi, tmp_path):
    libraries = run(["pkg-config", "--cflags", "--libs", "otf2"]).stdout.split()
    run([openmpi.compile("otf2_archive.c", *libraries), tmp_path / "planted", 20000])
    return Trace(tmp_path / "planted")


@pytest.mark.parametrize("name", PUBLIC)
def test_public_archives(data, name):
    trace = Trace(data / "otf2" / name / "traces.otf2")
    calls, messages, size, *waits = PUBLIC[name]
    assert columns([trace.summary()], "calls", "messages", "unmatched") == [(calls, messages, 0)]
    assert sum(columns(trace.table("messages", "pairs"), "bytes")) == size
    assert [trace.waited(kind=kind) for kind in WAITS] == pytest.approx(waits, rel=1e-3)
    assert trace.summary()["complete"] == (name != "tracer-stencil4d-32")


def test_one_sided_records_of_another_writer(openmpi, tmp_path):
    libraries = run(["pkg-config", "--cflags", "--libs", "otf2"]).stdout.split()
    run([openmpi.compile("otf2_windows.c", *libraries), tmp_path / "windows"])
    trace = Trace(tmp_path / "windows")
    assert columns(trace.table("waits", "waits"), "kind", "rank", "seconds") == [
        ("lock_contention", 0, 0.05),
        ("late_post", 0, 0.03),
        ("early_wait", 1, 0.009),
    ]
    assert columns(trace.table("messages", "transfers"), "origin", "target", "bytes_sent") == [(0, 1, 640)]


def test_openmp_records_of_another_writer(openmpi, tmp_path):
    libraries = run(["pkg-config", "--cflags", "--libs", "otf2"]).stdout.split()
    run([openmpi.compile("otf2_teams.c", *libraries), tmp_path / "teams"])
    rankscope("export", tmp_path / "teams", "--as", "otf2", "-o", tmp_path / "copy")
    for trace in (Trace(tmp_path / "teams"), Trace(tmp_path / "copy")):
        assert columns(trace.table("waits", "waits"), "kind", "thread", "seconds")[:2] == [
            ("wait_at_thread_barrier", 0, 0.035),
            ("lock_contention", 1, 0.03),
        ]
        useful = (20 + 40 + 5) + (10 + 40)
        assert only(trace.table("efficiency", "efficiency"))["parallel"] == pytest.approx(useful / (2 * 101))


def test_counters_are_those_that_otf2_prints(data):
    anchor = data / "otf2/pipit-ping-pong-papi/traces.otf2"
    printed = run(["otf2-print", "-L", "1", anchor]).stdout
    cycles = [int(value) for value in re.findall(r'"PAPI_TOT_CYC" <\d+>; UINT64; (\d+)', printed)]
    row = only(Trace(anchor).table("counters", "counters", counter="PAPI_TOT_CYC", rank=1))
    assert (row["count"], row["change"]) == (len(cycles), cycles[-1] - cycles[0])
    readings = Trace(anchor).table("counters", "readings", "--each", counter="PAPI_TOT_CYC", rank=1)
    assert columns(readings, "value") == cycles


def test_gpu_streams_belong_to_their_process(data):
    threads = Trace(data / "otf2/fastotf2-mi300").table("info", "threads", kind="gpu")
    assert columns(threads, "rank", "name") == [(0, "HIP[0:0]"), (0, "HIP[1:0]")]


def test_clock_offsets_intercommunicators_lines_and_files(planted):
    assert planted.pairs() == {(0, 1): (1, 64)}
    assert planted.waited(kind="late_sender") == pytest.approx(0.040)
    assert only(planted.events(function="MPI_Send"))["site"] == "app.c:12"
    assert columns(planted.table("info", "files"), "path", "bytes_written") == [("/data/out.bin", 2_000_000)]
    row = only(planted.table("io", "files"))
    assert (row["path"], row["layer"], row["bytes_written"]) == ("/data/out.bin", "posix", 2_000_000)
    assert warnings(planted) == "OTF2 records that no analysis uses: 1 OmpFork"


@pytest.mark.parametrize("size", [1000, 256 * 1024, 256 * 1024 + 5, 2 * 256 * 1024 + 1001])
def test_a_cut_event_file_gives_what_is_whole(planted, size):
    file = planted.path / "traces/0.evt"
    whole = file.read_bytes()
    file.write_bytes(whole[:size])
    assert re.search(rf"0\.evt: event \d+: the file ends at byte {size}", warnings(planted))
    assert columns(planted.table("info", "ranks"), "ending") == ["cut_off", "finished"]
    assert planted.calls()["write"] == pytest.approx(20000 * size / len(whole), abs=5)


def test_a_missing_event_file(planted):
    (planted.path / "traces/1.evt").unlink()
    assert "1.evt: the file is missing" in warnings(planted)
    assert columns([planted.summary()], "complete", "unmatched") == [(False, 1)]


@pytest.mark.parametrize("name", ["traces.otf2", "traces.def", "traces/1.def"])
def test_cut_definitions_are_an_error(planted, name):
    file = planted.path / name
    file.write_bytes(file.read_bytes()[:25])
    leaks = {"ASAN_OPTIONS": "detect_leaks=0"}  # libotf2 leaks an archive that it cannot open
    error = only(rankscope("info", planted.path, status=2, env=leaks).stderr.splitlines())
    assert error.startswith(f"error: {file}: ") and "byte" in error


def test_an_anchor_that_claims_too_many_properties(planted):
    anchor = planted.path / "traces.otf2"
    whole = anchor.read_bytes()
    anchor.write_bytes(whole[:49] + b"\x7f" * 4 + whole[53:])
    assert "traces.otf2: byte 49: " in rankscope("info", anchor, status=2).stderr


@pytest.mark.skipif(not shutil.which("eztrace"), reason="EZTrace is not installed")
def test_eztrace(openmpi, tmp_path):
    openmpi.run(openmpi.launch("eztrace", "-t", "openmpi", openmpi.compile("ring.c")), cwd=tmp_path)
    trace, ours = Trace(tmp_path / "ring_trace"), openmpi.trace("ring.c")
    assert trace.pairs() == ours.pairs() != {}
    printed = run(["otf2-print", trace.path / "eztrace_log.otf2"]).stdout
    received = [row for row in trace.messages() if row["receive_end_s"] is not None]
    assert len(received) == len(re.findall(r"^MPI_I?RECV ", printed, re.MULTILINE))
    assert all(row["send_start_s"] <= row["receive_end_s"] for row in received)
    assert only(trace.table("info", "clocks"))["clocks"] == 2
    assert "EZTrace leaves out" in warnings(trace)
    assert only(trace.table("info", "unseen"))["kind"] == "non_blocking"


@pytest.mark.parametrize(
    "source, case, ranks",
    [
        ("threads.c", "hand_over", 2),
        ("threads.c", "racing_sends", 2),
        ("point_to_point.c", "wildcards", 3),
        ("point_to_point.c", "open_ends", 3),
        ("point_to_point.c", "probes", 2),
        ("point_to_point.c", "persistent", 2),
        ("point_to_point.c", "cancelled_receive", 2),
        ("waits.c", "every_kind", 3),
        ("polls.c", "in_turn", 2),
        ("polls.c", "iprobe", 2),
        ("collectives.c", "immediate", 3),
        ("communicators.c", "constructors", 4),
        ("communicators.c", "intercommunicators", 4),
        ("transfers.c", "one_sided", 2),
        ("transfers.c", "file_io", 2),
    ],
)
def test_round_trip(openmpi, tmp_path, source, case, ranks):
    trace = openmpi.trace(source, case, ranks=ranks)
    assert answers(exported(trace, tmp_path / "out")) == answers(trace)


@pytest.mark.parametrize("name", ["pipit-ping-pong-papi", "sstmacro-mpi-coverage", "tracer-stencil4d-32"])
def test_round_trip_of_public_archives(data, tmp_path, name):
    trace = Trace(data / "otf2" / name)
    assert answers(exported(trace, tmp_path / "out")) == answers(trace)


def test_round_trip_of_a_killed_job(openmpi, tmp_path):
    trace = Trace(tmp_path / "killed.trace")
    command = record_command(trace.path, openmpi.launch(openmpi.compile("process.c"), "hang"))
    litter = dict.fromkeys(["TMPDIR", "OMPI_MCA_btl_vader_backing_directory"], str(tmp_path))
    with started(command, env=openmpi.environment | litter) as process:
        assert process.stdout.readline() == "hanging\n"
        kill_tree(process)
    copy = exported(trace, tmp_path / "out")
    assert answers(copy) == answers(trace)
    kept = ("rank", "host", "pid", "threads", "calls", "ending")
    assert columns(copy.table("info", "ranks"), *kept) == columns(trace.table("info", "ranks"), *kept)


def test_a_window_keeps_partners_together(data, tmp_path):
    trace = Trace(data / "otf2/pipit-ping-pong")
    messages = trace.messages()
    window = ["--from", f"{messages[4]['send_start_s']:.9f}", "--to", f"{messages[11]['receive_end_s']:.9f}"]
    copy = exported(trace, tmp_path / "out", *window)
    assert copy.calls() == trace.calls(*window)
    assert columns(copy.messages(), "source", "bytes") == columns(messages[4:12], "source", "bytes")
    assert copy.summary()["unmatched"] == 0


def test_ranks_keep_their_numbers(data, tmp_path):
    trace = Trace(data / "otf2/sstmacro-mpi-coverage")
    copy = exported(trace, tmp_path / "out", "--ranks", "2-5")
    assert copy.calls() == trace.calls("--ranks", "2-5")
    assert copy.pairs() == {pair: sums for pair, sums in trace.pairs().items() if set(pair) <= {2, 3, 4, 5}}


def test_export_replaces_only_an_earlier_export(ring, tmp_path):
    def export(source, *options, status):
        return rankscope("export", source, "--as", "otf2", "-o", tmp_path / "out", *options, status=status)

    export(ring.path, status=0)
    assert "already exists" in export(ring.path, status=2).stderr
    export(ring.path, "--force", status=0)
    assert "is read from it" in export(tmp_path / "out/traces.otf2", "--force", status=2).stderr
    (tmp_path / "out/notes.txt").write_text("keep me")
    assert "notes.txt" in export(ring.path, "--force", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert Trace(tmp_path / "out").pairs() == ring.pairs()


def test_a_file_of_a_recorded_trace_stands_for_it(ring):
    assert Trace(ring.path / "trace.json").summary() == ring.summary()


def test_definitions_name_their_anchor(planted):
    error = rankscope("info", planted.path / "traces.def", status=2).stderr
    assert f"name {planted.path}/traces.otf2 instead" in error


def test_pauses_are_written(data, tmp_path):
    trace = Trace(data / "otf2/tracer-stencil4d-32")
    copy = exported(trace, tmp_path / "out")
    assert copy.table("efficiency", "ranks") == trace.table("efficiency", "ranks")
    rankscope("export", trace.path, "--as", "chrome", "-o", tmp_path / "out.json")
    assert only(Trace(tmp_path / "out.json").table("info", "unseen", kind="pauses"))["ranks"] == [*range(32)]


@pytest.mark.skipif(not shutil.which("eztrace"), reason="EZTrace is not installed")
def test_eztrace_pairs_only_where_no_message_can_be_missing(openmpi, tmp_path):
    program = openmpi.compile("mixed_receives.c")
    openmpi.run(openmpi.launch("eztrace", "-t", "openmpi", program, "mixed"), cwd=tmp_path)
    trace = Trace(tmp_path / "mixed_receives_trace")
    for one in trace, exported(trace, tmp_path / "out"):
        assert [row["bytes"] for row in one.messages() if row["receive_end_s"] is not None] == [3]
    assert "no send is paired with 2 recorded receives" in warnings(trace)


@pytest.mark.skipif(not shutil.which("eztrace"), reason="EZTrace is not installed")
def test_eztrace_calls_without_messages_are_counted(openmpi, tmp_path):
    program = openmpi.compile("point_to_point.c")
    openmpi.run(openmpi.launch("eztrace", "-t", "openmpi", program, "open_ends"), cwd=tmp_path)
    trace = Trace(tmp_path / "point_to_point_trace")
    assert re.search(r"no message records for \d+ point-to-point calls \([^)]*MPI_Sendrecv", warnings(trace))
