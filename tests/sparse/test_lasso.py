import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from foveate.errors import OptionError
from foveate.sparse import lasso


def problem(signals=40, atoms=150, values=20, seed=0):
    normal = np.random.default_rng(seed).normal
    dictionary = normal(size=(atoms, values))
    return normal(size=(signals, values)), dictionary / np.linalg.norm(dictionary, axis=1)[:, None]


def objectives(signals, dictionary, penalty, codes):
    return ((signals - codes @ dictionary) ** 2).sum(1) / 2 + penalty * abs(codes).sum(1)


def assert_optimal(signals, dictionary, penalty):
    codes = lasso(signals, dictionary, penalty).toarray().astype(float)
    pull = (signals - codes @ dictionary) @ dictionary.T / penalty
    assert abs(pull).max() <= 1 + 2e-4
    assert abs(pull - np.sign(codes))[codes != 0].max(initial=0) <= 2e-4
    return codes


@pytest.mark.parametrize("penalty", [0.2, 1.5])
@pytest.mark.parametrize("duplicates", [False, True])
def test_the_objective_is_scikit_learns(penalty, duplicates):
    signals, dictionary = problem(signals=8)
    if duplicates:
        dictionary = np.vstack([dictionary, dictionary[:70], -dictionary[:70], 0 * dictionary[:1]])
    signals[3] = 0
    codes = assert_optimal(signals, dictionary, penalty)
    peer = Lasso(penalty / 20, fit_intercept=False, tol=1e-5, max_iter=10**6)
    theirs = peer.fit(dictionary.T, signals.T).coef_
    ours, theirs = (objectives(signals, dictionary, penalty, each) for each in (codes, theirs))
    assert ours == pytest.approx(theirs, rel=1e-5)
    assert not codes[3].any()


@given(
    atoms=st.integers(1, 140),
    values=st.integers(1, 30),
    penalty=st.sampled_from([1e-6, 1e-3, 0.05, 0.5]),
    kind=st.sampled_from(["plain", "alike", "low rank", "whole numbers", "uneven"]),
    seed=st.integers(0, 1000),
)
def test_codes_meet_the_optimality_conditions(atoms, values, penalty, kind, seed):
    signals, dictionary = problem(9, atoms, values, seed)
    if kind == "alike":
        dictionary = dictionary[np.arange(atoms) // 4] + 1e-4 * dictionary
    if kind == "low rank":
        dictionary = dictionary[:, :3] @ signals[: min(values, 3)]
    if kind == "whole numbers":
        signals, dictionary = signals.round(), (dictionary * values**0.5).round()
    if kind == "uneven":
        dictionary *= np.logspace(-2, 2, atoms)[:, None]
    assert_optimal(signals, dictionary, penalty)


@pytest.mark.parametrize(("signal", "atom"), [(1e60, 1), (1e-60, 1), (1, 1e60), (1e-25, 1e-25)])
def test_units_do_not_matter(signal, atom):
    signals, dictionary = problem()
    codes = lasso(signals * signal, dictionary * atom, 0.3 * signal * atom).toarray()
    assert codes * atom / signal == pytest.approx(
        lasso(signals, dictionary, 0.3).toarray(), abs=1e-3
    )


def test_a_code_depends_on_its_signal_alone():
    signals, dictionary = problem(signals=400)
    signals[::50] *= 1000
    whole = lasso(signals, dictionary, 0.3, threads=1)
    assert (lasso(signals, dictionary, 0.3, threads=3) != whole).nnz == 0
    assert (lasso(signals[149:156], dictionary, 0.3) != whole[149:156]).nnz == 0


def test_codes_are_canonical_csr_of_the_inputs_type():
    signals, dictionary = problem()
    singles = lasso(signals.astype("f4"), np.asfortranarray(dictionary, "f4"), 0.3)
    assert (singles.format, singles.dtype, singles.shape) == ("csr", np.float32, (40, 150))
    assert singles.has_canonical_format
    assert lasso([[3, 0]], [[1, 0], [0, 1]], 1).toarray().tolist() == [[2, 0]]
    assert lasso(signals[:0], dictionary, 1).shape == (0, 150)
    assert lasso(signals, 0 * dictionary, 1).nnz == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1, 2], [[1, 2]], 1), "matrix"),
        (([[1, 2], [1]], [[1, 2]], 1), "one length"),
        (([[1, 2]], [[1, 2, 3]], 1), "2 values but atoms have 3"),
        (([[1, np.nan]], [[1, 2]], 1), "NaN"),
        (([[1, 2]], [[1j, 2]], 1), "real numbers"),
        (([[1, 2]], np.zeros((0, 2)), 1), "number of atoms"),
        (([[1]], np.zeros((20000, 1)), 1), "number of atoms"),
        (([[1, 2]], [[1, 2]], 0), "positive"),
        (([[1, 2]], [[1, 2]], "1"), "positive"),
    ],
)
def test_bad_arguments_are_refused(arguments, words):
    with pytest.raises(OptionError, match=words):
        lasso(*arguments)
