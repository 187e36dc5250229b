"""What the page says is so, and is said for as long as it is so."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from samples import photo
from web.page.browsing import (
    PHONE,
    downloaded,
    drag,
    messages,
    pick,
    place_on_screen,
    posted,
    reload,
    settle,
    show,
    show_subject,
    wait,
)
from web.serving import MISSED, encoded, two_balls

CLEAR = encoded(np.dstack([photo(), np.full((40, 48), 99, np.uint8)]))


def nothing_found():
    picture = two_balls()
    picture[:, :80] = picture[0, 0]
    return picture


def test_no_subject_is_told_in_both_views_until_one_is_painted(page, half_blind):
    show(page, {"one.png": encoded(nothing_found())})
    page.check("[name=background][value=blur]")
    messages(page).to_contain_text("one.png: no subject found")
    page.get_by_role("button", name="Paint one").click()
    messages(page).to_have_text("one.png: no subject found; paint on one with Keep")
    expect(page.locator("#state")).to_have_text("No subject")
    drag(page, (0.7, 0.5), (0.76, 0.5))
    for view in ("subject", "result"):
        page.check(f"[name=view][value={view}]")
        settle(page)
        messages(page).to_be_empty()
        expect(page.locator("#state")).to_have_text("Exact")


def test_a_note_goes_with_its_picture_and_its_cause(page):
    show(page, {"clear.png": CLEAR, "cat.png": encoded()})
    page.get_by_label("Save as").select_option("jpeg")
    messages(page).to_contain_text("clear.png: JPEG has no transparency")
    page.get_by_label("cat.png").click()
    settle(page)
    messages(page).to_be_empty()
    page.get_by_label("clear.png").click()
    downloaded(page)
    messages(page).to_contain_text("Saved clear_x2.jpg")
    assert page.get_by_text("flattened on white").count() == 1
    told, stage = (page.locator(part).bounding_box() for part in ("#messages", "#stage"))
    assert told["x"] >= stage["x"] + stage["width"]
    page.get_by_label("Save as").select_option("png")
    settle(page)
    messages(page).to_be_empty()


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_a_zip_that_left_a_picture_out_says_so_on_screen(page, half_blind):
    show(page, {"balls.png": encoded(two_balls()), "one.png": encoded(nothing_found())})
    page.tap("[name=background][value=transparent]")
    with page.expect_download():
        page.tap("#save-all")
    for text in ("Saved only 1 of 2 pictures, as foveate.zip", "one.png: no subject found"):
        expect(page.get_by_text(text)).to_be_in_viewport(ratio=1)
    expect(page.locator("#stage")).to_be_in_viewport(ratio=1)

    page.get_by_label("one.png").tap()
    page.get_by_role("button", name="Paint one").tap()
    expect(page.locator("#state")).to_have_text("No subject")
    page.touchscreen.tap(*place_on_screen(page, MISSED))
    downloaded(page, "#save-all")
    messages(page).to_contain_text("Saved 2 pictures as foveate.zip")


def test_bad_files_are_named_and_left_out_and_names_stay_text(page):
    marked = "<img src=x onerror=document.title=1>"
    files = {f"{marked}.txt": b"words", "cut.png": encoded()[:-900], f"{marked}.png": encoded()}
    outlines = posted(page, "/outline")
    pick(page, files | {"late.png": files["cut.png"], "good.png": encoded()})
    expect(page.locator("#save-all")).to_have_text("All 2 as a zip")
    for text in (f"{marked}.txt: is not a JPEG, PNG", "cut.png: is damaged", "late.png: is dam"):
        messages(page).to_contain_text(text)
    settle(page)
    expect(page.locator("#name")).to_have_text(f"{marked}.png")
    expect(page.locator("#command")).to_contain_text(f"'{marked}.png'")
    assert (len(outlines), page.locator("img[src=x]").count()) == (1, 0)


def test_the_command_names_the_file_as_it_is(page):
    show(page, {"Scan 10:42.png": encoded()})
    expect(page.locator("#command")).to_have_text("foveate upscale 'Scan 10:42.png' --scale 2")
    assert downloaded(page).suggested_filename == "Scan 10_42_x2.png"


def test_pictures_are_seen_to_arrive_and_are_scrolled_to(page):
    show(page, {f"{index}.png": encoded(photo(8, 8)) for index in range(8)})
    late = []
    page.route("**/api/pictures?name=new.png", lambda route: late.append(route))
    pick(page, {"new.png": encoded()})
    wait(page, lambda: late)
    messages(page).to_have_text("Adding new.png…")
    expect(page.get_by_label("new.png")).to_be_in_viewport(ratio=1)
    late[0].continue_()
    expect(page.locator("#name")).to_have_text("new.png")
    messages(page).to_be_empty()


def test_the_last_stroke_is_told_and_no_more_are_taken(page, half_blind):
    show_subject(page)
    drag(page, MISSED)
    page.evaluate("""() => addEventListener("pagehide", () => {
        const stored = JSON.parse(sessionStorage.foveate);
        const [picture] = stored.snapshot.album.pictures;
        picture.edits = Array(199).fill(picture.edits[0]);
        sessionStorage.foveate = JSON.stringify(stored);
    })""")
    reload(page)
    settle(page)
    outlines = posted(page, "/outline")
    for _ in range(2):
        drag(page, (0.7, 0.5), (0.76, 0.5))
    settle(page)
    assert [len(asked["strokes"]) for asked in outlines] == [200]
    messages(page).to_have_text(
        "balls.png: it has 200 strokes, the most that it can; undo some to paint more"
    )
    page.click("#undo")
    messages(page).to_be_empty()


def test_an_animation_is_offered_no_brush(page, half_blind):
    frames = {"save_all": True, "append_images": [Image.fromarray(two_balls()[:, ::-1])]}
    show(page, {"moving.gif": encoded(two_balls(), "GIF", **frames)})
    page.check("[name=view][value=subject]")
    settle(page)
    messages(page).to_contain_text("only a still picture can be painted on")
    expect(page.locator("#tools")).to_be_hidden()
    drag(page, (0.7, 0.5), (0.76, 0.5))
    assert page.locator("#undo").is_disabled()


def test_the_effort_view_is_explained(page):
    show(page, {"cat.png": encoded()})
    explanation = expect(page.get_by_text("where the upscaler spends its time"))
    explanation.to_be_hidden()
    page.check("[name=view][value=effort]")
    explanation.to_be_visible()
