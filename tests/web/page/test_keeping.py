"""No work is lost to a reload, a restart of the server, or a slip of the hand."""

import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from samples import difference, photo
from web.page.browsing import (
    PHONE,
    downloaded,
    drag,
    drawn,
    messages,
    pick,
    posted,
    reload,
    settle,
    show,
    show_subject,
    unfold,
    wait,
)
from web.serving import MISSED, at, encoded, two_balls, until

from foveate.web.stores.saves import Saves

STORED_FILES = """() => new Promise((done) => {
    indexedDB.open("foveate").onsuccess = ({ target }) => {
        const files = target.result.transaction("files").objectStore("files").getAll();
        files.onsuccess = () => done(files.result.map((file) => file.name));
    };
})"""


def stored(page, names):
    wait(page, lambda: sorted(page.evaluate(STORED_FILES)) == names)


def start_a_long_save(page, held):
    held.go.set()
    show(page, {"cat.png": encoded()})
    held.go.clear()
    page.click("#save")
    expect(page.locator("#progress-text")).to_contain_text("50%")


def test_a_reload_or_back_brings_back_pictures_settings_and_strokes(page, server, half_blind):
    show(page, {"first.png": encoded()})
    show_subject(page)
    drag(page, (0.7, 0.5), (0.76, 0.5))
    page.get_by_label("Another factor").fill("1.5")
    page.check("[name=background][value=transparent]")
    stored(page, ["balls.png", "first.png"])
    reload(page)
    expect(page.locator("#name")).to_have_text("balls.png")
    expect(page.locator("[name=view][value=subject]")).to_be_checked()

    page.goto(f"{server.site.address}/static/icon.svg")
    server.stop()
    server.start()
    page.go_back()
    expect(page.locator("#save-all")).to_have_text("All 2 as a zip")
    result = Image.open(downloaded(page).path())
    assert (result.size, at(result, MISSED)[3], result.getpixel((0, 0))[3]) == ((240, 150), 255, 0)


def test_the_browser_keeps_no_removed_picture_nor_a_closed_tabs_for_ever(page, site):
    show(page, {"a.png": encoded(), "b.png": encoded()})
    stored(page, ["a.png", "b.png"])
    page.click("#remove")
    stored(page, ["b.png"])
    later = page.context.new_page()
    later.add_init_script("const now = Date.now(); Date.now = () => now + 8 * 24 * 3600e3")
    later.goto(site.address)
    stored(later, [])
    page.evaluate("dispatchEvent(new Event('focus'))")  # this tab is still open after all
    stored(page, ["b.png"])


def test_where_work_cannot_be_kept_the_page_warns_first(page):
    page.evaluate("() => { IDBObjectStore.prototype.put = () => { throw new Error('full'); }; }")
    show(page, {"cat.png": encoded()})
    messages(page).to_contain_text("reloading the page would lose it")
    page.click("#name")  # a browser warns only on a page that has been touched
    with page.expect_event("dialog") as warning:
        reload(page)
    assert warning.value.type == "beforeunload"
    messages(page).to_contain_text("cat.png: the browser did not keep it")


def test_a_save_goes_on_through_a_reload_and_is_delivered(page, held):
    saves = posted(page, "/saves")
    start_a_long_save(page, held)
    reload(page)
    expect(page.locator("#progress-text")).to_contain_text("50%")
    with page.expect_download() as download:
        held.go.set()
    assert (Image.open(download.value.path()).size, len(saves)) == ((96, 80), 1)
    messages(page).to_contain_text("Saved cat_x2.png")


def test_a_save_whose_page_stays_away_is_cancelled(page, site, held, monkeypatch):
    expire = Saves.expire
    monkeypatch.setattr(Saves, "expire", lambda *given: expire(*given[:2], given[2] and 0))
    start_a_long_save(page, held)
    page.goto(f"{site.address}/api/choices")
    until(lambda: held.stopped == held.started)
    page.go_back()
    messages(page).to_contain_text("the save was lost because the page was left")


def test_a_restart_during_a_save_is_told_and_saving_works_again(page, server, held):
    start_a_long_save(page, held)
    server.stop()
    messages(page).to_contain_text("No answer from the server")
    held.go.set()
    server.start()
    messages(page).to_have_text(
        "Nothing was saved: the save was lost because the server stopped. Save again.\u00d7"
    )
    assert downloaded(page).suggested_filename == "cat_x2.png"
    messages(page).not_to_contain_text("lost")


def test_after_a_restart_the_view_catches_up_by_itself(page, server):
    show(page, {"cat.png": encoded(photo(700, 100))})
    server.stop()
    page.keyboard.press("1")
    page.get_by_label("1\u00d7").check()
    messages(page).to_contain_text("No answer from the server")
    expect(page.locator("#state")).to_have_text("No server")
    expect(page.locator("#sizes")).to_have_text("700 \u00d7 100")
    server.start()
    expect(page.locator("#sizes")).to_contain_text("→ 700")
    page.keyboard.press("1")
    before = drawn(page, "under").convert("RGB")
    left = (700 - before.width) // 2
    assert difference(before, photo(700, 100)[:, left : left + before.width]).max() == 0
    messages(page).to_be_empty()
    expect(page.locator("#state")).to_have_text("Exact")
    expect(page.locator("#save")).to_be_enabled()


def test_the_second_picture_survives_a_restart_and_a_reload(page, server, half_blind):
    show(page, {"balls.png": encoded(two_balls())})
    unfold(page, "Effect")
    page.select_option("[name=effect]", "compose")
    pick(page, {"wall.png": encoded(photo(60, 90))}, "#onto-picker")
    settle(page)
    server.stop()
    server.start()
    assert Image.open(downloaded(page).path()).size == (120, 180)
    reload(page)
    assert drawn(page).size == (120, 180)


@pytest.mark.parametrize("twice", ["click", "Enter"])
def test_asking_twice_to_save_gives_one_file(page, held, twice):
    saves = posted(page, "/saves")
    pick(page, {"cat.png": encoded()})
    if twice == "click":
        page.dblclick("#save")
    else:
        page.locator("#save:enabled").press("Enter")
        page.keyboard.press("Enter")
    expect(page.locator("#progress-text")).to_contain_text("50%")
    with page.expect_download():
        held.go.set()
    assert len(saves) == 1


def test_a_stroke_that_leaves_the_picture_paints_nothing_across_it(page, half_blind):
    outlines = posted(page, "/outline")
    show_subject(page)
    drag(page, (0.1, 0.2), (0.1, -0.2), (0.9, -0.2), (0.9, 0.2))
    settle(page)
    out, back = (np.array(stroke["points"]) for stroke in outlines[-1]["strokes"])
    assert np.allclose([out[0], out[-1]], [(0.1, 0.2), (0.1, 0)], atol=0.03)
    assert np.allclose([back[0], back[-1]], [(0.9, 0), (0.9, 0.2)], atol=0.03)
    page.keyboard.press("Control+z")  # it was one gesture
    expect(page.locator("#undo")).to_be_disabled()


def test_a_lone_picture_is_removed_and_comes_back_with_its_strokes(page, half_blind):
    show_subject(page)
    drag(page, (0.7, 0.5), (0.76, 0.5))
    page.get_by_role("button", name="Remove picture").click()
    expect(page.locator("#welcome")).to_be_visible()
    page.get_by_role("alert").get_by_role("button", name="Undo").click()
    assert at(Image.open(downloaded(page, "#save-mask").path()), MISSED) == 255


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_a_tap_removes_nothing_and_removing_is_undone(page):
    show(page, dict.fromkeys(["a.png", "b.png", "c.png"], encoded()))
    expect(page.locator("#save-all")).to_have_text("All 3 as a zip")
    box = page.get_by_label("b.png").bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] - 5, box["y"] + 5)
    expect(page.locator("#name")).to_have_text("b.png")
    expect(page.locator("#thumbnails li")).to_have_count(3)
    page.tap("#remove")
    page.tap("#remove-all")
    undo, places = page.get_by_role("alert").get_by_role("button", name="Undo"), []
    for text, count in (("Removed 2 pictures", 2), ("Removed b.png", 3)):
        messages(page).to_contain_text(text)
        places.append(undo.bounding_box())
        undo.tap()
        expect(page.locator("#thumbnails li")).to_have_count(count)
    assert places[0] == places[1]
    with zipfile.ZipFile(downloaded(page, "#save-all").path()) as archive:
        assert archive.namelist() == ["a_x2.png", "b_x2.png", "c_x2.png"]
