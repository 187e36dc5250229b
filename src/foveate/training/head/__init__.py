"""Training the head that finds the salient subject."""
