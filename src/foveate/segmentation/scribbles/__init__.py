"""Correcting a subject with brush strokes and clicks."""

from foveate.segmentation.scribbles.corrector import Corrector
from foveate.segmentation.scribbles.strokes import Stroke

__all__ = ["Corrector", "Stroke"]
