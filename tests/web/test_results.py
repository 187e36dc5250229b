"""The preview, the saved file and the command agree."""

import io
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import as_viewed, difference, disc, photo, psnr
from web.serving import FOUND, GRASS, KEEP_MISSED, MISSED, OWN_MODEL, at, encoded, opened, two_balls

from foveate.cli import command
from foveate.io.metadata import profiles
from foveate.pipeline.mask_folders import mask_for
from foveate.segmentation import classes
from foveate.web.settings import OwnModel
from foveate.web.stores import previews

SIDEWAYS = Image.Exif()
SIDEWAYS[274] = 6
P3 = profiles.matrix_profile(profiles.P3, None)
FILES = {
    "turned.jpg": encoded(photo(), "JPEG", quality=40, exif=SIDEWAYS, icc_profile=P3),
    "clear.png": encoded(np.dstack([photo(), (disc(48, 40, 15) * 255).astype(np.uint8)])),
    "grey.png": encoded(photo()[..., 1]),
    "deep.png": encoded(photo()[..., 1].astype(np.uint16) * 250),
    "moving.gif": encoded(
        photo(), "GIF", save_all=True, append_images=[Image.fromarray(photo()[::-1])]
    ),
    "balls.png": encoded(two_balls()),
}
CASES = [
    ("turned.jpg", {"format": "png"}),
    ("turned.jpg", {"width": 101, "effort": "fast", "deblock": "0", "format": "tiff"}),
    ("clear.png", {"scale": 3, "sharpness": -0.5, "strip": True}),
    ("grey.png", {"scale": 0.5}),
    ("turned.jpg", {"print_size": "1x2cm", "dpi": 200, "style": "crisp", "format": "png"}),
    ("deep.png", {"effort": "best", "denoise": 5}),
    ("moving.gif", {}),
    ("balls.png", {"subject": "auto"}),
    ("balls.png", {"subject": "auto", "background": "transparent"}),
    ("balls.png", {"subject": "auto", "background": "#336699", "scale": 1}),
    ("balls.png", {"background": "blur", "blur": 0.9, "feather": 2, "shrink": 1.5}),
    ("balls.png", {"canvas": "90x70", "shadow": "contact"}),
    ("balls.png", {"effect": "pop-up", "strength": 0.8}),
    ("balls.png", {"effect": "emboss", "part": "subject"}),
]


def run_line(line):
    command.main(shlex.split(line)[1:], standalone_mode=False)


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_the_page_and_its_command_line_give_one_result(
    site, half_blind, tmp_path, monkeypatch, name, settings
):
    id = site.upload(FILES[name], name)
    outline = site.outline(id, settings=settings)
    data = site.save(id, settings=settings)[1].content
    at_once = site.client.post(
        "/api/upscale", params=settings | {"name": name}, content=FILES[name]
    )
    monkeypatch.chdir(tmp_path)
    Path(name).write_bytes(FILES[name])
    run_line(outline["command"])
    assert data == at_once.content == Path(outline["name"]).read_bytes()

    result, size = opened(data), (outline["width"], outline["height"])
    assert result.size == size
    area = (3, 5, size[0] - 7, size[1])
    part = site.view(id, size, settings=settings, area=area)
    assert part.info.get("icc_profile") == result.info.get("icc_profile")
    assert difference(as_viewed(part), as_viewed(result.crop(area))).max() == 0


def test_a_subject_goes_onto_another_upload(site, half_blind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = {}
    for name in ("balls.png", "turned.jpg", "moving.gif"):
        Path(name).write_bytes(FILES[name])
        ids[name] = site.upload(FILES[name], name)
    id = ids["balls.png"]
    settings = {
        "effect": "compose",
        "onto": ids["turned.jpg"],
        "scale": 2,
        "position": (0.4, 0.5),
        "size": 0.5,
    }
    run_line(site.outline(id, settings=settings)["command"])
    assert site.save(id, settings=settings)[1].content == Path("balls_compose.png").read_bytes()
    result = Image.open("balls_compose.png")
    assert difference(site.view(id, (80, 96), settings=settings), result).max() == 0
    assert psnr(site.view(id, (80, 96), settings=settings, draft=True), result) > 27
    (error,) = site.save(id, settings=settings | {"onto": ids["moving.gif"]})[0]["errors"]
    assert error.startswith("balls.png: moving.gif: has 2 frames")


def test_a_servers_own_model_is_chosen_by_a_flag(site, site_with, tmp_path, monkeypatch):
    settings = {"model": True, "scale": 2}
    assert "--model FILE" in site.outline(site.upload(), settings=settings)["detail"]
    site = site_with(model=OwnModel.of(OWN_MODEL))
    id = site.upload()
    monkeypatch.chdir(tmp_path)
    Path("photo.png").write_bytes(encoded())
    run_line(site.outline(id, settings=settings)["command"])
    own, bundled = (site.save(id, settings=asked)[1].content for asked in (settings, {}))
    assert bundled != own == Path("photo_x2.png").read_bytes()


def test_the_original_is_upright_and_in_its_profile(site):
    image = site.view(site.upload(FILES["turned.jpg"]), (40, 48), layer="original")
    assert image.info["icc_profile"] == P3
    assert psnr(image, np.rot90(opened(FILES["turned.jpg"]), -1)) > 45


def test_what_a_jpeg_flattens_is_flattened_in_the_preview(site):
    id, settings = site.upload(FILES["clear.png"]), {"format": "jpeg"}
    assert "flattened on white" in site.outline(id, settings=settings)["notes"][0]
    for draft in (False, True):
        image = site.view(id, (96, 80), settings=settings, draft=draft)
        assert image.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("name", ["balls.png", "clear.png"])
def test_a_distant_view_is_the_result_reduced(site, monkeypatch, name):
    monkeypatch.setattr(previews, "STRIP_PIXELS", 3000)
    id = site.upload(FILES[name])
    expected = opened(site.save(id)[1].content).resize((37, 29), Image.LANCZOS)
    assert psnr(as_viewed(site.view(id, (37, 29))), as_viewed(expected)) > 42


@pytest.mark.parametrize("settings", [{"background": "blur"}, {"effect": "pop-up"}])
def test_a_draft_is_a_likeness_of_the_result(site, half_blind, settings):
    id, settings = site.upload(encoded(two_balls(320, 200))), settings | {"subject": "auto"}
    draft, exact = (site.view(id, (160, 100), settings=settings, draft=d) for d in (True, False))
    assert psnr(draft, exact) > psnr(site.view(id, (160, 100), layer="original"), exact) + 6


def test_a_draft_of_a_canvas_has_its_layout_and_its_edge(site, half_blind):
    id = site.upload(encoded(two_balls(1600, 1000)))
    settings = {"canvas": "300x200", "background": "white", "shrink": 60}
    draft, exact = (site.view(id, (150, 100), settings=settings, draft=d) for d in (True, False))
    assert psnr(draft, exact) > 27


def test_effort_goes_where_there_is_detail(site):
    picture = photo(128, 64)
    picture[:, 64:] = 90
    id = site.upload(encoded(picture))
    effort = np.array(site.view(id, (32, 16), layer="effort"))
    assert effort[:, :14].mean() > 40 > effort[:, 19:].max()
    assert np.array(site.view(id, (32, 16), layer="effort", settings={"scale": 0.5})).max() == 0


def test_a_corrected_mask_is_saved_and_serves_the_command(site, half_blind, tmp_path, monkeypatch):
    id = site.upload(FILES["balls.png"], "balls.png")
    asked = {"settings": {"subject": "auto", "background": "white"}, "strokes": [KEEP_MISSED]}
    before = site.view(id, (160, 100), layer="subject")
    assert [at(before, place) for place in (FOUND, MISSED, GRASS)] == [255, 0, 0]
    answer = site.save(id, mask=True, **asked)[1]
    mask = opened(answer.content)
    assert [at(mask, place) for place in (FOUND, (0.73, 0.65), GRASS)] == [255, 255, 0]
    assert difference(mask, site.view(id, (160, 100), layer="subject", **asked)).max() == 0
    result = opened(site.save(id, **asked)[1].content)
    assert difference(result, site.view(id, (320, 200), **asked)).max() == 0

    monkeypatch.chdir(tmp_path)
    Path("balls.png").write_bytes(FILES["balls.png"])
    Path(name := answer.headers["content-disposition"].split('"')[1]).write_bytes(answer.content)
    assert mask_for(Path("balls.png"), Path()) == Path(name)  # as `learn subject` pairs them
    run_line(site.outline(id, **asked)["command"])
    assert psnr(Image.open("balls_x2.png"), result) > 33


def test_where_nothing_is_found_a_stroke_can_say_what_to_keep(site, half_blind):
    picture = two_balls()
    picture[:, :80] = picture[0, 0]
    id, asked = site.upload(encoded(picture), "one.png"), {"settings": {"subject": "auto"}}
    assert site.save(id, **asked)[0]["errors"] == ["one.png: no subject found"]
    assert np.array(site.view(id, (160, 100), layer="subject", **asked)).max() == 0
    assert at(site.view(id, (160, 100), layer="subject", strokes=[KEEP_MISSED], **asked), MISSED)


def test_each_class_is_looked_for_by_itself(site, random_backbone, monkeypatch):
    def probability(picture, descriptors, model, workers):
        return (disc(160, 100, 30) * (model.name == "cat")).astype(np.float32)

    monkeypatch.setattr(classes, "class_probability", probability)
    id = site.upload(FILES["balls.png"], "a.png")
    assert {"auto", "person", "cat", "dog"} <= set(
        site.client.get("/api/choices").json()["subjects"]
    )
    masks = [
        site.view(id, (16, 10), layer="subject", settings={"subject": name}, draft=True)
        for name in ("cat", "dog")
    ]
    assert [at(mask, (0.5, 0.5)) for mask in masks] == [255, 0]
    assert site.save(id, settings={"subject": "dog"})[0]["errors"] == ["a.png: no dog found"]


def test_strokes_are_refused_for_an_animation(site, half_blind):
    asked = {"settings": {"subject": "auto"}, "strokes": [KEEP_MISSED]}
    status, _ = site.save(site.upload(FILES["moving.gif"], "moving.gif"), **asked)
    assert status["errors"][0].startswith("moving.gif: has several frames")


def test_a_damaged_picture_is_named_and_spares_the_others(site):
    good, cut = site.upload(), site.upload(encoded()[:-900], "cut.png")
    status, answer = site.save(cut, good)
    assert [error.split(",")[0] for error in status["errors"]] == ["cut.png: is damaged"]
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        assert archive.namelist() == ["photo_x2.png"]
        assert archive.read("photo_x2.png") == site.save(good)[1].content
    status, answer = site.save(cut, cut)
    assert (status["state"], answer.status_code) == ("failed", 422)


def test_a_raw_file_is_not_mistaken_for_its_thumbnail(site):
    answer = site.client.post("/api/pictures?name=a.NEF", content=encoded(format="TIFF"))
    assert answer.json()["detail"].startswith("a.NEF: is a camera RAW file")


def test_a_form_is_told_how_to_send_a_file(site):
    answer = site.client.post("/api/upscale", files={"file": encoded()})
    assert (answer.status_code, "--data-binary" in answer.text) == (415, True)


def test_openapi_describes_every_call(site):
    paths = site.client.get("/openapi.json").json()["paths"]
    assert all(call["description"] for path in paths.values() for call in path.values())
    one_call = paths["/api/upscale"]["post"]
    assert {"name", "scale", "subject"} <= {given["name"] for given in one_call["parameters"]}
    assert list(one_call["requestBody"]["content"]) == ["application/octet-stream"]
