"""Sparse coding of any signals. Rows are signals, and rows are atoms."""

from foveate.sparse.coding import lasso
from foveate.sparse.grouped import GroupedCodes, grouped_lasso, projected_gradient
from foveate.sparse.learning import learn_coupled, learn_dictionary

__all__ = [
    "GroupedCodes",
    "grouped_lasso",
    "lasso",
    "learn_coupled",
    "learn_dictionary",
    "projected_gradient",
]
