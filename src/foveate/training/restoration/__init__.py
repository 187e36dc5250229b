"""Distilling another upscaler into ours, on worn pictures."""
