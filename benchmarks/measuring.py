"""Pictures to time, and clocks."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
import skimage

from foveate.batch.finding import pictures_in
from foveate.degradation.synthesis import Degrader
from foveate.evaluation.protocol import Pair, make_pair

SAMPLES = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg")
ROUNDS = 3


@dataclass
class Bench:
    folder: Path | None
    peers: list[Path]
    scratch: Path
    photo: Path | None = None
    only: Sequence[str] = ()

    def pairs(self, scale: int) -> list[Pair]:
        paths = (
            pictures_in(str(self.folder))
            if self.folder
            else [Path(skimage.data_dir, name) for name in SAMPLES]
        )
        return [make_pair(Path(path), Degrader(scale)) for path in paths]

    @cached_property
    def originals(self) -> list[np.ndarray]:
        return [pair.original for pair in self.pairs(2)]

    def mosaic(self, width: int, height: int, first: int = 0) -> np.ndarray:
        """The originals side by side: a large picture with as much detail per pixel as theirs."""
        side, first = (
            min(min(picture.shape[:2]) for picture in self.originals),
            first % len(self.originals),
        )
        tiles, out = (
            cycle(self.originals[first:] + self.originals[:first]),
            np.empty((height, width, 3), np.uint8),
        )
        for top in range(0, height, side):
            for left in range(0, width, side):
                cell = out[top : top + side, left : left + side]
                cell[:] = next(tiles)[: cell.shape[0], : cell.shape[1]]
        return out


def megapixels(pictures: Sequence[np.ndarray]) -> float:
    return sum(picture.shape[0] * picture.shape[1] for picture in pictures) / 1e6


def race(
    runners: Sequence[Callable[[np.ndarray], object]], pictures: Sequence[np.ndarray]
) -> list[float]:
    """Each runner's seconds per megapixel. They take turns; each picture's best round counts."""
    times = np.empty((ROUNDS, len(pictures), len(runners)))
    for index in np.ndindex(times.shape):
        start = time.perf_counter()
        runners[index[2]](pictures[index[1]])
        times[index] = time.perf_counter() - start
    return (times.min(0).sum(0) / megapixels(pictures)).tolist()


# A child's peak memory starts at its parent's size, so a small go-between starts the real one.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def printed(*arguments: object) -> list[bytes]:
    """The lines that a new interpreter prints, and last the meter's."""
    command = [sys.executable, "-c", _METER, sys.executable, *map(str, arguments)]
    return subprocess.check_output(command).splitlines()


def python(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of a new interpreter."""
    seconds, peak = map(float, printed(*arguments)[-1].split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


@contextmanager
def serving() -> Iterator[tuple[str, int]]:
    """The address, which ends in a slash, and the process id of a new `foveate serve`."""
    command = [sys.executable, "-m", "foveate", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()
