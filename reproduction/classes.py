"""The named classes on DINOv2 descriptors: score them, or rebuild the bundled ones."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np

from foveate.compute.workers import Workers, available_cores
from foveate.evaluation.masks import iou
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import resize
from foveate.matting.mattes import refined
from foveate.models.classes import ANIMALS, ClassModel, bundled_class
from foveate.models.file import BUNDLED, write_arrays, write_model
from foveate.segmentation.classes import THRESHOLD, cell_shares, class_probability
from foveate.segmentation.dinov2.descriptors import Descriptors, describe
from foveate.sparse.learning import unit_rows
from foveate.training.classes.examples import MaskedExample, read_examples, read_unmasked
from foveate.training.classes.learn import learn_class, learn_things

WORKERS = Workers(available_cores())
# DUTS-TR names most of its pictures after their ImageNet synsets, and these are ranges of those.
SYNSETS = {
    "cow": (2402425, 2403003),
    "horse": (2374451, 2389026),
    "sheep": (2412080, 2412080),
    "cat": (2121808, 2124075),
    "dog": (2084071, 2113978),
}
MAMMALS = (2062744, 2134418), (2324045, 2510455)


def split(data: Path, name: str) -> tuple[list[Path], list[Path]]:
    """A class's training and test pictures. Every third, from the first, is for testing."""
    paths = sorted((data / "classes" / name / "images").iterdir())
    return [path for index, path in enumerate(paths) if index % 3], paths[::3]


@cache
def example(path: Path) -> MaskedExample:
    masks = "DUTS-TR-Mask" if path.parent.name == "DUTS-TR-Image" else "masks"
    (only,) = read_examples([path], path.parents[1] / masks, WORKERS)
    return only


@cache
def grid(path: Path) -> np.ndarray:
    return describe(example(path).picture, WORKERS).grid.copy()


def learnt(name: str, own: list[Path], without: list[Path]) -> ClassModel:
    examples = ((grid(path), example(path).mask) for path in own)
    return learn_class(examples, name, without=map(grid, without))


def narrowed(path: Path, model: ClassModel) -> np.ndarray:
    """A mask of DUTS marks all that stands out, such as a dog's owner. Keep the class's part."""
    shape = grid(path).shape[:2]
    shares = cell_shares(unit_rows(np.vstack(grid(path))), model.dictionaries)
    return resize(example(path).mask, Size(*shape[::-1])) * (shares.reshape(shape) > THRESHOLD)


def probability(path: Path, model: ClassModel) -> np.ndarray:
    return class_probability(example(path).picture, Descriptors(grid(path)[None]), model, WORKERS)


def matted_iou(path: Path, model: ClassModel) -> float:
    picture, found = example(path).picture, probability(path, model)
    if found.max() > 0.5:
        found = refined(Layer.of(picture), picture, found, WORKERS).alpha.whole()[..., 0] / 255
    return iou(found, example(path).mask)


def score(data: Path) -> None:
    """Mean IoU on each class's test pictures, and how often it is found in the other classes'."""
    print("| | Five examples | With twelve pictures `--without` | Bundled |\n" + "| --- " * 4 + "|")
    table = []
    for name in ANIMALS:
        training, tests = split(data, name)
        others = [split(data, other) for other in ANIMALS if other != name]
        without = [path for paths, _ in others for path in paths[:3]]
        strangers = [path for _, paths in others for path in paths]
        five = training[:5]
        table.append(
            [
                (
                    np.mean([matted_iou(path, model) for path in tests]),
                    np.mean([probability(path, model).max() > 0.5 for path in strangers]),
                )
                for model in (
                    learnt(name, five, []),
                    learnt(name, five, without),
                    bundled_class(name),
                )
            ]
        )
    for name, row in zip((*ANIMALS, "Mean"), (*table, np.mean(table, 0)), strict=True):
        print(f"| {name} |", *(f"{overlap:.3f} ({false:.0%}) |" for overlap, false in row))


def bundle_things(data: Path) -> None:
    paths = sorted((data / "subjects" / "duts_train" / "images").iterdir())
    paths += sorted((data / "pool").glob("*.jpg"))[::3]
    atoms = learn_things(read_unmasked(paths, WORKERS), workers=WORKERS).astype(np.float16)
    target, training = BUNDLED / "classes" / "things.safetensors", "DUTS-TR, and the pool"
    write_arrays(target, "things", {"atoms": atoms}, {}, training, overwrite=True)


def bundle_classes(data: Path, duts: Path) -> None:
    def within(first: int, last: int) -> list[Path]:
        paths = sorted((duts / "DUTS-TR-Image").glob("n0*"))
        return [path for path in paths if first <= int(path.name[1:9]) <= last]

    own = {name: split(data, name)[0] + within(*SYNSETS[name]) for name in ANIMALS}
    named = {path for paths in own.values() for path in paths}
    mammals = [path for span in MAMMALS for path in within(*span) if path not in named][::2]
    for name in ANIMALS:
        others = [path for other in ANIMALS if other != name for path in own[other]]
        training = "MSRC v2 (non-commercial), Weizmann horses and DUTS-TR"
        marked = split(data, name)[0]
        first = learnt(name, marked, [])
        examples = (
            (grid(path), example(path).mask if path in marked else narrowed(path, first))
            for path in own[name]
        )
        model = learn_class(examples, name, without=map(grid, others + mammals), training=training)
        write_model(model, BUNDLED / "classes" / f"{name}.safetensors", overwrite=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m reproduction.classes", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--bundle", type=Path, metavar="DUTS-TR", help="rebuild, and then score")
    arguments = parser.parse_args()
    if arguments.bundle:
        bundle_things(arguments.data)
        bundle_classes(arguments.data, arguments.bundle)
    score(arguments.data)
