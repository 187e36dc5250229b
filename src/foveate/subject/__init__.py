"""Finding the subject: descriptors, figure and ground, and matting."""
