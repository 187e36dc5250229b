"""Where the weights come from. The hub here is a server of the tests' own, on loopback."""

import os
import socket
import subprocess
import sys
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
try:
    print(len(backbone.load_backbone().blocks))
except backbone.ModelError as error:
    sys.exit(str(error))
"""


def loaded_from(port, home):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env.pop(FOLDER_VARIABLE, None)
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "no_proxy": "*"}
    return subprocess.run(
        [sys.executable, "-c", LOADING], env=env, capture_output=True, text=True, timeout=20
    )


def test_the_pinned_revision_is_downloaded_once(tmp_path, random_backbone_folder):
    content, asked = (random_backbone_folder / FILE).read_bytes(), []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", '"weights"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        first, count = loaded_from(hub.server_port, tmp_path), len(asked)
        second = loaded_from(hub.server_port, tmp_path)
        hub.shutdown()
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
