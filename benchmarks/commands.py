"""The command, from file to file, on every core."""

import os
import shutil
import time
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

import foveate
from benchmarks.measuring import Bench, python
from foveate.compute.workers import available_cores


def _saved(path: Path, picture: np.ndarray) -> Path:
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(picture).save(path, **({"quality": 92} if path.suffix == ".jpg" else {}))
    return path


def _upscale(*arguments: object) -> tuple[float, float]:
    return python("-m", "foveate", "upscale", *arguments)


def starting(bench: Bench) -> None:
    """a 0.15-megapixel JPEG at x2, beside importing numba; the median of nine"""
    source = _saved(bench.scratch / "small.jpg", bench.mosaic(480, 320))
    rounds = [
        (_upscale(source, "--overwrite")[0], python("-c", "import numba")[0]) for _ in range(9)
    ]
    command, numba = map(median, zip(*rounds, strict=True))
    print(f"  {command:.2f} s, which is {command - numba:.2f} s more than {numba:.2f} s")


def one_photo(bench: Bench) -> None:
    """a 12-megapixel JPEG at x2"""
    seconds, peak = _upscale(_saved(bench.scratch / "photo.jpg", bench.mosaic(4000, 3000)))
    print(f"  {seconds:.1f} s, {peak:.0f} MB")


def huge_pictures(bench: Bench) -> None:
    """100 megapixels at x2, beside 10"""
    for suffix in ("jpg", "tif"):
        (small, _), (large, peak) = (
            _upscale(_saved(bench.scratch / f"huge{size[0]}.{suffix}", bench.mosaic(*size)))
            for size in ((3652, 2739), (11548, 8661))
        )
        print(
            f"  {suffix}: {large:.0f} s, {peak:.0f} MB, "
            f"{large / small / 10:.2f} of the time per pixel"
        )


def a_folder(bench: Bench) -> None:
    """1,000 JPEGs of 0.3 megapixels at x2, beside the solver alone on every core"""
    sources = [
        _saved(bench.scratch / "kinds" / f"{i}.jpg", bench.mosaic(640, 480, 2 * i))
        for i in range(20)
    ]
    plans = [foveate.analyse(source, threads=1) for source in sources]
    plans[0].render()
    start = time.perf_counter()
    for plan in plans:
        plan.render()
    ideal = (time.perf_counter() - start) / len(plans) / available_cores()
    for count in (100, 1000):
        (folder := bench.scratch / f"folder{count}").mkdir()
        for i in range(count):
            shutil.copy(sources[i % len(sources)], folder / f"{i}.jpg")
        seconds, peak = _upscale(folder, "-o", bench.scratch / f"out{count}")
        print(
            f"  {count:,}: {seconds:.0f} s, {peak:.0f} MB, "
            f"{ideal * count / seconds:.0%} of one thread's rate times the cores"
        )


def planning(bench: Bench) -> None:
    """a second run over 100,000 files that are all up to date"""
    from foveate.batch.record import Entry, append_to_record, settings_digest
    from foveate.io.atomic import Stamp

    settings = settings_digest(foveate.Options(), foveate.Output())
    for index in range(100_000):
        source, result = (
            bench.scratch / f"{side}/{index // 1000}/{index}{end}.jpg"
            for side, end in (("many", ""), ("done", "_x2"))
        )
        for path in (source, result):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        way, stamps = (
            os.path.relpath(source, result.parent),
            [list(Stamp.of(path)) for path in (source, result)],
        )
        append_to_record(
            str(result.parent),
            Entry(result.name, way, settings, stamps[0], "0" * 32, stamps[1], "0" * 32),
        )
    seconds, peak = _upscale(bench.scratch / "many", "-r", "-o", bench.scratch / "done")
    print(f"  {seconds:.1f} s, {peak:.0f} MB")
