"""From a coarse mask to an alpha that follows the picture's edges and hair."""
