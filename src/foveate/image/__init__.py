"""Pixels in memory: geometry, layers, resampling, compositing and colour."""
