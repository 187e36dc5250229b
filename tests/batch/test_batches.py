import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import files_in, photo, pixels, random_model, saved

import foveate
from foveate.batch.planning import plan_batch
from foveate.batch.record import RECORD_NAME, settings_digest
from foveate.batch.running import run_batch
from foveate.batch.tasks import Job
from foveate.io.atomic import Draft, draft_name
from foveate.options import Options, taken
from foveate.options.output import Output
from foveate.pipeline.resolve import resolve


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(*paths, out="out", recursive=False, dry_run=False, **settings):
    output, options = taken(Output, settings), resolve(Options(**settings))
    job = Job(options, output, settings_digest(options, output), dry_run)
    return plan_batch(paths or ["in"], out, job, recursive=recursive)


def batch(*paths, **settings):
    return {outcome.source: outcome.status for outcome in run_batch(planned(*paths, **settings))}


def put(*names):
    """Each picture is different."""
    return [saved(Path(name), photo(20 + index, 16)) for index, name in enumerate(names)]


def results(folder="out"):
    return [name for name in files_in(Path(folder)) if not name.endswith(RECORD_NAME)]


def test_a_tree_is_mirrored_with_the_results_that_single_files_get():
    _, inner = put("in/a.jpg", "in/写真 ä/scan[1].png")
    assert batch() == {"in/a.jpg": "made", "in/写真 ä": "skipped"}
    assert batch(recursive=True) == {"in/a.jpg": "up to date", str(inner): "made"}
    assert results() == ["a_x2.jpg", "写真 ä/scan[1]_x2.png"]
    assert np.array_equal(pixels("out/写真 ä/scan[1]_x2.png"), foveate.upscale(pixels(inner)))


def test_several_folders_keep_their_names_and_nothing_is_done_twice():
    put("one/a.png", "two/a.png", "three/a.png")
    assert len(batch("one", "two/", "./one", "one/a.png", "three/a.png")) == 3
    assert results() == ["a_x2.png", "one/a_x2.png", "two/a_x2.png"]


def test_system_files_are_passed_over_and_other_files_are_named():
    put("in/a.jpg")
    for name in ("desktop.ini", ".DS_Store", "._a.jpg", "Thumbs.db", "clip.MOV", "notes.txt"):
        Path("in", name).write_text("x")
    assert batch() == {"in/a.jpg": "made", "in/clip.MOV": "skipped", "in/notes.txt": "skipped"}


def test_a_bad_file_stops_no_other():
    put("in/a.jpg", "in/z.png")
    Path("in/empty.jpg").touch()
    Path("in/dangling.png").symlink_to("nowhere")
    assert list(batch().values()).count("failed") == 2
    assert results() == ["a_x2.jpg", "z_x2.png"]


def test_pictures_of_one_stem_get_two_results_and_keep_their_names_later():
    put("in/a.png")
    batch(format="png")
    put("in/a.jpg")
    assert batch(format="png") == {"in/a.png": "up to date", "in/a.jpg": "made"}
    assert results() == ["a.jpg_x2.png", "a_x2.png"]
    Path("in/a.png").unlink()
    assert batch(format="png") == {"in/a.jpg": "up to date"}


stems, suffixes = (
    st.sampled_from(["a", "A", "a.jpg", "a.png.2", "é", "é"]),
    st.sampled_from([".jpg", ".JPG", ".png", ".gif", ".webp", ".heic"]),
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["x/", "y/"]), stems, suffixes).map("".join),
        unique=True,
        min_size=1,
        max_size=30,
    ),
    st.sampled_from([None, "png"]),
)
def test_no_two_inputs_can_get_the_same_name_even_where_case_is_ignored(paths, format):
    tasks = planned(*paths, format=format).tasks
    names = [name.casefold() for task in tasks for name in task.names.values()]
    assert (len(tasks), len(set(names))) == (len(paths), len(names))


def test_a_result_is_made_again_when_its_input_changes_or_it_is_gone():
    put("in/a.png", "in/b.png", "in/c.png")
    batch()
    saved(Path("in/a.png"), photo(9, 9))
    Path("out/b_x2.png").unlink()
    assert batch() == {"in/a.png": "made", "in/b.png": "made", "in/c.png": "up to date"}
    assert pixels("out/a_x2.png").shape == (18, 18, 3)


def test_a_result_is_made_again_when_a_setting_that_bears_on_it_changes():
    put("in/a.jpg")
    mask = saved(Path("mask.png"), np.full((16, 20), 255, np.uint8))
    for settings in (
        {},
        {"effort": "best"},
        {"quality": 80},
        {"model": random_model()},
        {"model": random_model(seed=1)},
        {"mask": mask},
    ):
        assert batch(**settings) == {"in/a.jpg": "made"}
        assert batch(**settings, threads=1, scale=2.0) == {"in/a.jpg": "up to date"}
    saved(mask, np.zeros((16, 20), np.uint8))
    assert batch(mask=mask) == {"in/a.jpg": "made"}


def test_copying_the_folders_changes_their_times_and_redoes_nothing():
    put("old/in/a.png")
    batch("old/in", out="old/out")
    shutil.copytree("old", "new", copy_function=shutil.copy)
    assert batch("new/in", out="new/out") == {"new/in/a.png": "up to date"}
    assert not planned("new/in", out="new/out").tasks


def test_edited_and_foreign_files_are_left_alone_until_told():
    put("in/edited.png")
    batch()
    put("in/foreign.png")
    for name in ("edited", "foreign"):
        Path(f"out/{name}_x2.png").write_text("mine")
    assert set(batch(effort="fast").values()) == {"left alone"}
    assert {Path("out", name).read_text() for name in results()} == {"mine"}
    assert set(batch(overwrite=True).values()) == {"made"}


def test_the_result_of_another_folders_picture_is_left_alone():
    put("one/a.png", "two/a.png")
    batch("one")
    assert batch("two") == {"two/a.png": "left alone"}


@pytest.mark.parametrize("out", [None, "in", "in/large"])
def test_results_among_their_inputs_are_not_upscaled_again(out):
    (source,) = put("in/a.png")
    before = source.read_bytes()
    for scale in (2, 2, 3):
        batch(out=out, recursive=True, scale=scale, overwrite=True)
    batch(out="elsewhere", recursive=True)
    assert [Path(name).name for name in results("in")] == ["a.png", "a_x2.png", "a_x3.png"]
    assert (results("elsewhere"), source.read_bytes()) == (["a_x2.png"], before)


def test_a_folder_of_results_can_be_upscaled_on_purpose():
    put("in/a.png")
    batch()
    assert batch("out", out="again") == {"out/a_x2.png": "made"}


def test_an_original_named_like_a_result_is_never_replaced():
    _, original = put("in/a.png", "in/a_x2.png")
    before = original.read_bytes()
    assert batch(out=None, overwrite=True) == {"in/a.png": "left alone", "in/a_x2.png": "skipped"}
    assert original.read_bytes() == before


def test_a_dry_run_tells_and_writes_nothing():
    put("in/a.png")
    Path("in/b.png").touch()
    assert batch(dry_run=True) == {"in/a.png": "planned", "in/b.png": "failed"}
    assert not os.path.exists("out")


def test_a_crash_between_recording_and_publishing_loses_no_claim_to_the_old_result(monkeypatch):
    put("in/a.png")
    batch()
    with monkeypatch.context() as patch:
        patch.setattr(Draft, "publish", lambda _: 1 / 0)
        assert batch(effort="fast") == {"in/a.png": "failed"}
    assert batch(effort="fast") == {"in/a.png": "made"}


def test_what_a_kill_leaves_is_cleared_and_another_runs_draft_is_not():
    put("in/a.png")
    batch()
    with Path("out", RECORD_NAME).open("a") as record:
        record.write('{"result": "b_x')
    for name in ("a_x2.png", "other_x2.png"):
        Path("out", draft_name(name)).touch()
    put("in/b.png")
    assert batch() == {"in/a.png": "up to date", "in/b.png": "made"}
    assert results() == [draft_name("other_x2.png"), "a_x2.png", "b_x2.png"]
    assert set(batch().values()) == {"up to date"}


def test_a_file_that_is_not_what_it_is_named_gets_a_result_of_its_own():
    put("in/a.png")
    saved(Path("in/a.jpg"), np.full((9, 9, 4), 99, np.uint8), format="WEBP")
    assert set(batch(overwrite=True).values()) == {"made"}
    assert results() == ["a.jpg_x2.png", "a_x2.png"]
    assert set(batch().values()) == {"up to date"}


def test_an_edited_result_among_the_inputs_is_an_original():
    put("in/a.png")
    batch(out=None)
    edited = saved(Path("in/a_x2.png"), photo(7, 7))
    assert batch(out=None, overwrite=True) == {"in/a.png": "left alone", "in/a_x2.png": "skipped"}
    assert pixels(edited).shape == (7, 7, 3)


def test_a_run_finds_what_another_has_made_since_it_was_planned():
    put("in/a.png", "in/b.png")
    late = planned()
    batch()
    assert [outcome.status for outcome in run_batch(late)] == ["up to date"] * 2


def test_a_run_that_is_overtaken_in_mid_write_loses_nothing():
    put("in/a.png")
    others = []

    def overtake(*_):
        if not others:
            others.append(batch())

    assert [outcome.status for outcome in run_batch(planned(), overtake)] == ["up to date"]
    assert (others, results()) == ([{"in/a.png": "made"}], ["a_x2.png"])
    assert batch() == {"in/a.png": "up to date"}


def test_a_run_that_is_stopped_leaves_the_draft_of_one_that_goes_on():
    put("in/a.png")

    def stop(*_):
        raise KeyboardInterrupt

    def disturb(_, share):
        if not results()[0].endswith(".png"):
            with pytest.raises(KeyboardInterrupt):
                list(run_batch(planned(), stop))

    assert [outcome.status for outcome in run_batch(planned(), disturb)] == ["made"]
    assert results() == ["a_x2.png"]


def test_a_record_of_version_0_3_still_says_which_results_are_ours():
    put("in/a.png")
    Path("out").mkdir()
    Path("out/a_x2.png").write_bytes(b"an earlier result")
    Path("out", RECORD_NAME).write_text(
        '{"result": "a_x2.png", "source": "../in/a.png", "settings": "5f1c0a7be3d94c21", '
        '"source_stamp": [812, 1767225600000000000], "source_digest": '
        '"0b7e4c1d9a2f48e6b3c5d7f9012468ac", "result_stamp": [17, 1767225601000000000], '
        '"result_digest": "aae15add7d1688e7360a02fbb1284b0e"}\n'
    )
    assert batch() == {"in/a.png": "made"}
    assert pixels("out/a_x2.png").shape == (32, 40, 3)
