"""Scores against originals."""
