"""Uploads, queues and stores stay within their bounds, and unwanted work stops."""

import json
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakSet, ref

import pytest
from samples import files_in, photo
from web.serving import encoded, until

from foveate.io.limits import Limits
from foveate.web import guards
from foveate.web.stores.previews import Preview
from foveate.web.stores.queues import Cancelled, Queue


def head(path, length):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Content-Length: {length}\r\n\r\n"
    ).encode()


def test_a_long_upload_is_refused_whether_or_not_it_says_so(site_with):
    site = site_with(upload_bytes=10_000)
    for path in guards.UPLOAD_PATHS:
        with site.connect(head(path, 10**12)) as connection:  # before a byte of it is sent
            assert connection.recv(12) == b"HTTP/1.1 413"
        assert site.client.post(path, content=iter([bytes(6000)] * 2)).status_code == 413
    assert files_in(site.folder) == []


def test_long_json_is_refused(site):
    body = iter([b" " * guards.LARGEST_JSON, b"{}"])
    assert site.client.post("/api/saves", content=body).status_code == 413


def test_too_many_pixels_are_refused_from_the_header(site_with):
    site = site_with(limits=Limits(input_megapixels=0.002, output_megapixels=0.01))
    answer = site.client.post("/api/pictures?name=big.png", content=encoded(photo(60, 60)))
    assert answer.json()["detail"].startswith("big.png: an input of 60x60 is past the limit")
    assert "past the limit" in site.outline(site.upload(), settings={"scale": 3})["detail"]


def test_a_view_that_would_hold_a_huge_result_is_refused(site):
    asked = {"size": [1, 1], "settings": {"scale": 64}}
    answer = site.client.post(
        f"/api/pictures/{site.upload(encoded(photo(200, 200)))}/view", json=asked
    )
    assert "is too large to be brought to 1x1" in answer.json()["detail"]


def test_uploads_at_once_are_bounded_and_broken_ones_leave_nothing(site_with, monkeypatch):
    site = site_with(uploads_at_once=1)
    with site.connect(head("/api/pictures", 100) + b"part"):
        until(lambda: files_in(site.folder))
        assert site.client.post("/api/pictures", content=encoded()).status_code == 503
    until(lambda: not files_in(site.folder))
    monkeypatch.setattr(guards, "PATIENCE", 0.05)
    with site.connect(head("/api/pictures", 100) + b"part") as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert files_in(site.folder) == []


@pytest.mark.parametrize("bounds", [{"pictures": 2}, {"stored_bytes": 2 * len(encoded())}])
def test_the_longest_unused_picture_makes_room(site_with, bounds):
    site = site_with(**bounds)
    used, unused = site.upload(), site.upload()
    site.outline(used)
    last = site.upload()
    assert files_in(site.folder) == sorted([f"{used}.png", f"{last}.png"])
    assert site.client.get(f"/api/pictures/{unused}/about").status_code == 404


def test_only_a_few_pictures_stay_decoded(site_with, monkeypatch):
    site, alive, render = site_with(decoded_pictures=2), WeakSet(), Preview.render
    monkeypatch.setattr(
        Preview, "render", lambda self, *rest: alive.add(self) or render(self, *rest)
    )
    for _ in range(5):
        site.view(last := site.upload(), (96, 80))
    until(lambda: len(alive) == 2, 5)
    site.client.delete(f"/api/pictures/{last}")
    until(lambda: len(alive) == 1, 5)


@pytest.mark.parametrize("bounds", [{"results": 2}, {"stored_bytes": 5000}])
def test_old_results_make_room(site_with, bounds):
    site = site_with(**bounds)
    id = site.upload()
    saves = [site.save(id)[0]["id"] for _ in range(4)]
    assert site.client.get(f"/api/saves/{saves[0]}/file").status_code == 404
    assert site.client.get(f"/api/saves/{saves[-1]}/file").status_code == 200
    assert len(files_in(site.folder)) <= 3


def test_a_full_queue_of_saves_says_wait(site_with, held):
    site = site_with(queued_saves=2)
    id = site.upload()
    running, waiting = (site.start(id).json()["id"] for _ in range(2))
    until(lambda: site.status(running)["share"] == 0.5)
    assert site.status(waiting)["state"] == "waiting"
    assert site.client.get(f"/api/saves/{running}/file").status_code == 409
    for answer in (site.start(id), site.client.post("/api/upscale", content=encoded())):
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
    site.client.delete(f"/api/pictures/{id}")  # what was asked for is still made
    held.go.set()
    until(lambda: site.status(waiting)["state"] == "done")


def test_a_full_queue_of_views_says_wait(site_with, held):
    site = site_with(queued_views=2)
    id = site.upload()
    with ThreadPoolExecutor() as pool:
        views = [pool.submit(site.view, id, (96, 80)) for _ in range(2)]
        until(lambda: held.started == 2)
        answer = site.client.post(f"/api/pictures/{id}/view", json={"size": [96, 80]})
        held.go.set()
    assert answer.status_code == 503
    assert [view.result().size for view in views] == [(96, 80)] * 2


def test_cancelling_stops_a_save_and_removes_its_files(site_with, held):
    site = site_with()
    id = site.upload()
    saves = [site.start(id, id).json()["id"] for _ in range(2)]
    until(lambda: held.started)
    for save in reversed(saves):
        assert site.client.delete(f"/api/saves/{save}").status_code == 204
    until(lambda: [path.stem for path in site.folder.iterdir()] == [id])
    assert (held.started, held.stopped) == (1, 1)


def test_a_save_expires_unless_that_is_taken_back_or_it_is_done(site_with, held):
    def expire(save, seconds):
        site.client.put(f"/api/saves/{save}/expiry", json={"seconds": seconds}).raise_for_status()

    site = site_with()
    id = site.upload()
    reclaimed, abandoned = (site.start(id).json()["id"] for _ in range(2))
    for save, seconds in ((reclaimed, 2), (reclaimed, None), (abandoned, 2)):
        expire(save, seconds)
    until(lambda: "detail" in site.status(abandoned))
    held.go.set()
    until(lambda: site.status(reclaimed)["state"] == "done")
    expire(reclaimed, 0)
    assert site.client.get(f"/api/saves/{reclaimed}/file").status_code == 200


def test_cancelled_work_lets_go_of_its_pixels_at_once():
    queue, pixels = Queue(1, 1), []

    def work(progress):
        pixels.append(ref(strip := photo()))
        while strip.size:
            progress(0)

    task = queue.add(work)
    until(lambda: pixels)
    queue.close()
    assert isinstance(task.future.exception(), Cancelled)
    assert pixels[0]() is None


def test_hanging_up_stops_the_work(site_with, held):
    site = site_with()
    id = site.upload()
    asked = {f"/api/pictures/{id}/view": json.dumps({"size": [96, 80]}).encode()}
    for count, (path, body) in enumerate((asked | {"/api/upscale": encoded()}).items(), 1):
        with site.connect(head(path, len(body)) + body):
            until(lambda count=count: held.started == count)
        until(lambda count=count: held.stopped == count)
    until(lambda: [path.stem for path in site.folder.iterdir()] == [id])


@pytest.mark.parametrize(
    "asked",
    [
        {"size": [0, 0]},
        {"size": [96, 80], "area": [0, 0, 97, 80]},
        {"size": [96, 80], "area": [9, 9, 3, 3]},
        {"size": [9000, 9000]},
        {"size": [9000, 9000], "area": [0, 0, 1, 1], "draft": True},
        {"size": [96, 80], "strokes": [{"keep": True, "points": [[2, 0]]}]},
        {"size": [96, 80], "strokes": [{"keep": True, "points": [[0, 0]]}]},
        {"size": [96, 80], "settings": {"scale": 65}},
        {"size": [96, 80], "settings": {"scale": 2, "width": 9}},
        {"size": [96, 80], "settings": {"strength": 1}},
        {"size": [96, 80], "settings": {"background": "\ud800"}},
        [],
    ],
)
def test_a_view_out_of_range_gets_one_line(site, asked):
    answer = site.client.post(
        f"/api/pictures/{site.upload()}/view",
        content=json.dumps(asked),
        headers={"Content-Type": "application/json"},
    )
    assert answer.status_code == 422
    assert len(answer.json()["detail"].splitlines()) == 1
