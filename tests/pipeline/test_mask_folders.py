from pathlib import Path

import pytest

from foveate import Options, Output, PictureError
from foveate.batch.planning import plan_batch
from foveate.batch.tasks import Job
from foveate.pipeline.mask_folders import mask_for, without_companions
from foveate.pipeline.resolve import resolve


@pytest.fixture
def made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(names):
        for path in (paths := list(map(Path, names.split()))):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return paths

    return make


@pytest.mark.parametrize(
    ("picture", "folder", "role", "others", "wanted"),
    [
        ("p/y/a.jpg", "m", "mask", "m/a.png", "m/y/a_matte.png"),
        ("p/a.png", "m", "mask", "m/a_matte.png", "m/a.png_matte.png"),
        ("p/a.jpg", "p", "trimap", "p/a_mask.png p/a.png", "p/a_trimap.png"),
        ("p/a.jpg", "p", "mask", "p/a_trimap.png p/a.png", "p/a_cutout.png"),
    ],
)
def test_the_closest_name_for_the_role_wins(made, picture, folder, role, others, wanted):
    made(f"{picture} {others} {wanted}")
    assert mask_for(Path(picture), Path(folder), role) == Path(wanted)


def test_two_masks_of_one_name_are_ambiguous(made):
    made("p/a.jpg m/a.png m/a.tif")
    with pytest.raises(PictureError, match="keep only one"):
        mask_for(Path("p/a.jpg"), Path("m"))


def test_namesakes_in_two_folders_never_share_a_mask(made):
    made("p/a.jpg p/y/a.jpg p/y/b.jpg m/a.png m/b.png")
    batch = plan_batch(["p"], "out", Job(resolve(Options(mask="m")), Output(), ""), recursive=True)
    assert [Path(task.source).name for task in batch.tasks] == ["b.jpg"]
    assert [outcome.status for outcome in batch.settled] == ["failed", "failed"]


def test_masks_and_results_beside_a_picture_are_not_pictures(made):
    paths = made("p/a.jpg p/gas_mask.jpg p/a_trimap.png p/a.jpg_matte.png p/a_emboss.jpg")
    assert without_companions(paths) == paths[:2]
