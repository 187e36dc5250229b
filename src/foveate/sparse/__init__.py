"""Sparse coding of any signals. Rows are signals, and rows are atoms."""

from foveate.sparse.coding import lasso
from foveate.sparse.learning import learn_coupled, learn_dictionary

__all__ = ["lasso", "learn_coupled", "learn_dictionary"]
