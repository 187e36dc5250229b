"""Reading, writing, colour, metadata and limits: the only package that touches codecs."""
