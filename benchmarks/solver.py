"""The library, on arrays."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import foveate
from benchmarks.measuring import Bench, race
from benchmarks.peers import STAND_INS, Network, in_onnxruntime, networks, stand_in
from foveate.degradation.wear import Wear
from foveate.evaluation.protocol import Pair
from foveate.evaluation.scores import psnr, studio_luma
from foveate.image.layers import converted
from foveate.options import TOLERANCES
from foveate.upscalers.choice import load_upscaler_model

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
    """seconds per input megapixel on one thread, and ours as a share of each runtime's"""
    contests = [(name, stand_in(name), [shape[3]]) for name, shape in STAND_INS.items()]
    contests += [(path.name, path.read_bytes(), list(TOLERANCES)) for path in bench.peers]
    for name, model, settings in contests:
        peers = networks(model)
        scale = len(peers["OpenVINO"](np.zeros((32, 32, 3), np.uint8))) // 32
        pairs = bench.pairs(scale)
        if settings[0] in TOLERANCES:
            runners = [ours(scale, effort=effort, **UNESTIMATED) for effort in settings]
        else:  # a style, which is for worn pictures
            pairs = [
                Pair.of(pair.original, Wear(scale, 0.6), [i, 60]) for i, pair in enumerate(pairs)
            ]
            runners = [ours(scale, style=settings[0])]
        times = race([*peers.values(), *runners], [pair.reduced for pair in pairs])
        scored = "" if name in STAND_INS else f", {quality(peers['OpenVINO'], pairs, scale):.2f} dB"
        for setting, run, seconds in zip(settings, runners, times[len(peers) :], strict=True):
            score = quality(run, pairs, scale)
            print(f"  x{scale} {setting}: {seconds:.2f} s, {score:.2f} dB; {name}{scored}")
            for runtime, theirs in zip(peers, times, strict=False):
                print(f"    {seconds / theirs:.2f} of {theirs:.2f} s in {runtime}")


def running_onnx_models(bench: Bench) -> None:
    """each --peer as a --model, beside a plain ONNX Runtime script; two threads, 0.25 megapixels"""
    picture, mask = bench.mosaic(600, 420), np.zeros((420, 600), np.uint8)
    mask[105:315, 150:450] = 255
    for path in bench.peers:
        script = in_onnxruntime(path.read_bytes(), 2)
        whole = partial(foveate.upscale, model=load_upscaler_model(path), threads=2)
        error = np.mean(np.square(whole(picture) / 255 - script(picture).clip(0, 1)))
        theirs, *times = race([script, whole, partial(whole, mask=mask)], [picture])
        print(
            f"  {path.name}: within {-10 * np.log10(error):.1f} dB; {theirs / times[0]:.2f} times "
            f"as fast, and {theirs / times[1]:.2f} with a subject that is a quarter of the picture"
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
                [
                    ours(scale, threads=threads, **UNESTIMATED),
                    ours(scale, threads=threads, style="faithful"),
                ],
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
