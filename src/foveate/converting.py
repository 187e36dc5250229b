"""From one file to another, whether it is a picture or a video."""

import logging
import os
from pathlib import Path

from foveate.errors import naming, needing_extra
from foveate.io.atomic import written_atomically
from foveate.io.formats import VIDEO_MUXERS
from foveate.io.targets import check_not_an_input, is_folder
from foveate.options import Options
from foveate.options.output import Output
from foveate.pipeline.files import Conversion, FileConversion
from foveate.pipeline.plan import Progress
from foveate.pipeline.resolve import resolve

log = logging.getLogger(__name__)


def conversion_of(
    source: Path | bytes, options: Options, output: Output, target_suffix: str = ""
) -> FileConversion:
    if isinstance(source, bytes) or source.suffix.lower() not in VIDEO_MUXERS:
        return Conversion.of(source, options, output, target_suffix)
    with needing_extra("video", "av", "PyAV", "video"):
        from foveate.video.conversion import VideoConversion
    return VideoConversion.of(source, resolve(options), output, target_suffix)


def convert_file(
    source: Path | bytes,
    target: str | os.PathLike[str] | None,
    options: Options,
    output: Output,
    progress: Progress | None = None,
) -> Path:
    options = resolve(options)  # so that a fault in a model is not laid on the picture
    name = source if isinstance(source, Path) else Path("stdin")
    path = name.parent if target is None else Path(target)
    into_folder = target is None or is_folder(target)
    with naming(name):
        conversion = conversion_of(source, options, output, "" if into_folder else path.suffix)
        if into_folder:
            path /= conversion.name_for(name)
        check_not_an_input(path, [source, *conversion.options.files.values()])
        inherited = conversion.inheritance(source)
        with written_atomically(path, overwrite=output.overwrite, inherited=inherited) as file:
            conversion.run(file, progress)
    for note in conversion.notes:
        log.warning("%s: %s", name, note)
    return path
