"""Feeding strips to an encoder while later ones are being computed."""

import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, takewhile
from threading import Event

import numpy as np
import pyvips

from foveate.image.geometry import Size
from foveate.io.metadata.png_chunks import SIGNATURE, chunk
from foveate.io.vips import Image, from_array

BYTES_PER_CHUNK = 1 << 18


def consume_behind(strips: Iterable[np.ndarray], consume: Callable[[np.ndarray], None]) -> None:
    """Compute each strip on this thread while another consumes the one before."""
    with ThreadPoolExecutor(1) as pool:
        pending = None
        for strip in strips:
            if pending:
                pending.result()
            pending = pool.submit(consume, strip)
        if pending:
            pending.result()


def stream_to_vips(size: Size, strips: Iterator[np.ndarray], save: Callable[[Image], None]) -> None:
    """Call `save` with a picture whose rows arrive in strips.

    libvips takes rows as they come only from a file format, so they are piped to it as an
    uncompressed PNG.
    """
    first = next(strips)
    if len(first) == size.height:
        save(from_array(first))
        return
    header = struct.pack(">IIBB3x", *size, 8 * first.itemsize, (0, 4, 2, 6)[first.shape[2] - 1])
    strips = chain(iter([first]), strips)  # an iterator lets go of its list; `chain` would not
    del first
    reading, writing = os.pipe()
    stored, ended = zlib.compressobj(0), Event()

    def encode() -> None:
        with open(reading, "rb") as pipe:
            source = pyvips.SourceCustom()
            source.on_read(lambda count: b"" if pipe.closed else pipe.read(count))
            try:
                save(
                    pyvips.Image.pngload_source(
                        source, access="sequential", fail_on="error", unlimited=True
                    )
                )
            finally:  # drained, since each system reports a broken pipe in its own way
                ended.set()
                while pipe.read(BYTES_PER_CHUNK):
                    pass

    def send(strip: np.ndarray) -> None:
        step = max(BYTES_PER_CHUNK // strip[0].nbytes, 1)
        for top in range(0, len(strip), step):
            rows = np.ascontiguousarray(strip[top : top + step], strip.dtype.newbyteorder(">"))
            unfiltered = np.zeros((len(rows), 1 + rows[0].nbytes), np.uint8)
            unfiltered[:, 1:] = rows.view(np.uint8).reshape(len(rows), -1)
            pipe.write(chunk(b"IDAT", stored.compress(unfiltered.data)))

    with ThreadPoolExecutor(1) as pool:
        encoding = pool.submit(encode)
        with open(writing, "wb") as pipe:
            pipe.write(SIGNATURE + chunk(b"IHDR", header))
            consume_behind(takewhile(lambda _: not ended.is_set(), strips), send)
            pipe.write(chunk(b"IDAT", stored.flush()) + chunk(b"IEND", b""))
        encoding.result()
