"""What compiled kernels stand on: vectors, atomics, caching and threads. Knows no pictures."""
