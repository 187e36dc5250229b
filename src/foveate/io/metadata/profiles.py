"""ICC profiles for files that state their colours as primaries and a curve."""

import struct

import numpy as np

from foveate.errors import PictureError

# The x and y of white, red, green and blue.
SRGB = (0.3127, 0.3290, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060)
P3 = (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_BT2020 = (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046)
D50 = np.array([0.9642, 1.0, 0.8249])

_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def to_xyz(chromaticities: tuple[float, ...]) -> np.ndarray:
    """The matrix from linear RGB to XYZ, adapted to D50 as ICC profiles require."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    xyz = np.array([x, y, 1 - x - y])
    white = xyz[:, 0] / y[0]
    matrix = xyz[:, 1:] * np.linalg.solve(xyz[:, 1:], white)
    gains = (_BRADFORD @ D50) / (_BRADFORD @ white)
    return np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD @ matrix)


def matrix_profile(
    chromaticities: tuple[float, ...], gamma: float | None, *, grey: bool = False
) -> bytes:
    """A version 2 display profile. Light is sample ** gamma, or follows sRGB's curve for None."""
    samples = np.linspace(0, 1, 256)
    srgb = np.where(samples > 0.04045, ((samples + 0.055) / 1.055) ** 2.4, samples / 12.92)
    light = srgb if gamma is None else samples**gamma
    curve = (
        struct.pack(">4s4xI", b"curv", len(light)) + np.rint(light * 65535).astype(">u2").tobytes()
    )
    tags = {
        b"desc": struct.pack(">4s4xI20s80x", b"desc", 20, b"Colours of the file"),
        b"cprt": struct.pack(">4s4x16s", b"text", b"No copyright"),
        b"wtpt": b"XYZ \0\0\0\0" + _fixed(D50),
    }
    if grey:
        tags[b"kTRC"] = curve
    else:
        for name, column in zip((b"r", b"g", b"b"), to_xyz(chromaticities).T, strict=True):
            tags |= {name + b"XYZ": b"XYZ \0\0\0\0" + _fixed(column), name + b"TRC": curve}
    table, end = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        table += struct.pack(">4sII", name, end, len(body))
        end += len(body)
    space = b"GRAY" if grey else b"RGB "
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x12s48x", end, 0x02100000, b"mntr", space, b"XYZ ", b"acsp", _fixed(D50)
    )
    return header + table + b"".join(tags.values())


def coded_profile(primaries: int, transfer: int) -> bytes | None:
    """For the code points of ITU-T H.273, as in HEIC, AVIF and PNG's cICP; None if that is sRGB."""
    if transfer in (16, 18):
        raise PictureError("is an HDR picture (PQ or HLG); export it in standard range first")
    chromaticities = {9: _BT2020, 12: P3}.get(primaries, SRGB)
    gamma = {4: 2.2, 5: 2.8, 8: 1.0}.get(transfer)
    return (
        None if (chromaticities, gamma) == (SRGB, None) else matrix_profile(chromaticities, gamma)
    )


def _fixed(numbers: np.ndarray) -> bytes:
    return np.rint(numbers * 65536).astype(">i4").tobytes()
