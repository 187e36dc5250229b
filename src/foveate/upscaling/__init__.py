"""Enlargement: the unrolled solver, and plain resampling."""
