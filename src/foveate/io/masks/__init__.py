"""Masks and trimaps as users paint and save them."""
