"""Fitting models. Only `refit` and what it needs work without torch."""
