"""Each control reaches the preview, the command and the saved file."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from samples import difference, photo
from web.page.browsing import (
    downloaded,
    drag,
    drawn,
    messages,
    pick,
    settle,
    show,
    show_subject,
    unfold,
)
from web.serving import FOUND, MISSED, OWN_MODEL, at, encoded, two_balls

import foveate
from foveate.web.settings import OwnModel


def command(page):
    return expect(page.locator("#command"))


def saved(page):
    """The file, which must be what is on show."""
    shown, result = drawn(page), Image.open(downloaded(page).path())
    assert difference(shown.convert("RGB"), result.convert("RGB")).max() == 0
    return result


def test_a_factor_shows_as_it_is_typed_and_may_have_a_comma(page):
    show(page, {"cat.png": encoded()})
    field = page.get_by_label("Another factor")
    field.press_sequentially("1,5")
    expect(page.locator("#sizes")).to_contain_text("72 \u00d7 60")
    assert saved(page).size == (72, 60)
    field.fill("1,5,")
    messages(page).to_have_text("Type a factor such as 1.5.")
    expect(page.locator("#save")).to_be_disabled()


def test_a_width_a_height_or_a_print_can_be_asked_for(page):
    show(page, {"cat.png": encoded()})
    expect(page.get_by_label("Save as")).to_be_in_viewport()
    page.select_option("[name=sizing]", "pixels")
    page.get_by_label("Width").fill("120")
    assert saved(page).size == (120, 100)
    page.get_by_label("Height").fill("50")
    assert saved(page).size == (60, 50)
    page.select_option("[name=sizing]", "print")
    page.get_by_label("Dots per inch", exact=True).fill("12")
    page.get_by_label("Unit").select_option("in")
    command(page).to_contain_text("--print-size 10x15in --dpi 12")
    result = saved(page)
    assert (result.size, result.info["dpi"][0]) == ((144, 120), pytest.approx(12, abs=0.1))


def test_the_style_that_auto_chose_is_named_and_another_can_be_chosen(page):
    show(page, {"cat.png": encoded()})
    hint = expect(page.locator("#style-hint"))
    hint.to_have_text(f"Auto chose {foveate.analyse(photo()).style.title()} for this picture.")
    page.select_option("[name=style]", "pixel")
    assert difference(saved(page), photo().repeat(2, 0).repeat(2, 1)).max() == 0
    hint.not_to_contain_text("Auto")
    page.select_option("[name=style]", "auto")
    page.get_by_label("Another factor").fill("0.5")
    hint.to_contain_text("only resampled")


def test_a_model_is_offered_only_by_a_server_that_was_given_one(page, server):
    own = page.locator("[name=style] [value=model]")
    expect(own).to_have_js_property("disabled", True)
    server.stop()
    server.start(model=OwnModel.of(OWN_MODEL))
    page.reload()
    expect(own).to_have_text(f"Your model ({OWN_MODEL.name})")
    show(page, {"cat.png": encoded()})
    page.select_option("[name=style]", "model")
    assert difference(saved(page), foveate.upscale(photo(), 2, model=OWN_MODEL)).max() == 0


def test_the_subject_is_dragged_into_place_on_a_second_picture(page, half_blind):
    def ball():
        red = np.array(drawn(page), int) @ (1, -1, 0, 0) > 100
        return np.argwhere(red).mean(0)[::-1] / (120, 180)

    def sliders():
        return [float(page.input_value(f"[name={name}]")) for name in ("across", "down")]

    show(page, {"balls.png": encoded(two_balls())})
    unfold(page, "Effect")
    page.select_option("[name=effect]", "compose")
    messages(page).to_contain_text("Choose the second picture")
    expect(page.locator("#save")).to_be_disabled()
    pick(page, {"wall.png": encoded(photo(60, 90)[..., 1])}, "#onto-picker")
    start = ball()
    assert np.allclose(sliders(), start, atol=0.02)
    expect(page.locator("#divider")).to_be_hidden()
    page.get_by_role("slider", name="Across").press("ArrowLeft")
    assert np.allclose(ball(), start, atol=0.025)
    drag(page, start, start - (0.1, 0.3))
    assert np.allclose([ball(), sliders()], start - (0.11, 0.3), atol=0.025)

    page.get_by_role("slider", name="Down").press("Home")
    command(page).to_contain_text(f"--onto wall.png --position {sliders()[0]:.3g} 0")
    assert saved(page).size == drawn(page, "under").size == (120, 180)


def test_zooming_and_undoing_need_no_focus(page, half_blind):
    show_subject(page)
    drag(page, (0.7, 0.5), (0.76, 0.5))
    page.check("[name=view][value=result]")
    settle(page)
    page.focus("[name=format]")
    page.keyboard.press("+")
    expect(page.locator("#zoom")).to_have_text("200%")
    command(page).to_contain_text("--mask")
    page.keyboard.press("Control+z")
    command(page).not_to_contain_text("--mask")
    page.get_by_label("Another factor").press_sequentially("1")  # but typing is left alone
    command(page).to_contain_text("--scale 1")


def test_a_listing_has_its_canvas_shadow_and_edge(page, half_blind):
    show(page, {"balls.png": encoded(two_balls())})
    page.select_option("[name=sizing]", "canvas")
    expect(page.locator("[name=background][value=transparent]")).to_be_checked()
    page.get_by_label("Canvas across").fill("90")
    page.get_by_label("Canvas down").fill("70")
    page.check("[name=background][value=colour]")
    page.get_by_label("Shadow").select_option("contact")
    unfold(page, "Subject")
    page.get_by_label("Soften edge").fill("1")
    page.get_by_label("Shrink edge").fill("2")
    unfold(page, "Effort")
    page.get_by_label("Dots per inch in the file").fill("72")
    command(page).to_have_text(
        "foveate upscale balls.png --dpi 72 --canvas 90x70 --subject auto --background '#ffffff' "
        "--shadow contact --feather 1 --shrink 2"
    )
    assert saved(page).size == (90, 70)
    expect(page.locator("#divider")).to_be_hidden()

    page.check("[name=background][value=blur]")  # which rules out the canvas and the shadow
    page.get_by_label("Amount").fill("0.9")
    command(page).to_contain_text("--background blur --blur 0.9 --feather")
    assert saved(page).size == (320, 200)
    page.check("[name=background][value=soft]")
    page.get_by_label("Enlarge it in the Faithful style").check()
    command(page).to_contain_text("--background faithful")


def test_the_plain_brush_changes_only_what_it_covers(page, half_blind):
    show_subject(page)
    page.get_by_label("Spread").uncheck()
    drag(page, (0.7, 0.5), (0.76, 0.5))
    mask = Image.open(downloaded(page, "#save-mask").path())
    assert [at(mask, place) for place in (MISSED, (0.73, 0.65))] == [255, 0]


def test_a_box_says_where_to_look_and_a_click_clears_it(page, half_blind):
    def kept():
        overlay = drawn(page)
        mask = Image.open(downloaded(page, "#save-mask").path())
        places = (FOUND, (0.68, 0.5))
        assert [at(overlay, p)[3] < 100 for p in places] == [at(mask, p) > 127 for p in places]
        return [at(mask, place) > 127 for place in places]

    show_subject(page)
    page.keyboard.press("b")
    drag(page, (0.55, -0.1), (1.1, 1.1))
    command(page).to_contain_text(",0,160,100")
    assert kept() == [False, True]
    drag(page, FOUND)
    command(page).not_to_contain_text("--box")
    assert kept() == [True, False]
