import numpy as np
import pytest
from samples import disc
from sklearn.metrics import fbeta_score, jaccard_score, mean_absolute_error

from foveate.evaluation.masks import MaskScore

TRUTH = disc(24, 20, 7) > 0.5
ALPHA = np.rint(np.random.default_rng(0).normal(0.25 + 0.4 * TRUTH, 0.2).clip(0, 1) * 15) / 15


def test_the_scores_match_scikit_learns():
    score, truth, alpha = MaskScore.of(ALPHA, TRUTH), TRUTH.ravel(), ALPHA.ravel()
    assert score.iou == pytest.approx(jaccard_score(truth, alpha > 0.5))
    assert score.mae == pytest.approx(mean_absolute_error(truth, alpha))
    assert score.sad == pytest.approx(score.mae * 0.48)
    assert score.max_f == pytest.approx(
        max(fbeta_score(truth, alpha > level, beta=0.3**0.5) for level in np.unique(alpha)[:-1])
    )


def test_precision_and_recall_are_averaged_before_f_is_taken():
    exact, loose = MaskScore.of(TRUTH * 1.0, TRUTH), MaskScore.of(np.ones(TRUTH.shape), TRUTH)
    precision = (1 + TRUTH.mean()) / 2
    assert MaskScore.mean([exact, loose]).max_f == pytest.approx(
        1.3 * precision / (0.3 * precision + 1)
    )
