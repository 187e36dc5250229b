import json

import numpy as np
import pytest
from samples import ball_on_grass, difference, files_in, pixels, ring_trimap, run, saved

PICTURE, ALPHA = ball_on_grass()
MASK = np.rint(ALPHA * 255).astype(np.uint8)


def test_cutout_names_its_results_and_scores_them(tmp_path):
    source, trimap = saved(tmp_path / "a.png", PICTURE), saved(tmp_path / "t.png", ring_trimap())
    for flags in [], ["--matte"]:
        assert run("cutout", source, "--trimap", trimap, *flags).returncode == 0
    matte = pixels(tmp_path / "a_matte.png")
    assert np.array_equal(pixels(tmp_path / "a_cutout.png")[..., 3], matte)
    truth = saved(tmp_path / "true" / "a.png", MASK).parent
    mean = json.loads(
        run("evaluate", source, "--truth", truth, "--trimap", trimap, "--json").stdout
    )
    assert mean["mean"]["sad"] == pytest.approx(difference(matte, MASK).sum() / 255_000, rel=1e-3)


def test_a_folder_of_masks_is_matched_by_name_and_followed_when_one_changes(tmp_path):
    photos, masks, out = tmp_path / "photos", tmp_path / "photos" / "masks", tmp_path / "out"
    for name in "a.jpg", "b.jpg", "c.jpg":
        saved(photos / name, PICTURE)
    saved(masks / "A.PNG", MASK)
    saved(masks / "b_mask.png", MASK)
    command = ("cutout", photos, "-r", "--mask", masks, "-o", out)
    first = run(*command)
    assert first.returncode == 1
    assert "c.jpg: has no mask in" in first.stderr
    assert files_in(out) == [".foveate-record.jsonl", "a_cutout.png", "b_cutout.png"]
    saved(masks / "b_mask.png", 255 - MASK)
    assert "1 made, 1 up to date, 1 failed" in run(*command).stderr
    assert pixels(out / "b_cutout.png")[0, 0, 3] == 255


def test_compose_leaves_the_other_picture_alone(tmp_path):
    source, sky = saved(tmp_path / "a.png", PICTURE), saved(tmp_path / "sky.png", PICTURE[:50] // 2)
    command = (
        "effect",
        "compose",
        source,
        "--onto",
        sky,
        "--mask",
        saved(tmp_path / "m.png", MASK),
    )
    assert run(*command, "--position", 0.3, 0.5).returncode == 0
    assert pixels(tmp_path / "a_compose.png").shape == (50, 120, 3)
    assert "an input is never replaced" in run(*command, "-o", sky, "--overwrite").stderr


def test_a_folder_becomes_listings_that_are_remade_when_a_setting_changes(tmp_path):
    shop, out = saved(tmp_path / "shop" / "a.png", PICTURE).parent, tmp_path / "out"
    command = ("cutout", shop, "--mask", saved(tmp_path / "m.png", MASK), "-o", out)
    command += ("--canvas", "100x80", "--feather", 1, "--shrink", 0.5)
    assert run(*command).returncode == 0
    assert pixels(out / "a_cutout.png").shape == (80, 100, 4)
    plain = pixels(out / "a_cutout.png")[76, 50, 3]
    assert "1 made" in run(*command, "--shadow", "contact").stderr
    assert pixels(out / "a_cutout.png")[76, 50, 3] > plain


def test_clicks_and_a_box_reach_the_subject(tmp_path, random_backbone):
    flags = ("--box", "0,0,60,90", "--keep", "50,45", "--keep", "100,9", "--remove", "9,9")
    assert run("cutout", saved(tmp_path / "a.png", PICTURE), "--matte", *flags).returncode == 0
    assert pixels(tmp_path / "a_matte.png")[[45, 9, 9], [50, 100, 9]].tolist() == [255, 255, 0]
