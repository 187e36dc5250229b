"""Who is let in, and what a request cannot name."""

import re

import pytest
from samples import files_in, saved
from web.serving import encoded, opened

from foveate.web.app import STATIC

TOKEN = "a-long-enough-secret"
PATHS = ("/", "/static/main.js", "/openapi.json", "/api/choices")


@pytest.mark.parametrize("host", ["localhost", "localhost:9", "127.0.0.1:8642", "[::1]:8642"])
def test_every_loopback_name_is_answered(site, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert site.client.get("/api/choices", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "host",
    ["other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost", ""],
)
def test_a_foreign_host_is_refused(site, host):
    assert {site.client.get(path, headers={"Host": host}).status_code for path in PATHS} == {403}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_drive_it_nor_read_from_it(site, headers):
    id = site.upload()
    before = files_in(site.folder)
    for method, path in [
        ("POST", "/api/pictures"),
        ("POST", "/api/upscale"),
        ("OPTIONS", "/api/saves"),
        ("GET", f"/api/pictures/{id}/thumbnail"),
        ("DELETE", f"/api/pictures/{id}"),
    ]:
        answer = site.client.request(method, path, headers=headers, content=encoded())
        assert answer.status_code == 403
        assert "access-control-allow-origin" not in answer.headers
    assert files_in(site.folder) == before


def test_a_link_from_elsewhere_opens_the_page_but_cannot_frame_it(site):
    page = site.client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert page.headers["cache-control"] == "no-store"


def test_with_a_token_nothing_is_answered_without_it(site_with):
    client = site_with(token=TOKEN, shared=True).client
    for headers in (
        {},
        {"Authorization": f"Bearer {TOKEN}x"},
        {"Cookie": "foveate-token=é".encode()},
    ):
        assert {client.get(path, headers=headers).status_code for path in PATHS} == {401}
    assert client.get("/?token=wrong").status_code == 401
    assert client.post("/api/upscale", content=encoded()).status_code == 401

    bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "studio.test"}
    assert client.get("/api/choices", headers=bearer).status_code == 200
    foreign = bearer | {"Origin": "http://other.test"}
    assert client.get("/api/choices", headers=foreign).status_code == 403

    welcome = client.get(f"/?token={TOKEN}")
    assert welcome.headers["location"] == "/"
    assert "httponly" in welcome.headers["set-cookie"].lower()
    assert {client.get(path).status_code for path in PATHS} == {200}


@pytest.mark.parametrize(
    "setting", ["mask", "trimap", "model", "onto", "subject", "background", "effect", "format"]
)
def test_no_setting_names_a_path_or_address(site, tmp_path, setting):
    id, rest = site.upload(), {"effect": "compose"} if setting == "onto" else {}
    for place in (str(saved(tmp_path / "private.png")), f"{site.address}/static/icon.svg"):
        answers = [
            site.client.post("/api/upscale", params=rest | {setting: place}, content=encoded()),
            site.start(id, settings=rest | {setting: place}),
        ]
        assert {answer.status_code for answer in answers} <= {404, 422}


def test_a_name_is_never_opened(site, tmp_path):
    private = saved(tmp_path / "private.png")
    answer = site.client.post("/api/upscale", params={"name": str(private)})
    assert answer.json() == {"detail": "private.png: is empty"}
    answer = site.client.post("/api/upscale", params={"name": str(private)}, content=encoded())
    assert opened(answer.content).size == (96, 80)
    assert files_in(tmp_path) == ["private.png"]
    assert not [name for name in files_in(site.folder) if "private" in name]


@pytest.mark.parametrize("path", ["/static/../app.py", "/static/%2e%2e/app.py"])
def test_only_the_pages_own_files_are_served(site, path):
    with site.connect(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()) as connection:
        assert connection.recv(12) == b"HTTP/1.1 404"


def test_nothing_comes_from_the_internet(site):
    text = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.*"))
    assert re.findall(r"https?://[^\"\s]*", text) == ["http://www.w3.org/2000/svg"]
    assert site.client.get("/").headers["content-security-policy"].startswith("default-src 'self'")
    assert site.client.get("/docs").status_code == site.client.get("/redoc").status_code == 404
