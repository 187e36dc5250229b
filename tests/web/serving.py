"""A real server on a loopback port, in this process, and what the tests do with it."""

import io
import socket
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import httpx
import numpy as np
import uvicorn
from PIL import Image
from samples import ROOT, photo

from foveate.web.app import make_app
from foveate.web.bounds import Bounds

# Two balls on grass. The finder is made to see the left one alone; see `half_blind`.
FOUND, MISSED, GRASS = (0.27, 0.5), (0.73, 0.5), (0.5, 0.1)
KEEP_MISSED = {"keep": True, "points": [[0.7, 0.5], [0.76, 0.5]], "radius": 0.01}
OWN_MODEL = ROOT / "src" / "foveate" / "models" / "bundled" / "x3.safetensors"


@dataclass
class Site:
    address: str
    folder: Path
    client: httpx.Client

    def upload(self, data=None, name="photo.png"):
        answer = self.client.post("/api/pictures", params={"name": name}, content=data or encoded())
        assert answer.status_code == 201, answer.text
        return answer.json()["id"]

    def view(self, id, size, **asked):
        answer = self.client.post(f"/api/pictures/{id}/view", json={"size": size, **asked})
        assert answer.status_code == 200, answer.text
        return opened(answer.content)

    def outline(self, id, **asked):
        return self.client.post(f"/api/pictures/{id}/outline", json=asked).json()

    def start(self, *ids, strokes=(), **asked):
        pictures = [{"id": id, "strokes": list(strokes)} for id in ids]
        return self.client.post("/api/saves", json={"pictures": pictures, **asked})

    def status(self, save):
        return self.client.get(f"/api/saves/{save}").json()

    def save(self, *ids, **asked):
        """The final status, and the answer that holds the file."""
        save = self.start(*ids, **asked).json()["id"]
        until(lambda: self.status(save)["state"] in ("done", "failed"))
        return self.status(save), self.client.get(f"/api/saves/{save}/file")

    def connect(self, head):
        """A socket that has sent this much of a request."""
        connection = socket.create_connection(("127.0.0.1", self.client.base_url.port))
        connection.settimeout(30)
        connection.sendall(head)
        return connection


@contextmanager
def serving(folder, *, port=0, model=None, token=None, shared=False, **bounds):
    app = make_app(folder, Bounds(**bounds), model=model, token=token, shared=shared)
    server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None))
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(
                base_url=address, timeout=120, trust_env=False, verify=False
            ) as client:
                yield Site(address, folder, client)
        finally:
            server.should_exit = True
            thread.join()


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def encoded(picture=None, format="PNG", **options):
    picture, file = photo() if picture is None else picture, io.BytesIO()
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    image.save(file, format, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))


def two_balls(width=160, height=100):
    y, x = np.mgrid[:height, :width] + 0.5
    picture = np.full((height, width, 3), (50, 130, 60))
    for across, down in (FOUND, MISSED):
        picture[np.hypot(x - across * width, y - down * height) < 0.15 * width] = (220, 50, 40)
    return (picture + np.random.default_rng(0).integers(-6, 7, picture.shape)).astype(np.uint8)


def at(image, place):
    """The pixel at these shares of the width and height."""
    return image.getpixel((int(place[0] * image.width), int(place[1] * image.height)))
