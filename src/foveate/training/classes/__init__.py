"""Learning a class of subject from masked examples."""
