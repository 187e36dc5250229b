"""`foveate upscale`."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, cast

from click import argument, command, option

from foveate.cli.console import ExitStatus, print_path, say, showing_progress
from foveate.cli.flags import solver_flags
from foveate.errors import OptionError, OutputError, PictureError, naming
from foveate.pictures.limits import Limits
from foveate.pipeline.options import Options, Output, taken
from foveate.pipeline.targets import is_folder

STANDARD = "-"
LARGEST_STANDARD_INPUT = 1 << 30


@command
@argument("paths", nargs=-1, required=True, metavar="PATH...")
@option(
    "-o",
    "--output",
    "out",
    metavar="FILE|FOLDER",
    help="Or - for standard output.  [default: photo_x2.jpg, beside each input]",
)
@option("-s", "--scale", type=float, metavar="N", help="Any factor up to 64.  [default: 2]")
@option("--width", type=int, metavar="W", help="The result's width, instead of a scale.")
@option("--height", type=int, metavar="H", help="Its height. With --width, it fits within both.")
@solver_flags
@option("--mask", metavar="FILE", help="Restore only where this picture is white or opaque.")
@option(
    "--background",
    default=Options.background,
    show_default=True,
    metavar="KIND",
    help="Off the mask: soft, blur, transparent, or a colour.",
)
@option("--format", metavar="NAME", help="jpeg, png, webp, tiff or avif.  [default: the input's]")
@option("--quality", type=int, metavar="1-100", help="Of JPEG, WebP, AVIF.  [default: 95, 95, 90]")
@option("--strip", is_flag=True, help="Leave out all metadata but colour.")
@option(
    "--flatten",
    default=Output.flatten,
    show_default=True,
    metavar="COLOUR",
    help="What shows through transparency in a JPEG.",
)
@option("--overwrite", is_flag=True, help="Replace files in the way, but never an input.")
@option("-r", "--recursive", is_flag=True, help="Include the folders within folders.")
@option("--dry-run", is_flag=True, help="Say what would be done, and write no picture.")
@option("--report", type=Path, metavar="FILE", help="Write each file's outcome as a line of JSON.")
@option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares these files.")
@option(
    "--max-input-megapixels",
    "input_megapixels",
    type=float,
    default=Limits.input_megapixels,
    show_default=True,
    metavar="N",
    help="Refuse a larger input.",
)
@option(
    "--max-output-megapixels",
    "output_megapixels",
    type=float,
    default=Limits.output_megapixels,
    show_default=True,
    metavar="N",
    help="Refuse a larger result.",
)
@option(
    "--max-frames",
    "frames",
    default=Limits.frames,
    show_default=True,
    metavar="N",
    help="Refuse more frames or pages.",
)
def upscale(
    paths: tuple[str, ...],
    out: str | None,
    recursive: bool,
    dry_run: bool,
    report: Path | None,
    scheduler: str | None,
    **settings: Any,
) -> ExitStatus:
    """Enlarge pictures, or whole folders of them. A PATH of - is standard input."""
    limits, output = taken(Limits, settings), taken(Output, settings)
    options = Options(limits=limits, **settings)
    many = len(paths) > 1 or os.path.isdir(paths[0])
    if not (many or dry_run or report or scheduler):
        _upscale_one(paths[0], out, options, output)
        return ExitStatus.DONE
    if STANDARD in (*paths, out):
        raise OptionError("- stands for one picture, without --dry-run, --report or --scheduler")
    if out is not None and (os.path.isfile(out) or not is_folder(out)):
        raise OptionError(
            f"{out} names a file, and a batch needs a folder; end it with / if it is one"
        )
    from foveate.cli.batch import upscale_many

    return upscale_many(
        paths,
        out,
        options,
        output,
        recursive=recursive,
        dry_run=dry_run,
        report=report,
        scheduler=scheduler,
    )


def _upscale_one(path: str, out: str | None, options: Options, output: Output) -> None:
    to_standard = out == STANDARD or (path == STANDARD and out is None)
    if to_standard and os.isatty(1):
        raise OptionError("standard output is a terminal; redirect it, or name a file with -o")
    from foveate.pipeline.files import Conversion, convert_file

    source, name = (_standard_input(), "stdin") if path == STANDARD else (Path(path), path)
    if not to_standard:
        with showing_progress(name) as progress:
            result = convert_file(source, out, options, output, progress)
        print_path(result)
        return
    with naming(name):
        conversion = Conversion.of(source, options, output)
        try:
            with tempfile.NamedTemporaryFile() as temporary, showing_progress(name) as progress:
                file = cast(BinaryIO, temporary)
                conversion.run(file, progress)  # whole, so that a failure sends nothing
                file.seek(0)
                with open(1, "wb", closefd=False) as standard:
                    shutil.copyfileobj(file, standard)
        except OSError as error:
            raise OutputError(f"the result cannot be written ({error.strerror})") from error
    for note in conversion.notes:
        say(f"{name}: {note}")


def _standard_input() -> bytes:
    data = bytearray()
    while part := sys.stdin and sys.stdin.buffer.read(1 << 20):
        data += part
        if len(data) > LARGEST_STANDARD_INPUT:
            raise PictureError("stdin: is past the limit of 1 GiB; name the file instead")
    return bytes(data)
