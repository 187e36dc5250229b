"""Options that several commands share. Each is named after the setting that it fills."""

from collections.abc import Callable
from typing import Any

from click import Choice, argument

from foveate.cli.sections import advanced, everyday, quality, sizing, subject
from foveate.options import BLUR, METHODS, RULES, SHADOWS, SOLVERS, STYLES, TOLERANCES, Options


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
        everyday(
            "--style",
            type=Choice(STYLES),
            default=Options.style,
            show_default=True,
            help="faithful has the least error, crisp restores worn photos, drawing suits line "
            "art, and pixel keeps pixel art exact. auto picks one for each picture.",
        ),
        quality(
            "--effort",
            type=Choice(list(TOLERANCES)),
            default=Options.effort,
            show_default=True,
            help="fast and balanced save time where there is little detail; best does not.",
        ),
        advanced(
            "--solver",
            type=Choice(SOLVERS),
            help="exact is the papers' method: slower, and less sharp.  "
            "[default: unrolled, or that of --model]",
        ),
        advanced("--model", metavar="FILE", help="A model file, instead of the bundled ones."),
        quality(
            "--sharpness",
            type=_number_or_word,
            default=Options.sharpness,
            show_default=True,
            metavar="auto|NUMBER",
            help="From -1 (softer) to 1 (sharper); 0 is no correction.",
        ),
        quality(
            "--denoise",
            type=_number_or_word,
            default=Options.denoise,
            show_default=True,
            metavar="auto|SIGMA",
            help="Noise to remove, in 8-bit grey levels (0 to 50).",
        ),
        quality(
            "--deblock",
            type=_number_or_word,
            default=Options.deblock,
            show_default=True,
            metavar="auto|table|0",
            help="Clean up compression, by a JPEG's own table or else an estimate.",
        ),
        advanced(
            "--device",
            default=Options.device,
            show_default=True,
            metavar="cpu|cuda",
            help="Where the solver runs. cuda needs the train extra.",
        ),
        advanced("--threads", type=int, metavar="N", help="Threads to use.  [default: every core]"),
    )


def path_flags(function: Any) -> Any:
    return with_flags(
        function,
        argument("paths", nargs=-1, required=True, metavar="PATH..."),
        everyday(
            "-o",
            "--output",
            "out",
            metavar="FILE|FOLDER",
            help="Where results go, or - for standard output.  [default: beside each input]",
        ),
    )


def size_flags(scale: int) -> Callable[[Any], Any]:
    return lambda function: with_flags(
        function,
        everyday(
            "-s",
            "--scale",
            type=float,
            metavar="N",
            help=f"Any factor up to 64.  [default: {scale}]",
        ),
        sizing("--width", type=int, metavar="W", help="The result's width, instead of a scale."),
        sizing(
            "--height", type=int, metavar="H", help="Its height. With --width, it fits within both."
        ),
    )


def subject_flags(function: Any) -> Any:
    return with_flags(
        function,
        subject(
            "--subject",
            multiple=True,
            callback=lambda _, __, named: named or None,
            metavar="auto|CLASS|FILE",
            help="Find the subject: any, or a person, cow, horse, sheep, cat, dog or learnt class.",
        ),
        subject(
            "--keep",
            multiple=True,
            metavar="X,Y",
            help="Add the region at this pixel to the subject. May be repeated.",
        ),
        subject(
            "--remove",
            multiple=True,
            metavar="X,Y",
            help="Take the region at this pixel out of it. May be repeated.",
        ),
        subject("--box", metavar="L,T,R,B", help="Look for the subject within these pixels alone."),
        subject("--feather", default=0.0, metavar="PIXELS", help="Soften the subject's edge."),
        subject("--shrink", default=0.0, metavar="PIXELS", help="Move its edge inwards."),
        subject(
            "--mask",
            metavar="FILE|FOLDER",
            help="The subject is where this is white or opaque. A folder's are matched by name.",
        ),
        advanced(
            "--method",
            type=Choice(METHODS),
            help="How a class learnt with --solver exact assigns segments.  [default: voting]",
        ),
        advanced(
            "--rule",
            type=Choice(RULES),
            help="How a patch is assigned: by its sum of coefficients, or its reconstruction "
            "error.  [default: coefficients]",
        ),
        subject(
            "--trimap",
            metavar="FILE|FOLDER",
            help="A mask with grey where the edge is to be matted.",
        ),
    )


crop_flag = subject(
    "--crop",
    type=float,
    metavar="MARGIN",
    help="Keep the subject's box and this margin, as a share of its size, such as 0.05.",
)


shadow_flag = subject(
    "--shadow",
    type=Choice(SHADOWS),
    help="contact falls on the ground under the subject, and drop falls behind it.",
)


def listing_flags(function: Any) -> Any:
    return with_flags(
        function,
        subject(
            "--blur",
            type=float,
            metavar="0-1",
            help=f"How much --background blur blurs.  [default: {BLUR}]",
        ),
        crop_flag,
        sizing(
            "--canvas",
            metavar="WxH",
            help="Centre the subject on a result of this size. --crop sets the margin.",
        ),
        shadow_flag,
    )


def background_flag(
    default: str, kinds: str = "soft, faithful, blur, transparent"
) -> Callable[[Any], Any]:
    return everyday(
        "--background",
        default=default,
        show_default=True,
        metavar="KIND",
        help=f"What goes behind the subject: {kinds}, or a colour.",
    )
