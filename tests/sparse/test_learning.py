import numpy as np
import pytest

from foveate.errors import OptionError
from foveate.sparse import lasso, learn_coupled, learn_dictionary
from foveate.sparse._learning import accumulate, update
from foveate.sparse.learning import unit_rows


def planted(values, count=4000, atoms=30):
    """Signals that are each three atoms of a hidden dictionary."""
    random = np.random.default_rng(0)
    truth, codes = unit_rows(random.normal(size=(atoms, values))), np.zeros((count, atoms))
    codes[:, :3] = random.normal(size=(count, 3))
    return random.permuted(codes, axis=1) @ truth, truth


def test_a_planted_dictionary_is_found():
    signals, truth = planted(20)
    learnt = learn_dictionary(signals, 40, 0.2, passes=4)
    assert abs(truth @ learnt.T).max(1).min() > 0.98
    assert np.linalg.norm(learnt, axis=1).max() <= 1 + 1e-6


def test_the_seed_decides_the_result_and_threads_do_not():
    signals, shares = planted(20)[0], []
    first = learn_dictionary(signals, 140, 0.2, threads=1, progress=shares.append)
    assert np.array_equal(first, learn_dictionary(signals, 140, 0.2, threads=3))
    assert not np.array_equal(first, learn_dictionary(signals, 140, 0.2, seed=1))
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_there_may_be_more_atoms_than_signals():
    learnt = learn_dictionary([[0, 0], [3, 4]], 5, 0.1)
    assert learnt.shape == (5, 2)
    assert (lasso([[3, 4]], learnt, 0.1) @ learnt)[0] == pytest.approx([2.94, 3.92], abs=0.01)


def test_coupled_dictionaries_predict_one_half_from_the_other():
    low, high = np.split(planted(36)[0], [24], axis=1)
    low_atoms, high_atoms = learn_coupled(low[500:], high[500:], 40, 0.1, passes=4)
    guess = lasso(unit_rows(low[:500]), low_atoms, 0.1) @ high_atoms
    assert np.linalg.norm(low_atoms, axis=1) == pytest.approx(1, abs=1e-5)
    assert (unit_rows(guess) * unit_rows(high[:500])).sum(1).mean() > 0.95


def test_a_step_is_mairals_algorithm_2():
    signals = planted(64, count=60)[0].astype("f4")
    dictionary = unit_rows(signals[:20] + 0.1)
    codes = lasso(signals, dictionary, 0.1)
    a, plain = codes.toarray(), dictionary.astype(float)
    for j in range(20):
        moved = plain[j] + a[:, j] @ (signals - a @ plain) / (a[:, j] @ a[:, j] + 0.2)
        plain[j] = moved / max(np.linalg.norm(moved), 1)
    products, targets = np.zeros((20, 20), "f4"), np.zeros((20, 64), "f4")
    arrays = codes.indptr.astype(np.intp), codes.indices.astype(np.intp), codes.data
    accumulate(arrays, signals, 0.5, products, targets)
    update(dictionary, 64, products, targets, 0.1, np.empty((6, 64), "f4"))
    assert dictionary == pytest.approx(plain, abs=1e-5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: learn_dictionary(np.zeros((9, 4)), 2, 0.1), "nothing to learn"),
        (lambda: learn_dictionary(np.eye(4), 2.5, 0.1), "atoms must be a whole number"),
        (lambda: learn_dictionary(np.eye(4), 2, 0.1, passes=0), "passes"),
        (lambda: learn_dictionary(np.eye(4), 2, 0.1, threads=0), "threads"),
        (lambda: learn_coupled(np.eye(4), np.eye(3), 2, 0.1), "4 rows but high has 3"),
    ],
)
def test_bad_arguments_are_refused(call, words):
    with pytest.raises(OptionError, match=words):
        call()
