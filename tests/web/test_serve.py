"""The command: where it listens, and what it leaves behind."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from glob import glob

import httpx
import pytest
from samples import COMMAND, files_in
from web.serving import encoded, until

from foveate.errors import FoveateError, ModelError, OptionError
from foveate.web.bounds import Bounds
from foveate.web.server import serve


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_it_opens_a_loopback_page_and_clears_up_when_stopped(tmp_path, stop):
    (scratch := tmp_path / "scratch").mkdir()
    browser = f"sh -c 'echo \"$0\" > {tmp_path}/opened' %s"
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0"],
        env=os.environ | {"TMPDIR": str(scratch), "BROWSER": browser},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            until(lambda: "opened" in files_in(tmp_path) and (tmp_path / "opened").read_text())
            assert (tmp_path / "opened").read_text().strip() == address
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                id = client.post("api/pictures", content=encoded()).json()["id"]
                long = {"pictures": [{"id": id}] * 500, "settings": {"scale": 64}}
                assert client.post("api/saves", json=long).status_code == 202
            (folder,) = scratch.iterdir()
            assert folder.stat().st_mode & 0o777 == 0o700
            with ThreadPoolExecutor() as pool:
                behind = pool.submit(
                    httpx.post,
                    f"{address}api/upscale",
                    content=encoded(),
                    trust_env=False,
                    timeout=60,
                )
                until(lambda: len(glob(f"{folder}/*/")) == 2)
                server.send_signal(stop)
            assert behind.result().status_code == 503
            assert "Traceback" not in server.communicate(timeout=60)[1]
        finally:
            server.kill()
    assert (server.returncode, list(scratch.iterdir())) == (0, [])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "studio.test"])
@pytest.mark.parametrize("token", [None, "", "short"])
def test_another_address_needs_a_good_token(monkeypatch, host, token):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(OptionError, match="token"):
        serve(host, 0, token, Bounds(), print)


def test_a_bad_model_is_refused_before_listening(monkeypatch, tmp_path):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    (model := tmp_path / "bad.safetensors").write_bytes(b"words")
    with pytest.raises(ModelError, match=r"bad\.safetensors"):
        serve("127.0.0.1", 0, None, Bounds(), print, model)


def test_a_port_in_use_gets_one_line(site):
    with pytest.raises(FoveateError, match=r"\(Address already in use\); --port 0"):
        serve("127.0.0.1", site.client.base_url.port, None, Bounds(), print)
