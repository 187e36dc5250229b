"""Options that several commands share. Each is named after the setting that it fills."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from click import Choice, argument, option

from foveate.pictures.limits import Limits
from foveate.pipeline.options import METHODS, RULES, SOLVERS, TOLERANCES, Options
from foveate.pipeline.output import Output


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def with_flags(function: Any, *flags: Any) -> Any:
    """As if each were a decorator, in this order."""
    for flag in reversed(flags):
        function = flag(function)
    return function


def solver_flags(function: Any) -> Any:
    return with_flags(
        function,
        option(
            "--effort",
            type=Choice(list(TOLERANCES)),
            default=Options.effort,
            show_default=True,
            help="How soon the solver stops where there is little detail.",
        ),
        option(
            "--solver",
            type=Choice(SOLVERS),
            help="exact is the papers' method: slower, and less sharp.  "
            "[default: unrolled, or that of --model]",
        ),
        option("--model", metavar="FILE", help="A model file, instead of the bundled ones."),
        option(
            "--sharpness",
            type=_number_or_word,
            default=Options.sharpness,
            show_default=True,
            metavar="auto|NUMBER",
            help="From -1 (softer) to 1 (sharper); 0 is no correction.",
        ),
        option(
            "--denoise",
            type=_number_or_word,
            default=Options.denoise,
            show_default=True,
            metavar="auto|SIGMA",
            help="Noise to remove, in 8-bit grey levels (0 to 50).",
        ),
        option(
            "--deblock",
            type=_number_or_word,
            default=Options.deblock,
            show_default=True,
            metavar="auto|table|0",
            help="Clean up compression, by a JPEG's own table or else an estimate.",
        ),
        option(
            "--device",
            default=Options.device,
            show_default=True,
            metavar="cpu|cuda",
            help="cuda needs the train extra.",
        ),
        option("--threads", type=int, metavar="N", help="Threads to use.  [default: every core]"),
    )


def path_flags(function: Any) -> Any:
    return with_flags(
        function,
        argument("paths", nargs=-1, required=True, metavar="PATH..."),
        option(
            "-o",
            "--output",
            "out",
            metavar="FILE|FOLDER",
            help="Or - for standard output.  [default: beside each input]",
        ),
    )


def size_flags(scale: int) -> Callable[[Any], Any]:
    return lambda function: with_flags(
        function,
        option(
            "-s",
            "--scale",
            type=float,
            metavar="N",
            help=f"Any factor up to 64.  [default: {scale}]",
        ),
        option("--width", type=int, metavar="W", help="The result's width, instead of a scale."),
        option(
            "--height", type=int, metavar="H", help="Its height. With --width, it fits within both."
        ),
    )


def subject_flags(function: Any) -> Any:
    return with_flags(
        function,
        option(
            "--subject",
            multiple=True,
            callback=lambda _, __, named: named or None,
            metavar="auto|CLASS|FILE",
            help="Find the subject: any, or a cow, horse, sheep, cat, dog or a learnt class.",
        ),
        option(
            "--mask",
            metavar="FILE|FOLDER",
            help="The subject is where this is white or opaque. A folder's are matched by name.",
        ),
        option(
            "--method",
            type=Choice(METHODS),
            help="How an exact class's segments are judged.  [default: voting]",
        ),
        option("--rule", type=Choice(RULES), help="By what.  [default: coefficients]"),
        option("--trimap", metavar="FILE|FOLDER", help="The like, with grey where the edge is."),
    )


crop_flag = option(
    "--crop",
    type=float,
    metavar="MARGIN",
    help="Keep the subject's box and this margin, as a share of its size, such as 0.05.",
)


def background_flag(default: str, kinds: str = "soft, blur, transparent") -> Callable[[Any], Any]:
    return option(
        "--background",
        default=default,
        show_default=True,
        metavar="KIND",
        help=f"Off the subject: {kinds}, or a colour.",
    )


def output_flags(function: Any) -> Any:
    return with_flags(
        function,
        option(
            "--format",
            metavar="NAME",
            help="jpeg, png, webp, tiff or avif.  [default: the input's]",
        ),
        option(
            "--quality",
            type=int,
            metavar="1-100",
            help="Of JPEG, WebP, AVIF.  [default: 95, 95, 90]",
        ),
        option("--strip", is_flag=True, help="Leave out all metadata but colour."),
        option(
            "--flatten",
            default=Output.flatten,
            show_default=True,
            metavar="COLOUR",
            help="What shows through transparency in a JPEG.",
        ),
        option("--overwrite", is_flag=True, help="Replace files in the way, but never an input."),
        option("-r", "--recursive", is_flag=True, help="Include the folders within folders."),
        option("--dry-run", is_flag=True, help="Say what would be done, and write no picture."),
        option(
            "--report",
            type=Path,
            metavar="FILE",
            help="Write each file's outcome as a line of JSON.",
        ),
        option(
            "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares these files."
        ),
        limit_flags,
    )


def limit_flags(function: Any) -> Any:
    return with_flags(
        function,
        option(
            "--max-input-megapixels",
            "input_megapixels",
            type=float,
            default=Limits.input_megapixels,
            show_default=True,
            metavar="N",
            help="Refuse a larger input.",
        ),
        option(
            "--max-output-megapixels",
            "output_megapixels",
            type=float,
            default=Limits.output_megapixels,
            show_default=True,
            metavar="N",
            help="Refuse a larger result.",
        ),
        option(
            "--max-frames",
            "frames",
            default=Limits.frames,
            show_default=True,
            metavar="N",
            help="Refuse more frames or pages.",
        ),
    )
