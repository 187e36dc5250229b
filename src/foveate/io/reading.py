"""Opening a file by what it holds, whatever it is called."""

import re
from importlib import import_module
from pathlib import Path

from foveate.errors import PictureError
from foveate.io.formats import ADVICE_BY_SUFFIX, RAW_ADVICE, VIDEO_ADVICE
from foveate.io.limits import Limits
from foveate.io.picture import Origin, Picture, decoding

_SIGNATURES = {
    rb"\xff\xd8\xff": "jpeg",
    rb"\x89PNG\r\n\x1a\n": "png",
    rb"RIFF....WEBP": "webp",
    rb"GIF8[79]a": "gif",
    rb"II[*+]\0(?!....CR)|MM\0[*+]": "tiff",
    rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0": "bmp",
    rb"....ftyp(?:....){0,12}avi[fs]": "avif",
    rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)": "heic",
}
_ADVICE = {
    rb"II\*\0....CR|IIR[OS]|IIU\0|FUJIFILMCCD|....ftypcrx ": RAW_ADVICE,
    rb"....(?:ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|RIFF....AVI ": VIDEO_ADVICE,
    rb"\Z": "is empty",
}


def open_picture(source: Path | bytes, limits: Limits) -> Picture:
    """Read the header of a file, or of a file's contents, and check it against the limits."""
    origin = Origin(source)
    with decoding():
        if isinstance(source, Path):
            _check_path(source)
        with origin.open() as file:
            head = file.read(64)
        decoder = import_module(f"foveate.io.decoders.{_kind(head)}")
        picture: Picture = decoder.read(origin, limits)
    limits.check_input(picture.sizes)
    return picture


def check_single(data: bytes) -> None:
    """Refuse several files joined end to end, of which a codec would read only the first."""
    from foveate.io.decoders.sequences import first_length

    with decoding():
        rest = first_length(_kind(data[:64]), data)
    following = data[rest : rest + 128].removeprefix(b"\n")
    starts = (following, following.lstrip(b"\0"))  # TIFF writers may pad
    if any(re.match(signature, start, re.DOTALL) for signature in _SIGNATURES for start in starts):
        raise PictureError("holds several pictures; save them in a folder, and upscale that")


def _check_path(path: Path) -> None:
    if not path.is_file():
        raise PictureError("is not a regular file" if path.exists() else "no such file")
    if advice := ADVICE_BY_SUFFIX.get(path.suffix.lower()):
        raise PictureError(advice)


def _kind(head: bytes) -> str:
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    for signature, advice in _ADVICE.items():
        if re.match(signature, head, re.DOTALL):
            raise PictureError(advice)
    raise PictureError("is not a JPEG, PNG, WebP, TIFF, HEIC, AVIF, GIF or BMP picture")
