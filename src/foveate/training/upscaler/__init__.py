"""Training the unrolled solver."""
