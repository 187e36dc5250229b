"""One file through the library, in a process of its own: `SOURCE TARGET SETTINGS_AS_JSON`.

It prints each stage's seconds, and the peak megabytes by its end. The work is done twice, and
the second time counts, as in a program that has already loaded its models.
"""

import json
import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveate.io.encoders.encoding import OutputFrame
from foveate.io.encoders.writing import write
from foveate.options import Options
from foveate.options.effect import Effect
from foveate.options.output import Output
from foveate.pipeline.files import Conversion
from foveate.pipeline.segment import segment

REPEATED_UNDER = 20  # seconds; beside more, loading is nothing


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def run(source: Path, target: Path, settings: dict) -> dict[str, tuple[float, float]]:
    stages, last = {}, time.perf_counter()

    def ended(stage: str, seconds: float | None = None) -> None:
        nonlocal last
        now = time.perf_counter()
        stages[stage], last = (now - last if seconds is None else seconds, peak_megabytes()), now

    conversion = Conversion.of(source, Options(**settings), Output())
    frame = next(conversion.picture.frames(rgb=conversion.rgb))
    ended("read")
    if conversion.options.subject and conversion.options.solver != "exact":
        found = segment(frame.layer, conversion.options, frame.metadata.profile)
        conversion = replace(conversion, options=replace(conversion.options, subject=found))
    ended("find")
    plan = conversion.plan(frame)
    ended("plan")
    rendering = 0.0

    def strips() -> Iterator[np.ndarray]:
        nonlocal rendering
        start = time.perf_counter()
        for strip in plan.strips():
            rendering += time.perf_counter() - start
            yield strip
            start = time.perf_counter()

    output_frame = OutputFrame(
        plan.size, plan.result.channels, plan.result.dtype, strips(), frame.metadata
    )
    with target.open("w+b") as file:
        write(file, iter([output_frame]), conversion.encoding)
    writing = time.perf_counter() - last - rendering  # what rendering did not hide
    ended("render", rendering)
    ended("write", writing)
    return stages


if __name__ == "__main__":
    source, target, settings = Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
    if "onto" in settings:
        settings["effect"] = Effect(settings["effect"], onto=settings.pop("onto"))
    first = run(source, target, settings)
    slow = sum(seconds for seconds, _ in first.values()) > REPEATED_UNDER
    second = first if slow else run(source, target, settings)
    print(json.dumps({stage: (second[stage][0], first[stage][1]) for stage in first}))
