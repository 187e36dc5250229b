"""What the bundled head finds, with the real descriptors."""

import numpy as np
import pytest
import skimage.data
from backbone import needs_backbone
from samples import DATA, needs_data
from strokes import brushed

from foveate.compute.workers import Workers
from foveate.evaluation.masks import MaskScore, iou
from foveate.evaluation.subjects import read_truth
from foveate.image.layers import Layer
from foveate.io.inputs import read_still
from foveate.io.limits import Limits
from foveate.segmentation import salient
from foveate.segmentation.dinov2.descriptors import describe
from foveate.segmentation.salient import Saliency, without_scraps
from foveate.segmentation.subject import Thumbnail, find_in

WORKERS = Workers(2)


def found_in(picture):
    return salient.find_salient(picture, describe(picture, WORKERS), WORKERS).probability


@needs_backbone
def test_a_small_figure_on_grass_is_found():
    horse = np.pad(~skimage.data.horse()[::2, ::2], ((250, 98), (60, 252)))
    grass, coat = skimage.data.grass()[..., None] * (0.5, 0.9, 0.3), (140, 70, 30)
    assert iou(found_in(np.where(horse[..., None], coat, grass).astype(np.uint8)), horse) > 0.8


@needs_backbone
@pytest.mark.parametrize("level", [128, 255])
def test_a_flat_picture_has_no_subject(level):
    assert found_in(np.full((30, 40, 3), level, np.uint8)).max() < 0.5


@pytest.mark.parametrize(
    ("side", "closer", "inside", "beside"),
    [(10, 1, (0.99, 1), (0.5, 1)), (10, 0, (0.96, 0.96), (0, 0)), (70, 1, (0.96, 0.96), (0, 0))],
)
def test_only_a_small_subject_is_redrawn_and_never_lost(monkeypatch, side, closer, inside, beside):
    def look(head, picture, descriptors, workers):
        if descriptors == "closer":
            return Saliency(np.full(picture.shape[:2], closer, np.float32))
        return Saliency(np.pad(np.full((side, side), 0.96, np.float32), (20, 80 - side)))

    monkeypatch.setattr(salient, "one_look", look)
    monkeypatch.setattr(salient, "describe", lambda *_: "closer")
    found, _ = salient.find_salient(np.zeros((100, 100, 3), np.uint8), "whole", WORKERS)
    assert inside[0] <= round(float(found[25, 25]), 3) <= inside[1]
    assert beside[0] <= found[25, 19] <= beside[1]
    assert found[:16, :16].max() < 0.01


@pytest.mark.parametrize(("sure", "found"), [(2, False), (6, True)])
def test_a_find_that_is_mostly_doubt_is_no_subject(monkeypatch, sure, found):
    look = np.full((10, 10), 0.7, np.float32)
    look[:sure] = 1
    monkeypatch.setattr(salient, "one_look", lambda *_: Saliency(look))
    assert (salient.find_salient(look, None, WORKERS).probability.max() > 0.5) == found


def alpha_of(subject):
    if subject.is_empty:
        return subject.probability * 0
    return subject.matte(Layer.of(subject.picture), WORKERS).alpha.whole()[..., 0] / 255


@pytest.fixture(scope="module")
def ecssd():
    """Each picture's score, subject and truth, worst first."""
    cases = []
    for path in sorted((DATA / "subjects" / "ecssd" / "images").iterdir()):
        layer = read_still(path, Limits()).layer
        truth = read_truth(path.parents[1] / "masks" / f"{path.stem}.png", layer.size, Limits())
        subject = find_in(Thumbnail.of(layer, None, WORKERS), "auto")
        cases.append((MaskScore.of(alpha_of(subject), truth), subject, truth))
    return sorted(cases, key=lambda case: case[0].iou)


@pytest.mark.slow
@needs_data
@needs_backbone
def test_mattes_of_ecssd_reach_their_targets(ecssd):
    score = MaskScore.mean([case[0] for case in ecssd])
    print(f"max F {score.max_f:.4f}, MAE {score.mae:.4f}, IoU {score.iou:.4f}")
    assert score.max_f >= 0.951
    assert score.mae <= 0.030
    assert score.iou >= 0.88


@pytest.mark.slow
@needs_data
@needs_backbone
def test_three_strokes_mend_the_worst_masks_of_ecssd(ecssd):
    scores = []
    for _, subject, truth in ecssd[:20]:
        strokes = brushed(subject.corrector, truth > 0.5)
        scores.append([iou(alpha_of(subject.corrected(strokes[:n])), truth) for n in range(4)])
    print("IoU after 0 to 3 strokes:", np.mean(scores, 0).round(4))
    assert np.mean(scores, 0)[3] >= 0.88


def test_only_small_doubtful_pieces_are_dropped():
    probability = np.full((60, 100), 0.01, np.float32)
    pieces = np.s_[5:35, 5:35], np.s_[40:58, 5:35], np.s_[5:9, 60:64], np.s_[40:44, 60:64]
    for piece, level in zip(pieces, (0.999, 0.7, 0.999, 0.9), strict=True):
        probability[piece] = level
    cleaned = without_scraps(probability)
    assert all(np.array_equal(cleaned[piece], probability[piece]) for piece in pieces[:3])
    assert cleaned[pieces[3]].max() < 0.02
