import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.linear_model import MultiTaskLasso

from foveate.errors import OptionError
from foveate.sparse.grouped import grouped_lasso, onto_ball, projected_gradient


def problem(seed, signals=12, values=6, atoms=(4, 9, 3)):
    normal = np.random.default_rng(seed).normal
    return normal(size=(signals, values)), [normal(size=(n, values)) / values**0.5 for n in atoms]


def all_codes(solution):
    return [solution.codes(group) for group in range(len(solution.dictionaries))]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    count=st.integers(1, 30),
    values=st.integers(1, 10),
    atoms=st.lists(st.integers(1, 12), min_size=1, max_size=5),
    penalty=st.floats(0.01, 10),
    twin=st.booleans(),
)
def test_codes_meet_the_optimality_conditions(seed, count, values, atoms, penalty, twin):
    signals, dictionaries = problem(seed, count, values, atoms)
    dictionaries += [dictionaries[0], np.zeros((2, values))] * twin
    codes = all_codes(grouped_lasso(signals, dictionaries, penalty, tolerance=1e-9))
    residual = signals - sum(map(np.matmul, codes, dictionaries))
    for code, dictionary in zip(codes, dictionaries, strict=True):
        pull = residual @ dictionary.T
        assert np.linalg.norm(pull) <= penalty * (1 + 1e-3)
        assert np.vdot(pull, code) == pytest.approx(penalty * np.linalg.norm(code), 1e-3, 1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_algorithm_1_agrees_with_the_faster_form(seed):
    signals, dictionaries = problem(seed)
    fast = grouped_lasso(signals, dictionaries, 2.5, tolerance=1e-12)
    printed = projected_gradient(
        signals, dictionaries, fast.norms.sum(), steps=20_000, tolerance=1e-11
    )
    assert np.hstack(printed) == pytest.approx(np.hstack(all_codes(fast)), abs=1e-5)
    assert [np.linalg.norm(codes) for codes in printed] == pytest.approx(fast.norms[0], abs=1e-5)


def test_groups_of_one_atom_are_scikit_learns_multi_task_lasso():
    signals, (dictionary,) = problem(0, values=10, atoms=[7])
    ours = np.hstack(all_codes(grouped_lasso(signals, dictionary[:, None], 2, tolerance=1e-12)))
    peer = MultiTaskLasso(2 / 10, fit_intercept=False, tol=1e-12, max_iter=100_000)
    assert ours == pytest.approx(peer.fit(dictionary.T, signals.T).coef_, abs=1e-5)


def test_segments_are_solved_apart_each_with_its_penalty(monkeypatch):
    monkeypatch.setattr("foveate.sparse.grouped._VALUES_PER_BATCH", 250)
    signals, dictionaries = problem(1, signals=40)
    segments = np.random.default_rng(0).choice([0, 1, 3, 4], 40)
    signals[segments == 4] = 0
    penalties = [0.1, 1, 1, 2, 1]
    together = grouped_lasso(signals, dictionaries, penalties, segments)
    for segment in (0, 1, 3):
        alone = grouped_lasso(signals[segments == segment], dictionaries, penalties[segment])
        assert together.codes(1)[segments == segment] == pytest.approx(alone.codes(1))
    assert not together.norms[[2, 4]].any()


@pytest.mark.parametrize("radius", [0.5, 3, 100])
def test_the_projection_is_the_nearest_point_of_the_ball(radius):
    point = np.random.default_rng(0).normal(size=(4, 3)) * [[1], [2], [0.1], [0]]
    lengths = np.linalg.norm(point, axis=1)
    best = minimize(
        lambda new: np.sum((new - lengths) ** 2),
        np.zeros(4),
        bounds=[(0, None)] * 4,
        constraints={"type": "ineq", "fun": lambda new: radius - new.sum()},
        tol=1e-12,
    )
    projected = np.array(onto_ball(list(point), radius))
    assert np.linalg.norm(projected, axis=1) == pytest.approx(best.x, abs=1e-4)
    assert np.sum((projected - point) ** 2) == pytest.approx(best.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signals": np.ones(6)}, "matrix"),
        ({"dictionaries": []}, "must be dictionaries"),
        ({"dictionaries": [np.ones((2, 5))]}, "as long as"),
        ({"signals": np.full((12, 6), np.nan)}, "NaN"),
        ({"penalty": 0}, "positive"),
        ({"penalty": [1, 2]}, "each segment"),
        ({"segments": [-1] * 12}, "whole number"),
    ],
)
def test_bad_arguments_are_named(change, message):
    signals, dictionaries = problem(0)
    with pytest.raises(OptionError, match=message):
        grouped_lasso(**{"signals": signals, "dictionaries": dictionaries, "penalty": 1} | change)


def test_a_group_that_is_not_there_is_named():
    with pytest.raises(OptionError, match="from 0 to 2"):
        grouped_lasso(*problem(0), 1).codes(3)
