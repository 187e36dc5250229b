"""File names stay text in headers, zips and command lines."""

import io
import subprocess
import zipfile
from email.message import Message
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from web.serving import encoded

from foveate.web.names import attachment, plain_name, unused_name

AWKWARD = {
    'it\'s $(echo a) `b`; c & "d".png': 'it\'s $(echo a) `b`; c & "d"',
    "<b>猫 é 100%.png": "<b>猫 é 100%",
    "a\r\nSet-Cookie: b.png": "a__Set-Cookie_ b",
    "../../up.png": "up",
    "C:\\Users\\me\\down.png": "down",
    "--overwrite.png": "--overwrite",
    "cat\u202egpj.png": "cat_gpj",
    "Scan 10:42.png": "Scan 10_42",
    "A:1 %d\t.png": "A_1 %d_",
    "..": "picture",
}


def offered_name(header):
    message = Message()
    message["Content-Disposition"] = header
    _, plain, (_, (charset, _, text)) = message.get_params(header="Content-Disposition")
    assert plain[0] == "filename"
    return text.strip('"').encode("latin-1").decode(charset).replace('\\"', '"')


@pytest.mark.parametrize(("name", "stem"), AWKWARD.items())
def test_a_name_comes_back_whole_in_a_header(site, name, stem):
    answer = site.client.post("/api/upscale", params={"name": name}, content=encoded())
    assert offered_name(answer.headers["content-disposition"]) == f"{stem}_x2.png"
    assert "set-cookie" not in answer.headers


@pytest.mark.parametrize("name", [name for name in AWKWARD if name != ".."])
def test_a_shell_takes_the_name_as_one_word_that_names_the_file(site, tmp_path, name):
    line = site.outline(site.upload(name=name), settings={"scale": 3})["command"]
    script = "foveate() { printf '%s\\0' \"$@\"; }; " + line
    words = subprocess.check_output(["sh", "-c", script], cwd=tmp_path).decode().split("\0")
    assert words[:1] + words[2:] == ["upscale", "--scale", "3", ""]
    assert PurePosixPath(words[1]) == PurePosixPath(PurePosixPath(name).name)
    assert not words[1].startswith("-")


def test_a_zip_is_flat_and_loses_no_namesake(site):
    ids = [site.upload(name=name) for name in [*AWKWARD, "UP.png", "up.png"]]
    with zipfile.ZipFile(io.BytesIO(site.save(*ids)[1].content)) as archive:
        expected = [f"{stem}_x2.png" for stem in AWKWARD.values()]
        assert archive.namelist() == [*expected, "UP_x2 (2).png", "up_x2 (3).png"]


@given(st.text(st.one_of(st.characters(), st.sampled_from('./\\:C"\n'))))
def test_any_name_is_one_part_of_a_path(name):
    plain = plain_name(name)
    assert PurePosixPath(plain).parts == PureWindowsPath(plain).parts == (plain,)
    assert plain != ".."
    (header,) = attachment(plain).values()
    assert header.isascii()
    assert header.isprintable()


def test_names_that_differ_only_in_case_or_in_how_an_accent_is_coded_are_kept_apart():
    assert unused_name("caf\u00e9.png", ["CAFE\u0301.png"]) == "caf\u00e9 (2).png"
