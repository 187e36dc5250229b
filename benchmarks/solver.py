"""The library, on arrays."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import foveate
from benchmarks.measuring import Bench, race
from benchmarks.peers import STAND_INS, Network, network, stand_in
from foveate.evaluation.protocol import Pair
from foveate.evaluation.scores import psnr, studio_luma
from foveate.image.layers import converted
from foveate.options import TOLERANCES

UNESTIMATED = {"sharpness": 0, "denoise": 0, "deblock": 0}  # the peers estimate nothing either


def ours(scale: int, **settings: object) -> Network:
    return partial(foveate.upscale, scale=scale, **({"threads": 1} | settings))


def quality(run: Network, pairs: list[Pair], scale: int) -> float:
    results = (run(pair.reduced) for pair in pairs)
    rounded = (
        result if result.dtype == np.uint8 else converted(result.clip(0, 1), np.uint8)
        for result in results
    )
    return float(
        np.mean(
            [
                psnr(studio_luma(result, scale), studio_luma(pair.original, scale))
                for result, pair in zip(rounded, pairs, strict=True)
            ]
        )
    )


def against_peers(bench: Bench) -> None:
    """seconds per input megapixel on one thread, and ours as a share of the peer's"""
    contests = [(name, network(stand_in(name)), [shape[3]]) for name, shape in STAND_INS.items()]
    contests += [(path.name, network(path), list(TOLERANCES)) for path in bench.peers]
    for name, peer, efforts in contests:
        scale = len(peer(np.zeros((32, 32, 3), np.uint8))) // 32
        pairs, runners = (
            bench.pairs(scale),
            [ours(scale, effort=effort, **UNESTIMATED) for effort in efforts],
        )
        theirs, *times = race([peer, *runners], [pair.reduced for pair in pairs])
        scored = "" if name in STAND_INS else f", {quality(peer, pairs, scale):.2f} dB"
        for effort, run, seconds in zip(efforts, runners, times, strict=True):
            print(
                f"  x{scale} {effort:8} {seconds:5.2f} s, {quality(run, pairs, scale):.2f} dB"
                f"   {seconds / theirs:.2f} of {name} ({theirs:.2f} s{scored})"
            )


def _alone(scale: int, pictures: list[np.ndarray]) -> float:
    return race([ours(scale, **UNESTIMATED)], pictures)[0]


def on_two_threads(bench: Bench) -> None:
    """the solver's speed over one thread's, beside what two separate processes get"""
    cases = {
        "x4, each picture": (4, [pair.reduced for pair in bench.pairs(4)]),
        "x2, 1 megapixel": (2, [bench.mosaic(1200, 840)]),
    }
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for name, (scale, pictures) in cases.items():
            one, two = race([ours(scale, threads=n, **UNESTIMATED) for n in (1, 2)], pictures)
            apart = sum(one / seconds for seconds in pool.map(_alone, [scale] * 2, [pictures] * 2))
            print(f"  {name}: {one / two:.2f} (processes {apart:.2f})")


def with_estimates(bench: Bench) -> None:
    """the time that estimating and correcting degradation adds"""
    cases = {
        "x4, each picture": (4, [pair.reduced for pair in bench.pairs(4)]),
        "x2, 1 megapixel": (2, [bench.mosaic(1200, 840)]),
    }
    for name, (scale, pictures) in cases.items():
        for threads in (1, 2):
            plain, estimated = race(
                [ours(scale, threads=threads, **UNESTIMATED), ours(scale, threads=threads)],
                pictures,
            )
            print(f"  {name}, {threads} thread{'s' * (threads - 1)}: {estimated / plain - 1:+.1%}")


def with_a_mask(bench: Bench) -> None:
    """the time with a central mask over a quarter of the picture, as a share of the whole's"""

    def masked(picture: np.ndarray, background: str) -> np.ndarray:
        height, width = picture.shape[:2]
        mask = np.zeros((height, width), np.uint8)
        mask[height // 4 : height * 3 // 4, width // 4 : width * 3 // 4] = 255
        return ours(2, mask=mask, background=background)(picture)

    backgrounds = ("soft", "blur", "transparent", "white")
    for name, pictures in {
        "small pictures": bench.originals[:8],
        "1 megapixel": [bench.mosaic(1200, 840)],
    }.items():
        whole, *parts = race(
            [ours(2), *(partial(masked, background=kind) for kind in backgrounds)], pictures
        )
        print(
            f"  x2, {name}: "
            + ", ".join(
                f"{kind} {part / whole:.2f}" for kind, part in zip(backgrounds, parts, strict=True)
            )
        )
