"""Training the network that turns a coarse mask into alpha."""
