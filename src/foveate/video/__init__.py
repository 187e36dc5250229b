"""Upscaling video: the pipeline for each frame, wherever that frame has changed."""
