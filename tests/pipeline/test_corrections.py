"""The user has the last word: strokes, clicks, boxes and saved masks."""

import json

import numpy as np
import pytest
import skimage.data
from backbone import needs_backbone
from samples import ball_on_grass, difference, disc, photo, saved

import foveate
from foveate import Effect
from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import resize
from foveate.matting import mattes
from foveate.pipeline.resolve import resolve
from foveate.segmentation.dinov2.descriptors import Descriptors
from foveate.segmentation.person import outlined_by_head
from foveate.segmentation.salient import Saliency
from foveate.segmentation.scribbles import Stroke
from foveate.segmentation.subject import Subject, Thumbnail

WIDTH, HEIGHT = 192, 96
LEFT, RIGHT = (np.roll(disc(WIDTH, HEIGHT, 28), x, 1) for x in (-48, 48))
BOTH = np.float32(LEFT + RIGHT)
ACROSS = [(0.05, 0.45), (0.45, 0.55)]


def balls(zoom=1):
    return np.hstack([ball_on_grass(96 * zoom, 96 * zoom, 28 * zoom)[0]] * 2)


def found(probability, picture=None):
    """On a picture of the usual size, with descriptors that tell the balls from the grass."""
    thumbnail = Thumbnail.of(Layer.of(balls() if picture is None else picture), None, Workers())
    shares, random = resize(BOTH, Size(48, 24))[..., None], np.random.default_rng(0)
    grid = shares * random.normal(size=384) + random.normal(0, 0.2, (24, 48, 384))
    vars(thumbnail)["descriptors"] = Descriptors(grid[None].astype("f4"))
    return Subject(thumbnail, np.float32(0.001 + 0.998 * probability))


def test_a_corrected_subject_keeps_its_matte_when_no_strokes_are_added():
    subject, source = found(BOTH).corrected([Stroke(False, ACROSS, 0.03)]), Layer.of(balls())
    assert subject.corrected([]).matte(source, Workers()) is subject.matte(source, Workers())


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("spread", [False, True])
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("radius", [0.002, 0.03])
def test_painted_pixels_keep_their_paint(zoom, spread, keep, radius):
    stroke = Stroke(keep, ACROSS, radius, spread)
    alpha = foveate.cutout(balls(zoom), subject=found(BOTH).corrected([stroke]))[..., 3]
    assert (alpha[stroke.coverage(*alpha.shape)] == 255 * keep).all()


@pytest.mark.parametrize("keep", [False, True])
def test_paint_holds_when_the_cut_out_is_enlarged(keep):
    subject = found(BOTH).corrected([Stroke(keep, ACROSS, 3 / WIDTH, spread=False)])
    alpha = foveate.cutout(balls(), 4, subject=subject)[..., 3]
    assert (alpha[Stroke(keep, ACROSS, 1.5 / WIDTH).coverage(*alpha.shape)] == 255 * keep).all()


@pytest.mark.parametrize("keep", [False, True])
def test_a_plain_brush_changes_nothing_beyond_a_pixel_from_it(keep):
    subject, stroke = found(BOTH), Stroke(keep, ACROSS, 4 / WIDTH, spread=False)
    before, after = (
        foveate.find_subject(balls(), s) for s in (subject, subject.corrected([stroke]))
    )
    beyond = ~Stroke(keep, ACROSS, 5 / WIDTH).coverage(HEIGHT, WIDTH)
    assert np.array_equal(before[beyond], after[beyond])


def test_a_plain_brush_can_paint_a_subject_from_nothing():
    stroke = Stroke(True, ACROSS, 0.02, spread=False)
    alpha = foveate.find_subject(balls(), found(0 * BOTH).corrected([stroke]))
    assert np.array_equal(alpha == 1, stroke.coverage(HEIGHT, WIDTH))


@pytest.mark.parametrize("sureness", [0.8, 1])
def test_a_stroke_leaves_a_like_thing_apart_from_it_exactly_as_it_was(sureness):
    subject = found(LEFT + sureness * RIGHT)
    corrected = subject.corrected([Stroke(False, [(0.2, 0.5), (0.3, 0.5)], 0.01)])
    before, after = (foveate.find_subject(balls(), s) for s in (subject, corrected))
    assert not after[:, :96].any()
    assert np.array_equal(after[:, 96:], before[:, 96:])


def test_a_stroke_mends_the_see_through_patch_that_it_touches(monkeypatch):
    patch, other = (np.roll(disc(WIDTH, HEIGHT, 9) > 0, x, 1) for x in (-48, 48))
    monkeypatch.setattr(mattes, "matted_mask", lambda *_: BOTH - np.float32(0.4) * (patch | other))
    subject = found(BOTH).corrected([Stroke(True, [(0.24, 0.5), (0.26, 0.5)], 0.005)])
    alpha = foveate.find_subject(balls(), subject)
    assert (alpha[patch] == 1).all()
    assert alpha[other] == pytest.approx(0.6)


@pytest.mark.parametrize("spread", [False, True])
def test_a_picture_that_is_already_cut_out_obeys_remove(spread):
    cut, stroke = np.dstack([balls(), np.uint8(255 * BOTH)]), Stroke(False, ACROSS, 0.01, spread)
    alpha = foveate.cutout(cut, subject=found(BOTH, cut).corrected([stroke]))[..., 3]
    assert not alpha[stroke.coverage(HEIGHT, WIDTH)].any()
    assert np.array_equal(alpha[:, 96:], cut[:, 96:, 3])


@pytest.mark.parametrize(
    ("start", "settings", "wanted"),
    [
        (BOTH, {"remove": (48, 48)}, RIGHT),
        (RIGHT, {"keep": "48,48"}, BOTH),
        (0 * BOTH, {"keep": [(48, 48), (144, 48)]}, BOTH),
        (LEFT, {"keep": [(144, 48)], "remove": [(48, 48)]}, RIGHT),
        (BOTH, {"box": (100, 0, 500, 96)}, RIGHT),
    ],
)
def test_a_click_or_a_box_chooses_whole_things(start, settings, wanted):
    assert (
        difference(foveate.find_subject(balls(), found(start), **settings), wanted).mean() < 0.004
    )


def test_a_box_is_searched_by_itself_and_nothing_outside_it_stays(monkeypatch):
    looked_at = []

    def everything_red(picture, *_):
        looked_at.append(picture.shape[:2])
        return Saliency(np.float32(picture[..., 0] > 120))

    monkeypatch.setattr("foveate.segmentation.salient.find_salient", everything_red)
    monkeypatch.setattr(Thumbnail, "descriptors", None)
    alpha = foveate.find_subject(balls(), box=(110, 10, 160, 90))
    assert looked_at == [(94, 66)]
    assert difference(alpha[:, :160], RIGHT[:, :160]).mean() < 0.004
    assert not alpha[:, 160:].any()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"keep": (192, 0)}, "is 192x96, so the point 192,0 lies outside"),
        ({"remove": "5"}, "remove must be X,Y"),
        ({"keep": [(-1, 4)]}, "keep must be X,Y"),
        ({"keep": "3,nan"}, "keep must be X,Y"),
        ({"box": (200, 0, 300, 50)}, "the box lies outside"),
        ({"box": (50, 0, 50, 50)}, "beyond its left and top"),
        ({"box": "1,2,3,4", "mask": BOTH}, "paint on it"),
    ],
)
def test_a_point_or_a_box_that_makes_no_sense_is_refused(settings, complaint):
    with pytest.raises(foveate.FoveateError, match=complaint):
        foveate.cutout(balls(), **settings)


def test_points_and_sizes_become_plain_data_however_they_are_given():
    options = resolve(foveate.Options(keep=np.array([[1, 2]]), box="1,2,3,4", canvas="30X20"))
    assert json.dumps([options.keep, options.box, options.canvas]) == (
        "[[[1, 2]], [1, 2, 3, 4], [30, 20]]"
    )


PICTURES = {
    "opaque": balls(2),
    "deep": balls() * np.uint16(257),
    "cut out": np.dstack([balls(), np.uint8(255 * BOTH)]),
    "cut out hard": np.dstack([balls(), np.uint8(255) * (BOTH > 0.5)]),
    "translucent": np.dstack([balls(), np.full((HEIGHT, WIDTH), 230, np.uint8)]),
}


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize("strokes", [[], [Stroke(False, ACROSS, 0.01)]], ids=["found", "brushed"])
def test_a_saved_mask_reproduces_the_result_that_it_was_saved_from(tmp_path, name, strokes):
    picture = PICTURES[name]
    subject = found(BOTH, resize(picture, WIDTH)).corrected(strokes)
    mask = saved(tmp_path / "m.png", foveate.cutout(picture, subject=subject, task="matte")[..., 0])
    for settings in (
        {"task": "cutout"},
        {"task": "cutout", "scale": 4, "crop": 0.05},
        {"scale": 2},
        {"scale": 2, "background": "blur"},
        {"background": "white", "feather": 2, "shrink": 1},
        {"canvas": (300, 200), "shadow": "contact"},
        {"effect": "pop-up"},
        {"effect": Effect("compose", onto=photo(90, 70)), "scale": 2},
    ):
        results = (
            foveate.upscale(picture, **settings, **source)
            for source in ({"subject": subject}, {"mask": mask})
        )
        assert np.array_equal(*results), settings


def test_people_have_the_heads_outline_and_keep_only_what_they_hold():
    person, held, horse, bystander = np.zeros((4, 256, 256), np.float32)
    person[40:160, 100:150], held[80:105, 150:175] = 1, 1
    horse[160:250, 40:220], bystander[20:100, 10:45] = 1, 1
    rough = np.roll(person, 3, 1) + bystander
    result = outlined_by_head(rough, person + held + horse)
    assert np.array_equal(result[:150] > 0.5, (person + held + bystander)[:150] > 0)
    assert result[164:].max() < 0.5


@needs_backbone
def test_a_person_is_told_from_a_cat():
    person, cat = skimage.data.astronaut()[:300], skimage.data.chelsea()
    alpha = foveate.find_subject(np.hstack([person, cat]), "person")
    assert alpha[90:160, 195:255].min() == 1
    assert not alpha[:, 530:].any()
    with pytest.raises(foveate.NoSubjectError, match="no person found"):
        foveate.find_subject(cat, "person")
