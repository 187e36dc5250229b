"""The exact solver: the papers' sparse-coding super-resolution (ScSR), by region."""
