"""Yang et al.: do edge and saliency dictionaries beat one general dictionary?"""

from pathlib import Path

from foveate.batch.finding import pictures_in
from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.evaluation.protocol import Pair, read_original
from foveate.io.limits import Limits
from foveate.models.classes import ANIMALS
from foveate.models.dictionaries import DictionaryModel, Patching, bundled_dictionaries
from foveate.training.dictionaries.learn import DictionaryConfig, fitted, mean_psnr
from foveate.training.pictures import middle
from reproduction.classes import split

WHOLE, TEST_SIDE, TESTS_PER_ANIMAL = 10_000, 384, 3
COLUMNS = ("bicubic", "ScSR, pool", "regions, pool", "ScSR, own", "regions, own")


def run(data: Path, workers: Workers) -> None:
    """mean PSNR in dB, with dictionaries from the pool and from the set's own training pictures"""
    print(f"| | {' | '.join(COLUMNS)} |\n|{' --- |' * (len(COLUMNS) + 1)}")
    for name in "Set5", "Set14":
        for scale in 2, 3:
            tests = _pairs(pictures_in(str(data / "upscaling" / name)), scale, WHOLE)
            _row(f"{name}, x{scale}", tests, [bundled_dictionaries(scale)], workers)
    sets = {
        f"{kind}: {name}": [
            pictures_in(str(data / "domains" / name / s)) for s in ("train", "test")
        ]
        for kind, name in (("One object", "microscopy"), ("A category", "forms"))
    }
    animals = [split(data, name) for name in ANIMALS]
    sets["A category: animals"] = [
        [path for training, _ in animals for path in training],
        [path for _, tests in animals for path in tests[:TESTS_PER_ANIMAL]],
    ]
    for title, (training, testing) in sets.items():
        lessons, tests = _pairs(training, 2, WHOLE), _pairs(testing, 2, TEST_SIDE)
        own = fitted(lessons, DictionaryConfig(Patching.usual(2)), workers)
        _row(title, tests, [bundled_dictionaries(2), own], workers)
        if title.startswith("One object"):
            own = fitted(lessons, DictionaryConfig(Patching(2, patch=7, overlap=6)), workers)
            _row("The same, 7x7 with overlap 6", tests, [None, own], workers)


def _pairs(paths: list[str] | list[Path], scale: int, side: int) -> list[Pair]:
    originals = (read_original(Path(path), Limits()) for path in paths)
    return [Pair.of(middle(original, side), Degrader(scale)) for original in originals]


def _row(
    title: str, tests: list[Pair], models: list[DictionaryModel | None], workers: Workers
) -> None:
    cells = [f"{mean_psnr(tests, None, workers):.2f}"]
    for model in [*models, None][:2]:
        both = (model.general_only(), model) if model else ()
        cells += [f"{mean_psnr(tests, one, workers):.2f}" for one in both] or ["", ""]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)
