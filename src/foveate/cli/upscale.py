"""`foveate upscale`."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from foveate.cli.console import printable, say, showing_progress
from foveate.cli.flags import (
    DeblockFlag,
    DenoiseFlag,
    EffortFlag,
    MaxInputFlag,
    ModelFlag,
    ThreadsFlag,
    number_or_word,
)
from foveate.errors import OptionError, OutputError, PictureError, naming
from foveate.pictures.limits import Limits
from foveate.pipeline.options import Options, Output
from foveate.pipeline.targets import is_folder

STANDARD = "-"
LARGEST_STANDARD_INPUT = 1 << 30


def upscale(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH...", help="Pictures and folders, or - for standard input."),
    ],
    out: Annotated[
        str | None,
        Option(
            "-o",
            "--output",
            metavar="FILE|FOLDER",
            help="Or - for standard output.  [default: photo_x2.jpg, beside each input]",
        ),
    ] = None,
    scale: Annotated[
        float | None,
        Option("-s", "--scale", metavar="N", help="Any factor up to 64.  [default: 2]"),
    ] = None,
    width: Annotated[
        int | None, Option(metavar="W", help="The result's width, instead of a scale.")
    ] = None,
    height: Annotated[
        int | None,
        Option(metavar="H", help="The result's height. With --width, it fits within both."),
    ] = None,
    effort: EffortFlag = Options.effort,
    model: ModelFlag = None,
    denoise: DenoiseFlag = Options.denoise,
    deblock: DeblockFlag = "auto",
    mask: Annotated[
        Path | None,
        Option(metavar="FILE", help="Restore only where this picture is white or opaque."),
    ] = None,
    background: Annotated[
        str, Option(metavar="KIND", help="Off the mask: soft, blur, transparent, or a colour.")
    ] = "soft",
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="jpeg, png, webp, tiff or avif.  [default: as the input]"),
    ] = None,
    quality: Annotated[
        int | None, Option(metavar="1-100", help="For JPEG, WebP and AVIF.  [default: 95, 95, 90]")
    ] = None,
    strip: Annotated[bool, Option("--strip", help="Leave out all metadata but colour.")] = False,
    flatten: Annotated[
        str, Option(metavar="COLOUR", help="What shows through transparency in a JPEG.")
    ] = "white",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files in the way, but never an input.")
    ] = False,
    recursive: Annotated[
        bool, Option("-r", "--recursive", help="Include the folders within folders.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be done, and write no picture.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write each file's outcome as a line of JSON.")
    ] = None,
    threads: ThreadsFlag = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster that shares these files.")
    ] = None,
    max_input_megapixels: MaxInputFlag = Limits.input_megapixels,
    max_output_megapixels: Annotated[
        float, Option(metavar="N", help="Refuse a larger result.")
    ] = Limits.output_megapixels,
    max_frames: Annotated[
        int, Option(metavar="N", help="Refuse more frames or pages.")
    ] = Limits.frames,
) -> None:
    """Enlarge pictures, or whole folders of them."""
    limits = Limits(max_input_megapixels, max_output_megapixels, max_frames)
    cleaning: dict[str, Any] = {"denoise": denoise, "deblock": number_or_word(deblock)}
    options = Options(
        scale,
        width,
        height,
        effort,
        model,
        mask=mask,
        background=background,
        threads=threads,
        limits=limits,
        **cleaning,
    )
    output = Output(format, quality, strip, flatten, overwrite)
    many = len(paths) > 1 or os.path.isdir(paths[0])
    if not (many or dry_run or report or scheduler):
        _upscale_one(paths[0], out, options, output)
        return
    if STANDARD in (*paths, out):
        raise OptionError("- stands for one picture, without --dry-run, --report or --scheduler")
    if out is not None and (os.path.isfile(out) or not is_folder(out)):
        raise OptionError(
            f"{out} names a file, and a batch needs a folder; end it with / if it is one"
        )
    from foveate.cli.batch import upscale_many

    raise Exit(
        upscale_many(
            paths,
            out,
            options,
            output,
            recursive=recursive,
            dry_run=dry_run,
            report=report,
            scheduler=scheduler,
        )
    )


def _upscale_one(path: str, out: str | None, options: Options, output: Output) -> None:
    to_standard = out == STANDARD or (path == STANDARD and out is None)
    if to_standard and sys.stdout.isatty():
        raise OptionError("standard output is a terminal; redirect it, or name a file with -o")
    from foveate.pipeline.files import Conversion, convert_file

    source, name = (_standard_input(), "stdin") if path == STANDARD else (Path(path), path)
    if not to_standard:
        with showing_progress(name) as progress:
            result = convert_file(source, out, options, output, progress)
        print(printable(result))
        return
    with naming(name):
        conversion = Conversion.of(source, options, output)
        try:
            with tempfile.TemporaryFile() as file, showing_progress(name) as progress:
                conversion.run(file, progress)  # whole, so that a failure sends nothing
                file.seek(0)
                with open(sys.stdout.fileno(), "wb", closefd=False) as standard:
                    shutil.copyfileobj(file, standard)
        except OSError as error:
            raise OutputError(f"the result cannot be written ({error.strerror})") from error
    for note in conversion.notes:
        say(f"{name}: {note}")


def _standard_input() -> bytes:
    data = bytearray()
    while part := sys.stdin.buffer.read(1 << 20):
        data += part
        if len(data) > LARGEST_STANDARD_INPUT:
            raise PictureError("stdin: is past the limit of 1 GiB; name the file instead")
    return bytes(data)
