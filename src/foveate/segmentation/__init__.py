"""Finding which pixels are the subject."""
