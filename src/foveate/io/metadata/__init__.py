"""Colour profiles, Exif, XMP and the other things that a file says about its picture."""
