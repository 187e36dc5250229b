"""The pipeline from a video file to a video file."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av

from foveate.errors import OptionError, OutputError
from foveate.io.formats import VIDEO_MUXERS
from foveate.io.video.reading import Video, VideoFrame, main_stream, opened
from foveate.io.video.writing import LEAST_SIDE, LONGEST_SIDE, VideoWriter, even, muxer_for
from foveate.options.output import Output
from foveate.pipeline.files import FileConversion
from foveate.pipeline.mask_folders import with_masks_for
from foveate.pipeline.plan import Progress
from foveate.pipeline.resolve import ResolvedOptions
from foveate.video.frames import FrameEnlarger

PIXELS_IN_HAND = 40 << 20  # of the results that are being made at once
MOST_PACKETS = 256  # of sound and subtitles, waiting behind a frame


@dataclass(frozen=True)
class VideoConversion(FileConversion):
    video: Video
    muxer: str

    @staticmethod
    def of(
        source: Path, options: ResolvedOptions, output: Output, target_suffix: str
    ) -> "VideoConversion":
        _check(options, output)
        if (
            VIDEO_MUXERS.get((target_suffix or source.suffix).lower())
            != VIDEO_MUXERS[source.suffix.lower()]
        ):
            raise OptionError(f"a video keeps its container, so name the result *{source.suffix}")
        video = Video.of(source, options.limits)
        options.limits.check_output([size := options.result_size(video.size)])
        if min(size) < LEAST_SIDE or max(size) > LONGEST_SIDE:
            raise OutputError(
                f"{size} is outside video's {LEAST_SIDE} to {LONGEST_SIDE:,} pixels a side"
            )
        notes = [f"video has even sides, so {size} is padded to {even(size)}"] * (
            size != even(size)
        )
        options = with_masks_for(source, options)
        return VideoConversion(
            video,
            muxer_for(source),
            options=options,
            output=output,
            label=options.label,
            notes=notes,
        )

    @property
    def megapixels(self) -> float:
        """Enough frames are in hand to keep every core busy."""
        return max(self.video.size.width * self.video.size.height / 1e6, 1) * self.options.cores

    def suffix_for(self, source: Path) -> str:
        return source.suffix

    def run(self, file: BinaryIO, progress: Progress | None = None) -> None:
        """This thread decodes, a pool enlarges, and one more thread encodes."""
        options, size = self.options, self.options.result_size(self.video.size)
        at_once = min(max(PIXELS_IN_HAND // (size.width * size.height), 1), options.cores)
        with (
            _encoding(),
            opened(self.video.path) as source,
            av.open(file, "w", self.muxer) as output,
            ThreadPoolExecutor(at_once) as pool,
            ThreadPoolExecutor(1) as encoder,
        ):
            writer = VideoWriter(
                output,
                source,
                self.video,
                size,
                quality=self.output.quality,
                effort=options.effort,
                threads=options.cores,
            )
            copied = writer.copy_streams(strip=self.output.strip, private=options.is_private)
            enlarger = FrameEnlarger(options, pool, -(-options.cores // at_once))
            pending: deque[tuple[Future[None], float | None]] = deque()

            def write_frame(frame: VideoFrame, result: Any) -> None:
                writer.write(frame._replace(pixels=result()))

            def settle(most_frames: int, most: int) -> None:
                while (
                    len(pending) > most
                    or sum(share is not None for _, share in pending) > most_frames
                ):
                    future, share = pending.popleft()
                    future.result()
                    if progress and share is not None:
                        progress(share)

            for item in self.video.contents(source, copied):
                if isinstance(item, VideoFrame):
                    future = encoder.submit(write_frame, item, enlarger.start(item.pixels))
                    pending.append((future, _share_done(source, item)))
                else:
                    pending.append((encoder.submit(writer.write, item), None))
                settle(at_once + 1, MOST_PACKETS)
            settle(0, 0)
            writer.finish()
        self.styles.extend(enlarger.styles)
        self.notes.extend(
            f"its {stream} cannot be copied, and is left out" for stream in writer.left_out
        )
        if progress:
            progress(1)


@contextmanager
def _encoding() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise OutputError(f"the result cannot be written ({error.strerror})") from error


def _share_done(source: Any, frame: VideoFrame) -> float:
    stream = main_stream(source)
    seconds = float((frame.time - (stream.start_time or 0)) * stream.time_base)
    return min(max(seconds * av.time_base / source.duration, 0), 1) if source.duration else 0


def _check(options: ResolvedOptions, output: Output) -> None:
    if options.subject is not None or options.trimap is not None:
        raise OptionError(
            "a subject that is found or matted would flicker between frames; give a video a mask"
        )
    if options.task != "upscale" or options.background == "transparent":
        raise OptionError("a video has no transparency; give a mask and a background such as blur")
    if not options.is_sized_by_source or output.format or output.print_size or output.dpi:
        raise OptionError("a video takes no crop, canvas, compose, format, dpi or print size")
