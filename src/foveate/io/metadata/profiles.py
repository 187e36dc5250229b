"""ICC profiles for files that state their colours as primaries and a curve."""

import struct
from collections.abc import Callable

import numpy as np

# The x and y of white, red, green and blue.
SRGB = (0.3127, 0.3290, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060)
P3 = (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
ADOBE_RGB = (0.3127, 0.3290, 0.640, 0.330, 0.210, 0.710, 0.150, 0.060)
_SMPTE_170 = (0.3127, 0.3290, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
# By their code points in ITU-T H.273.
PRIMARIES = {
    1: SRGB,
    4: (0.310, 0.316, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    5: (0.3127, 0.3290, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),
    6: _SMPTE_170,
    7: _SMPTE_170,
    8: (0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    10: (1 / 3, 1 / 3, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0),
    11: (0.314, 0.351, *P3[2:]),
    12: P3,
    22: (0.3127, 0.3290, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
# PQ and HLG, with the samples that show paper white (ITU-R BT.2408).
HDR_TRANSFERS = {16: 0.5807, 18: 0.75}
D50 = np.array([0.9642, 1.0, 0.8249])

Curve = Callable[[np.ndarray], np.ndarray]  # from samples to light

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
    chromaticities: tuple[float, ...],
    gamma: float | Curve | None,
    *,
    grey: bool = False,
    codes: tuple[int, int] | None = None,
) -> bytes:
    """A display profile. Light is sample ** gamma, or follows sRGB's curve for None.

    `codes` go into a `cicp` tag, for programs that can show more than the curve says.
    """
    samples, gamma = np.linspace(0, 1, 256), gamma or _srgb
    light = (gamma(samples) if callable(gamma) else samples**gamma).clip(0, 1)
    curve = (
        struct.pack(">4s4xI", b"curv", len(light)) + np.rint(light * 65535).astype(">u2").tobytes()
    )
    tags = {
        b"desc": struct.pack(">4s4xI20s80x", b"desc", 20, b"Colours of the file"),
        b"cprt": struct.pack(">4s4x16s", b"text", b"No copyright"),
        b"wtpt": b"XYZ \0\0\0\0" + _fixed(D50),
    }
    if codes:
        tags[b"cicp"] = struct.pack(">4s4x4B", b"cicp", *codes, 0, 1)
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


def coded_profile(primaries: int, transfer: int, *, grey: bool = False) -> bytes | None:
    """For the code points of ITU-T H.273, as in HEIC, AVIF and PNG's cICP; None if that is sRGB.

    Video's usual curves are shown as sRGB's. HDR is shown as far as paper white.
    """
    chromaticities, curve = SRGB if grey else PRIMARIES.get(primaries, SRGB), _CURVES.get(transfer)
    if (chromaticities, curve) == (SRGB, None):
        return None
    codes = (primaries, transfer) if transfer in HDR_TRANSFERS else None
    return matrix_profile(chromaticities, curve, grey=grey, codes=codes)


def paper_white(profile: bytes | None) -> float:
    """The sample that shows sRGB's white, in 0..1. HDR goes on far above it."""
    at = (profile or b"").rfind(b"cicp\0\0\0\0")
    return (
        HDR_TRANSFERS.get(int.from_bytes(profile[at + 9 : at + 10]), 1)
        if profile and at >= 0
        else 1
    )


def _srgb(samples: np.ndarray) -> np.ndarray:
    return np.where(samples > 0.04045, ((samples + 0.055) / 1.055) ** 2.4, samples / 12.92)


def _pq(samples: np.ndarray) -> np.ndarray:
    """Paper white is 203 of its 10,000 cd/m²."""
    root = samples ** (1 / 78.84375)
    light = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return light * 10_000 / 203


def _hlg(samples: np.ndarray) -> np.ndarray:
    """On a display of 1,000 cd/m², whose gamma is 1.2."""
    bright = (np.exp((samples - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(samples > 0.5, bright, samples**2 / 3) ** 1.2 * 1000 / 203


_CURVES: dict[int, float | Curve] = {
    4: 2.2,
    5: 2.8,
    8: 1.0,
    9: lambda samples: 10 ** (2 * (samples - 1)) * (samples > 0),
    10: lambda samples: 10 ** (2.5 * (samples - 1)) * (samples > 0),
    16: _pq,
    17: lambda samples: samples**2.6 * 52.37 / 48,
    18: _hlg,
}


def _fixed(numbers: np.ndarray) -> bytes:
    return np.rint(numbers * 65536).astype(">i4").tobytes()
