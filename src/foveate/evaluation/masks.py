"""Scores of masks and mattes. An alpha, and its truth, are float [height, width] in 0..1."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

BETA_SQUARED = 0.3


def iou(alpha: np.ndarray, truth: np.ndarray) -> float:
    """Both are cut at a half. Two empty masks agree wholly."""
    found, wanted = alpha > 0.5, truth > 0.5
    union = np.count_nonzero(found | wanted)
    return np.count_nonzero(found & wanted) / union if union else 1.0


@dataclass(frozen=True)
class MaskScore:
    iou: float
    mae: float
    sad: float  # the sum of absolute errors, over 1,000
    precision: np.ndarray  # of alpha above each of the 8-bit levels 0..254
    recall: np.ndarray

    @staticmethod
    def of(alpha: np.ndarray, truth: np.ndarray) -> "MaskScore":
        levels, error = (
            np.rint(alpha * 255).astype(np.uint8),
            np.abs(alpha - truth).sum(dtype=float),
        )
        kept, right = (
            np.bincount(some.ravel(), minlength=256)[::-1].cumsum()[-2::-1]
            for some in (levels, levels[truth > 0.5])
        )
        wanted = np.count_nonzero(truth > 0.5)
        return MaskScore(
            iou(alpha, truth),
            float(error / alpha.size),
            float(error / 1000),
            np.where(kept, right / np.maximum(kept, 1), wanted == 0),
            right / wanted if wanted else np.ones(len(right)),
        )

    @staticmethod
    def mean(scores: Sequence["MaskScore"]) -> "MaskScore":
        """Precision and recall are averaged over pictures before F is taken."""
        return MaskScore(
            fmean(score.iou for score in scores),
            fmean(score.mae for score in scores),
            fmean(score.sad for score in scores),
            np.mean([score.precision for score in scores], 0),
            np.mean([score.recall for score in scores], 0),
        )

    @property
    def max_f(self) -> float:
        """The best weighted harmonic mean of precision and recall, over all thresholds."""
        below = np.maximum(BETA_SQUARED * self.precision + self.recall, 1e-12)
        return float(((1 + BETA_SQUARED) * self.precision * self.recall / below).max())
