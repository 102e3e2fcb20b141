"""What a trace, and the commands that read it, must not give away."""

import contextlib
import http.server
import json
import shutil
import threading

import pytest
from harness.processes import run
from harness.traces import rankscope

SECRETS = ["-x", "API_KEY=hunter2", "env", "word=hunter2"], ["--password", "hunter2"]


def assert_nothing_leaks(trace, directory):
    rankscope("report", trace.path, "--html", directory / "report.html")
    rankscope("replay", trace.path, "--save", directory / "saved")
    for name in "otf2", "chrome":
        rankscope("export", trace.path, "--as", name, "-o", directory / name)
    (directory / "info").write_text(trace.text("info", "--format", "json"))
    assert "API_KEY=..." in (directory / "report.html").read_text()
    assert [path for path in directory.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []


def test_secrets_reach_the_program_and_no_file(openmpi, tmp_path):
    rank = ["sh", "-c", f'echo $API_KEY $word "$2"; exec {openmpi.compile("ring.c")}', "sh"]
    trace = openmpi.record(openmpi.launch(*SECRETS[0], *rank, *SECRETS[1]))
    assert trace.result.stdout.count("hunter2 hunter2 hunter2") == 2
    assert_nothing_leaks(trace.copy(tmp_path / "run.trace"), tmp_path)


def test_secrets_in_an_older_trace_stay_there(ring, tmp_path):
    trace = ring.copy(tmp_path / "old.trace")
    manifest = json.loads((trace.path / "trace.json").read_text())
    manifest["command"] = ["mpirun", *SECRETS[0], "./app", *SECRETS[1]]
    (trace.path / "trace.json").write_text(json.dumps(manifest))
    (tmp_path / "out").mkdir()
    assert_nothing_leaks(trace, tmp_path / "out")


@contextlib.contextmanager
def debug_server():
    """Its address, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_no_server_is_asked_for_debug_files_unless_the_user_says_so(openmpi, tmp_path):
    if "libdebuginfod" not in run([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"]).stdout:
        pytest.skip("libdebuginfod is not installed")
    launch = openmpi.launch("sh", "-c", 'echo "$DEBUGINFOD_URLS"; exec "$0"', openmpi.compile("ring.c", "-s"))
    with debug_server() as (address, asked):
        env = {"DEBUGINFOD_URLS": address, "DEBUGINFOD_CACHE_PATH": str(tmp_path), "no_proxy": "127.0.0.1"}
        trace = openmpi.record(launch, env=env)
        assert trace.result.stdout.count(address) == 2
        (trace.path / "symbols.json").unlink()
        rankscope("report", trace.path, env=env)
        assert asked == []
        openmpi.record(launch, options=["--debuginfod"], env=env)
        assert any(path.startswith("/buildid/") for path in asked)
