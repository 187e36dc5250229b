"""What the tests do in a browser, and what they read off the page."""

import base64
import json

from playwright.sync_api import expect
from web.serving import encoded, opened, two_balls, until

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True}


def ready(page):
    page.wait_for_selector("body[data-ready]")


def reload(page):
    page.reload()
    ready(page)


def wait(page, condition):
    """Playwright hears of events only while it is being asked something."""
    until(lambda: page.title() and condition())


def pick(page, files, picker="#picker"):
    given = [
        {"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()
    ]
    page.set_input_files(picker, given)


def show(page, files):
    """Add these, and wait until the first is exact."""
    pick(page, files)
    expect(page.locator("#name")).to_have_text(next(iter(files)))
    settle(page)


def show_subject(page, picture=None):
    show(page, {"balls.png": encoded(two_balls() if picture is None else picture)})
    page.check("[name=view][value=subject]")
    settle(page)


def unfold(page, summary):
    page.locator("summary", has_text=summary).click()


def settle(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator("#stage")).to_have_attribute("data-state", "exact")


def messages(page):
    return expect(page.get_by_role("alert"))


def drawn(page, canvas="over"):
    """The part of a canvas that has anything on it."""
    settle(page)
    address = page.evaluate(f"document.getElementById('{canvas}').toDataURL()")
    image = opened(base64.b64decode(address.partition(",")[2]))
    return image.crop(image.getbbox())


def downloaded(page, button="#save"):
    with page.expect_download() as download:
        page.locator(f"{button}:enabled:visible").press("Enter")
    return download.value


def posted(page, ending):
    """A list that gains the JSON of each request to such an address.

    It is read in the page, because Firefox's driver does not report bodies.
    """
    bodies = []
    page.expose_function("sent", lambda body: bodies.append(json.loads(body)))
    listening = f"""{{
        const plain = fetch;
        window.fetch = (address, request) => {{
            if (address.endsWith("{ending}")) sent(request.body);
            return plain(address, request);
        }};
        null;
    }}"""
    page.add_init_script(listening)
    page.evaluate(listening)
    return bodies


def place_on_screen(page, shares):
    box = page.locator("#paper").bounding_box()
    return box["x"] + shares[0] * box["width"], box["y"] + shares[1] * box["height"]


def drag(page, *places):
    """Through these shares of the picture."""
    first, *rest = (place_on_screen(page, place) for place in places)
    page.mouse.move(*first)
    page.mouse.down()
    for place in rest:
        page.mouse.move(*place, steps=3)
    page.mouse.up()
