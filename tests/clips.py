"""Small videos, made and read with PyAV alone. Frames are planes of Y, U and V."""

from fractions import Fraction

import av
import numpy as np
from samples import photo

MILLISECOND, RATE = Fraction(1, 1000), 48000
KR_KB = {1: (0.2126, 0.0722), 6: (0.299, 0.114)}


def planes_of(rgb, matrix=6, full=False, bits=8):
    """By the formulas of ITU-T H.273, at full resolution."""
    kr, kb = KR_KB[matrix]
    red, green, blue = np.moveaxis(rgb / 255, 2, 0)
    y = kr * red + (1 - kr - kb) * green + kb * blue
    u, v = (blue - y) / (2 - 2 * kb), (red - y) / (2 - 2 * kr)
    levels = (
        [255 * y, 255 * u + 128, 255 * v + 128]
        if full
        else [219 * y + 16, 224 * u + 128, 224 * v + 128]
    )
    return np.rint(np.stack(levels) * 2 ** (bits - 8)).clip(0, 2**bits - 1)


def panning(count=6, width=64, height=48):
    return [photo(width + count, height)[:, shift : shift + width] for shift in range(count)]


def write_clip(
    path,
    pictures=None,
    times=None,
    *,
    matrix=6,
    full=False,
    bits=8,
    sound=False,
    prepare=None,
    **muxing,
):
    """Without loss. `prepare` is given the container and the stream before anything is written."""
    pictures = panning() if pictures is None else pictures
    times = times or range(0, 40 * len(pictures), 40)
    webm, format = path.suffix == ".webm", "yuv444p10le" if bits == 10 else "yuv444p"
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w", container_options=muxing) as container:
        codec = (
            ("libvpx-vp9", 25, {"lossless": "1"})
            if webm
            else ("libx264", 25, {"qp": "0", "preset": "ultrafast"})
        )
        stream = container.add_stream(*codec)
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = pictures[0].shape[:2], format
        context.colorspace, context.color_range = matrix, 1 + full
        stream.time_base = context.time_base = MILLISECOND
        usual = "libopus" if webm else "aac"
        audio = sound and container.add_stream(
            usual if sound is True else sound, RATE, layout="mono"
        )
        after = prepare and prepare(container, stream)
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame(context.width, context.height, format)
            for plane, levels in zip(
                frame.planes, planes_of(picture, matrix, full, bits), strict=True
            ):
                rows(plane, bits)[:] = levels
            frame.pts, frame.time_base = time, MILLISECOND
            frame.colorspace, frame.color_range = matrix, 1 + full
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(RATE * (times[-1] + 40) // 1000, dtype=np.float32) / 9)
            frame = av.AudioFrame.from_ndarray(tone[None], "fltp", "mono")
            frame.rate, frame.pts = RATE, 0
            container.mux([*audio.encode(frame), *audio.encode()])
        container.mux(after or [])
    return path


def rows(plane, bits=8):
    samples = np.frombuffer(plane, np.uint16 if bits > 8 else np.uint8)
    return samples.reshape(plane.height, -1)[:, : plane.width]


def frames_in(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


def lumas_in(path, bits=8):
    return np.array([rows(frame.planes[0], bits) for frame in frames_in(path)], float)


def packets_in(path, kind):
    with av.open(path) as container:
        packets = container.demux(container.streams.get(**{kind: 0}))
        return [(round(float(p.pts * p.time_base), 3), bytes(p)) for p in packets if p.size]
