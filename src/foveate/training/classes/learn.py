"""Learning a class from a few masked examples, on DINOv2 descriptors."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.resampling import resize
from foveate.models.classes import ClassModel, DescriptorDictionaries, bundled_things
from foveate.segmentation.classes import LEAST_CELLS, THRESHOLD, cell_shares, likeness
from foveate.segmentation.dinov2.descriptors import describe
from foveate.sparse.learning import learn_dictionary, unit_rows
from foveate.training.classes.examples import check_sides

AXES, ATOMS, PENALTY = 20, 64, 0.15
CELLS = 512  # of each side of a picture, at most
KINSHIP = 0.35  # general things that are more like the class than this may be of it
RIDGE = 3.0
PASS, SURE_PASS = 0.35, 0.45  # shares of the examples' mean score
STRICTNESS = 0.6  # a share of the score that the oddest example gets from the others
FEW, MANY = 4, 15  # examples
THINGS, THING_CELLS, THING_PATCHES, THING_PENALTY = 1024, 100, 300, 0.4


def learn_class(
    examples: Iterable[tuple[np.ndarray, np.ndarray]],
    name: str,
    *,
    without: Iterable[np.ndarray] = (),
    training: str = "",
    seed: int = 0,
) -> ClassModel:
    """From each example's `Descriptors.grid`, and its float32 mask of any size.

    `without` are the grids of pictures that lack the class, at best of things that look like it.
    """
    random, things = np.random.default_rng(seed), bundled_things()
    centre = things.mean(0)
    figures, grounds = [], []
    for grid, mask in examples:
        cells, inside = unit_rows(np.concatenate(grid)), resize(mask, Size.of(grid)).ravel() > 0.5
        figures.append(random.permutation(cells[inside])[:CELLS])
        grounds.append(random.permutation(cells[~inside])[:CELLS])
    check_sides(sum(map(len, figures)), sum(map(len, grounds)))
    own = _likenesses(figures, centre)
    strangers = things[likeness(things, centre) @ unit_rows(own.mean(0)[None])[0] < KINSHIP]
    groups = [np.vstack(figures), np.vstack(grounds), strangers]
    parts = DescriptorDictionaries(*_dictionaries(groups, seed), centre, centre)
    rivals = []
    for grid in without:
        cells = unit_rows(np.concatenate(grid))
        if len(mistaken := cells[cell_shares(cells, parts) > THRESHOLD]) >= LEAST_CELLS:
            rivals.append(random.permutation(mistaken)[:CELLS].mean(0, keepdims=True))
    signature = _signature(own, _likenesses(rivals, centre), likeness(things, centre))
    return ClassModel(name, replace(parts, signature=signature), training)


def learn_things(pictures: Iterable[np.ndarray], *, seed: int = 0, workers: Workers) -> np.ndarray:
    """[THINGS, 384]: typical descriptors of pictures of all kinds."""
    random = np.random.default_rng(seed)
    grids = (describe(picture, workers.silent, THING_PATCHES).grid for picture in pictures)
    cells = unit_rows(
        np.vstack([random.permutation(np.concatenate(g))[:THING_CELLS] for g in grids])
    )
    atoms = learn_dictionary(
        cells, THINGS, THING_PENALTY, passes=2, seed=seed, threads=workers.threads
    )
    return unit_rows(atoms * np.sign(atoms @ cells.mean(0))[:, None])


def _likenesses(figures: list[np.ndarray], centre: np.ndarray) -> np.ndarray:
    means = [cells.mean(0) for cells in figures if len(cells)]
    return likeness(np.reshape(means, (-1, len(centre))), centre)


def _moments(rows: np.ndarray) -> np.ndarray:
    return rows.T @ rows / max(len(rows), 1)


def _dictionaries(groups: list[np.ndarray], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes of the groups, counted equally, and a dictionary for each along them."""
    basis = np.linalg.eigh(sum(map(_moments, groups)))[1][:, -AXES:]
    atoms = [
        learn_dictionary(unit_rows(rows @ basis), ATOMS, PENALTY, passes=2, seed=seed, threads=1)
        for rows in groups
    ]
    return basis, np.stack(atoms)


def _signature(own: np.ndarray, rivals: np.ndarray, things: np.ndarray) -> np.ndarray:
    """A ridge regression to 1 on the examples and 0 on the rest, scaled so that 1 is a pass.

    With no rivals to go by, the more alike the examples are, the more is asked of a figure.
    """
    others = _moments(rivals) + _moments(things) + RIDGE / own.shape[1] * np.eye(own.shape[1])
    direction = np.linalg.solve(others + _moments(own), own.mean(0))
    mark = SURE_PASS if len(own) >= MANY else PASS
    if not len(rivals) and len(own) >= FEW:
        rest = (own.sum(0) - own) / (len(own) - 1)
        taught = np.linalg.solve(others, rest.T).T
        mark = max(mark, STRICTNESS * np.min((taught * own).sum(1) / (taught * rest).sum(1)))
    return direction / (own.mean(0) @ direction * mark)
