"""Looking at results, correcting subjects and saving."""

import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from samples import as_viewed, difference, photo
from web.page.browsing import downloaded, drag, drawn, pick, posted, settle, unfold, wait
from web.serving import FOUND, MISSED, at, encoded, opened, two_balls, until

from foveate.io.metadata import profiles


@pytest.mark.parametrize("page", [{"device_scale_factor": 1.5}], indirect=True)
def test_what_is_shown_is_what_is_downloaded(page):
    sideways = Image.Exif()
    sideways[274] = 6
    wide = profiles.matrix_profile(profiles.P3, None)
    pick(page, {"cat.png": encoded(photo(120, 90), exif=sideways, icc_profile=wide)})
    settle(page)
    page.get_by_label("3×").check()  # noqa: RUF001
    page.press("#stage", "1")
    shown = drawn(page)
    expect(page.locator("#command")).to_have_text("foveate upscale cat.png --scale 3")
    download = downloaded(page, "#save")
    result = Image.open(download.path())
    assert (download.suggested_filename, result.size) == ("cat_x3.png", (270, 360))
    assert difference(shown.convert("RGB"), as_viewed(result)).max() <= 2  # two colour engines
    assert difference(shown.convert("RGB"), result).max() > 5


def test_a_large_picture_is_drafted_then_exact_wherever_it_is_panned(page):
    wishes = posted(page, "/view")
    pick(page, {"large.png": encoded(photo(700, 500))})
    unfold(page, "Effort")
    page.get_by_label("Fast").check()
    settle(page)
    assert next(asked for asked in wishes if asked["layer"] == "result")["draft"]
    result = np.array(Image.open(downloaded(page, "#save").path()))

    wishes.clear()
    page.press("#stage", "1")
    width, height = drawn(page).size
    asked = [asked["area"] for asked in wishes if asked["layer"] == "result"]
    assert sum((r - left) * (b - top) for left, top, r, b in asked) < 1.15 * width * height
    left, top = (1400 - width) // 2 + 80, (1000 - height) // 2 + 50
    page.keyboard.press("ArrowRight")
    page.mouse.move(100, 300)
    page.mouse.down()
    page.mouse.move(100, 250)
    page.mouse.up()
    window = result[top : top + height, left : left + width]
    assert difference(drawn(page).convert("RGB"), window).max() == 0

    for _ in range(3):
        page.keyboard.press("+")
    expect(page.locator("#zoom")).to_have_text("800%")
    row = np.array(drawn(page))[9]
    edges = np.flatnonzero(np.diff(row, axis=0).any(1))
    assert len(edges) > 20
    assert len(set(edges % 8)) == 1  # every pixel is a square


def test_the_divider_follows_the_pointer_and_the_keys(page, screenshots):
    pick(page, {"cat.png": encoded(photo(200, 150))})
    unfold(page, "Effort")
    page.get_by_label("Fast").check()
    after, before = (np.array(drawn(page, canvas))[..., :3] for canvas in ("over", "under"))
    assert difference(after, before).mean() > 0.5

    def on_screen():
        box = page.locator("#paper").bounding_box()
        return np.array(opened(page.screenshot(clip=box)).convert("RGB"))[:60]

    divider = page.get_by_role("slider", name="Divider")
    divider.hover()
    page.mouse.down()
    page.mouse.move(29, 300)
    page.mouse.up()
    expect(divider).to_have_attribute("aria-valuenow", "5")
    assert difference(on_screen(), after[1:61, 1:-1]).max() == 0
    divider.press("End")
    assert difference(on_screen(), before[1:61, 1:-1]).max() == 0


def test_a_stroke_changes_the_mask_and_can_be_undone(page, half_blind):
    def dimmed():
        overlay = drawn(page)
        return [at(overlay, place)[3] > 100 for place in (FOUND, (0.73, 0.65))]

    pick(page, {"balls.png": encoded(two_balls())})
    page.check("[name=view][value=subject]")
    assert dimmed() == [False, True]
    drag(page, (0.7, 0.5), (0.76, 0.5))
    assert dimmed() == [False, False]
    expect(page.locator("#command")).to_contain_text("--mask balls_matte.png")
    assert at(Image.open(downloaded(page, "#save-mask").path()), MISSED) == 255

    page.keyboard.press("Control+z")
    assert dimmed() == [False, True]
    page.keyboard.press("Control+Shift+z")
    assert dimmed() == [False, False]

    page.focus("#stage")  # and the same by keyboard, starting where the pointer was
    page.keyboard.press("r")
    for _ in range(9):
        page.keyboard.press("ArrowLeft")
    page.keyboard.press("Shift+ArrowLeft")
    assert dimmed() == [True, False]

    page.check("[name=background][value=transparent]")
    result = Image.open(downloaded(page, "#save").path())
    assert [at(result, place)[3] for place in (FOUND, MISSED)] == [0, 255]


def test_dropped_and_pasted_pictures_are_saved_as_one_zip(page, site):
    arrive = """([kind, name, bytes]) => {
        const files = new DataTransfer();
        files.items.add(new File([Uint8Array.from(bytes)], name));
        const carried = kind === "drop" ? { dataTransfer: files } : { clipboardData: files };
        document.dispatchEvent(Object.assign(new Event(kind), carried));
    }"""
    with page.expect_response("**/api/pictures?*") as upload:
        page.evaluate(arrive, ["drop", "a.png", list(encoded())])
    page.evaluate(arrive, ["paste", "b.png", list(encoded())])
    expect(page.locator("#thumbnails img[src]")).to_have_count(2)
    site.client.delete(f"/api/pictures/{upload.value.json()['id']}")  # as when the store is full
    with zipfile.ZipFile(downloaded(page, "#save-all").path()) as archive:
        assert archive.namelist() == ["a_x2.png", "b_x2.png"]


def test_a_zip_waits_for_pictures_that_are_still_arriving(page):
    late = []
    page.route("**/api/pictures?name=c.png", lambda route: late.append(route))
    pick(page, dict.fromkeys(["a.png", "b.png", "c.png"], encoded()))
    wait(page, lambda: late)
    with page.expect_download() as download:
        page.click("#save-all")
        late[0].continue_()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert len(archive.namelist()) == 3


def test_stale_views_and_cancelled_saves_stop_on_the_server(page, held):
    pick(page, {"cat.png": encoded()})
    wait(page, lambda: held.started == 1)
    unfold(page, "Effort")
    page.get_by_label("Best").check()
    until(lambda: (held.started, held.stopped) == (2, 1))
    page.click("#save")
    expect(page.locator("#progress-text")).to_contain_text("50%")
    page.press("#cancel", "Enter")
    until(lambda: held.stopped == 2)
    expect(page.locator("#save")).to_be_focused()
    expect(page.get_by_role("alert")).to_contain_text("Cancelled. Nothing was saved.")
    held.go.set()
    settle(page)


def test_it_fits_a_narrow_window(page, half_blind):
    page.set_viewport_size({"width": 340, "height": 640})
    pick(page, {"a long name " * 9 + ".png": encoded(two_balls())})
    page.check("[name=view][value=subject]")
    settle(page)
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    outside = """[...document.querySelectorAll("button, label, select, code")]
        .map((control) => [control.outerHTML, control.getBoundingClientRect()])
        .filter(([, box]) => box.left < 0 || box.right > innerWidth)"""
    assert page.evaluate(outside) == []


def test_it_is_light_or_dark_as_the_system_is(page, screenshots):
    corners = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        corners[scheme] = opened(page.screenshot()).getpixel((2, 2))[0]
    assert corners["dark"] < 60 < 200 < corners["light"]


def test_a_page_from_another_origin_can_neither_embed_nor_send(browser, site, site_with):
    target = site_with()
    thumbnail = f"{target.address}/api/pictures/{target.upload()}/thumbnail"
    page = browser.new_page(bypass_csp=True)
    attempt = """async ([thumbnail, inbox, bytes]) => {
        const body = Uint8Array.from(bytes);
        await fetch(inbox, { method: "POST", mode: "no-cors", body }).catch(() => {});
        const image = Object.assign(new Image(), { src: thumbnail });
        return image.decode().then(() => true, () => false);
    }"""
    for origin, embedded, files in ((site, False, 1), (target, True, 2)):
        page.goto(f"{origin.address}/api/choices")
        arguments = [thumbnail, f"{target.address}/api/pictures", list(encoded())]
        assert page.evaluate(attempt, arguments) == embedded
        assert len(list(target.folder.iterdir())) == files
    page.close()
