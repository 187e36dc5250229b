"""Noise, compression and sharpness: describing them, synthesising them and estimating them."""
