"""Writing each file format."""
