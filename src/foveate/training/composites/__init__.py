"""Made-up pictures whose true alpha is known exactly, for the head and the refiner."""
