"""Where the weights come from. The hub here is a server of the tests' own, on loopback."""

import hashlib
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
from backbone import write_backbone
from safetensors.numpy import save_file

from foveate import ModelError
from foveate.segmentation.dinov2.backbone import (
    FILE,
    FOLDER_VARIABLE,
    REPOSITORY,
    REVISION,
    load_backbone,
)

LOADING = """
import sys, foveate.segmentation.dinov2.backbone as backbone
from foveate.io import hub
hub.PAUSES, backbone.SHA256 = (0, 0, 0), sys.argv[1]
try:
    print(len(backbone.load_backbone().blocks))
except backbone.ModelError as error:
    sys.exit(str(error))
"""


def loaded_from(port, home, content=b""):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env.pop(FOLDER_VARIABLE, None)
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "no_proxy": "*"}
    return subprocess.run(
        [sys.executable, "-c", LOADING, hashlib.sha256(content).hexdigest()],
        env=env,
        capture_output=True,
        text=True,
        timeout=100,
    )


@pytest.fixture
def content(random_backbone_folder):
    return (random_backbone_folder / FILE).read_bytes()


def spoilt(content):
    """Still a readable model, but with other weights."""
    return content[:-4000] + bytes(4000)


@contextmanager
def serving(content, **faults):
    """`HEAD` and `GET` list how the first requests go wrong: a status, `cut` or `garbage`."""
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if not self.path.endswith(FILE):
                self.send_error(404)
                return
            asked.append(self.path)
            fault = faults[self.command].pop(0) if faults.get(self.command) else None
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", '"weights"')
            body = {None: content, "garbage": spoilt(content), "cut": content[:9000]}.get(
                fault, b""
            )
            self.send_header("Content-Length", str(len(content) if body else 0))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub.server_port, asked
        hub.shutdown()


def copies_in(home):
    return [path for path in home.rglob("*") if path.is_file() and path.stat().st_size > 1000]


def test_a_refusal_an_interruption_and_garbage_are_each_tried_again(tmp_path, content):
    with serving(content, HEAD=[503], GET=["garbage", 503, "cut"]) as (port, _):
        assert loaded_from(port, tmp_path, content).stdout == "1\n"
    assert {path.read_bytes() for path in copies_in(tmp_path)} == {content}


@pytest.mark.parametrize(
    ("faults", "cause", "most_requests"),
    [
        ({"HEAD": [503] * 9}, "answered 503", 4),
        ({"HEAD": [403] * 9}, "answered 403", 1),
        ({"GET": ["garbage"] * 9}, "SHA-256", 9),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_no_copy(
    tmp_path, content, faults, cause, most_requests
):
    with serving(content, **faults) as (port, asked):
        failed = loaded_from(port, tmp_path, content)
    assert (failed.returncode, cause in failed.stderr.splitlines()[-1]) == (1, True)
    assert len(asked) <= most_requests
    assert not copies_in(tmp_path)


def test_a_damaged_copy_in_the_cache_is_replaced(tmp_path, content):
    with serving(content) as (port, _):
        loaded_from(port, tmp_path, content)
        (path,) = tmp_path.rglob(FILE)
        path.write_bytes(spoilt(content))
        assert loaded_from(port, tmp_path, content).stdout == "1\n"
    assert path.read_bytes() == content


def test_the_pinned_revision_is_downloaded_once(tmp_path, content):
    with serving(content) as (port, asked):
        first, count = loaded_from(port, tmp_path, content), len(asked)
        second = loaded_from(port, tmp_path, content)
    assert (first.stdout, first.stderr.count("Downloading")) == ("1\n", 1)
    assert f"/{REPOSITORY}/resolve/{REVISION}/{FILE}" in asked
    assert (second.stdout, second.stderr, len(asked)) == ("1\n", "", count)


def test_with_no_network_one_line_names_the_other_ways(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (line,) = loaded_from(deaf.getsockname()[1], tmp_path).stderr.splitlines()
    assert FOLDER_VARIABLE in line
    assert "learn subject --solver exact" in line


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path, _: path.unlink(), "holds no model.safetensors"),
        (lambda path, _: path.write_bytes(b""), "not a readable"),
        (lambda path, _: os.truncate(path, 100_000), "not a readable"),
        (lambda path, _: save_file({"other": np.ones(3, "f4")}, path), "has no embeddings"),
        (lambda path, w: save_file({n: a[..., ::2].copy() for n, a in w.items()}, path), "shape"),
        (lambda path, w: save_file({n: a.astype("f2") for n, a in w.items()}, path), "float32"),
    ],
)
def test_a_folder_without_the_right_weights_is_refused(tmp_path, monkeypatch, spoil, message):
    spoil(tmp_path / FILE, write_backbone(tmp_path))
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(ModelError, match=message):
        load_backbone()
