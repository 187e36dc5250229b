"""Where things are in a picture: segments, saliency and edges."""
