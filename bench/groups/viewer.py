"""How long the viewer's server takes for a viewport, on a large trace and on one a hundredth its size.

A viewport is what the timeline asks for: a tile, the marks of iterations and regions, and the detail, which
is refused if there is too much.
Windows are seeded, spread evenly over the logarithm of the zoom, and in proportion for both traces.
"""

import contextlib
import http.client
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from figures import Row
from workbench import BenchError, Workbench

CALLS = 100_000_000
CALLS_AN_ITERATION = 9  # of one rank, in the generator's 2-D halo exchange
VIEWPORTS = 300
DEEPEST_ZOOM = 100_000
TARGET_MS = 33
IDLE_S = 2
# They keep one call in nine, a few long waits, and nearly all calls by their messages.
FILTERS = {"function": "function=waitall", "duration": "min_duration=19us", "size": "min_bytes=8"}
PEAK = re.compile(r"VmHWM:\s*(\d+)")


class Server:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.url = url
        self.token = parts.query
        self.connection = http.client.HTTPConnection(parts.netloc)
        self.answered_at = time.monotonic()
        self.duration_s = float(json.loads(self.get("trace?"))["duration_s"])

    def get(self, route: str) -> bytes:
        if time.monotonic() - self.answered_at > IDLE_S:
            self.connection.close()  # the server may have, and the next request opens another
        self.connection.request("GET", f"/api/{route}&{self.token}")
        response = self.connection.getresponse()
        body = response.read()
        self.answered_at = time.monotonic()
        if response.status != 200:
            raise BenchError(f"{route}: {body.decode()}")
        return body

    def viewport_ms(self, place: float, zoom: float, call_filter: str = "") -> float:
        width = self.duration_s / zoom
        start = place * (self.duration_s - width)
        window = f"from={start:.9f}&to={start + width:.9f}"
        began = time.perf_counter()
        self.get(f"tile?{window}&bins=1400&rows=256&{call_filter or 'functions=1'}")
        self.get(f"marks?{window}&bins=180")
        self.get(f"detail?{window}&{call_filter}")
        return 1000 * (time.perf_counter() - began)


@contextlib.contextmanager
def serving(bench: Workbench, trace: Path, ranks: int, calls: int) -> Iterator[Server]:
    iterations = max(1, calls // ranks // CALLS_AN_ITERATION)
    shape = [
        "--ranks",
        str(ranks),
        "--iterations",
        str(iterations),
        "--ranks-per-file",
        "64",
        "--noise",
        "0.2",
    ]
    bench.execute(bench.build / "bench" / "generate", "-o", trace, *shape)
    command = [str(bench.rankscope), "view", str(trace), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            if not url:
                raise BenchError("'rankscope view' did not start")
            server = Server(url)
            server.viewport_ms(0, 1)  # builds the pyramids
            yield server
        finally:
            process.terminate()
    shutil.rmtree(trace)


def renderers_mb(profile: Path) -> float:
    """The largest peak resident size, shared libraries included, among that browser's page processes."""
    peaks = [0.0]
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "cmdline").read_text()
            if "--type=renderer" in words and str(profile) in words:
                peaks += [int(kib) * 1024 / 1e6 for kib in PEAK.findall((process / "status").read_text())]
    return max(peaks)


def page_mb(bench: Workbench, server: Server) -> float:
    """What the page takes to load and draw the timeline."""
    profile = bench.scratch / "browser"
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    command = ["chromium", "--headless", "--disable-gpu", "--no-first-run", "--window-size=1600,1000", *quiet]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += [f"--user-data-dir={profile}", "--virtual-time-budget=20000", "--dump-dom"]
    page = bench.scratch / "page.html"
    peak = 0.0
    with page.open("w") as output:
        browser = subprocess.Popen(
            [*command, f"{server.url}#view=timeline"], stdout=output, stderr=subprocess.DEVNULL
        )
        while browser.poll() is None:
            peak = max(peak, renderers_mb(profile))
            time.sleep(0.02)
    if peak == 0 or "<canvas" not in page.read_text().rpartition("<body")[2]:
        raise BenchError("Chromium did not draw the timeline")
    return peak


def slow_end(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def filtered_times(
    server: Server, call_filter: str, windows: list[tuple[float, float]]
) -> tuple[float, float]:
    """That of the whole run, which builds the filter's pyramids, and the 95th percentile of the rest."""
    first_ms = server.viewport_ms(0, 1, call_filter)
    return first_ms, slow_end([server.viewport_ms(*window, call_filter) for window in windows])


def measure(bench: Workbench) -> Iterator[Row]:
    calls = bench.scaled(CALLS)
    for ranks, fewer_ranks in ((16, 16), (16_384, 164)):
        with (
            serving(bench, bench.scratch / "large", ranks, calls) as large,
            serving(bench, bench.scratch / "small", fewer_ranks, calls // 100) as small,
        ):
            subprocess.run(["sync"], check=True)
            chance = random.Random(1)
            windows = [(chance.random(), DEEPEST_ZOOM ** chance.random()) for _ in range(VIEWPORTS)]
            times = [(large.viewport_ms(*window), small.viewport_ms(*window)) for window in windows]
            filtered = {
                kind: [filtered_times(server, text, windows[::2]) for server in (large, small)]
                for kind, text in FILTERS.items()
            }
            pages = [page_mb(bench, large)], [page_mb(bench, small)]
        ours, peer = ([slow_end(column)] for column in zip(*times))
        name = f"viewport, 95th percentile, {calls / 1e6:g}M calls, {ranks} ranks"
        yield Row(name, "ms", ours, "1/100 the size", peer, at_most=TARGET_MS)
        yield Row("  against the small trace", "ms", ours, "1/100 the size", peer, ratio_at_most=2)
        for kind, ((first, later), (small_first, small_later)) in filtered.items():
            yield Row(
                f"  filtered by {kind}", "ms", [later], "1/100 the size", [small_later], at_most=TARGET_MS
            )
            yield Row("    the first with that filter", "ms", [first], "1/100 the size", [small_first])
        yield Row("  the page's memory", "MB", pages[0], "1/100 the size", pages[1], at_most=300)
