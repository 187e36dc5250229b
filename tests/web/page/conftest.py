"""The page in headless Chromium, or with FOVEATE_TEST_BROWSER=firefox in Firefox.

Playwright 1.63 can drive Firefox ESR 153. Playwright 1.66 sends it a command that it lacks.
"""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from web.page.browsing import ready
from web.serving import serving

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    name = os.environ.get("FOVEATE_TEST_BROWSER", "chromium")
    if not (path := shutil.which(name) or shutil.which(f"{name}-browser")):
        pytest.skip(f"the page's tests need {name} on the PATH")
    with sync_playwright() as playwright:
        if name == "firefox":
            keep_focus = {"browser.download.alwaysOpenPanel": False}
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=keep_focus
            )
        else:
            yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def page(browser, site, random_backbone, request):
    """Script errors, and requests to anywhere else, fail the test."""
    errors, requests = [], []
    device = {"viewport": {"width": 900, "height": 660}} | getattr(request, "param", {})
    if device.get("has_touch") and browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap in Firefox")
    with browser.new_context(**device) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(site.address)
        ready(page)
        yield page
    assert not errors
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requests)


@pytest.fixture
def screenshots(browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("in Firefox, Playwright's screenshots break the page's security policy")


class Restartable:
    """A server that comes back at the same address, with nothing that it held."""

    def __init__(self, folders):
        self.folders, self.port, self.running = folders, 0, ExitStack()

    def start(self, **settings):
        folder = self.folders.mktemp("site")
        self.site = self.running.enter_context(serving(folder, port=self.port, **settings))
        self.port = self.site.client.base_url.port

    def stop(self):
        self.running.close()


@pytest.fixture
def server(page, tmp_path_factory):
    """The page's own, which the test may stop and start."""
    server = Restartable(tmp_path_factory)
    server.start()
    page.goto(server.site.address)
    ready(page)
    yield server
    server.stop()
