"""What the commands that make pictures share: one file, standard streams, or a batch."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, cast

from foveate.cli.console import ExitStatus, print_path, say, showing_progress
from foveate.errors import OptionError, PictureError, naming
from foveate.io.atomic import writing_to
from foveate.io.limits import Limits
from foveate.io.targets import is_folder
from foveate.options import Options, taken
from foveate.options.output import Output

STANDARD = "-"
LARGEST_STANDARD_INPUT = 1 << 30


def convert(
    paths: tuple[str, ...],
    out: str | None,
    recursive: bool,
    videos: bool,
    dry_run: bool,
    report: Path | None,
    scheduler: str | None,
    **settings: Any,
) -> ExitStatus:
    limits, output = taken(Limits, settings), taken(Output, settings)
    options = Options(limits=limits, **settings)
    output.check_with(options)
    many = len(paths) > 1 or os.path.isdir(paths[0])
    if not (many or dry_run or report or scheduler):
        _convert_one(paths[0], out, options, output)
        return ExitStatus.DONE
    if STANDARD in (*paths, out):
        raise OptionError("- stands for one picture, without --dry-run, --report or --scheduler")
    if out is not None and (os.path.isfile(out) or not is_folder(out)):
        raise OptionError(
            f"{out} names a file, and a batch needs a folder; end it with / if it is one"
        )
    from foveate.cli.batch import convert_many

    return convert_many(
        paths,
        out,
        options,
        output,
        recursive=recursive,
        videos=videos,
        dry_run=dry_run,
        report=report,
        scheduler=scheduler,
    )


def _convert_one(path: str, out: str | None, options: Options, output: Output) -> None:
    to_standard = out == STANDARD or (path == STANDARD and out is None)
    if to_standard and os.isatty(1):
        raise OptionError("standard output is a terminal; redirect it, or name a file with -o")
    from foveate.converting import conversion_of, convert_file

    source, name = (_standard_input(), "stdin") if path == STANDARD else (Path(path), path)
    if not to_standard:
        with showing_progress(name) as progress:
            result = convert_file(source, out, options, output, progress)
        print_path(result)
        return
    with naming(name):
        conversion = conversion_of(source, options, output)
        with (
            writing_to("a file in the temporary folder (TMPDIR)"),
            tempfile.NamedTemporaryFile() as temporary,
            showing_progress(name) as progress,
        ):
            file = cast(BinaryIO, temporary)
            conversion.run(file, progress)  # whole, so that a failure sends nothing
            file.seek(0)
            with writing_to("standard output"), open(1, "wb", closefd=False) as standard:
                shutil.copyfileobj(file, standard)
    for note in conversion.notes:
        say(f"{name}: {note}")


def _standard_input() -> bytes:
    from foveate.io.reading import check_single

    data = bytearray()
    while part := sys.stdin and sys.stdin.buffer.read(1 << 20):
        data += part
        if len(data) > LARGEST_STANDARD_INPUT:
            raise PictureError("stdin: is past the limit of 1 GiB; name the file instead")
    with naming("stdin"):
        check_single(whole := bytes(data))
    return whole
