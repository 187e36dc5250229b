"""Every feature through the library, the command and the page, at three sizes."""

import json
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import skimage
from PIL import Image, ImageOps

from benchmarks.measuring import Bench, printed, python, serving

SIZES = {"thumbnail": 0.03, "1 MP": 1, "12 MP": 12}
FEATURES: dict[str, dict] = {
    "fast": {"effort": "fast"},
    "balanced": {},
    "best": {"effort": "best"},
    "x4": {"scale": 4},
    "crisp": {"style": "crisp"},
    "exact": {"solver": "exact"},
    "subject": {"subject": "auto"},
    "blur": {"subject": "auto", "background": "blur"},
    "cutout": {"task": "cutout"},
    "zoom-blur": {"effect": "zoom-blur", "scale": 1},
    "pop-up": {"effect": "pop-up", "scale": 1},
    "compose": {"effect": "compose", "scale": 1},
    "emboss": {"effect": "emboss", "scale": 1},
}
PATIENCE = 60  # seconds; longer work is not repeated through the other interfaces
STAGES = ("read", "find", "plan", "render", "write")


def every_feature(bench: Bench) -> None:
    """seconds (and peak megabytes) for each feature, by stage and by interface"""
    print(f"  {'':20}" + "".join(f"{name:>13}" for name in (*STAGES, "library", "command", "page")))
    with serving() as (address, _):
        for label, megapixels in SIZES.items():
            source = _photo(bench, megapixels)
            for name, settings in FEATURES.items():
                if bench.only and not {name, label.replace(" ", "")} >= set(bench.only):
                    continue
                settings = settings | ({"onto": str(source)} if name == "compose" else {})
                stages = _library(source, bench.scratch / "result", settings)
                library = sum(seconds for seconds, _ in stages), stages[-1][1]
                cells = [f"{s:.2f} ({peak:.0f})" for s, peak in (*stages, library)]
                if library[0] < PATIENCE:
                    seconds, peak = python("-m", "foveate", *_arguments(source, settings))
                    cells += [f"{seconds:.2f} ({peak:.0f})", _page(address, source, settings)]
                print(f"  {label:10}{name:10}" + "".join(f"{c:>13}" for c in cells), flush=True)


def _photo(bench: Bench, megapixels: float) -> Path:
    original = bench.photo or Path(skimage.data_dir, "astronaut.png")
    image = ImageOps.exif_transpose(Image.open(original)).convert("RGB")
    factor = (megapixels * 1e6 / image.width / image.height) ** 0.5
    size = image.size if 0.95 < factor < 1.05 else [round(side * factor) for side in image.size]
    image.resize(size).save(path := bench.scratch / f"{megapixels}.jpg", quality=92)
    return path


def _library(source: Path, target: Path, settings: dict) -> list[tuple[float, float]]:
    stages = json.loads(printed("-m", "benchmarks.stages", source, target, json.dumps(settings))[0])
    return [stages[stage] for stage in STAGES]


def _arguments(source: Path, settings: dict) -> list[object]:
    flags = dict(settings)
    words = ["effect", flags.pop("effect")] if "effect" in flags else [flags.pop("task", "upscale")]
    return [*words, source, "--overwrite", *(f"--{flag}={value}" for flag, value in flags.items())]


def _page(address: str, source: Path, settings: dict) -> str:
    """Upload, work and download in one call. That call has neither the exact solver nor compose."""
    if settings.keys() & {"solver", "onto"}:
        return "-"
    if settings.get("task"):
        settings = {"scale": 1, "subject": "auto", "background": "transparent"}
    url, start = f"{address}api/upscale?{urlencode(settings)}", time.perf_counter()
    with build_opener(ProxyHandler({})).open(url, source.read_bytes()) as response:
        response.read()
    return f"{time.perf_counter() - start:.2f}"
