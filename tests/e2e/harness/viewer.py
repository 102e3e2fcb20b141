"""Starts `rankscope view`, and asks it over HTTP."""

import contextlib
import http.client
import json
from urllib.parse import urlsplit

from harness.paths import RANKSCOPE
from harness.processes import started


class Viewer:
    def __init__(self, url):
        self.url = urlsplit(url)
        self.token = self.url.query.removeprefix("token=")

    def get(self, path, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.url.netloc, timeout=30)) as connection:
            connection.request("GET", path, headers={"X-Rankscope-Token": self.token} | headers)
            response = connection.getresponse()
            return response.status, response.read()

    def json(self, route):
        status, body = self.get(f"/api/{route}")
        assert status == 200, body
        return json.loads(body)


@contextlib.contextmanager
def viewing(trace, *options, cwd):
    """Serves a stand-in for the page, so that these tests need no Node.js."""
    page = cwd / "page.html"
    page.write_text("the page")
    command = [RANKSCOPE, "view", trace.path, "--no-browser", *options]
    with started(command, env={"RANKSCOPE_UI": str(page)}, cwd=cwd) as server:
        yield Viewer(server.stdout.readline().strip())
