"""How the object's atoms and the background's differ: Figure 3 of Sun et al."""

import numpy as np
from scipy.cluster.vq import kmeans, vq

from foveate.models.classes import ClassModel

BINS = 20


def atom_histogram(model: ClassModel) -> np.ndarray:
    """[2, BINS]: the object's and the background's atoms in each K-means cluster, fullest first."""
    figure, ground = model.sides
    atoms = np.vstack([figure, ground])
    start = np.random.default_rng(0).permutation(atoms)[:BINS]
    bins = np.split(vq(atoms, kmeans(atoms, start)[0])[0], [len(figure)])
    counts = np.stack([np.bincount(side, minlength=BINS) for side in bins])
    return counts[:, np.argsort(-counts.sum(0), kind="stable")]
