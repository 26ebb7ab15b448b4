"""Getting a model, from a local stand-in for the Hugging Face hub, and doing without one."""

import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memd.host.settings import DEFAULT_MODEL
from tests.support.user import write

# The hub's client reads its variables at import, and sleeps between its attempts.
INSTALL = """
import pathlib, sys, time
from memd.index.vectors.model import Model
time.sleep = lambda seconds: None
Model.named(sys.argv[1], pathlib.Path.home()).install()
"""
QUANTISED = "onnx/model_quantized.onnx"
CONTENT = b"not the published file"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.partition("/resolve/")[2].partition("/")[2]
        self.server.requests.append((self.command, name, self.headers["Authorization"]))
        status = self.server.statuses.get(name, 200)
        self.send_response(status)
        if status == 404:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", hashlib.sha256(name.encode()).hexdigest())
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.statuses = [], {}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def install(name, hub, home):
    """The last line of the error, for none of these files is a model."""
    address = f"http://127.0.0.1:{hub.server_port}"
    variables = {"HOME": str(home), "HF_ENDPOINT": address, "HF_TOKEN": "private"}
    command = [sys.executable, "-c", INSTALL, name]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    return done.stderr.splitlines()[-1]


def downloads(hub):
    return [name for method, name, _ in hub.requests if method == "GET" and name]


def test_a_wrong_file_of_the_default_model_is_refused_and_fetched_again(hub, tmp_path):
    for _ in range(2):
        assert "wrong checksum" in install(DEFAULT_MODEL, hub, tmp_path)
    assert downloads(hub) == ["tokenizer.json"] * 2
    assert {token for *_, token in hub.requests} == {None}


def test_an_outage_does_not_lead_to_other_weights(hub, tmp_path):
    hub.statuses[QUANTISED] = 503
    assert "cannot be downloaded" in install("acme/model", hub, tmp_path)
    assert downloads(hub) == ["tokenizer.json"]


def test_a_model_that_has_no_quantised_graph_gives_its_plain_one(hub, tmp_path):
    hub.statuses = {QUANTISED: 404, "model_quantized.onnx": 404}
    install("acme/model", hub, tmp_path)
    assert downloads(hub) == ["tokenizer.json", "onnx/model.onnx"]


def test_without_onnxruntime_search_goes_by_keyword_and_status_says_why(user):
    hiding = write(
        user.home / "site/sitecustomize.py", "import sys\nsys.modules['onnxruntime'] = None"
    )
    user.env |= {"PYTHONPATH": str(hiding.parent), "HF_HUB_OFFLINE": "1"}
    user.configure(meaning=True)
    entry = user.add("Staging listens on 8443")
    assert user.found("staging") == [entry["id"]]
    assert "no build for Intel Macs" in user.memctl("status").stdout
