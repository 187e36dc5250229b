"""Training the degradation estimator and the style classifier."""
