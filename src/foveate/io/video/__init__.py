"""Reading and writing video through PyAV, a frame at a time."""
