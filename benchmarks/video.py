"""Video, from file to file."""

import time
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from PIL import Image

import foveate
from benchmarks.measuring import Bench, race
from benchmarks.peers import networks, stand_in

WIDTH, HEIGHT, RATE, FRAMES = 640, 360, 25, 125


def write_clip(path: Path, pictures: Iterable[np.ndarray]) -> Path:
    """As H.264 at x264's usual quality."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "23", "preset": "veryfast"})
        for picture in pictures:
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return path


def against_animevideo(bench: Bench) -> None:
    """frames a second at 640x360, x2 fast, on two threads; the peer reads and writes no file"""
    scene = Image.fromarray(bench.mosaic(1600, 600))

    def view(left: float) -> np.ndarray:
        return np.asarray(
            scene.resize((WIDTH, HEIGHT), box=(left, 0, left + 1.3 * WIDTH, 1.3 * HEIGHT))
        )

    def with_pointer(index: int) -> np.ndarray:
        picture = view(300 * (index // (2 * RATE))).copy()
        picture[100 + index : 116 + index, 3 * index : 3 * index + 12] = 255
        return picture

    clips = {
        "a pan": (view(2.7 * i) for i in range(FRAMES)),
        "slides and a pointer": map(with_pointer, range(FRAMES)),
    }
    peers = networks(stand_in("animevideov3_x4"), threads=2)
    rates = 1e6 / WIDTH / HEIGHT / np.array(race(list(peers.values()), [view(0)]))
    print(f"  animevideov3: {rates.max():.2f} in {list(peers)[rates.argmax()]}")
    for name, pictures in clips.items():
        source, seconds = write_clip(bench.scratch / "clip.mp4", pictures), []
        for _ in range(2):
            start = time.perf_counter()
            foveate.upscale_file(source, effort="fast", threads=2, overwrite=True)
            seconds.append(time.perf_counter() - start)
        rate = FRAMES / min(seconds)
        print(f"  {name}: {rate:.1f}, which is {rate / rates.max():.1f} times that")
