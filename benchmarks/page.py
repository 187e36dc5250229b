"""The page, through a real browser, and its server under load."""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import httpx
import numpy as np
import psutil
from PIL import Image, ImageFilter

from benchmarks.measuring import ROUNDS, Bench, serving

WINDOW = {"width": 1440, "height": 900}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CLIENTS, SECONDS = 20, 60

# From the user's last act to the end of the frame in which the stage says it has drawn something.
_CLOCK = """() => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  const stage = document.getElementById("stage");
  for (const kind of ["change", "pointerup", "keydown"]) {
    addEventListener(kind, ({ timeStamp }) => (window.clock = { began: timeStamp }), true);
  }
  new MutationObserver(() => {
    const [state, clock] = [stage.dataset.state, window.clock];
    if (state === "failed") clock.failed = document.getElementById("messages").textContent;
    if (state === "waiting") clock.heard = true; // until then, the last picture is being drawn
    else if (clock.heard) setTimeout(() => {
      clock.shown ??= performance.now() - clock.began;
      if (state === "exact") clock.exact ??= performance.now() - clock.began;
    });
  }).observe(stage, { attributeFilter: ["data-state"] });
}"""


def reacting(bench: Bench) -> None:
    """Seconds until a change shows in a 12-megapixel photo: the median, and the worst."""
    with serving() as (address, _), _browsing(address) as page:

        def report(title: str, acts: list[Callable[[], object]], until: str = "shown") -> None:
            times = [_timed(page, act, until) for act in acts]
            print(f"  {title:44} {median(times):5.2f} {max(times):5.2f}", flush=True)

        def choosing(name: str, *values: str) -> list[Callable[[], object]]:
            return [partial(_choose, page, name, value) for value in values] * ROUNDS

        _warm_up(page, bench)
        opening = partial(page.set_input_files, "#picker", _photo(bench, 4000, 3000))
        report("opening it", [opening])
        for place, key in (("whole", "0"), ("at 1:1", "1")):
            page.press("#stage", key)
            report(f"{place}: scale", choosing("scale", "4", "3", "2"))
            report(f"{place}: effort", choosing("effort", "best", "fast", "balanced"))
        report(
            "at 1:1: effort, until all is exact", choosing("effort", "best", "balanced"), "exact"
        )
        page.press("#stage", "0")
        report("the view of the subject, found ahead", choosing("view", "subject")[:1])
        strokes = [partial(_stroke, page, index) for index in range(9)]
        report("the first stroke", strokes[:1])
        report("a stroke", strokes[1:])
        report("undoing one", [partial(page.keyboard.press, "Control+z")] * 8)
        report("back to the comparison", choosing("view", "result")[:1])
        for place, key in (("whole", "0"), ("at 1:1", "1")):
            page.press("#stage", key)
            backgrounds = choosing("background", "blur", "transparent", "colour", "soft")
            report(f"{place}: background", backgrounds)
            report(f"{place}: effect", choosing("effect", "zoom-blur", "pop-up", "emboss"))
        report("the view of effort", choosing("view", "effort")[:1])
        _choose(page, "view", "result")
        report("opening another, with a subject to find", [opening])


def by_size(bench: Bench) -> None:
    """Seconds from picking a JPEG to its first view and its exact view, and to save it at x2."""
    for width, height in ((160, 120), (1155, 866), (4000, 3000)):
        with serving() as (address, pid), _browsing(address) as page:
            _warm_up(page, bench, subject=False)
            pick = partial(page.set_input_files, "#picker", _photo(bench, width, height))
            exact, shown = _timed(page, pick, "exact"), page.evaluate("clock.shown") / 1000
            start, peak = time.perf_counter(), 0.0
            with page.expect_download() as download:
                page.click("#save")
                while not download.is_done():
                    peak = max(peak, _megabytes(pid))
                    page.wait_for_timeout(20)
            download.value.path()
            print(
                f"  {width}x{height}: first {shown:.2f}, exact {exact:.2f}, "
                f"saved {time.perf_counter() - start:.2f}; the server held {peak:.0f} MB"
            )


def under_load(bench: Bench) -> None:
    """Twenty clients for a minute upload, look, change settings and save, as fast as they may."""
    files = [_photo(bench, *size).read_bytes() for size in ((400, 300), (1155, 866), (4000, 3000))]
    with serving() as (address, pid), ThreadPoolExecutor(CLIENTS) as pool:
        warming = f"{address}api/upscale?subject=auto&background=blur"
        httpx.post(warming, content=files[1], timeout=600, trust_env=False).raise_for_status()
        start, memory = time.monotonic(), [0.0] * 4
        clients = [
            pool.submit(_client, address, files, Random(seed), start + SECONDS)
            for seed in range(CLIENTS)
        ]
        while not all(client.done() for client in clients):
            quarter = min(int(4 * (time.monotonic() - start) / SECONDS), 3)
            memory[quarter] = max(memory[quarter], _megabytes(pid))
            time.sleep(0.05)
    answers = [answer for client in clients for answer in client.result()]
    counts = Counter(status for status, _ in answers)
    print(f"  answers by status: {dict(sorted(counts.items()))}")
    print(f"  the slowest took {max(seconds for _, seconds in answers):.1f} s")
    print(f"  peak memory in each quarter: {', '.join(f'{peak:.0f}' for peak in memory)} MB")


def _client(address: str, files: list[bytes], random: Random, end: float) -> list[tuple]:
    """The status and seconds of each request. One that gets no answer raises."""
    answers = []

    def ask(method: str, path: str, **request: Any) -> Any:
        answer = client.request(method, f"{address}api/{path}", **request)
        answers.append((answer.status_code, answer.elapsed.total_seconds()))
        time.sleep(float(answer.headers.get("retry-after", 0)))
        return answer.json() if answer.status_code in (201, 202) else None

    with httpx.Client(timeout=120, trust_env=False) as client:
        while time.monotonic() < end:
            ask("POST", "upscale", content=files[0])
            if not (picture := ask("POST", "pictures", content=random.choice(files))):
                continue
            id, size = picture["id"], (2 * picture["width"], 2 * picture["height"])
            for _ in range(4):
                settings = {"effort": random.choice(["fast", "balanced", "best"])}
                if random.random() < 0.2:
                    settings |= {"subject": "auto", "background": "blur"}
                left, top = (random.randrange(side - 500) for side in size)
                wishes = (
                    {"size": size, "area": (left, top, left + 500, top + 500)},
                    {"size": (1000, 750), "draft": True},
                )
                wish = random.choice(wishes) | {"settings": settings}
                ask("POST", f"pictures/{id}/view", json=wish)
            if save := ask("POST", "saves", json={"pictures": [{"id": id}]}):
                time.sleep(2)
                ask("DELETE", f"saves/{save['id']}")
    return answers


def _photo(bench: Bench, width: int, height: int) -> Path:
    """One original stretched, so that there is a subject, with the fine detail of a mosaic."""
    mosaic, path = bench.mosaic(width, height), bench.scratch / f"page-{width}.jpg"
    smooth = Image.fromarray(mosaic).filter(ImageFilter.BoxBlur(2))
    scene = np.array(Image.fromarray(bench.originals[0]).resize((width, height)), np.int16)
    Image.fromarray((scene + mosaic - smooth).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


@contextmanager
def _browsing(address: str) -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*OFFLINE, "--disable-gpu"]
        )
        page = browser.new_page(viewport=WINDOW)
        page.on("dialog", lambda dialog: dialog.accept())
        page.set_default_timeout(120_000)
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        page.evaluate(_CLOCK)
        yield page


def _warm_up(page: Any, bench: Bench, *, subject: bool = True) -> None:
    """On another picture, so that compiling and downloading are not timed."""
    _timed(page, partial(page.set_input_files, "#picker", _photo(bench, 300, 225)), "exact")
    if subject:
        _timed(page, partial(_choose, page, "view", "subject"), "exact")
        _timed(page, partial(_stroke, page, 0), "exact")
        _timed(page, partial(_choose, page, "view", "result"), "exact")
        _timed(page, partial(_choose, page, "effect", "zoom-blur"), "exact")
    # A reload would bring everything back.
    page.evaluate("addEventListener('pagehide', () => sessionStorage.clear())")
    page.reload()
    page.wait_for_selector("body[data-ready]")
    page.evaluate(_CLOCK)


def _timed(page: Any, act: Callable[[], object], until: str) -> float:
    """The server is still refining the last change when the next one comes."""
    page.wait_for_timeout(200)
    act()
    page.wait_for_function(f"() => clock.{until} || clock.failed", polling=50)
    if failure := page.evaluate("clock.failed"):
        raise RuntimeError(failure)
    return page.evaluate(f"clock.{until}") / 1000


def _choose(page: Any, name: str, value: str) -> None:
    if name == "effect":
        page.select_option("[name=effect]", value)
    else:
        page.check(f"[name={name}][value='{value}']")


def _stroke(page: Any, index: int) -> None:
    """A tenth of the picture's width."""
    box = page.locator("#paper").bounding_box()
    x = box["x"] + box["width"] * (0.1 + 0.33 * (index % 3))
    y = box["y"] + box["height"] * (0.2 + 0.08 * index)
    page.check(f"[name=tool][value={'remove' if index % 2 else 'keep'}]")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + box["width"] / 10, y, steps=8)
    page.mouse.up()


def _megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6
