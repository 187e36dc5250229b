"""Bringing any decoded picture to grey or RGB of 8 or 16 bits, with the profile that it is in."""

import numpy as np
import pyvips

from foveate.errors import PictureError
from foveate.io.metadata import profiles
from foveate.io.vips import Image

Colour = tuple[int, int, int]


def as_grey_or_rgb(image: Image, profile: bytes | None, *, rgb: bool) -> tuple[Image, bytes | None]:
    """Grey and RGB keep their numbers and profile; CMYK and Lab become Display P3.

    With `rgb`, grey becomes sRGB, since a grey profile cannot describe three channels.
    """
    space = {"cmyk": b"CMYK", "labs": b"Lab ", "lab": b"Lab "}.get(image.interpretation)
    space = space or (b"GRAY" if image.bands < 3 else b"RGB ")
    colours = {b"GRAY": 1, b"CMYK": 4}.get(space, 3)
    if image.bands > colours + 1:
        raise PictureError(f"has {image.bands} channels; save it with colour and at most one alpha")
    if profile and profile[16:20] != space:  # viewers ignore such a profile too
        profile = None
    if space == b"Lab ":
        return _from_lab(image), profiles.matrix_profile(profiles.P3, None)
    image = _in_whole_numbers(image, linear=profile is None and space == b"RGB ")
    if space == b"CMYK" and not profile:  # libvips assumes a press profile
        return _transformed(image, None, "srgb"), None
    if space == b"CMYK":
        return _transformed(image, profile, "p3"), pyvips.Image.profile_load("p3")
    if space == b"GRAY" and rgb:
        return (
            _transformed(image, profile, "srgb")
            if profile
            else image[0].bandjoin([image[0], image])
        ), None
    return image, profile


def in_profile(colour: Colour, profile: bytes | None) -> Colour:
    """The numbers that show an sRGB colour in a picture with this profile."""
    red, green, blue = np.resize(
        recoloured(np.array([[colour]], np.uint8), None, profile), 3
    ).tolist()
    return red, green, blue


def recoloured(picture: np.ndarray, source: bytes | None, target: bytes | None) -> np.ndarray:
    """8-bit grey or RGB, from one profile to another. None stands for sRGB."""
    if source == target:
        return picture
    from io import BytesIO

    from PIL import Image, ImageCms

    try:
        changed = ImageCms.profileToProfile(
            Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture),
            BytesIO(source) if source else ImageCms.createProfile("sRGB"),
            BytesIO(target) if target else ImageCms.createProfile("sRGB"),
            outputMode="L" if target and target[16:20] == b"GRAY" else "RGB",
        )
    except ImageCms.PyCMSError:  # a viewer cannot use it either, and shows the numbers as sRGB
        return picture
    return np.atleast_3d(np.asarray(changed)).clip(0, round(255 * profiles.paper_white(target)))


def _transformed(image: Image, profile: bytes | None, target: str) -> Image:
    image = image.copy()
    image.remove("icc-profile-data")
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    depth = 16 if image.format == "ushort" else 8
    return image.icc_transform(target, embedded=True, intent="perceptual", depth=depth)


def _from_lab(image: Image) -> Image:
    """TIFF's Lab is relative to D50, and Display P3 has sRGB's curve."""
    lab = image[:3].LabS2Lab() if image.interpretation == "labs" else image[:3]
    from_xyz = np.linalg.inv(profiles.to_xyz(profiles.P3)) / 100
    rgb = lab.Lab2XYZ(temp=(100 * profiles.D50).tolist()).recomb(from_xyz.tolist())
    rgb = rgb.copy(interpretation="scrgb").scRGB2sRGB(depth=16 if image.format == "short" else 8)
    if image.bands == 3:
        return rgb
    return rgb.bandjoin((image[3] * (2 if image.format == "short" else 1)).cast(rgb.format))


def _in_whole_numbers(image: Image, *, linear: bool) -> Image:
    if image.format in ("uchar", "ushort"):
        return image
    if image.format not in ("float", "double"):
        raise PictureError(
            f"has signed or 32-bit samples ({image.format}); save it with 8 or 16 bits"
        )
    image = image.copy_memory()
    if image.min() < -0.5 or image.max() > 1.01:  # a little below 0 is a colour out of gamut
        raise PictureError("has floating-point samples outside 0..1; export it with 8 or 16 bits")
    if linear:
        return image.copy(interpretation="scrgb").colourspace("rgb16")
    if image.interpretation == "cmyk":
        return (image * 65535 + 0.5).cast("ushort")
    return (
        (image * 65535 + 0.5)
        .cast("ushort")
        .copy(interpretation="grey16" if image.bands < 3 else "rgb16")
    )
