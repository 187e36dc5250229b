"""Training the degrader estimator."""
