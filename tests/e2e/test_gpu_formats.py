"""PyTorch's invalid JSON, rocprofiler's JSON and Nsight Systems' SQLite export."""

import json
import random
import sqlite3

import pytest
from harness.profiles import ALLREDUCE, Profile
from harness.traces import Trace, columns, only, rankscope
from pytest import approx

MS = 1_000_000


def operators(count):
    profile = Profile(baseTimeNanoseconds=0)
    for index in range(count):
        profile.host(f"op{index}", index, index + 0.5, note=f"note{index}", rate=index + 0.25)
    return profile.text().encode()


@pytest.mark.parametrize(
    "valid, invalid, lost",
    [
        (b"note1", b"stray \xff\xfe", 0),
        (b"note1", b"control \x01\t\n\x00", 0),
        (b"note1", rb"C:\users\x", 0),
        (b"note1", b"ends in \\", 0),
        (b"note1", b'a "quoted", "list"', 0),
        (b"note1", b'an odd " {"name": "one', 0),
        (b"1.25", b"1,25", 0),
        (b"1.25", b"inf", 0),
        (b"1.25", b"-nan", 0),
        (b"op1", b'op "1"', 1),
        (b'"op1",', b'"op1" \x80\x81', 1),
        (b"op0", b'"', 1),
        (b"op2", b'"', 1),
    ],
)
def test_invalid_json_costs_its_event_at_most_and_is_counted(tmp_path, valid, invalid, lost):
    (tmp_path / "t.json").write_bytes(operators(3).replace(valid, invalid))
    trace = Trace(tmp_path / "t.json")
    assert (len(trace.calls()), trace.summary()["complete"]) == (3 - lost, True)
    warning = only(trace.query("info")["warnings"])
    assert "JSON" in warning and "(1, from event" in warning


def test_decimal_commas_in_times_keep_their_value(tmp_path):
    text = '[{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 10,5, "dur": 2,25}]'
    (tmp_path / "t.json").write_text(text)
    assert columns(Trace(tmp_path / "t.json").events(), "end_s") == [2.25e-6]


def test_escapes_are_decoded(tmp_path):
    name = 'caf\u00e9 \U0001f600 "a\\b"/'
    (tmp_path / "t.json").write_text(
        json.dumps([{"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": 0, "dur": 1}])
    )
    trace = Trace(tmp_path / "t.json")
    assert (trace.calls(), trace.query("info")["warnings"]) == ({name: 1}, [])


@pytest.mark.parametrize("seed", range(4))
def test_damage_anywhere_in_a_long_file_spares_the_other_events(tmp_path, seed):
    chance, text = random.Random(seed), operators(3000)
    damaged = chance.sample(range(3000), 100)
    for index in damaged:
        at = text.index(b'"op%d"' % index) + chance.randrange(120)
        text = text[:at] + chance.choice([b'"', b"\\", b"\xff", b"\x00", b",", b"{", b"[", b":"]) + text[at:]
    (tmp_path / "t.json").write_bytes(text)
    calls = Trace(tmp_path / "t.json").calls()
    assert {f"op{index}" for index in set(range(3000)) - set(damaged)} <= set(calls)


def test_rocprofilers_sections_are_one_process(tmp_path):
    sections = {0: "Markers and Ranges", 2: "CPU HIP API", 1: "COPY", 6: "GPU0", 7: "GPU1"}
    events = [{}] + [
        {"args": {"name": name}, "ph": "M", "pid": pid, "name": "process_name"}
        for pid, name in sections.items()
    ]
    for name, pid, tid, start, length in [
        ("solve", 0, 99, 0, 1000),
        ("hipMemcpy", 2, 99, 0, 100),
        ("CopyHostToDevice", 1, 0, 10, 90),
        ("hipLaunchKernel", 2, 99, 100, 5),
        ("hipLaunchKernel", 2, 99, 110, 5),
        ("jacobi(double*)", 6, 1, 120, 200),
        ("jacobi(double*)", 7, 1, 130, 800),
        ("hipDeviceSynchronize", 2, 99, 200, 740),
    ]:
        fields = {"name": name, "pid": pid, "tid": tid, "ts": start, "dur": length}
        events.append({"ph": "X", **{key: str(value) for key, value in fields.items()}})
    (tmp_path / "results.json").write_text(json.dumps({"traceEvents": events, "otherData": {}}))
    trace = Trace(tmp_path / "results.json")
    assert trace.summary()["ranks"] == 1
    devices = columns(trace.table("efficiency", "devices"), "device", "compute_s", "copy_s")
    assert devices == [approx((0, 200e-6, 90e-6)), approx((1, 800e-6, 0))]
    assert trace.waited(kind="wait_for_device", caller=None) == approx((100 + 730) * 1e-6)


def nsight_export(path, rank, source=1):
    """Rank 1's kernel takes 30 ms longer. Then come an all-reduce, a copy, and a message to rank 0."""
    process, late = (1 << 48) + ((500 + rank) << 24), 30 * rank
    thread = {"globalTid": process + 500 + rank}
    names = [
        "cudaLaunchKernel_v7000",
        "cudaMemcpy_v3020",
        "jacobi(float *)",
        ALLREDUCE,
        "MPI_Send",
        "MPI_Irecv",
        "MPI_Wait",
    ]

    def during(start, end, **row):
        return {"start": int(start * MS), "end": int(end * MS), **row}

    def on_gpu(start, end, correlation, **row):
        return during(
            start, end, deviceId=rank, streamId=7, correlationId=correlation, globalPid=process, **row
        )

    message = {**thread, "commHandle": 77 + rank, "tag": 5, "size": 64, "requestHandle": 9}
    tables = {
        "StringIds": [{"id": index, "value": name} for index, name in enumerate(names)],
        "TARGET_INFO_SYSTEM_ENV": [
            {"name": "Hostname", "value": "node1"},
            {"name": "DeviceEnvironment", "value": "TOKEN=hunter2"},
        ],
        "MPI_RANKS": [{**thread, "rank": rank}],
        "NVTX_EVENTS": [during(0, 3, eventType=59, text="sweep", **thread)],
        "CUPTI_ACTIVITY_KIND_RUNTIME": [
            during(start, end, correlationId=index, nameId=name, **thread)
            for index, (start, end, name) in enumerate([(1, 1.5, 0), (4, 4.5, 0), (5, 60, 1)])
        ],
        "CUPTI_ACTIVITY_KIND_KERNEL": [
            on_gpu(2, 22 + late, 0, demangledName=2),
            on_gpu(22 + late, 55, 1, demangledName=3),
        ],
        "CUPTI_ACTIVITY_KIND_MEMCPY": [on_gpu(55, 60, 2, copyKind=2)],
        "MPI_P2P_EVENTS": [
            during(70, 71, textId=4, remoteRank=0, **message)
            if rank
            else during(60, 61, textId=5, remoteRank=source, **message)
        ],
        "MPI_START_WAIT_EVENTS": [] if rank else [during(62, 71, textId=6, requestHandle=9, **thread)],
    }
    database = sqlite3.connect(path)
    for name, rows in tables.items():
        for row in rows:
            database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(map(json.dumps, row))})")
            database.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", list(row.values()))
    database.commit()
    database.close()


@pytest.fixture
def exports(tmp_path):
    folder = tmp_path / "run #1?"
    folder.mkdir()
    for name, rank in ("a", 1), ("b", 0):
        nsight_export(folder / f"{name}.sqlite", rank)
    return Trace(folder)


def test_nsight_has_kernels_copies_ranges_and_mpi(exports):
    exports.assert_whole(2)
    devices = columns(
        exports.table("efficiency", "devices"), "device", "compute_s", "communication_s", "copy_s"
    )
    assert devices == [approx((0, 0.020, 0.033, 0.005)), approx((1, 0.050, 0.003, 0.005))]
    assert exports.waited(kind="wait_at_nxn") == approx(0.030)
    assert exports.waited(kind="late_sender", function="MPI_Wait") == approx(0.008)
    assert exports.waited(kind="wait_for_device", function="cudaMemcpy") == approx(2 * 0.055)
    assert exports.pairs() == {(1, 0): (1, 64)}
    first = exports.query("report")["findings"][0]
    assert (first["ranks"], first["caller"]) == ([1], "sweep") and "jacobi" in first["message"]


def test_nsights_environment_is_not_carried_over_and_its_files_stay_as_they_are(exports, tmp_path):
    before = {file: file.read_bytes() for file in exports.path.iterdir()}
    exports.text("export", "--as", "chrome", "-o", tmp_path / "out.json")
    exports.text("replay", "--save", tmp_path / "saved")
    written = exports.text("info", "--format", "json").encode() + b"".join(
        (tmp_path / name).read_bytes() for name in ("out.json", "saved")
    )
    assert b"node1" in written and b"hunter2" not in written
    assert {file: file.read_bytes() for file in exports.path.iterdir()} == before


def test_a_wildcard_leaves_nsights_messages_unseen(tmp_path):
    for rank in 0, 1:
        nsight_export(tmp_path / f"{rank}.sqlite", rank, source=-1)
    assert columns(Trace(tmp_path).table("info", "unseen"), "kind") == ["partners"]
    assert Trace(tmp_path).waited(kind="late_sender") == 0


def test_other_and_damaged_databases_are_refused(exports, tmp_path):
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE t (a)").connection.close()
    assert "not one of Nsight Systems" in rankscope("info", tmp_path / "other.db", status=2).stderr
    (tmp_path / "cut.sqlite").write_bytes((exports.path / "a.sqlite").read_bytes()[:9000])
    assert (
        "cut.sqlite: database disk image is malformed"
        in rankscope("info", tmp_path / "cut.sqlite", status=2).stderr
    )
