"""Options that say how results are saved, and how large a job may be."""

from pathlib import Path
from typing import Any

from foveate.cli.flags import with_flags
from foveate.cli.sections import advanced, everyday, folders, saving, sizing
from foveate.io.limits import Limits
from foveate.options.output import PRINT_DPI, Output


def output_flags(function: Any) -> Any:
    return with_flags(
        function,
        everyday(
            "--format",
            metavar="NAME",
            help="jpeg, png, webp, tiff or avif.  [default: the input's]",
        ),
        saving(
            "--quality",
            type=int,
            metavar="1-100",
            help="Of JPEG, WebP, AVIF.  [default: 95, 95, 90]",
        ),
        sizing(
            "--print-size",
            metavar="WxH",
            help="Fit paper such as 20x30cm or 8x10in, turned either way.",
        ),
        sizing(
            "--dpi",
            type=float,
            metavar="N",
            help=f"The resolution that the result states.  [with --print-size: {PRINT_DPI}]",
        ),
        saving("--keep-time", is_flag=True, help="Give results their inputs' modification times."),
        saving("--strip", is_flag=True, help="Leave out all metadata but colour."),
        saving(
            "--flatten",
            default=Output.flatten,
            show_default=True,
            metavar="COLOUR",
            help="What shows through transparency in a JPEG.",
        ),
        everyday("--overwrite", is_flag=True, help="Replace files in the way, but never an input."),
        everyday("-r", "--recursive", is_flag=True, help="Include the folders within folders."),
        folders("--videos", is_flag=True, help="Include the videos within folders."),
        folders("--dry-run", is_flag=True, help="Say what would be done, and write no picture."),
        folders(
            "--report",
            type=Path,
            metavar="FILE",
            help="Write each file's outcome as a line of JSON.",
        ),
        folders(
            "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares these files."
        ),
        limit_flags,
    )


def limit_flags(function: Any) -> Any:
    return with_flags(
        function,
        advanced(
            "--max-input-megapixels",
            "input_megapixels",
            type=float,
            default=Limits.input_megapixels,
            show_default=True,
            metavar="N",
            help="Refuse a larger input.",
        ),
        advanced(
            "--max-output-megapixels",
            "output_megapixels",
            type=float,
            default=Limits.output_megapixels,
            show_default=True,
            metavar="N",
            help="Refuse a larger result.",
        ),
        advanced(
            "--max-frames",
            "frames",
            default=Limits.frames,
            show_default=True,
            metavar="N",
            help="Refuse more frames or pages.",
        ),
    )
