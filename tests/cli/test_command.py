import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from samples import COMMAND, disc, files_in, photo, pixels, run, saved

import foveate
from foveate.cli import console

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def test_the_command_makes_what_the_library_does_and_prints_its_name(tmp_path):
    source, mask = (
        saved(tmp_path / "a.png"),
        saved(tmp_path / "m.png", np.uint8(disc(48, 40, 12) * 255)),
    )
    done = run(
        "upscale",
        source,
        "--width",
        120,
        "--effort",
        "fast",
        "--denoise",
        3,
        "--deblock",
        0,
        "--mask",
        mask,
        "--background",
        "#336699",
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{tmp_path / 'a_w120.png'}\n", "")
    expected = foveate.upscale(
        photo(), width=120, effort="fast", denoise=3, mask=mask, background="#336699"
    )
    assert np.array_equal(pixels(tmp_path / "a_w120.png"), expected)


@pytest.mark.parametrize(
    "arguments", [["--help"], ["upscale", "--help"], ["evaluate", "-h"], ["--version"]]
)
def test_help_imports_neither_numba_nor_numpy(arguments):
    done = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, "foveate" in done.stdout, "click" in done.stderr) == (0, True, True)
    assert "numba" not in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["missing.jpg"], 1, "missing.jpg: no such file"),
        (["a.png", "-s", "1000"], 2, "scale must be"),
        (["a.png", "-s", "two"], 2, "--scale"),
        (["a.png", "-o", "b.xyz"], 2, "cannot write the format '.xyz'"),
        (["a.png", "-o", "b.png", "--format", "jpeg"], 2, "cannot be in the format"),
        (["a.png", "-o", "a.png", "--overwrite"], 1, "never replaced"),
        (["a.png", "-o", "a.png/b.png"], 1, "cannot be written"),
        (["a.png", "-o", "b" * 300 + ".png"], 1, "cannot be written"),
        (["a.png", "--model", "a.png"], 1, "not a readable Foveate model"),
        (["a.png", "--mask", "missing.png"], 1, "the mask missing.png: no such file"),
        ([".", "-o", "b.png"], 2, "needs a folder"),
        ([".", "--report", "a.png", "--overwrite"], 2, "named as a picture"),
        (["empty"], 1, "no pictures"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(tmp_path, arguments, status, complaint):
    saved(tmp_path / "a.png")
    (tmp_path / "empty").mkdir()
    done = run("upscale", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert complaint in done.stderr
    assert files_in(tmp_path) == ["a.png"]


def test_standard_input_goes_to_standard_output(tmp_path):
    source = saved(tmp_path / "a.jpg")
    done = run(
        "upscale", "-", "--format", "tiff", input=source.read_bytes(), text=False, cwd=tmp_path
    )
    assert np.array_equal(pixels(io.BytesIO(done.stdout)), foveate.upscale(Image.open(source)))
    cut = run("upscale", "-", input=source.read_bytes()[:-200], text=False, cwd=tmp_path)
    assert (cut.returncode, cut.stdout, files_in(tmp_path)) == (1, b"", ["a.jpg"])


def test_several_pictures_on_standard_input_are_refused(tmp_path):
    done = run("upscale", "-", input=saved(tmp_path / "a.png").read_bytes() * 3, text=False)
    assert (done.returncode, done.stdout, b"several pictures" in done.stderr) == (1, b"", True)


@pytest.mark.parametrize("module", ["click", "numpy"])
@pytest.mark.parametrize("disguise", ["interruption", "ImportError() from interruption"])
def test_ctrl_c_while_the_command_loads_is_quiet(tmp_path, module, disguise):
    (tmp_path / f"{module}.py").write_text(f"interruption = KeyboardInterrupt()\nraise {disguise}")
    done = run("upscale", "a.png", cwd=tmp_path)  # the stand-in is found first
    assert (done.returncode, done.stderr.strip()) == (130, "")


@posix
def test_any_name_is_logged_as_text_on_an_ascii_console(tmp_path):
    names = ["写真 ä.png", "[bold]\x1b[2J\n.png"] + [os.fsdecode(b"caf\xe9.png")] * (
        sys.platform == "linux"
    )
    for name in names:
        saved(tmp_path / "in" / name)
    env = os.environ | {
        "PYTHONIOENCODING": "ascii",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    done = run("upscale", "in", "-o", "out", "--report", "r.jsonl", cwd=tmp_path, env=env)
    assert (done.returncode, done.stderr.count("made: "), "\x1b" in done.stderr) == (
        0,
        len(names),
        False,
    )
    assert all((tmp_path / "out" / name.replace(".png", "_x2.png")).exists() for name in names)
    printed = run("upscale", tmp_path / "in" / names[0], env=env, text=False).stdout
    assert printed == os.fsencode(tmp_path / "in" / "写真 ä_x2.png") + b"\n"


def test_a_batch_names_each_failure_sums_up_and_reports(tmp_path):
    good = saved(tmp_path / "in" / "good.jpg")
    (tmp_path / "in" / "cut.jpg").write_bytes(good.read_bytes()[:-200])
    (tmp_path / "in" / "text.png").write_text("hello")
    arguments = ("upscale", "in", "-o", "out", "--report", "r.jsonl")
    done = run(*arguments, cwd=tmp_path)
    assert (done.returncode, "1 made, 2 failed" in done.stderr) == (1, True)
    assert "failed: in/cut.jpg: is damaged" in done.stderr
    lines = {
        line["source"]: line
        for line in map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    }
    assert (lines["in/good.jpg"]["result"], lines["in/text.png"]["status"]) == (
        "out/good_x2.jpg",
        "failed",
    )

    for name in ("cut.jpg", "text.png"):
        (tmp_path / "in" / name).unlink()
    (tmp_path / "out" / "good_x2.jpg").write_text("mine")
    assert run(*arguments, cwd=tmp_path).returncode == 3
    (tmp_path / "r.jsonl").write_text("my notes")
    assert "already exists" in run(*arguments, cwd=tmp_path).stderr


@posix
@pytest.mark.parametrize("height", [200, 1200])
@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif"])
def test_a_full_disk_leaves_no_partial_file(tmp_path, format, height):
    source = saved(tmp_path / "a.png", photo(40, height))
    script = 'ulimit -f 4; exec "$@"'
    done = subprocess.run(
        ["sh", "-c", script, "sh", *COMMAND, "upscale", source, "--format", format],
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert (done.returncode, done.stderr.count("\n"), files_in(tmp_path)) == (1, 1, ["a.png"])
    assert "a_x2." in done.stderr
    assert "cannot be written (File too large)" in done.stderr


@pytest.mark.parametrize("terminal", [False, True])
def test_long_work_shows_progress_and_the_time_left(monkeypatch, terminal):
    stream, clock = io.StringIO(), iter([0, 0.5, 30])
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(console, "monotonic", lambda: next(clock))
    with console.showing_progress("[red]a.jpg") as progress:
        progress(0)
        progress(0.01)
        assert stream.getvalue() == ""
        progress(0.25)
    assert all(part in stream.getvalue() for part in ("[red]a.jpg", "25%", "0:01:30 left"))
    assert ("\x1b" in stream.getvalue()) == terminal


def test_help_starts_with_the_everyday_options_and_ends_with_examples():
    text = run("upscale", "--help").stdout
    marks = ["Everyday:", "--scale", "Quality:", "--effort", "Advanced:", "--solver", "Examples:"]
    assert sorted(marks, key=text.index) == marks
    assert text.splitlines()[-1].startswith("  foveate upscale ")
