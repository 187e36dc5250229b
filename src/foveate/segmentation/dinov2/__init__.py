"""The DINOv2-small vision transformer, which describes each part of a picture."""
